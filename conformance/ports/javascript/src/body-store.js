const BLOCK_BYTES = 64 * 1024;

/** Copies a body into blocks as it arrives, so that tiny reads cost no more memory than big ones. */
export class BodyStore {
  /** @type {Uint8Array[]} */
  #blocks = [];
  #length = 0;
  #limit;

  /** @param {number} limit the most bytes to hold */
  constructor(limit) {
    this.#limit = limit;
  }

  /**
   * @param {Uint8Array} bytes
   * @throws {RangeError} past the limit
   */
  append(bytes) {
    if (this.#length + bytes.length > this.#limit) {
      throw new RangeError(`the body is over the limit of ${this.#limit} bytes`);
    }
    while (bytes.length > 0) {
      const used = this.#length % BLOCK_BYTES;
      if (used === 0) this.#blocks.push(new Uint8Array(BLOCK_BYTES));
      const part = bytes.subarray(0, BLOCK_BYTES - used);
      this.#blocks.at(-1).set(part, used);
      this.#length += part.length;
      bytes = bytes.subarray(part.length);
    }
  }

  /** @returns {Uint8Array[]} */
  chunks() {
    return this.#blocks.map((block, index) => block.subarray(0, this.#length - index * BLOCK_BYTES));
  }
}
