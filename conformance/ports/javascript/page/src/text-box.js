// A text box holds only LF line ends. This keeps a pasted text as it came until the user edits it,
// and from then on remembers whether a CR was lost.

/** @import { TextInput } from "./types.js" */

export class TextBox {
  #element;
  #lostCr = false;
  /** Undo can bring back any earlier text, without its CRs. */
  #everHadCr = false;

  /**
   * @param {HTMLTextAreaElement} element
   * @param {(input: TextInput) => void} onEdit
   */
  constructor(element, onEdit) {
    this.#element = element;
    element.addEventListener("beforeinput", ({ data, inputType }) => {
      this.noteInsertion(data ?? "");
      if (inputType.startsWith("history")) this.#lostCr = this.#everHadCr;
    });
    element.addEventListener("input", () => {
      if (element.value === "") this.#lostCr = false;
      onEdit({ text: element.value, lostCr: this.#lostCr });
    });
  }

  /** Whether a paste now would go in among other text, and not replace it all. */
  get wouldInsert() {
    const { selectionStart, selectionEnd, value } = this.#element;
    return document.activeElement === this.#element && selectionEnd - selectionStart < value.length;
  }

  /** @param {string} text that the browser is about to put in the box */
  noteInsertion(text) {
    if (text.includes("\r")) this.#lostCr = this.#everHadCr = true;
  }

  /**
   * @param {string} text
   * @returns {TextInput} the text as it came, whatever the box shows
   */
  replace(text) {
    this.#element.value = text;
    // If the value is the same as before, the selection stays, and the next key would wipe it all.
    this.#element.setSelectionRange(text.length, text.length);
    this.#lostCr = false;
    this.noteInsertion(text);
    return { text, lostCr: false };
  }
}
