"""Antigravity CLI. Its source is closed, so this rests on recordings alone."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tailseal.handoff._transcript import NOISE, Record, Transcript, between, head, lacks
from tailseal.handoff._vendors import PROMPT, is_project

CAP = 30_000
_ROLES = {"USER_INPUT": "user", "PLANNER_RESPONSE": "assistant"}
# Only DONE has been seen. A step that ended in any other way was still said.
_UNFINISHED = ("PENDING", "QUEUED", "WAITING", "RUNNING", "IN_PROGRESS", "GENERATING")
_OTHER_STEP = head(r'\{"step_index":[1-9][0-9]*,@"type":"(?!USER_INPUT|PLANNER_RESPONSE)\w+"')


class Reader(Transcript):
    def __init__(self) -> None:
        super().__init__()
        self._began: object = None

    def skim(self, line: bytes) -> Record | None:
        start = _OTHER_STEP.match(line)
        self.recognised |= bool(start)
        return NOISE if start and lacks(line, b'"step_index"', start.end()) else None

    def take(self, record: Record) -> None:
        if "step_index" not in record.keys():  # noqa: SIM118 (a list is no record)
            return
        self.recognised = True
        step, role = int(record["step_index"]), _ROLES.get(record["type"])
        if step == 0:
            self._began = self._began or record.get("created_at")
        if role and record.get("status") not in _UNFINISHED:
            text = record.get("content") or ""
            request = between(text, "USER_REQUEST") if role == "user" else None
            if message := self.say(str(step), role, text if request is None else request, step):
                message.cut = "content" in (record.get("truncated_fields") or ())

    def finish(self, path: Path) -> None:
        # Every conversation numbers from 0, so a number alone would pass for another's message.
        in_order = sorted(self.messages.values(), key=lambda message: message.order)
        for message in in_order:
            message.key = f"{self._began}/{message.key}"
        self.messages = {message.key: message for message in in_order}


def transcripts(project: Path) -> Iterator[Path]:
    store, conversations = Path.home() / ".gemini" / "antigravity-cli", set()
    with suppress(FileNotFoundError), (store / "history.jsonl").open("rb") as history:
        for line in history:
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                if is_project(entry["workspace"], project):
                    conversations.add(entry["conversationId"])
    for logs in store.glob("brain/*/.system_generated/logs"):
        # The short file cuts long answers.
        paths = [
            path
            for path in (logs / "transcript_full.jsonl", logs / "transcript.jsonl")
            if path.exists()
        ]
        if logs.parents[1].name in conversations:
            yield from paths[:1]


def resume(transcript: Path | None) -> list[str]:
    conversation = ["--conversation", transcript.parent.parent.parent.name] if transcript else []
    return ["agy", *conversation, "--prompt-interactive", PROMPT]
