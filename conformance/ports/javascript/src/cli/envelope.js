// The roles verify, open and seal.
import { BodyStore, MAX_BODY_BYTES } from "../body-store.js";
import { readChunks } from "../reader.js";
import { sealChunks } from "../writer.js";
import { STDOUT, complain, readStdin, writeAll } from "./stdio.js";

/** @import { Verdict } from "../../types/index.js" */

/** @param {{keepBodyUpTo?: number}} [options] */
function readEnvelope(options) {
  const { verdict, body = [] } = readChunks(readStdin(), options);
  if (verdict !== "intact") complain(verdict);
  writeAll(STDOUT, body);
  return verdict;
}

export const verifyEnvelope = () => readEnvelope();

export const openEnvelope = () => readEnvelope({ keepBodyUpTo: MAX_BODY_BYTES });

/** @returns {Verdict} */
export function sealEnvelope() {
  writeAll(STDOUT, sealChunks(holdStdin()));
  return "intact";
}

/** All of standard input. */
export function holdStdin() {
  const body = new BodyStore(MAX_BODY_BYTES);
  for (const chunk of readStdin()) body.append(chunk);
  return body.chunks();
}
