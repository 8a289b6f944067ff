// Takes what is pasted or dropped anywhere on the page.

/** @import { TextBox } from "./text-box.js" */

/**
 * @typedef {object} Takers
 * @property {(file: File) => void} onFile
 * @property {(text: string) => void} onText given the text as it came, before any text box
 * @property {(error: Error) => void} onRefusal
 */

/**
 * @param {TextBox} box
 * @param {Takers} takers
 */
export function listenForPaste(box, takers) {
  document.addEventListener("paste", (event) => {
    const transfer = event.clipboardData;
    if (!transfer) return;
    if (!offersFiles(transfer) && box.wouldInsert) {
      box.noteInsertion(transfer.getData("text/plain"));
      return;
    }
    event.preventDefault();
    take(transfer, takers);
  });
}

/** @param {Takers} takers */
export function listenForDrop(takers) {
  // Moving a selection about in the text box is an edit, and is left to the browser.
  let startedHere = false;
  document.addEventListener("dragstart", () => (startedHere = true));
  document.addEventListener("dragend", () => (startedHere = false));
  document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
  document.addEventListener("dragover", (event) => {
    if (startedHere) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  document.addEventListener("drop", (event) => {
    if (startedHere || !event.dataTransfer) return;
    event.preventDefault();
    document.body.classList.remove("dragging");
    take(event.dataTransfer, takers);
  });
}

/**
 * Word processors offer a picture of the copied text as a file, beside the text and its HTML.
 * @param {DataTransfer} transfer
 */
const offersFiles = ({ files, types }) => files.length > 0 && !(types.includes("text/html") && types.includes("text/plain"));

/**
 * @param {DataTransfer} transfer
 * @param {Takers} takers
 */
function take(transfer, { onFile, onText, onRefusal }) {
  const { files, items, types } = transfer;
  if (!offersFiles(transfer)) {
    if (types.includes("text/plain")) onText(transfer.getData("text/plain"));
    else onRefusal(new Error("that was neither a file nor plain text"));
  } else if (files.length > 1) {
    onRefusal(new Error(`that was ${files.length} files, and this page takes one at a time`));
  } else if (Array.from(items).some((item) => item.webkitGetAsEntry()?.isDirectory)) {
    // A folder can pass for an empty file.
    onRefusal(new Error(`${files[0].name} is a folder`));
  } else {
    onFile(files[0]);
  }
}
