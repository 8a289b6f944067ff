import { describeEnvelope, describeJoin, describeStream } from "./describe.js";

/** @import { JoinReport, Report, StreamReport, Verdict } from "../types/index.js" */

/**
 * A verdict other than `intact`. Wrong arguments and passed limits are no verdicts, and are thrown
 * as TypeError and RangeError.
 * @template {{verdict: Verdict}} Details
 */
export class TailsealError extends Error {
  // Spelt out in each class, because a minifier renames classes.
  name = "TailsealError";

  /**
   * @param {string} reason
   * @param {Details} report
   */
  constructor(reason, report) {
    super(`${report.verdict}: ${reason}`);
    this.verdict = report.verdict;
    this.report = report;
  }

  toJSON() {
    return { name: this.name, message: this.message, ...this.report };
  }
}

/** @extends {TailsealError<Report>} */
export class EnvelopeError extends TailsealError {
  name = "EnvelopeError";

  /** @param {Report} report */
  constructor(report) {
    super(describeEnvelope(report), report);
  }
}

/** @extends {TailsealError<JoinReport>} */
export class JoinError extends TailsealError {
  name = "JoinError";

  /**
   * @param {JoinReport} report
   * @param {string[]} [names] what to call the inputs in the message, such as their paths
   */
  constructor(report, names) {
    super(describeJoin(report, names), report);
  }
}

/** @extends {TailsealError<StreamReport>} */
export class StreamError extends TailsealError {
  name = "StreamError";

  /** @param {StreamReport} report */
  constructor(report) {
    super(describeStream(report), report);
  }
}

/** A passed limit. To callers it is a plain RangeError; a receiver tells it from other failures. */
export class LimitError extends RangeError {}
