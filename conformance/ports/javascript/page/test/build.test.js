import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { PORT, scratchFolder } from "../../test/support.js";

test("the check passes a fresh page, and fails an absent or stale one without mending it", (context) => {
  const folder = scratchFolder(context);
  const path = join(folder, "page.html");
  const build = (...args) => spawnSync(process.execPath, [join(PORT, "page/build.js"), ...args, path], { cwd: folder, encoding: "utf8" });
  assert.equal(build("--check").status, 1);
  assert.equal(build().status, 0);
  assert.equal(build("--check").status, 0);

  appendFileSync(path, "stale");
  const { status, stderr } = build("--check");
  assert.equal(status, 1);
  assert.match(stderr, /is stale: run "make page"/);
  assert.ok(readFileSync(path, "utf8").endsWith("stale"));
});
