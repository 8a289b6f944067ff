// Chooses the SHA-256 to use, and checks one that a caller brings.
import { toHex, typeName } from "./bytes.js";
import { PortableSha256 } from "./sha256-portable.js";

/** @import { Sha256 } from "../types/index.js" */

const DIGEST_BYTES = 32;
/** Node's hashes refuse 2 GiB or more in one call. */
const MAX_UPDATE_BYTES = 2 ** 30;
const DIGEST_OF_NOTHING = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

// Asked for, not imported: a browser then loads these files as they are, with no bundler and no
// import map, which neither "node:crypto" nor an "imports" condition in package.json would allow.
const nodeCrypto = globalThis.process?.getBuiltinModule?.("node:crypto");

/** @returns {Sha256} */
export const createSha256 = () => nodeCrypto?.createHash("sha256") ?? new PortableSha256();

/**
 * @param {Sha256 | undefined} hash the caller's, if there is one
 * @returns {Sha256}
 */
export function checkedHash(hash) {
  if (hash === undefined) return createSha256();
  if (typeof hash?.update !== "function" || typeof hash.digest !== "function") {
    throw new TypeError(`the hash must be undefined or have the methods update and digest, which this ${typeName(hash)} lacks`);
  }
  // Node's hashes can be copied, which lets us try one without using it up.
  if ("copy" in hash && typeof hash.copy === "function" && hexDigest(hash.copy()) !== DIGEST_OF_NOTHING) {
    throw new TypeError("the hash must be a fresh SHA-256, but is of another kind or has been used");
  }
  return hash;
}

/**
 * @param {Sha256} hash
 * @param {Uint8Array} bytes of any length
 */
export function updateHash(hash, bytes) {
  for (let at = 0; at < bytes.length; at += MAX_UPDATE_BYTES) hash.update(bytes.subarray(at, at + MAX_UPDATE_BYTES));
}

/** @param {Sha256} hash */
export function hexDigest(hash) {
  const digest = hash.digest();
  if (typeof digest === "string" || digest?.length !== DIGEST_BYTES) {
    throw new TypeError(`the hash must be a SHA-256, whose digest is ${DIGEST_BYTES} bytes`);
  }
  return toHex(digest);
}

/** @param {Iterable<Uint8Array>} chunks */
export function sha256Hex(chunks, hash = createSha256()) {
  for (const chunk of chunks) updateHash(hash, chunk);
  return hexDigest(hash);
}
