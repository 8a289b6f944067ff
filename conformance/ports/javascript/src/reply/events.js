// What one reply, or one event of a stream, says in each vendor's form. Only shapes are looked at,
// so none of the vendors' libraries is needed.
import { typeName } from "../bytes.js";

/**
 * @typedef {object} Step
 * @property {string} [text] text that follows what came before
 * @property {string} [item] all of the text of one item, which deltas may have said already
 * @property {string} [whole] all of the text of one response, which deltas or items may have said already
 * @property {boolean} [goesOn] it has output that need not be text, such as a piece of a tool call
 * @property {boolean} [starts] it begins a message
 * @property {boolean} [alone] it is a message in itself, and no event of a stream
 * @property {Ending} [ending]
 *
 * @typedef {{reason: string, finished: boolean}} Ending
 */

const CHAT_ENDS = ["stop", "tool_calls", "function_call"];
const RESPONSES_ENDS = ["completed"];
const ANTHROPIC_ENDS = ["end_turn", "stop_sequence", "tool_use"];
const GEMINI_ENDS = ["STOP"];
const ANTHROPIC_EVENTS = /^(message_(start|delta|stop)|content_block_(start|delta|stop)|ping)$/;
const OTHER_SPEAKERS = ["user", "human", "system", "developer", "tool", "function_call_output"];
const TEXT_BLOCKS = ["text", "output_text", "text_delta"];

/** @type {Ending} */
const REFUSAL = { reason: "refusal", finished: false };
/** @type {Ending} */
const ERROR = { reason: "error", finished: false };
/** @type {Ending} One item was cut. The response's own ending may yet say why. */
export const INCOMPLETE = { reason: "incomplete", finished: false };

/**
 * @param {any} event
 * @returns {Step | null} null if it has no known form
 */
export function readEvent(event) {
  if (OTHER_SPEAKERS.includes(event.role) || OTHER_SPEAKERS.includes(event.type)) throw conversation();
  if (event.lc && event.type === "constructor") return readLangChain(event.kwargs ?? {}, listOf(event.id).at(-1));
  if (field(event, "response_metadata")) return readLangChain(event, event.type ?? event._getType?.());
  if (event.object === "response" || (Array.isArray(event.output) && "status" in event)) {
    return { text: responseText(event), ending: responseEnding(event), starts: true, alone: true };
  }
  const step = readVendorEvent(event);
  return event.error || event.type === "error" ? { ...step, ending: ERROR } : step;
}

export const conversation = () => new TypeError("this is a conversation, or a part of one; give the model's message alone");

/**
 * @param {any} event
 * @returns {Step | null}
 */
function readVendorEvent(event) {
  const type = typeof event.type === "string" ? event.type : "";
  if (Array.isArray(event.choices)) return readChat(onlyChoice(event.choices));
  if (type.startsWith("response.")) return readResponsesEvent(event);
  if (type === "message") return { text: contentText(event.content), ending: anthropicEnding(event), starts: true, alone: true };
  if (ANTHROPIC_EVENTS.test(type)) return readAnthropicEvent(event);
  if (event.candidates || field(event, "prompt_feedback") || field(event, "usage_metadata")) return readGemini(event);
  return null;
}

/** @param {any} choice */
function readChat(choice) {
  const message = choice?.delta ?? choice?.message;
  const ending = refuses(message) ? REFUSAL : endingOf(field(choice, "finish_reason"), CHAT_ENDS);
  const alone = Boolean(choice?.message && !choice.delta);
  return { text: contentText(message?.content ?? choice?.text), ending, goesOn: callsTool(message), starts: alone, alone };
}

/**
 * @param {any} event
 * @returns {Step}
 */
function readResponsesEvent({ type, delta, part, item, response }) {
  if (type === "response.output_text.delta") return { text: textOf(delta) };
  if (type.startsWith("response.refusal.") || part?.type === "refusal") return { ending: REFUSAL };
  if (type === "response.output_item.done") {
    return { item: responseText({ output: [item] }), ending: itemsEnding([item]), goesOn: true };
  }
  if (type === "response.created") return { starts: true };
  if (!response || ["response.queued", "response.in_progress"].includes(type)) return { goesOn: true };
  return { whole: responseText(response), ending: responseEnding(response) };
}

/** @param {any} response */
const messagesOf = (response) => listOf(response.output).filter((item) => item?.type === "message");

/** @param {any} response */
const responseText = (response) => messagesOf(response).map((item) => contentText(item.content)).join("");

/** @param {any} response a response, or LangChain's metadata of one */
function responseEnding(response) {
  const items = itemsEnding(listOf(response.output));
  if (items === REFUSAL) return REFUSAL;
  const own = endingOf(field(response, "incomplete_details")?.reason, []) ?? endingOf(response.status, RESPONSES_ENDS);
  if (own?.finished === false) return own;
  return response.error ? ERROR : (items ?? own);
}

/** @param {any[]} items An item can spoil a response, and cannot finish it. */
function itemsEnding(items) {
  if (items.some(refuses)) return REFUSAL;
  return items.some((item) => item?.status === "incomplete") ? INCOMPLETE : undefined;
}

/**
 * @param {any} event
 * @returns {Step}
 */
function readAnthropicEvent(event) {
  if (event.type === "message_start") return { starts: true };
  if (event.type === "content_block_start") return { text: contentText([field(event, "content_block")]), goesOn: true };
  if (event.type === "content_block_delta") return { text: contentText([event.delta]), goesOn: true };
  return event.type === "message_delta" ? { ending: anthropicEnding(event.delta) } : {};
}

/** @param {any} message */
const anthropicEnding = (message) => endingOf(field(message, "stop_reason"), ANTHROPIC_ENDS);

/** @param {any} event */
function readGemini(event) {
  const candidate = onlyChoice(listOf(event.candidates));
  const parts = listOf(candidate?.content?.parts).filter((part) => !part?.thought);
  const blocked = endingOf(field(field(event, "prompt_feedback"), "block_reason"), []);
  return {
    text: parts.map((part) => textOf(part?.text)).join(""),
    goesOn: parts.some((part) => field(part, "function_call") || field(part, "executable_code") || field(part, "tool_call")),
    ending: blocked ?? endingOf(field(candidate, "finish_reason"), GEMINI_ENDS),
  };
}

/**
 * @param {any} message
 * @param {unknown} kind its type or class, if it says
 */
function readLangChain(message, kind) {
  if (kind && !["ai", "AIMessage", "AIMessageChunk"].includes(String(kind))) {
    throw new TypeError(`a LangChain message of the type ${kind} is no model's reply`);
  }
  const metadata = field(message, "response_metadata") ?? {};
  const blocks = Array.isArray(message.content) ? message.content : [];
  const endings = [
    refuses(message) || refuses(field(message, "additional_kwargs")) ? REFUSAL : undefined,
    responseEnding(metadata),
    anthropicEnding(metadata),
    // LangChain copies any vendor's reason to this field.
    endingOf(field(metadata, "finish_reason"), [...CHAT_ENDS, ...RESPONSES_ENDS, ...ANTHROPIC_ENDS, ...GEMINI_ENDS]),
    itemsEnding(blocks),
  ].filter((ending) => ending !== undefined);
  const hasOtherBlocks = blocks.some((/** @type {any} */ block) => block?.type && !TEXT_BLOCKS.includes(block.type));
  // In JavaScript a chunk has the type "ai" too, and only its tool_call_chunks tell it from a message.
  const alone = Boolean(kind) && kind !== "AIMessageChunk" && !field(message, "tool_call_chunks") && endings.length > 0;
  return {
    text: contentText(message.content),
    ending: endings.find((ending) => !ending.finished) ?? endings[0],
    goesOn: hasOtherBlocks || callsTool(message) || callsTool(field(message, "additional_kwargs")),
    alone,
  };
}

/** @param {any} message a message or delta of OpenAI's chat or of LangChain */
function callsTool(message) {
  if (field(message, "function_call")) return true;
  return ["tool_calls", "tool_call_chunks", "invalid_tool_calls"].some((name) => listOf(field(message, name)).length > 0);
}

/**
 * A field under its snake_case name or its camelCase one.
 * @param {any} object
 * @param {string} name
 */
const field = (object, name) => object?.[name] ?? object?.[name.replace(/_(.)/g, (_, letter) => letter.toUpperCase())];

/**
 * @param {unknown} reason
 * @param {string[]} good
 * @returns {Ending | undefined}
 */
function endingOf(reason, good) {
  if (!reason) return undefined;
  return { reason: String(reason), finished: typeof reason === "string" && good.includes(reason) };
}

/** @param {any[]} choices A stream sends each choice in events of its own, so the index counts too. */
function onlyChoice(choices) {
  if (choices.length > 1 || choices[0]?.index > 0) throw new TypeError("the reply has several choices; ask the model for one");
  return choices[0];
}

/** @param {any} message */
function refuses(message) {
  if (message?.refusal) return true;
  return Array.isArray(message?.content) && message.content.some((/** @type {any} */ block) => block?.type === "refusal");
}

/** @param {unknown} content a string, or a list of strings and blocks */
function contentText(content) {
  if (!Array.isArray(content)) return textOf(content);
  const isText = (/** @type {any} */ block) => TEXT_BLOCKS.includes(block?.type) && !block.thought;
  return content.map((block) => (typeof block === "string" ? block : isText(block) ? textOf(block.text) : "")).join("");
}

/** @param {unknown} text */
function textOf(text) {
  if (typeof text === "string") return text;
  if (text === null || text === undefined) return "";
  throw new TypeError(`the reply's text must be a string, not ${typeName(text)}`);
}

/** @param {unknown} list */
function listOf(list) {
  if (Array.isArray(list)) return list;
  if (list === null || list === undefined) return [];
  throw new TypeError(`the reply has ${typeName(list)} where a list belongs`);
}
