// Runs one job at a time in the worker. A new job ends the one before, whose answer then never comes.
import { byId } from "./dom.js";

/** @import { Answer, Job } from "./types.js" */
/** @import { Progress } from "./worker/blobs.js" */

const url = URL.createObjectURL(new Blob([byId("worker").textContent], { type: "text/javascript" }));
// The page's security policy lets a worker start only from a URL that is vouched for like this.
const trustedUrl = /** @type {any} */ (window).trustedTypes?.createPolicy("worker", { createScriptURL: () => url }).createScriptURL("") ?? url;

/** @type {Worker | undefined} */
let worker;
let isBusy = false;

export function stopJob() {
  if (!worker || !isBusy) return;
  worker.onmessage = worker.onerror = null;
  worker.terminate();
  worker = undefined;
  isBusy = false;
}

/**
 * @param {Job} job
 * @param {(progress: Progress) => void} onProgress
 * @returns {Promise<Answer>}
 */
export function runJob(job, onProgress) {
  stopJob();
  return new Promise((resolve, reject) => {
    worker ??= new Worker(trustedUrl);
    isBusy = true;
    worker.onmessage = ({ data }) => {
      if (data.progress) return onProgress(data.progress);
      isBusy = false;
      if (data.answer) resolve(data.answer);
      else reject(data.error);
    };
    worker.onerror = ({ message = "The browser did not let the page start its work." }) => {
      stopJob();
      reject(new Error(message));
    };
    worker.postMessage(job);
  });
}
