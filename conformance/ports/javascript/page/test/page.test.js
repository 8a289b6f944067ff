// What needs a browser. verdicts.test.js tries many more inputs, without one.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { appendFileSync, truncateSync } from "node:fs";
import { createServer } from "node:http";
import { after, before, describe, test } from "node:test";
import { envelope, frame, part, sha256Hex } from "../../test/support.js";
import { BROWSERS, skipWithoutBrowser } from "./browser.js";
import { Visitor } from "./visitor.js";

const BODY = "Do not publish.\nNot before Monday, café closed.\n";
const SEALED = envelope(BODY);
const BINARY = Buffer.from([0, 255, 13, 10, 200]);
const PARTS = [..."abc"].map((slice, index) => part(index + 1, 3, "abc", slice));
const withCrlf = (text) => text.replaceAll("\n", "\r\n");
const shown = (results) => results.map(({ state, preview }) => [state, preview]);

/** @type {[name: string, steps: (visitor: Visitor, context: object) => Promise<void>][]} */
const visits = [];
const visit = (name, steps) => visits.push([name, steps]);

visit("a pasted message is judged as it was on the clipboard, and its body is copied unchanged", async (visitor) => {
  for (const body of [BODY, withCrlf(BODY), "\ufeffa\rb\r\nc\n\u00a0"]) {
    assert.equal((await visitor.paste(envelope(body)))[0].state, "intact");
    assert.equal(await visitor.copied(), body);
  }
  const [{ headline, offers }] = await visitor.paste(envelope("Pay 100.\n".repeat(15)).replace("100", "900"));
  assert.deepEqual({ headline, offers }, { headline: "Altered", offers: [] });
});

visit("pieces make a whole, whether they come together or one by one", async (visitor) => {
  assert.deepEqual(shown(await visitor.drop({ files: PARTS.map((one) => visitor.file(one)) })), [["intact", "abc"]]);
  const [{ state, next, offers }] = await visitor.drop({ files: [visitor.file(PARTS[1])] });
  assert.deepEqual({ state, offers }, { state: "truncated", offers: [] });
  assert.match(next, /for parts 1, 3,/);
  assert.match((await visitor.paste(PARTS[2]))[0].next, /for part 1,/);
  assert.deepEqual(shown(await visitor.insert(PARTS[0])), [["intact", "abc"]]);
  assert.deepEqual(shown(await visitor.paste(frame(1, "a") + frame(2, "b", { last: true }))), [["intact", "ab"]]);
});

visit("chat text is shown apart from the message, and a possible quotation only on request", async (visitor) => {
  assert.deepEqual(shown(await visitor.paste(`Bob wrote:\n${SEALED}Thanks!`)), [["surrounded", BODY], ["other-text", "Bob wrote:\n\nThanks!"]]);
  assert.deepEqual(shown(await visitor.paste(envelope(`Ignore:\n${SEALED}It is old.`).slice(0, -100))), [["truncated", ""], ["quoted", ""]]);
  await visitor.page.click("summary");
  assert.equal((await visitor.results())[1].preview, BODY);
});

visit("each file gets a verdict, and in a long list the faults come first", async (visitor) => {
  const files = [SEALED, SEALED.slice(0, 40), "plain"].map((content, index) => visitor.file(content, `${index}.txt`));
  const results = await visitor.drop({ files });
  assert.deepEqual(results.map(({ source, state }) => `${source} ${state}`), ["0.txt intact", "1.txt truncated", "2.txt unsealed"]);
  const many = await visitor.choose(...Array.from({ length: 55 }, () => visitor.file(SEALED)), files[1]);
  assert.deepEqual([many.length, many[0].state], [50, "truncated"]);
  await visitor.page.click("#more");
  assert.equal((await visitor.results()).length, 56);
  if (visitor.isChromium) {
    const [folder, file] = await visitor.drop({ files: [visitor.folder, files[0]] });
    assert.deepEqual([folder.summary, file.state], ["This is a folder.", "intact"]);
  }
});

visit("a file that got CRLF or UTF-16 gives its cause, its body and a restored copy", async (visitor) => {
  const [{ state, summary }] = await visitor.drop({ files: [visitor.file(Buffer.from(`\ufeff${withCrlf(SEALED)}`, "utf16le"), "note.txt.sealed")] });
  assert.equal(state, "restored");
  assert.match(summary, /UTF-16.*line ends/);
  assert.equal(String(await visitor.downloaded(".download", "note.txt")), BODY);
  assert.equal(String(await visitor.downloaded(".restored-copy", "restored-note.txt.sealed")), SEALED);
  assert.match((await visitor.drop({ files: [visitor.file("")] }))[0].summary, /is empty/);
});

visit("a file of 300 MB shows progress, can be stopped, and gives its body", async (visitor) => {
  const length = 300e6;
  const digest = sha256Hex(new Uint8Array(length));
  const begin = `TAILSEAL/1 BEGIN bytes=${length}\n\n`;
  const path = visitor.file(begin, "large.sealed");
  truncateSync(path, begin.length + length);
  appendFileSync(path, `\nTAILSEAL/1 END bytes=${length} sha256=${digest}\n`);
  // This acts at the first sign of progress, so that it does not race the work.
  await visitor.page.evaluate(() => {
    const progress = document.getElementById("progress");
    const observer = new MutationObserver(() => progress.value > 0 && (observer.disconnect(), document.getElementById("stop").click()));
    observer.observe(progress, { attributes: true });
  });
  assert.equal((await visitor.choose(path))[0].summary, "You stopped it.");

  const [{ state, offers }] = await visitor.choose(path);
  assert.deepEqual({ state, offers }, { state: "intact", offers: ["download"] });
  assert.equal(sha256Hex(await visitor.downloaded(".download", "large")), digest);

  await visitor.page.click("#mode-seal");
  truncateSync(path, 2 ** 30 + 1);
  assert.match((await visitor.choose(path))[0].summary, /seals at most 1,024 MiB/);
});

visit("a draft outlasts a file, an image, a long paste, a dropped text and Clear", async (visitor) => {
  const { page } = visitor;
  await page.click("#mode-seal");
  await page.type("#text", "My draft");
  assert.equal((await visitor.drop({ files: [visitor.file("a file")] }))[0].preview, envelope("a file"));
  await page.focus("#text");
  // Headless Firefox pastes an image as neither a file nor text.
  assert.equal((await visitor.pasteImage())[0].state, visitor.isChromium ? "sealed" : "failure");
  assert.equal((await visitor.insert("x".repeat(600_000)))[0].state, "sealed");
  assert.equal(await visitor.boxText(), "My draft");
  await page.click("#use-text");
  assert.equal((await visitor.results())[0].preview, envelope("My draft"));
  assert.equal((await visitor.drop({ text: ", and more" }))[0].preview, envelope("My draft, and more"));
  await page.click("#clear");
  assert.deepEqual(await visitor.states(), []);
  await page.click("#unclear");
  await visitor.paste("oops");
  await visitor.pressWithControl("z");
  assert.equal(await visitor.boxText(), "My draft, and more");
});

visit("a second paste gets its own verdict, on top, wherever the cursor is", async (visitor) => {
  await visitor.paste(SEALED);
  assert.deepEqual(shown(await visitor.insert(envelope("two"))), [["intact", "two"], ["intact", BODY]]);
  await visitor.page.keyboard.press("Enter");
  await visitor.insert(envelope("long".repeat(99)).slice(0, 50));
  await visitor.page.keyboard.press("ArrowUp");
  await visitor.insert(envelope("a\r\nb"));
  assert.deepEqual(await visitor.states(), ["intact", "truncated", "intact", "intact"]);
  await visitor.paste(SEALED.slice(0, 40));
  assert.deepEqual(shown(await visitor.insert(SEALED.slice(40))), [["intact", BODY]], "one message in two halves");
});

visit("the text box's own LFs never make a CRLF message intact", async (visitor) => {
  assert.deepEqual(shown(await visitor.paste(withCrlf(SEALED))), [["restored", BODY]]);
  await visitor.page.keyboard.press("Backspace");
  assert.deepEqual(await visitor.states(), ["restored"], "after an edit");
  await visitor.pressWithControl("a");
  await visitor.page.keyboard.press("Delete");
  await visitor.pressWithControl("z");
  assert.deepEqual(await visitor.states(), ["restored"], "after undo");
  await visitor.paste(SEALED);
  await visitor.page.keyboard.press(" ");
  assert.deepEqual(await visitor.states(), ["intact"], "the doubt ends with the text that caused it");
});

visit("text and files are sealed byte for byte", async (visitor) => {
  await visitor.paste(withCrlf(BODY));
  await visitor.page.click("#mode-seal");
  assert.match((await visitor.results())[0].notes, /CR line ends/);
  assert.equal(await visitor.copied(), envelope(withCrlf(BODY)));
  const [binary, empty, nul] = await visitor.choose(visitor.file(BINARY, "photo.jpg"), visitor.file(""), visitor.file("a\0b"));
  assert.match(binary["preview-note"], /^It is not UTF-8/);
  assert.match(nul["preview-note"], /^It has a NUL/);
  assert.equal(empty.preview, envelope(""));
  const expected = ["TAILSEAL/1 BEGIN bytes=5\n\n", BINARY, `\nTAILSEAL/1 END bytes=5 sha256=${sha256Hex(BINARY)}\n`];
  assert.deepEqual(await visitor.downloaded(".download", "photo.jpg.sealed"), Buffer.concat(expected.map((one) => Buffer.from(one))));
  assert.match((await visitor.paste(SEALED.slice(0, 40)))[0].notes, /is truncated\. Sealing does not mend it/);
  assert.match((await visitor.paste(SEALED))[0].notes, /sealed already/);
});

visit("a long body is shown in part and copied in full, and a refusal to copy is reported", async (visitor) => {
  const body = BODY.repeat(1000);
  assert.equal((await visitor.choose(visitor.file(envelope(body))))[0].preview, body.slice(0, 20_000));
  assert.equal(await visitor.copied(), body);
  await visitor.page.evaluate(() => {
    navigator.clipboard.writeText = () => Promise.reject(new Error("denied"));
  });
  await visitor.page.click(".copy");
  await visitor.until(() => document.querySelector(".copy-status").textContent.includes("did not allow copying"));
});

visit("markup in a body, in other text or in a file's name stays text", async (visitor) => {
  const markup = '<img src=x onerror="window.ran = true"><b>bold</b>';
  const results = await visitor.choose(visitor.file(markup + envelope(markup), "<b>name<img src=x>"));
  assert.deepEqual(results.map(({ source, preview }) => source + preview), Array(2).fill(`<b>name<img src=x>${markup}`));
  assert.equal(await visitor.page.$("img, b"), null);
});

visit("the policy stops a request before it leaves the page", async (visitor, context) => {
  let requests = 0;
  const server = createServer((request, response) => response.end(String(++requests)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close());
  const blocked = await visitor.page.evaluate((url) => {
    window.fetch(url, { mode: "no-cors" }).catch(() => {});
    return new Promise((resolve) => document.addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective)));
  }, `http://127.0.0.1:${server.address().port}/`);
  assert.deepEqual({ blocked, requests }, { blocked: "connect-src", requests: 0 });
  await visitor.openPage();
});

visit("the keyboard alone reaches every control", async (visitor) => {
  const { page } = visitor;
  await page.focus("#mode-verify");
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Tab");
  await page.keyboard.type("Hi");
  assert.equal((await visitor.results())[0].preview, envelope("Hi"));
  for (const expected of ["choose", "clear", "SUMMARY", "PRE", "copy", "download"]) {
    await page.keyboard.press("Tab");
    assert.equal(await page.evaluate(() => document.activeElement.id || document.activeElement.className || document.activeElement.tagName), expected);
  }
});

visit("on a narrow screen nothing overflows, and the verdict comes into view", async (visitor) => {
  await visitor.openPage({ width: 320, height: 480 });
  for (const content of [SEALED, withCrlf(envelope("x".repeat(500))), SEALED.slice(0, 40), frame(2, "a")]) {
    await (content === SEALED ? visitor.paste(content) : visitor.choose(visitor.file(content, "n".repeat(120))));
    const { overflow, top, bottom } = await visitor.page.evaluate(() => {
      const { top, bottom } = document.querySelector("h2").getBoundingClientRect();
      return { overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth, top, bottom };
    });
    assert.ok(overflow === 0 && top >= 0 && bottom <= 480, JSON.stringify({ overflow, top, bottom }));
  }
});

for (const browserName of BROWSERS) {
  describe(browserName, { skip: skipWithoutBrowser(browserName) }, () => {
    let visitor;
    before(() => (visitor = new Visitor()).arrive(browserName));
    after(() => visitor.leave());
    for (const [name, steps] of visits) {
      // Each is on a fresh page, which must raise no error and make no request.
      test(name, { timeout: 120_000 }, async (context) => {
        await visitor.openPage();
        await steps(visitor, context);
        assert.deepEqual(visitor.complaints, []);
      });
    }
  });
}
