"""Codex CLI, in its legacy and its paginated dialect."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tailseal.handoff._read import read_into
from tailseal.handoff._transcript import (
    NOISE,
    Message,
    Problem,
    Record,
    Transcript,
    fingerprint,
    first_records,
    head,
    joined,
    lacks,
)
from tailseal.handoff._vendors import home, is_project

CAP = 8000  # Hook context is cut at about 2,500 tokens.
_ROLES = {
    "user_message": "user",
    "agent_message": "assistant",
    "UserMessage": "user",
    "AgentMessage": "assistant",
    "Plan": "plan",
}
_TOOL_RECORD = head(
    r'\{@"type":(?:"response_item","payload":\{"type":"(?!message")'
    r'|"event_msg","payload":\{"type":(?:"(?:exec_command|patch_apply|mcp_tool_call)_\w+"'
    r'|"item_completed",@"item":\{"type":"(?:CommandExecution|FileChange|McpToolCall|Reasoning)"))'
)
_THREAD = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_DEEPEST_BASE = 50


class Reader(Transcript):
    def __init__(self, depth: int = 0) -> None:
        super().__init__()
        self._depth = depth
        self._header: Record | None = None
        self._turn = ""
        self._counts: dict[str, Counter[str]] = {}
        self._turns: list[list[Message]] = []
        self._ordinals: dict[str, int] = {}
        self._answered = False
        self._answered_turns: set[str] = set()

    def skim(self, line: bytes) -> Record | None:
        start = _TOOL_RECORD.match(line)
        return NOISE if start and lacks(line, b'"event_msg"', start.end()) else None

    def take(self, record: Record) -> None:
        kind, payload = record.get("type"), record.get("payload")
        if not isinstance(payload, dict):
            return
        self.recognised |= kind in ("session_meta", "event_msg", "response_item", "turn_context")
        if kind == "session_meta" and self._header is None:
            self._header, self._turn = payload, self._turn or str(payload.get("id"))
        elif kind == "turn_context":
            self._turn = payload.get("turn_id") or self._turn
        elif kind == "response_item":
            self._answered |= payload.get("role") == "assistant"
        elif kind == "event_msg":
            self._take_event(record, payload)

    def _take_event(self, record: Record, event: Record) -> None:
        kind = event["type"]
        if kind == "task_started" and event.get("turn_id"):
            # A turn that starts again under its old id is a replay, and counts from one again.
            self._turn = event["turn_id"]
            self._counts.pop(self._turn, None)
        elif kind == "thread_rolled_back":
            for _ in range(min(event["num_turns"], len(self._turns))):
                for message in self._turns.pop():
                    message.withdrawn = True
        elif kind == "task_complete" and event.get("last_agent_message"):
            if (event.get("turn_id") or self._turn) not in self._answered_turns:
                raise ValueError("the turn's answer came in no event that is known")
        elif kind in ("user_message", "agent_message"):
            self._say(record, self._turn, None, _ROLES[kind], event["message"])
        elif kind == "item_completed" and (role := _ROLES.get(event["item"]["type"])):
            item = event["item"]
            blocks = [item] if role == "plan" else item["content"]
            text = joined(block["text"].strip() for block in blocks if "text" in block)
            self._say(record, event.get("turn_id") or self._turn, item.get("id"), role, text)

    def _say(self, record: Record, turn: str, item: str | None, role: str, text: str) -> None:
        name, counts = (
            fingerprint(turn, role, text.strip()),
            self._counts.setdefault(turn, Counter()),
        )
        if f"{turn}/{item}" not in self.messages or not counts[name]:
            counts[name] += 1
        if role != "user":
            self._answered_turns.add(turn)
        by_text = f"{name}#{counts[name]}"
        key = f"{turn}/{item}" if item else by_text
        is_new = key not in self.messages
        if not (message := self.say(key, role, text, record.get("timestamp"))) or not is_new:
            return
        message.turn, message.alias = turn, by_text if item else ""
        self._ordinals[key] = int(record.get("ordinal", 0))
        has_ids = turn != str((self._header or {}).get("id", ""))
        if not self._turns or (
            role == "user" and not (has_ids and self._turns[-1][-1].turn == turn)
        ):
            self._turns.append([])
        self._turns[-1].append(message)

    def finish(self, path: Path) -> None:
        header = self._header or {}
        if header.get("history_mode") not in (None, "legacy", "paginated"):
            self.problems.append(
                Problem("unknown-dialect", "its history_mode is not one that is known")
            )
        elif self._answered and not self.messages:
            self.problems.append(
                Problem(
                    "unknown-dialect", "it has answers, but no event that is known to carry them"
                )
            )
        if isinstance(base := header.get("history_base"), dict):
            self._inherit(path, base, header.get("id"))

    def _inherit(self, path: Path, base: Record, thread: object) -> None:
        """A revert or a fork starts a new file, which only points at the history that it keeps."""
        earlier, end = Reader(self._depth + 1), base.get("end_ordinal_exclusive")
        found = (
            _find_base(path, str(base.get("thread_id"))) if self._depth < _DEEPEST_BASE else None
        )
        if not (found and isinstance(end, int) and read_into(earlier, found)):
            self.gaps[fingerprint("base", base)] = Problem(
                "gap", "it continues an earlier file that was not found"
            )
            return
        is_revert = (earlier._header or {}).get("id") == thread
        kept = {}
        for key, message in earlier.messages.items():
            dropped = earlier._ordinals.get(key, -1) >= end
            message.copy, message.withdrawn = True, message.withdrawn or dropped
            if is_revert or not dropped:
                kept[key] = message
        self._ordinals = earlier._ordinals | self._ordinals
        self.messages = kept | self.messages
        self.problems += earlier.problems
        self.gaps |= earlier.gaps


def _find_base(path: Path, thread: str) -> Path | None:
    if not re.fullmatch(r"[\w-]+", thread):
        return None
    stores = [
        p.parent for p in path.absolute().parents if p.name in ("sessions", "archived_sessions")
    ][:1]
    places = [(path.parent, ""), *((store, "*sessions/**/") for store in stores)]
    found = (
        match
        for place, below in places
        for match in sorted(place.glob(f"{below}rollout-*{thread}.jsonl*"))
    )
    return next(
        (
            match
            for match in found
            if match.name.removesuffix(".zst") != path.name.removesuffix(".zst")
        ),
        None,
    )


def transcripts(project: Path) -> Iterator[Path]:
    for path in (home("CODEX_HOME", ".codex") / "sessions").glob("*/*/*/rollout-*.jsonl"):
        header = next(first_records(path, 1), {}).get("payload")
        # A subagent's source is an object.
        if (
            isinstance(header, dict)
            and is_project(header.get("cwd"), project)
            and not isinstance(header.get("source"), dict)
        ):
            yield path


def resume(transcript: Path | None) -> list[str]:
    if transcript is None:
        return ["codex", "exec", "-"]
    named = re.search(_THREAD, transcript.name)
    header = next(first_records(transcript, 1), {}).get("payload")
    thread = (
        header.get("id") if isinstance(header, dict) else named[0] if named else transcript.stem
    )
    return ["codex", "exec", "resume", str(thread), "-"]
