// The body of a part, as spec/parts.md defines it.
import { ORDINAL, matchHeader } from "../header.js";

/** @typedef {{count: number, wholeBytes: number, digest: string}} PartSet what a set's parts agree in */
/** @typedef {PartSet & {number: number, slice: Uint8Array}} Part */

const HEADER = new RegExp(
  `^TAILSEAL-PART/1 number=(${ORDINAL}) count=(${ORDINAL}) bytes=(0|${ORDINAL}) sha256=([0-9a-fA-F]{64})\n\n`,
);

/**
 * @param {number} number
 * @param {PartSet} set
 */
export const partHeader = (number, { count, wholeBytes, digest }) =>
  `TAILSEAL-PART/1 number=${number} count=${count} bytes=${wholeBytes} sha256=${digest}\n\n`;

/**
 * @param {Uint8Array} body of an intact envelope
 * @returns {Part | undefined}
 */
export function parsePart(body) {
  const header = matchHeader(body, HEADER);
  if (!header) return undefined;
  const [number, count, wholeBytes] = header.fields.slice(0, 3).map(Number);
  if (number > count) return undefined;
  return { number, count, wholeBytes, digest: header.fields[3].toLowerCase(), slice: header.rest };
}
