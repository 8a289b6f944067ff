// Reads and builds blobs, and reports how far the work has come.

/** @import { Chunks } from "../types.js" */

export const CHUNK_BYTES = 2 ** 20;

/** @typedef {{step: string, share?: number}} Progress */

/** @type {(progress: Progress) => void} */
let listener = () => {};
let step = "";
let stepBytes = 0;
let readBytes = 0;
let reportedPercent = 0;

/** @param {typeof listener} newListener */
export function onProgress(newListener) {
  listener = newListener;
}

/**
 * @param {string} name of the step, for the user
 * @param {number} bytes how many it will read
 */
export function startStep(name, bytes) {
  [step, stepBytes, readBytes, reportedPercent] = [name, bytes, 0, 0];
  if (bytes > CHUNK_BYTES) listener({ step, share: 0 });
}

/** @param {string} name of some work whose length is unknown */
export const announce = (name) => listener({ step: name });

/** @param {Blob} blob */
export async function* chunksOf(blob) {
  for (let at = 0; at < blob.size; at += CHUNK_BYTES) {
    const chunk = new Uint8Array(await blob.slice(at, at + CHUNK_BYTES).arrayBuffer());
    if (chunk.length !== Math.min(CHUNK_BYTES, blob.size - at)) throw new Error("It changed while it was being read.");
    yield chunk;
    readBytes += chunk.length;
    const percent = Math.floor((100 * readBytes) / stepBytes);
    if (percent > reportedPercent) listener({ step, share: (reportedPercent = percent) / 100 });
  }
}

/**
 * A browser that has no room for a blob says so only when it is read, so this reads a large one's end.
 * @param {Chunks} chunks
 */
export async function blobOf(chunks) {
  const blob = new Blob(chunks);
  if (blob.size > CHUNK_BYTES) await blob.slice(-1).arrayBuffer();
  return blob;
}

/**
 * @param {Chunks} chunks
 * @param {number} bytes how many to leave out at the start
 * @returns {Chunks}
 */
export function skip(chunks, bytes) {
  return chunks.map((chunk) => {
    const rest = chunk instanceof Blob ? chunk.slice(bytes) : chunk.subarray(bytes);
    bytes = Math.max(0, bytes - (chunk instanceof Blob ? chunk.size : chunk.length));
    return rest;
  });
}
