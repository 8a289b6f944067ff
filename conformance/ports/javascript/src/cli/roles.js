// Turns the command's arguments into the role to run.
import { parseArgs } from "node:util";
import { ascii } from "../format.js";
import { isStreamId } from "../stream/format.js";
import { openEnvelope, sealEnvelope, verifyEnvelope } from "./envelope.js";
import { joinParts, splitIntoParts } from "./parts.js";
import { joinStream, openStream, sealStream, verifyStream } from "./stream.js";

/** @import { Verdict } from "../../types/index.js" */
/** @import { Io } from "./stdio.js" */
/** @typedef {(io: Io) => Verdict} Role */

export const USAGE = `usage: tailseal-js verify|open|seal [--stream] < input
       tailseal-js split --max-bytes N -o DIR < input
       tailseal-js join PATH...
       tailseal-js join --stream [--id ID] PATH...
       tailseal-js adapter
exit codes: 0 intact, 20 truncated, 21 altered, 22 unsealed, 23 unsupported, 1 failure, 2 wrong usage`;

export class UsageError extends Error {}

const PIPE_ROLES = {
  verify: { envelope: verifyEnvelope, stream: verifyStream },
  open: { envelope: openEnvelope, stream: openStream },
  seal: { envelope: sealEnvelope, stream: sealStream },
};

/**
 * @param {string[]} args
 * @returns {Role}
 * @throws {UsageError}
 */
export function chooseRole([command, ...args]) {
  switch (command) {
    case "verify":
    case "open":
    case "seal": {
      const { values } = parse({ args, options: { stream: { type: "boolean" } } });
      return PIPE_ROLES[command][values.stream ? "stream" : "envelope"];
    }
    case "split":
      return chooseSplit(args);
    case "join":
      return chooseJoin(args);
    case "--help":
      return showUsage;
    default:
      throw new UsageError(command === undefined ? "no command was given" : `there is no command ${command}`);
  }
}

/**
 * @param {Io} io
 * @returns {Verdict}
 */
function showUsage(io) {
  io.write([ascii(`${USAGE}\n`)]);
  return "intact";
}

/**
 * @param {string[]} args
 * @returns {Role}
 */
function chooseSplit(args) {
  const { values } = parse({ args, options: { "max-bytes": { type: "string" }, output: { type: "string", short: "o" } } });
  const { "max-bytes": maxBytes = "", output } = values;
  if (!/^[0-9]{1,15}$/.test(maxBytes)) throw new UsageError("split needs --max-bytes, with a whole number");
  if (!output) throw new UsageError("split needs -o, with a folder");
  return (io) => splitIntoParts(io, Number(maxBytes), output);
}

/**
 * @param {string[]} args
 * @returns {Role}
 */
function chooseJoin(args) {
  const { values, positionals: paths } = parse({
    args,
    options: { stream: { type: "boolean" }, id: { type: "string" } },
    allowPositionals: true,
  });
  const { stream, id } = values;
  if (id !== undefined && !stream) throw new UsageError("--id needs --stream");
  if (id !== undefined && !isStreamId(id)) throw new UsageError("--id needs 16 lower-case hexadecimal digits");
  if (paths.length === 0) throw new UsageError("join needs at least one path");
  return stream ? (io) => joinStream(io, paths, id) : (io) => joinParts(io, paths);
}

/**
 * @template {import("node:util").ParseArgsConfig} Config
 * @param {Config} config
 */
function parse(config) {
  try {
    return parseArgs(config);
  } catch (cause) {
    throw new UsageError(/** @type {Error} */ (cause).message, { cause });
  }
}
