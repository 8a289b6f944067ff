// The mode "Seal".
import { toBytes } from "../../src/bytes.js";
import { sealFrom, verifyFrom } from "../../src/index.js";
import { MAX_HELD_BYTES, MAX_HELD_IN_WORDS, blobOf, chunksOf, inBytes, inputFact } from "./input.js";

/** @import { Input, Result } from "./types.js" */

/**
 * @param {Input} input
 * @param {AbortSignal} signal
 * @returns {Promise<Result>}
 */
export async function sealInput(input, signal) {
  // Half of a character is damage that a verdict can report, but it must not be sealed.
  if (!(input instanceof File)) toBytes(input.text, "the text");
  const body = blobOf(input);
  if (body.size > MAX_HELD_BYTES) {
    throw new RangeError(`this page seals nothing over ${MAX_HELD_IN_WORDS}; use the command tailseal-js seal`);
  }
  const envelope = new Blob([await sealFrom(chunksOf(body, signal))]);
  return {
    state: "sealed",
    headline: "Sealed",
    summary: "Send all of the envelope, with nothing before or after it. A file is the safest way.",
    facts: [inputFact(input, body.size), ["Envelope", inBytes(envelope.size)]],
    notes: [...lineEndNotes(input), ...(await resealNotes(body, signal))],
    output: { label: "The envelope", blob: envelope, fileName: `${input instanceof File ? input.name : "message.txt"}.tailseal` },
  };
}

/** @param {Input} input */
function lineEndNotes(input) {
  if (input instanceof File) return [];
  if (input.lostCr) return ["The text box turned this text's line ends into LF when it was edited. It is sealed that way."];
  return input.text.includes("\r") ? ["This text has CR line ends, and is sealed with them. A text box on the way would break the seal."] : [];
}

/**
 * A fresh seal would make a damaged message pass for a sound one (ENV-NO-RESEAL).
 * @param {Blob} body
 * @param {AbortSignal} signal
 */
async function resealNotes(body, signal) {
  const { verdict, place } = await verifyFrom(chunksOf(body, signal));
  if (verdict === "intact") return ["The input was sealed already, and now has two envelopes."];
  const isDamaged = place !== "before" && (verdict === "truncated" || verdict === "altered");
  return isDamaged ? [`The input is itself an envelope, and is ${verdict}. Sealing does not mend it: do not pass it on as the original.`] : [];
}
