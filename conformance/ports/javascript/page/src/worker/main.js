// The worker does all reading and hashing, so that the page keeps answering the user.
import { onProgress } from "./blobs.js";
import { seal } from "./seal.js";
import { verify } from "./verify.js";

/** @import { Job } from "../types.js" */

onProgress((progress) => self.postMessage({ progress }));

self.onmessage = async (/** @type {MessageEvent<Job>} */ { data: { mode, given, waiting } }) => {
  try {
    self.postMessage({ answer: mode === "seal" ? { results: await seal(given), waiting } : await verify(given, waiting) });
  } catch (error) {
    self.postMessage({ error });
  }
};
