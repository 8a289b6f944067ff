import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { CLI, STREAM_ID, frame, run, scratchFolder } from "./support.js";

const WHOLE = "A line of the whole, with é in it.\n".repeat(60);

function splitInto(folder) {
  assert.deepEqual(run(["split", "--max-bytes", "400", "-o", folder], WHOLE), { status: 0, stdout: "", stderr: "" });
  return readdirSync(folder).sort().map((name) => join(folder, name));
}

function writeMessages(folder, messages) {
  return messages.map((message, index) => {
    const path = join(folder, `message-${index}`);
    writeFileSync(path, message);
    return path;
  });
}

test("split makes its folder, and join takes the parts in any order", (context) => {
  const paths = splitInto(join(scratchFolder(context), "new"));
  assert.match(paths[0], /part-01\.tailseal$/);
  assert.deepEqual(run(["join", ...paths.toReversed()]), { status: 0, stdout: WHOLE, stderr: "" });
});

test("join names the missing parts and the damaged files", (context) => {
  const paths = splitInto(scratchFolder(context));
  writeFileSync(paths[2], "TAILSEAL/1 BEG");
  assert.deepEqual(run(["join", ...paths.slice(1)]), {
    status: 20,
    stdout: "",
    stderr: `tailseal-js: truncated: missing parts: 1, 3 (of ${paths.length}); ${paths[2]} is truncated\n`,
  });
});

test("split refuses a small cap, and a folder that has parts", (context) => {
  const folder = join(scratchFolder(context), "parts");
  assert.equal(run(["split", "--max-bytes", "199", "-o", folder], WHOLE).status, 1);
  assert.ok(!existsSync(folder));
  const paths = splitInto(folder);
  const { status, stderr } = run(["split", "--max-bytes", "400", "-o", folder], "other");
  assert.equal(status, 1);
  assert.match(stderr, /already holds parts/);
  assert.equal(run(["join", ...paths]).stdout, WHOLE);
});

test("a path that cannot be read is a failure, and no verdict", (context) => {
  const absent = join(scratchFolder(context), "absent");
  for (const args of [["join", absent], ["join", "--stream", absent]]) {
    const { status, stderr } = run(args);
    assert.equal(status, 1);
    assert.ok(stderr.includes(`cannot read ${absent}`), stderr);
  }
});

test("a stream goes through seal, verify and open", () => {
  const sealed = run(["seal", "--stream"], WHOLE).stdout;
  assert.deepEqual(run(["verify", "--stream"], sealed), { status: 0, stdout: "", stderr: "" });
  assert.deepEqual(run(["open", "--stream"], sealed), { status: 0, stdout: WHOLE, stderr: "" });
  assert.deepEqual(run(["open", "--stream"], frame(1, "a") + frame(4, "d")), {
    status: 20,
    stdout: "a",
    stderr: "tailseal-js: truncated: missing frames: 2 to 3, 5 onwards; bytes released: 1\n",
  });
});

test("seal --stream writes at once, and leaves no last frame when it is killed", { timeout: 30_000 }, async () => {
  const child = spawn(process.execPath, [CLI, "seal", "--stream"]);
  let output = "";
  child.stdout.on("data", (chunk) => {
    output += chunk;
    child.kill();
  });
  child.stdin.write("so far");
  await once(child, "close");
  const { status, stdout } = run(["open", "--stream"], output);
  assert.deepEqual({ status, stdout }, { status: 20, stdout: "so far" });
});

test("seal --stream writes no last frame after a read error", (context) => {
  const folder = openSync(scratchFolder(context), "r");
  const { status, stdout } = spawnSync(process.execPath, [CLI, "seal", "--stream"], { stdio: [folder], encoding: "utf8" });
  closeSync(folder);
  assert.deepEqual({ status, stdout }, { status: 1, stdout: "" });
});

test("join --stream follows --id, and otherwise says which id it took", (context) => {
  const old = frame(1, "old", { id: "0".repeat(16), last: true });
  const paths = writeMessages(scratchFolder(context), [old, frame(2, "b", { last: true }), frame(1, "a")]);
  assert.deepEqual(run(["join", "--stream", "--id", STREAM_ID, ...paths]), {
    status: 0,
    stdout: "ab",
    stderr: `tailseal-js: ${paths[0]} is a frame of another stream\n`,
  });
  assert.match(run(["join", "--stream", ...paths]).stderr, /took the stream with the id 0{16}/);
});

test("wrong usage names the cause, and --help is no error", () => {
  for (const [args, cause] of [
    [["split", "-o", "parts"], /needs --max-bytes/],
    [["split", "--max-bytes", "1e3", "-o", "parts"], /whole number/],
    [["split", "--max-bytes", "400"], /needs -o/],
    [["join"], /at least one path/],
    [["join", "--id", STREAM_ID, "file"], /--id needs --stream/],
    [["join", "--stream", "--id", "5F", "file"], /16 lower-case/],
  ]) {
    const { status, stderr } = run(args);
    assert.equal(status, 2);
    assert.match(stderr, cause);
  }
  const { status, stdout } = run(["--help"]);
  assert.equal(status, 0);
  assert.match(stdout, /^usage: tailseal-js/);
});
