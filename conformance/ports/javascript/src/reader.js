import { BodyStore } from "./body-store.js";
import { BEGIN_BEFORE_LENGTH, MAGIC, ascii, endBeforeDigest, hexDigest } from "./format.js";
import { TraceSearch } from "./trace.js";

/** @typedef {"intact" | "truncated" | "unsupported" | "altered" | "unsealed"} Verdict */

/**
 * A parsing step that yields whenever it needs another chunk.
 * @template Result
 * @typedef {Generator<void, Result, void>} Step
 */

const BOM = "\xef\xbb\xbf";
const BEGIN_AFTER_VERSION = BEGIN_BEFORE_LENGTH.slice(`${MAGIC}1`.length);
const MAX_LENGTH_DIGITS = 15;

/** @param {string} character */
const isDigit = (character) => character >= "0" && character <= "9";

/** @param {number} byte */
const isPad = (byte) => byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09;

/**
 * @param {Uint8Array} chunk
 * @param {number} at
 */
function endOfPadding(chunk, at) {
  while (at < chunk.length && isPad(chunk[at])) at++;
  return at;
}

/** Gives one input its verdict, in one pass. Memory is constant unless the body is kept. */
export class Reader {
  #hash;
  #body;
  #parser = this.#parse();
  #chunk = new Uint8Array(0);
  #at = 0;
  #certain = false;
  /** @type {Verdict} what to say if the input ends here */
  #verdict = "truncated";
  /** @type {unknown} */
  #failure;

  /**
   * @param {import("./format.js").Sha256} hash
   * @param {{keepBodyUpTo?: number}} [options] keep a body of up to this many bytes for `end`
   */
  constructor(hash, { keepBodyUpTo } = {}) {
    this.#hash = hash;
    this.#body = keepBodyUpTo === undefined ? undefined : new BodyStore(keepBodyUpTo);
  }

  /**
   * Reads the next bytes of the input. The caller may reuse `chunk` afterwards.
   * @param {Uint8Array} chunk
   * @returns {boolean} whether more input could change the verdict
   * @throws {RangeError} once more of the body has arrived than may be kept
   */
  push(chunk) {
    if (this.#failure) throw this.#failure;
    if (this.#certain) return false;
    this.#chunk = chunk;
    this.#at = 0;
    try {
      const { done, value } = this.#parser.next();
      if (done) {
        this.#verdict = value;
        this.#certain = true;
      }
    } catch (error) {
      // Remembered, so that a failure can never pass for a verdict.
      this.#failure = error;
      throw error;
    }
    return !this.#certain;
  }

  /**
   * Call this when the input has ended, or when `push` has returned false.
   * @returns {{verdict: Verdict, body?: Uint8Array[]}} with a body only if it is kept and intact
   */
  end() {
    if (this.#failure) throw this.#failure;
    const verdict = this.#verdict;
    return verdict === "intact" && this.#body ? { verdict, body: this.#body.chunks() } : { verdict };
  }

  /** @returns {Step<Verdict>} finishes only if the verdict is certain before the input ends */
  *#parse() {
    const bom = yield* this.#matchPrefix(BOM);
    if (bom !== "" && bom !== BOM) return yield* this.#searchForTrace("");
    yield* this.#skipPadding();
    const magic = yield* this.#matchPrefix(MAGIC);
    if (magic !== MAGIC) return yield* this.#searchForTrace(magic);

    const isVersionOne = yield* this.#match("1");
    if (isDigit(yield* this.#peek())) return "unsupported";
    if (!isVersionOne || !(yield* this.#match(BEGIN_AFTER_VERSION))) return "altered";
    const length = yield* this.#readLength();
    if (length === undefined || !(yield* this.#match("\n\n"))) return "altered";

    yield* this.#readBody(length);
    if (!(yield* this.#match(endBeforeDigest(length)))) return "altered";
    for (const digit of hexDigest(this.#hash)) {
      if ((yield* this.#peek()).toLowerCase() !== digit) return "altered";
      this.#at++;
    }

    this.#verdict = "intact";
    // Only a byte that is not padding lets this step finish.
    yield* this.#skipPadding();
    return "altered";
  }

  /** @returns {Step<Uint8Array>} the unread part of the chunk, never empty */
  *#unread() {
    while (this.#at === this.#chunk.length) yield;
    return this.#chunk.subarray(this.#at);
  }

  /** @returns {Step<string>} the next byte, as a Latin-1 character */
  *#peek() {
    const [byte] = yield* this.#unread();
    return String.fromCharCode(byte);
  }

  /**
   * @param {string} expected
   * @returns {Step<string>} the part that matched, and was consumed
   */
  *#matchPrefix(expected) {
    let matched = 0;
    while (matched < expected.length && (yield* this.#peek()) === expected[matched]) {
      matched++;
      this.#at++;
    }
    return expected.slice(0, matched);
  }

  /**
   * @param {string} expected
   * @returns {Step<boolean>}
   */
  *#match(expected) {
    return (yield* this.#matchPrefix(expected)) === expected;
  }

  /** @returns {Step<void>} */
  *#skipPadding() {
    while ((this.#at = endOfPadding(this.#chunk, this.#at)) === this.#chunk.length) yield;
  }

  /** @returns {Step<number | undefined>} leaves a surplus digit to fail the next match */
  *#readLength() {
    if (yield* this.#match("0")) return 0;
    let digits = "";
    while (digits.length < MAX_LENGTH_DIGITS) {
      const character = yield* this.#peek();
      if (!isDigit(character)) break;
      digits += character;
      this.#at++;
    }
    return digits === "" ? undefined : Number(digits);
  }

  /**
   * @param {number} remaining
   * @returns {Step<void>}
   */
  *#readBody(remaining) {
    while (remaining > 0) {
      const part = (yield* this.#unread()).subarray(0, remaining);
      this.#body?.append(part);
      this.#hash.update(part);
      this.#at += part.length;
      remaining -= part.length;
    }
  }

  /**
   * @param {string} consumed the part of the magic already read, where a UTF-16 trace can start
   * @returns {Step<Verdict>}
   */
  *#searchForTrace(consumed) {
    this.#verdict = "unsealed";
    const search = new TraceSearch();
    search.finds(ascii(consumed));
    while (!search.finds(yield* this.#unread())) this.#at = this.#chunk.length;
    return "altered";
  }
}
