// Starts the system's browsers: Chromium over its own protocol, and Firefox over WebDriver BiDi.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import process from "node:process";
import puppeteer from "puppeteer-core";

const PROGRAMS = { Chromium: ["chromium", "google-chrome"], Firefox: ["firefox-esr", "firefox"] };

export const BROWSERS = Object.keys(PROGRAMS);

export function findProgram(names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** Why to skip the tests that need one of these programs. In CI they run, and fail. */
export const skipWithout = (names) => !process.env.CI && !findProgram(names) && `not installed: ${names.join(" or ")}`;

export const skipWithoutBrowser = (name) => skipWithout(PROGRAMS[name]);

/** @param downloads the folder for what the browser saves */
export function launchBrowser(name, downloads) {
  const executablePath = findProgram(PROGRAMS[name]);
  if (!executablePath) throw new Error(`the page's tests need ${PROGRAMS[name].join(" or ")} on PATH`);
  if (name === "Chromium") {
    const downloadBehavior = downloads && { policy: "allow", downloadPath: downloads };
    return puppeteer.launch({ executablePath, downloadBehavior, args: ["--no-sandbox", "--disable-gpu", "--disable-quic", "--disable-component-update"] });
  }
  const extraPrefsFirefox = {
    "dom.events.testing.asyncClipboard": true,
    "browser.download.alwaysOpenPanel": false,
    ...(downloads && { "browser.download.folderList": 2, "browser.download.dir": downloads }),
  };
  return puppeteer.launch({ browser: "firefox", executablePath, extraPrefsFirefox });
}
