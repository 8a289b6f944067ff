// Shows a body or a sealed message, and hands it over. Copy and Download take the bytes, never the preview.
import { toText } from "../../src/bytes.js";
import { find } from "./dom.js";

/** @import { Output } from "./types.js" */

/** Laying out more makes the page slow. */
const PREVIEW_CHARACTERS = 20_000;
const MAX_TEXT_BYTES = 16 * 2 ** 20;

/** @type {string[]} */
const downloadUrls = [];

/** Lets the browser free what was offered. A download that has begun goes on. */
export function forgetDownloads() {
  for (const url of downloadUrls.splice(0)) URL.revokeObjectURL(url);
}

/**
 * @param {HTMLDetailsElement} details
 * @param {Output} output
 * @param {Output | undefined} restoredCopy
 * @param {boolean} isOpen
 */
export function showOutput(details, output, restoredCopy, isOpen) {
  find(details, "summary").textContent = find(details, "pre").ariaLabel = output.label;
  find(details, ".download").onclick = () => download(output);
  const copyButton = find(details, ".restored-copy");
  if (restoredCopy) Object.assign(copyButton, { textContent: restoredCopy.label, onclick: () => download(restoredCopy) });
  else copyButton.remove();

  details.ariaBusy = "true";
  details.addEventListener("toggle", () => showPreview(details, output.blob).finally(() => (details.ariaBusy = "false")), { once: true });
  details.open = isOpen;
}

/**
 * @param {HTMLElement} details
 * @param {Blob} blob
 */
async function showPreview(details, blob) {
  const { text, note } = await textOf(blob);
  find(details, "pre").hidden = find(details, ".copy").hidden = !text;
  find(details, "pre").textContent = text.slice(0, PREVIEW_CHARACTERS);
  find(details, ".preview-note").textContent = note;
  find(details, ".copy").onclick = async () => (find(details, ".copy-status").textContent = await copy(text));
}

/**
 * @param {Blob} blob
 * @returns {Promise<{text: string, note: string}>} with a text only if a clipboard can carry it unchanged
 */
async function textOf(blob) {
  if (blob.size === 0) return { text: "", note: "It is empty." };
  if (blob.size > MAX_TEXT_BYTES) return { text: "", note: "It is too large to show or copy. Download it." };
  const bytes = new Uint8Array(await blob.arrayBuffer());
  let text;
  try {
    text = toText(bytes);
  } catch {
    return { text: "", note: "It is not UTF-8 text, so it cannot be shown or copied. Download it." };
  }
  if (text.includes("\0")) return { text: "", note: "It has a NUL character, at which some clipboards end a text, so it is not shown or copied. Download it." };
  return { text, note: text.length > PREVIEW_CHARACTERS ? "Only the start is shown. Copy and Download give all of it." : "" };
}

/** @param {Output} output */
function download({ blob, fileName }) {
  // With this type, a browser neither renders the bytes nor changes the file's name.
  const href = URL.createObjectURL(new Blob([blob], { type: "application/octet-stream" }));
  downloadUrls.push(href);
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
}

/** @param {string} text */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return "Copied.";
  } catch {
    return "The browser did not allow copying. Use Download.";
  }
}
