import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { appendFileSync, truncateSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { bodyOf, envelope, frame, loadVectors, part, scratchFolder, sha256Hex } from "../../test/support.js";
import { launchBrowser } from "./browser.js";
import { Visitor } from "./visitor.js";

const BODY = "Do not publish.\nNot before Monday, café closed.\n";
const SEALED = envelope(BODY);
const CRLF_BODY = BODY.replaceAll("\n", "\r\n");
const BINARY = Buffer.from([0, 255, 13, 10, 200]);
const withCrlf = (text) => text.replaceAll("\n", "\r\n");
const withLf = (text) => text.replaceAll("\r\n", "\n");
const file = (content, name = "message") => ({ name, content });

let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser?.close());

/** A test on a fresh page, which must raise no error and make no request. */
function visit(name, steps, options) {
  test(name, async (context) => {
    const visitor = await Visitor.arrive(browser, options);
    context.after(() => visitor.leave());
    await steps(visitor, context);
    assert.deepEqual(visitor.complaints, []);
  });
}

function scratchFile(context, name, content) {
  const path = join(scratchFolder(context), name);
  writeFileSync(path, content);
  return path;
}

visit("every envelope vector, as a file, gets its verdict, and only an intact one is opened", async (visitor) => {
  // A download for each vector would be slow, so this looks at what the button would save.
  await visitor.page.evaluate(() => {
    const { createObjectURL } = URL;
    URL.createObjectURL = (blob) => createObjectURL((window.offered = blob));
  });
  const offeredDigest = () =>
    visitor.page.evaluate(async () => Array.from(new Uint8Array(await crypto.subtle.digest("SHA-256", await window.offered.arrayBuffer()))));

  for (const vector of loadVectors("envelope")) {
    const { id, path, expected } = vector;
    const { state, facts, offers, preview } = await visitor.choose(path);
    assert.equal(state, expected.verdict, id);
    assert.ok(facts.File.startsWith(`${vector.file} (`), id);
    if (state === "intact") {
      assert.equal(Number(facts.Received.replace(/\D/g, "")), expected.body_bytes, id);
      assert.equal(Buffer.from(await offeredDigest()).toString("hex"), sha256Hex(bodyOf(vector)), id);
    } else {
      assert.deepEqual({ offers, preview }, { offers: [], preview: "" }, id);
    }
  }
});

visit("a cut is shown with its counts and its place", async (visitor) => {
  for (const [content, Declared, Received, Cut] of [
    [SEALED.slice(0, 33), "49 bytes", "6 bytes", "after 33 bytes of the input, in the body"],
    [SEALED.slice(0, 85), "49 bytes", "49 bytes", "after 86 bytes of the input, in the end line"],
    [SEALED.slice(0, 12), "unknown, with no sound begin line", undefined, "after 12 bytes of the input, in the begin line"],
    [SEALED.replace("not ", ""), "49 bytes", "45 bytes", "somewhere in the middle, since an end line is there"],
    [envelope("a".repeat(2000)).replace(/a{1500}/, ""), "2,000 bytes", "500 bytes", "somewhere in the middle, since an end line is there"],
  ]) {
    const { facts } = await visitor.choose(file(content));
    assert.deepEqual([facts.Declared, facts.Received, facts.Cut], [Declared, Received, Cut]);
  }
});

visit("a part or a frame is not passed off as a whole message", async (visitor) => {
  for (const [content, state, headline] of [
    [part(2, 3, "abc", "b"), "piece", "Intact, but only part 2 of 3"],
    [part(1, 1, "abc", "abc"), "piece", "Intact: the only part of its set"],
    [frame(1, "a"), "piece", "Intact, but only frame 1 of a stream"],
    [frame(4, "a", { last: true }), "piece", "Intact, but only frame 4 of a stream"],
    [frame(1, "a", { last: true }), "piece", "Intact: the only frame of its stream"],
    [frame(1, "a") + frame(2, "b", { last: true }), "altered", "Altered, or a stream of several frames"],
  ]) {
    const result = await visitor.paste(content);
    assert.deepEqual([result.state, result.headline], [state, headline]);
  }
  await visitor.paste(withCrlf(part(2, 3, "abc", "b")));
  await visitor.page.click("#restore");
  assert.match((await visitor.result()).notes, /only part 2 of 3/);
});

visit("pasted text is judged as it was on the clipboard, and its body is copied unchanged", async (visitor) => {
  for (const body of [BODY, CRLF_BODY, "\ufeffa\rb\r\nc\n\u00a0"]) {
    assert.equal((await visitor.paste(envelope(body))).state, "intact");
    assert.equal(await visitor.copied(), body);
  }
  assert.equal((await visitor.paste(SEALED.replace("Monday", "Friday"))).state, "altered");
  assert.equal((await visitor.paste(SEALED.slice(0, 50))).state, "truncated");
});

visit("text that differs only in line ends is neither intact nor altered, and opens on request", async (visitor) => {
  for (const [text, body] of [
    [withCrlf(SEALED), BODY],
    [withLf(envelope(CRLF_BODY)), CRLF_BODY],
    [envelope("a\rb\nc").replaceAll("\r", "\n"), "a\rb\nc"],
    [envelope("a\rb\r\nc\nd").replace(/\r\n?/g, "\n"), "a\rb\r\nc\nd"],
  ]) {
    const { state, offers, preview } = await visitor.paste(text);
    assert.deepEqual({ state, offers, preview }, { state: "uncertain", offers: ["restore"], preview: "" });
    await visitor.page.press("#restore", "Enter");
    assert.equal((await visitor.result()).state, "restored");
    assert.equal(await visitor.copied(), body);
    assert.equal((await visitor.choose(file(text))).state, "altered", "a file's bytes leave no doubt");
  }
  for (const rewrite of [withLf, (text) => withCrlf(withLf(text))]) {
    const { state, offers, facts } = await visitor.paste(rewrite(envelope("a\r\nb\nc".repeat(30))));
    assert.deepEqual([state, offers, facts.Declared, facts.Received, facts.Cut], ["uncertain", [], "180 bytes", "150 bytes", undefined]);
  }
  assert.equal((await visitor.paste(withCrlf(SEALED.slice(0, 50)))).state, "truncated");
  assert.equal((await visitor.paste(withLf(envelope(CRLF_BODY)).slice(0, -20))).state, "truncated");
});

visit("the reason given for not showing a body is the true one", async (visitor) => {
  const noteOn = async (content) => {
    assert.deepEqual((await visitor.choose(file(content))).offers, ["download"]);
    return visitor.page.textContent("#preview-note");
  };
  assert.match(await noteOn(envelope("a\0b")), /^It has a NUL/);
  await visitor.page.check("#mode-seal");
  assert.match(await noteOn("a\0b"), /^It has a NUL/);
  assert.match(await noteOn(BINARY), /^It is not UTF-8/);
});

visit("the text box's own LFs never make a CRLF message intact", async (visitor) => {
  const { keyboard } = visitor.page;
  const stateAfter = async (...keys) => {
    for (const key of keys) await keyboard.press(key);
    return (await visitor.result()).state;
  };
  await visitor.paste(withCrlf(SEALED));
  assert.equal(await stateAfter("Space"), "uncertain", "after an edit");
  assert.equal(await stateAfter("ControlOrMeta+A", "Delete"), "idle");
  assert.equal(await stateAfter("ControlOrMeta+Z"), "uncertain", "after undo");

  await visitor.paste(SEALED.slice(0, 10));
  assert.equal((await visitor.insert(withCrlf(SEALED.slice(10)))).state, "uncertain", "after a paste in two halves");

  await stateAfter("ControlOrMeta+A", "Delete");
  await keyboard.insertText(withCrlf(SEALED));
  assert.equal(await stateAfter(), "uncertain", "from a keyboard that inserts text with no paste");

  await visitor.paste(SEALED);
  assert.equal(await stateAfter("Space"), "intact", "the doubt ends with the text that caused it");
  assert.equal(await stateAfter("x"), "altered");
});

visit("a dropped file or text is judged by its own bytes", async (visitor, context) => {
  assert.equal((await visitor.drop({ files: [scratchFile(context, "note.txt.tailseal", envelope(CRLF_BODY))] })).state, "intact");
  assert.deepEqual(await visitor.downloaded(), { name: "note.txt", content: Buffer.from(CRLF_BODY) });
  assert.equal((await visitor.drop({ files: [scratchFile(context, "crlf", withCrlf(SEALED))] })).state, "altered");
  assert.equal((await visitor.drop({ text: envelope(CRLF_BODY) })).state, "intact");
  assert.equal((await visitor.drop({ text: withCrlf(SEALED) })).state, "uncertain");
});

visit("a folder or several files get no verdict, and the one before does not stay", async (visitor, context) => {
  const path = scratchFile(context, "one", SEALED);
  for (const [files, reason] of [
    [[scratchFolder(context)], /is a folder/],
    [[path, scratchFile(context, "two", SEALED)], /2 files, and this page takes one at a time/],
  ]) {
    await visitor.choose(path);
    const { state, summary, offers } = await visitor.drop({ files });
    assert.deepEqual({ state, offers }, { state: "failure", offers: [] });
    assert.match(summary, reason);
  }
});

visit("text and files are sealed byte for byte", async (visitor) => {
  await visitor.paste(CRLF_BODY);
  await visitor.page.check("#mode-seal");
  assert.match((await visitor.result()).notes, /CR line ends/);
  assert.equal(await visitor.copied(), envelope(CRLF_BODY));

  assert.deepEqual((await visitor.choose(file(BINARY, "photo.jpg"))).offers, ["download"]);
  const { name, content } = await visitor.downloaded();
  assert.equal(name, "photo.jpg.tailseal");
  const endLine = `\nTAILSEAL/1 END bytes=5 sha256=${sha256Hex(BINARY)}\n`;
  assert.deepEqual(content, Buffer.concat([Buffer.from("TAILSEAL/1 BEGIN bytes=5\n\n"), BINARY, Buffer.from(endLine)]));

  assert.equal((await visitor.choose(file(""))).preview, envelope(""));
  assert.match((await visitor.paste(SEALED.slice(0, 40))).notes, /is truncated\. Sealing does not mend it/);
  assert.match((await visitor.paste(SEALED)).notes, /sealed already/);
});

visit("a long body is shown in part, and copied in full", async (visitor) => {
  const body = BODY.repeat(1000);
  assert.equal((await visitor.choose(file(envelope(body)))).preview, body.slice(0, 20_000));
  assert.equal(await visitor.copied(), body);
});

visit("a refusal to copy is reported", async (visitor) => {
  await visitor.choose(file(SEALED));
  await visitor.page.evaluate(() => {
    navigator.clipboard.writeText = () => Promise.reject(new Error("denied"));
  });
  await visitor.page.click("#copy");
  assert.match(await visitor.page.textContent("#copy-status"), /did not allow copying/);
});

visit("a file too large to hold is verified, but not opened or sealed, and can be interrupted", async (visitor, context) => {
  const length = 256 * 2 ** 20 + 1;
  const begin = `TAILSEAL/1 BEGIN bytes=${length}\n\n`;
  const path = scratchFile(context, "large", begin);
  truncateSync(path, begin.length + length);
  appendFileSync(path, `\nTAILSEAL/1 END bytes=${length} sha256=${sha256Hex(new Uint8Array(length))}\n`);
  visitor.page.setDefaultTimeout(120_000);

  const start = performance.now();
  const { state, offers, notes } = await visitor.choose(path);
  const timeToVerify = performance.now() - start;
  assert.deepEqual({ state, offers }, { state: "intact", offers: [] });
  assert.match(notes, /opens nothing over 256 MiB/);

  await visitor.page.setInputFiles("#file", path);
  await visitor.paste("plain");
  await visitor.page.waitForTimeout(timeToVerify);
  assert.equal((await visitor.result()).state, "unsealed", "the file's verdict does not come late");

  await visitor.page.check("#mode-seal");
  assert.match((await visitor.choose(path)).summary, /seals nothing over 256 MiB/);
});

visit("markup in a body or a file's name stays text", async (visitor) => {
  const markup = '<img src=x onerror="window.ran = true"><b>bold</b>';
  const name = "<b>name<img src=x>";
  const { preview, facts } = await visitor.choose(file(envelope(markup), name));
  assert.equal(preview, markup);
  assert.ok(facts.File.startsWith(name));
  assert.equal(await visitor.page.locator("img, b").count(), 0);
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
  await visitor.page.reload();
  visitor.complaints.length = 0;
});

visit("the keyboard alone reaches and works every control", async (visitor) => {
  const { page } = visitor;
  // Asked for early, since Playwright takes a moment to start intercepting the dialog.
  const chooser = page.waitForEvent("filechooser");
  async function tab() {
    await page.keyboard.press("Tab");
    return page.evaluate(() => document.activeElement.id);
  }
  assert.equal(await tab(), "mode-verify");
  await page.keyboard.press("ArrowRight");
  assert.equal(await tab(), "text");
  await page.keyboard.type("Hi");
  assert.equal((await visitor.result()).preview, envelope("Hi"));

  assert.equal(await tab(), "choose");
  await page.keyboard.press("Enter");
  await (await chooser).setFiles({ name: "note", mimeType: "text/plain", buffer: Buffer.from(BODY) });
  assert.equal((await visitor.result()).preview, SEALED);
  assert.deepEqual([await tab(), await tab(), await tab(), await tab()], ["clear", "preview", "copy", "download"]);
  await page.press("#clear", "Space");
  assert.equal((await visitor.result()).state, "idle");
});

visit(
  "on a narrow screen nothing overflows, and the verdict comes into view",
  async (visitor) => {
    for (const content of [envelope("x".repeat(500)), SEALED.slice(0, 40), frame(2, "a")]) {
      await visitor.choose(file(content, "n".repeat(120)));
      assert.equal(await visitor.page.evaluate(() => document.documentElement.scrollWidth), 320);
      const { y, height } = await visitor.page.locator("#headline").boundingBox();
      assert.ok(y >= 0 && y + height <= 480);
    }
  },
  { viewport: { width: 320, height: 480 } },
);
