#!/usr/bin/env node
import { createHash } from "node:crypto";
import process from "node:process";
import { BodyStore } from "./body-store.js";
import { Reader, seal } from "./index.js";
import { STDERR, STDOUT, readStdin, writeAll } from "./stdio.js";

const MAX_BODY_BYTES = 2 ** 30;
const EXIT_FAILURE = 1;
const EXIT_USAGE = 2;
const VERDICT_EXIT_CODES = { intact: 0, truncated: 20, altered: 21, unsealed: 22, unsupported: 23 };

/** @param {string} message */
function report(message) {
  try {
    writeAll(STDERR, [new TextEncoder().encode(`tailseal-js: ${message}\n`)]);
  } catch {
    // A broken stderr must not change the exit code.
  }
}

/** @param {{keepBodyUpTo?: number}} [options] */
function readEnvelope(options) {
  const reader = new Reader(createHash("sha256"), options);
  for (const chunk of readStdin()) {
    if (!reader.push(chunk)) break;
  }
  const { verdict, body = [] } = reader.end();
  if (verdict !== "intact") report(verdict);
  writeAll(STDOUT, body);
  return VERDICT_EXIT_CODES[verdict];
}

function writeEnvelope() {
  const body = new BodyStore(MAX_BODY_BYTES);
  for (const chunk of readStdin()) body.append(chunk);
  writeAll(STDOUT, seal(body.chunks(), createHash("sha256")));
  return 0;
}

const ROLES = new Map([
  ["verify", () => readEnvelope()],
  ["open", () => readEnvelope({ keepBodyUpTo: MAX_BODY_BYTES })],
  ["seal", writeEnvelope],
]);

/** @param {string[]} args */
function main(args) {
  const role = ROLES.get(args[0]);
  if (!role || args.length > 1) {
    report("usage: tailseal-js verify|open|seal < input");
    return EXIT_USAGE;
  }
  try {
    return role();
  } catch (error) {
    report(error.message);
    return EXIT_FAILURE;
  }
}

process.exitCode = main(process.argv.slice(2));
