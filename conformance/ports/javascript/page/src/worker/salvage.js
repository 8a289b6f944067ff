// Searches an input that is not simply intact: for sound messages, for damage that can be undone, and for other text.
import { MAX_HEADER_BYTES } from "../../../src/header.js";
import { envelopeBytes } from "../../../src/format.js";
import { verify } from "../../../src/index.js";
import { MAX_MIXED_BYTES } from "../limits.js";
import { weighLineEnds } from "../line-ends.js";
import { decode, encodeUtf8, fromByteString, toByteString } from "./byte-strings.js";
import { locate } from "./locate.js";
import { LINE_ENDS, UNDOS, fromWideEncoding } from "./undos.js";

/** @import { Contents, Damaged, Proved, Remains } from "../types.js" */
/** @import { Broken, Layout, Sound } from "./locate.js" */

/** @typedef {Layout & {undone: string[]}} Guess */
/** @typedef {Proved | Required<Damaged> | string} Item a string is text outside every envelope */

const MAX_UNDOS_IN_A_ROW = 3;
const MAX_GUESSES = 200;
/** Work is counted in the bytes that undos read. Each of the two rounds gets this much. */
const BASE_WORK = 8 * 2 ** 20;
const WORK_PER_BYTE = 32;
/** Searching a body's mixed line ends is slow, so only this many messages of an input get it. */
const MAX_LINE_END_SEARCHES = 3;

/**
 * @param {string} input a byte string
 * @returns {Omit<Contents, "report">}
 */
export function salvage(input) {
  const wide = fromWideEncoding(input);
  const text = wide?.text ?? input;
  const newBudget = () => ({ work: BASE_WORK + WORK_PER_BYTE * text.length, lineEndSearches: MAX_LINE_END_SEARCHES });

  // The first round undoes what happened to all of the input, and the second what happened to one message.
  const guess = bestGuess({ ...locate(text), undone: wide ? [wide.cause] : [] }, newBudget());
  const budget = newBudget();
  const isAlone = guess.broken.length + guess.sound.length === 1;
  const items = itemsOf(guess, (broken) => restoreOne(guess, broken, budget, isAlone));

  const messages = items.filter((item) => typeof item !== "string");
  markQuotations(messages);
  // Text beside a possible quotation may be of the damaged message too, and no part of that is shown.
  const isQuoted = (/** @type {Item | undefined} */ item) => typeof item === "object" && "body" in item && item.isQuoted;
  const otherText = items
    .filter((_, index) => !isQuoted(items[index - 1]) && !isQuoted(items[index + 1]))
    .filter((item) => typeof item === "string")
    .filter((text) => !/^(\xef\xbb\xbf)?[ \t\r\n]*$/.test(text));
  const damaged = messages.filter((item) => "remains" in item);
  const notes = wide && damaged.length > 0 ? [`${wide.cause} Undoing that is not enough.`] : [];
  return { proved: messages.filter((item) => "body" in item), damaged, otherText, notes };
}

/**
 * Tries undos on a text with no sound envelope, the shortest series first, until no damage is left.
 * @param {Guess} start
 * @param {{work: number}} budget
 * @returns {Guess} one with no damage, or else the one that proves most
 */
function bestGuess(start, budget) {
  const isMended = (/** @type {Guess} */ { sound, broken }) => sound.length > 0 && broken.length === 0;
  if (start.sound.length > 0 || !start.text.includes("TAILSEAL")) return start;
  const traces = countTraces(start.text);
  let best = start;
  const queue = [{ text: start.text, undone: start.undone, depth: 1 }];
  for (const { text, undone, depth } of queue) {
    for (const { cause, undo } of UNDOS) {
      if ((budget.work -= text.length) < 0 || queue.length > MAX_GUESSES) return best;
      const changed = undo(text);
      if (queue.some((tried) => tried.text === changed)) continue;
      budget.work -= 2 * changed.length;
      const guess = { ...locate(changed), undone: [...undone, cause] };
      // An undo can also wipe out a damaged message's lines, which would pass off what it quotes as a message.
      if (countTraces(changed) < traces) continue;
      if (isMended(guess)) return guess;
      if (provedBytes(guess) > provedBytes(best)) best = guess;
      if (depth < MAX_UNDOS_IN_A_ROW) queue.push({ text: changed, undone: guess.undone, depth: depth + 1 });
    }
  }
  return best;
}

/** @param {string} text */
const countTraces = (text) => text.match(/TAILSEAL\//g)?.length ?? 0;

/** @param {Layout} layout */
const provedBytes = ({ sound }) => sound.reduce((sum, { start, end }) => sum + end - start, 0);

/**
 * @param {Guess} guess
 * @param {Broken} broken
 * @param {{work: number, lineEndSearches: number}} budget
 * @param {boolean} isAlone whether the first round has tried the undos on just this message
 * @returns {Proved | undefined}
 */
function restoreOne({ text, undone }, { start, end, hasBegin, hasEnd, declared }, budget, isAlone) {
  if (!hasBegin || !hasEnd) return undefined;
  const message = text.slice(start, end);
  // Something that the message only quotes has another length.
  const itself = (/** @type {Guess} */ { sound, undone }) => (sound.length === 1 && sound[0].body.length === declared ? provedOf(sound[0], undone) : undefined);
  const restored = isAlone ? undefined : itself(bestGuess({ text: message, sound: [], broken: [], undone }, budget));
  if (restored || message.length > MAX_MIXED_BYTES || budget.lineEndSearches-- <= 0) return restored;
  const doubt = weighLineEnds({ text: decode(message), lostCr: false });
  return doubt.finding === "restorable" ? itself({ ...locate(encodeUtf8(doubt.restored)), undone: [...undone, LINE_ENDS] }) : undefined;
}

/**
 * @param {Guess} guess
 * @param {(broken: Broken) => Proved | undefined} restore
 * @returns {Item[]} in the text's order
 */
function itemsOf({ text, sound, broken, undone }, restore) {
  /** @type {Item[]} */
  const items = [];
  let at = 0;
  let isInRestored = false;
  for (const span of [...broken, ...sound].sort((a, b) => a.start - b.start)) {
    if (span.start < at) {
      if ("body" in span && !isInRestored) items.push({ ...provedOf(span, undone), isQuoted: true });
      continue;
    }
    const item = "body" in span ? provedOf(span, undone) : (restore(span) ?? damagedOf(text.slice(span.start, span.end), span));
    items.push(text.slice(at, span.start), item);
    isInRestored = "body" in item;
    at = span.end;
  }
  return [...items, text.slice(at)];
}

/**
 * @param {Sound} sound
 * @param {string[]} undone
 * @returns {Proved}
 */
const provedOf = ({ body, digest }, undone) => ({
  head: toByteString(body.subarray(0, MAX_HEADER_BYTES)),
  body: [body],
  size: body.length,
  digest,
  undone,
  isQuoted: false,
});

/**
 * @param {string} message
 * @param {Broken} broken
 * @returns {Required<Damaged>}
 */
function damagedOf(message, { hasBegin, hasEnd, declared }) {
  const bodyStart = hasBegin ? (/^[^\n]{0,80}\n(\r?\n)?/.exec(message)?.[0].length ?? message.length) : 0;
  const bodyEnd = hasEnd ? message.lastIndexOf("TAILSEAL/") - 1 : message.length;
  const head = message.slice(bodyStart, bodyStart + MAX_HEADER_BYTES);
  return { report: verify(fromByteString(message)), remains: { hasBegin, hasEnd, declared, received: Math.max(0, bodyEnd - bodyStart), head } };
}

/**
 * Marks each message that could be part of a damaged one, by the rule in docs/damage.md: it fits in
 * that one, and lies where its text may be.
 * @param {(Proved | Required<Damaged>)[]} messages
 */
function markQuotations(messages) {
  const lacksBytes = (/** @type {Remains} */ { hasBegin, hasEnd, received, declared }) => hasBegin && hasEnd && received < (declared ?? 0);
  for (const [order, isOpen] of /** @type {[typeof messages, (remains: Remains) => boolean][]} */ ([
    [messages, (remains) => !remains.hasEnd || lacksBytes(remains)],
    [messages.toReversed(), (remains) => !remains.hasBegin || lacksBytes(remains)],
  ])) {
    let room = 0;
    for (const message of order) {
      if ("body" in message) message.isQuoted ||= envelopeBytes(message.size) <= room;
      else if (isOpen(message.remains)) room = Math.max(room, message.remains.declared ?? Infinity);
    }
  }
}
