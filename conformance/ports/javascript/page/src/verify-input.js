// The mode "Verify and open".
import { examine } from "./examine.js";
import { MAX_HELD_IN_WORDS, blobOf, inputFact } from "./input.js";
import { weighLineEnds } from "./line-ends.js";
import { TRUNCATED, describeVerdict } from "./verdict-words.js";

/** @import { Input, Result, TextInput } from "./types.js" */

const CHECK_THE_FILE = "Copying can change text, above all its line ends. For a verdict on the original, drop its file here.";
const IN_DOUBT = /** @type {const} */ ({ state: "uncertain", headline: "Not verified: line ends may have been rewritten" });

/**
 * @param {Input} input
 * @param {AbortSignal} signal
 * @returns {Promise<Result>}
 */
export async function verifyInput(input, signal) {
  if (input instanceof File) return judge(input, signal);
  return input.isRestored ? openRestored(input, signal) : verifyText(input, signal);
}

/**
 * @param {TextInput} input
 * @param {AbortSignal} signal
 * @returns {Promise<Result>}
 */
async function verifyText(input, signal) {
  const doubt = weighLineEnds(input);
  switch (doubt.finding) {
    case "restorable": {
      const summary =
        "This text differs from what was sealed only in its line ends. " +
        "The page cannot tell whether copying changed them, or the message arrived that way.";
      return { ...IN_DOUBT, summary, notes: [CHECK_THE_FILE], restored: doubt.restored };
    }
    case "possible": {
      const summary =
        "This text does not match its seal. Rewritten line ends could explain that, and so could real damage: " +
        "it has too many line ends to try every mix. Do not act on it yet.";
      const { facts = [] } = await judge({ ...input, text: doubt.withLf }, signal);
      const counts = facts.filter(([label]) => label !== "Cut");
      return { ...IN_DOUBT, summary, facts: counts, notes: ["Each line end is counted as one LF.", CHECK_THE_FILE] };
    }
    case "cut":
      return {
        ...TRUNCATED,
        facts: [inputFact(input, blobOf(input).size), ["Cut", "in the end line"]],
        notes: ["Its body cannot be checked without the whole end line.", CHECK_THE_FILE],
      };
    case "also-damaged": {
      const result = await judge({ ...input, text: doubt.withLf }, signal);
      return withNotes(result, "This text has CR line ends, which a clipboard can add. It was judged and counted with LF.", CHECK_THE_FILE);
    }
    case "none": {
      const result = await judge(input, signal);
      return withNotes(result, result.output ? "This verdict is on the text as it reached this page." : CHECK_THE_FILE);
    }
  }
}

/**
 * @param {TextInput} input
 * @param {AbortSignal} signal
 * @returns {Promise<Result>}
 */
async function openRestored(input, signal) {
  const result = await judge(input, signal);
  return {
    ...result,
    state: "restored",
    headline: "Opened with the line ends restored",
    summary: "The body below is exactly what was sealed. That is no verdict on the copy that you hold, which other readers may call altered.",
    notes: result.state === "piece" ? [`${result.headline}. ${result.summary}`] : result.notes,
  };
}

/**
 * The verdict on exactly these bytes.
 * @param {Input} input
 * @param {AbortSignal} signal
 * @returns {Promise<Result>}
 */
async function judge(input, signal) {
  const blob = blobOf(input);
  const findings = await examine(blob, signal);
  const words = describeVerdict(findings);
  const result = { ...words, facts: [inputFact(input, blob.size), ...(words.facts ?? [])] };
  if (findings.body) return { ...result, output: { label: "The body", blob: findings.body, fileName: bodyName(input) } };
  if (findings.report.verdict !== "intact") return result;
  return withNotes(result, `This page opens nothing over ${MAX_HELD_IN_WORDS}. Use the command tailseal-js open.`);
}

/**
 * @param {Result} result
 * @param {string[]} notes
 */
const withNotes = (result, ...notes) => ({ ...result, notes: [...(result.notes ?? []), ...notes] });

/** @param {Input} input */
function bodyName(input) {
  if (!(input instanceof File)) return "message.txt";
  return /^(.+)\.tailseal$/.exec(input.name)?.[1] ?? `opened-${input.name}`;
}
