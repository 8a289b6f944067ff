// Judges a message that was sent in pieces: as parts (spec/parts.md) or as frames (spec/stream.md).
import { parsePart } from "../../../src/parts/format.js";
import { NumberRuns } from "../../../src/ranges.js";
import { createSha256, hexDigest } from "../../../src/sha256.js";
import { parseFrame } from "../../../src/stream/format.js";
import { Sequencer } from "../../../src/stream/sequencer.js";
import { blobOf, chunksOf, skip, startStep } from "./blobs.js";
import { fromByteString } from "./byte-strings.js";

/** @import { NumberRange } from "../../../types/index.js" */
/** @import { Chunks, Proved, Waiting } from "../types.js" */

/**
 * @typedef {object} Header
 * @property {"part" | "frame"} kind
 * @property {string} key the same for all pieces of one message
 * @property {string} text
 * @property {number} number
 * @property {import("../../../src/parts/format.js").PartSet} [set] for a part
 * @property {string} [id] for a frame
 *
 * @typedef {{header: Header, data: Chunks, size: number, isQuoted: boolean, digest?: string}} Piece
 *
 * @typedef {object} Whole
 * @property {"intact" | "truncated" | "altered"} verdict
 * @property {NumberRange[]} missing
 * @property {Piece[]} taken one for each number, in order
 */

/**
 * @param {string} head the start of a body
 * @returns {Header | undefined}
 */
export function headerOf(head) {
  if (!head.startsWith("TAILSEAL-")) return undefined;
  const bytes = fromByteString(head);
  const text = head.slice(0, head.indexOf("\n") + 2);
  const part = parsePart(bytes);
  if (part) return { kind: "part", key: `${part.count} ${part.wholeBytes} ${part.digest}`, text, number: part.number, set: part };
  const frame = parseFrame(bytes);
  return frame && { kind: "frame", key: frame.id, text, number: frame.number, id: frame.id };
}

/** @param {string} head */
export const isPieceOfOtherVersion = (head) => /^TAILSEAL-(PART|STREAM)\/(?!1 )[1-9][0-9]* /.test(head);

/**
 * @param {Proved} envelope
 * @param {Header} header
 * @returns {Piece}
 */
export const pieceOf = ({ body, size, isQuoted, digest }, header) => ({
  header,
  data: skip(body, header.text.length),
  size: size - header.text.length,
  isQuoted,
  digest,
});

/**
 * Leaves out frames that may be quotations, unless all are. No digest of the whole could vouch for them.
 * @param {Piece[]} pieces of one message
 */
export function piecesThatCount(pieces) {
  const unquoted = pieces.filter(({ isQuoted }) => !isQuoted);
  return pieces[0].header.kind === "frame" && unquoted.length > 0 ? unquoted : pieces;
}

/**
 * @param {Piece[]} pieces of one message
 * @returns {Promise<Whole>}
 */
export async function judgePieces(pieces) {
  /** @type {Map<number, Piece>} */
  const byNumber = new Map();
  for (const piece of pieces) {
    const earlier = byNumber.get(piece.header.number);
    if (!earlier || (earlier.isQuoted && !piece.isQuoted)) byNumber.set(piece.header.number, piece);
  }
  const taken = [...byNumber.values()].sort((a, b) => a.header.number - b.header.number);
  const { set } = pieces[0].header;
  if (!set) {
    // Only headers are offered, so no limit on held data applies.
    const sequencer = new Sequencer({ maxHeldBytes: Number.MAX_SAFE_INTEGER });
    for (const { header } of pieces) sequencer.offer(fromByteString(header.text));
    return { verdict: sequencer.verdict, missing: sequencer.report().missing, taken };
  }

  startStep("Joining the parts", pieces.reduce((sum, { size }) => sum + size, 0));
  const missing = new NumberRuns(byNumber.keys()).missing(set.count);
  if (await haveConflict(pieces, byNumber)) return { verdict: "altered", missing, taken };
  if (missing.length > 0) return { verdict: "truncated", missing, taken };
  const whole = await dataOf(taken);
  return { verdict: whole.size === set.wholeBytes && (await digestOf(whole)) === set.digest ? "intact" : "altered", missing, taken };
}

/**
 * Whether two parts with one number differ in their slices.
 * @param {Piece[]} parts
 * @param {Map<number, Piece>} byNumber
 */
async function haveConflict(parts, byNumber) {
  /** @type {Map<Piece, string>} */
  const digests = new Map();
  for (const part of parts) {
    const chosen = /** @type {Piece} */ (byNumber.get(part.header.number));
    if (part === chosen || (part.digest && part.digest === chosen.digest)) continue;
    if (!digests.has(chosen)) digests.set(chosen, await digestOf(await dataOf([chosen])));
    if (digests.get(chosen) !== (await digestOf(await dataOf([part])))) return true;
  }
  return false;
}

/** @param {Piece[]} pieces */
export const dataOf = (pieces) => blobOf(pieces.flatMap(({ data }) => data));

/** @param {Blob} blob */
async function digestOf(blob) {
  const hash = createSha256();
  for await (const chunk of chunksOf(blob)) hash.update(chunk);
  return hexDigest(hash);
}

/**
 * Packs pieces for the page to keep until the rest arrive. Possible quotations are left out.
 * @param {Piece[]} pieces
 */
export async function pack(pieces) {
  const kept = pieces.filter(({ isQuoted }) => !isQuoted);
  return { pieces: kept.map(({ header, size }) => ({ header: header.text, size })), data: await dataOf(kept) };
}

/**
 * @param {Waiting} waiting
 * @param {Piece[]} pieces of one message
 * @returns {Piece[]} the pieces of that message that came earlier, and have not come again
 */
export function earlierPieces(waiting, pieces) {
  const packed = waiting.get(pieces[0].header.key);
  if (!packed) return [];
  const numbers = new Set(pieces.map(({ header }) => header.number));
  let end = 0;
  return packed.pieces.flatMap(({ header: text, size }) => {
    const header = /** @type {Header} */ (headerOf(text));
    end += size;
    return numbers.has(header.number) ? [] : [{ header, data: [packed.data.slice(end - size, end)], size, isQuoted: false }];
  });
}
