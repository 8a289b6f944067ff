// Decides which pastes into the text box are inputs of their own, and which continue the one before.
import { messageToBytes } from "../../../src/bytes.js";
import { toByteString } from "./byte-strings.js";
import { locate } from "./locate.js";

/** @import { Input, TextInput } from "../types.js" */

/** @param {string} text */
const bytesOf = (text) => /** @type {Uint8Array<ArrayBuffer>} */ (messageToBytes(text, "the text"));

/**
 * A paste is a new input if it begins a message, unless a sound envelope runs on into it.
 * @param {TextInput[]} texts
 * @returns {Input[]}
 */
export function inputsOfPastes(texts) {
  const sound = texts.length > 1 ? locate(texts.map(({ text }) => toByteString(bytesOf(text))).join("")).sound : [];
  /** @type {TextInput[]} */
  const joined = [];
  let offset = 0;
  let next = 0;
  for (const { text, lostCr } of texts) {
    while (sound[next]?.end <= offset) next++;
    const isInEnvelope = sound[next]?.start < offset;
    const last = joined.at(-1);
    const beginsAnother = !isInEnvelope && /TAILSEAL\/\d+ (BEGIN|END)/.exec(text)?.[1] === "BEGIN";
    if (last && !beginsAnother) joined[joined.length - 1] = { text: last.text + text, lostCr: last.lostCr || lostCr };
    else joined.push({ text, lostCr });
    offset += bytesOf(text).length;
  }
  return joined.map((pasted, index) => ({
    name: joined.length > 1 ? `Text ${index + 1} of ${joined.length}` : "The text",
    isFile: false,
    blob: new Blob([bytesOf(pasted.text)]),
    pasted,
  }));
}
