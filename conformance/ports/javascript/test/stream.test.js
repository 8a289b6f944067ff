import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { performance } from "node:perf_hooks";
import { test } from "node:test";
import { StreamReader, StreamReceiver, StreamWriter, open, pieceOf } from "../src/index.js";
import { TEXT, testEntryPoints } from "./data-kinds.js";
import { STREAM_ID, envelope, frame, part, textOf } from "./support.js";

const MIB = 2 ** 20;
const LAST = { last: true };
const dataOf = (sealed) => Buffer.from(open(sealed)).toString().replace(/^.*\n\n/, "");

function readPipe(chunks, options) {
  const released = [];
  const reader = new StreamReader((data) => released.push(data), options);
  for (const chunk of chunks) reader.push(chunk);
  return { ...reader.end(), text: textOf(released) };
}

const ONLY_FRAME = { input: frame(1, TEXT, LAST), wanted: TEXT };
testEntryPoints([
  { name: "StreamWriter", input: TEXT, wanted: [TEXT], call: (data) => new StreamWriter().write(data).map(dataOf) },
  { name: "StreamReader", ...ONLY_FRAME, call: (data) => readPipe([data]).text },
  { name: "receive", ...ONLY_FRAME, call: (data) => textOf(new StreamReceiver().receive(data).released), takesMessages: true },
  { name: "receiveChunks", ...ONLY_FRAME, call: (data) => textOf(new StreamReceiver().receiveChunks([data]).released) },
  { name: "pieceOf", input: open(part(1, 2, "é", "")), wanted: "part", call: (data) => pieceOf(data).kind },
]);

test("a writer numbers its frames, and marks the last only at end", () => {
  const writer = new StreamWriter();
  const { id } = writer;
  const frames = [...writer.write("Do not "), ...writer.write(""), writer.heartbeat(), ...writer.write("publish."), writer.end()];
  assert.equal(textOf(frames), frame(1, "Do not ", { id }) + frame(2, "", { id }) + frame(3, "publish.", { id }) + frame(4, "", { id, last: true }));
  assert.notEqual(new StreamWriter().id, id);
  assert.throws(() => writer.write("more"), /the stream has ended/);
  assert.throws(() => writer.end(), /the stream has ended/);
});

test("a writer holds back only the start of a character, in memory of its own", () => {
  const writer = new StreamWriter();
  const buffer = new Uint8Array(1);
  const written = Array.from(Buffer.from("a😀"), (byte) => writer.write(buffer.fill(byte)).map(dataOf));
  assert.deepEqual(written, [["a"], [], [], [], ["😀"]]);
  assert.equal(writer.write(Uint8Array.of(0xed, 0xa0)).length, 1, "bytes that start no character go at once");
  assert.deepEqual(writer.write(Uint8Array.of(0xc3)), []);
  assert.equal(open(writer.end()).at(-1), 0xc3);
});

test("a writer cuts long data at 1 MiB, between characters", () => {
  const sizes = new StreamWriter().write("€".repeat(MIB)).map((sealed) => Buffer.byteLength(dataOf(sealed)));
  assert.deepEqual(sizes, [MIB - 1, MIB - 1, MIB - 1, 3]);
});

test("a writer that refused a chunk cannot finish its stream", () => {
  const writer = new StreamWriter();
  assert.throws(() => writer.write(7), TypeError);
  assert.throws(() => writer.end(), /not number/);
});

test("a reader releases at the last digit of the digest, in memory of its own", () => {
  const released = [];
  const reader = new StreamReader((data) => released.push(data));
  const chunk = Buffer.from(frame(1, "one").trimEnd());
  reader.push(chunk);
  chunk.fill(0);
  assert.equal(textOf(released), "one");
});

test("a reader reports what is missing, and where the fault starts", () => {
  const sound = frame(1, "one") + frame(4, "four");
  assert.deepEqual(readPipe([sound, frame(2, "two").slice(0, 50)]), {
    verdict: "truncated",
    id: STREAM_ID,
    releasedBytes: 3,
    releasedFrames: 1,
    heldFrames: 1,
    lastNumber: null,
    missing: [[2, 3], [5, null]],
    fault: { problem: "truncated", offset: sound.length },
    text: "one",
  });
  assert.deepEqual(readPipe([sound, envelope("hello"), frame(2, "two")]).fault, { problem: "not-a-frame", offset: sound.length });
});

test("passing a limit in a pipe gives no verdict, and a higher limit can be set", () => {
  const large = frame(1, "a".repeat(16 * MIB), LAST);
  const reader = new StreamReader(() => {});
  assert.throws(() => reader.push(large), RangeError);
  assert.throws(() => reader.end(), RangeError);
  assert.equal(readPipe([large], { maxFrameBytes: 17 * MIB }).verdict, "intact");
});

test("a receiver says what became of each message, and goes on", () => {
  const receiver = new StreamReceiver({ id: STREAM_ID });
  for (const [message, status, number, text, verdict] of [
    [frame(1, "old", { id: "0".repeat(16) }), "other-stream", 1, "", "truncated"],
    [frame(2, "two", LAST), "taken", 2, "", "truncated"],
    [`${frame(1, "one").slice(0, 40)}\ud83d!`, "truncated", null, "", "truncated"],
    [envelope("hello"), "not-a-frame", null, "", "truncated"],
    [frame(1, "one"), "taken", 1, "onetwo", "intact"],
    [frame(1, "other"), "repeat", 1, "", "intact"],
    [frame(3, "three"), "conflict", 3, "", "altered"],
    [frame(4, "four"), "after-conflict", 4, "", "altered"],
  ]) {
    const receipt = receiver.receive(message);
    assert.deepEqual([receipt.status, receipt.number, textOf(receipt.released), receiver.verdict], [status, number, text, verdict]);
  }
});

test("a frame that a receiver had no room to hold can be sent again", () => {
  const receiver = new StreamReceiver();
  const data = "a".repeat(9 * MIB);
  const statuses = [frame(2, data), frame(3, data, LAST), frame(1, ""), frame(3, data, LAST)].map((message) => receiver.receive(message).status);
  assert.deepEqual(statuses, ["taken", "over-limit", "taken", "taken"]);
  assert.equal(receiver.verdict, "intact");
});

test("a held frame does not change with the caller's buffer", () => {
  const receiver = new StreamReceiver();
  const message = Buffer.from(frame(2, "two"));
  receiver.receive(message);
  message.fill(0);
  assert.equal(textOf(receiver.receive(frame(1, "one")).released), "onetwo");
});

test("wrong options are refused", () => {
  assert.throws(() => new StreamReceiver({ id: STREAM_ID.toUpperCase() }), /16 lower-case hexadecimal digits/);
  assert.throws(() => new StreamReceiver({ ID: STREAM_ID }), /no option ID/);
  assert.throws(() => new StreamReceiver({ maxHeldBytes: 1000 }), /at least 16777216/);
  assert.throws(() => new StreamReader(), /onData must be a function/);
});

test("pieceOf tells parts and frames from whole messages", () => {
  assert.deepEqual(pieceOf(open(part(2, 3, "abc", "b"))), { kind: "part", number: 2, count: 3 });
  assert.deepEqual(pieceOf(open(frame(7, "a", LAST))), { kind: "frame", number: 7, id: STREAM_ID, last: true });
  assert.equal(pieceOf("Do not publish.\n"), null);
});

test("a report costs no more with thousands of frames held behind one gap", () => {
  function timeOfReports(held) {
    const receiver = new StreamReceiver();
    for (let number = 2; number < 2 + held; number++) receiver.receive(frame(number, ""));
    assert.deepEqual(receiver.report().missing, [[1, 1], [2 + held, null]]);
    const times = Array.from({ length: 10 }, () => {
      const start = performance.now();
      for (let count = 0; count < 200; count++) receiver.report();
      return performance.now() - start;
    });
    return Math.min(...times);
  }
  const [few, many] = [timeOfReports(5), timeOfReports(5000)];
  assert.ok(many < 10 * few, `${many} ms against ${few} ms`);
});

test("the missing numbers are right after each frame, in any order", () => {
  const orders = (numbers) => (numbers.length === 0 ? [[]] : numbers.flatMap((first) => orders(numbers.filter((other) => other !== first)).map((rest) => [first, ...rest])));
  for (const order of orders([1, 2, 3, 4, 5, 6])) {
    const receiver = new StreamReceiver();
    const absent = new Set([1, 2, 3, 4, 5, 6, 7]);
    for (const number of order) {
      receiver.receive(frame(number, "a"));
      absent.delete(number);
      const firsts = [...absent].filter((each) => !absent.has(each - 1));
      const lasts = [...absent].filter((each) => !absent.has(each + 1));
      assert.deepEqual(receiver.report().missing, firsts.map((first, index) => [first, lasts[index] === 7 ? null : lasts[index]]));
    }
  }
});

test("a receipt keeps all its data when a loop over it is left early", () => {
  const receiver = new StreamReceiver();
  receiver.receive(frame(2, "b"));
  const { released } = receiver.receive(frame(1, "a"));
  for (const data of released) if (data.length > 0) break;
  receiver.receive(frame(3, "c", LAST));
  assert.equal(textOf(released), "ab");
});

test("a reader whose callback threw amid released data gives no verdict", () => {
  const reader = new StreamReader(() => {
    throw new Error("left early");
  });
  assert.throws(() => reader.push(frame(2, "b", LAST) + frame(1, "a")), /left early/);
  assert.throws(() => reader.end(), /left early/);
});
