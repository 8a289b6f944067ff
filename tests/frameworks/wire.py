"""A model on loopback, and what each API sends for a reply: whole, or as a stream of events."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PIECES = ["Delete the old backups. ", "Keep caf\u00e9 \U0001f600 and March's."]
TEXT = "".join(PIECES)
# By API, the reasons that mean "finished", and some that do not. None stands for a reply with no reason.
REASONS = {
    "chat": (["stop", "tool_calls"], ["length", "content_filter", "tired", None]),
    "responses": (["completed"], ["incomplete", "failed", "in_progress"]),
    "anthropic": (
        ["end_turn", "stop_sequence", "tool_use"],
        ["max_tokens", "pause_turn", "refusal", None],
    ),
    "gemini": (["STOP"], ["MAX_TOKENS", "SAFETY", "RECITATION", None]),
}


def chat(reason, is_stream):
    common = {"id": "c", "created": 1, "model": "m"}
    if not is_stream:
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": TEXT},
            "finish_reason": reason,
        }
        return common | {"object": "chat.completion", "choices": [choice]}
    choices = [{"delta": {"role": "assistant", "content": piece}} for piece in PIECES]
    choices += [{"delta": {}, "finish_reason": reason}] * bool(reason)
    chunk = common | {"object": "chat.completion.chunk"}
    return [
        *(chunk | {"choices": [{"index": 0, **one}]} for one in choices),
        chunk | {"choices": []},
    ]


def responses(reason, is_stream):
    part = {"type": "output_text", "text": TEXT, "annotations": []}
    item = {
        "type": "message",
        "id": "i",
        "role": "assistant",
        "status": "completed",
        "content": [part],
    }
    thought = {"type": "reasoning", "id": "t", "summary": [{"type": "summary_text", "text": "Hm."}]}
    response = {"id": "r", "object": "response", "created_at": 1, "model": "m", "status": reason}
    response |= {
        "output": [item, thought],
        "parallel_tool_calls": False,
        "tool_choice": "auto",
        "tools": [],
    }
    response["incomplete_details"] = (
        {"reason": "max_output_tokens"} if reason == "incomplete" else None
    )
    if not is_stream:
        return response
    place = {"item_id": "i", "output_index": 0, "content_index": 0}
    begun = response | {"output": [], "status": "in_progress", "incomplete_details": None}
    events = [
        {"type": "response.created", "response": begun},
        {"type": "response.output_item.added", "output_index": 0, "item": item | {"content": []}},
        {"type": "response.content_part.added", **place, "part": part | {"text": ""}},
        *(
            {"type": "response.output_text.delta", **place, "delta": one, "logprobs": []}
            for one in PIECES
        ),
        *[{"type": f"response.{reason}", "response": response}] * (reason != "in_progress"),
    ]
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


def anthropic(reason, is_stream):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "usage": usage}
    if not is_stream:
        thought = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
        return message | {
            "content": [thought, {"type": "text", "text": TEXT}],
            "stop_reason": reason,
        }
    deltas = [{"type": "text_delta", "text": piece} for piece in PIECES]
    ending = [
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]
    return [
        {"type": "message_start", "message": message | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        *ending * bool(reason),
    ]


def gemini(reason, is_stream):
    def event(parts, reason):
        candidate = {"content": {"role": "model", "parts": parts}, "index": 0}
        return {"candidates": [candidate | ({"finishReason": reason} if reason else {})]}

    first, last = [{"text": "Hm.", "thought": True}, {"text": PIECES[0]}], [{"text": PIECES[1]}]
    return [event(first, None), event(last, reason)] if is_stream else event(first + last, reason)


APIS = {"chat": chat, "responses": responses, "anthropic": anthropic, "gemini": gemini}
_API_OF_PATH = {"chat/completions": "chat", "/responses": "responses", "/messages": "anthropic"}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api = next((name for path, name in _API_OF_PATH.items() if path in self.path), "gemini")
        is_stream = bool(body.get("stream")) or "stream" in self.path
        reply = APIS[api](self.server.reason, is_stream)
        text = "".join(map(_as_event, reply)) if is_stream else json.dumps(reply)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _as_event(event):
    return (
        f"event: {event['type']}\n" if "type" in event else ""
    ) + f"data: {json.dumps(event)}\n\n"


@contextmanager
def model(reason):
    """Yield the address of a model that ends each reply with this reason."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.reason = reason
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
