// The kinds of value that a caller might pass as data, and the tests that put each through an entry point.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { test } from "node:test";
import { runInNewContext } from "node:vm";

/** Its characters, UTF-16 units and bytes all differ in number, and a careless decoder drops its BOM. */
export const TEXT = "\ufeffhéllo 😀\r\n";

const bytesOf = (text) => new TextEncoder().encode(text);

/** A view in the middle of a larger buffer, so that using the whole buffer is noticed. */
const inside = (View) => (text) => new View(bytesOf(`<<<${text}>>>`).buffer, 3, Buffer.byteLength(text));

function copyInto(buffer, text) {
  new Uint8Array(buffer).set(bytesOf(text));
  return buffer;
}

function detached(wrap) {
  const buffer = new ArrayBuffer(8);
  const value = wrap(buffer);
  structuredClone(buffer, { transfer: [buffer] });
  return value;
}

function shrunkView() {
  const view = new Uint8Array(new ArrayBuffer(8, { maxByteLength: 8 }), 0, 8);
  view.buffer.resize(4);
  return view;
}

const ACCEPTED = {
  string: (text) => text,
  Buffer: (text) => Buffer.from(text),
  Uint8Array: inside(Uint8Array),
  Uint8ClampedArray: inside(Uint8ClampedArray),
  Int8Array: inside(Int8Array),
  DataView: inside(DataView),
  ArrayBuffer: (text) => bytesOf(text).buffer,
  SharedArrayBuffer: (text) => copyInto(new SharedArrayBuffer(Buffer.byteLength(text)), text),
  "Uint8Array of another realm": (text) => runInNewContext("Uint8Array").from(bytesOf(text)),
};

const REFUSED = [
  ...[Uint16Array, Int32Array, Float64Array, BigInt64Array].map((View) => [new View(2), `elements of ${View.name} are not bytes`]),
  [5, "not number"],
  [5n, "not bigint"],
  [true, "not boolean"],
  [null, "not null"],
  [undefined, "not undefined"],
  [{ length: 2 }, "not Object"],
  [new Blob(["a"]), "not Blob"],
  [detached((buffer) => buffer), "lost its bytes"],
  [detached((buffer) => new Uint8Array(buffer)), "lost its bytes"],
  [detached((buffer) => new DataView(buffer)), "lost its bytes"],
  [shrunkView(), "lost its bytes"],
];
const REFUSED_UNLESS_LIST = [[[104, 105], "pass Uint8Array.from"]];
const REFUSED_UNLESS_MESSAGE = [
  ["a\ud83d", "lone surrogate .* at index 1"],
  ["😀\ude00b", "lone surrogate .* at index 2"],
];

/** Each `call` is given its `input` as every kind of value, and has to come to `wanted`. */
export function testEntryPoints(entryPoints) {
  for (const { name, input, wanted, call, takesLists, takesMessages } of entryPoints) {
    test(`${name} takes strings and every container of bytes`, async () => {
      for (const [kind, wrap] of Object.entries(ACCEPTED)) assert.deepEqual(await call(wrap(input)), wanted, kind);
    });

    test(`${name} refuses other values, and says why`, async () => {
      const refused = [...REFUSED, ...(takesLists ? [] : REFUSED_UNLESS_LIST), ...(takesMessages ? [] : REFUSED_UNLESS_MESSAGE)];
      for (const [value, reason] of refused) {
        await assert.rejects(async () => call(value), { name: "TypeError", message: new RegExp(reason) }, reason);
      }
    });
  }
}
