import { concat, toBytes, toHex } from "../bytes.js";
import { ascii } from "../format.js";
import { Fuse } from "../fuse.js";
import { unfinishedCharacterBytes } from "../utf8.js";
import { sealChunks } from "../writer.js";
import { frameHeader } from "./format.js";

/** @import { Data } from "../../types/index.js" */

const MAX_DATA_BYTES = 2 ** 20;
const ID_BYTES = 8;

/** Turns data into frames as it is made. Only `end` writes a last frame. */
export class StreamWriter {
  #id = toHex(crypto.getRandomValues(new Uint8Array(ID_BYTES)));
  #frameCount = 0;
  /** The start of a character whose rest has not come yet. */
  #heldBack = new Uint8Array(0);
  #hasEnded = false;
  #fuse = new Fuse();

  get id() {
    return this.#id;
  }

  /**
   * @param {Data} chunk which the caller may reuse afterwards
   * @returns {Uint8Array<ArrayBuffer>[]} the frames to send: none, one, or several for over 1 MiB
   */
  write(chunk) {
    return this.#whileOpen(() => {
      let data = toBytes(chunk, "the chunk");
      if (this.#heldBack.length > 0) data = concat([this.#heldBack, data]);
      const frames = [];
      for (;;) {
        const fitting = data.subarray(0, MAX_DATA_BYTES);
        const length = fitting.length - unfinishedCharacterBytes(fitting);
        if (length === 0) break;
        frames.push(this.#frame(data.subarray(0, length), false));
        data = data.subarray(length);
      }
      this.#heldBack = new Uint8Array(data);
      return frames;
    });
  }

  /** A frame with no data, which shows that the producer is still there. */
  heartbeat() {
    return this.#whileOpen(() => this.#frame(new Uint8Array(0), false));
  }

  /** The last frame. Call this only if the producer has finished well, and so never in `finally`. */
  end() {
    return this.#whileOpen(() => {
      this.#hasEnded = true;
      return this.#frame(this.#heldBack, true);
    });
  }

  /**
   * @template Result
   * @param {() => Result} action
   */
  #whileOpen(action) {
    if (this.#hasEnded) throw new TypeError("the stream has ended, so no frame can follow");
    return this.#fuse.run(action);
  }

  /**
   * @param {Uint8Array} data
   * @param {boolean} last
   */
  #frame(data, last) {
    const header = frameHeader({ id: this.#id, number: ++this.#frameCount, last });
    return concat(sealChunks([ascii(header), data]));
  }
}
