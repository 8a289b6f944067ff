import { toBytes } from "./bytes.js";
import { parsePart } from "./parts/format.js";
import { parseFrame } from "./stream/format.js";

/** @import { Data, Piece } from "../types/index.js" */

/**
 * A part or a frame is an intact envelope too, so a receiver needs a way to tell it from a whole message.
 * @param {Data} body of an intact envelope
 * @returns {Piece | null}
 */
export function pieceOf(body) {
  const bytes = toBytes(body, "the body");
  const part = parsePart(bytes);
  if (part) return { kind: "part", number: part.number, count: part.count };
  const frame = parseFrame(bytes);
  return frame ? { kind: "frame", number: frame.number, id: frame.id, last: frame.last } : null;
}
