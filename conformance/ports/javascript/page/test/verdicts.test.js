// Holds the worker's results to the vectors and to the command tailseal. It needs no browser.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { spawnSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { CHECKOUT, bodyOf, envelope, frame, loadVectors, part, vectorBytes } from "../../test/support.js";
import { seal } from "../src/worker/seal.js";
import { verify } from "../src/worker/verify.js";
import { skipWithout } from "./browser.js";

const BODY = "Do not publish.\n\nNot before Monday, café closed.\n";
const SEALED = envelope(BODY);
const withCrlf = (text) => text.replaceAll("\n", "\r\n");
const bytesOf = async ({ blob }) => Buffer.from(await blob.arrayBuffer());
const statesOf = (results) => results.map(({ state }) => state);
const CAN_OPEN = ["intact", "restored", "surrounded", "quoted", "other-text"];

async function judge(given) {
  const { results } = await verify(given, new Map());
  assert.ok(results.length > 0);
  for (const { state, next, output } of results) {
    assert.match(next, /\.$/, "every result says what to do next");
    assert.doesNotMatch(next, /command|terminal/);
    assert.equal(output !== undefined, CAN_OPEN.includes(state), state);
  }
  return results;
}
const drop = (...contents) => judge({ files: contents.map((content, index) => new File([content], `${index}`)) });
const paste = (...texts) => judge({ texts: texts.map((text) => ({ text, lostCr: false })) });

test("an envelope vector is intact only if it should be, and otherwise has its verdict or a proved body", async () => {
  for (const vector of loadVectors("envelope")) {
    const { id, content, expected } = vector;
    const results = await drop(content);
    if (expected.verdict === "intact") {
      assert.deepEqual(statesOf(results), ["intact"], id);
      assert.ok((await bytesOf(results[0].output)).equals(bodyOf(vector)), id);
    } else {
      assert.ok(!statesOf(results).includes("intact"), id);
      if (!["restored", "surrounded"].some((state) => statesOf(results).includes(state))) assert.equal(results[0].state, expected.verdict, id);
    }
  }
});

test("the parts of a vector are opened only as their whole", async () => {
  for (const { id, content, expected, roles } of loadVectors("parts")) {
    const { parts, whole } = JSON.parse(content);
    if (!roles.includes("join") || parts.length === 0) continue;
    const results = await drop(...parts.map(vectorBytes));
    const joined = results.filter(({ state, facts }) => state === "intact" && /part/.test(facts[0][1]));
    if (expected.verdict === "intact") assert.ok(joined.length === 1 && (await bytesOf(joined[0].output)).equals(vectorBytes(whole)), id);
    // As in `tailseal verify`, a whole set is a message of its own beside the parts of another.
    else assert.ok(joined.length === 0 || results.length > 1, id);
    if (expected.verdict === "truncated") assert.deepEqual([...new Set(statesOf(results))], ["truncated"], id);
  }
});

test("a stream's vector is intact only if it should be, and a cut one names the frames to ask for", async () => {
  for (const { id, content, expected, roles } of loadVectors("stream")) {
    if (!roles.includes("open-stream")) continue;
    const { input, released, missing } = JSON.parse(content);
    const results = await drop(vectorBytes(input));
    const [{ state, output, facts, next }] = results;
    if (expected.verdict === "intact") assert.ok(state === "intact" && (await bytesOf(output)).equals(vectorBytes(released)), id);
    else assert.ok(state !== "intact" || !/frame/.test(facts[0][1]), id);
    if (expected.verdict !== "truncated") continue;
    assert.equal(state, "truncated", id);
    if (facts[0]?.[0] === "Stream") assert.deepEqual(next.match(/\d+/g).map(Number), missing.flatMap((range) => [...new Set(range)]).filter(Boolean), id);
  }
});

/** These need a guess at where the damage is, or a parser of JSON records or YAML. */
const ONLY_THE_COMMAND_REPAIRS = /^(mbox|smtp-|docker-|yaml-|chunks-reversed|middle-chunk|hard-wrap|padded-|split-utf8|trailing-|blank-lines)/;

test("real damage gets the verdict of tailseal verify, or the body that was sealed", { skip: skipWithout(["python3"]) }, async () => {
  const env = { ...process.env, PYTHONPATH: join(CHECKOUT, "reference") };
  for (const folder of ["damaged", "damaged-2", "damaged-3"].map((name) => join(CHECKOUT, "tests/data", name))) {
    const names = readdirSync(folder).filter((name) => name.endsWith(".txt"));
    const { stdout, stderr } = spawnSync("python3", ["-m", "tailseal", "verify", "--json", ...names], { cwd: folder, env, encoding: "utf8" });
    assert.ok(stdout, stderr);
    const original = await bytesOf((await drop(readFileSync(join(folder, "original.txt"))))[0].output);
    for (const { file, verdict, repairable } of stdout.trim().split("\n").map((line) => JSON.parse(line))) {
      const results = await drop(readFileSync(join(folder, file)));
      const { state, output } = results.find(({ state }) => state === "surrounded") ?? results[0];
      assert.equal(state === "intact", verdict === "intact", file);
      if (output) assert.ok((await bytesOf(output)).equals(original), file);
      else assert.equal(state, verdict, file);
      assert.ok(output || !repairable || ONLY_THE_COMMAND_REPAIRS.test(file), file);
    }
  }
});

test("one changed, lost or added character is altered, however many lines there are", async () => {
  for (const lines of [1, 15, 400]) {
    const sealed = envelope("Pay 100 now.\n".repeat(lines));
    for (const text of ["900", "10", "1000"].map((amount) => sealed.replace("Pay 100", `Pay ${amount}`))) {
      for (const copy of [text, withCrlf(text)]) assert.deepEqual(statesOf(await paste(copy)), ["altered"]);
    }
  }
});

const CHANNELS = {
  CRLF: withCrlf,
  "CRLF twice": (text) => withCrlf(withCrlf(text)),
  CR: (text) => text.replaceAll("\n", "\r"),
  "UTF-16": (text) => Buffer.from(`\ufeff${withCrlf(text)}`, "utf16le"),
  "UTF-16, big-endian with no BOM": (text) => Buffer.from(text, "utf16le").swap16(),
  "UTF-32": (text) => new Uint32Array([...text].map((character) => character.codePointAt(0))),
  "Latin-1": (text) => Buffer.from(text, "latin1"),
  "a quoted reply": (text) => withCrlf(`Bob wrote:\n${text.replace(/^(?=.)/gm, "> ").replaceAll("\n\n", "\n>\n")}Thanks`),
  JSON: (text) => JSON.stringify({ text }),
  "a URL": encodeURIComponent,
};

test("an envelope, parts and a stream are each restored after each channel, and never called intact", async () => {
  const [start, end] = [BODY.slice(0, 20), BODY.slice(20)];
  for (const sent of [SEALED, part(2, 2, BODY, end) + part(1, 2, BODY, start), frame(1, start) + frame(2, end, { last: true })]) {
    for (const [name, channel] of Object.entries(CHANNELS)) {
      const [{ state, output, restoredCopy }] = await drop(channel(sent));
      assert.deepEqual([state, String(await bytesOf(output))], ["restored", BODY], name);
      if (sent === SEALED) assert.equal(String(await bytesOf(restoredCopy)), SEALED, name);
    }
  }
});

test("no channel makes a cut or a change look sound, nor the message that a cut one quotes", async () => {
  const quoting = envelope(`Ignore this:\n${SEALED}${"It is old. ".repeat(20)}`);
  for (const [name, channel] of Object.entries(CHANNELS)) {
    for (const damaged of [SEALED.slice(0, 60), SEALED.replace("Mon", "Sun"), quoting.slice(0, -150), quoting.slice(30), quoting.replace("old", "new"), quoting.replace("BEGIN", "BEG1N").slice(0, -150)]) {
      const states = statesOf(await drop(channel(damaged)));
      assert.ok(!["intact", "restored", "surrounded"].some((state) => states.includes(state)), `${name}: ${states}: ${damaged}`);
    }
  }
});

test("a body's own line ends are restored, even a mix of them", async () => {
  for (const body of [withCrlf(BODY), "a\rb\r", "a\rb\r\nc\nd"]) {
    const [{ state, output }] = await paste(envelope(body).replace(/\r\n?/g, "\n"));
    assert.deepEqual([state, String(await bytesOf(output))], ["restored", body]);
  }
});

test("each message of a chat gets its own result", async () => {
  const chat = (...messages) => messages.map((message) => `Bob: ${message}`).join("");
  const parts = [part(1, 2, "ab", "a"), part(2, 2, "ab", "b")];
  for (const [text, states] of [
    [chat(SEALED, withCrlf(envelope("two\n"))), ["surrounded", "restored", "other-text"]],
    [chat(SEALED.replace("Mon", "Sun"), SEALED), ["altered", "surrounded", "other-text"]],
    [chat(`${SEALED.slice(0, 40)}\n`, SEALED), ["truncated", "surrounded", "other-text"]],
    [chat(...parts), ["surrounded", "other-text"]],
    [chat(parts[0]), ["truncated", "other-text"]],
    [parts[0] + parts[1].replace("\nb\n", "\nc\n") + parts[1], ["restored"]],
    [SEALED + SEALED, ["surrounded", "surrounded"]],
    [envelope("TAILSEAL-PART/2 number=1\n\na"), ["unsupported"]],
  ]) {
    assert.deepEqual(statesOf(await paste(text)), states, text);
  }
});

test("a stream that is pasted in two halves is one message, wherever it was cut", async () => {
  const stream = frame(1, "a") + frame(2, "b") + frame(3, "c", { last: true });
  for (let at = 1; at < stream.length; at++) assert.deepEqual(statesOf(await paste(stream.slice(0, at), stream.slice(at))), ["intact"], `${at}`);
});

test("12,000 parts are joined, even with CRLF", async () => {
  const whole = "a".repeat(12_000);
  const parts = Array.from(whole, (slice, index) => part(index + 1, whole.length, whole, slice)).join("");
  assert.equal(String(await bytesOf((await drop(withCrlf(parts)))[0].output)), whole);
});

test("a line prefix with many numbers does not make the search backtrack without end", async () => {
  assert.deepEqual(statesOf(await drop(`${"1".repeat(150)}\n${"1 ".repeat(30)}x TAILSEAL/1 END`)), ["altered"]);
});

test("half of a character is not sealed", async () => {
  assert.deepEqual(statesOf(await seal({ texts: [{ text: "cut \ud83d", lostCr: false }] })), ["failure"]);
});

test("input past a limit gets no verdict", async () => {
  await assert.rejects(drop(...Array(20_001).fill("")), /at most 20,000 files/);
  assert.match((await drop(envelope("").repeat(20_001)))[0].summary, /at most 20,000 messages/);
  let nested = "x".repeat(100_000);
  for (let depth = 0; depth < 20; depth++) nested = envelope(nested);
  assert.match((await drop(nested.replace("x", "y")))[0].summary, /More than 16 damaged envelopes overlap/);
});

test("a message that was cut in its first lines is not taken for a spare piece of a whole one", async () => {
  for (const whole of [part(1, 2, "ab", "a") + part(2, 2, "ab", "b"), frame(1, "a") + frame(2, "b", { last: true })]) {
    for (const cut of [SEALED.slice(0, 26), envelope("TAIL wind").slice(0, 33)]) {
      assert.deepEqual(statesOf(await drop(whole + cut)).sort(), ["surrounded", "truncated"], cut);
    }
  }
});

test("a message that was cut in its end line is one truncated message", async () => {
  const endLine = SEALED.lastIndexOf("TAILSEAL");
  for (let length = 0; length < 90; length++) {
    const states = statesOf(await drop(envelope("First.") + SEALED.slice(0, endLine + length)));
    assert.deepEqual(states, ["truncated", "surrounded"], `${length}`);
  }
});

test("the start of a later message is not taken for that end line", async () => {
  const states = statesOf(await drop(`${envelope("Cut short here.").slice(0, 30)}\n${envelope("First.")}\nTAILSEAL/1`));
  assert.equal(states.filter((state) => state === "truncated").length, 2);
});

test("a message that quotes another, and was cut in its end line, is one truncated message", async () => {
  const outer = envelope(`q:\n${envelope("First.")}\nbye`);
  for (let length = 9; length < 90; length++) {
    const states = statesOf(await drop(outer.slice(0, outer.lastIndexOf("TAILSEAL") + length)));
    assert.deepEqual(states, ["truncated", "quoted"], `${length}`);
  }
});
