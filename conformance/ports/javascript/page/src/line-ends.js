// Decides whether rewritten line ends could be why a text is not intact.
//
// A text box turns CRLF and CR into LF, and a Windows clipboard turns LF into CRLF. The page sees
// neither what the text was before, nor whether the message's own channel did the rewriting, which
// would make it `altered`. So a text that is intact only with other line ends gets neither verdict.
import { messageToBytes } from "../../src/bytes.js";
import { DIGEST_DIGITS, endBeforeDigest } from "../../src/format.js";
import { verify } from "../../src/index.js";
import { mixedBodies, uniformBodies } from "./line-end-search.js";

/** @import { TextInput } from "./types.js" */

/** The search runs at each key press, so it is bounded. 2 ** 13 tries cover LF or CR at 13 places. */
const MAX_TRIES = 2 ** 13;
const MAX_SEARCHED_BYTES = 16 * 2 ** 20;
/** Putting in one line end takes about as long as hashing this many bytes. */
const BYTES_PER_LINE_END = 16;

/**
 * @typedef {{finding: "none"}} NoDoubt the text's own verdict stands
 * @typedef {{finding: "restorable", restored: string}} Restorable it is intact with other line ends
 * @typedef {{finding: "possible", withLf: string}} Possible some mix of line ends could be intact, but there are too many to try
 * @typedef {{finding: "cut"}} Cut it stops in its end line, and line ends could explain all else
 * @typedef {{finding: "also-damaged", withLf: string}} AlsoDamaged line ends fail it first, but are not its only fault
 */

/**
 * @typedef {object} Layout of a text with LF line ends, in which the body is found by the lines around it
 * @property {string} before
 * @property {string} body
 * @property {string} after
 * @property {boolean} isCut whether the text stops in the end line
 * @property {number} shortBy how many bytes the body lacks
 * @property {number} lineEnds how many the body has
 */

/**
 * @param {TextInput} input
 * @returns {NoDoubt | Restorable | Possible | Cut | AlsoDamaged}
 */
export function weighLineEnds({ text, lostCr }) {
  const { verdict, place } = verify(text);
  if (verdict === "intact") return lostCr ? { finding: "restorable", restored: text } : { finding: "none" };

  // A clipboard that puts a CR before every LF, even in a CRLF, seems to add line ends.
  const undoubled = text.replaceAll("\r\n", "\n");
  if (undoubled !== text && isIntact(undoubled)) return { finding: "restorable", restored: undoubled };

  // A text box leaves no CRLF, and a clipboard no LF that stands alone.
  const inner = text.trim();
  const couldBeRewritten = !inner.includes("\r\n") || !/(?<!\r)\n/.test(inner);

  const withLf = text.replace(/\r\n?/g, "\n");
  const layout = layOut(withLf);
  if (layout?.isCut) {
    const couldHaveHadCr = layout.lineEnds > 0 || layout.shortBy > 0;
    if (couldBeRewritten && couldHaveHadCr && verify(withLf).verdict === "altered") return { finding: "cut" };
  } else if (layout) {
    const { restored, isComplete } = search(layout);
    if (restored !== undefined) return { finding: "restorable", restored };
    if (!isComplete && couldBeRewritten) return { finding: "possible", withLf };
  }
  return couldBeRewritten && place === "begin" && withLf !== text ? { finding: "also-damaged", withLf } : { finding: "none" };
}

/** @param {string} text */
const isIntact = (text) => verify(text).verdict === "intact";

/** @param {string} text */
const sizeOf = (text) => messageToBytes(text, "the text").length;

/**
 * @param {string} text with LF line ends
 * @returns {Layout | undefined} unless no choice of line ends could give the body its declared length
 */
function layOut(text) {
  const begin = /^\ufeff?[ \t\n]*TAILSEAL\/1 BEGIN bytes=(0|[1-9][0-9]{0,14})\n\n/.exec(text);
  if (!begin) return undefined;
  const [before, declared] = begin;
  const bodyEnd = text.trimEnd().lastIndexOf("\n");
  if (bodyEnd < before.length) return undefined;

  const after = text.slice(bodyEnd);
  const end = endBeforeDigest(Number(declared));
  const isCut = end.startsWith(after) || new RegExp(`^${end}[0-9a-fA-F]{0,${DIGEST_DIGITS - 1}}$`).test(after);
  if (!isCut && !new RegExp(`^${end}[0-9a-fA-F]{${DIGEST_DIGITS}}[ \t\n]*$`).test(after)) return undefined;

  const body = text.slice(before.length, bodyEnd);
  const shortBy = Number(declared) - sizeOf(body);
  const lineEnds = body.length - body.replaceAll("\n", "").length;
  // The one more is a CR at the body's end, which makes a CRLF with the envelope's own LF.
  return shortBy >= 0 && shortBy <= lineEnds + 1 ? { before, body, after, isCut, shortBy, lineEnds } : undefined;
}

/**
 * Looks for line ends that the digest proves.
 * @param {Layout} layout
 * @returns {{restored?: string, isComplete: boolean}} complete unless it stopped at its bound
 */
function search({ before, body, after, shortBy, lineEnds }) {
  for (const guess of uniformBodies(body)) {
    const restored = before + guess + after;
    if (guess.length === body.length + shortBy && isIntact(restored)) return { restored, isComplete: true };
  }
  // With under two line ends, every body is a uniform one.
  if (lineEnds < 2) return { isComplete: true };

  const bytesPerTry = sizeOf(before + body + after) + BYTES_PER_LINE_END * lineEnds;
  let triesLeft = Math.min(MAX_TRIES, Math.floor(MAX_SEARCHED_BYTES / bytesPerTry));
  if (triesLeft === 0) return { isComplete: false };
  for (const guess of mixedBodies(body, shortBy)) {
    if (triesLeft-- === 0) return { isComplete: false };
    const restored = before + guess + after;
    if (isIntact(restored)) return { restored, isComplete: true };
  }
  return { isComplete: true };
}
