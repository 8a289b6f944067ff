#!/usr/bin/env node
// The command. Each role returns its verdict, or `intact` if it judges nothing and has succeeded.
// Only this file knows exit codes.
import process from "node:process";
import { serve } from "./cli/adapter.js";
import { USAGE, UsageError, chooseRole } from "./cli/roles.js";
import { complain, stdio } from "./cli/stdio.js";

const EXIT_FAILURE = 1;
const EXIT_USAGE = 2;
const VERDICT_EXIT_CODES = { intact: 0, truncated: 20, altered: 21, unsealed: 22, unsupported: 23 };

/**
 * @param {string[]} args
 * @param {import("./cli/stdio.js").Io} io
 * @returns {number} the exit code
 */
function run(args, io) {
  try {
    if (args.length === 1 && args[0] === "adapter") return serve(io, run);
    const role = chooseRole(args);
    return VERDICT_EXIT_CODES[role(io)];
  } catch (error) {
    if (error instanceof UsageError) {
      complain(`${error.message}\n${USAGE}`);
      return EXIT_USAGE;
    }
    complain(/** @type {Error} */ (error).message);
    return EXIT_FAILURE;
  }
}

process.exitCode = run(process.argv.slice(2), stdio);
