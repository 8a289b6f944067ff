// Parses one envelope, following "One way to read" in spec/envelope.md.
//
// The steps are generators. A step yields when the chunk has run out, and `push` resumes it with
// the next chunk, so the code reads as if all the input were there. `verdict` always holds what to
// say if the input ends now.
//
// The parser stops at the last digit of the digest. What may follow is its owner's business: only
// padding for reader.js, and further envelopes for stream/reader.js.
import { BEGIN_BEFORE_LENGTH, MAGIC, ascii, endBeforeDigest, endOfPadding } from "./format.js";
import { hexDigest, updateHash } from "./sha256.js";
import { TraceSearch } from "./trace.js";

/** @import { Place, Report, Sha256, Verdict } from "../types/index.js" */
/** @import { BodyStore } from "./body-store.js" */

/**
 * A parsing step that yields whenever it needs another chunk.
 * @template Result
 * @typedef {Generator<void, Result, void>} Step
 */

const BOM = "\xef\xbb\xbf";
const BEGIN_AFTER_VERSION = BEGIN_BEFORE_LENGTH.slice(`${MAGIC}1`.length);
const MAX_LENGTH_DIGITS = 15;
const NO_BYTES = new Uint8Array(0);

/** @param {string} character */
const isDigit = (character) => character >= "0" && character <= "9";

export class EnvelopeParser {
  /** @type {Verdict} */
  verdict = "truncated";
  /** Whether the parser needs no more input: the envelope has ended, or its fault is certain. */
  done = false;
  /** The size of the BOM and padding before the envelope, once another byte has come. */
  paddingBytes = 0;

  #hash;
  #body;
  #steps;
  /** @type {Uint8Array} */
  #chunk = NO_BYTES;
  #at = 0;
  /** @type {Place} */
  #place = "before";
  /** How many bytes of the input have fitted an envelope. */
  #offset = 0;
  /** @type {number | null} */
  #declaredBytes = null;
  /** @type {number | null} */
  #bodyOffset = null;
  #receivedBytes = 0;

  /**
   * @param {Sha256} hash
   * @param {BodyStore | undefined} body where to keep the body, if anywhere
   * @param {{startsInput: boolean}} position whether no other envelope came before this one
   */
  constructor(hash, body, { startsInput }) {
    this.#hash = hash;
    this.#body = body;
    this.#steps = startsInput ? this.#parseFirst() : this.#parseLater();
  }

  /**
   * Do not call this once `done` is true.
   * @param {Uint8Array} chunk
   * @returns {Uint8Array} the end of the chunk that was not needed
   */
  push(chunk) {
    this.#chunk = chunk;
    this.#at = 0;
    const step = this.#steps.next();
    if (step.done) {
      this.verdict = step.value;
      this.done = true;
    }
    return chunk.subarray(this.#at);
  }

  /** @returns {Report} */
  report() {
    return {
      verdict: this.verdict,
      declaredBytes: this.#declaredBytes,
      receivedBytes: this.#receivedBytes,
      bodyOffset: this.#bodyOffset,
      offset: this.#offset,
      place: this.#place,
    };
  }

  /** @returns {Step<Verdict>} */
  *#parseFirst() {
    const bom = yield* this.#matchPrefix(BOM);
    if (bom !== "" && bom !== BOM) return yield* this.#searchForTrace("");
    const magic = yield* this.#matchPaddingAndMagic();
    return magic === MAGIC ? yield* this.#parseAfterMagic() : yield* this.#searchForTrace(magic);
  }

  /** @returns {Step<Verdict>} needs no search for a trace, since the envelope before was one */
  *#parseLater() {
    return (yield* this.#matchPaddingAndMagic()) === MAGIC ? yield* this.#parseAfterMagic() : "altered";
  }

  /** @returns {Step<Verdict>} */
  *#parseAfterMagic() {
    const isVersionOne = yield* this.#match("1");
    if (isDigit(yield* this.#peek())) return "unsupported";
    if (!isVersionOne || !(yield* this.#match(BEGIN_AFTER_VERSION))) return "altered";
    const length = yield* this.#readLength();
    if (length === undefined || !(yield* this.#match("\n\n"))) return "altered";

    this.#place = "body";
    this.#declaredBytes = length;
    this.#bodyOffset = this.#offset;
    yield* this.#readBody(length);

    this.#place = "end";
    if (!(yield* this.#match(endBeforeDigest(length)))) return "altered";

    this.#place = "digest";
    const digest = hexDigest(this.#hash);
    if ((yield* this.#matchPrefix(digest, digest.toUpperCase())) !== digest) return "altered";

    this.#place = "after";
    return "intact";
  }

  /** @param {number} count of bytes that fit */
  #accept(count) {
    this.#at += count;
    this.#offset += count;
  }

  /** @returns {Step<Uint8Array>} the unread part of the chunk, never empty */
  *#unread() {
    while (this.#at === this.#chunk.length) yield;
    return this.#chunk.subarray(this.#at);
  }

  /** @returns {Step<string>} the next byte, as a Latin-1 character */
  *#peek() {
    while (this.#at === this.#chunk.length) yield;
    return String.fromCharCode(this.#chunk[this.#at]);
  }

  /**
   * @param {string} expected
   * @param {string} alternative another spelling, which each byte may follow instead
   * @returns {Step<string>} the part of `expected` that matched, and was consumed
   */
  *#matchPrefix(expected, alternative = expected) {
    for (let index = 0; index < expected.length; index++) {
      while (this.#at === this.#chunk.length) yield;
      const byte = this.#chunk[this.#at];
      if (byte !== expected.charCodeAt(index) && byte !== alternative.charCodeAt(index)) return expected.slice(0, index);
      this.#accept(1);
    }
    return expected;
  }

  /**
   * @param {string} expected
   * @returns {Step<boolean>}
   */
  *#match(expected) {
    return (yield* this.#matchPrefix(expected)) === expected;
  }

  /** @returns {Step<string>} the part of the magic that matched */
  *#matchPaddingAndMagic() {
    do this.#accept(endOfPadding(yield* this.#unread(), 0));
    while (this.#at === this.#chunk.length);
    this.paddingBytes = this.#offset;
    if ((yield* this.#peek()) === MAGIC[0]) this.#place = "begin";
    return yield* this.#matchPrefix(MAGIC);
  }

  /** @returns {Step<number | undefined>} leaves a surplus digit to fail the next match */
  *#readLength() {
    if (yield* this.#match("0")) return 0;
    let digits = "";
    while (digits.length < MAX_LENGTH_DIGITS) {
      const character = yield* this.#peek();
      if (!isDigit(character)) break;
      digits += character;
      this.#accept(1);
    }
    return digits === "" ? undefined : Number(digits);
  }

  /**
   * @param {number} length
   * @returns {Step<void>}
   */
  *#readBody(length) {
    while (this.#receivedBytes < length) {
      const part = (yield* this.#unread()).subarray(0, length - this.#receivedBytes);
      this.#body?.append(part);
      updateHash(this.#hash, part);
      this.#accept(part.length);
      this.#receivedBytes += part.length;
    }
  }

  /**
   * @param {string} consumed the part of the magic already read, where a UTF-16 trace can start
   * @returns {Step<Verdict>}
   */
  *#searchForTrace(consumed) {
    this.verdict = "unsealed";
    this.#place = "before";
    this.#offset -= consumed.length;
    const search = new TraceSearch();
    search.finds(ascii(consumed));
    while (!search.finds(yield* this.#unread())) this.#at = this.#chunk.length;
    return "altered";
  }
}
