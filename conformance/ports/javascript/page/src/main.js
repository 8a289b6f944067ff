// Connects the controls. The page shows the results for what it was given last: some files, or the text in the box.
import { byId } from "./dom.js";
import { describeFailure } from "./failure.js";
import { runJob, stopJob } from "./jobs.js";
import { revealResults, showBusy, showProgress, showResults } from "./result-view.js";
import { TextBox } from "./text-box.js";
import { listenForDrop, listenForPaste } from "./transfers.js";

/** @import { Given, Result, TextInput, Waiting } from "./types.js" */

/** A longer text would make the box too slow, so it is taken without being shown there. */
const MAX_BOX_CHARACTERS = 500_000;

const chooser = /** @type {HTMLInputElement} */ (byId("file"));
const sealMode = /** @type {HTMLInputElement} */ (byId("mode-seal"));
const box = new TextBox(/** @type {HTMLTextAreaElement} */ (byId("text")), async (wasPaste) => {
  await takeBox();
  if (wasPaste && !sealMode.checked) revealResults();
});

/** @type {{given?: Given, refused: Result[], waiting: Waiting}} */
let current = { refused: [], waiting: new Map() };
/** @type {Waiting} the pieces that the next input may complete */
let waiting = new Map();
/** @type {TextInput[][]} what each press of Clear took from the box */
const cleared = [];

/**
 * @param {Given | undefined} given
 * @param {Result[]} refused
 */
function take(given, refused = []) {
  current = { given, refused, waiting };
  const isBox = given && "texts" in given && given.texts === box.portions;
  byId("use-text").hidden = isBox || box.portions.length === 0;
  return run();
}

function takeBox() {
  return take(box.portions.length > 0 ? { texts: box.portions } : undefined);
}

async function run() {
  const { given, refused } = current;
  stopJob();
  if (!given) return showResults(refused);
  showBusy();
  try {
    const answer = await runJob({ mode: sealMode.checked ? "seal" : "verify", given, waiting: current.waiting }, showProgress);
    if (!sealMode.checked) waiting = answer.waiting;
    showResults([...refused, ...answer.results]);
  } catch (error) {
    showResults([describeFailure("", error, failureHeadline())]);
  }
}

const failureHeadline = () => (sealMode.checked ? "Not sealed" : "No verdict");

/**
 * @param {string} source
 * @param {string} summary
 * @param {string} next
 * @returns {Result}
 */
const refusal = (source, summary, next) => ({ state: "failure", source, headline: failureHeadline(), summary, next });

/** @type {import("./transfers.js").Takers} */
const takers = {
  onFiles(files, folders) {
    const refused = folders.map((name) => refusal(name, "This is a folder.", "Open it, select the files in it, and drop those here."));
    take(files.length > 0 ? { files } : undefined, refused).then(revealResults);
  },
  onText(text) {
    if (text.length > MAX_BOX_CHARACTERS) {
      take({ texts: [{ text, lostCr: false }] }).then(revealResults);
    } else {
      box.append(text);
      takeBox().then(revealResults);
    }
  },
  leavesToBrowser(text) {
    // A click leaves the cursor anywhere, but a second message is not meant to go inside the first.
    const isAnotherMessage = !sealMode.checked && box.isCursorInside && /TAILSEAL\/\d+ BEGIN/.test(text);
    if (!box.hasFocus || isAnotherMessage || text.length > MAX_BOX_CHARACTERS) return false;
    box.expectPaste(text);
    return true;
  },
  onNothing: () => take(undefined, [refusal("", "That was neither a file nor plain text.", "Save it as a file, and drop that here.")]).then(revealResults),
};
listenForPaste(takers);
listenForDrop(takers);

byId("modes").addEventListener("change", run);
byId("use-text").addEventListener("click", () => {
  byId("text").focus();
  takeBox();
});
byId("stop").addEventListener("click", () => {
  stopJob();
  showResults([refusal("", "You stopped it.", "To start again, give the page the same input.")]);
});
byId("clear").addEventListener("click", () => {
  if (box.portions.length > 0) cleared.push(box.portions);
  byId("unclear").hidden = cleared.length === 0;
  box.portions = [];
  waiting = new Map();
  takeBox();
});
byId("unclear").addEventListener("click", () => {
  box.portions = [...(cleared.pop() ?? []), ...box.portions];
  byId("unclear").hidden = cleared.length === 0;
  byId("text").focus();
  takeBox();
});
byId("choose").addEventListener("click", () => chooser.click());
chooser.addEventListener("change", () => {
  const files = Array.from(chooser.files ?? []);
  // Otherwise choosing the same file again, once it has been mended, would raise no event.
  chooser.value = "";
  if (files.length > 0) takers.onFiles(files, []);
});
