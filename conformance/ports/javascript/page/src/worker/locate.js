// Finds the envelopes in a byte string, both sound and damaged, whatever stands around them.
import { DIGEST_DIGITS, endBeforeDigest } from "../../../src/format.js";
import { findBody } from "../../../src/open.js";
import { MAX_ENVELOPES, refuseAbove } from "../limits.js";
import { fromByteString } from "./byte-strings.js";

/**
 * @typedef {{start: number, end: number}} Span
 * @typedef {Span & {body: Uint8Array<ArrayBuffer>, digest: string}} Sound
 * @typedef {Span & {hasBegin: boolean, hasEnd: boolean, declared: number | null}} Broken it can enclose sound ones
 * @typedef {{text: string, sound: Sound[], broken: Broken[]}} Layout each list is in the text's order
 */

/** A begin line or an end line, even a damaged one, or the start of one at the end of the text. */
const MARK = /TAILSEAL\/(?:\d{0,9}[^\n]{0,8}?(BEGIN|END)(?:[^\n]{0,8}?bytes=(?:3D)?(\d{1,15})(?:[^\n]{0,8}?sha256=\w{0,66})?)?|(?=[^\n]{0,16}bytes=\d)|[1 BEGIN]{0,7}$)/g;
const SOUND_BEGIN = /TAILSEAL\/1 BEGIN bytes=(0|[1-9][0-9]{0,14})\n\n/y;
const LONGEST_BEGIN = 40;
/** Damaged envelopes that enclose each other would each be hashed, in quadratic time. */
const MAX_OVERLAPS = 16;

/**
 * @param {string} text
 * @returns {Layout}
 */
export function locate(text) {
  /** @type {Layout} */
  const layout = { text, sound: [], broken: [] };
  const { sound, broken } = layout;
  /** @type {Map<number | null, Broken>} the last begin line with each length that has no end line yet */
  const unended = new Map();
  let hashedBytes = 0;
  let lastEnd = 0;
  const marks = new RegExp(MARK);
  for (let mark; (mark = marks.exec(text)); ) {
    refuseAbove(sound.length + broken.length, MAX_ENVELOPES, "envelope");
    const { index: start } = mark;
    const declared = mark[2] === undefined ? null : Number(mark[2]);
    const last = broken.at(-1);
    const isLastOpen = last?.end === text.length && !last.hasEnd;
    const rest = `\n${text.slice(start, start + 80)}`;
    const mayReachHere = isLastOpen || start <= Number(last?.start) + LONGEST_BEGIN + (last?.declared ?? 0);
    if (last && !last.hasEnd && mayReachHere && endBeforeDigest(last.declared ?? 0).startsWith(rest)) {
      last.end = text.length; // The text ends within this envelope's own end line.
      break;
    }
    if (mark[1] === "END") {
      const begin = unended.get(declared) ?? (isLastOpen ? last : undefined);
      if (begin) {
        while (Number(broken.at(-1)?.start) > begin.start) unended.delete(broken.pop()?.declared ?? null);
        unended.delete(begin.declared);
        Object.assign(begin, { end: marks.lastIndex, hasEnd: true, declared: begin.declared ?? declared });
      } else {
        broken.push({ start: lastEnd, end: marks.lastIndex, hasBegin: false, hasEnd: true, declared });
      }
      lastEnd = marks.lastIndex;
      continue;
    }
    if (isLastOpen) last.end = start;
    const end = endOfEnvelope(text, start);
    if (end) {
      hashedBytes += end - start;
      if (hashedBytes > MAX_OVERLAPS * text.length) throw new RangeError(`More than ${MAX_OVERLAPS} damaged envelopes overlap in it.`);
      const body = /** @type {Uint8Array<ArrayBuffer> | undefined} */ (findBody(fromByteString(text.slice(start, end))).body);
      if (body) {
        sound.push({ start, end, body, digest: text.slice(end - DIGEST_DIGITS, end).toLowerCase() });
        lastEnd = marks.lastIndex = end;
        continue;
      }
    }
    const begun = { start, end: text.length, hasBegin: true, hasEnd: false, declared };
    broken.push(begun);
    unended.set(declared, begun);
  }
  return layout;
}

/**
 * @param {string} text
 * @param {number} start
 * @returns {number | undefined} where the envelope ends, if both of its lines are in their places
 */
function endOfEnvelope(text, start) {
  SOUND_BEGIN.lastIndex = start;
  const begin = SOUND_BEGIN.exec(text);
  if (!begin) return undefined;
  const bodyEnd = SOUND_BEGIN.lastIndex + Number(begin[1]);
  const endLine = endBeforeDigest(Number(begin[1]));
  return bodyEnd < text.length && text.startsWith(endLine, bodyEnd) ? bodyEnd + endLine.length + DIGEST_DIGITS : undefined;
}
