// The roles verify, open and seal.
import { BodyStore, MAX_BODY_BYTES } from "../body-store.js";
import { readChunks } from "../reader.js";
import { sealChunks } from "../writer.js";
import { complain } from "./stdio.js";

/** @import { Verdict } from "../../types/index.js" */
/** @import { Io } from "./stdio.js" */

/**
 * @param {Io} io
 * @param {{keepBodyUpTo?: number}} [options]
 */
function readEnvelope(io, options) {
  const { verdict, body = [] } = readChunks(io.read(), options);
  if (verdict !== "intact") complain(verdict);
  io.write(body);
  return verdict;
}

/** @param {Io} io */
export const verifyEnvelope = (io) => readEnvelope(io);

/** @param {Io} io */
export const openEnvelope = (io) => readEnvelope(io, { keepBodyUpTo: MAX_BODY_BYTES });

/**
 * @param {Io} io
 * @returns {Verdict}
 */
export function sealEnvelope(io) {
  io.write(sealChunks(holdInput(io)));
  return "intact";
}

/** @param {Io} io */
export function holdInput(io) {
  const body = new BodyStore(MAX_BODY_BYTES);
  for (const chunk of io.read()) body.append(chunk);
  return body.chunks();
}
