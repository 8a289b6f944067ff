// Puts frames in order: "What a reader does with a frame" in spec/stream.md. The reader of a pipe
// and the receiver of messages both use it, and differ only in what they do about a refusal.
//
// Every number below `#next` has been released, and frames above it wait in `#held`. A number is
// "read" if it is either. Frames that come in order are never held, and so need constant memory.
import { checkLimit, checkOptions } from "../arguments.js";
import { typeName } from "../bytes.js";
import { LimitError } from "../errors.js";
import { envelopeBytes } from "../format.js";
import { NumberRuns } from "../ranges.js";
import { isStreamId, parseFrame } from "./format.js";

/** @import { StreamOptions, StreamReport } from "../../types/index.js" */

/**
 * @typedef {object} Outcome
 * @property {"taken" | "repeat" | "not-a-frame" | "other-stream" | "conflict" | "after-conflict"} status
 * @property {number | null} number
 * @property {Uint8Array[]} released
 */

/** The least that the spec lets a reader allow, for one frame and for all held frames. */
const LEAST_LIMIT = 16 * 2 ** 20;

export class Sequencer {
  /** @type {string | null} */
  id;
  maxFrameBytes;
  #maxHeldBytes;
  #next = 1;
  #read = new NumberRuns();
  #highestRead = 0;
  /** @type {number | null} */
  #lastNumber = null;
  /** @type {Map<number, {data: Uint8Array, size: number}>} */
  #held = new Map();
  #heldBytes = 0;
  #releasedBytes = 0;
  #hasConflict = false;

  /** @param {StreamOptions} options */
  constructor(options) {
    checkOptions(options, ["id", "maxFrameBytes", "maxHeldBytes"]);
    const { id, maxFrameBytes = LEAST_LIMIT, maxHeldBytes = LEAST_LIMIT } = options;
    if (id !== undefined && !isStreamId(id)) {
      const given = typeof id === "string" ? JSON.stringify(id) : typeName(id);
      throw new TypeError(`the id must be 16 lower-case hexadecimal digits, not ${given}`);
    }
    checkLimit(maxFrameBytes, "maxFrameBytes", LEAST_LIMIT);
    checkLimit(maxHeldBytes, "maxHeldBytes", LEAST_LIMIT);
    this.id = id ?? null;
    this.maxFrameBytes = maxFrameBytes;
    this.#maxHeldBytes = maxHeldBytes;
  }

  /** @returns {"intact" | "truncated" | "altered"} */
  get verdict() {
    if (this.#hasConflict) return "altered";
    return this.#lastNumber !== null && this.#next > this.#lastNumber ? "intact" : "truncated";
  }

  /**
   * @param {Uint8Array} body of an intact envelope; it may be kept, so the caller must not reuse it
   * @returns {Outcome}
   * @throws {LimitError} if the frame cannot be held, in which case nothing has changed
   */
  offer(body) {
    const frame = parseFrame(body);
    if (!frame) return { status: "not-a-frame", number: null, released: [] };
    const { number } = frame;
    const status = this.#decide(frame);
    if (status === "conflict") this.#hasConflict = true;
    if (status !== "taken") return { status, number, released: [] };

    if (number > this.#next) this.#hold(number, frame.data, envelopeBytes(body.length));
    this.id = frame.id;
    this.#read.add(number);
    this.#highestRead = Math.max(this.#highestRead, number);
    if (frame.last) this.#lastNumber = number;
    return { status, number, released: number === this.#next ? this.#releaseFrom(frame.data) : [] };
  }

  /** @returns {StreamReport} */
  report() {
    return {
      verdict: this.verdict,
      id: this.id,
      releasedBytes: this.#releasedBytes,
      releasedFrames: this.#next - 1,
      heldFrames: this.#held.size,
      lastNumber: this.#lastNumber,
      missing: this.#read.missing(this.#lastNumber),
      fault: null,
    };
  }

  /**
   * The spec's four rules, in its order.
   * @param {import("./format.js").Frame} frame
   * @returns {Outcome["status"]}
   */
  #decide({ id, number, last }) {
    if (this.id !== null && id !== this.id) return "other-stream";
    if (number < this.#next || this.#held.has(number)) return "repeat";
    if (this.#hasConflict) return "after-conflict";
    if (number > (this.#lastNumber ?? Infinity) || (last && number < this.#highestRead)) return "conflict";
    return "taken";
  }

  /**
   * @param {number} number
   * @param {Uint8Array} data
   * @param {number} size of the whole envelope, so that frames with no data count too
   */
  #hold(number, data, size) {
    if (this.#heldBytes + size > this.#maxHeldBytes) {
      throw new LimitError(`the frames that wait for frame ${this.#next} are over the limit of ${this.#maxHeldBytes} bytes`);
    }
    this.#held.set(number, { data, size });
    this.#heldBytes += size;
  }

  /**
   * Releases the next frame, and all held frames that follow it with no gap.
   * @param {Uint8Array} data of the next frame
   */
  #releaseFrom(data) {
    const released = [data];
    for (let held; (held = this.#held.get(++this.#next)); ) {
      this.#held.delete(this.#next);
      this.#heldBytes -= held.size;
      released.push(held.data);
    }
    for (const chunk of released) this.#releasedBytes += chunk.length;
    return released.filter((chunk) => chunk.length > 0);
  }
}
