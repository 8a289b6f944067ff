// Takes what is pasted or dropped anywhere on the page.

/**
 * @typedef {object} Takers
 * @property {(files: File[], folders: string[]) => void} onFiles
 * @property {(text: string) => void} onText given the text as it came, before any text box
 * @property {(text: string) => boolean} leavesToBrowser whether a paste is an ordinary edit of the text box
 * @property {() => void} onNothing for what is neither a file nor plain text
 */

/** @param {Takers} takers */
export function listenForPaste(takers) {
  document.addEventListener("paste", (event) => {
    const transfer = event.clipboardData;
    if (!transfer) return;
    if (!offersFiles(transfer) && transfer.types.includes("text/plain") && takers.leavesToBrowser(transfer.getData("text/plain"))) return;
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
function take(transfer, { onFiles, onText, onNothing }) {
  if (offersFiles(transfer)) {
    // A folder can pass for an empty file.
    const entries = Array.from(transfer.items).filter(({ kind }) => kind === "file").map((item) => item.webkitGetAsEntry());
    const files = Array.from(transfer.files);
    const isFolder = (/** @type {File} */ _, /** @type {number} */ index) => entries[index]?.isDirectory;
    onFiles(files.filter((file, index) => !isFolder(file, index)), files.filter(isFolder).map(({ name }) => name));
  } else if (transfer.types.includes("text/plain")) {
    onText(transfer.getData("text/plain"));
  } else {
    onNothing();
  }
}
