// The body of a frame, as spec/stream.md defines it.
import { ORDINAL, matchHeader } from "../header.js";

/** @typedef {{id: string, number: number, last: boolean}} FrameHeader */
/** @typedef {FrameHeader & {data: Uint8Array}} Frame */

const ID = "[0-9a-f]{16}";
const WHOLE_ID = new RegExp(`^${ID}$`);
const HEADER = new RegExp(`^TAILSEAL-STREAM/1 id=(${ID}) number=(${ORDINAL})( last)?\n\n`);

/** @param {unknown} value */
export const isStreamId = (value) => typeof value === "string" && WHOLE_ID.test(value);

/** @param {FrameHeader} header */
export const frameHeader = ({ id, number, last }) => `TAILSEAL-STREAM/1 id=${id} number=${number}${last ? " last" : ""}\n\n`;

/**
 * @param {Uint8Array} body of an intact envelope
 * @returns {Frame | undefined}
 */
export function parseFrame(body) {
  const header = matchHeader(body, HEADER);
  if (!header) return undefined;
  const [id, number, last] = header.fields;
  return { id, number: Number(number), last: last !== undefined, data: header.rest };
}
