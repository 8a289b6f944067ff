// The long-lived adapter of spec/conformance.md: runs the command once for each request, in memory.
import { Buffer } from "node:buffer";

/** @import { Io } from "./stdio.js" */

const LF = 0x0a;

/**
 * @param {Io} runner
 * @param {(args: string[], io: Io) => number} run the command, which gives its exit code
 */
export function serve(runner, run) {
  const chunks = runner.read();
  let unread = Buffer.alloc(0);

  function hasMore() {
    if (unread.length === 0) unread = Buffer.from(chunks.next().value ?? []); // copied: reads reuse their buffer
    return unread.length > 0;
  }

  /** @param {number} most */
  function take(most) {
    if (!hasMore()) throw new Error("the input ends inside a request");
    const piece = unread.subarray(0, most);
    unread = unread.subarray(piece.length);
    return piece;
  }

  function readLine() {
    const bytes = [];
    for (let byte; (byte = take(1)[0]) !== LF; ) bytes.push(byte);
    return Buffer.from(bytes).toString();
  }

  runner.write([Buffer.from("TAILSEAL-ADAPTER/1\n")]);
  while (hasMore()) {
    const header = /^([0-9]+) ([0-9]+)$/.exec(readLine());
    if (!header) throw new Error("a request must start with two numbers");
    const args = Array.from({ length: Number(header[1]) }, readLine);
    const input = /** @type {Uint8Array[]} */ ([]);
    for (let left = Number(header[2]); left > 0; left -= input[input.length - 1].length) input.push(take(left));

    const written = /** @type {Uint8Array[]} */ ([]);
    const code = run(args, { read: () => input.values(), write: (pieces) => written.push(Buffer.concat(pieces)) });
    const output = Buffer.concat(written);
    runner.write([Buffer.from(`${code} ${output.length}\n`), output]);
  }
  return 0;
}
