// The roles split and join.
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MAX_BODY_BYTES } from "../body-store.js";
import { concat } from "../bytes.js";
import { PROBLEMS } from "../describe.js";
import { JoinError } from "../errors.js";
import { MAX_HEADER_BYTES } from "../header.js";
import { Joiner } from "../parts/join.js";
import { checkCap, splitLazily } from "../parts/split.js";
import { readChunks } from "../reader.js";
import { holdInput } from "./envelope.js";
import { complain, readFile } from "./stdio.js";

/** @import { Verdict } from "../../types/index.js" */
/** @import { Io } from "./stdio.js" */

const PART_NAME = /^part-[0-9]+\.tailseal$/;

/**
 * @param {Io} io
 * @param {number} maxBytes
 * @param {string} folder
 * @returns {Verdict}
 */
export function splitIntoParts(io, maxBytes, folder) {
  // Both refusals come before the input is read, since a pipe cannot be read twice.
  checkCap(maxBytes);
  mkdirSync(folder, { recursive: true });
  if (readdirSync(folder).some((name) => PART_NAME.test(name))) {
    throw new Error(`${folder} already holds parts, and two sets in one folder could not be joined`);
  }

  const { count, parts } = splitLazily(concat(holdInput(io)), maxBytes);
  const paths = [];
  try {
    for (const part of parts) {
      const number = String(paths.length + 1).padStart(String(count).length, "0");
      const path = join(folder, `part-${number}.tailseal`);
      paths.push(path);
      writeFileSync(path, part);
    }
  } catch (error) {
    // Half a set is of no use, and would make the next attempt refuse the folder.
    for (const path of paths) rmSync(path, { force: true });
    throw error;
  }
  return "intact";
}

/**
 * @param {Io} io
 * @param {string[]} paths
 */
export function joinParts(io, paths) {
  const joiner = new Joiner();
  for (const path of paths) {
    const { verdict, body } = readChunks(readFile(path), { keepBodyUpTo: MAX_HEADER_BYTES + MAX_BODY_BYTES });
    joiner.add(verdict, body && concat(body));
    if (joiner.heldBytes > MAX_BODY_BYTES) throw new RangeError(`the parts are over the limit of ${MAX_BODY_BYTES} bytes`);
  }
  const { report, slices } = joiner.finish();
  if (slices) {
    for (const { index, problem } of report.damaged) complain(`${paths[index]} ${PROBLEMS[problem]}, and was not needed`);
    io.write(slices);
  } else {
    complain(new JoinError(report, paths).message);
  }
  return report.verdict;
}
