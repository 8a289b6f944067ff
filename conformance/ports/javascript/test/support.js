// What several test files need. Envelopes are built here without the library, so that a test does
// not compare the library with itself.
import { Buffer } from "node:buffer";
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { URL, fileURLToPath } from "node:url";

export const PORT = fileURLToPath(new URL("..", import.meta.url));
export const CHECKOUT = join(PORT, "../../..");
export const CLI = join(PORT, "src/cli.js");

export const sha256Hex = (data) => createHash("sha256").update(data).digest("hex");
export const textOf = (chunks) => Buffer.concat(chunks).toString();

/** The envelope of a string, with its final LF. */
export function envelope(body) {
  const length = Buffer.byteLength(body);
  return `TAILSEAL/1 BEGIN bytes=${length}\n\n${body}\nTAILSEAL/1 END bytes=${length} sha256=${sha256Hex(body)}\n`;
}

export const STREAM_ID = "5f0c2a9e41d7b368";

export const frame = (number, data, { last = false, id = STREAM_ID } = {}) =>
  envelope(`TAILSEAL-STREAM/1 id=${id} number=${number}${last ? " last" : ""}\n\n${data}`);

export const part = (number, count, whole, slice) =>
  envelope(
    `TAILSEAL-PART/1 number=${number} count=${count} bytes=${Buffer.byteLength(whole)} ` +
      `sha256=${sha256Hex(whole)}\n\n${slice}`,
  );

/** Runs the command to its end. */
export function run(args, input = "") {
  const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], { input, encoding: "utf8" });
  return { status, stdout, stderr };
}

/** A new folder that is removed when the test ends. */
export function scratchFolder(context) {
  const folder = mkdtempSync(join(tmpdir(), "tailseal-js-"));
  context.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A suite's manifest entries, each with the `path` and the `content` of its file. */
export function loadVectors(suite) {
  const folder = join(CHECKOUT, "vectors", suite);
  const { vectors } = JSON.parse(readFileSync(join(folder, "manifest.json"), "utf8"));
  if (vectors.length === 0) throw new Error(`the suite ${suite} has no vectors`);
  return vectors.map((vector) => {
    const path = join(folder, vector.file);
    return { ...vector, path, content: readFileSync(path) };
  });
}

/** The body that an intact envelope vector states. */
export const bodyOf = ({ content, expected }) => content.subarray(expected.body_offset).subarray(0, expected.body_bytes);

/** Decodes bytes as the JSON vectors write them. */
export function vectorBytes(value) {
  if (typeof value === "string") return Buffer.from(value);
  if (Array.isArray(value)) return Buffer.concat(value.map(vectorBytes));
  if ("base64" in value) return Buffer.from(value.base64, "base64");
  return Buffer.from(value.repeat.repeat(value.times));
}

/** A Web Stream of the chunks. It ends with `failure`, if one is given, and otherwise cleanly. */
export function streamOf(chunks, failure) {
  const waiting = [...chunks];
  function pull(controller) {
    if (waiting.length > 0) controller.enqueue(waiting.shift());
    else if (failure) controller.error(failure);
    else controller.close();
  }
  return new ReadableStream({ pull }, { highWaterMark: 0 });
}

/** The error that `action` throws. */
export function thrownBy(action) {
  try {
    action();
  } catch (error) {
    return error;
  }
  throw new Error("nothing was thrown");
}
