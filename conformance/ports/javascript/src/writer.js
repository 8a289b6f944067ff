import { BEGIN_BEFORE_LENGTH, ascii, endBeforeDigest, hexDigest } from "./format.js";

/**
 * Wraps a body in an envelope, without copying it.
 * @param {Uint8Array[]} body
 * @param {import("./format.js").Sha256} hash
 * @returns {Uint8Array[]} the envelope and its final LF
 */
export function seal(body, hash) {
  let length = 0;
  for (const chunk of body) {
    hash.update(chunk);
    length += chunk.length;
  }
  return [
    ascii(`${BEGIN_BEFORE_LENGTH}${length}\n\n`),
    ...body,
    ascii(`${endBeforeDigest(length)}${hexDigest(hash)}\n`),
  ];
}
