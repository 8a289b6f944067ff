"""Pi."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from tailseal.handoff._transcript import (
    Problem,
    Record,
    Transcript,
    first_records,
    head,
    joined,
    lacks,
    texts,
)
from tailseal.handoff._tree import Tree
from tailseal.handoff._vendors import PROMPT, home, is_project

CAP = 30_000
_NEWEST_VERSION = 3
_TOOL_RESULT = head(
    r'\{"type":"message","id":"(\w+)","parentId":"(\w+)",@"message":\{"role":"(?:toolResult|bashExecution)"'
)


class Reader(Transcript):
    def __init__(self) -> None:
        super().__init__()
        self._tree = Tree()
        self._session = ""

    def skim(self, line: bytes) -> Record | None:
        start = _TOOL_RESULT.match(line)
        if start and lacks(line, b'"parentId"', start.end()):
            return {"type": "tool", "id": start[1].decode(), "parentId": start[2].decode()}
        return None

    def take(self, record: Record) -> None:
        kind, entry = record.get("type"), record.get("id")
        if kind == "session":
            self.recognised, self._session = True, str(entry)
            if record.get("version", 1) > _NEWEST_VERSION:
                self.problems.append(
                    Problem("unknown-dialect", f"its version is later than {_NEWEST_VERSION}")
                )
            return
        if "parentId" in record:
            self.recognised = True
            # Starting again from nothing is a rewind too, so a session's roots share one parent.
            self._tree.link(record["id"], record["parentId"] or self._session)
        message = None
        if kind == "message" and (role := record["message"]["role"]) in ("user", "assistant"):
            text = joined(texts(record["message"]["content"]))
            message = self.say(
                entry or self.key_by_text(role, text, record.get("timestamp")),
                role,
                text,
                record.get("timestamp"),
            )
        if "parentId" in record and (message or kind == "branch_summary"):
            self._tree.mark(record["id"], message)

    def finish(self, path: Path) -> None:
        self._tree.withdraw_abandoned()


def transcripts(project: Path) -> Iterator[Path]:
    name = re.sub(r"[/\\:]", "-", str(project).lstrip("/\\"))
    for path in (home("PI_CODING_AGENT_DIR", ".pi/agent") / "sessions" / f"--{name}--").glob(
        "*.jsonl"
    ):
        if is_project(next(first_records(path, 1), {}).get("cwd"), project):
            yield path


def resume(transcript: Path | None) -> list[str]:
    return ["pi", *(["--session", str(transcript)] if transcript else []), "-p", PROMPT]
