"""Each vendor's records, in the shape that it writes them. Row N follows row N - 1 by default."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from tailseal_conformance._catalog import encode_bytes
from tailseal_conformance._recipes.book import Book

Record = dict[str, Any]
_EXIT_CODES = {"new": 0, "quiet": 40, "absent": 41, "incomplete": 42}


def _time(number: int) -> str:
    return f"2026-01-02T{number // 3_600_000:02}:{number // 60_000 % 60:02}:{number % 60_000 / 1000:06.3f}Z"


def _blocks(text: Any, kind: str = "text") -> Any:
    return [{"type": kind, "text": text}] if isinstance(text, str) else text


def claude(number: int, role: str, text: Any, parent: int = -1, **more: Any) -> Record:
    parent = number - 1 if parent < 0 else parent
    content = text if role == "user" else _blocks(text)
    return {
        "parentUuid": f"row-{parent}" if parent else None,
        "isSidechain": False,
        "type": role,
        "message": {"role": role, "content": content},
        "uuid": f"row-{number}",
        "timestamp": _time(number),
        "sessionId": "session",
        **more,
    }


def claude_tool(number: int, output: Any, parent: int = -1) -> Record:
    return claude(
        number, "user", [{"tool_use_id": "call", "type": "tool_result", "content": output}], parent
    )


def claude_attachment(number: int, **attachment: Any) -> Record:
    row = claude(number, "attachment", "", attachment=attachment)
    return {key: value for key, value in row.items() if key != "message"}


def codex_record(number: int, kind: str, **payload: Any) -> Record:
    return {"timestamp": _time(number), "ordinal": number, "type": kind, "payload": payload}


def codex(number: int, role: str, text: str, turn: str = "", item: str = "") -> Record:
    kind, block = ("UserMessage", "text") if role == "user" else ("AgentMessage", "Text")
    said = {"type": kind, "id": item or f"item-{number}", "content": _blocks(text, block)}
    return codex_record(
        number,
        "event_msg",
        type="item_completed",
        turn_id=turn or f"turn-{(number + 1) // 2}",
        item=said,
    )


def codex_legacy(turn: str, prompt: str, *answers: str, at: int = 1) -> list[Record]:
    events = [
        {"type": "task_started", "turn_id": turn},
        {"type": "user_message", "message": prompt},
    ]
    events += [{"type": "agent_message", "message": answer} for answer in answers]
    return [codex_record(at + n, "event_msg", **event) for n, event in enumerate(events)]


def grok_update(number: int, kind: str, **update: Any) -> Record:
    meta = {"eventId": f"session-{number}", "agentTimestampMs": 1_767_312_000_000 + number}
    params = {"sessionId": "session", "update": {"sessionUpdate": kind, **update}, "_meta": meta}
    return {"timestamp": 1_767_312_000, "method": "session/update", "params": params}


def grok(number: int, role: str, text: str, **meta: Any) -> Record:
    meta |= {"promptIndex": number // 2} if role == "user" else {}
    kind = "user_message_chunk" if role == "user" else "agent_message_chunk"
    return grok_update(number, kind, content={"type": "text", "text": text}, _meta=meta)


def antigravity(number: int, role: str, text: str, **more: Any) -> Record:
    kind = {"user": "USER_INPUT", "assistant": "PLANNER_RESPONSE"}.get(role, role)
    content = (
        f"<USER_REQUEST>\n{text}\n</USER_REQUEST>\n<ADDITIONAL_METADATA/>"
        if role == "user"
        else text
    )
    return {
        "step_index": number,
        "source": "MODEL",
        "type": kind,
        "status": "DONE",
        "created_at": _time(number),
        "content": content,
        **more,
    }


def pi(number: int, role: str, text: str, parent: int = -1) -> Record:
    parent = number - 1 if parent < 0 else parent
    place = {
        "id": f"{number:08x}",
        "parentId": f"{parent:08x}" if parent else None,
        "timestamp": _time(number),
    }
    return {"type": "message", **place, "message": {"role": role, "content": _blocks(text)}}


def gemini(number: int, role: str, text: Any) -> Record:
    content = [{"text": text}] if role == "user" and isinstance(text, str) else text
    return {
        "id": f"id-{number}",
        "timestamp": _time(number),
        "type": "user" if role == "user" else "gemini",
        "content": content,
    }


class Dialect(NamedTuple):
    header: Record
    say: Callable[[int, str, str], Record]
    tool: Callable[[int, str], Record]


DIALECTS = {
    "claude": Dialect({"type": "permission-mode", "sessionId": "session"}, claude, claude_tool),
    "codex": Dialect(
        codex_record(0, "session_meta", id="thread", history_mode="paginated"),
        codex,
        lambda n, output: codex_record(
            n, "response_item", type="function_call_output", output=output
        ),
    ),
    "grok": Dialect(
        grok_update(0, "hook_execution"),
        grok,
        lambda n, output: grok_update(n, "tool_call_update", rawOutput=output),
    ),
    "antigravity": Dialect(
        antigravity(0, "CONVERSATION_HISTORY", ""),
        antigravity,
        lambda n, output: antigravity(n, "RUN_COMMAND", output),
    ),
    "pi": Dialect(
        {"type": "session", "version": 3, "id": "session"},
        pi,
        lambda n, output: pi(n, "toolResult", output),
    ),
    "gemini": Dialect(
        {"sessionId": "session", "projectHash": "0"},
        gemini,
        lambda n, output: gemini(
            n, "user", [{"functionResponse": {"response": {"output": output}}}]
        ),
    ),
}


def jsonl(*rows: Record | bytes) -> bytes:
    return b"".join(
        row if isinstance(row, bytes) else json.dumps(row, separators=(",", ":")).encode() + b"\n"
        for row in rows
    )


def expect(
    vendor: str,
    rows: list[Any] | None,
    *messages: str,
    state: str = "",
    name: str = "t.jsonl",
    files: Record | None = None,
    **more: Any,
) -> Record:
    """A step that writes `rows`. Each message is its change, its role and its text, between spaces."""
    state = state or ("new" if messages else "quiet")
    wanted = [
        dict(zip(("change", "role", "text"), message.split(" ", 2), strict=True))
        for message in messages
    ]
    marks = ["--since", "{dir}/mark", "--write-mark", "{dir}/mark"]
    contents = {**({} if rows is None else {name: jsonl(*rows)}), **(files or {})}
    return {
        "write": {
            path: encode_bytes(data) if isinstance(data, bytes) else data
            for path, data in contents.items()
        },
        "args": ["delta", "--vendor", vendor, f"{{dir}}/{name}", *marks, "--json"],
        "exit_code": _EXIT_CODES[state],
        "json": {"state": state, "messages": wanted, **more},
    }


def add(book: Book, family: str, name: str, purpose: str, rules: str, *steps: Record) -> None:
    book.scenario(
        "handoff",
        family,
        name,
        purpose,
        f"HAND: {rules}",
        {"steps": list(steps)},
        {"exit_code": steps[-1]["exit_code"]},
    )
