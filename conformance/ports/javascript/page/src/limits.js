// The page's limits. A tab that runs out of memory dies with no message, so the page refuses first.

/** The most that is opened or sealed at a time. Verifying has no limit. */
export const MAX_HELD_BYTES = 2 ** 30;
/** The largest input that is searched for a cause, or for messages amid other text. */
export const MAX_SEARCHED_BYTES = 64 * 2 ** 20;
/** The largest message in which mixes of line ends are tried. */
export const MAX_MIXED_BYTES = 2 * 2 ** 20;
/** The most files, and the most messages, at a time. */
export const MAX_MESSAGES = 20_000;
/** The most envelopes in one input, counting each part and frame. */
export const MAX_ENVELOPES = 500_000;

/** @param {number} bytes */
export const inMiB = (bytes) => `${(bytes / 2 ** 20).toLocaleString("en")} MiB`;

/**
 * @param {number} number
 * @param {string} noun
 */
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/**
 * @param {number} number
 * @param {number} limit
 * @param {string} noun
 */
export function refuseAbove(number, limit, noun) {
  if (number > limit) throw new RangeError(`This page takes at most ${count(limit, noun)} at a time.`);
}
