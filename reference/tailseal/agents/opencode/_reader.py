"""Reads one session of OpenCode's.

A row of `message` has a role and a time, and its rows of `part` have its text and its tool calls.
A rewind, which OpenCode calls a *revert*, shows in two steps:

    the user reverts        `session.revert` names the first message, or part, that does not stand
    the next prompt         those rows are deleted; only the log in `event` still has them

A fork copies the messages under new ids, and keeps their times. So a message's key is made of its
time and its role.
"""

from __future__ import annotations

import os
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tailseal._support.errors import describe_error
from tailseal._support.text import escape
from tailseal._support.utf8 import as_paragraphs, as_utf8, trimmed
from tailseal.agents._content import answered
from tailseal.agents._json_lines import SHAPE_ERRORS, Record, records_on
from tailseal.agents._lines import LINE_LIMIT
from tailseal.agents.audit import Audit, Fixed, fields_of
from tailseal.agents.shown import text_in
from tailseal.agents.transcript import Problem, Transcript, TranscriptMessage, fingerprint

_REFUSAL = (
    b"The user rejected permission to use this specific tool call with the following feedback: "
)
_NOT_THIS_VENDOR = Problem(
    "unknown-dialect", "it is not a database that OpenCode is known to write"
)

_MESSAGES = "SELECT id, time_created, data FROM message WHERE session_id = ?"
_PARTS = """SELECT message_id, part.id, part.data FROM message JOIN part ON message_id = message.id
    WHERE message.session_id = ?"""
_EVENTS = "SELECT seq, data FROM event WHERE aggregate_id = ? AND type LIKE ? ORDER BY seq"


@dataclass
class _Row:
    """A message, with what its parts say."""

    id: str
    time: int = 0
    about: Record = field(default_factory=dict)
    texts: dict[str, bytes] = field(default_factory=dict)  # Each of these two by its part's id.
    typed_in_dialogs: dict[str, bytes] = field(default_factory=dict)
    work: Audit = field(default_factory=Audit)  # Its keys are the parts' ids.
    is_deleted: bool = False

    def take_part(self, part_id: str, part: Record) -> None:
        """Keep a part's text, or what the user typed into its dialog."""
        if part["type"] == "text" and not (part.get("synthetic") or part.get("ignored")):
            self.texts[part_id] = trimmed(as_utf8(part["text"]))
        elif part["type"] == "tool" and (typed := _typed_in_dialog(part)):
            self.typed_in_dialogs[part_id] = typed
        if part["type"] == "tool":
            self.work.entries.pop(part_id, None)  # The log has each of its states in turn.
            _take_call(self.work, part_id, part)
        elif part["type"] == "patch" and isinstance(files := part.get("files"), list):
            self.work.add(part_id, "edit", "\n".join(map(str, files)), None).end("")


def _take_call(audit: Audit, key: str, call: Record) -> None:
    """Add a `tool` part to an audit, with its result."""
    state = fields_of(call.get("state"))
    entry, about = (
        audit.call(key, call.get("tool"), state.get("input"), None),
        fields_of(state.get("metadata")),
    )
    output = text_in(state.get("output"))
    if entry and state.get("status") == "error":
        entry.end(state.get("error"), has_failed=True)
    elif entry and state.get("status") == "completed" and about.get("exit", 0) is not None:
        report = output.partition("<task_result>")[2].rpartition("</task_result>")[0]
        if not about.get("background"):
            entry.end((entry.kind == "subagent" and report) or output, exit_code=about.get("exit"))


def read_session(file: str, session: str) -> Transcript | None:
    """Read one session from a database. Return None if either does not exist."""
    transcript = Transcript()
    try:
        with snapshot_of(file) as database:
            query = "SELECT revert, directory FROM session WHERE id = ?"
            if not (found := database.execute(query, [session]).fetchone()):
                return None
            transcript.facts.folder = os.fsdecode(found[1]) if isinstance(found[1], bytes) else ""
            _Reader(database, session, transcript).read(revert=found[0])
    except FileNotFoundError:
        return None
    except OSError as error:
        cause = describe_error(error)
        transcript.problems.append(Problem("unreadable", f"it could not be read: {cause}"))
    except sqlite3.Error as error:
        is_foreign = str(error).startswith(("no such", "file is not a database"))
        unreadable = Problem("unreadable", f"it could not be read: {error}")
        transcript.problems.append(_NOT_THIS_VENDOR if is_foreign else unreadable)
    return transcript


class _Reader:
    def __init__(self, database: sqlite3.Connection, session: str, transcript: Transcript) -> None:
        self._database = database
        self._session = session
        self._transcript = transcript
        self._rows: dict[str, _Row] = {}
        self._open_answer: TranscriptMessage | None = None

    def read(self, revert: bytes | None) -> None:
        """Read all the session's rows into the transcript, and mark those that a revert withdrew."""
        for row_id, time, data in self._database.execute(_MESSAGES, [self._session]):
            with self._gap_if_broken(row_id):
                self._take_message(row_id.decode(), time, _parse(data))
        for row_id, part_id, data in self._database.execute(_PARTS, [self._session]):
            with self._gap_if_broken(part_id):
                self._rows[row_id.decode()].take_part(part_id.decode(), _parse(data))
        self._recover_deleted()
        first_message = first_part = None
        with self._gap_if_broken(b"revert"):
            reverted = _parse(revert or b"null") or {}
            first_message, first_part = reverted.get("messageID"), reverted.get("partID")
        is_past_revert = False
        for row in sorted(self._rows.values(), key=lambda row: (row.time, row.id)):
            is_first = row.id == first_message
            is_past_revert |= is_first
            if is_first and first_part:
                self._say(row, withdrawn_from=str(first_part))
            else:
                self._say(row, withdrawn_from="" if is_past_revert or row.is_deleted else None)
        self._transcript.mark_answered()

    def _take_message(self, row_id: str, time: int, about: Record) -> None:
        """Record a message's role and time."""
        if about["role"] not in ("user", "assistant"):
            raise ValueError("its role is not one that is known")
        row = self._rows.setdefault(row_id, _Row(row_id))
        row.time = int(time)
        row.about = {name: about.get(name) for name in ("role", "summary", "finish", "error")}

    def _recover_deleted(self) -> None:
        """Restore, from the event log, the messages that a revert deleted."""
        deleted = set()
        for number, data in self._events("message.removed.%"):
            with self._gap_if_broken(number):
                deleted.add(_parse(data)["messageID"])
        deleted -= self._rows.keys()
        if not deleted:
            return
        for number, data in self._events("message.updated.%"):
            with self._gap_if_broken(number):
                about = _parse(data)["info"]
                if about["id"] in deleted:
                    self._take_message(about["id"], about["time"]["created"], about)
                    self._rows[about["id"]].is_deleted = True
        for number, data in self._events("message.part.updated.%"):
            with self._gap_if_broken(number):
                part = _parse(data)["part"]
                if part["messageID"] in deleted:
                    self._rows[part["messageID"]].take_part(part["id"], part)

    def _events(self, kind: str) -> Iterator[tuple[int, bytes]]:
        """Yield the number and the data of each of the session's events of one type."""
        has_log = self._database.execute("SELECT 1 FROM sqlite_master WHERE name = 'event'")
        if has_log.fetchone():
            yield from self._database.execute(_EVENTS, [self._session, kind])

    def _say(self, row: _Row, withdrawn_from: str | None) -> None:
        """Add a row's messages to the transcript.

        `withdrawn_from` is the id of the first part that does not stand. Ids rise with time.
        """

        def stands(part_id: str) -> bool:
            return withdrawn_from is None or part_id < withdrawn_from

        transcript, role = self._transcript, row.about["role"]
        key = transcript.key_by_text(row.time, role)
        if role == "assistant" and row.about["summary"]:
            if withdrawn_from is None:
                transcript.note_compaction()
            summary = as_paragraphs(row.texts.values()).decode("utf-8", "replace")
            transcript.audit.summary(key, summary, Fixed(withdrawn_from is not None))
            return
        for number, (part_id, entry) in enumerate(sorted(row.work.entries.items())):
            entry.anchor = Fixed(not stands(part_id))
            transcript.audit.entries[f"{key}/{number}"] = entry
        texts = sorted(row.texts.items())
        kept = as_paragraphs(text for part_id, text in texts if stands(part_id))
        dropped = as_paragraphs(text for part_id, text in texts if not stands(part_id))
        said = [(key, role, kept, True), (f"{key}/rest" if kept else key, role, dropped, False)]
        for number, (part_id, text) in enumerate(sorted(row.typed_in_dialogs.items())):
            said.append((f"{key}/dialog/{number}", "user", text, stands(part_id)))
        # A shell escape is recorded as a reply too, but one that never has a reason to finish.
        if row.about["finish"] and not row.about["error"] and withdrawn_from is None:
            transcript.note_reply()
        for name, speaker, text, is_standing in said:
            if text and (message := transcript.say(name, speaker, text, row.time)):
                message.withdrawn = not is_standing
                self._open_answer = message if speaker == "assistant" else None
        was_aborted = fields_of(row.about["error"]).get("name") == "MessageAbortedError"
        if self._open_answer and (was_aborted or row.about["finish"] == "length"):
            self._open_answer.unfinished = True
        if role == "user":
            self._open_answer = None

    @contextmanager
    def _gap_if_broken(self, name: object) -> Iterator[None]:
        """Turn an error in reading one row into a gap in the transcript."""
        try:
            yield
        except SHAPE_ERRORS:
            shown = name.decode("ascii", "replace") if isinstance(name, bytes) else name
            text = f"the row {escape(str(shown))} is broken or too long, and could have held speech"
            self._transcript.gaps[fingerprint("row", self._session, name)] = Problem("gap", text)


def _parse(data: bytes) -> Record:
    if len(data) > LINE_LIMIT:
        raise ValueError("it is too long")
    (record,) = records_on(data)
    return record


def _typed_in_dialog(call: Record) -> bytes:
    """Return the user's answers to a tool's questions, or what they typed to refuse it."""
    state = call.get("state") or {}
    if call.get("tool") == "question" and state.get("status") == "completed":
        questions = (asked["question"] for asked in state["input"]["questions"])
        return answered(zip(questions, state["metadata"]["answers"], strict=False))
    error = state.get("error")
    if isinstance(error, str) and as_utf8(error).startswith(_REFUSAL):
        return as_utf8(error).removeprefix(_REFUSAL)
    return b""


# Opens OpenCode's file for reading only, and answers small questions about it.
#
# The file also holds credentials, so no table is read but `session`, `message`, `part` and `event`.

_NANOSECONDS_IN_A_MILLISECOND = 1_000_000
_LAST_MESSAGE = "(SELECT max(time_created) FROM message WHERE session_id = session.id)"


@contextmanager
def snapshot_of(file: str) -> Iterator[sqlite3.Connection]:
    """Open the database read-only, in a transaction, so that all that is read is of one moment."""
    if not stat.S_ISREG(os.stat(file).st_mode):  # Opening a named pipe would wait for ever.
        raise OSError(0, "it is not a regular file", file)
    with closing(sqlite3.connect(f"{Path(file).as_uri()}?mode=ro", uri=True)) as database:
        database.text_factory = bytes  # So that what is not UTF-8 is no error.
        database.execute("SAVEPOINT reading")
        yield database


def sessions_newest_first(file: str) -> list[tuple[str, str]]:
    """Return each session's id and folder, except those of subagents."""
    query = (
        f"SELECT id, directory FROM session WHERE parent_id IS NULL ORDER BY {_LAST_MESSAGE} DESC"
    )
    rows = _rows(file, query)
    return [
        (os.fsdecode(name), os.fsdecode(folder))
        for name, folder in rows
        if isinstance(name, bytes) and isinstance(folder, bytes)
    ]


def last_message_time(file: str, session: str) -> int | None:
    """Return the time of a session's last message in nanoseconds, or None if there is no such session."""
    for (time,) in _rows(file, f"SELECT {_LAST_MESSAGE} FROM session WHERE id = ?", session):
        return time * _NANOSECONDS_IN_A_MILLISECOND if isinstance(time, int) else 0
    return None


def has_part_with(file: str, session: str, word: str) -> bool:
    """Whether any part of a session contains a word."""
    query = """SELECT 1 FROM message JOIN part ON message_id = message.id
        WHERE message.session_id = ? AND instr(part.data, ?) LIMIT 1"""
    return bool(_rows(file, query, session, word))


def _rows(file: str, query: str, *values: str) -> list[Any]:
    """Run a query. A file that cannot be read has no rows; reading a session from it says why."""
    try:
        with snapshot_of(file) as database:
            return database.execute(query, values).fetchall()
    except (OSError, sqlite3.Error):
        return []
