"""Grok CLI: updates.jsonl, which is its authority, or chat_history.jsonl, which is a cache."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from tailseal.handoff._transcript import (
    NOISE,
    Record,
    Transcript,
    between,
    fingerprint,
    head,
    joined,
    lacks,
    texts,
)
from tailseal.handoff._vendors import PROMPT_FILE, home, is_project

CAP = 30_000
_ROLES = {"user_message_chunk": "user", "agent_message_chunk": "assistant"}
_ENDS_A_MESSAGE = ("tool_call", "turn_completed", "rewind_marker")
_TOOL_UPDATE = head(
    r'\{@"params":\{@"update":\{"sessionUpdate":"(?:tool_call_update|agent_thought_chunk)"'
)


class _Speech:
    """Neighbouring chunks, which make one message."""

    def __init__(self, key: str, role: str, prompt: int, time: object) -> None:
        self.key, self.role, self.prompt, self.time = key, role, prompt, time
        self.chunks: dict[str, str] = {}
        self.withdrawn = False


class Reader(Transcript):
    def __init__(self) -> None:
        super().__init__()
        self._speeches: list[_Speech] = []
        self._live: list[_Speech] = []
        self._open: _Speech | None = None
        self._events: dict[str, _Speech | None] = {}
        self._prompt = -1
        self._history = ""

    def skim(self, line: bytes) -> Record | None:
        start = _TOOL_UPDATE.match(line)
        return NOISE if start and lacks(line, b'"sessionUpdate"', start.end()) else None

    def take(self, record: Record) -> None:
        params = record.get("params", record)
        if "update" in params:
            self.recognised = True
            self._take_update(params["update"], params.get("_meta") or {}, record.get("timestamp"))
        elif (
            record.get("type") in ("system", "user", "assistant")
            and "content" in record
            and not record.keys() & {"id", "uuid"}
        ):
            self.recognised = True
            self._take_cached(record)

    def _take_update(self, update: Record, meta: Record, written: object) -> None:
        kind, own = update["sessionUpdate"], update.get("_meta") or {}
        # The counter in an id starts again on resume, so the time is part of the identity.
        moment = meta.get("agentTimestampMs", written)
        event = f"{meta['eventId']}@{moment}" if meta.get("eventId") else ""
        if kind in _ENDS_A_MESSAGE:
            self._open = None
        if kind == "rewind_marker" and event not in self._events:
            while self._live and self._live[-1].prompt >= update["target_prompt_index"]:
                self._live.pop().withdrawn = True
            self._prompt = update["target_prompt_index"] - 1
            self._events.update({event: None} if event else {})
        if kind not in _ROLES or update["content"].get("type") != "text":
            return
        if own.get("hostTurn") or meta.get("hostTurn"):
            self._open = None
        elif earlier := self._events.get(event):
            earlier.chunks[event], self._open = str(update["content"]["text"]), None
        else:
            self._add_chunk(
                _ROLES[kind], "" + update["content"]["text"], event, own.get("promptIndex"), meta
            )

    def _add_chunk(
        self, role: str, text: str, event: str, prompt: int | None, meta: Record
    ) -> None:
        if not self._open or self._open.role != role or prompt not in (None, self._open.prompt):
            self._prompt = self._prompt + (role == "user") if prompt is None else int(prompt)
            self._open = _Speech(
                event or self.key_by_text(role, text),
                role,
                self._prompt,
                meta.get("agentTimestampMs"),
            )
            self._speeches.append(self._open)
            self._live.append(self._open)
        self._open.chunks[event or str(len(self._open.chunks))] = text
        if event:
            self._events[event] = self._open

    def _take_cached(self, record: Record) -> None:
        role = record["type"]
        if role == "system" or record.get("synthetic_reason") not in (None, "interjection"):
            return
        text = joined(texts(record["content"] or ""))
        if role == "user":
            text = between(text, "user_query") or text
        if text.strip():
            # The cache has no ids and is replaced whole, so only the same past shows the same message.
            self._history = fingerprint(self._history, role, text)
            if message := self.say(self._history, role, text):
                message.copy = True

    def finish(self, path: Path) -> None:
        for speech in self._speeches:
            if message := self.say(
                speech.key, speech.role, "".join(speech.chunks.values()), speech.time
            ):
                message.withdrawn = speech.withdrawn


def transcripts(project: Path) -> Iterator[Path]:
    for folder in (home("GROK_HOME", ".grok") / "sessions").glob("*/"):
        named = folder / ".cwd"  # Only where the encoded path would be too long for a name.
        recorded = (
            named.read_text("utf-8", "replace").strip() if named.is_file() else unquote(folder.name)
        )
        if is_project(recorded, project):
            yield from folder.glob("*/updates.jsonl")


def resume(transcript: Path | None) -> list[str]:
    return [
        "grok",
        *(["-r", transcript.parent.name] if transcript else []),
        "--prompt-file",
        PROMPT_FILE,
    ]
