import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { test } from "node:test";
import { JoinError, join, split } from "../src/index.js";
import { TEXT, testEntryPoints } from "./data-kinds.js";
import { envelope, loadVectors, part, thrownBy, vectorBytes } from "./support.js";

const WHOLE = "one two three four";
const PARTS = ["one ", "two ", "three ", "four"].map((slice, index) => part(index + 1, 4, WHOLE, slice));
const asText = (data) => Buffer.from(data).toString();
const sliceOf = (sealed) => /^[^\n]*\n\n[^\n]*\n\n(.*)\nTAILSEAL\/1 END [^\n]*\n$/s.exec(sealed)[1];

testEntryPoints([
  { name: "split", input: TEXT, wanted: [part(1, 1, TEXT, TEXT)], call: (data) => split(data, { maxBytes: 400 }).map(asText) },
  { name: "join", input: part(1, 1, TEXT, TEXT), wanted: TEXT, call: (data) => asText(join([data])), takesMessages: true },
]);

test("every join vector gets its verdict and its whole", () => {
  for (const { id, content, expected, roles } of loadVectors("parts")) {
    if (!roles.includes("join")) continue;
    const { parts, whole } = JSON.parse(content);
    const joinAll = () => join(parts.map(vectorBytes));
    if (expected.verdict === "intact") assert.ok(vectorBytes(whole).equals(Buffer.from(joinAll())), id);
    else assert.throws(joinAll, { name: "JoinError", verdict: expected.verdict }, id);
  }
});

test("parts fit the cap and are cut between characters, where the count gains a digit too", () => {
  for (const maxBytes of [300, 301, 302, 303, 400, 1127, 1128, 1129]) {
    for (let repeats = 1; repeats < 2500; repeats = Math.ceil(repeats * 1.15)) {
      const whole = "é😀€a".repeat(repeats);
      const parts = split(whole, { maxBytes });
      const slices = parts.map(sliceOf);
      assert.equal(slices.join(""), whole);
      assert.deepEqual(parts.at(-1), part(parts.length, parts.length, whole, slices.at(-1)));
      assert.ok(parts.every((sealed) => Buffer.byteLength(sealed) <= maxBytes));
      assert.ok(parts.slice(0, -1).every((sealed) => Buffer.byteLength(sealed) >= maxBytes - 5), "room is not wasted");
    }
  }
});

test("a cut falls after a line end that is near", () => {
  const slices = split("fifteen letters\n".repeat(200), { maxBytes: 400 }).map(sliceOf);
  assert.ok(slices.length > 10 && slices.every((slice) => slice.endsWith("\n")));
});

test("an empty whole is one part", () => {
  assert.deepEqual(split("", { maxBytes: 300 }), [part(1, 1, "", "")]);
});

test("a cap that is no use is refused", () => {
  assert.throws(() => split("a", { maxBytes: 299 }), { name: "RangeError", message: /at least 300, not 299/ });
  assert.throws(() => split("a", { maxBytes: 400.5 }), /whole number/);
  assert.throws(() => split("a", { maxBytes: "400" }), /must be a number of bytes, not string/);
  assert.throws(() => split("a", 400), /must be an object such as \{ maxBytes \}/);
});

test("the error lists the missing parts and the damaged inputs", () => {
  const error = thrownBy(() => join([PARTS[1], PARTS[2].slice(0, 60), envelope("hello"), part(1, 1, "x", "x")]));
  assert.ok(error instanceof JoinError);
  assert.deepEqual(error.report, {
    verdict: "altered",
    count: 4,
    declaredBytes: 18,
    receivedBytes: 4,
    missing: [[1, 1], [3, 4]],
    damaged: [
      { index: 1, problem: "truncated" },
      { index: 2, problem: "not-a-part" },
      { index: 3, problem: "other-set" },
    ],
    mismatch: false,
  });
  assert.equal(
    error.message,
    "altered: missing parts: 1, 3 to 4 (of 4); input 1 is truncated, input 2 is intact, but is not a part, input 3 is a part of another set",
  );
});

test("a huge declared count costs nothing", () => {
  assert.deepEqual(thrownBy(() => join([part(2, 999999999999999, "a", "a")])).report.missing, [[1, 1], [3, 999999999999999]]);
});

test("a copy with half a surrogate pair does not stop a whole set from joining", () => {
  assert.equal(join([`${PARTS[0].slice(0, 40)}\ud83d [cut]`, ...PARTS.toReversed()]), WHOLE);
});

test("parts may be read into one buffer, one after another", () => {
  function* reusing() {
    const buffer = Buffer.alloc(400);
    for (const sealed of PARTS) yield buffer.subarray(0, buffer.write(sealed));
  }
  assert.equal(asText(join(reusing())), WHOLE);
});

test("one part is not taken for a list, and an empty list is truncated", () => {
  assert.throws(() => join(PARTS[0]), /must be an array or another iterable/);
  assert.throws(() => join([]), { message: "truncated: no intact part arrived" });
});
