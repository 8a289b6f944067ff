"""The four model APIs: how each words a conversation, and how each streams a reply."""

import itertools
import json
from typing import NamedTuple

_numbers = itertools.count(1)


class Say(NamedTuple):
    text: str
    is_stopped: bool = False  # By the output limit. Two of the APIs here can say so.


class Call(NamedTuple):
    tool: str
    arguments: object


def _new_id(prefix):
    return f"{prefix}_{next(_numbers):024}"


def _texts(value):
    """Yield every text in a message's content, however its blocks are nested."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, dict):
        for key in ("text", "content", "output", "parts", "functionResponse", "response", "error"):
            yield from _texts(value.get(key))


def _history(messages):
    return [
        (message.get("role", "tool").replace("model", "assistant"), text)
        for message in messages
        for text in _texts(message)
    ]


def _named_events(*events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


class Anthropic:
    def history(self, body):
        return _history(body["messages"])

    def is_main(self, body):
        return bool(body.get("tools"))

    def reply(self, path, body, steps):
        if "count_tokens" in path:
            return {"input_tokens": 10}
        usage = {"input_tokens": 10, "output_tokens": 10}
        message = {"id": _new_id("msg"), "type": "message", "role": "assistant", "content": []}
        events = [
            {
                "type": "message_start",
                "message": {**message, "model": body["model"], "usage": usage},
            }
        ]
        for index, step in enumerate(steps):
            if isinstance(step, Say):
                block, delta = (
                    {"type": "text", "text": ""},
                    {"type": "text_delta", "text": step.text},
                )
            else:
                block = {"type": "tool_use", "id": _new_id("toolu"), "name": step.tool, "input": {}}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
            events += [
                {"type": "content_block_start", "index": index, "content_block": block},
                {"type": "content_block_delta", "index": index, "delta": delta},
                {"type": "content_block_stop", "index": index},
            ]
        reason = "end_turn" if isinstance(steps[-1], Say) else "tool_use"
        reason = "max_tokens" if getattr(steps[-1], "is_stopped", False) else reason
        ending = {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
        return _named_events(*events, ending, {"type": "message_stop"})


class Responses:
    def history(self, body):
        return _history(item for item in body["input"] if item["type"] != "additional_tools")

    def is_main(self, body):
        return not (body.get("text") or {}).get("format")  # A title is asked for in a format.

    def reply(self, path, body, steps):
        usage = {"input_tokens": 10, "output_tokens": 10, "total_tokens": 20}
        response = {"id": _new_id("resp")}
        return _named_events(
            {"type": "response.created", "response": response},
            *({"type": "response.output_item.done", "item": self._item(step)} for step in steps),
            {"type": "response.completed", "response": {**response, "usage": usage}},
        )

    def _item(self, step):
        if isinstance(step, Say):
            content = [{"type": "output_text", "text": step.text}]
            return {
                "type": "message",
                "id": _new_id("msg"),
                "role": "assistant",
                "content": content,
            }
        namespace, _, name = step.tool.rpartition(".")
        call = {"call_id": _new_id("call"), "name": name} | (
            {"namespace": namespace} if namespace else {}
        )
        if isinstance(step.arguments, str):
            return {"type": "custom_tool_call", **call, "input": step.arguments}
        return {"type": "function_call", **call, "arguments": json.dumps(step.arguments)}


class GenerateContent:
    def history(self, body):
        return _history(body.get("contents", []))

    def is_main(self, body):
        return any(tool.get("functionDeclarations") for tool in body.get("tools", []))

    def reply(self, path, body, steps):
        if "countTokens" in path:
            return {"totalTokens": 10}
        parts = [
            {"text": step.text}
            if isinstance(step, Say)
            else {"functionCall": {"name": step.tool, "args": step.arguments}}
            for step in steps
        ]
        candidate = {
            "content": {"role": "model", "parts": parts},
            "index": 0,
            "finishReason": "STOP",
        }
        tokens = len(json.dumps(body)) // 4  # Compaction is only kept if it makes this fall.
        usage = {
            "promptTokenCount": tokens,
            "candidatesTokenCount": 1,
            "totalTokenCount": tokens + 1,
        }
        response = {"candidates": [candidate], "usageMetadata": usage}
        return f"data: {json.dumps(response)}\n\n" if "stream" in path else response


class ChatCompletions:
    def history(self, body):
        return _history(body["messages"])

    def is_main(self, body):
        return bool(body.get("tools"))

    def reply(self, path, body, steps):
        deltas = [self._delta(index, step) for index, step in enumerate(steps)]
        reason = "stop" if isinstance(steps[-1], Say) else "tool_calls"
        reason = "length" if getattr(steps[-1], "is_stopped", False) else reason
        choices = [{"delta": delta} for delta in deltas] + [{"delta": {}, "finish_reason": reason}]
        chunk = {"id": _new_id("chat"), "object": "chat.completion.chunk", "model": body["model"]}
        lines = [json.dumps({**chunk, "choices": [{"index": 0, **choice}]}) for choice in choices]
        return "".join(f"data: {line}\n\n" for line in [*lines, "[DONE]"])

    def _delta(self, index, step):
        if isinstance(step, Say):
            return {"role": "assistant", "content": step.text}
        function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
        call = {"index": index, "id": _new_id("call"), "type": "function", "function": function}
        return {"role": "assistant", "tool_calls": [call]}
