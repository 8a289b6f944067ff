"""Claude Code.

A session is `~/.claude/projects/<the project's path, with dashes>/<session>.jsonl`. Each row has a
`uuid` and a `parentUuid`, so rewinds are found by `_tree.py`. Many rows of type `user` are not the
user's: tool results, and text that the program made up, have that type too.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from tailseal._support.utf8 import as_paragraphs, as_utf8, trimmed
from tailseal.agents._content import leading_elements, text_blocks
from tailseal.agents._json_lines import (
    JsonLinesVendor,
    Record,
    RecordReader,
    first_records,
    lacks,
    record_start,
)
from tailseal.agents._long_lines import is_list
from tailseal.agents._tree import Tree
from tailseal.agents.hooks import Hooks
from tailseal.agents.transcript import Message, as_id
from tailseal.agents.vendor import SessionId, home_folder, is_project

_FLAGS_OF_MADE_UP_ROWS = ("isMeta", "isCompactSummary", "isApiErrorMessage")
# The program writes these elements in the user's name, alone or before what the user typed.
_MADE_UP_TAG = re.compile(
    rb"<(local-command-(?:stdout|stderr|caveat)|command-(?:name|message|args|contents)"
    rb"|bash-(?:input|stdout|stderr)|task-notification"
    rb"|system-reminder|ide_opened_file|ide_selection)>"
)
_INTERRUPTED = re.compile(rb"\[Request interrupted by user(?: for tool use)?\]")
_AFTER_NOTIFICATION = re.compile(
    rb"(?:Read the output file to retrieve the result|Full transcript available at): [^\n]*"
)
_LONGEST_FOLDER_NAME = 200

_TOOL_RESULT = record_start(
    r'\{"parentUuid":"([\w-]+)",@"message":\{"role":"user","content":\[\{@"type":"tool_result"'
)
_UUID_AFTER_MESSAGE = re.compile(rb'\]\}, ?"uuid": ?"([\w-]+)"')
_TYPE = re.compile(rb'"type": ?"(\w+)"')


class Reader(RecordReader):
    def __init__(self) -> None:
        super().__init__()
        self._tree = Tree()
        self._reply_id: object = None
        self._silent_rows_of_reply: list[str] = []

    def skim(self, line: bytes) -> Record | None:
        """Of a tool's result, only its place in the tree is needed."""
        start = _TOOL_RESULT.match(line)
        if not start:
            return None
        # The row's own id comes straight after its message, and is the last id in a sound line.
        uuid_at = line.rfind(b'"uuid":')
        uuid = _UUID_AFTER_MESSAGE.search(line, max(uuid_at - 24, 0), uuid_at + 100)
        if not uuid or _may_hold_speech(line, start.end(), uuid_at):
            return None
        if not lacks(line, b"queued_command", uuid_at):
            return None
        return {"type": "tool", "uuid": uuid[1].decode(), "parentUuid": start[1].decode()}

    def take(self, record: Record) -> None:
        kind, row = record.get("type"), as_id(record.get("uuid"))
        if kind and (row or record.keys() & {"sessionId", "leafUuid", "messageId"}):
            self.recognised = True
        if record.get("isSidechain") or record.get("teamName"):
            return  # A subagent's or a teammate's.
        if row:
            self._tree.add_row(row, as_id(record.get("parentUuid")) or None)
        if kind not in ("user", "assistant", "attachment"):
            return
        role, text = _speech(record)
        message = self._say(record, role, text) if text else None
        if not row:
            return
        if kind == "assistant":
            self._keep_reply_together(record["message"].get("id"), row, message)
        if message and role == "context":
            self._tree.add_context(row, message)
        elif message:
            self._tree.add_message(row, message)

    def _say(self, record: Record, role: str, text: bytes) -> Message | None:
        # A fork copies its parent's rows under new ids, and notes the old ones.
        original = as_id((record.get("forkedFrom") or {}).get("messageUuid"))
        time = record.get("timestamp")
        key = original or as_id(record.get("uuid")) or self.transcript.key_by_text(role, text, time)
        message = self.transcript.say(key, role, text, time)
        if message and original:
            message.copied = True
        return message

    def _keep_reply_together(self, reply_id: object, row: str, message: Message | None) -> None:
        """One reply is written as a row for each block, and a tool's result follows its call:

            1 tool call                                  2 "I will also check the docs"
            ├─ 2 "I will also check the docs"    becomes └─ 1 tool call
            └─ 3 result, and all that follows               └─ 3 result, and all that follows

        As written, row 2 would look as if a rewind had left it behind.
        """
        if reply_id is None or reply_id != self._reply_id:
            self._reply_id = reply_id
            self._silent_rows_of_reply = []
        if message:
            for earlier in self._silent_rows_of_reply:
                self._tree.move_below(earlier, row)
            self._silent_rows_of_reply = []
        else:
            self._silent_rows_of_reply.append(row)

    def finish(self, path: Path) -> None:
        self._tree.mark_withdrawn()


def _may_hold_speech(line: bytes, start: int, stop: int) -> bool:
    """Whether a text block stands beside a tool's result or, after a torn write, a second record."""
    while (stop := line.rfind(b'"type":', start, stop)) >= 0:
        kind = _TYPE.match(line, stop)
        if kind and kind[1] in (b"user", b"assistant", b"attachment"):
            return True
        # The first block inside a result follows a bracket; a block beside the result, a comma.
        if kind and kind[1] == b"text" and line[stop - 2 : stop] != b"[{":
            return True
    return False


def _speech(record: Record) -> tuple[str, bytes]:
    """Return a row's role and its text, which is empty if nobody said anything."""
    if record["type"] == "attachment":
        return _attached_speech(record.get("attachment") or {})
    message = record["message"]
    is_flagged = any(record.get(flag) for flag in _FLAGS_OF_MADE_UP_ROWS)
    if is_flagged or message.get("model") == "<synthetic>":
        return "", b""
    if record["type"] == "user":
        return "user", _typed(message["content"])
    return "assistant", as_paragraphs(text_blocks(message["content"]))


def _attached_speech(attachment: Record) -> tuple[str, bytes]:
    kind = attachment.get("type")
    if kind == "hook_additional_context":
        content = attachment.get("content", "")
        pieces = content if is_list(content) else [content]
        texts = (as_utf8(piece) for piece in pieces if isinstance(piece, (str, bytes)))
        return "context", as_paragraphs(texts)
    if kind == "queued_command" and attachment.get("commandMode") == "prompt":
        return "user", _typed(attachment["prompt"])  # Typed while the agent was at work.
    return "", b""


def _typed(content: object) -> bytes:
    return as_paragraphs(map(_typed_in_block, text_blocks(content)))


def _typed_in_block(text: bytes) -> bytes:
    """Return what the user typed, of a block that the program may have made or added to."""
    elements, start = leading_elements(text, _MADE_UP_TAG)
    if _output_goes_on(text, start, elements):
        return b""
    marker = _AFTER_NOTIFICATION if b"task-notification" in elements else _INTERRUPTED
    if found := marker.match(text, start):
        start = found.end()
    return as_paragraphs([_slash_command(elements), trimmed(text, start)])


def _output_goes_on(text: bytes, start: int, elements: dict[bytes, bytes]) -> bool:
    """A command's output can hold its own closing tag. The real one then follows, with no opening."""
    outputs = [name for name in elements if name.endswith((b"-stdout", b"-stderr"))]
    return text.endswith((b"-stdout>", b"-stderr>")) and any(
        text.count(b"</%b>" % name, start) > text.count(b"<%b>" % name, start) for name in outputs
    )


def _slash_command(elements: dict[bytes, bytes]) -> bytes:
    """A command such as /clear only steers the program. One with arguments says something."""
    arguments = trimmed(elements.get(b"command-args", b""))
    if not arguments:
        return b""
    return b"%b %b" % (elements.get(b"command-name", b""), arguments)


class ClaudeHooks(Hooks):
    settings_file = ".claude/settings.json"


class Claude(JsonLinesVendor):
    Reader = Reader
    cap = 9500  # Hook context over 10,000 characters is replaced by a pointer to a file.
    hooks = ClaudeHooks()

    def transcript_files(self, project: Path) -> Iterator[Path]:
        folder = re.sub("[^A-Za-z0-9]", "-", unicodedata.normalize("NFC", str(project)))
        if len(folder) > _LONGEST_FOLDER_NAME:
            folder = folder[:_LONGEST_FOLDER_NAME] + "*"  # It is cut there, and given a hash.
        projects = home_folder("CLAUDE_CONFIG_DIR", ".claude") / "projects"
        paths = projects.glob(f"{folder}/*.jsonl")
        return (path for path in paths if not path.name.startswith("agent-"))  # A subagent's.

    def belongs_to(self, session: SessionId, project: Path) -> bool:
        """Different projects can share a folder, as /a/b and /a-b do, so the rows decide."""
        folders = (record["cwd"] for record in first_records(Path(session)) if "cwd" in record)
        folder = next(folders, None)
        return folder is None or is_project(folder, project)

    def resume_command(self, session: SessionId | None) -> list[str]:
        if session is None:
            return ["claude", "-p"]
        return ["claude", "-p", "--resume", Path(session).stem]


VENDOR = Claude()
