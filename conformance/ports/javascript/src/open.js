// Reading a message that is all in memory, in one call.
import { messageToBytes, toText } from "./bytes.js";
import { EnvelopeError } from "./errors.js";
import { Reader } from "./reader.js";

/** @import { Data, Report } from "../types/index.js" */

/**
 * @param {Data} message
 * @returns {Report}
 */
export function verify(message) {
  const reader = new Reader();
  reader.push(messageToBytes(message, "the message"));
  return reader.report();
}

/**
 * @param {Data} message
 * @returns {string | Uint8Array} the body, as a string if the message is one
 * @throws {EnvelopeError} unless the message is intact
 */
export function open(message) {
  const { report, body } = findBody(messageToBytes(message, "the message"));
  if (!body) throw new EnvelopeError(report);
  // A copy, so that the proved bytes stay proved when the caller reuses its buffer.
  return typeof message === "string" ? toText(body) : new Uint8Array(body);
}

/**
 * @param {Uint8Array} message
 * @returns {{report: Report, body?: Uint8Array}} with a view of the body if the message is intact
 */
export function findBody(message) {
  const report = verify(message);
  if (report.verdict !== "intact" || report.bodyOffset === null) return { report };
  return { report, body: message.subarray(report.bodyOffset, report.bodyOffset + report.receivedBytes) };
}
