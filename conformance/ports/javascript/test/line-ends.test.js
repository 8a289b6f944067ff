// The page's reasoning about line ends. It needs no browser, so it can be tried on many bodies here.
import assert from "node:assert/strict";
import { test } from "node:test";
import { weighLineEnds } from "../page/src/line-ends.js";
import { envelope } from "./support.js";

const asTextBox = (text) => text.replace(/\r\n?/g, "\n");
const asWindowsClipboard = (text) => text.replace(/\r?\n/g, "\r\n");
const weigh = (text, lostCr = false) => weighLineEnds({ text, lostCr });

/** Every string of up to `length` letters, CRs and LFs. */
const bodiesUpTo = (length) => (length === 0 ? [""] : ["", ...bodiesUpTo(length - 1).flatMap((body) => [..."é\r\n"].map((next) => body + next))]);

test("no sound message that was pasted and then edited is called damaged", () => {
  for (const body of bodiesUpTo(6)) {
    const sealed = envelope(body);
    const { finding, restored } = weigh(asTextBox(sealed), true);
    assert.ok(finding === "possible" || restored === sealed, JSON.stringify(body));
  }
});

test("a body with one kind of line end is restored exactly, after either rewriting", () => {
  for (const body of ["a", "a\nb\n", "a\r\nb\r\n", "a\rb\r", "a\rb", "a\r"]) {
    const sealed = envelope(body);
    assert.deepEqual(weigh(sealed), { finding: "none" });
    for (const text of [asTextBox(sealed), asWindowsClipboard(sealed)].filter((text) => text !== sealed)) {
      assert.deepEqual(weigh(text), { finding: "restorable", restored: sealed }, JSON.stringify(text));
    }
  }
});

test("a mix of LF and CRLF that was rewritten stays in doubt", () => {
  const sealed = envelope("a\r\nb\nc\r\n");
  const withLf = asTextBox(sealed);
  for (const text of [withLf, asWindowsClipboard(sealed)]) assert.deepEqual(weigh(text), { finding: "possible", withLf });
});

test("damage that line ends cannot explain keeps its verdict", () => {
  const sealed = envelope("one two\nthree\n");
  for (const text of [
    sealed.replace("two", "ten"),
    sealed.replace("two", "twenty"),
    sealed.replace("two", ""),
    sealed.slice(0, 35),
    `${sealed}PS`,
    "plain\r\ntext\r\n",
    // Both kinds of line end are still there, so nothing has rewritten them all.
    envelope("one\r\ntwo\r\n").replace("two", "to"),
  ]) {
    assert.deepEqual(weigh(text), { finding: "none" }, JSON.stringify(text));
  }
});

test("a clipboard's CRLF does not hide other damage", () => {
  const sealed = envelope("one two\nthree\n");
  for (const withLf of [sealed.slice(0, 27), sealed.slice(0, 37), sealed.replace("two", "ten")]) {
    assert.deepEqual(weigh(asWindowsClipboard(withLf)), { finding: "also-damaged", withLf });
  }
});
