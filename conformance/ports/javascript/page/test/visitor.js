// Uses the committed page as a person does: by the real clipboard, keys, file chooser and downloads.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { CHECKOUT } from "../../test/support.js";
import { launchBrowser } from "./browser.js";

const PAGE_URL = pathToFileURL(join(CHECKOUT, "docs/tailseal.html")).href;

export class Visitor {
  /** Errors, breaches of the policy and requests for anything but the page. */
  complaints = [];
  folder = mkdtempSync(join(tmpdir(), "tailseal-page-"));
  #downloads = join(this.folder, "downloads");

  async arrive(browserName) {
    mkdirSync(this.#downloads);
    this.browser = await launchBrowser(browserName, this.#downloads);
    this.isChromium = browserName === "Chromium";
    const page = (this.page = await this.browser.newPage());
    if (this.isChromium) {
      const session = await this.browser.target().createCDPSession();
      await session.send("Browser.grantPermissions", { permissions: ["clipboardReadWrite", "clipboardSanitizedWrite"] });
    }
    page.on("pageerror", (error) => this.complaints.push(error.message));
    page.on("console", (message) => message.type() === "error" && this.complaints.push(message.text()));
    page.on("request", (request) => request.url() !== PAGE_URL && !/^(blob|data):/.test(request.url()) && this.complaints.push(request.url()));
  }

  async openPage(viewport = { width: 1000, height: 800 }) {
    await this.page.setViewport(viewport);
    await this.page.goto(PAGE_URL);
    this.complaints.length = 0;
  }

  async leave() {
    await this.browser?.close();
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** Writes a file, and returns its path. */
  file(content, name = "message") {
    const path = join(mkdtempSync(join(this.folder, "file-")), name);
    writeFileSync(path, content);
    return path;
  }

  until(condition) {
    return this.page.evaluate(`new Promise((resolve) => { const poll = () => ((${condition})() ? resolve() : setTimeout(poll, 5)); poll(); })`);
  }

  /** What the page shows, once it has stopped working. */
  async results() {
    await this.until(() => !document.querySelector('#results[aria-busy="true"], details[open][aria-busy="true"]'));
    return this.page.evaluate(() =>
      Array.from(document.querySelectorAll("article"), (article) => {
        const text = (selector) => article.querySelector(selector)?.textContent ?? "";
        return {
          state: article.dataset.state,
          ...Object.fromEntries(["source", "summary", "next", "preview-note"].map((name) => [name, text(`.${name}`)])),
          headline: text("h2"),
          notes: text("ul"),
          preview: text("pre"),
          offers: ["copy", "download", "restored-copy"].filter((name) => article.querySelector(`details[open] .${name}:not([hidden])`)),
        };
      }),
    );
  }

  async states() {
    return (await this.results()).map(({ state }) => state);
  }

  boxText() {
    return this.page.evaluate(() => document.getElementById("text").value);
  }

  async startChoosing(...paths) {
    await this.page.evaluate(() => {
      window.chosen = new Promise((resolve) => window.addEventListener("change", () => resolve(), { once: true }));
    });
    await (await this.page.$("#file")).uploadFile(...paths);
    await this.page.evaluate(() => window.chosen);
  }

  async choose(...paths) {
    await this.startChoosing(...paths);
    return this.results();
  }

  async pressWithControl(key) {
    await this.page.keyboard.down("Control");
    await this.page.keyboard.press(key);
    await this.page.keyboard.up("Control");
  }

  /** Pastes wherever the cursor is. */
  async insert(text) {
    await this.page.evaluate((text) => navigator.clipboard.writeText(text), text);
    await this.pressWithControl("v");
    return this.results();
  }

  /** Pastes over all that is in the text box. */
  async paste(text) {
    await this.page.focus("#text");
    await this.pressWithControl("a");
    return this.insert(text);
  }

  async pasteImage() {
    await this.page.evaluate(async () => {
      const image = await new Promise((resolve) => document.createElement("canvas").toBlob(resolve));
      await navigator.clipboard.write([new window.ClipboardItem({ "image/png": image })]);
    });
    await this.pressWithControl("v");
    return this.results();
  }

  /** Drags from outside the browser. WebDriver BiDi cannot, so Firefox gets the event that it would raise. */
  async drop({ files = [], text }) {
    if (this.isChromium) {
      const session = await this.page.createCDPSession();
      const data = { files, items: text === undefined ? [] : [{ mimeType: "text/plain", data: text }], dragOperationsMask: 1 };
      await this.page.evaluate(() => {
        window.dropped = new Promise((resolve) => window.addEventListener("drop", () => resolve(), { once: true }));
      });
      for (const type of ["dragEnter", "dragOver", "drop"]) await session.send("Input.dispatchDragEvent", { type, x: 100, y: 100, data });
      await this.page.evaluate(() => window.dropped);
      await session.detach();
    } else {
      const contents = files.map((path) => [path.split("/").at(-1), [...readFileSync(path)]]);
      await this.page.evaluate(
        (contents, text) => {
          const dataTransfer = new DataTransfer();
          for (const [name, bytes] of contents) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
          if (text) dataTransfer.setData("text/plain", text);
          document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
        },
        contents,
        text,
      );
    }
    return this.results();
  }

  async copied() {
    await this.page.click(".copy");
    await this.until(() => document.querySelector(".copy-status").textContent);
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  /** Presses a button, and returns the file that it saves under this name. */
  async downloaded(button, name) {
    const path = join(this.#downloads, name);
    await this.page.click(button);
    // A browser can make an empty file first, beside the one that it is writing.
    while (!existsSync(path) || readdirSync(this.#downloads).length > 1 || statSync(path).size === 0) await sleep(20);
    const content = readFileSync(path);
    rmSync(path);
    return content;
  }
}
