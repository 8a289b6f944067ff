// Puts what was found about an envelope into words for a person.
import { PLACES, describeEnvelope } from "../../src/describe.js";
import { inBytes } from "./input.js";

/** @import { Piece } from "../../types/index.js" */
/** @import { Findings } from "./examine.js" */
/** @import { Fact, Result } from "./types.js" */

const ASK_AGAIN = "Do not act on it. Ask the sender for it again.";

export const TRUNCATED = /** @type {const} */ ({
  state: "truncated",
  headline: "Truncated",
  summary: `The message ends before it should. ${ASK_AGAIN}`,
});

/**
 * @param {Findings} findings
 * @returns {Result}
 */
export function describeVerdict(findings) {
  const { report, piece, bytesBetweenLines } = findings;
  const { verdict: state, declaredBytes, receivedBytes } = report;
  const facts = countsOf(findings);
  switch (state) {
    case "intact":
      if (piece) return { state: "piece", facts, ...describePiece(piece) };
      return { state, facts, headline: "Intact", summary: "All of the message arrived, unchanged." };
    case "truncated":
      return {
        ...TRUNCATED,
        facts,
        // The bar shows a lost tail, and would misplace a loss from the middle.
        share: declaredBytes && report.place === "body" && bytesBetweenLines === null ? receivedBytes / declaredBytes : undefined,
      };
    case "altered":
      if (piece?.kind === "frame") {
        const summary =
          "More follows an intact frame, so this could be a sound stream. This page judges one envelope. " +
          "For a stream, use the command tailseal-js verify --stream.";
        return { state, facts, headline: "Altered, or a stream of several frames", summary };
      }
      return { state, facts, headline: "Altered", summary: `Something changed it: ${describeEnvelope(report)}. ${ASK_AGAIN}` };
    case "unsealed":
      return { state, headline: "Unsealed", summary: "There is no trace of an envelope. It was never sealed, or it lost both ends." };
    case "unsupported":
      return { state, headline: "Unsupported", summary: "The envelope is of another version. This page reads only version 1." };
  }
}

/**
 * @param {Findings} findings
 * @returns {Fact[]}
 */
function countsOf({ report, bytesBetweenLines }) {
  const { verdict, declaredBytes, receivedBytes, offset, place } = report;
  /** @type {Fact[]} */
  const facts = [];
  if (declaredBytes === null) facts.push(["Declared", "unknown, with no sound begin line"]);
  else facts.push(["Declared", inBytes(declaredBytes)], ["Received", inBytes(bytesBetweenLines ?? receivedBytes)]);

  if (bytesBetweenLines !== null && bytesBetweenLines < Number(declaredBytes)) {
    facts.push(["Cut", "somewhere in the middle, since an end line is there"]);
  } else if (verdict === "truncated") {
    facts.push(["Cut", `after ${inBytes(offset)} of the input, ${PLACES[place]}`]);
  }
  return facts;
}

/** @param {Piece} piece */
function describePiece(piece) {
  if (piece.kind === "part") {
    const { number, count } = piece;
    const advice = count === 1 ? "The body still has the part's header." : "This is not the whole message.";
    return {
      headline: count === 1 ? "Intact: the only part of its set" : `Intact, but only part ${number} of ${count}`,
      summary: `${advice} To get the whole, give every part to the command tailseal-js join.`,
    };
  }
  const { number, last, id } = piece;
  const isOnly = last && number === 1;
  const advice = isOnly ? "The body still has the frame's header." : "This is not the whole message.";
  return {
    headline: isOnly ? "Intact: the only frame of its stream" : `Intact, but only frame ${number} of a stream`,
    summary: `${advice} To get the whole, give every frame of the stream ${id} to the command tailseal-js join --stream.`,
  };
}
