// Raw descriptors, because process.stdin presents a directory as empty input and allocates for
// every read.
import { closeSync, openSync, readSync, writeSync } from "node:fs";

const STDIN = 0;
const STDOUT = 1;
const STDERR = 2;

// One buffer serves all inputs, which are read one after another and can be very many.
const readBuffer = new Uint8Array(256 * 1024);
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
    } catch (error) {
      const cause = /** @type {NodeJS.ErrnoException} */ (error);
      if (cause.code !== "EAGAIN" && cause.code !== "EINTR") {
        throw new Error(`cannot ${action}: ${cause.message}`, { cause });
      }
    }
    Atomics.wait(neverNotified, 0, 0, pause);
  }
}

/**
 * @param {number} descriptor
 * @param {string} name for the error message
 * @returns {Generator<Uint8Array>} chunks that each overwrite the one before
 */
function* readDescriptor(descriptor, name) {
  for (;;) {
    const count = whenReady(`read ${name}`, () => readSync(descriptor, readBuffer));
    if (count === 0) return;
    yield readBuffer.subarray(0, count);
  }
}

/**
 * A role's input and output. A chunk that was read is valid only until the next read, of a file too.
 * @typedef {{read: () => IterableIterator<Uint8Array>, write: (chunks: Uint8Array[]) => void}} Io
 */

/** @type {Io} */
export const stdio = {
  read: () => readDescriptor(STDIN, "the input"),
  write: (chunks) => writeAll(STDOUT, chunks),
};

/** @param {string} path */
export function* readFile(path) {
  const descriptor = whenReady(`read ${path}`, () => openSync(path, "r"));
  try {
    yield* readDescriptor(descriptor, path);
  } finally {
    closeSync(descriptor);
  }
}

/**
 * @param {number} descriptor
 * @param {Uint8Array[]} chunks
 */
function writeAll(descriptor, chunks) {
  for (const chunk of chunks) {
    for (let written = 0; written < chunk.length; ) {
      written += whenReady("write the output", () => writeSync(descriptor, chunk, written));
    }
  }
}

/** @param {string} message for standard error */
export function complain(message) {
  try {
    writeAll(STDERR, [new TextEncoder().encode(`tailseal-js: ${message}\n`)]);
  } catch {
    // A broken stderr must not change the exit code.
  }
}
