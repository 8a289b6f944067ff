// One envelope from, or around, chunks that arrive over time: a Web Stream, a Node stream or a Blob.
import { checkLimit, checkOptions } from "./arguments.js";
import { BodyStore, MAX_BODY_BYTES } from "./body-store.js";
import { concat, toBytes, typeName } from "./bytes.js";
import { EnvelopeError } from "./errors.js";
import { Reader } from "./reader.js";
import { sealChunks } from "./writer.js";

/** @import { Source } from "../types/index.js" */

/** @param {Source} source */
export async function verifyFrom(source) {
  return (await feed(new Reader(), source)).report();
}

/**
 * @param {Source} source
 * @param {{maxBodyBytes?: number}} [options]
 */
export async function openFrom(source, options = {}) {
  const reader = await feed(new Reader({ keepBodyUpTo: bodyLimit(options) }), source);
  const { body } = reader.end();
  if (!body) throw new EnvelopeError(reader.report());
  return concat(body);
}

/**
 * @param {Source} source
 * @param {{maxBodyBytes?: number}} [options]
 */
export async function sealFrom(source, options = {}) {
  const body = new BodyStore(bodyLimit(options));
  for await (const chunk of chunksOf(source)) body.append(toBytes(chunk, "the chunk"));
  return concat(sealChunks(body.chunks()));
}

/** @param {{maxBodyBytes?: number}} options */
function bodyLimit(options) {
  checkOptions(options, ["maxBodyBytes"]);
  const { maxBodyBytes = MAX_BODY_BYTES } = options;
  checkLimit(maxBodyBytes, "maxBodyBytes", 0);
  return maxBodyBytes;
}

/**
 * @param {Reader} reader
 * @param {Source} source
 */
async function feed(reader, source) {
  for await (const chunk of chunksOf(source)) {
    if (!reader.push(chunk)) break;
  }
  return reader;
}

/**
 * @param {any} source
 * @returns {AsyncIterable<any>}
 */
function chunksOf(source) {
  if (typeof source?.getReader === "function") return readWebStream(source);
  if (typeof source?.[Symbol.asyncIterator] === "function") return source;
  if (typeof source?.stream === "function") return readWebStream(source.stream());
  throw new TypeError(`the source must be a ReadableStream, an async iterable or a Blob, not ${typeName(source)}`);
}

/**
 * Not every browser can iterate over a ReadableStream itself.
 * @param {ReadableStream} stream
 */
async function* readWebStream(stream) {
  const reader = stream.getReader();
  try {
    for (let next; !(next = await reader.read()).done; ) yield next.value;
  } finally {
    // Not awaited: cancelling one branch of a tee waits for the other. Nor can its failure matter,
    // since the outcome is known by now.
    reader.cancel().catch(() => {});
    reader.releaseLock();
  }
}
