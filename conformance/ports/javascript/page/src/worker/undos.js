// The kinds of damage that the page can undo. Each undo maps a byte string to a guess at what it was.
// A guess may well be wrong: only a digest proves one.
import { decode, encodeUtf8, fromByteString } from "./byte-strings.js";

/** @typedef {{cause: string, undo: (text: string) => string}} Undo */

export const LINE_ENDS = "Its line ends were rewritten.";
const ENCODING = "Its text was re-encoded.";
const ESCAPED = "It was escaped.";
const INSERTED = "Terminal codes or invisible characters were added.";
const SPACES = "Its spaces or empty lines were changed.";

const PORTION_BYTES = 2 ** 18;
const HIGH_BYTES = String.fromCharCode(...Array.from({ length: 128 }, (_, index) => 128 + index));
/** The characters that each code page has for the bytes from 128 on. */
const CODE_PAGES = [
  ...["windows-1252", "windows-1250", "windows-1251", "macintosh"].map((name) => decode(HIGH_BYTES, name)),
  HIGH_BYTES,
  // Code page 437, which browsers lack.
  "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u00a0",
];
/** @type {Record<string, string>} */
const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: " " };
/** @type {Record<string, string>} */
const BACKSLASHED = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f" };

/** @param {string} hex */
const characterOf = (hex) => String.fromCharCode(parseInt(hex, 16));

/**
 * Replaces in a few thousand lines at a time, since millions of matches at once take much memory.
 * @param {string} text
 * @param {RegExp} pattern
 * @param {string | ((...groups: string[]) => string)} replacement
 */
function replaceByLines(text, pattern, replacement) {
  const portions = [];
  for (let start = 0, end; start < text.length; start = end) {
    end = text.indexOf("\n", start + PORTION_BYTES) + 1 || text.length;
    portions.push(text.slice(start, end).replace(pattern, /** @type {string} */ (replacement)));
  }
  return portions.join("");
}

/**
 * @param {string} cause
 * @param {RegExp} pattern
 * @param {string | ((...groups: string[]) => string)} replacement
 * @returns {Undo}
 */
const replacing = (cause, pattern, replacement) => ({ cause, undo: (text) => replaceByLines(text, pattern, replacement) });

/**
 * @param {(text: string) => string} undo for a text that has more than ASCII
 * @returns {Undo}
 */
const recoding = (undo) => ({ cause: ENCODING, undo: (text) => (/[\x80-\xff]/.test(text) ? undo(text) : text) });

/** @type {Undo[]} the likeliest first */
export const UNDOS = [
  replacing(LINE_ENDS, /\r\n/g, "\n"),
  replacing(LINE_ENDS, /\r\n?/g, "\n"),
  { cause: LINE_ENDS, undo: (text) => withBodyLineEnds(text, "\r\n") },
  { cause: "Something was put before each line.", undo: withoutLinePrefix },
  replacing(ESCAPED, /(?:\\u[dD][89abAB][0-9a-fA-F]{2})?\\u[0-9a-fA-F]{4}|\\([nrtbf"'\\/])/g, (all, letter) =>
    letter ? (BACKSLASHED[letter] ?? letter) : encodeUtf8(all.replace(/\\u(.{4})/g, (_, hex) => characterOf(hex))),
  ),
  replacing(ESCAPED, /&(?:(amp|lt|gt|quot|apos|nbsp)|#(\d{1,6}|x[0-9a-fA-F]{1,5}));/g, (_, name, number) =>
    name ? ENTITIES[name] : encodeUtf8(String.fromCodePoint(Number(`0${number}`))),
  ),
  replacing(ESCAPED, /=(?:\r?\n|([0-9A-F]{2}))/g, (_, hex) => (hex ? characterOf(hex) : "")),
  replacing(ESCAPED, /%([0-9A-Fa-f]{2})/g, (_, hex) => characterOf(hex)),
  replacing(ESCAPED, /\\n|<br ?\/?>/g, "\n"),
  replacing(ESCAPED, /^>(?=From )/gm, ""),
  // eslint-disable-next-line no-control-regex -- a terminal code starts with ESC
  replacing(INSERTED, /\x1b\[[0-9;?]{0,40}[A-Za-z~]/g, ""),
  replacing(INSERTED, /\xe2\x80[\x8b\x8e\x8f]|\xe2\x81\xa0|\xef\xbb\xbf|\xc2\xad/g, ""),
  replacing(SPACES, /\xc2\xa0/g, " "),
  replacing(SPACES, /(?<![ \t])[ \t]+$/gm, ""),
  replacing(SPACES, /(TAILSEAL\/1 BEGIN bytes=\d+\n)(?!\n)/g, "$1\n"),
  replacing(SPACES, /\n\n/g, "\n"),
  ...CODE_PAGES.map((page) => recoding((text) => misreadAs(page, text))),
  recoding((text) => encodeUtf8(decode(text, "windows-1252"))),
  ...["NFC", "NFD"].map((form) => recoding((text) => encodeUtf8(decode(text).normalize(form)))),
  { cause: LINE_ENDS, undo: (text) => withBodyLineEnds(text, "\r") },
];

/**
 * Decodes UTF-16 or UTF-32, which hide an envelope's own lines.
 * @param {string} text
 * @returns {{cause: string, text: string} | undefined} unless it has no trace in those encodings
 */
export function fromWideEncoding(text) {
  if (text.includes("TAILSEAL/")) return undefined;
  for (const width of [2, 4]) {
    const at = text.indexOf([..."TAILSEAL/"].join("\0".repeat(width - 1)));
    if (at < 0) continue;
    const isLittleEndian = at % width === 0;
    const decoded = width === 2 ? decode(text, isLittleEndian ? "utf-16le" : "utf-16be") : decodeUtf32(text, isLittleEndian);
    return { cause: `It was saved as UTF-${8 * width}.`, text: encodeUtf8(decoded) };
  }
  return undefined;
}

/**
 * @param {string} text
 * @param {boolean} isLittleEndian
 */
function decodeUtf32(text, isLittleEndian) {
  const view = new DataView(fromByteString(text).buffer);
  const characters = Array.from({ length: text.length >> 2 }, (_, index) => view.getUint32(4 * index, isLittleEndian));
  return characters.map((code) => String.fromCodePoint(code > 0x10ffff ? 0xfffd : code)).join("");
}

/**
 * Undoes reading UTF-8 as a code page, and saving that as UTF-8.
 * @param {string} page
 * @param {string} text
 */
const misreadAs = (page, text) => decode(text).replace(/[\u0080-\uffff]/g, (character) => HIGH_BYTES[page.indexOf(character)] ?? "?");

/**
 * Gives each body other line ends, and leaves the envelope's own.
 * @param {string} text
 * @param {string} lineEnd
 */
function withBodyLineEnds(text, lineEnd) {
  const portions = text.split(/(TAILSEAL\/1 BEGIN bytes=\d+\n\n|\nTAILSEAL\/1 END )/);
  const isBody = (/** @type {number} */ index) => index % 2 === 0 && portions[index - 1]?.endsWith("\n\n");
  return portions.map((portion, index) => (isBody(index) ? replaceByLines(portion, /\n/g, lineEnd) : portion)).join("");
}

/**
 * Takes from each line what stands before the first end line. Numbers in it can differ from line to line.
 * @param {string} text
 */
function withoutLinePrefix(text) {
  const at = text.indexOf("TAILSEAL/1 END");
  const prefix = text.slice(text.lastIndexOf("\n", at) + 1, Math.max(at, 0));
  if (prefix === "" || prefix.length > 200) return text;
  const patternOf = (/** @type {string} */ literal) => literal.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/ *\d+/g, " {0,20}\\d{1,20}(?!\\d)");
  // An empty line often loses the spaces at the end of its prefix.
  return replaceByLines(text, new RegExp(`(?<=^|\n)(?:${patternOf(prefix)}|${patternOf(prefix.replace(/[ \t]+$/, ""))}(?=\r?\n))`, "g"), "");
}
