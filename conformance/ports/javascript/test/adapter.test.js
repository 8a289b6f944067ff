import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { envelope, frame, run, scratchFolder } from "./support.js";

const GREETING = "TAILSEAL-ADAPTER/1\n";

const request = (args, input = "") => [`${args.length} ${Buffer.byteLength(input)}`, ...args, input].join("\n");
const reply = (code, output = "") => `${code} ${Buffer.byteLength(output)}\n${output}`;

test("the adapter answers each request as the command would", (context) => {
  const path = join(scratchFolder(context), "é 1");
  writeFileSync(path, frame(1, "one\n", { last: true }));
  const long = "é\n".repeat(200_000);
  const exchanges = [
    [request(["join", "--stream", path]), reply(0, "one\n")], // reads a file while later requests wait
    [request(["join", `${path}.absent`]), reply(1)],
    [request(["verify"], `TAILSEAL/9${long}`), reply(23)], // leaves input unread
    [request(["seal"], long), reply(0, envelope(long))],
    [request(["open", "--stream"], frame(1, "a")), reply(20, "a")],
    [request([]), reply(2)],
  ];
  const { status, stdout } = run(["adapter"], exchanges.map(([sent]) => sent).join(""));
  assert.equal(stdout, GREETING + exchanges.map(([, wanted]) => wanted).join(""));
  assert.equal(status, 0);
});

test("the adapter fails on a cut or malformed request, and does not answer it", () => {
  for (const input of ["1 3", "1 3\nseal", "1 3\nseal\nHi", "seal\n"]) {
    const { status, stdout } = run(["adapter"], input);
    assert.deepEqual({ status, stdout }, { status: 1, stdout: GREETING });
  }
});
