import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { Readable } from "node:stream";
import { test } from "node:test";
import { EnvelopeError, Reader, TailsealError, open, openFrom, seal, sealFrom, verify, verifyFrom } from "../src/index.js";
import { bodyOf, envelope, loadVectors, streamOf, textOf, thrownBy } from "./support.js";

const BODY = "Do not publish.\n";
const SEALED = envelope(BODY);

test("every envelope vector gets its verdict, its body and its encoding", async () => {
  for (const vector of loadVectors("envelope")) {
    const { id, content, expected, roles } = vector;
    assert.equal(verify(content).verdict, expected.verdict, id);
    assert.deepEqual(await verifyFrom(new Blob([content])), verify(content), id);
    if (expected.verdict === "intact") assert.ok(bodyOf(vector).equals(open(content)), id);
    else assert.throws(() => open(content), { name: "EnvelopeError", verdict: expected.verdict }, id);
    if (roles.includes("seal")) assert.ok(content.equals(seal(bodyOf(vector))), id);
  }
});

test("a string gives a string, and bytes give bytes", () => {
  assert.equal(seal(BODY), SEALED);
  assert.equal(open(SEALED), BODY);
  assert.equal(open(seal("")), "");
  assert.deepEqual(open(seal(Uint8Array.of(0, 255))), Uint8Array.of(0, 255));
});

test("a report has the counts and the place, however the input is split", () => {
  for (const [input, verdict, declaredBytes, receivedBytes, bodyOffset, offset, place] of [
    ["", "truncated", null, 0, null, 0, "before"],
    ["\n TAILSEAL/1 BEG", "truncated", null, 0, null, 16, "begin"],
    [SEALED.slice(0, 33), "truncated", 16, 6, 27, 33, "body"],
    [SEALED.slice(0, 50), "truncated", 16, 16, 27, 50, "end"],
    [SEALED.slice(0, 100), "truncated", 16, 16, 27, 100, "digest"],
    [SEALED, "intact", 16, 16, 27, 140, "after"],
    [`${SEALED} x`, "altered", 16, 16, 27, 141, "after"],
    [SEALED.replaceAll("\n", "\r\n"), "altered", null, 0, null, 25, "begin"],
    ["TAIL of a cat", "unsealed", null, 0, null, 0, "before"],
  ]) {
    const wanted = { verdict, declaredBytes, receivedBytes, bodyOffset, offset, place };
    assert.deepEqual(verify(input), wanted);
    const reader = new Reader();
    for (const character of input) reader.push(character);
    assert.deepEqual(reader.report(), wanted);
  }
});

test("open's error names the verdict and the cause, and holds none of the body", () => {
  const error = thrownBy(() => open(SEALED.slice(0, 33)));
  assert.ok(error instanceof EnvelopeError && error instanceof TailsealError);
  assert.equal(error.message, "truncated: the input ends at offset 33, in the body, with 6 of the body's 16 bytes");
  assert.deepEqual(JSON.parse(JSON.stringify(error)), { name: "EnvelopeError", message: error.message, ...verify(SEALED.slice(0, 33)) });
  assert.throws(() => open(SEALED.replace("not", "now")), { message: "altered: the digest does not match the body" });
});

test("a reader's options can come first, and are checked", () => {
  const reader = new Reader({ keepBodyUpTo: 16 });
  reader.push(SEALED);
  assert.equal(textOf(reader.end().body), BODY);
  assert.throws(() => new Reader({ keepBody: 16 }), /no option keepBody, only keepBodyUpTo/);
  assert.throws(() => new Reader({ keepBodyUpTo: NaN }), /must be a number of bytes, not NaN/);
  assert.throws(() => new Reader({ keepBodyUpTo: -1 }), RangeError);
});

test("a source can be a Web Stream, a Node stream or a Blob", async () => {
  for (const sourceOf of [streamOf, Readable.from, (chunks) => new Blob(chunks)]) {
    assert.equal(Buffer.from(await sealFrom(sourceOf([...BODY]))).toString(), SEALED);
    assert.equal(Buffer.from(await openFrom(sourceOf([...SEALED]))).toString(), BODY);
    await assert.rejects(openFrom(sourceOf([SEALED.slice(0, 40)])), { name: "EnvelopeError", verdict: "truncated" });
  }
  await assert.rejects(verifyFrom(SEALED), /must be a ReadableStream, an async iterable or a Blob, not string/);
});

test("a source's failure is not taken for its end", async () => {
  const failure = new Error("connection lost");
  for (const call of [verifyFrom, openFrom, sealFrom]) await assert.rejects(call(streamOf([SEALED], failure)), failure);
});

test("an endless source is cancelled once the verdict is certain or the limit is passed", async () => {
  let cancelled = 0;
  const endless = (text) => new ReadableStream({ pull: (controller) => controller.enqueue(text), cancel: () => void cancelled++ });
  assert.equal((await verifyFrom(endless(SEALED))).verdict, "altered");
  await assert.rejects(sealFrom(endless("a"), { maxBodyBytes: 9 }), { name: "RangeError", message: /limit of 9 bytes/ });
  await assert.rejects(openFrom(endless(SEALED), { maxBodyBytes: 15 }), RangeError);
  assert.equal(cancelled, 3);
});
