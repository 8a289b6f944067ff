// Reads frames that follow each other in a pipe or a file.
//
// Each envelope gets a parser of its own, which hands back the bytes that it did not need. The body
// of an intact one goes to the sequencer at once. At the first fault the reader stops for good:
// anything that looked like a frame after it could be a quotation inside a damaged body.
import { checkFunction } from "../arguments.js";
import { BodyStore } from "../body-store.js";
import { concat, toBytes } from "../bytes.js";
import { Fuse } from "../fuse.js";
import { EnvelopeParser } from "../parser.js";
import { createSha256 } from "../sha256.js";
import { Sequencer } from "./sequencer.js";

/** @import { Data, StreamOptions, StreamReport } from "../../types/index.js" */

export class StreamReader {
  #onData;
  #sequencer;
  #fuse = new Fuse();
  /** The envelope being read. It starts, with its padding, at `offset` in the input. */
  #current;
  /** @type {StreamReport["fault"]} an intact envelope that has no place in the stream */
  #refusal = null;

  /**
   * Data goes to a callback, and is not returned, so that none is lost when the same chunk goes on
   * to pass a limit.
   * @param {(data: Uint8Array) => void} onData
   * @param {StreamOptions} [options]
   */
  constructor(onData, options = {}) {
    checkFunction(onData, "onData");
    this.#onData = onData;
    this.#sequencer = new Sequencer(options);
    this.#current = this.#startEnvelope(0);
  }

  /**
   * @param {Data} chunk which the caller may reuse afterwards
   * @returns {boolean} whether more input could change the verdict
   * @throws {RangeError} past a limit
   */
  push(chunk) {
    return this.#fuse.run(() => {
      let bytes = toBytes(chunk, "the chunk");
      // A parser that is done is replaced, unless its envelope stopped the stream.
      while (bytes.length > 0 && !this.#current.parser.done) {
        bytes = this.#current.parser.push(bytes);
        if (this.#current.parser.verdict === "intact") this.#finishEnvelope();
      }
      return !this.#current.parser.done;
    });
  }

  /**
   * Call this when the input has ended, or when `push` has returned false.
   * @returns {StreamReport}
   */
  end() {
    return this.#fuse.run(() => {
      const report = this.#sequencer.report();
      if (this.#refusal) return { ...report, verdict: "altered", fault: this.#refusal };

      const { parser, offset } = this.#current;
      const { verdict, place } = parser.report();
      const endsBetweenEnvelopes = verdict === "truncated" && place === "before";
      if (verdict === "intact" || endsBetweenEnvelopes) return report;

      const fault = { problem: verdict, offset: offset + parser.paddingBytes };
      if (offset === 0) return { ...report, verdict, fault };
      const isCut = verdict === "truncated" && report.verdict !== "intact";
      return { ...report, verdict: isCut ? "truncated" : "altered", fault };
    });
  }

  /** @param {number} offset */
  #startEnvelope(offset) {
    const body = new BodyStore(this.#sequencer.maxFrameBytes);
    return { offset, body, parser: new EnvelopeParser(createSha256(), body, { startsInput: offset === 0 }) };
  }

  #finishEnvelope() {
    const { parser, body, offset } = this.#current;
    const { status, released } = this.#sequencer.offer(concat(body.chunks()));
    if (status === "taken" || status === "repeat") {
      this.#current = this.#startEnvelope(offset + parser.report().offset);
      for (const data of released) this.#onData(data);
    } else {
      this.#refusal = { problem: status, offset: offset + parser.paddingBytes };
    }
  }
}
