"""The shared reader for vendors that keep each session in a file of JSON Lines.

Each line is one *record*. A vendor's `RecordReader` turns records into messages, and this module
does the rest: it opens the file, and notes every way in which the reading fell short.

    {"type":"user","text":"Fix the build."}         a message
    {"type":"user","text":"Go."}{"type":"title"}    two whole records: both are taken
    {"type":"user","te                              broken, in the middle: a gap
    {"type":"assistant","text":"Do                  last, with no line end: torn, so read again
"""

from __future__ import annotations

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from tailseal._support.errors import describe_error
from tailseal.agents._lines import LINE_LIMIT, Oversized, first_lines, open_lines
from tailseal.agents.transcript import Problem, Transcript
from tailseal.agents.vendor import SessionId, Vendor
from tailseal.envelope import TailsealError

Record = dict[str, Any]

# What parsing a line raises, or taking a record whose fields are not as its vendor writes them.
SHAPE_ERRORS = (
    ValueError,
    ArithmeticError,
    LookupError,
    TypeError,
    AttributeError,
    RecursionError,
)
_JSON_SPACE = " \t\r\n"
_parse_from = json.JSONDecoder().raw_decode

_TORN = Problem(
    "torn-line", "the last line is unfinished; read again once the agent has written it"
)
_TORN_FRAME = Problem("torn-line", "the compressed data is cut or damaged")
_CHANGED = Problem("changed", "it was rewritten during the read, so no mark moves; read again")
_CR_ONLY = Problem("unknown-dialect", "its lines end in CR alone; save it with LF or CRLF")
_NOT_THIS_VENDOR = Problem(
    "unknown-dialect", "no line is a record that this vendor is known to write"
)


class RecordReader(ABC):
    """Turns the records of one file into a transcript."""

    def __init__(self) -> None:
        self.transcript = Transcript()
        # Set on seeing a record that is surely this vendor's. Without that, another program's
        # file would read as a session in which nothing was said.
        self.recognised = False

    @abstractmethod
    def take(self, record: Record) -> None:
        """Take the next record. An error of shape, such as KeyError, makes its line a gap."""

    def finish(self, path: Path) -> None:
        """Work out what depends on the whole file."""
        self.transcript.mark_answered()


class JsonLinesVendor(Vendor):
    """A vendor whose session ids are the paths of its transcripts."""

    Reader: type[RecordReader]

    @abstractmethod
    def transcript_files(self, project: Path) -> Iterable[Path]:
        """Return the files of the sessions that may be `project`'s."""

    def sessions(self, project: Path) -> Iterable[SessionId]:
        real_folder = cache(os.path.realpath)  # Thousands of files share a few folders.
        for path in map(str, self.transcript_files(project)):
            folder, name = os.path.split(path)
            if os.path.isfile(path):
                is_link = os.path.islink(path)
                yield os.path.realpath(path) if is_link else os.path.join(real_folder(folder), name)

    def identify(self, name: str) -> SessionId:
        return os.path.realpath(name)

    def to_stored(self, session: SessionId, project: Path) -> str:
        if Path(session).is_relative_to(project):
            return str(Path(session).relative_to(project))
        return session

    def from_stored(self, stored: str, project: Path) -> SessionId:
        return str(project / stored)

    def modified(self, session: SessionId) -> int | None:
        plain = session.removesuffix(".zst")
        for form in (plain, f"{plain}.zst"):
            with suppress(OSError):
                return os.stat(form).st_mtime_ns
        return None

    def read(self, session: SessionId) -> Transcript | None:
        reader = self.Reader()
        return reader.transcript if read_file(reader, Path(session)) else None

    def mentions(self, session: SessionId, words: Iterable[str]) -> bool:
        missing = {word.encode() for word in words}
        path = _plain_or_packed(Path(session))
        with suppress(OSError, TailsealError), open_lines(path) as (_, lines):
            for line in lines:
                missing = {word for word in missing if word not in line}
        return not missing

    def keeps_sessions_in(self, file: Path) -> bool:
        if file.name.endswith((".jsonl", ".zst")):
            return True
        reader = self.Reader()
        return read_file(reader, file) and reader.recognised


def read_file(reader: RecordReader, path: Path) -> bool:
    """Give the reader every record of a file. Return False if the file does not exist."""
    transcript, whole_lines = reader.transcript, 0
    try:
        with open_lines(_plain_or_packed(path)) as (snapshot, lines):
            whole_lines = _take_lines(reader, lines)
            if snapshot.torn:
                transcript.problems.append(_TORN_FRAME)
            if snapshot.changed():
                transcript.problems.append(_CHANGED)
    except FileNotFoundError:
        return False
    except (OSError, TailsealError) as error:
        cause = describe_error(error)
        transcript.problems.append(Problem("unreadable", f"it could not be read: {cause}"))
    if whole_lines and not reader.recognised:
        # Its lines are not broken or unfinished, but foreign. Reading again would not help.
        transcript.gaps.clear()
        transcript.problems[:] = [found for found in transcript.problems if found != _TORN]
        transcript.problems.append(_NOT_THIS_VENDOR)
    reader.finish(path)
    transcript.audit.settle()
    return True


def _plain_or_packed(path: Path) -> Path:
    """Return a transcript's plain file if it exists, or else its `.zst` form if that does."""
    if not path.name:
        return path
    plain = path.with_name(path.name.removesuffix(".zst"))
    for form in (plain, Path(f"{plain}.zst")):
        if form.exists():
            return form
    return path


def _take_lines(reader: RecordReader, lines: Iterator[bytes]) -> int:
    """Give each line's records to the reader. Return how many lines were whole and not blank."""
    take, transcript = reader.take, reader.transcript
    number = other_lines = 0
    for number, line in enumerate(lines, 1):
        if type(line) is Oversized:
            too_long = f"line {number} is over {LINE_LIMIT >> 20} MiB, and was not read"
            transcript.problems.append(Problem("line-too-long", too_long))
        if not line or line.isspace():
            other_lines += 1
            continue
        try:
            for record in records_on(line):
                take(record)
        except SHAPE_ERRORS:
            if not line.endswith(b"\n"):
                transcript.problems.append(_CR_ONLY if b"}\r{" in line else _TORN)
                other_lines += 1
                continue
            # The key counts occurrences: two broken lines can be alike, and each may hide more.
            gap = Problem("gap", f"line {number} is broken, and could have held speech")
            transcript.gaps[transcript.key_by_text("gap", sha256(line).hexdigest())] = gap
    return number - other_lines


def records_on(line: bytes) -> Iterator[Record]:
    """Yield each record on a line, since two writers can leave several there.

    Raise ValueError at what is not JSON.
    """
    text = line.decode("utf-8", "replace").lstrip(_JSON_SPACE)
    record, stop = _parse_from(text)
    while text.startswith("{", stop):
        yield record
        record, stop = _parse_from(text, stop)
    if text[stop:].strip(_JSON_SPACE):
        raise ValueError("something follows the record")
    yield record


def first_records(path: Path, most: int = 50) -> Iterator[Record]:
    """Yield the first few records of a file, to learn whose it is."""
    with suppress(OSError, ValueError, TailsealError):
        for line in first_lines(_plain_or_packed(path), most):
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                continue
            if isinstance(record, dict):
                yield record


def first_record(path: Path) -> Record:
    """Return a file's header, which is empty if it cannot be read."""
    return next(first_records(path, 1), {})
