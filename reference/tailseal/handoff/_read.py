"""Read a transcript, and note every way in which the reading fell short."""

from __future__ import annotations

import json
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from tailseal._support.errors import describe_error
from tailseal.envelope import TailsealError
from tailseal.handoff._lines import LINE_LIMIT, Oversized, open_lines
from tailseal.handoff._transcript import NOISE, Problem, Transcript

_SHAPE_ERRORS = (
    ValueError,
    ArithmeticError,
    LookupError,
    TypeError,
    AttributeError,
    RecursionError,
)
_TORN = Problem(
    "torn-line", "the last line is unfinished; read again once the agent has written it"
)
_CR_ONLY = Problem("unknown-dialect", "its lines end in CR alone; save it with LF or CRLF")


def existing(path: Path) -> Path:
    """Codex packs an idle transcript and unpacks it again. The plain file wins."""
    plain = path.with_name(path.name.removesuffix(".zst")) if path.name else path
    forms = (plain, Path(f"{plain}.zst"))
    return next((form for form in forms if form.exists()), path)


def read_into(transcript: Transcript, path: Path) -> bool:
    """Fill `transcript`, or return False if the file does not exist."""
    problems = transcript.problems
    try:
        with open_lines(existing(path)) as (snapshot, lines):
            records = _take_lines(transcript, lines)
            if snapshot.torn:
                problems.append(Problem("torn-line", "the compressed data is cut or damaged"))
            if snapshot.changed():
                problems.append(
                    Problem(
                        "changed", "it was rewritten during the read, so no mark moves; read again"
                    )
                )
    except FileNotFoundError:
        return False
    except (OSError, TailsealError) as error:
        problems.append(Problem("unreadable", f"it could not be read: {describe_error(error)}"))
        records = 0
    if records and not transcript.recognised:
        transcript.gaps.clear()
        problems.append(
            Problem("unknown-dialect", "no line is a record that this vendor is known to write")
        )
    transcript.finish(path)
    return True


def _take_lines(transcript: Transcript, lines: Iterator[bytes]) -> int:
    """Return how many whole lines held anything."""
    skim, take, whole = transcript.skim, transcript.take, 0
    for number, line in enumerate(lines, 1):
        if type(line) is Oversized:
            transcript.problems.append(
                Problem(
                    "line-too-long",
                    f"line {number} is over {LINE_LIMIT >> 20} MiB, and was not read",
                )
            )
            continue
        ended = line[-1] == 10
        try:
            # Only parsing can show that a last line with no LF is whole.
            # NULs from a crash can have swallowed line ends, and whole records with them.
            record = skim(line) if ended and b"\0" not in line else None
            if record is None:
                if line.isspace():
                    continue
                record = json.loads(line.decode("utf-8", "replace"))
            if record is not NOISE:
                take(record)
        except _SHAPE_ERRORS:
            if not ended:
                transcript.problems.append(_CR_ONLY if b"}\r{" in line else _TORN)
                continue
            _note_gap(transcript, line, number)
        whole += 1
    return whole


def _note_gap(transcript: Transcript, line: bytes, number: int) -> None:
    # Two torn lines can be alike, and each may have hidden something else.
    name = transcript.key_by_text("gap", sha256(line).hexdigest())
    transcript.gaps[name] = Problem("gap", f"line {number} is broken, and could have held speech")
