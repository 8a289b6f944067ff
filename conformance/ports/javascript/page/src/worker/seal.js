// The mode "Seal".
import { afterBody, ascii, beforeBody } from "../../../src/format.js";
import { Reader } from "../../../src/index.js";
import { createSha256, hexDigest } from "../../../src/sha256.js";
import { describeFailure } from "../failure.js";
import { MAX_HELD_BYTES, MAX_MESSAGES, count, inMiB, refuseAbove } from "../limits.js";
import { blobOf, chunksOf, startStep } from "./blobs.js";

/** @import { Report } from "../../../types/index.js" */
/** @import { Chunks, Given, Result, TextInput } from "../types.js" */

/**
 * @param {Given} given
 * @returns {Promise<Result[]>}
 */
export async function seal(given) {
  if ("texts" in given) return [await sealText(given.texts)];
  refuseAbove(given.files.length, MAX_MESSAGES, "file");
  const size = given.files.reduce((sum, file) => sum + file.size, 0);
  if (size > MAX_HELD_BYTES) throw new RangeError(`This page seals at most ${inMiB(MAX_HELD_BYTES)} at a time.`);
  startStep("Sealing", size);
  const results = [];
  for (const file of given.files) {
    results.push(await sealBlob(file, file.name, file.name).catch((error) => describeFailure(file.name, error, "Not sealed")));
  }
  return results;
}

/**
 * @param {TextInput[]} texts
 * @returns {Promise<Result>}
 */
async function sealText(texts) {
  const text = texts.map(({ text }) => text).join("");
  // A blob would silently replace half of a character.
  if (/\p{Surrogate}/u.test(text)) {
    const summary = "The text has half of a character, which often means that it was cut.";
    return { state: "failure", source: "The text", headline: "Not sealed", summary, next: "Copy it again from where it came." };
  }
  const body = new Blob([text]);
  startStep("Sealing", body.size);
  const result = await sealBlob(body, "The text", "message.txt");
  if (texts.some(({ lostCr }) => lostCr)) result.notes.push("The text box turned this text's line ends into LF when it was edited. It is sealed that way.");
  else if (text.includes("\r")) result.notes.push("This text has CR line ends, and is sealed with them. A text box on the way would break the seal.");
  return result;
}

/**
 * @param {Blob} body
 * @param {string} source
 * @param {string} fileName
 * @returns {Promise<Result & {notes: string[]}>}
 */
async function sealBlob(body, source, fileName) {
  const hash = createSha256();
  const reader = new Reader();
  /** @type {Chunks} a copy of what was hashed, since a file could change */
  const copy = [];
  for await (const chunk of chunksOf(body)) {
    hash.update(chunk);
    reader.push(chunk);
    copy.push(new Blob([chunk]));
  }
  const blob = await blobOf([ascii(beforeBody(body.size)), ...copy, ascii(afterBody(body.size, hexDigest(hash)))]);
  return {
    state: "sealed",
    source,
    headline: "Sealed",
    summary: "The seal lets the receiver tell whether all of it arrived, unchanged.",
    next: "Send all of the sealed message, with nothing before or after it. A file is the safest way.",
    facts: [["Body", count(body.size, "byte")]],
    notes: resealNotes(reader.report()),
    output: { label: "The sealed message", blob, fileName: `${fileName}.sealed` },
  };
}

/**
 * A fresh seal would make a damaged message pass for a sound one (ENV-NO-RESEAL).
 * @param {Report} report on the body
 */
function resealNotes({ verdict, place }) {
  if (verdict === "intact") return ["The input was sealed already, and now has two envelopes."];
  const isDamaged = place !== "before" && place !== "after" && (verdict === "truncated" || verdict === "altered");
  return isDamaged ? [`The input is itself an envelope, and is ${verdict}. Sealing does not mend it: do not pass it on as the original.`] : [];
}
