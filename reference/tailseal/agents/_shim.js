// Written by Tailseal, which rewrites and removes this file. It runs the hooks in HOOKS_FILE.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

const CUE = "THE_CUE";

/** Gives an event to its hooks. Returns their words for the model, their denial and their warning. It never throws. */
function ask(event) {
  const answers = [];
  try {
    const file = new URL("../tailseal-hooks.json", import.meta.url);
    const groups = JSON.parse(readFileSync(file, "utf8")).hooks[event.hook_event_name] ?? [];
    for (const hook of groups.flatMap((group) => group.hooks)) {
      const timeout = 1000 * (hook.timeout ?? 30);
      const options = { input: JSON.stringify(event), cwd: event.cwd, timeout };
      const output = String(spawnSync("/bin/sh", ["-c", hook.command], options).stdout);
      if (output) answers.push(JSON.parse(output));
    }
  } catch {
    // The agent has to work on without us.
  }
  const all = (pick) => answers.map(pick).filter(Boolean).join("\n\n");
  return {
    text: all((answer) => answer?.hookSpecificOutput?.additionalContext),
    denial: all((answer) => answer?.hookSpecificOutput?.permissionDecisionReason),
    warning: all((answer) => answer?.systemMessage),
  };
}

/** Calls `wake` whenever someone connects to a new socket that only this user can reach. Nothing is read from it. */
function listen(wake) {
  try {
    const folder = mkdtempSync(join(tmpdir(), "tailseal-"));
    const server = createServer((connection) => {
      connection.on("error", () => {}).end();
      Promise.resolve().then(wake).catch(() => {});
    });
    const close = () => {
      process.off("exit", close);
      server.close();
      rmSync(folder, { recursive: true, force: true });
    };
    server.on("error", () => {}).listen(join(folder, "wake")).unref();
    process.on("exit", close);
    return { address: join(folder, "wake"), close };
  } catch {
    return { close() {} };
  }
}

/** Returns the text of a string, or of a list of parts. */
function textOf(content) {
  if (!Array.isArray(content)) return String(content ?? "");
  return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

