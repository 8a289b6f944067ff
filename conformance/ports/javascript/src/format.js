// The fixed text of an envelope.

export const LF = 0x0a;
export const MAGIC = "TAILSEAL/";
export const BEGIN_BEFORE_LENGTH = `${MAGIC}1 BEGIN bytes=`;
export const DIGEST_DIGITS = 64;

const encoder = new TextEncoder();

/** @param {string} text */
export const ascii = (text) => encoder.encode(text);

/**
 * The begin line and the blank line after it.
 * @param {number} length
 */
export const beforeBody = (length) => `${BEGIN_BEFORE_LENGTH}${length}\n\n`;

/**
 * The LF after a body, and the end line up to its digest.
 * @param {number} length
 */
export const endBeforeDigest = (length) => `\n${MAGIC}1 END bytes=${length} sha256=`;

/**
 * All that a writer puts after a body.
 * @param {number} length
 * @param {string} digest
 */
export const afterBody = (length, digest) => `${endBeforeDigest(length)}${digest}\n`;

/**
 * The size of an envelope, without the final LF that a writer adds.
 * @param {number} length of its body
 */
export const envelopeBytes = (length) => beforeBody(length).length + length + endBeforeDigest(length).length + DIGEST_DIGITS;

/**
 * The offset of the first byte from `at` on that is not padding, or the chunk's length.
 * @param {Uint8Array} chunk
 * @param {number} at
 */
export function endOfPadding(chunk, at) {
  while (at < chunk.length && isPad(chunk[at])) at++;
  return at;
}

/** @param {number} byte */
const isPad = (byte) => byte === 0x20 || byte === LF || byte === 0x0d || byte === 0x09;
