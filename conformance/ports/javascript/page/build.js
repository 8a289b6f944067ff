// Writes the page as one file. With --check, fails instead if the file is not what would be written.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { URL, fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { buildSync } from "esbuild";

const PORT = fileURLToPath(new URL("..", import.meta.url));

const readSource = (name) => readFileSync(join(PORT, "page/src", name), "utf8");
const policyHash = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

/** Not minified, so that whoever trusts the page with a message can read what it does. */
function bundle(entry, format) {
  const options = { absWorkingDir: PORT, entryPoints: [`page/src/${entry}`], bundle: true, format, target: "es2022" };
  const { text } = buildSync({ ...options, write: false }).outputFiles[0];
  if (/<!--|<\/script/i.test(text)) throw new Error(`${entry} has text that would break its <script> element`);
  return `\n${text}`;
}

function buildPage() {
  const script = bundle("main.js", "esm");
  const worker = bundle("worker/main.js", "iife");
  const style = `\n${readSource("page.css")}`;
  const policy = [
    "default-src 'none'",
    `script-src ${policyHash(script)}`,
    `style-src ${policyHash(style)}`,
    "worker-src blob:",
    // For the empty icon, without which a browser asks the server for one.
    "img-src data:",
    // These two do not fall back on default-src.
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types worker",
  ].join("; ");
  const fillings = { policy, style, script, worker };
  return readSource("page.html").replace(/\{\{(policy|style|script|worker)\}\}/g, (_, name) => fillings[name]);
}

const { values, positionals } = parseArgs({ options: { check: { type: "boolean" } }, allowPositionals: true });
const [path] = positionals;
if (positionals.length !== 1) {
  process.stderr.write("usage: node page/build.js [--check] PATH\n");
  process.exitCode = 2;
} else if (!values.check) {
  writeFileSync(path, buildPage());
} else if (!existsSync(path) || readFileSync(path, "utf8") !== buildPage()) {
  process.stderr.write(`${path} is stale: run "make page" in conformance/ports/javascript\n`);
  process.exitCode = 1;
}
