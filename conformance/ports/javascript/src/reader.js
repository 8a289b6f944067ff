import { checkLimit, checkOptions } from "./arguments.js";
import { BodyStore } from "./body-store.js";
import { toBytes } from "./bytes.js";
import { endOfPadding } from "./format.js";
import { Fuse } from "./fuse.js";
import { EnvelopeParser } from "./parser.js";
import { checkedHash } from "./sha256.js";

/** @import { Data, ReaderOptions, Report, Sha256, Verdict } from "../types/index.js" */

/** Gives one input its verdict, in one pass. Memory is constant unless the body is kept. */
export class Reader {
  #body;
  #parser;
  #fuse = new Fuse();
  #paddingAfter = 0;
  #hasTextAfter = false;

  /**
   * @param {Sha256 | ReaderOptions} [hashOrOptions]
   * @param {ReaderOptions} [optionsAfterHash]
   */
  constructor(hashOrOptions, optionsAfterHash) {
    const { hash, keepBodyUpTo } = sortArguments(hashOrOptions, optionsAfterHash);
    if (keepBodyUpTo !== undefined) {
      checkLimit(keepBodyUpTo, "keepBodyUpTo", 0);
      this.#body = new BodyStore(keepBodyUpTo);
    }
    this.#parser = new EnvelopeParser(checkedHash(hash), this.#body, { startsInput: true });
  }

  /**
   * Reads the next chunk of the input. The caller may reuse `chunk` afterwards.
   * @param {Data} chunk
   * @returns {boolean} whether more input could change the verdict
   * @throws {RangeError} once more of the body has arrived than may be kept
   */
  push(chunk) {
    return this.#fuse.run(() => {
      if (this.#isCertain()) return false;
      let bytes = toBytes(chunk, "the chunk");
      if (!this.#parser.done) bytes = this.#parser.push(bytes);
      if (this.#parser.verdict === "intact") {
        const padding = endOfPadding(bytes, 0);
        this.#paddingAfter += padding;
        this.#hasTextAfter = padding < bytes.length;
      }
      return !this.#isCertain();
    });
  }

  /**
   * Call this when the input has ended, or when `push` has returned false.
   * @returns {{verdict: Verdict, body?: Uint8Array[]}} with a body only if it is kept and intact
   */
  end() {
    const { verdict } = this.report();
    return verdict === "intact" && this.#body ? { verdict, body: this.#body.chunks() } : { verdict };
  }

  /** @returns {Report} the verdict and the counts, if the input ends here */
  report() {
    return this.#fuse.run(() => {
      const report = this.#parser.report();
      report.offset += this.#paddingAfter;
      if (this.#hasTextAfter) report.verdict = "altered";
      return report;
    });
  }

  #isCertain() {
    return this.#hasTextAfter || (this.#parser.done && this.#parser.verdict !== "intact");
  }
}

/**
 * The hash comes first, and can be left out.
 * @param {any} first
 * @param {ReaderOptions | undefined} second
 * @returns {ReaderOptions & {hash?: Sha256}}
 */
function sortArguments(first, second) {
  if (first === undefined || first?.update || second !== undefined) return { hash: first, keepBodyUpTo: second?.keepBodyUpTo };
  checkOptions(first, ["keepBodyUpTo"]);
  return first;
}

/**
 * Reads one whole input, and stops as soon as its verdict is certain.
 * @param {Iterable<Data>} chunks
 * @param {ReaderOptions} [options]
 */
export function readChunks(chunks, options) {
  const reader = new Reader(options);
  for (const chunk of chunks) {
    if (!reader.push(chunk)) break;
  }
  return reader.end();
}
