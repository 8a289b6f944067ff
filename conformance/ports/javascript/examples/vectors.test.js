// Runs the envelope vectors from a language's own tests, with no Python:
//
//     TAILSEAL_VECTORS=path/to/vectors node --test examples/vectors.test.js
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";

import { Reader, seal } from "../src/index.js"; // Your own go here.

const folder = join(process.env.TAILSEAL_VECTORS, "envelope");
const { vectors } = JSON.parse(readFileSync(join(folder, "manifest.json"), "utf8"));
assert.ok(vectors.length > 0);

for (const { id, file, sha256, roles, expected } of vectors) {
  test(id, () => {
    const input = readFileSync(join(folder, file));
    // If this fails, git or an editor has probably converted the file's line ends.
    assert.equal(createHash("sha256").update(input).digest("hex"), sha256);

    const reader = new Reader(createHash("sha256"), { keepBodyUpTo: input.length });
    reader.push(input);
    const { verdict, body } = reader.end();
    assert.equal(verdict, expected.verdict);
    if (verdict !== "intact") return assert.equal(body, undefined);

    const wanted = input.subarray(expected.body_offset).subarray(0, expected.body_bytes);
    assert.deepEqual(Buffer.concat(body), wanted);
    if (roles.includes("seal")) {
      assert.deepEqual(Buffer.concat([...seal([wanted], createHash("sha256"))]), input);
    }
  });
}
