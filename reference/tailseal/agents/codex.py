"""Codex CLI.

A session is a *rollout*, `~/.codex/sessions/YYYY/MM/DD/rollout-<time>-<thread>.jsonl`. Its first
record is a header. Speech is taken from its events, and not from the `response_item` records that
repeat it, since those also hold text that the program made up. There are two dialects:

    legacy      the events user_message and agent_message, which have no ids
    paginated   the event item_completed, whose item has an id

Codex can rewrite a legacy rollout as a paginated one. So that this sends nothing again, a message
with an id also has the key that it had without one, as its alias.

A rewind takes one of two forms. A `thread_rolled_back` event drops the last turns of this file. A
revert starts a new file, whose header has a *base*: an earlier file, and how much of that is kept.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tailseal._support.utf8 import as_paragraphs, as_utf8, trimmed
from tailseal.agents._json_lines import (
    IGNORE,
    JsonLinesVendor,
    Record,
    RecordReader,
    first_record,
    lacks,
    read_file,
    record_start,
)
from tailseal.agents.hooks import Hooks
from tailseal.agents.transcript import Message, Problem, as_id, fingerprint
from tailseal.agents.vendor import SessionId, home_folder, is_project

_LEGACY_ROLES = {"user_message": "user", "agent_message": "assistant"}
_ITEM_ROLES = {"UserMessage": "user", "AgentMessage": "assistant", "Plan": "plan", **_LEGACY_ROLES}
_TOOL_RECORD = record_start(
    r'\{@"type":(?:"response_item","payload":\{"type":"(?!message")'
    r'|"event_msg","payload":\{"type":(?:"(?:exec_command|patch_apply|mcp_tool_call)_\w+"'
    r'|"item_completed",@"item":\{"type":"(?:CommandExecution|FileChange|McpToolCall|Reasoning)"))'
)
_THREAD_ID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_LONGEST_CHAIN_OF_BASES = 50

_UNKNOWN_MODE = Problem("unknown-dialect", "its history_mode is not one that is known")
_UNKNOWN_EVENTS = Problem(
    "unknown-dialect", "it has answers, but no event that is known to carry them"
)
_BASE_MISSING = Problem("gap", "it continues an earlier file that was not found")

_START_PASTE, _END_PASTE, _ENTER_KEY = b"\x1b[200~", b"\x1b[201~", b"\x1b[13;1u"


class Reader(RecordReader):
    def __init__(self, depth: int = 0) -> None:
        super().__init__()
        self._depth = depth  # How many later files lead to this one as their base.
        self._header: Record | None = None
        self._turn = ""  # The current turn's id or, where turns have none, the thread's.
        self._times_said_by_turn: dict[str, Counter[str]] = {}
        self._standing_turns: list[list[Message]] = []
        self._ordinals: dict[str, int] = {}  # Each message's place, as a base counts them.
        # These two notice speech in an event that is unknown here, which must not pass for quiet.
        self._model_answered = False
        self._answered_turns: set[str] = set()

    def skim(self, line: bytes) -> Record | None:
        start = _TOOL_RECORD.match(line)
        if start and lacks(line, b'"event_msg"', start.end()):
            return IGNORE
        return None

    def take(self, record: Record) -> None:
        kind, payload = record.get("type"), record.get("payload")
        if not isinstance(payload, dict):
            return
        self.recognised |= kind in ("session_meta", "event_msg", "response_item", "turn_context")
        if kind == "session_meta" and self._header is None:
            self._header = payload
            self._turn = self._turn or str(payload.get("id"))
        elif kind == "turn_context":
            self._turn = as_id(payload.get("turn_id")) or self._turn
        elif kind == "response_item":
            self._model_answered |= payload.get("role") == "assistant"
        elif kind == "event_msg":
            self._take_event(record, payload)

    def _take_event(self, record: Record, event: Record) -> None:
        kind, turn = event["type"], as_id(event.get("turn_id")) or self._turn
        if kind == "task_started" and as_id(event.get("turn_id")):
            self._turn = turn
            # A turn that starts again under its old id is a replay, so counting starts again too.
            self._times_said_by_turn.pop(turn, None)
        elif kind == "thread_rolled_back":
            self._roll_back(event["num_turns"])
        elif kind == "task_complete" and event.get("last_agent_message"):
            if turn not in self._answered_turns:
                raise ValueError("the turn's answer came in no event that is known")
        elif kind in ("user_message", "agent_message"):
            self._say(record, self._turn, None, _LEGACY_ROLES[kind], as_utf8(event["message"]))
        elif kind == "item_completed" and (role := _ITEM_ROLES.get(event["item"]["type"])):
            item = event["item"]
            blocks = [item] if role == "plan" else item["content"]
            texts = (trimmed(as_utf8(block["text"])) for block in blocks if "text" in block)
            self._say(record, turn, as_id(item.get("id")), role, as_paragraphs(texts))

    def _roll_back(self, turns: int) -> None:
        for _ in range(min(turns, len(self._standing_turns))):
            for message in self._standing_turns.pop():
                message.withdrawn = True

    def _say(self, record: Record, turn: str, item: str | None, role: str, text: bytes) -> None:
        key_by_text = self._key_by_text(turn, item, role, text)
        key = f"{turn}/{item}" if item else key_by_text
        if role != "user":
            self._answered_turns.add(turn)
        is_new = key not in self.transcript.messages
        message = self.transcript.say(key, role, text, record.get("timestamp"))
        if not (message and is_new):
            return
        message.turn = turn
        if item:
            message.alias = key_by_text
        self._ordinals[key] = int(record.get("ordinal", 0))
        if self._starts_a_turn(message):
            self._standing_turns.append([])
        self._standing_turns[-1].append(message)

    def _key_by_text(self, turn: str, item: str | None, role: str, text: bytes) -> str:
        """The second "ok" of a turn is another message than the first, unless its id is the same."""
        words = fingerprint(turn, role, trimmed(text))
        times_said = self._times_said_by_turn.setdefault(turn, Counter())
        is_repeated_item = f"{turn}/{item}" in self.transcript.messages and times_said[words]
        if not is_repeated_item:
            times_said[words] += 1
        return f"{words}#{times_said[words]}"

    def _starts_a_turn(self, message: Message) -> bool:
        if not self._standing_turns:
            return True
        if message.role != "user":
            return False
        # The user can speak again within a turn, but only a turn's id can show that.
        turn_has_id = message.turn != str((self._header or {}).get("id", ""))
        return not (turn_has_id and self._standing_turns[-1][-1].turn == message.turn)

    def finish(self, path: Path) -> None:
        header = self._header or {}
        if header.get("history_mode") not in (None, "legacy", "paginated"):
            self.transcript.problems.append(_UNKNOWN_MODE)
        elif self._model_answered and not self.transcript.messages:
            self.transcript.problems.append(_UNKNOWN_EVENTS)
        if isinstance(base := header.get("history_base"), dict):
            self._inherit(path, base, header.get("id"))

    def _inherit(self, path: Path, base: Record, thread: object) -> None:
        """Put the messages of the base before this file's own."""
        earlier, end = Reader(self._depth + 1), base.get("end_ordinal_exclusive")
        base_file = None
        if self._depth < _LONGEST_CHAIN_OF_BASES:
            base_file = _find_base(path, str(base.get("thread_id")))
        if not (base_file and isinstance(end, int) and read_file(earlier, base_file)):
            self.transcript.gaps[fingerprint("base", base)] = _BASE_MISSING
            return
        # What lies past the end was taken back by a revert. A fork, which is another thread,
        # simply never had it.
        is_revert = (earlier._header or {}).get("id") == thread
        for key, message in list(earlier.transcript.messages.items()):
            message.copied = True
            if earlier._ordinals.get(key, -1) < end:
                continue
            if is_revert:
                message.withdrawn = True
            else:
                del earlier.transcript.messages[key]
        self._ordinals = earlier._ordinals | self._ordinals
        earlier.transcript.extend(self.transcript)
        self.transcript = earlier.transcript


def _find_base(path: Path, thread: str) -> Path | None:
    """Look beside `path`, and then in all of the sessions and archived sessions that it is among."""
    if not re.fullmatch(r"[\w-]+", thread):
        return None
    name = f"rollout-*{thread}.jsonl*"
    searches = [(path.parent, name)]
    for folder in path.absolute().parents:
        if folder.name in ("sessions", "archived_sessions"):
            searches.append((folder.parent, f"*sessions/**/{name}"))
            break
    for folder, pattern in searches:
        for match in sorted(folder.glob(pattern)):
            if match.name.removesuffix(".zst") != path.name.removesuffix(".zst"):
                return match
    return None


class CodexHooks(Hooks):
    settings_file = ".codex/hooks.json"
    step_after_install = "trust them with /hooks in Codex"


class Codex(JsonLinesVendor):
    Reader = Reader
    cap = 8000  # Hook context is cut at about 2,500 tokens.
    hooks = CodexHooks()

    def transcript_files(self, project: Path) -> Iterator[Path]:
        sessions = home_folder("CODEX_HOME", ".codex") / "sessions"
        return sessions.glob("*/*/*/rollout-*.jsonl")

    def belongs_to(self, session: SessionId, project: Path) -> bool:
        header = first_record(Path(session)).get("payload")
        if not isinstance(header, dict):
            return False
        is_subagent = isinstance(header.get("source"), dict)
        return is_project(header.get("cwd"), project) and not is_subagent

    def resume_command(self, session: SessionId | None) -> list[str]:
        if session is None:
            return ["codex", "exec", "-"]
        return ["codex", "exec", "resume", _thread_of(Path(session)), "-"]

    def keys_to_submit(self, line: bytes) -> bytes:
        """Codex takes quick typing for a paste, in which CR does not submit."""
        return _START_PASTE + line + _END_PASTE + _ENTER_KEY


def _thread_of(path: Path) -> str:
    header = first_record(path).get("payload")
    if isinstance(header, dict):
        return str(header.get("id"))
    in_name = re.search(_THREAD_ID, path.name)
    return in_name[0] if in_name else path.stem


VENDOR = Codex()
