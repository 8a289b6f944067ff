// Decides whether rewritten line ends could be why a text is not intact.
//
// A text box turns CRLF and CR into LF, and a Windows clipboard turns LF into CRLF. The page sees
// neither what the text was before, nor whether the message's own channel did the rewriting, which
// would make it `altered`. So a text that is intact only with other line ends gets neither verdict.
import { messageToBytes } from "../../src/bytes.js";
import { verify } from "../../src/index.js";

/** @import { TextInput } from "./types.js" */

const BOTH_LINES =
  /^(\ufeff?[ \t\n]*TAILSEAL\/1 BEGIN bytes=(0|[1-9][0-9]{0,14})\n\n)(.*)(\nTAILSEAL\/1 END bytes=\2 sha256=[0-9a-fA-F]{64}[ \t\n]*)$/s;

/**
 * @typedef {{finding: "none"}} NoDoubt the text's own verdict stands
 * @typedef {{finding: "restorable", restored: string}} Restorable it is intact with other line ends
 * @typedef {{finding: "possible", withLf: string}} Possible some mix of line ends could be intact, but there are too many to try
 * @typedef {{finding: "also-damaged", withLf: string}} AlsoDamaged line ends fail it first, but are not its only fault
 */

/**
 * @param {TextInput} input
 * @returns {NoDoubt | Restorable | Possible | AlsoDamaged}
 */
export function weighLineEnds({ text, lostCr }) {
  const { verdict, place } = verify(text);
  if (verdict === "intact") return lostCr ? { finding: "restorable", restored: text } : { finding: "none" };

  // Each kind of rewriting leaves the text with no CR, or with no LF that stands alone.
  const inner = text.trim();
  if (inner.includes("\r") && /(?<!\r)\n/.test(inner)) return { finding: "none" };

  const withLf = text.replace(/\r\n?/g, "\n");
  const match = BOTH_LINES.exec(withLf);
  if (match) {
    const [, before, declared, body, after] = match;
    for (const restored of guesses(text, before, body, after)) {
      if (verify(restored).verdict === "intact") return { finding: "restorable", restored };
    }
    if (couldBeMixed(body, Number(declared), lostCr)) return { finding: "possible", withLf };
  }
  return place === "begin" && withLf !== text ? { finding: "also-damaged", withLf } : { finding: "none" };
}

/**
 * What the text could have been, if its body had one kind of line end throughout.
 * @param {string} text
 * @param {string} before
 * @param {string} body with LF line ends
 * @param {string} after
 */
function* guesses(text, before, body, after) {
  if (/\r(?!\n)/.test(text)) yield text.replaceAll("\r\n", "\n");
  for (const lineEnd of ["\n", "\r\n", "\r"]) {
    const guess = body.replaceAll("\n", lineEnd);
    yield before + guess + after;
    // A CR at the body's end makes a CRLF with the envelope's own LF, and is lost in it.
    yield `${before}${guess}\r${after}`;
  }
}

/**
 * @param {string} body with LF line ends
 * @param {number} declaredBytes
 * @param {boolean} lostCr
 */
function couldBeMixed(body, declaredBytes, lostCr) {
  const shortBy = declaredBytes - messageToBytes(body, "the text").length;
  const lineEnds = body.length - body.replaceAll("\n", "").length;
  // A lone CR that became LF keeps the length, like any changed letter. Such bodies are rare, and
  // allowing for them always would leave no changed letter to be called altered.
  if (lostCr) return lineEnds > 0 && shortBy >= 0 && shortBy <= lineEnds + 1;
  return shortBy > 0 && shortBy <= lineEnds;
}
