// The page uses a bundle of part of the library. This loads all of src/ as it is, as the README promises.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { PORT, envelope } from "../../test/support.js";
import { launchBrowser, skipWithoutBrowser } from "./browser.js";

function serveSource({ url }, response) {
  const isModule = /^\/src\/[\w/-]+\.js$/.test(url);
  response.setHeader("content-type", isModule ? "text/javascript" : "text/html");
  response.end(isModule ? readFileSync(join(PORT, url)) : "<!doctype html>");
}

async function useLibrary(text) {
  const { createOpenStream, createSealStream, join, open, seal, split } = await import("/src/index.js");
  const frames = new Blob([text]).stream().pipeThrough(createSealStream());
  const cutStream = new Blob(["TAILSEAL/1 BEG"]).stream().pipeThrough(createOpenStream());
  return {
    sealed: seal(text),
    opened: open(seal(text)),
    joined: join(split(text, { maxBytes: 400 }).reverse()),
    streamed: await new window.Response(frames.pipeThrough(createOpenStream())).text(),
    cut: await cutStream.getReader().read().catch((error) => error.verdict),
  };
}

test("a browser runs envelopes, parts and streams from the source files", { skip: skipWithoutBrowser("Chromium") }, async (context) => {
  const browser = await launchBrowser("Chromium");
  context.after(() => browser.close());
  const server = createServer(serveSource);
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close());

  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  const text = "héllo 😀\r\n".repeat(100);
  assert.deepEqual(await page.evaluate(useLibrary, text), { sealed: envelope(text), opened: text, joined: text, streamed: text, cut: "truncated" });
});
