// Every entry point must treat every kind of value alike: as the right bytes, or with a clear error.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { Reader, open, openFrom, seal, sealFrom, verify, verifyFrom } from "../src/index.js";
import { TEXT, testEntryPoints } from "./data-kinds.js";
import { envelope, streamOf, textOf } from "./support.js";

const SEALED = envelope(TEXT);
const sha256 = () => createHash("sha256");
const asText = (data) => Buffer.from(data).toString();

function readOne(chunk) {
  const reader = new Reader(sha256(), { keepBodyUpTo: Infinity });
  reader.push(chunk);
  return textOf(reader.end().body);
}

testEntryPoints([
  { name: "seal", input: TEXT, wanted: SEALED, call: (data) => asText(seal(data)), takesLists: true },
  { name: "seal of a list", input: TEXT, wanted: SEALED, call: (data) => textOf(seal([data])) },
  { name: "seal of a list, with a hash", input: TEXT, wanted: SEALED, call: (data) => textOf(seal([data], sha256())) },
  { name: "seal of an iterator", input: TEXT, wanted: SEALED, call: (data) => textOf(seal([data].values())) },
  { name: "sealFrom", input: TEXT, wanted: SEALED, call: async (data) => asText(await sealFrom(streamOf([data]))) },
  { name: "verify", input: SEALED, wanted: "intact", call: (data) => verify(data).verdict, takesMessages: true },
  { name: "open", input: SEALED, wanted: TEXT, call: (data) => asText(open(data)), takesMessages: true },
  { name: "verifyFrom", input: SEALED, wanted: "intact", call: async (data) => (await verifyFrom(streamOf([data]))).verdict },
  { name: "openFrom", input: SEALED, wanted: TEXT, call: async (data) => asText(await openFrom(streamOf([data]))) },
  { name: "Reader", input: SEALED, wanted: TEXT, call: readOne },
]);

test("seal refuses an array of numbers, and names the chunk", () => {
  assert.throws(() => seal([104, 105]), { name: "TypeError", message: "chunk 0 of the body must be a string or bytes, not number" });
});

test("what seal and open return does not change with the caller's buffer", () => {
  const body = Buffer.from(TEXT);
  const message = Buffer.from(SEALED);
  const results = [[seal(body)], seal([body]), seal(new Set([body]), sha256()), [open(message)]];
  body.fill(0);
  message.fill(0);
  assert.deepEqual(results.map(textOf), [SEALED, SEALED, SEALED, TEXT]);
});

test("a producer may fill one buffer again and again", async () => {
  function* reusing(text) {
    const buffer = new Uint8Array(1);
    for (buffer[0] of Buffer.from(text)) yield buffer;
  }
  async function* reusingSlowly(text) {
    yield* reusing(text);
  }
  assert.equal(textOf(seal(reusing(TEXT), sha256())), SEALED);
  assert.equal(asText(await sealFrom(reusingSlowly(TEXT))), SEALED);
  assert.equal(asText(await openFrom(reusingSlowly(SEALED))), TEXT);
});

test("shared memory that changes after it is hashed does not reach the envelope", () => {
  const shared = new Uint8Array(new SharedArrayBuffer(3)).fill(0x61);
  const hash = sha256();
  // This stands in for another thread, which writes at the worst moment.
  const racingHash = { update: (bytes) => hash.update(bytes), digest: () => (shared.fill(0x62), hash.digest()) };
  assert.equal(textOf(seal([shared], racingHash)), envelope("aaa"));
});

test("a message that was cut inside a surrogate pair gets a verdict", () => {
  const sealed = envelope("a😀".repeat(20));
  const cut = sealed.slice(0, sealed.indexOf("😀") + 1);
  assert.equal(verify(cut).verdict, "truncated");
  assert.equal(verify(`${cut} [cut]`).verdict, "truncated");
});

test("a lone surrogate does not pass for the replacement character", () => {
  const sealed = envelope("é\ufffd😀\ufffd");
  assert.equal(verify(sealed.replace("é\ufffd", "é\ud83d")).verdict, "altered");
  assert.equal(verify(sealed.replace("😀\ufffd", "😀\ude00")).verdict, "altered");
});

test("a reader that refused a chunk gives no verdict", () => {
  const reader = new Reader();
  reader.push(SEALED);
  assert.throws(() => reader.push(7), TypeError);
  assert.throws(() => reader.end(), TypeError);
});

test("a hash that would give a wrong digest is refused", () => {
  for (const hash of [createHash("sha1"), createHash("sha3-256"), sha256().update("used")]) {
    assert.throws(() => seal(["a"], hash), /the hash must be a (fresh )?SHA-256/);
    assert.throws(() => new Reader(hash), /the hash must be a (fresh )?SHA-256/);
  }
  assert.throws(() => seal(["a"], "sha256"), /methods update and digest/);
  assert.throws(() => seal(["a"], { update() {}, digest: () => "00".repeat(32) }), /digest is 32 bytes/);
});
