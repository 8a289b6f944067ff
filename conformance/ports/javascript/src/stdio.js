// Raw descriptors, because process.stdin presents a directory as empty input and allocates for
// every read.
import { readSync, writeSync } from "node:fs";

const STDIN = 0;
export const STDOUT = 1;
export const STDERR = 2;

const READ_BYTES = 256 * 1024;
const FIRST_PAUSE_MS = 0.05;
const LONGEST_PAUSE_MS = 20;
const neverNotified = new Int32Array(new SharedArrayBuffer(4));

/**
 * Node has no poll(2), so a descriptor that is not ready is retried after a growing pause.
 * @param {string} action for the error message
 * @param {() => number} transfer
 */
function whenReady(action, transfer) {
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    try {
      return transfer();
    } catch (cause) {
      if (cause.code !== "EAGAIN" && cause.code !== "EINTR") {
        throw new Error(`cannot ${action}: ${cause.message}`, { cause });
      }
    }
    Atomics.wait(neverNotified, 0, 0, pause);
  }
}

/** @returns {Generator<Uint8Array>} chunks that each overwrite the one before */
export function* readStdin() {
  const buffer = new Uint8Array(READ_BYTES);
  for (;;) {
    const count = whenReady("read the input", () => readSync(STDIN, buffer));
    if (count === 0) return;
    yield buffer.subarray(0, count);
  }
}

/**
 * @param {number} descriptor
 * @param {Uint8Array[]} chunks
 */
export function writeAll(descriptor, chunks) {
  for (const chunk of chunks) {
    for (let written = 0; written < chunk.length; ) {
      written += whenReady("write the output", () => writeSync(descriptor, chunk, written));
    }
  }
}
