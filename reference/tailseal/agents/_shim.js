// Written by Tailseal, which rewrites and removes this file. It runs the hooks in HOOKS_FILE.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

/** Gives an event to its hooks, and returns what they have for the model. It never throws. */
function ask(event) {
  const said = [];
  try {
    const file = new URL("../tailseal-hooks.json", import.meta.url);
    const groups = JSON.parse(readFileSync(file, "utf8")).hooks[event.hook_event_name] ?? [];
    for (const hook of groups.flatMap((group) => group.hooks)) {
      const options = { input: JSON.stringify(event), timeout: 1000 * (hook.timeout ?? 30) };
      const output = String(spawnSync("/bin/sh", ["-c", hook.command], options).stdout);
      if (output) said.push(JSON.parse(output).hookSpecificOutput.additionalContext);
    }
  } catch {
    // The agent has to work on without us.
  }
  return said.join("\n\n");
}

/** Returns the text of a string, or of a list of parts. */
function textOf(content) {
  if (!Array.isArray(content)) return String(content ?? "");
  return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

