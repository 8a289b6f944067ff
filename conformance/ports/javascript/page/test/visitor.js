// Uses the committed page as a person does: by the real clipboard, keys, drags and downloads.
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { CHECKOUT } from "../../test/support.js";

export const PAGE_URL = pathToFileURL(join(CHECKOUT, "docs/tailseal.html")).href;

export class Visitor {
  /** Errors, breaches of the policy and requests for anything but the page. */
  complaints = [];

  static async arrive(browser, options = {}) {
    const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"], ...options });
    const visitor = new Visitor(await context.newPage());
    await visitor.page.goto(PAGE_URL);
    return visitor;
  }

  constructor(page) {
    this.page = page;
    page.on("pageerror", (error) => this.complaints.push(error.message));
    page.on("console", (message) => message.type() === "error" && this.complaints.push(message.text()));
    page.on("request", (request) => request.url() !== PAGE_URL && !/^(blob|data):/.test(request.url()) && this.complaints.push(request.url()));
  }

  leave() {
    return this.page.context().close();
  }

  /** What the page shows, once it has stopped working. */
  async result() {
    await this.page.waitForSelector('#result:not([data-state="busy"])', { state: "attached" });
    return this.page.evaluate(() => {
      const texts = (selector) => Array.from(document.querySelectorAll(selector), (element) => element.textContent);
      const values = texts("#facts dd");
      return {
        state: document.querySelector("#result").dataset.state,
        headline: texts("#headline")[0],
        summary: texts("#summary")[0],
        facts: Object.fromEntries(texts("#facts dt").map((label, index) => [label, values[index]])),
        notes: texts("#notes li").join("\n"),
        preview: texts("#preview")[0],
        offers: ["restore", "copy", "download"].filter((id) => document.getElementById(id).checkVisibility()),
      };
    });
  }

  /** @param file a path, or `{name, content}` */
  async choose(file) {
    const given = file.name ? { name: file.name, mimeType: "application/octet-stream", buffer: Buffer.from(file.content) } : file;
    await this.page.setInputFiles("#file", given);
    return this.result();
  }

  /** Pastes at the cursor. */
  async insert(text) {
    await this.page.evaluate((text) => navigator.clipboard.writeText(text), text);
    await this.page.keyboard.press("ControlOrMeta+V");
    return this.result();
  }

  /** Pastes over all that is in the text box. */
  async paste(text) {
    await this.page.focus("#text");
    await this.page.keyboard.press("ControlOrMeta+A");
    return this.insert(text);
  }

  /** Drags from outside the browser, which Playwright's own mouse cannot do. */
  async drop({ files = [], text }) {
    const session = await this.page.context().newCDPSession(this.page);
    const { x, y } = await this.page.locator("#text").boundingBox();
    const data = { files, items: text === undefined ? [] : [{ mimeType: "text/plain", data: text }], dragOperationsMask: 1 };
    await this.page.evaluate(() => {
      window.dropped = new Promise((resolve) => window.addEventListener("drop", () => resolve(), { once: true }));
    });
    for (const type of ["dragEnter", "dragOver", "drop"]) await session.send("Input.dispatchDragEvent", { type, x: x + 20, y: y + 20, data });
    await this.page.evaluate(() => window.dropped);
    await session.detach();
    return this.result();
  }

  async copied() {
    await this.page.press("#copy", "Enter");
    await this.page.getByText("Copied.").waitFor();
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  async downloaded() {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.page.press("#download", "Enter")]);
    return { name: download.suggestedFilename(), content: readFileSync(await download.path()) };
  }
}
