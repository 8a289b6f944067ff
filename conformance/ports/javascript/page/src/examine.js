// Reads an input once, and gathers what the page can say about it.
import { MAX_HEADER_BYTES } from "../../src/header.js";
import { endBeforeDigest } from "../../src/format.js";
import { Reader, pieceOf } from "../../src/index.js";
import { MAX_HELD_BYTES, chunksOf } from "./input.js";

/** @import { Piece, Report } from "../../types/index.js" */

/**
 * @typedef {object} Findings
 * @property {Report} report
 * @property {Blob | undefined} body if it is intact, and small enough to hold
 * @property {Piece | null} piece if the first envelope is sound, and is a part or a frame
 * @property {number | null} bytesBetweenLines if the input ends in its end line, but at the wrong distance
 */

/** Room for an end line and more padding than editors add. */
const TAIL_BYTES = 4096;

/**
 * @param {Blob} blob
 * @param {AbortSignal} signal
 * @returns {Promise<Findings>}
 */
export async function examine(blob, signal) {
  // The body is kept, and not sliced from the file afterwards, because the file could change.
  const reader = new Reader(blob.size <= MAX_HELD_BYTES ? { keepBodyUpTo: MAX_HELD_BYTES } : {});
  for await (const chunk of chunksOf(blob, signal)) {
    if (!reader.push(chunk)) break;
  }
  const report = reader.report();
  const body = /** @type {Uint8Array<ArrayBuffer>[] | undefined} */ (reader.end().body);
  return {
    report,
    body: body && new Blob(body),
    piece: await findPiece(blob, report),
    bytesBetweenLines: await measureToEndLine(blob, report),
  };
}

/**
 * @param {Blob} blob
 * @param {Report} report
 */
async function findPiece(blob, { place, bodyOffset, receivedBytes }) {
  if (place !== "after" || bodyOffset === null) return null;
  return pieceOf(await blob.slice(bodyOffset, bodyOffset + Math.min(receivedBytes, MAX_HEADER_BYTES)).arrayBuffer());
}

/**
 * After a loss from the middle, the reader counts the end line as body. A person wants the true count.
 * @param {Blob} blob
 * @param {Report} report
 */
async function measureToEndLine(blob, { place, bodyOffset, declaredBytes }) {
  if ((place !== "body" && place !== "end") || bodyOffset === null || declaredBytes === null) return null;
  const tailOffset = Math.max(bodyOffset, blob.size - TAIL_BYTES);
  const tail = String.fromCharCode(...new Uint8Array(await blob.slice(tailOffset).arrayBuffer()));
  const at = tail.search(new RegExp(`${endBeforeDigest(declaredBytes)}[0-9a-fA-F]{64}[ \t\r\n]*$`));
  return at < 0 ? null : tailOffset + at - bodyOffset;
}
