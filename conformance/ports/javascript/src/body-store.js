import { LimitError } from "./errors.js";

/** The most that is held of a body or a whole, where the caller has set no limit. */
export const MAX_BODY_BYTES = 2 ** 30;

const BLOCK_BYTES = 64 * 1024;

/** Copies a body into blocks as it arrives, so that tiny reads cost no more memory than big ones. */
export class BodyStore {
  /** @type {Uint8Array[]} all but the last are full */
  #blocks = [];
  #length = 0;
  #limit;

  /** @param {number} limit the most bytes to hold */
  constructor(limit) {
    this.#limit = limit;
  }

  /**
   * @param {Uint8Array} bytes
   * @throws {LimitError} past the limit
   */
  append(bytes) {
    if (this.#length + bytes.length > this.#limit) {
      throw new LimitError(`the body is over the limit of ${this.#limit} bytes`);
    }
    while (bytes.length > 0) {
      const used = this.#length % BLOCK_BYTES;
      const part = bytes.subarray(0, BLOCK_BYTES - used);
      this.#lastBlock(used, used + part.length).set(part, used);
      this.#length += part.length;
      bytes = bytes.subarray(part.length);
    }
  }

  /** @returns {Uint8Array[]} */
  chunks() {
    return this.#blocks.map((block, index) => block.subarray(0, this.#length - index * BLOCK_BYTES));
  }

  /**
   * The block to write in. It starts small and doubles, because most frames and parts are far
   * smaller than a full block, and there can be very many of them.
   * @param {number} used
   * @param {number} needed
   */
  #lastBlock(used, needed) {
    if (used === 0) this.#blocks.push(new Uint8Array(needed));
    const last = this.#blocks.length - 1;
    if (this.#blocks[last].length < needed) {
      const larger = new Uint8Array(Math.min(2 * needed, BLOCK_BYTES));
      larger.set(this.#blocks[last]);
      this.#blocks[last] = larger;
    }
    return this.#blocks[last];
  }
}
