import { MAGIC, ascii } from "./format.js";

const PLAIN = ascii(MAGIC);
const UTF16 = ascii([...MAGIC].join("\0"));
const FIRST = PLAIN[0];

/** Looks for either trace of an envelope, also across the borders of chunks. */
export class TraceSearch {
  #plainMatched = 0;
  #utf16Matched = 0;

  /**
   * @param {Uint8Array} chunk
   * @returns {boolean} whether a trace ends in this chunk, which ends the search
   */
  finds(chunk) {
    let plain = this.#plainMatched;
    let utf16 = this.#utf16Matched;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at];
      if (byte === FIRST) {
        // "T" occurs only at the start of a trace, so a mismatch never needs to look back.
        plain = utf16 = 1;
      } else if (plain > 0 || utf16 > 0) {
        plain = byte === PLAIN[plain] ? plain + 1 : 0;
        utf16 = byte === UTF16[utf16] ? utf16 + 1 : 0;
        if (plain === PLAIN.length || utf16 === UTF16.length) return true;
      }
    }
    this.#plainMatched = plain;
    this.#utf16Matched = utf16;
    return false;
  }
}
