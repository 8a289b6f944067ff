import { checkList } from "../arguments.js";
import { concat, messageToBytes } from "../bytes.js";
import { LimitError } from "../errors.js";
import { readChunks } from "../reader.js";
import { Sequencer } from "./sequencer.js";

/** @import { Data, Receipt, StreamOptions } from "../../types/index.js" */

/** Takes frames that arrive as separate messages. A bad message is reported, and does no harm. */
export class StreamReceiver {
  #sequencer;

  /** @param {StreamOptions} [options] */
  constructor(options = {}) {
    this.#sequencer = new Sequencer(options);
  }

  get id() {
    return this.#sequencer.id;
  }

  get verdict() {
    return this.#sequencer.verdict;
  }

  /**
   * @param {Data} message
   * @returns {Receipt}
   */
  receive(message) {
    return this.receiveChunks([messageToBytes(message, "the message")]);
  }

  /**
   * @param {Iterable<Data>} chunks of one message, which then need not fit in memory
   * @returns {Receipt}
   */
  receiveChunks(chunks) {
    checkList(chunks, "the chunks");
    try {
      const { verdict, body = [] } = readChunks(chunks, { keepBodyUpTo: this.#sequencer.maxFrameBytes });
      if (verdict !== "intact") return { status: verdict, number: null, released: [] };
      return this.#sequencer.offer(concat(body));
    } catch (error) {
      if (error instanceof LimitError) return { status: "over-limit", number: null, released: [] };
      throw error;
    }
  }

  report() {
    return this.#sequencer.report();
  }
}
