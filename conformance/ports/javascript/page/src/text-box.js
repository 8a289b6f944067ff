// A text box holds only LF line ends, and forgets where one paste ended and the next began. This
// keeps each paste as it came until the user edits it, and from then on remembers whether a CR was lost.

/** @import { TextInput } from "./types.js" */

/** @param {string} text */
const asShown = (text) => text.replace(/\r\n?/g, "\n");

export class TextBox {
  #element;
  /** @type {TextInput[]} what the box holds, in order */
  #portions = [];
  /** What the browser is about to paste. */
  #pasting = "";
  #isLosingCr = false;
  /** Undo can bring back any earlier text, without its CRs. */
  #everHadCr = false;

  /**
   * @param {HTMLTextAreaElement} element
   * @param {(wasPaste: boolean) => void} onEdit
   */
  constructor(element, onEdit) {
    this.#element = element;
    element.addEventListener("beforeinput", ({ data, inputType }) => {
      this.#noteCr(data ?? "");
      if (inputType.startsWith("history")) this.#isLosingCr = this.#everHadCr;
    });
    element.addEventListener("input", () => {
      const wasPaste = this.#pasting !== "";
      this.#followEdit();
      onEdit(wasPaste);
    });
  }

  get portions() {
    return this.#portions;
  }

  set portions(portions) {
    this.#portions = portions;
    this.#element.value = portions.map(({ text }) => asShown(text)).join("");
    this.#element.scrollTop = this.#element.scrollHeight;
  }

  get hasFocus() {
    return document.activeElement === this.#element;
  }

  /** Whether a paste now would go into the middle of the text, and replace none of it. */
  get isCursorInside() {
    const { selectionStart, selectionEnd, value } = this.#element;
    return selectionStart === selectionEnd && selectionEnd < value.length;
  }

  /** @param {string} text that the browser is about to paste, which it can then undo */
  expectPaste(text) {
    this.#pasting = text;
    this.#noteCr(text);
  }

  /** @param {string} text */
  append(text) {
    this.#everHadCr ||= text.includes("\r");
    this.portions = [...this.#portions, { text, lostCr: false }];
  }

  /** @param {string} text */
  #noteCr(text) {
    if (text.includes("\r")) this.#isLosingCr = this.#everHadCr = true;
  }

  /** Keeps the portions that the box still starts with, and makes one portion of the rest. */
  #followEdit() {
    let rest = this.#element.value;
    const pasted = asShown(this.#pasting);
    const endsInPaste = pasted !== "" && this.#element.selectionEnd === rest.length && rest.endsWith(pasted);
    if (endsInPaste) rest = rest.slice(0, -pasted.length);

    const old = this.#portions;
    let kept = 0;
    while (kept < old.length && rest.startsWith(asShown(old[kept].text))) rest = rest.slice(asShown(old[kept++].text).length);
    const lostCr = (this.#isLosingCr && !endsInPaste) || old.slice(kept).some(({ text, lostCr }) => lostCr || text.includes("\r"));
    this.#portions = old.slice(0, kept);
    // Typing on continues the last portion.
    const last = rest && kept === old.length ? this.#portions.pop() : undefined;
    if (rest) this.#portions.push({ text: (last?.text ?? "") + rest, lostCr: lostCr || Boolean(last?.lostCr) });
    if (endsInPaste) this.#portions.push({ text: this.#pasting, lostCr: false });
    this.#pasting = "";
    this.#isLosingCr = false;
  }
}
