"""Claude Code."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from tailseal.handoff._transcript import (
    Message,
    Record,
    Transcript,
    between,
    first_records,
    head,
    joined,
    lacks,
    texts,
)
from tailseal.handoff._tree import Tree
from tailseal.handoff._vendors import home, is_project

CAP = 9500  # Hook context over 10,000 characters is replaced by a pointer.
_HIDDEN = ("isMeta", "isCompactSummary", "isApiErrorMessage")
_MARKERS = (
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "<system-reminder>",
    "[Request interrupted by user",
)
_TOOL_RESULT = head(
    r'\{"parentUuid":"([\w-]+)",@"message":\{"role":"user","content":\[\{@"type":"tool_result"'
)
_UUID = re.compile(rb'\]\}, ?"uuid": ?"([\w-]+)"')
_TYPE = re.compile(rb'"type": ?"(\w+)"')


class Reader(Transcript):
    def __init__(self) -> None:
        super().__init__()
        self._tree = Tree()
        self._reply: object = None
        self._reply_rows: list[str] = []

    def skim(self, line: bytes) -> Record | None:
        start = _TOOL_RESULT.match(line)
        if not start:
            return None
        # The row's own id comes straight after its message, and is the last in a sound line.
        at = line.rfind(b'"uuid":')
        uuid = _UUID.search(line, max(at - 24, 0), at + 100)
        if not uuid or _holds_more(line, start.end(), at) or not lacks(line, b"queued_command", at):
            return None
        return {"type": "tool", "uuid": uuid[1].decode(), "parentUuid": start[1].decode()}

    def take(self, record: Record) -> None:
        kind, row = record.get("type"), record.get("uuid")
        self.recognised |= bool(kind) and bool(
            row or record.keys() & {"sessionId", "leafUuid", "messageId"}
        )
        if record.get("isSidechain") or record.get("teamName"):
            return
        if row:
            self._tree.link(row, record.get("parentUuid"))
        if kind not in ("user", "assistant", "attachment"):
            return
        role, text = _speech(record)
        message = self._say(record, role, text) if text else None
        if kind == "assistant" and row:
            self._follow_reply(record["message"].get("id"), row, message)
        if message and row:
            (self._tree.ride if role == "context" else self._tree.mark)(row, message)

    def _say(self, record: Record, role: str, text: str) -> Message | None:
        origin = (record.get("forkedFrom") or {}).get("messageUuid")
        key = origin or record.get("uuid") or self.key_by_text(role, text, record.get("timestamp"))
        if message := self.say(str(key), role, text, record.get("timestamp")):
            message.copy |= bool(origin)
        return message

    def _follow_reply(self, reply: object, row: str, message: Message | None) -> None:
        """One reply is many rows. The result of its first tool call must not bypass its later text."""
        if reply is None or reply != self._reply:
            self._reply, self._reply_rows = reply, []
        if message:
            for earlier in self._reply_rows:
                self._tree.fold(earlier, row)
            self._reply_rows = []
        else:
            self._reply_rows.append(row)

    def finish(self, path: Path) -> None:
        self._tree.withdraw_abandoned()


def _holds_more(line: bytes, start: int, stop: int) -> bool:
    """Whether a message has a second block with text or, after a torn write, a second record."""
    while (stop := line.rfind(b'"type":', start, stop)) >= 0:
        kind = _TYPE.match(line, stop)
        if kind and kind[1] in (b"user", b"assistant", b"attachment"):
            return True
        # The first block inside a result follows a bracket; a block beside the result, a comma.
        if kind and kind[1] == b"text" and line[stop - 2 : stop] != b"[{":
            return True
    return False


def _speech(record: Record) -> tuple[str, str]:
    if record["type"] == "attachment":
        attachment = record.get("attachment") or {}
        if attachment.get("type") == "hook_additional_context":
            content = attachment.get("content")
            return "context", joined(map(str, content if isinstance(content, list) else [content]))
        is_prompt = (attachment.get("type"), attachment.get("commandMode")) == (
            "queued_command",
            "prompt",
        )
        return "user", joined(map(_typed, texts(attachment["prompt"]))) if is_prompt else ""
    message = record["message"]
    if any(record.get(flag) for flag in _HIDDEN) or message.get("model") == "<synthetic>":
        return "", ""
    blocks = texts(message["content"])
    return record["type"], joined(map(_typed, blocks) if record["type"] == "user" else blocks)


def _typed(text: str) -> str:
    """Return what the user typed, of a block that the program may have made or wrapped."""
    text = text.strip()
    while tag := re.match(r"<(ide_opened_file|ide_selection|system-reminder)>", text):
        text = text.partition(f"</{tag[1]}>")[2].strip()
    if text.startswith(("<command-name>", "<command-message>")):
        arguments = (between(text, "command-args") or "").strip()
        return f"{between(text, 'command-name') or ''} {arguments}" if arguments else ""
    return "" if text.startswith(_MARKERS) else text


def transcripts(project: Path) -> Iterator[Path]:
    slug = re.sub("[^A-Za-z0-9]", "-", unicodedata.normalize("NFC", str(project)))
    # A long slug is cut and given a hash, and different paths can share one.
    pattern = f"{slug[:200]}*" if len(slug) > 200 else slug
    for path in (home("CLAUDE_CONFIG_DIR", ".claude") / "projects").glob(f"{pattern}/*.jsonl"):
        folder = next((record["cwd"] for record in first_records(path) if "cwd" in record), None)
        if not path.name.startswith("agent-") and (folder is None or is_project(folder, project)):
            yield path


def resume(transcript: Path | None) -> list[str]:
    return ["claude", "-p", *(["--resume", transcript.stem] if transcript else [])]
