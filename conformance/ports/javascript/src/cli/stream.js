// The roles that take --stream.
import { PROBLEMS } from "../describe.js";
import { StreamError } from "../errors.js";
import { StreamReader } from "../stream/reader.js";
import { StreamReceiver } from "../stream/receiver.js";
import { StreamWriter } from "../stream/writer.js";
import { complain, readFile } from "./stdio.js";

/** @import { StreamReport, Verdict } from "../../types/index.js" */
/** @import { Io } from "./stdio.js" */

/**
 * @param {Io} io
 * @returns {Verdict}
 */
export function sealStream(io) {
  const writer = new StreamWriter();
  // A read error is thrown past the last frame, so the stream is then left unfinished.
  for (const chunk of io.read()) io.write(writer.write(chunk));
  io.write([writer.end()]);
  return "intact";
}

/** @param {Io} io */
export const openStream = (io) => readStream(io, (data) => io.write([data]));

/** @param {Io} io */
export const verifyStream = (io) => readStream(io, () => {});

/**
 * @param {Io} io
 * @param {(data: Uint8Array) => void} onData
 */
function readStream(io, onData) {
  const reader = new StreamReader(onData);
  for (const chunk of io.read()) {
    if (!reader.push(chunk)) break;
  }
  return conclude(reader.end());
}

/**
 * @param {Io} io
 * @param {string[]} paths one for each message
 * @param {string | undefined} id
 */
export function joinStream(io, paths, id) {
  const receiver = new StreamReceiver({ id });
  for (const path of paths) {
    const { status, released } = receiver.receiveChunks(readFile(path));
    if (status !== "taken" && status !== "repeat") complain(`${path} ${PROBLEMS[status]}`);
    io.write(released);
  }
  // The first frame chose the stream, and it may not be the one that the user meant.
  if (id === undefined && receiver.id !== null) complain(`took the stream with the id ${receiver.id}`);
  return conclude(receiver.report());
}

/** @param {StreamReport} report */
function conclude(report) {
  if (report.verdict !== "intact") complain(new StreamError(report).message);
  return report.verdict;
}
