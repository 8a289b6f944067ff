/**
 * How many bytes at the end are the start of a UTF-8 character whose rest is still to come. Bytes
 * that no continuation could make valid count as 0, so that binary data is not held back for them.
 * @param {Uint8Array} bytes
 * @returns {number} 0 to 3
 */
export function unfinishedCharacterBytes(bytes) {
  for (let count = 1; count <= Math.min(3, bytes.length); count++) {
    const at = bytes.length - count;
    if (isContinuation(bytes[at])) continue;
    const isSound = count === 1 || canFollow(bytes[at], bytes[at + 1]);
    return isSound && count < characterBytes(bytes[at]) ? count : 0;
  }
  return 0;
}

/** @param {number} byte */
const isContinuation = (byte) => (byte & 0xc0) === 0x80;

/** @param {number} first a character's first byte */
function characterBytes(first) {
  if (first < 0xc2 || first > 0xf4) return 1;
  if (first < 0xe0) return 2;
  return first < 0xf0 ? 3 : 4;
}

/**
 * RFC 3629, section 4: these rule out overlong forms, surrogates and code points past U+10FFFF.
 * @param {number} first
 * @param {number} second a continuation byte
 */
function canFollow(first, second) {
  if (first === 0xe0) return second >= 0xa0;
  if (first === 0xed) return second < 0xa0;
  if (first === 0xf0) return second >= 0x90;
  if (first === 0xf4) return second < 0x90;
  return true;
}
