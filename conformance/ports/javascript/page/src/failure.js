/** @import { Result } from "./types.js" */

/**
 * The result for an input that the page could not handle, which is no verdict on it.
 * @param {string} source
 * @param {unknown} error a RangeError if the input is past a limit
 * @param {string} headline
 * @returns {Result}
 */
export function describeFailure(source, error, headline = "No verdict") {
  const { name, message } = /** @type {Error} */ (error);
  const words =
    name === "RangeError"
      ? { summary: message, next: "Give the page less at a time." }
      : { summary: `It could not be read. ${message}`, next: "Try again. For a folder, open it and drop the files that are in it." };
  return { state: "failure", source, headline, ...words };
}
