// Shows results and progress. Whatever came from the user goes in as text, never as markup.
import { byId, elementWithText, find } from "./dom.js";
import { count } from "./limits.js";
import { forgetDownloads, showOutput } from "./output-view.js";

/** @import { Result } from "./types.js" */

const SHOWN_AT_A_TIME = 50;
/** A bar that flashed at every key press would only distract. */
const QUIET_MILLISECONDS = 300;

/** @type {ReturnType<typeof setTimeout> | undefined} */
let busyTimer;

export function showBusy() {
  byId("results").setAttribute("aria-busy", "true");
  clearTimeout(busyTimer);
  byId("progress").removeAttribute("value");
  setStatus("", true);
  busyTimer = setTimeout(() => {
    setStatus(byId("status").textContent || "Working…", false);
    byId("list").replaceChildren();
    byId("more").hidden = true;
    byId("working").hidden = false;
    byId("working").scrollIntoView({ block: "nearest" });
  }, QUIET_MILLISECONDS);
}

/** @param {import("./worker/blobs.js").Progress} progress */
export function showProgress({ step, share }) {
  if (byId("status").textContent !== `${step}…`) byId("status").textContent = `${step}…`;
  if (share === undefined) byId("progress").removeAttribute("value");
  else byId("progress").setAttribute("value", String(share));
}

/** @param {Result[]} results */
export function showResults(results) {
  clearTimeout(busyTimer);
  forgetDownloads();
  byId("working").hidden = true;
  byId("list").replaceChildren();
  const messages = results.filter(({ state }) => state !== "other-text");
  setStatus(overviewOf(messages), messages.length < 2);

  // In a long list, a fault must not hide behind the button.
  const isFine = (/** @type {Result} */ { state }) => Number(state === "intact" || state === "sealed");
  const unshown = results.length > SHOWN_AT_A_TIME ? results.toSorted((a, b) => isFine(a) - isFine(b)) : [...results];
  function showMore() {
    byId("list").append(...unshown.splice(0, SHOWN_AT_A_TIME).map((result) => articleOf(result, messages.length <= 3)));
    byId("more").hidden = unshown.length === 0;
    byId("more").textContent = `Show more (${unshown.length.toLocaleString("en")} left)`;
  }
  byId("more").onclick = showMore;
  showMore();
  byId("results").setAttribute("aria-busy", "false");
}

/** On a small screen the results are below the fold. */
export function revealResults() {
  document.querySelector("#list .summary")?.scrollIntoView({ block: "nearest" });
}

/**
 * @param {string} text
 * @param {boolean} isUnseen
 */
function setStatus(text, isUnseen) {
  byId("status").textContent = text;
  byId("status").classList.toggle("unseen", isUnseen);
}

/** @param {Result[]} results */
function overviewOf(results) {
  if (results.length < 2) return results.map(({ headline, next }) => `${headline}. ${next}`).join("");
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { headline } of results) counts.set(headline, (counts.get(headline) ?? 0) + 1);
  return `${count(results.length, "result")}: ${Array.from(counts, ([headline, number]) => `${number.toLocaleString("en")} ${headline.toLowerCase()}`).join("; ")}.`;
}

/**
 * @param {Result} result
 * @param {boolean} hasRoom whether to show its output without being asked
 */
function articleOf({ state, source, headline, summary, next, share, facts = [], notes = [], output, restoredCopy }, hasRoom) {
  const article = find(document.importNode(/** @type {HTMLTemplateElement} */ (byId("result")).content, true), "article");
  article.dataset.state = state;
  for (const [selector, text] of Object.entries({ ".source": source, h2: headline, ".summary": summary, ".next": next })) find(article, selector).textContent = text;
  find(article, ".share").hidden = share === undefined;
  find(article, ".share").style.setProperty("--share", `${100 * (share ?? 0)}%`);
  find(article, "dl").replaceChildren(...facts.flatMap(([label, value]) => [elementWithText("dt", label), elementWithText("dd", value)]));
  find(article, "ul").replaceChildren(...notes.map((note) => elementWithText("li", note)));
  const details = /** @type {HTMLDetailsElement} */ (find(article, "details"));
  if (output) showOutput(details, state === "quoted" ? { ...output, label: "Show it anyway" } : output, restoredCopy, hasRoom && state !== "quoted");
  else details.remove();
  return article;
}
