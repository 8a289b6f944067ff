import { concat, isData, toBytes, toText, totalLength, typeName } from "./bytes.js";
import { afterBody, ascii, beforeBody } from "./format.js";
import { checkedHash, sha256Hex } from "./sha256.js";

/** @import { Data, Sha256 } from "../types/index.js" */

/**
 * Wraps a body in an envelope. The result has the body's form: a string, bytes or a list of chunks.
 * @param {Data | Iterable<Data>} body
 * @param {Sha256} [hash]
 * @returns {string | Uint8Array | Uint8Array[]} the envelope and its final LF
 */
export function seal(body, hash) {
  if (isData(body)) {
    const envelope = concat(sealChunks([toBytes(body, "the body")], hash));
    return typeof body === "string" ? toText(envelope) : envelope;
  }
  if (typeof body?.[Symbol.iterator] !== "function") {
    throw new TypeError(`the body must be a string, bytes or a list of those, not ${typeName(body)}`);
  }
  // Only the form seal(array, hash) promises to return the caller's own chunks. Elsewhere they are
  // copied, each before the next is asked for, since a generator may fill one buffer again and again.
  const sharesChunks = Array.isArray(body) && hash !== undefined;
  const chunks = Array.from(body, (chunk, index) => {
    const bytes = toBytes(chunk, `chunk ${index} of the body`);
    return sharesChunks ? bytes : new Uint8Array(bytes);
  });
  return sealChunks(chunks, hash);
}

/**
 * Wraps a body without copying it.
 * @param {Uint8Array[]} body
 * @param {Sha256} [hash]
 * @returns {Uint8Array[]}
 */
export function sealChunks(body, hash) {
  const length = totalLength(body);
  return [ascii(beforeBody(length)), ...body, ascii(afterBody(length, sha256Hex(body, checkedHash(hash))))];
}
