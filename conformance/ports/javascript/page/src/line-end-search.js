// Lists the bodies that a text box would turn into a given one.
//
// Each LF of the text was an LF, a CR or a CRLF, and a CR at the body's end can have been lost in the
// envelope's own LF. The declared length says how many CRs were dropped, but not where, and says
// nothing of lone CRs. So the list grows exponentially, and the likeliest bodies come first.

/**
 * @param {string} body with LF line ends
 * @returns {Generator<string>} the bodies with one kind of line end throughout, of whatever length
 */
export function* uniformBodies(body) {
  for (const lineEnd of ["\n", "\r\n", "\r"]) {
    const guess = body.replaceAll("\n", lineEnd);
    yield guess;
    yield `${guess}\r`;
  }
}

/**
 * @param {string} body with LF line ends
 * @param {number} shortBy how many bytes it lacks
 * @returns {Generator<string>} every body of the right length, those with the fewest odd line ends first
 */
export function* mixedBodies(body, shortBy) {
  const lines = body.split("\n");
  const places = Array.from({ length: lines.length - 1 }, (_, place) => place);
  for (let oddCount = 0; oddCount <= places.length; oddCount++) {
    for (const lastCr of ["", "\r"]) {
      const crlfCount = shortBy - lastCr.length;
      const singleCount = places.length - crlfCount;
      // The odd ones are the rarer of CRLFs and single characters, and among those the rarer of CRs and LFs.
      const oddSingles = oddCount - Math.min(crlfCount, singleCount);
      if (crlfCount < 0 || oddSingles < 0 || 2 * oddSingles > singleCount) continue;
      for (const crCount of new Set([oddSingles, singleCount - oddSingles])) {
        for (const crlfs of choices(places, crlfCount)) {
          const ends = places.map(() => "\n");
          for (const place of crlfs) ends[place] = "\r\n";
          const singles = places.filter((place) => ends[place] === "\n");
          for (const crs of choices(singles, crCount)) {
            const chosen = [...ends, lastCr];
            for (const place of crs) chosen[place] = "\r";
            yield lines.map((line, place) => line + chosen[place]).join("");
          }
        }
      }
    }
  }
}

/**
 * @param {number[]} items
 * @param {number} count from 0 to the number of items
 * @returns {Generator<number[]>} each way to choose that many
 */
function* choices(items, count) {
  const indexes = Array.from({ length: count }, (_, index) => index);
  for (;;) {
    yield indexes.map((index) => items[index]);
    let at = count - 1;
    while (at >= 0 && indexes[at] === items.length - count + at) at--;
    if (at < 0) return;
    for (let index = indexes[at] + 1; at < count; ) indexes[at++] = index++;
  }
}
