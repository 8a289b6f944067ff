// The one door through which callers' data comes in. All code behind it sees only Uint8Array, so a
// length is always a count of bytes.

/** @import { Bytes, Data } from "../types/index.js" */

const encoder = new TextEncoder();
// By default a decoder drops a leading BOM and replaces bad bytes. Either would change a body.
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

// With the flag u, a whole surrogate pair is one character, and so does not match.
const LONE_SURROGATE = /\p{Surrogate}/gu;
const BYTE_VIEWS = new Set(["Uint8Array", "Uint8ClampedArray", "Int8Array", "DataView"]);
const BUFFERS = new Set(["ArrayBuffer", "SharedArrayBuffer"]);

/**
 * The name of a value's type. Unlike `instanceof`, this also knows values from another realm, such
 * as an iframe or a test runner's sandbox.
 * @param {unknown} value
 */
export function typeName(value) {
  if (value === null) return "null";
  return typeof value === "object" ? Object.prototype.toString.call(value).slice("[object ".length, -1) : typeof value;
}

/**
 * Whether a value is meant as one chunk of data. Strings and typed arrays are iterable too, and
 * must not be taken for lists of chunks.
 * @param {unknown} value
 * @returns {value is Data}
 */
export const isData = (value) => typeof value === "string" || ArrayBuffer.isView(value) || BUFFERS.has(typeName(value));

/**
 * @param {unknown} data
 * @param {string} name what to call the value in an error
 * @returns {Uint8Array} bytes that cannot change until the caller's code runs again
 * @throws {TypeError} if the value does not stand for exactly one sequence of bytes
 */
export function toBytes(data, name) {
  if (typeof data === "string") return encodeText(data, name);
  if (!isData(data)) {
    const advice = Array.isArray(data) ? "; for an array of numbers, pass Uint8Array.from(array)" : "";
    throw new TypeError(`${name} must be a string or bytes, not ${typeName(data)}${advice}`);
  }
  const bytes = viewOf(/** @type {Bytes} */ (data), name);
  // Another thread could write to shared memory between our hashing it and our using it.
  return typeName(bytes.buffer) === "SharedArrayBuffer" ? new Uint8Array(bytes) : bytes;
}

/**
 * @param {Bytes} data
 * @param {string} name
 * @returns {Uint8Array}
 */
function viewOf(data, name) {
  if (ArrayBuffer.isView(data) && !BYTE_VIEWS.has(typeName(data))) {
    throw new TypeError(
      `${name} must be a string or bytes, but the elements of ${typeName(data)} are not bytes; ` +
        "for its memory, pass new Uint8Array(x.buffer, x.byteOffset, x.byteLength)",
    );
  }
  try {
    if (!ArrayBuffer.isView(data)) return new Uint8Array(data);
    // A view that has lost its memory has the length 0, and would pass for an empty message.
    // Its methods throw, though.
    if ("at" in data) data.at(0);
    return data instanceof Uint8Array ? data : new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  } catch (cause) {
    throw new TypeError(`${name} has lost its bytes, because its buffer was transferred or shrunk`, { cause });
  }
}

/**
 * Like `toBytes`, for a whole message that was received. A channel that cuts strings can leave half
 * of a surrogate pair. That is the very damage that a reader is there to report, so it gets a
 * verdict and not an exception. The half becomes three bytes that no sound text has (as in WTF-8).
 * The usual U+FFFD would not do, since the sealed body could have had that character there.
 * @param {unknown} message
 * @param {string} name
 */
export function messageToBytes(message, name) {
  if (typeof message !== "string") return toBytes(message, name);
  const bytes = encoder.encode(message);
  let textAt = 0;
  let byteAt = 0;
  for (const { index } of message.matchAll(LONE_SURROGATE)) {
    byteAt += encoder.encode(message.slice(textAt, index)).length;
    textAt = index;
    const half = message.charCodeAt(index);
    bytes.set([0xe0 | (half >> 12), 0x80 | ((half >> 6) & 0x3f), 0x80 | (half & 0x3f)], byteAt);
  }
  return bytes;
}

/**
 * @param {string} text
 * @param {string} name
 */
function encodeText(text, name) {
  const index = text.search(LONE_SURROGATE);
  if (index >= 0) {
    throw new TypeError(`${name} has a lone surrogate (half of a character) at index ${index}, which UTF-8 cannot encode`);
  }
  return encoder.encode(text);
}

/** @param {Uint8Array} bytes */
export function toText(bytes) {
  try {
    return decoder.decode(bytes);
  } catch (cause) {
    if (/** @type {Error} */ (cause).name !== "TypeError") throw cause;
    throw new TypeError("the result is not UTF-8, so it cannot be a string; pass the input as bytes", { cause });
  }
}

/**
 * @param {Uint8Array[]} chunks
 * @returns {Uint8Array<ArrayBuffer>} a copy, in a buffer of its own
 */
export function concat(chunks) {
  const whole = new Uint8Array(totalLength(chunks));
  let at = 0;
  for (const chunk of chunks) {
    whole.set(chunk, at);
    at += chunk.length;
  }
  return whole;
}

/** @param {Uint8Array[]} chunks */
export const totalLength = (chunks) => chunks.reduce((sum, chunk) => sum + chunk.length, 0);

/** @param {ArrayLike<number>} bytes */
export const toHex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
