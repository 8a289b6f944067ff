// Pins the released interface. Users depend on all that is asserted here, so a change that breaks
// one of these tests is wrong, however much tidier it is.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { Reader, seal } from "../src/index.js";
import { envelope, run, textOf } from "./support.js";

const SEALED = envelope("Do not publish.\n");
const sha256 = () => createHash("sha256");

test("seal(chunks, hash) returns the begin line, the very same chunks and the end line", () => {
  const chunks = [Buffer.from("Do not "), new TextEncoder().encode("publish.\n")];
  const sealed = seal(chunks, sha256());
  assert.equal(sealed.length, 4);
  assert.equal(sealed[1], chunks[0]);
  assert.equal(sealed[2], chunks[1]);
  assert.equal(textOf(sealed), SEALED);
  assert.equal(textOf(seal([], sha256())), envelope(""));
});

test("the caller's hash is the one used, and needs only update and digest", () => {
  let hashed = 0;
  function countingHash() {
    const hash = sha256();
    return {
      update(bytes) {
        hashed += bytes.length;
        hash.update(bytes);
      },
      digest: () => hash.digest(),
    };
  }
  const reader = new Reader(countingHash());
  for (const chunk of seal([Buffer.from("abc")], countingHash())) reader.push(chunk);
  assert.deepEqual(reader.end(), { verdict: "intact" });
  assert.equal(hashed, 6);
});

test("end returns the verdict, the kept body as an array, and no other key", () => {
  const reader = new Reader(sha256(), { keepBodyUpTo: 16 });
  const chunk = Buffer.from(SEALED);
  assert.equal(reader.push(chunk), true);
  chunk.fill(0);
  assert.deepEqual(reader.end(), { verdict: "intact", body: [new TextEncoder().encode("Do not publish.\n")] });

  const empty = new Reader(sha256(), { keepBodyUpTo: 0 });
  empty.push(Buffer.from(envelope("")));
  assert.deepEqual(empty.end(), { verdict: "intact", body: [] });
});

test("push returns false from the moment that the verdict is certain", () => {
  const reader = new Reader(sha256());
  assert.equal(reader.push(Buffer.from("TAILSEAL/")), true);
  assert.equal(reader.push(Buffer.from("2")), false);
  assert.equal(reader.push(Buffer.from(SEALED)), false);
  assert.deepEqual(reader.end(), { verdict: "unsupported" });
});

test("passing keepBodyUpTo is a RangeError", () => {
  assert.throws(() => new Reader(sha256(), { keepBodyUpTo: 2 }).push(Buffer.from(SEALED)), {
    name: "RangeError",
    message: "the body is over the limit of 2 bytes",
  });
});

test("the command seals, opens and verifies standard input", () => {
  assert.deepEqual(run(["seal"], "Do not publish.\n"), { status: 0, stdout: SEALED, stderr: "" });
  assert.deepEqual(run(["open"], SEALED), { status: 0, stdout: "Do not publish.\n", stderr: "" });
  assert.deepEqual(run(["verify"], SEALED), { status: 0, stdout: "", stderr: "" });
});

test("the command gives each verdict its exit code and its line", () => {
  for (const [verdict, status, input] of [
    ["truncated", 20, SEALED.slice(0, 30)],
    ["altered", 21, `${SEALED}x`],
    ["unsealed", 22, "plain"],
    ["unsupported", 23, "TAILSEAL/2"],
  ]) {
    for (const role of ["verify", "open"]) {
      assert.deepEqual(run([role], input), { status, stdout: "", stderr: `tailseal-js: ${verdict}\n` });
    }
  }
});

test("wrong usage is exit code 2", () => {
  for (const args of [[], ["unseal"], ["verify", "file"], ["seal", "--fast"]]) {
    const { status, stdout, stderr } = run(args);
    assert.deepEqual({ status, stdout }, { status: 2, stdout: "" });
    assert.match(stderr, /usage: tailseal-js/);
  }
});
