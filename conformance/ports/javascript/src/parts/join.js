// Puts parts together again.
//
// Intact parts are sorted into sets as they come, and every other input is noted as damaged. Two
// kinds of fault forbid a release, because they leave it unclear which whole was meant: a second
// set, and two different slices with one number. Other damage is forgiven if the digest proves the
// whole all the same.
import { checkList } from "../arguments.js";
import { concat, messageToBytes, toText, totalLength } from "../bytes.js";
import { JoinError } from "../errors.js";
import { findBody } from "../open.js";
import { NumberRuns } from "../ranges.js";
import { sha256Hex } from "../sha256.js";
import { parsePart } from "./format.js";

/** @import { DamagedInput, Data, JoinReport, Verdict } from "../../types/index.js" */
/** @import { Part, PartSet } from "./format.js" */

/** @typedef {PartSet & {slices: Map<number, Uint8Array>, inputs: number[]}} Collection */

/**
 * @param {Iterable<Data>} parts
 * @returns {string | Uint8Array} the whole, as a string if every input is one
 * @throws {JoinError} unless the whole is proved
 */
export function join(parts) {
  checkList(parts, "the parts");
  const joiner = new Joiner();
  let allAreStrings = true;
  let index = 0;
  for (const input of parts) {
    const { report, body } = findBody(messageToBytes(input, `input ${index++}`));
    joiner.add(report.verdict, body);
    allAreStrings &&= typeof input === "string";
  }
  const { report, slices } = joiner.finish();
  if (!slices) throw new JoinError(report);
  return allAreStrings ? toText(concat(slices)) : concat(slices);
}

export class Joiner {
  /** The bytes of all slices that are kept. */
  heldBytes = 0;
  /** @type {Map<string, Collection>} */
  #sets = new Map();
  /** @type {DamagedInput[]} */
  #damaged = [];
  #inputCount = 0;

  /**
   * Takes the next input, once it has been read as an envelope.
   * @param {Verdict} verdict
   * @param {Uint8Array | undefined} body present if the verdict is `intact`
   */
  add(verdict, body) {
    const index = this.#inputCount++;
    const part = body && parsePart(body);
    if (part) this.#addPart(part, index);
    else this.#damaged.push({ index, problem: verdict === "intact" ? "not-a-part" : verdict });
  }

  /** @returns {{report: JoinReport, slices?: Uint8Array[]}} with slices only if the whole is proved */
  finish() {
    const set = this.#fullestSet();
    const damaged = [...this.#damaged, ...this.#inputsOutside(set)].sort((a, b) => a.index - b.index);
    const missing = new NumberRuns(set?.slices.keys()).missing(set?.count ?? null);
    const isAmbiguous = damaged.some(({ problem }) => problem === "other-set" || problem === "conflict");
    const canTry = set !== undefined && missing.length === 0 && !isAmbiguous;
    const slices = canTry ? provedSlices(set) : undefined;
    const mismatch = canTry && !slices;

    const isOnlyCut = !mismatch && damaged.every(({ problem }) => problem === "truncated");
    const failure = isOnlyCut ? "truncated" : "altered";
    return {
      slices,
      report: {
        verdict: slices ? "intact" : failure,
        count: set?.count ?? null,
        declaredBytes: set?.wholeBytes ?? null,
        receivedBytes: totalLength([...(set?.slices.values() ?? [])]),
        missing,
        damaged,
        mismatch,
      },
    };
  }

  /**
   * @param {Part} part
   * @param {number} index
   */
  #addPart({ number, slice, count, wholeBytes, digest }, index) {
    const key = `${count} ${wholeBytes} ${digest}`;
    /** @type {Collection} */
    const set = this.#sets.get(key) ?? { count, wholeBytes, digest, slices: new Map(), inputs: [] };
    this.#sets.set(key, set);

    const earlier = set.slices.get(number);
    if (earlier && !areEqual(earlier, slice)) {
      this.#damaged.push({ index, problem: "conflict" });
      return;
    }
    set.inputs.push(index);
    if (earlier) return;
    // A copy, because the caller may read its next input into the same buffer.
    set.slices.set(number, new Uint8Array(slice));
    this.heldBytes += slice.length;
  }

  /** The set that the report is about: the one of which most parts came, and the first of equals. */
  #fullestSet() {
    let fullest;
    for (const set of this.#sets.values()) {
      if (!fullest || set.slices.size > fullest.slices.size) fullest = set;
    }
    return fullest;
  }

  /**
   * @param {Collection | undefined} chosen
   * @returns {DamagedInput[]}
   */
  #inputsOutside(chosen) {
    const inputs = [...this.#sets.values()].flatMap((set) => (set === chosen ? [] : set.inputs));
    return inputs.map((index) => ({ index, problem: "other-set" }));
  }
}

/**
 * @param {Collection} set with no part missing
 * @returns {Uint8Array[] | undefined} the slices in order, if they are the whole that was declared
 */
function provedSlices(set) {
  const slices = [...set.slices].sort(([a], [b]) => a - b).map(([, slice]) => slice);
  return totalLength(slices) === set.wholeBytes && sha256Hex(slices) === set.digest ? slices : undefined;
}

/**
 * @param {Uint8Array} a
 * @param {Uint8Array} b
 */
const areEqual = (a, b) => a.length === b.length && a.every((byte, at) => byte === b[at]);
