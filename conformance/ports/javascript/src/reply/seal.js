import { isData, typeName } from "../bytes.js";
import { seal } from "../writer.js";
import { INCOMPLETE, conversation, readEvent } from "./events.js";

/** @import { Reply } from "../../types/index.js" */
/** @import { Ending, Step } from "./events.js" */

/** The model did not finish. This is no verdict on an envelope, and so no TailsealError. */
export class UnfinishedError extends Error {
  name = "UnfinishedError";

  /**
   * @param {string | null} reason
   * @param {string} text
   * @param {{problem?: string, cause?: unknown}} [options] `problem` says what the reason does not
   */
  constructor(reason, text, options = {}) {
    const problem = options.problem ?? (reason === null ? "it gives no reason for its end" : `it ended with ${reason}`);
    super(`the model's reply is unfinished after ${Array.from(text).length} characters: ${problem}`, options);
    this.reason = reason;
    this.text = text;
  }
}

/**
 * Seals the text of a model's reply, if the model finished.
 * @param {Reply | PromiseLike<Reply>} reply
 * @returns {Promise<string>}
 */
export async function sealReply(reply) {
  const source = objectOf(await reply, "the reply");
  const isStream = typeof (source[Symbol.asyncIterator] ?? source[Symbol.iterator]) === "function";
  const progress = new Progress();
  for await (const event of isStream ? watched(source, progress) : [source]) progress.add(objectOf(event, "an event"));
  return /** @type {string} */ (seal(progress.finishedText()));
}

/**
 * The events of a stream. Only the stream's own errors are caught here, and not its consumer's.
 * @param {AsyncIterable<unknown> | Iterable<unknown>} events
 * @param {Progress} progress
 */
async function* watched(events, progress) {
  try {
    for await (const event of events) yield event;
  } catch (cause) {
    throw progress.unfinished({ problem: "its stream threw an error", cause });
  }
}

/**
 * @param {unknown} value an object or its JSON
 * @param {string} name
 * @returns {any}
 */
function objectOf(value, name) {
  if (typeof value === "string") {
    try {
      value = JSON.parse(value);
    } catch (cause) {
      throw new TypeError(`${name} is a string that is not JSON; text alone does not say whether the model finished`, { cause });
    }
  }
  if (typeof value !== "object" || value === null || isData(value)) {
    throw new TypeError(`${name} must be an object from a model's library, or its JSON, not ${typeName(value)}`);
  }
  return value;
}

/** What the events have said so far. The text is encoded only at the end, so a surrogate pair may be split. */
class Progress {
  text = "";
  // Where in the text the current response and its current item begin, and where the last ending came.
  responseAt = 0;
  itemAt = 0;
  endedAt = 0;
  /** @type {Ending | undefined} */
  ending;
  /** Something has come that no ending has closed yet. */
  open = false;
  startedAnew = false;
  sawMessage = false;
  sawKnown = false;
  sawUnknown = false;

  /** @param {any} event */
  add(event) {
    const step = readEvent(event);
    if (step === null) {
      // Vendors add types of events. Anything without a type could be text that would be lost in silence.
      if (typeof event.type !== "string") throw notAReply();
      this.sawUnknown = true;
      return;
    }
    this.sawKnown = true;
    if (step.alone) {
      if (this.sawMessage) throw conversation();
      this.sawMessage = true;
    }
    if (step.starts) {
      if (this.open) this.startedAnew = true;
      this.responseAt = this.itemAt = this.text.length;
    }
    this.addText(step);
    if (step.starts || step.goesOn || step.text || step.whole) this.open = true;
    if (step.ending) this.end(step.ending);
  }

  /** @param {Step} step */
  addText({ text, item, whole }) {
    if (text) this.text += text;
    if (item) {
      // Deltas of the next item may have come already, and they stay.
      if (!this.text.startsWith(item, this.itemAt)) this.text = this.text.slice(0, this.itemAt) + item;
      this.itemAt += item.length;
    }
    if (whole) {
      // If it does not repeat the text that has ended, it is a further response.
      if (!whole.startsWith(this.text.slice(this.responseAt, this.endedAt))) this.responseAt = this.endedAt;
      this.text = this.text.slice(0, this.responseAt) + whole;
    }
  }

  /** @param {Ending} ending */
  end(ending) {
    // No later event makes up for a bad ending, though one may say why an item is incomplete.
    if (this.ending?.finished !== false || (this.ending === INCOMPLETE && !ending.finished)) this.ending = ending;
    this.open = false;
    if (ending.finished) this.endedAt = this.itemAt = this.text.length;
  }

  finishedText() {
    if (this.sawUnknown && !this.sawKnown) throw notAReply();
    if (!this.ending?.finished) throw this.unfinished();
    if (this.startedAnew) throw this.unfinished({ problem: "it started anew before its end" });
    if (this.open) throw this.unfinished({ problem: `it went on after ${this.ending.reason}, and did not end again` });
    return this.text;
  }

  /** @param {{problem: string, cause?: unknown}} [options] */
  unfinished(options) {
    return new UnfinishedError(this.ending?.reason ?? null, this.text, options);
  }
}

const notAReply = () => new TypeError("this is no reply or event of OpenAI, Anthropic, Gemini or LangChain");
