// The page's reasoning about line ends. It needs no browser, so it can be tried on many bodies here.
import assert from "node:assert/strict";
import { test } from "node:test";
import { weighLineEnds } from "../page/src/line-ends.js";
import { verify } from "../src/index.js";
import { envelope } from "./support.js";

const asTextBox = (text) => text.replace(/\r\n?/g, "\n");
const asWindowsClipboard = (text) => text.replace(/\r?\n/g, "\r\n");
const weigh = (text, lostCr = false) => weighLineEnds({ text, lostCr });

/** Every string of up to `length` letters, CRs and LFs. */
const bodiesUpTo = (length) => (length === 0 ? [""] : ["", ...bodiesUpTo(length - 1).flatMap((body) => [..."é\r\n"].map((next) => body + next))]);

const linesOf = (count, lineEndAt) => Array.from({ length: count }, (_, index) => `line ${index}.${lineEndAt(index)}`).join("");
const LONG_MIX = linesOf(60, (index) => ["\n", "\r", "\r\n"][index % 3]);

test("every short mix of line ends is restored exactly, after any rewriting", () => {
  const rewritings = [
    asTextBox,
    asWindowsClipboard,
    (text) => asWindowsClipboard(asTextBox(text)),
    (text) => text.replaceAll("\r", "\n"),
    (text) => text.replaceAll("\n", "\r\n"),
  ];
  for (const body of ["a\rb\nc", ...bodiesUpTo(5)]) {
    const sealed = envelope(body);
    assert.equal(weigh(asTextBox(sealed), true).restored, sealed, JSON.stringify(body));
    for (const text of rewritings.map((rewrite) => rewrite(sealed)).filter((text) => text.trim() !== sealed.trim())) {
      assert.equal(weigh(text).restored?.trim(), sealed.trim(), JSON.stringify(text));
    }
  }
});

test("one odd line end is found in a long body", () => {
  for (const [usual, odd] of [["\n", "\r"], ["\r", "\n"], ["\n", "\r\n"], ["\r\n", "\n"], ["\r\n", "\r"]]) {
    const sealed = envelope(linesOf(200, (index) => (index === 150 ? odd : usual)));
    assert.equal(weigh(asTextBox(sealed)).restored, sealed, JSON.stringify([usual, odd]));
  }
});

test("a body too large to search is still restored if it has one kind of line end", () => {
  for (const lineEnd of ["\r", "\r\n"]) {
    const sealed = envelope(`${"x".repeat(2 ** 20)}${lineEnd}`.repeat(17));
    assert.ok(weigh(asTextBox(sealed)).restored === sealed);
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

test("a mix that the search does not reach stays in doubt", () => {
  for (const body of [LONG_MIX, linesOf(60, (index) => (index % 2 ? "\r" : "\n")), `${linesOf(60, (index) => (index % 2 ? "\r" : "\n"))}x\r`]) {
    const sealed = envelope(body);
    const withLf = asTextBox(sealed);
    for (const text of [withLf, asWindowsClipboard(sealed)]) assert.deepEqual(weigh(text), { finding: "possible", withLf });
  }
});

test("a changed letter keeps its verdict in up to 13 line ends, and is in doubt beyond", () => {
  const changed = (count) => envelope(linesOf(count, () => "\n")).replace("line", "lime");
  for (const lostCr of [false, true]) {
    assert.equal(weigh(changed(13), lostCr).finding, "none");
    assert.equal(weigh(changed(14), lostCr).finding, "possible");
  }
});

test("a long body keeps its verdict if its length or its line ends rule rewriting out", () => {
  const sealed = envelope(linesOf(60, () => "\n"));
  for (const text of [sealed.replace("line", "lines"), sealed.replace(/line 1\..*line 20\./s, ""), envelope(LONG_MIX).replace("line", "lime")]) {
    assert.deepEqual(weigh(text), { finding: "none" });
  }
});

test("a rewritten text that is cut anywhere is truncated", () => {
  for (const body of ["a\rb\nc", "a\r\nb\r\nc\r"]) {
    const rewritten = asTextBox(envelope(body));
    for (let length = 1; length < rewritten.length - 1; length++) {
      const text = rewritten.slice(0, length);
      const { finding } = weigh(text);
      assert.ok(finding === "cut" || (finding === "none" && verify(text).verdict === "truncated"), JSON.stringify(text));
    }
  }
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
