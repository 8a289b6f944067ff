// Finds what one input holds. Envelopes that follow each other are read in one pass, at any size.
// Anything else is searched, if it is small enough.
import { endOfPadding } from "../../../src/format.js";
import { MAX_HEADER_BYTES } from "../../../src/header.js";
import { verify } from "../../../src/index.js";
import { EnvelopeParser } from "../../../src/parser.js";
import { createSha256 } from "../../../src/sha256.js";
import { toHex } from "../../../src/bytes.js";
import { MAX_ENVELOPES, MAX_MIXED_BYTES, MAX_SEARCHED_BYTES, inMiB, refuseAbove } from "../limits.js";
import { weighLineEnds } from "../line-ends.js";
import { CHUNK_BYTES, announce, chunksOf } from "./blobs.js";
import { toByteString } from "./byte-strings.js";
import { headerOf } from "./pieces.js";
import { salvage } from "./salvage.js";
import { LINE_ENDS } from "./undos.js";

/** @import { Report } from "../../../types/index.js" */
/** @import { Chunks, Contents, Input, Proved } from "../types.js" */

/**
 * @param {Input} input
 * @param {boolean} keepsBodies whether to copy each body; otherwise it is a slice of the file, which could change
 * @returns {Promise<Contents>}
 */
export async function readInput({ blob, pasted }, keepsBodies) {
  const { report, proved, fault } = await readEnvelopes(blob, keepsBodies);
  if (!fault) {
    if (pasted?.lostCr) for (const envelope of proved) envelope.undone = [LINE_ENDS];
    return { report, proved, damaged: [], otherText: [], notes: [] };
  }
  if (blob.size > MAX_SEARCHED_BYTES) {
    const notes = [`The page looks for a cause, and for other messages, only in an input of up to ${inMiB(MAX_SEARCHED_BYTES)}.`];
    const arePieces = proved.length > 0 && proved.every(({ head }) => headerOf(head));
    return { report, proved: arePieces ? proved : [], damaged: [{ report: arePieces ? fault : report }], otherText: [], notes };
  }
  if (blob.size > CHUNK_BYTES) announce("Looking for the cause");
  const contents = { report, ...salvage(toByteString(new Uint8Array(await blob.arrayBuffer()))) };
  const { damaged } = contents;
  const areSeveral = damaged.length > 1 && damaged.every(({ remains }) => remains?.hasBegin && remains.hasEnd);
  if (contents.proved.length > 0 || areSeveral) return contents;

  // With no sign of several messages, the verdict is that of the whole input.
  contents.damaged = [{ report, remains: damaged.length === 1 ? damaged[0].remains : undefined }];
  contents.otherText = [];
  if (pasted && blob.size <= MAX_MIXED_BYTES) allowForClipboard(contents, pasted);
  return contents;
}

/**
 * A clipboard rewrites line ends, which must not hide what else happened to a pasted message.
 * @param {Contents} contents
 * @param {import("../types.js").TextInput} pasted
 */
function allowForClipboard({ damaged: [damaged], notes }, pasted) {
  const doubt = weighLineEnds(pasted);
  if (doubt.finding === "cut") damaged.report = { ...damaged.report, verdict: "truncated" };
  if (doubt.finding === "possible") notes.push("Copying can also do this to a message that mixed several kinds of line end. If you have its file, drop that here.");
  if ("withLf" in doubt && doubt.withLf !== pasted.text) {
    damaged.report = verify(doubt.withLf);
    notes.push("This text has CR line ends, which a clipboard can add. It was judged with LF.");
  }
}

/**
 * Reads envelopes until one is not intact.
 * @param {Blob} blob
 * @param {boolean} keepsBodies
 * @returns {Promise<{report: Report, proved: Proved[], fault?: Report}>} `report` judges the input as one envelope
 */
async function readEnvelopes(blob, keepsBodies) {
  /** @type {Proved[]} */
  const proved = [];
  /** @type {OneEnvelope | undefined} */
  let current = new OneEnvelope(0, keepsBodies);
  const first = current.parser;
  let offset = 0;
  reading: for await (const chunk of chunksOf(blob)) {
    offset += chunk.length;
    /** @type {Uint8Array} */
    let rest = chunk;
    while ((rest = current ? rest : rest.subarray(endOfPadding(rest, 0))).length > 0) {
      current ??= new OneEnvelope(offset - rest.length, keepsBodies);
      rest = current.parser.push(rest);
      if (!current.parser.done) break;
      if (current.parser.verdict !== "intact") break reading;
      refuseAbove(proved.push(current.proved(blob)), MAX_ENVELOPES, "envelope");
      current = undefined;
    }
  }
  const report = first.report();
  if (proved.length > (current ? 0 : 1)) report.verdict = "altered";
  return { report, proved, fault: current?.parser.report() };
}

/** Parses one envelope, and keeps its body and its digest. */
class OneEnvelope {
  #hash = createSha256();
  #digest = "";
  #head = "";
  /** @type {Chunks | undefined} */
  #body;
  #offset;

  /**
   * @param {number} offset where it starts in the input
   * @param {boolean} keepsBody
   */
  constructor(offset, keepsBody) {
    this.#offset = offset;
    this.#body = keepsBody ? [] : undefined;
    const hash = {
      update: (/** @type {Uint8Array<ArrayBuffer>} */ bytes) => this.#take(bytes),
      digest: () => {
        const digest = this.#hash.digest();
        this.#digest = toHex(digest);
        return digest;
      },
    };
    this.parser = new EnvelopeParser(hash, undefined, { startsInput: offset === 0 });
  }

  /** @param {Uint8Array<ArrayBuffer>} bytes the next of the body */
  #take(bytes) {
    this.#hash.update(bytes);
    this.#head += toByteString(bytes.subarray(0, MAX_HEADER_BYTES - this.#head.length));
    // A browser can move a blob to disk, and joins blobs without copying them.
    this.#body?.push(bytes.length === CHUNK_BYTES ? new Blob([bytes]) : bytes);
  }

  /**
   * @param {Blob} input
   * @returns {Proved}
   */
  proved(input) {
    const { bodyOffset, receivedBytes: size } = this.parser.report();
    const start = this.#offset + Number(bodyOffset);
    const body = this.#body ?? [input.slice(start, start + size)];
    return { head: this.#head, body, size, digest: this.#digest, undone: [], isQuoted: false };
  }
}
