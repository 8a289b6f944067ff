// Installs the package as the README says, in a new project outside the checkout, and uses it there.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import process from "node:process";
import { after, before, test } from "node:test";
import { CHECKOUT, PORT } from "../support.js";

const project = mkdtempSync(join(tmpdir(), "tailseal-js-user-"));
const installed = join(project, "node_modules/tailseal-js");
const env = {
  ...process.env,
  PATH: join(project, "node_modules/.bin") + delimiter + process.env.PATH,
  TAILSEAL: CHECKOUT,
  // The package must need no registry.
  npm_config_offline: "true",
  npm_config_cache: join(project, ".npm"),
};

/** The standard output of a command that has to succeed. */
function inProject(command, ...args) {
  const { status, stdout, stderr } = spawnSync(command, args, { cwd: project, env, encoding: "utf8" });
  assert.equal(status, 0, `${command} ${args.join(" ")}\n${stdout}${stderr}`);
  return stdout;
}

const runModule = (code) => inProject(process.execPath, "--input-type=module", "-e", code);

/** The code blocks of a document. A comment that starts with an arrow states a line of the output. */
function examplesIn(document) {
  const blocks = readFileSync(join(PORT, document), "utf8").matchAll(/^```(\w*)\n(.*?)^```$/gms);
  return Array.from(blocks, ([, language, code]) => ({
    language,
    code,
    output: Array.from(code.matchAll(/(?:\/\/|#) → (.*)$/gm), ([, line]) => `${line}\n`).join(""),
  }));
}

const [installation, ...examples] = [...examplesIn("README.md"), ...examplesIn("API.md")];

before(() => {
  writeFileSync(join(project, "package.json"), '{"private": true, "type": "module"}');
  inProject("sh", "-ec", installation.code);
});
after(() => rmSync(project, { recursive: true, force: true }));

test("the package holds the code, the types, the docs and the licence, and brings nothing with it", () => {
  assert.deepEqual(readdirSync(installed).sort(), ["API.md", "LICENSE", "README.md", "package.json", "src", "types"]);
  assert.deepEqual(readdirSync(join(project, "node_modules")).filter((name) => !name.startsWith(".")), ["tailseal-js"]);
  assert.deepEqual(readFileSync(join(installed, "LICENSE")), readFileSync(join(CHECKOUT, "LICENSE")));
});

for (const [index, { language, code, output }] of examples.entries()) {
  test(`example ${index + 1} in the docs prints what it says`, () => {
    assert.notEqual(output, "", "the example states no output");
    assert.equal(language === "js" ? runModule(code) : inProject("sh", "-ec", code), output);
  });
}

test("API.md names every export", () => {
  const manual = readFileSync(join(installed, "API.md"), "utf8");
  const names = JSON.parse(runModule('console.log(JSON.stringify(Object.keys(await import("tailseal-js"))))'));
  assert.deepEqual(names.filter((name) => !new RegExp(`\`(new )?${name}\\b`).test(manual)), []);
});

test("the library works where Node's crypto cannot be had", () => {
  const code = `delete process.getBuiltinModule;
    const { seal } = await import("tailseal-js");
    process.stdout.write(seal("abc"));`;
  assert.match(runModule(code), /sha256=ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad\n$/);
});

const NODE_TYPES = { types: ["node"], typeRoots: [join(PORT, "node_modules/@types")], lib: ["es2022"] };
for (const [name, setting, options] of [
  ["consumer", "Node's resolution", { module: "nodenext", types: [] }],
  ["consumer", "a bundler's resolution", { module: "esnext", moduleResolution: "bundler", types: [] }],
  ["node-consumer", "Node's types alone", { module: "nodenext", ...NODE_TYPES }],
]) {
  test(`a TypeScript program compiles and runs, with ${setting}`, () => {
    copyFileSync(join(PORT, "test/package", `${name}.ts`), join(project, `${name}.ts`));
    const compilerOptions = { strict: true, target: "es2022", ...options };
    writeFileSync(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions, files: [`${name}.ts`] }));
    inProject(join(PORT, "node_modules/.bin/tsc"));
    assert.equal(inProject(process.execPath, `${name}.js`), "all held\n");
  });
}
