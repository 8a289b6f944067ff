// A byte string has one character, from U+0000 to U+00FF, for each byte. Patterns can search it,
// and unlike decoded text it keeps every byte of a binary body.

const STEP = 8192;

/** @param {Uint8Array} bytes */
export function toByteString(bytes) {
  const portions = [];
  for (let at = 0; at < bytes.length; at += STEP) portions.push(Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + STEP)));
  return portions.join("");
}

/** @param {string} byteString */
export function fromByteString(byteString) {
  const bytes = new Uint8Array(byteString.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = byteString.charCodeAt(at);
  return bytes;
}

/** @param {string} text */
export const encodeUtf8 = (text) => toByteString(new TextEncoder().encode(text));

/**
 * @param {string} byteString
 * @param {string} encoding
 */
export const decode = (byteString, encoding = "utf-8") => new TextDecoder(encoding).decode(fromByteString(byteString));
