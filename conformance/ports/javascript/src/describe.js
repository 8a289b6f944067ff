// Puts reports into words, for error messages, the command and the page.

/** @import { JoinReport, NumberRange, Place, Problem, Report, StreamReport } from "../types/index.js" */

/** A message stays short however much is wrong. The report has the full lists. */
const MOST_LISTED = 10;

/** @type {Record<Place, string>} */
export const PLACES = {
  before: "before any envelope",
  begin: "in the begin line",
  body: "in the body",
  end: "in the end line",
  digest: "in the digest",
  after: "after the envelope",
};

/** @type {Record<Problem, string>} each follows the name of an input */
export const PROBLEMS = {
  truncated: "is truncated",
  altered: "is altered",
  unsealed: "is unsealed",
  unsupported: "is of an unsupported version",
  "not-a-part": "is intact, but is not a part",
  "other-set": "is a part of another set",
  "not-a-frame": "is intact, but is not a frame",
  "other-stream": "is a frame of another stream",
  conflict: "contradicts an earlier one",
  "after-conflict": "came after a conflict",
  "over-limit": "is past a limit",
};

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => string} describe
 */
function list(items, describe) {
  const shown = items.slice(0, MOST_LISTED).map(describe).join(", ");
  return items.length > MOST_LISTED ? `${shown} and ${items.length - MOST_LISTED} more` : shown;
}

/** @param {NumberRange[]} ranges */
export const describeRanges = (ranges) =>
  list(ranges, ([first, last]) => {
    if (last === null) return `${first} onwards`;
    return first === last ? `${first}` : `${first} to ${last}`;
  });

/** @param {Report} report of a message that is not intact */
export function describeEnvelope({ verdict, place, offset, declaredBytes, receivedBytes }) {
  if (verdict === "unsealed") return "there is no trace of an envelope";
  if (verdict === "unsupported") return "the envelope is of another version than 1";
  if (verdict === "truncated") {
    const counts = declaredBytes === null ? "" : `, with ${receivedBytes} of the body's ${declaredBytes} bytes`;
    return `the input ends at offset ${offset}, ${PLACES[place]}${counts}`;
  }
  if (place === "before") return "there is a trace of an envelope, but the input does not start with one";
  if (place === "begin") return `the begin line is damaged at offset ${offset}`;
  if (place === "digest") return "the digest does not match the body";
  if (place === "after") return `other text follows the envelope, at offset ${offset}`;
  return `the right end line does not follow the ${declaredBytes} bytes that were declared`;
}

/**
 * @param {JoinReport} report of a join that failed
 * @param {string[]} [names]
 */
export function describeJoin({ count, missing, damaged, mismatch }, names) {
  const faults = [];
  if (count === null) faults.push("no intact part arrived");
  else if (missing.length > 0) faults.push(`missing parts: ${describeRanges(missing)} (of ${count})`);
  if (mismatch) faults.push("the joined slices do not have the stated length and SHA-256");
  if (damaged.length > 0) {
    faults.push(list(damaged, ({ index, problem }) => `${names?.[index] ?? `input ${index}`} ${PROBLEMS[problem]}`));
  }
  return faults.join("; ");
}

/** @param {StreamReport} report of a stream that is not intact */
export function describeStream({ verdict, missing, fault, releasedBytes }) {
  const faults = [];
  if (fault) faults.push(`the message at offset ${fault.offset} ${PROBLEMS[fault.problem]}`);
  else if (verdict === "altered") faults.push("two frames disagree on where the stream ends");
  if (verdict === "truncated") faults.push(`missing frames: ${describeRanges(missing)}`);
  return [...faults, `bytes released: ${releasedBytes}`].join("; ");
}
