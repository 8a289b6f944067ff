// Shows a result. Whatever came from the user goes in as text, never as markup.
import { byId, elementWithText } from "./dom.js";
import { showOutput } from "./output-view.js";

/** @import { Result } from "./types.js" */

/** @param {Result} result */
export function showResult({ state, headline = "", summary = "", share, facts = [], notes = [], restored, output }) {
  byId("result").dataset.state = state;
  byId("headline").textContent = headline;
  byId("summary").textContent = summary;
  byId("share").hidden = share === undefined;
  byId("share").style.setProperty("--share", `${100 * (share ?? 0)}%`);
  byId("facts").replaceChildren(...facts.flatMap(([label, value]) => [elementWithText("dt", label), elementWithText("dd", value)]));
  byId("notes").replaceChildren(...notes.map((note) => elementWithText("li", note)));
  byId("restore").hidden = restored === undefined;
  showOutput(output);
}

/** On a small screen the verdict is below the fold. */
export function revealVerdict() {
  byId("verdict").scrollIntoView({ block: "nearest" });
}
