// Connects the controls. There is one input at a time, and each change of it or of the mode starts anew.
import { byId } from "./dom.js";
import { prepareOutput } from "./output-view.js";
import { revealVerdict, showResult } from "./result-view.js";
import { sealInput } from "./seal-input.js";
import { TextBox } from "./text-box.js";
import { listenForDrop, listenForPaste } from "./transfers.js";
import { verifyInput } from "./verify-input.js";

/** @import { Input } from "./types.js" */

const chooser = /** @type {HTMLInputElement} */ (byId("file"));
const sealMode = /** @type {HTMLInputElement} */ (byId("mode-seal"));
const box = new TextBox(/** @type {HTMLTextAreaElement} */ (byId("text")), takeInput);

/** @type {Input | undefined} */
let current;
let running = new AbortController();

/** @param {Input | undefined} input */
function takeInput(input) {
  current = input instanceof File || input?.text ? input : undefined;
  return run(current);
}

/** @param {File} file */
function takeFile(file) {
  box.replace("");
  takeInput(file).then(revealVerdict);
}

/** @param {Input | undefined} input */
async function run(input) {
  // A slow file must not put its verdict under a later input.
  running.abort();
  const { signal } = (running = new AbortController());
  if (!input) return showResult({ state: "idle" });
  showResult({ state: "busy", headline: "Working…" });
  try {
    const result = await (sealMode.checked ? sealInput : verifyInput)(input, signal);
    const output = result.output && (await prepareOutput(result.output));
    if (signal.aborted) return;
    showResult({ ...result, output });
    byId("restore").onclick = () => {
      // The button is about to go, and the keyboard's place would go with it.
      byId("result").focus();
      run({ text: result.restored ?? "", lostCr: false, isRestored: true });
    };
  } catch (error) {
    if (!signal.aborted) showFailure(/** @type {Error} */ (error));
  }
}

/** @param {Error} error */
function showFailure({ message }) {
  showResult({ state: "failure", headline: sealMode.checked ? "Not sealed" : "No verdict", summary: `Reason: ${message}` });
}

function clear() {
  takeInput(box.replace(""));
}

/** @type {import("./transfers.js").Takers} */
const takers = {
  onFile: takeFile,
  onText: (text) => takeInput(box.replace(text)).then(revealVerdict),
  onRefusal(error) {
    clear();
    showFailure(error);
    revealVerdict();
  },
};
listenForPaste(box, takers);
listenForDrop(takers);

byId("modes").addEventListener("change", () => run(current));
byId("clear").addEventListener("click", clear);
byId("choose").addEventListener("click", () => chooser.click());
chooser.addEventListener("change", () => {
  const file = chooser.files?.[0];
  // Otherwise choosing the same file again, once it has been mended, would raise no event.
  chooser.value = "";
  if (file) takeFile(file);
});
