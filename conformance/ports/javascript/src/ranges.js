/** @import { NumberRange } from "../types/index.js" */

/**
 * A set of numbers, kept as runs of neighbours. Adding takes constant time, and the cost of `missing`
 * depends only on the number of gaps: not on how many are present, nor on `last`, which can be huge.
 */
export class NumberRuns {
  /** @type {Map<number, number>} */
  #lastByFirst = new Map();
  /** @type {Map<number, number>} */
  #firstByLast = new Map();

  /** @param {Iterable<number>} numbers distinct */
  constructor(numbers = []) {
    for (const number of numbers) this.add(number);
  }

  /** @param {number} number that is not present yet */
  add(number) {
    const first = this.#firstByLast.get(number - 1) ?? number;
    const last = this.#lastByFirst.get(number + 1) ?? number;
    this.#firstByLast.delete(number - 1);
    this.#lastByFirst.delete(number + 1);
    this.#lastByFirst.set(first, last);
    this.#firstByLast.set(last, first);
  }

  /**
   * The numbers from 1 to `last` that are not present.
   * @param {number | null} last null if there is no known end
   * @returns {NumberRange[]}
   */
  missing(last) {
    /** @type {NumberRange[]} */
    const ranges = [];
    let next = 1;
    for (const first of Float64Array.from(this.#lastByFirst.keys()).sort()) {
      if (first > next) ranges.push([next, first - 1]);
      next = /** @type {number} */ (this.#lastByFirst.get(first)) + 1;
    }
    if (last === null || next <= last) ranges.push([next, last]);
    return ranges;
  }
}
