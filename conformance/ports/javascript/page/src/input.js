// What verifying and sealing both need of an input.
import { messageToBytes } from "../../src/bytes.js";

/** @import { Fact, Input } from "./types.js" */

/** A tab that runs out of memory dies with no message, so the page holds less than the library would. */
export const MAX_HELD_BYTES = 256 * 2 ** 20;
export const MAX_HELD_IN_WORDS = `${MAX_HELD_BYTES / 2 ** 20} MiB`;

/** Small enough that the page still answers the user while it hashes. */
const CHUNK_BYTES = 2 ** 20;

/** @param {Input} input */
export const blobOf = (input) =>
  input instanceof File ? input : new Blob([/** @type {Uint8Array<ArrayBuffer>} */ (messageToBytes(input.text, "the text"))]);

/**
 * @param {Blob} blob
 * @param {AbortSignal} signal
 */
export async function* chunksOf(blob, signal) {
  for (let at = 0; at < blob.size; at += CHUNK_BYTES) {
    const chunk = await blob.slice(at, at + CHUNK_BYTES).arrayBuffer();
    signal.throwIfAborted();
    yield chunk;
  }
}

/** @param {number} count */
export const inBytes = (count) => `${count.toLocaleString("en")} ${count === 1 ? "byte" : "bytes"}`;

/**
 * @param {Input} input
 * @param {number} size
 * @returns {Fact}
 */
export const inputFact = (input, size) =>
  input instanceof File ? ["File", `${input.name} (${inBytes(size)})`] : ["Text", inBytes(size)];
