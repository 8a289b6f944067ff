import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { test } from "node:test";
import { PortableSha256 } from "../src/sha256-portable.js";
import { hexDigest, updateHash } from "../src/sha256.js";
import { sha256Hex } from "./support.js";

test("the portable SHA-256 agrees with Node's at every length and split around its blocks", () => {
  const bytes = randomBytes(200);
  for (let length = 0; length <= bytes.length; length++) {
    const wanted = sha256Hex(bytes.subarray(0, length));
    for (let split = 0; split <= length; split++) {
      const hash = new PortableSha256();
      hash.update(bytes.subarray(0, split));
      hash.update(bytes.subarray(split, length));
      assert.equal(hexDigest(hash), wanted, `${split} of ${length}`);
    }
  }
});

test("the portable SHA-256 counts past 2^32 bits", () => {
  const zeros = new Uint8Array(2 ** 29 + 3);
  const hash = new PortableSha256();
  hash.update(zeros);
  assert.equal(hexDigest(hash), sha256Hex(zeros));
});

test("a chunk of 2 GiB reaches the hash in pieces that Node accepts", () => {
  const lengths = [];
  updateHash({ update: (bytes) => lengths.push(bytes.length) }, new Uint8Array(2 ** 31 + 1));
  assert.deepEqual(lengths, [2 ** 30, 2 ** 30, 1]);
});
