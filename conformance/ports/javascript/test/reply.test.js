import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { UnfinishedError, sealReply } from "../src/index.js";
import { CHECKOUT, envelope, streamOf } from "./support.js";

const replies = JSON.parse(readFileSync(join(CHECKOUT, "tests/data/replies.json"), "utf8"));
assert.notEqual(replies.length, 0);

async function* later(events) {
  yield* events;
}
const camelCase = (reply) =>
  JSON.stringify(reply).replace(/"\w+":/g, (key) => key.replace(/_(.)/g, (_, letter) => letter.toUpperCase()));
const chunk = (content, reason = null, more = {}) => ({ choices: [{ index: 0, delta: { content, ...more }, finish_reason: reason }] });
const recorded = (name) => replies.find((entry) => entry.name === name);
const unfinished = (reply, reason, text) => assert.rejects(sealReply(reply), { name: "UnfinishedError", reason, text });

for (const { name, reply, finished, text } of replies) {
  test(`the recorded reply ${name}`, async () => {
    const forms = [reply, JSON.stringify(reply), camelCase(reply), Promise.resolve(reply)];
    if (Array.isArray(reply)) forms.push(reply.values(), later(reply), Promise.resolve(later(reply)), streamOf(reply));
    for (const form of forms) {
      if (finished) assert.equal(await sealReply(form), envelope(text));
      else await assert.rejects(sealReply(form), (error) => error instanceof UnfinishedError && error.text === text);
    }
  });
}

test("the error has the reason, or null", async () => {
  for (const [name, reason] of [
    ["chat-length-stream", "length"],
    ["chat-no-reason-whole", null],
    ["responses-incomplete-stream", "max_output_tokens"],
    ["responses-incomplete-langchain", "max_output_tokens"],
    ["anthropic-max_tokens-whole", "max_tokens"],
    ["gemini-SAFETY-stream", "SAFETY"],
  ]) {
    await unfinished(recorded(name).reply, reason, recorded(name).text);
  }
  await unfinished([], null, "");
  await unfinished({ promptFeedback: { blockReason: "SAFETY" } }, "SAFETY", "");
  await unfinished([chunk("a", "end_turn")], "end_turn", "a");
});

test("a stream that fails is unfinished, even after a good reason", async () => {
  const cause = new TypeError("terminated");
  await assert.rejects(sealReply(streamOf([chunk("a")], cause)), { name: "UnfinishedError", reason: null, text: "a", cause });
  await unfinished(streamOf([chunk("a", "stop")], cause), "stop", "a");
  await unfinished([chunk("a", "stop"), { error: { message: "overloaded" } }], "error", "a");
  await assert.rejects(sealReply(Promise.reject(cause)), (error) => error === cause);
});

test("what goes on after the end has to end again, and nothing makes up for a bad end", async () => {
  await unfinished([chunk("a", "stop"), chunk("b")], "stop", "ab");
  assert.equal(await sealReply([chunk("a", "stop"), chunk("b", "stop")]), envelope("ab"));
  const call = chunk(null, null, { function_call: { arguments: "{" } });
  await unfinished([chunk("a", "stop"), call], "stop", "a");
  assert.equal(await sealReply([chunk("a", "stop"), call, chunk(null, "function_call")]), envelope("a"));
  assert.equal(await sealReply([chunk("a", "stop"), chunk("", null, { tool_calls: [] })]), envelope("a"));
  await unfinished([chunk("a", "length"), chunk("", "stop")], "length", "a");
});

test("a responses stream is read by items and by responses", async () => {
  const message = (text, status) => ({ type: "message", status, content: [{ type: "output_text", text }] });
  const created = { type: "response.created", response: {} };
  const delta = (text) => ({ type: "response.output_text.delta", delta: text });
  const done = (text, status) => ({ type: "response.output_item.done", item: message(text, status) });
  const completed = (...texts) => ({ type: "response.completed", response: { status: "completed", output: texts.map((text) => message(text)) } });
  for (const reply of [
    [delta("a"), done("a"), done("b"), completed()],
    [delta("a"), delta("b"), done("a"), done("b"), completed()],
    [created, completed("a"), created, delta("b"), completed("b")],
    [completed("a"), delta("b"), completed("b")],
    [completed("ab"), completed("ab")],
  ]) {
    assert.equal(await sealReply(reply), envelope("ab"));
  }
  await unfinished([done("a", "incomplete"), completed()], "incomplete", "a");
  await unfinished([completed("a"), created], "completed", "a");
  await unfinished([created, delta("a"), created, completed("b")], "completed", "ab");
});

test("a conversation is a TypeError", async () => {
  const answer = { type: "message", role: "assistant", content: "Go.", stop_reason: "end_turn" };
  const ai = { type: "ai", content: "Go.", response_metadata: { finish_reason: "stop" } };
  for (const reply of [[{ type: "message", role: "user", content: "Hi." }, answer], [answer, answer], [ai, ai]]) {
    await assert.rejects(sealReply(reply), { name: "TypeError", message: /conversation/ });
  }
});

test("a refusal is unfinished", async () => {
  const content = [{ type: "refusal", refusal: "No." }];
  const response = { object: "response", status: "completed", output: [{ type: "message", content }] };
  for (const reply of [
    [chunk(null, null, { refusal: "No." }), chunk(null, "stop")],
    response,
    [{ type: "response.completed", response }],
    { content, response_metadata: { status: "completed" } },
    { content: "", additional_kwargs: { refusal: "No." }, response_metadata: { finish_reason: "stop" } },
  ]) {
    await unfinished(reply, "refusal", "");
  }
});

test("a surrogate pair may be split over two events", async () => {
  assert.equal(await sealReply([chunk("\ud83d"), chunk("\ude00", "stop")]), envelope("😀"));
  await unfinished([chunk("\ud83d", "length")], "length", "\ud83d");
});

test("the last event of a responses stream is enough", async () => {
  const { reply, text } = recorded("responses-completed-stream");
  assert.equal(await sealReply(reply.slice(-1)), envelope(text));
});

test("what is no reply, or has several choices, is a TypeError", async () => {
  for (const reply of [
    ...["Do not.", "", '"text"', "1", '{"a":1}', "[1]", '[{"type":"cat"}]', null, undefined, ["text"], new Uint8Array()],
    { type: "human", content: "Hi.", response_metadata: {} },
    { choices: [{}, {}] },
    { candidates: [{}, {}] },
    later([chunk("a", "stop"), { choices: [{ index: 1, delta: {} }] }]),
  ]) {
    await assert.rejects(sealReply(reply), TypeError);
  }
});
