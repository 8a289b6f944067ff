// Cuts a whole into parts that each fit a cap.
//
// The room in a part depends on how many digits the count has, and the count depends on the room.
// So we cut on the guess that the count has one digit, and cut again while the result has more
// digits than the guess. Less room never gives fewer parts, so the last guess is exact. That matters:
// the rule for cutting at a line end is about the last bytes that really would fit.
import { checkLimit, checkOptions } from "../arguments.js";
import { concat, toBytes, toText } from "../bytes.js";
import { LF, ascii, envelopeBytes } from "../format.js";
import { sha256Hex } from "../sha256.js";
import { unfinishedCharacterBytes } from "../utf8.js";
import { sealChunks } from "../writer.js";
import { partHeader } from "./format.js";

/** @import { Data } from "../../types/index.js" */
/** @import { PartSet } from "./format.js" */

/** Even the longest header leaves more than LEAST_LOOK_BACK bytes of room under this cap. */
const SMALLEST_CAP = 300;
const LEAST_LOOK_BACK = 16;

/**
 * @param {Data} whole
 * @param {{maxBytes: number}} options
 * @returns {string[] | Uint8Array[]} the parts in order, as strings if the whole is one
 */
export function split(whole, options) {
  checkOptions(options, ["maxBytes"]);
  const { parts } = splitLazily(toBytes(whole, "the whole"), options.maxBytes);
  return typeof whole === "string" ? Array.from(parts, toText) : Array.from(parts);
}

/** @param {number} maxBytes */
export function checkCap(maxBytes) {
  checkLimit(maxBytes, "the cap on a part's size (maxBytes)", SMALLEST_CAP);
  if (!Number.isSafeInteger(maxBytes)) throw new RangeError(`maxBytes must be a whole number below 2^53, not ${maxBytes}`);
}

/**
 * Seals each part only when it is asked for, so that a caller need not hold them all.
 * @param {Uint8Array} whole
 * @param {number} maxBytes
 * @returns {{count: number, parts: Iterable<Uint8Array>}}
 */
export function splitLazily(whole, maxBytes) {
  checkCap(maxBytes);
  const set = { count: 1, wholeBytes: whole.length, digest: sha256Hex([whole]) };
  for (;;) {
    const guessedDigits = String(set.count).length;
    const ends = sliceEnds(whole, maxBytes, set);
    set.count = ends.length;
    if (String(set.count).length === guessedDigits) return { count: set.count, parts: sealParts(whole, ends, set) };
    set.count = 10 ** guessedDigits;
  }
}

/**
 * @param {Uint8Array} whole
 * @param {number[]} ends
 * @param {PartSet} set
 */
function* sealParts(whole, ends, set) {
  for (const [index, end] of ends.entries()) {
    const slice = whole.subarray(index === 0 ? 0 : ends[index - 1], end);
    yield concat(sealChunks([ascii(partHeader(index + 1, set)), slice]));
  }
}

/**
 * @param {Uint8Array} whole
 * @param {number} maxBytes
 * @param {PartSet} set
 * @returns {number[]} the offset at which each slice ends
 */
function sliceEnds(whole, maxBytes, set) {
  const bodyBytes = largestBody(maxBytes);
  // Whole lines read better, and are worth up to a quarter of a part.
  const lookBack = Math.max(LEAST_LOOK_BACK, Math.floor((maxBytes - SMALLEST_CAP) / 4));
  const ends = [];
  let end = 0;
  do {
    const limit = end + bodyBytes - partHeader(ends.length + 1, set).length;
    end = limit >= whole.length ? whole.length : bestCut(whole, limit, lookBack);
    ends.push(end);
  } while (end < whole.length);
  return ends;
}

/**
 * The longest body whose envelope and final LF fit. The envelope's own size depends on the digits
 * of the length, so this starts from an estimate that is a few bytes short at most.
 * @param {number} maxBytes
 */
function largestBody(maxBytes) {
  const room = maxBytes - "\n".length;
  let length = room - (envelopeBytes(room) - room);
  while (envelopeBytes(length + 1) <= room) length++;
  return length;
}

/**
 * After the last LF that is near enough, and otherwise between characters.
 * @param {Uint8Array} whole
 * @param {number} limit
 * @param {number} lookBack
 */
function bestCut(whole, limit, lookBack) {
  const tail = whole.subarray(limit - lookBack, limit);
  const lineEnd = tail.lastIndexOf(LF);
  return lineEnd >= 0 ? limit - lookBack + lineEnd + 1 : limit - unfinishedCharacterBytes(tail);
}
