import assert from "node:assert/strict";
import { Readable, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { StreamError, createOpenStream, createReceiveStream, createSealStream } from "../src/index.js";
import { TEXT, testEntryPoints } from "./data-kinds.js";
import { frame, streamOf, textOf } from "./support.js";

const LAST = { last: true };

/** Reads slowly, since a slow consumer is the one that could lose chunks to an error. */
async function drain(readable) {
  const chunks = [];
  try {
    for await (const chunk of readable) {
      chunks.push(chunk);
      await sleep(1);
    }
    return { text: textOf(chunks) };
  } catch (error) {
    return { text: textOf(chunks), error };
  }
}

async function through(data, ...transforms) {
  const { text, error } = await drain(transforms.reduce((stream, transform) => stream.pipeThrough(transform), streamOf([data])));
  if (error) throw error;
  return text;
}

const ONLY_FRAME = { input: frame(1, TEXT, LAST), wanted: TEXT };
testEntryPoints([
  { name: "createSealStream", input: TEXT, wanted: TEXT, call: (data) => through(data, createSealStream(), createOpenStream()) },
  { name: "createOpenStream", ...ONLY_FRAME, call: (data) => through(data, createOpenStream()) },
  { name: "createReceiveStream", ...ONLY_FRAME, call: (data) => through(data, createReceiveStream()), takesMessages: true },
]);

test("a clean end gives a last frame", async () => {
  const sealing = createSealStream();
  const { id } = sealing;
  assert.deepEqual(await drain(streamOf(["a"]).pipeThrough(sealing)), { text: frame(1, "a", { id }) + frame(2, "", { id, last: true }) });
});

test("a failed producer gives no last frame", async () => {
  const error = new Error("the producer died");
  const sealing = createSealStream();
  assert.deepEqual(await drain(streamOf(["a"], error).pipeThrough(sealing)), { text: frame(1, "a", { id: sealing.id }), error });
});

test("an aborted writer gives no last frame", async () => {
  const { id, readable, writable } = createSealStream();
  const drained = drain(readable);
  const writer = writable.getWriter();
  await writer.write("a");
  await writer.abort("stop");
  assert.deepEqual(await drained, { text: frame(1, "a", { id }), error: "stop" });
});

test("all that was proved arrives before the error", async () => {
  const frames = [frame(1, "a"), frame(2, "b"), frame(3, "c")];
  for (const [chunks, verdict] of [
    [frames, "truncated"],
    [[frames.join("")], "truncated"],
    [[...frames, "junk"], "altered"],
    [[`${frames.join("")}junk`], "altered"],
  ]) {
    const { text, error } = await drain(streamOf(chunks).pipeThrough(createOpenStream()));
    assert.ok(error instanceof StreamError);
    assert.deepEqual([text, error.verdict], ["abc", verdict]);
  }
});

test("a receiving stream reorders, reports each message and names what is missing", async () => {
  const statuses = [];
  const receiving = createReceiveStream({ onReceipt: ({ status }) => statuses.push(status) });
  const { text, error } = await drain(streamOf([frame(2, "b"), "noise", frame(1, "a"), frame(5, "e", LAST)]).pipeThrough(receiving));
  assert.equal(text, "ab");
  assert.deepEqual(statuses, ["taken", "unsealed", "taken", "taken"]);
  assert.equal(error.message, "truncated: missing frames: 3 to 4; bytes released: 2");
  assert.deepEqual(receiving.report().missing, [[3, 4]]);
});

test("a receiving stream fails at a conflict, without waiting for the end", async () => {
  const source = streamOf([frame(1, "a", LAST), frame(2, "b"), frame(1, "a")], new Error("read too far"));
  const { text, error } = await drain(source.pipeThrough(createReceiveStream()));
  assert.deepEqual([text, error.verdict], ["a", "altered"]);
});

test("leaving a loop early loses nothing: the rest can be read, or the pipe fails", async () => {
  for (const create of [createOpenStream, createReceiveStream]) {
    const frames = [frame(2, "b"), frame(1, "a"), frame(3, "c"), frame(4, "d", LAST)];
    const readable = streamOf(frames).pipeThrough(create());
    for await (const chunk of readable.values({ preventCancel: true })) {
      assert.equal(textOf([chunk]), "ab");
      break;
    }
    assert.deepEqual(await drain(readable), { text: "cd" });

    const cancelled = create();
    const failure = assert.rejects(streamOf(frames).pipeTo(cancelled.writable));
    for await (const chunk of cancelled.readable) if (chunk.length > 0) break;
    await failure;
    if (cancelled.report) assert.equal(cancelled.report().verdict, "truncated");
  }
});

/** Whether a last frame comes when `stop` is done to Node's adapter, after one write. */
async function endsAfter(stop) {
  const { readable, writable } = createSealStream();
  const drained = drain(readable);
  const adapter = Writable.fromWeb(writable).on("error", () => {});
  await new Promise((resolve) => adapter.write("a", resolve));
  await stop(adapter);
  return (await drained).text.includes(" last\n");
}

test("through Writable.fromWeb, destroy() with no error writes the last frame, as API.md warns", async () => {
  assert.equal(await endsAfter((adapter) => adapter.end()), true);
  assert.equal(await endsAfter((adapter) => adapter.destroy()), true);
  assert.equal(await endsAfter((adapter) => adapter.destroy(new Error("gave up"))), false);
  for (const error of [new Error("the producer died"), undefined]) {
    const source = new Readable({ read: () => source.destroy(error) });
    assert.equal(await endsAfter((adapter) => assert.rejects(pipeline(source, adapter))), false);
  }
});

test("Node's adapter makes the same calls for destroy() as for end()", async () => {
  for (const stop of ["end", "destroy"]) {
    const call = await new Promise((resolve) => {
      const sink = { close: (...given) => resolve(["close", ...given]), abort: () => resolve(["abort"]) };
      Writable.fromWeb(new WritableStream(sink))[stop]();
    });
    assert.deepEqual(call, ["close"]);
  }
});
