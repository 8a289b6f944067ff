// The Web Streams forms of the writer, the reader and the receiver.
//
// Two facts about TransformStream shape this file.
// - `flush` runs only when the writable side is closed, never when it is aborted. A pipe aborts it
//   when its source fails, so a last frame written in `flush` always means a clean end.
// - An error throws away the chunks that wait on the readable side. But that side has no buffer by
//   default, so `transform` runs only while a read is waiting, and the first chunk enqueued goes
//   straight to that read. So all that one input proves is enqueued as ONE chunk, and a later error
//   has nothing to throw away.
import { checkFunction, checkOptions } from "../arguments.js";
import { concat } from "../bytes.js";
import { StreamError } from "../errors.js";
import { StreamReader } from "./reader.js";
import { StreamReceiver } from "./receiver.js";
import { StreamWriter } from "./writer.js";

/** @import { Data, ReceiveOptions, StreamOptions, StreamReport } from "../../types/index.js" */

/** @returns {TransformStream<Data, Uint8Array<ArrayBuffer>> & {id: string}} data in, one frame a chunk out */
export function createSealStream() {
  const writer = new StreamWriter();
  const stream = new TransformStream({
    transform(chunk, controller) {
      for (const frame of writer.write(chunk)) controller.enqueue(frame);
    },
    flush: (controller) => controller.enqueue(writer.end()),
  });
  return Object.assign(stream, { id: writer.id });
}

/**
 * @param {StreamOptions} [options]
 * @returns {TransformStream<Data, Uint8Array<ArrayBuffer>>} the bytes of a pipe in, proved data out
 */
export function createOpenStream(options) {
  /** @type {Uint8Array[]} */
  const proved = [];
  const reader = new StreamReader((data) => proved.push(data), options);
  return new TransformStream({
    transform(chunk, controller) {
      try {
        if (!reader.push(chunk)) requireIntact(reader.end());
      } finally {
        deliver(proved.splice(0), controller);
      }
    },
    flush: () => requireIntact(reader.end()),
  });
}

/**
 * @param {ReceiveOptions} [options]
 * @returns {TransformStream<Data, Uint8Array<ArrayBuffer>> & {report(): StreamReport}} one message a chunk in, proved data out
 */
export function createReceiveStream(options = {}) {
  checkOptions(options, ["id", "maxFrameBytes", "maxHeldBytes", "onReceipt"]);
  const { onReceipt = () => {}, ...streamOptions } = options;
  checkFunction(onReceipt, "onReceipt");
  const receiver = new StreamReceiver(streamOptions);
  const stream = new TransformStream({
    transform(message, controller) {
      const receipt = receiver.receive(message);
      deliver(receipt.released, controller);
      onReceipt(receipt);
      if (receiver.verdict === "altered") throw new StreamError(receiver.report());
    },
    flush: () => requireIntact(receiver.report()),
  });
  return Object.assign(stream, { report: () => receiver.report() });
}

/**
 * @param {Uint8Array[]} chunks
 * @param {TransformStreamDefaultController<Uint8Array<ArrayBuffer>>} controller
 */
function deliver(chunks, controller) {
  if (chunks.length > 0) controller.enqueue(concat(chunks));
}

/** @param {StreamReport} report */
function requireIntact(report) {
  if (report.verdict !== "intact") throw new StreamError(report);
}
