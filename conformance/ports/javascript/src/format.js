/**
 * A fresh incremental SHA-256, such as Node's `createHash("sha256")`. The caller supplies it
 * because Web Crypto can only hash a whole message at once.
 * @typedef {{update(bytes: Uint8Array): unknown, digest(): Uint8Array}} Sha256
 */

export const MAGIC = "TAILSEAL/";
export const BEGIN_BEFORE_LENGTH = `${MAGIC}1 BEGIN bytes=`;

/** @param {string} text */
export const ascii = (text) => new TextEncoder().encode(text);

/**
 * The LF after a body, and the end line up to its digest.
 * @param {number} length
 */
export const endBeforeDigest = (length) => `\n${MAGIC}1 END bytes=${length} sha256=`;

/** @param {Sha256} hash */
export const hexDigest = (hash) =>
  Array.from(hash.digest(), (byte) => byte.toString(16).padStart(2, "0")).join("");
