// The conformance runner sees only exit codes and output. This also holds the missing numbers to the vectors.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { test } from "node:test";
import { StreamReader, StreamReceiver } from "../src/index.js";
import { loadVectors, vectorBytes } from "./support.js";

const VECTORS = loadVectors("stream");
/** Longer inputs would take too long a byte at a time. */
const MOST_BYTES_SINGLY = 4096;

function checkRole(role, read) {
  const vectors = VECTORS.filter(({ roles }) => roles.includes(role));
  assert.ok(vectors.some(({ expected }) => expected.verdict === "truncated"));
  for (const { id, content, expected } of vectors) {
    const vector = JSON.parse(content);
    const released = [];
    const report = read(vector, (data) => released.push(data));
    assert.equal(report.verdict, expected.verdict, id);
    assert.ok(Buffer.concat(released).equals(vectorBytes(vector.released)), id);
    if (expected.verdict === "truncated") assert.deepEqual(report.missing, vector.missing, id);
    if (expected.verdict === "intact") assert.deepEqual(report.missing, [], id);
  }
}

for (const [pace, chunkBytesFor] of [
  ["at once", (input) => input.length],
  ["in small pieces", (input) => (input.length > MOST_BYTES_SINGLY ? 1021 : 1)],
]) {
  test(`every pipe vector, read ${pace}, gets its verdict, its data and its missing numbers`, () => {
    checkRole("open-stream", (vector, onData) => {
      const input = vectorBytes(vector.input);
      const step = chunkBytesFor(input);
      const reader = new StreamReader(onData);
      for (let at = 0; at < input.length; at += step) reader.push(input.subarray(at, at + step));
      return reader.end();
    });
  });
}

test("every vector of messages gets its verdict, its data and its missing numbers", () => {
  checkRole("join-stream", ({ id, messages }, onData) => {
    const receiver = new StreamReceiver({ id });
    for (const message of messages) receiver.receive(vectorBytes(message)).released.forEach(onData);
    return receiver.report();
  });
});
