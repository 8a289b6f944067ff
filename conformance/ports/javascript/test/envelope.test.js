import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { Reader, seal } from "../src/index.js";

const BODY = "Do not publish.\n";
const DIGEST = "1b6fe5a4ac0aa4b97a0a99f0b04937daf292060472fe48d2e0475c290b996d75";
const BEFORE_DIGEST = `TAILSEAL/1 BEGIN bytes=16\n\n${BODY}\nTAILSEAL/1 END bytes=16 sha256=`;
const ENVELOPE = BEFORE_DIGEST + DIGEST;
const BOM = "\xef\xbb\xbf";

const EXAMPLES = {
  intact: [
    ENVELOPE,
    `${BOM} \t\r\n${BEFORE_DIGEST}${DIGEST.toUpperCase()}\r\n\t `,
    "TAILSEAL/1 BEGIN bytes=0\n\n\nTAILSEAL/1 END bytes=0 sha256=" +
      "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\n",
  ],
  truncated: [
    ...Array.from(BOM + ENVELOPE, (_, cut) => (BOM + ENVELOPE).slice(0, cut)),
    `${BEFORE_DIGEST}1b6F`,
    "TAILSEAL/1 BEGIN bytes=999999999999999\n\nDo not",
  ],
  altered: [
    `${BEFORE_DIGEST}1b6e`,
    `${ENVELOPE}0`,
    `\n${BOM}${ENVELOPE}`,
    "TAILSEAL/1 BEGIN bytes=\n",
    "TAILSEAL/1 BEGIN bytes=016",
    "TAILSEAL/1 BEGIN bytes=1000000000000000",
    "TAILSEAL/1 BEGIN bytes=16\r",
    "TAILSEAL/1.1",
    "see TAILSEAL/2",
    "\xef\xbbTAILSEAL/2",
    "TAILTAILSEAL/",
    "T\0A\0I\0L\0S\0E\0A\0L\0/",
  ],
  unsupported: ["TAILSEAL/12", `${BOM}\nTAILSEAL/01`],
  unsealed: [BODY, "TAILSEAL\n", "\xef\xbbTAIL", "TA\0I\0L\0S\0E\0A\0L\0/"],
};

const bytes = (text) => Buffer.from(text, "latin1");
const sha256 = () => createHash("sha256");

function read(chunks, options) {
  const reader = new Reader(sha256(), options);
  for (const chunk of chunks) reader.push(chunk);
  return reader.end();
}

for (const [verdict, inputs] of Object.entries(EXAMPLES)) {
  test(`${verdict}, wherever the input is split`, () => {
    for (const input of inputs) {
      const halves = Array.from(input, (_, at) => [input.slice(0, at), input.slice(at)]);
      for (const pieces of [[...input], ...halves]) {
        assert.deepEqual(read(pieces.map(bytes)), { verdict }, JSON.stringify(pieces));
      }
    }
  });
}

test("seal writes the one encoding", () => {
  assert.deepEqual(Buffer.concat(seal([bytes(BODY)], sha256())), bytes(`${ENVELOPE}\n`));
});

test("a long body that quotes envelopes comes back whole", () => {
  const chunks = Array(2000).fill(bytes(ENVELOPE));
  const { body } = read(seal(chunks, sha256()), { keepBodyUpTo: Infinity });
  assert.ok(Buffer.concat(body).equals(Buffer.concat(chunks)));
});

test("a body is withheld unless it is intact", () => {
  assert.deepEqual(read([bytes(`${ENVELOPE}\nx`)], { keepBodyUpTo: 16 }), { verdict: "altered" });
});

test("the limit counts body bytes that arrived, and passing it gives no verdict", () => {
  const reader = new Reader(sha256(), { keepBodyUpTo: 2 });
  reader.push(bytes("TAILSEAL/1 BEGIN bytes=16\n\nDo"));
  assert.throws(() => reader.push(bytes(" ")), RangeError);
  assert.throws(() => reader.end(), RangeError);
});
