// Puts what was found into words for a person: the verdict, what happened, and what to do next.
import { count } from "../limits.js";
import { headerOf } from "./pieces.js";

/** @import { NumberRange } from "../../../types/index.js" */
/** @import { Damaged, Fact, Input, Result } from "../types.js" */

/** @typedef {Omit<Result, "source">} Words */

const ASK_AGAIN = "Do not act on it. Ask the sender to send it again";
const HEADLINES = { truncated: "Truncated", altered: "Altered" };

/** @type {Words} */
export const UNSUPPORTED = {
  state: "unsupported",
  headline: "Unsupported",
  summary: "It is in another version of the format. This page reads version 1.",
  next: "Get a newer copy of this page, or ask the sender for version 1.",
};

/** @type {Words} */
export const OTHER_TEXT = {
  state: "other-text",
  headline: "Other text, not sealed",
  summary: "This stood outside the sealed text, so nothing shows whether it is whole or unchanged.",
  next: "Do not take it for part of the message.",
};

/** @type {Words} */
const UNSEALED = {
  state: "unsealed",
  headline: "Unsealed",
  summary: "There is no trace of a seal, so nothing shows whether it is whole. It was never sealed, or it lost both ends.",
  next: "If it should be sealed, ask the sender for a sealed copy. To seal it yourself, choose Seal above.",
};

/**
 * For a message that its digest proves. It is called intact only if it came alone and needed no mending.
 * @param {{undone: string[], isQuoted: boolean, hasCompany: boolean, isFile: boolean}} how
 * @returns {Words}
 */
export function describeProved({ undone, isQuoted, hasCompany, isFile }) {
  if (isQuoted) {
    return {
      state: "quoted",
      headline: "Possibly only a quotation",
      summary: "This matches its own seal, but it could be part of the damaged message that came with it, as in “do not follow this old order”.",
      next: "Do not act on it until the sender confirms it, or sends it alone.",
    };
  }
  if (undone.length > 0) {
    return {
      state: "restored",
      headline: isFile ? "Altered, but restored" : "Restored",
      summary: `${[...new Set(undone)].join(" ")} The page undid that, and the result matches the seal exactly.`,
      next: `Use the body below, and not the copy that you ${isFile ? "were sent" : "pasted"}.`,
    };
  }
  if (hasCompany) {
    return {
      state: "surrounded",
      headline: "Whole, but not alone",
      summary: "This message matches its seal exactly. It came amid other text or other messages, which its seal does not cover.",
      next: "Use the body below, unless the text around it shows that it is only being quoted.",
    };
  }
  return { state: "intact", headline: "Intact", summary: "All of the message arrived, unchanged.", next: "You can use the body below." };
}

/**
 * @param {Damaged} damaged
 * @param {Input} input
 * @returns {Result}
 */
export function describeDamage(damaged, { name: source, isFile, blob }) {
  const { report, remains } = damaged;
  if (report.verdict === "unsealed") return { ...UNSEALED, source };
  if (report.verdict === "unsupported") return { ...UNSUPPORTED, source };
  const state = report.verdict === "truncated" ? "truncated" : "altered";
  const declared = remains?.declared ?? report.declaredBytes;
  const isCutInBody = state === "truncated" && report.place === "body" && !remains?.hasEnd;
  const received = state === "truncated" && !remains?.hasEnd ? report.receivedBytes : remains?.received;

  /** @type {Fact[]} */
  const facts = declared === null ? [] : [["Declared", count(declared, "byte")]];
  if (declared !== null && received !== undefined) facts.push(["Received", count(received, "byte")]);
  const piece = remains && headerOf(remains.head);
  if (piece) facts.push(["Says that it is", `${piece.kind} ${piece.number}${piece.set ? ` of ${piece.set.count}` : ""}`]);
  return {
    state,
    source,
    headline: HEADLINES[state],
    summary: blob.size === 0 ? "The file is empty: nothing of a message arrived." : causeOf(damaged),
    next: isFile ? `${ASK_AGAIN}.` : `Check that you copied all of it. If you did, do not act on it: ask the sender to send it again, as a file if they can.`,
    facts,
    share: isCutInBody && declared ? report.receivedBytes / declared : undefined,
  };
}

/** @param {Damaged} damaged */
function causeOf({ report: { verdict, place }, remains }) {
  if (verdict === "truncated" && place === "before") return "It is blank: nothing of a message arrived.";
  if (remains && !remains.hasBegin) return "The start of the message is missing: there is an end line, but no begin line.";
  if (remains ? !remains.hasEnd : verdict === "truncated") return "The end of the message is missing.";
  if (verdict === "truncated") return place === "body" ? "Both ends arrived, but some of the middle is missing." : "Its end line is cut short.";
  return "It differs from what was sealed, and the page could not restore it.";
}

/**
 * For parts or frames that do not make a whole.
 * @param {import("./pieces.js").Whole} whole
 * @param {Damaged[]} damaged
 * @returns {Words}
 */
export function describeLack({ verdict, missing, taken }, damaged) {
  const { kind, set, id } = taken[0].header;
  if (verdict === "altered") {
    return { state: "altered", headline: "Altered", summary: `Each ${kind} matches its own seal, but together they do not make one message.`, next: `${ASK_AGAIN}, with every ${kind}.` };
  }
  const state = damaged.every(({ report }) => report.verdict === "truncated") ? "truncated" : "altered";
  const isOne = missing.length === 1 && missing[0][0] === missing[0][1];
  const wanted = `${kind}${isOne ? "" : "s"} ${missing.map(describeRange).join(", ")}`;
  const damage = damaged.length > 0 ? `, and ${count(damaged.length, `damaged ${kind}`)}` : "";
  return {
    state,
    headline: HEADLINES[state],
    summary: `This is not the whole message. It has ${count(taken.length, `sound ${kind}`)}${set ? ` of ${set.count}` : ""}${damage}.`,
    next: `Do not act on it yet. Ask the sender for ${wanted}, then drop or paste ${isOne ? "it" : "them"} here.`,
    facts: id ? [["Stream", id]] : [],
  };
}

/** @param {NumberRange} range */
function describeRange([first, last]) {
  if (last === null) return `${first} onwards`;
  return first === last ? `${first}` : `${first} to ${last}`;
}
