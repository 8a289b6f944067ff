// What the headers of parts and of frames share: each is the first line of a body, in ASCII.
import { LF } from "./format.js";

/** The `ordinal` of the specs, as a pattern. */
export const ORDINAL = "[1-9][0-9]{0,14}";

/** More than the longest header of either kind, with its blank line. */
export const MAX_HEADER_BYTES = 200;

/**
 * @param {Uint8Array} body
 * @param {RegExp} pattern of a header and its two LFs, from the start
 * @returns {{fields: string[], rest: Uint8Array} | undefined} the groups, and a view of what follows
 */
export function matchHeader(body, pattern) {
  const start = body.subarray(0, MAX_HEADER_BYTES);
  // One character for each byte, so that the match's length is also its size in bytes.
  const match = pattern.exec(String.fromCharCode(...start.subarray(0, start.indexOf(LF) + 2)));
  return match ? { fields: match.slice(1), rest: body.subarray(match[0].length) } : undefined;
}
