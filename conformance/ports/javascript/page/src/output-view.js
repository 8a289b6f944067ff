// Shows a body or an envelope, and hands it over. Copy and Download take the bytes, never the preview.
import { toText } from "../../src/bytes.js";
import { byId } from "./dom.js";

/** @import { Output } from "./types.js" */

/** Laying out more makes the page slow. */
const PREVIEW_CHARACTERS = 20_000;
const MAX_TEXT_BYTES = 16 * 2 ** 20;

/** @typedef {Output & {text?: string, whyNoText?: string}} ReadyOutput */

/**
 * @param {Output} output
 * @returns {Promise<ReadyOutput>} with its text, if a clipboard can carry that unchanged
 */
export async function prepareOutput(output) {
  if (output.blob.size > MAX_TEXT_BYTES) return { ...output, whyNoText: "It is too large to show or copy. Download it." };
  const bytes = new Uint8Array(await output.blob.arrayBuffer());
  let text;
  try {
    text = toText(bytes);
  } catch {
    return { ...output, whyNoText: "It is not UTF-8 text, so it cannot be shown or copied. Download it." };
  }
  if (!text.includes("\0")) return { ...output, text };
  return { ...output, whyNoText: "It has a NUL character, at which some clipboards end a text, so it is not shown or copied. Download it." };
}

/** @type {string | undefined} */
let downloadUrl;

/** @param {ReadyOutput | undefined} output */
export function showOutput(output) {
  if (downloadUrl) URL.revokeObjectURL(downloadUrl);
  // With this type, a browser neither renders the bytes nor changes the file's name.
  downloadUrl = output && URL.createObjectURL(new Blob([output.blob], { type: "application/octet-stream" }));
  const text = output?.text;

  byId("output").hidden = !output;
  byId("output-label").textContent = output?.label ?? "";
  byId("preview").hidden = byId("copy").hidden = !text;
  byId("preview").textContent = text?.slice(0, PREVIEW_CHARACTERS) ?? "";
  byId("preview-note").textContent = output?.whyNoText ?? previewNote(text);
  byId("copy-status").textContent = "";
  byId("copy").onclick = () => copy(text ?? "");
  byId("download").onclick = () => Object.assign(document.createElement("a"), { href: downloadUrl, download: output?.fileName }).click();
}

/** @param {string | undefined} text */
function previewNote(text) {
  if (text === "") return "It is empty.";
  return text && text.length > PREVIEW_CHARACTERS ? "Only the start is shown. Copy and Download give all of it." : "";
}

/** @param {string} text */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    byId("copy-status").textContent = "Copied.";
  } catch {
    byId("copy-status").textContent = "The browser did not allow copying. Use Download.";
  }
}
