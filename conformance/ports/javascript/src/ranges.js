/** @import { NumberRange } from "../types/index.js" */

/**
 * The numbers from `first` to `last` that are not present. The cost depends only on how many are
 * present, because `last` is a declared number and can be huge.
 * @param {Iterable<number>} present distinct numbers, each from `first` to `last`
 * @param {number} first
 * @param {number | null} last null if there is no known end
 * @returns {NumberRange[]}
 */
export function missingRanges(present, first, last) {
  /** @type {NumberRange[]} */
  const ranges = [];
  let next = first;
  for (const number of Float64Array.from(present).sort()) {
    if (number > next) ranges.push([next, number - 1]);
    next = number + 1;
  }
  if (last === null || next <= last) ranges.push([next, last]);
  return ranges;
}
