"""A case: what the runner gives a command, what it wants back, and how the two can differ."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from tailseal._support.text import count, to_json
from tailseal_conformance._conditions import USUAL, Conditions, Unreadable
from tailseal_conformance._process import Outcome
from tailseal_conformance._quoting import quote_bytes
from tailseal_conformance._table import EXIT_CODES, FAILED

VERDICTS = {code: name for name, code in EXIT_CODES.items()}
_ENVELOPES_SHOWN = 6
_BYTES_SHOWN = 400  # Enough for the header of a part or a frame.


@dataclass(frozen=True)
class Trial:
    """A case's input, and the output that is wanted. `stdout` is None where that is not fixed.

    The command is given the path of each of `files`. `feed` makes an input that is too large to hold,
    of which `stdin` is then the start. `steps` are those of a profile's scenario.
    """

    stdin: bytes = b""
    stdout: bytes | None = None
    files: Sequence[bytes | Unreadable] = ()
    max_bytes: int | None = None
    stream_id: str | None = None
    conditions: Conditions = USUAL
    feed: Callable[[], Iterable[bytes]] | None = None
    steps: Sequence[dict[str, Any]] = ()

    @property
    def size(self) -> int:
        files = sum(len(file) for file in self.files if isinstance(file, bytes))
        return len(self.stdin) + files + (len(to_json(self.steps)) if self.steps else 0)

    @property
    def digest(self) -> str:
        """The SHA-256 of all that it holds, by which the gate sees a change."""
        pauses = [[pause.at, pause.until.hex()] for pause in self.conditions.pauses]
        trouble = self.conditions.trouble and self.conditions.trouble.name
        contents = [
            sha256(one).hexdigest() if isinstance(one, bytes) else one and one.name
            for one in (self.stdin, self.stdout, *self.files)
        ]
        facts = [self.max_bytes, self.stream_id, pauses, trouble, self.conditions.room, self.steps]
        return sha256(to_json([contents, facts]).encode()).hexdigest()

    def describe(self) -> str:
        """Return the input as a failure shows it, with a line for each file or frame."""
        if self.steps:
            return "\n".join(" ".join(step["args"]) for step in self.steps)
        pieces = self.files or re.split(rb"(?<=[0-9a-f]{64}\n)(?=TAILSEAL/)", self.stdin)
        lines = [
            quote_bytes(one, _BYTES_SHOWN if len(one) <= _BYTES_SHOWN else _BYTES_SHOWN // 2)
            if isinstance(one, bytes)
            else f"({one.value})"
            for one in pieces[:_ENVELOPES_SHOWN]
        ]
        if len(pieces) > _ENVELOPES_SHOWN:
            lines.append(f"and {len(pieces) - _ENVELOPES_SHOWN:,} more")
        notes = [
            f"as {count(len(self.files), 'file')}" if self.files else "",
            "as one input" if len(pieces) > 1 and not self.files else "",
            f"with --id {self.stream_id}" if self.stream_id else "",
            "" if self.max_bytes is None else f"with --max-bytes {self.max_bytes}",
            str(self.conditions),
        ]
        return "\n".join([*lines, *filter(None, ["; ".join(filter(None, notes))])])


@dataclass(frozen=True)
class Case:
    """One thing to try. Its trial is made only when it is needed, since some are large.

    A case in which I/O fails has a `control`: the same work with nothing wrong, so that a command
    which always fails does not pass. `hint` names the fault that the case is there to find. With
    `may_fail`, the input is past a limit that an implementation can set, so exit 1 is right too.
    """

    id: str
    family: str
    purpose: str
    requirements: tuple[str, ...]
    exit_code: int
    trial: Callable[[], Trial]
    stdin_file: Path | None = None
    patience: float = 1
    control: Case | None = None
    hint: str | None = None
    may_fail: bool = False
    is_vector: bool = False
    other_version: int | None = None

    @property
    def is_deep(self) -> bool:
        return self.family.startswith("deep-")


class Mismatch:
    """How a case failed. A run keeps many, so the output is kept only as its digest.

    `rule` and `hint` are given where the failure itself shows them, whatever the case was written for.
    """

    def __init__(
        self,
        got: str,
        wanted: str,
        outcome: Outcome,
        rule: str | None = None,
        hint: str | None = None,
    ) -> None:
        self.got = got
        self.wanted = wanted
        self.rule = rule
        self.hint = hint
        self.is_general = False  # It also fails without what the case adds to an ordinary job.
        self.exit_code = outcome.exit_code
        self.fault = outcome.fault
        self.left_early = outcome.left_early
        self.stdout_digest = sha256(outcome.stdout).digest()
        self.stderr = b"\n".join(outcome.stderr.strip()[-600:].split(b"\n")[-8:])


def has_declined(case: Case, outcome: Outcome) -> bool:
    """Whether a command has failed at a job that it need not do."""
    return case.may_fail and not outcome.fault and outcome.exit_code == FAILED


def compare(
    outcome: Outcome, exit_code: int, stdout: bytes | None, *, verdicts: bool = True
) -> Mismatch | None:
    """Judge an exit code and, unless `stdout` is None, the exact output."""
    if not outcome.fault and outcome.exit_code == exit_code and stdout in (None, outcome.stdout):
        return None
    got = outcome.fault or _describe_exit(outcome.exit_code, verdicts)
    wanted = _describe_exit(exit_code, verdicts)
    if stdout is not None and stdout != outcome.stdout and not outcome.fault:
        got += (
            f", and {_describe_output(outcome.stdout)}{_first_difference(outcome.stdout, stdout)}"
        )
        wanted += f", and {_describe_output(stdout)}"
    return Mismatch(got, wanted, outcome)


def _describe_exit(code: int, verdicts: bool) -> str:
    return f"exit {code} ({VERDICTS.get(code, 'no verdict')})" if verdicts else f"exit {code}"


def _describe_output(data: bytes) -> str:
    return f"{count(len(data), 'byte')} of output: {quote_bytes(data)}" if data else "no output"


def _first_difference(got: bytes, wanted: bytes) -> str:
    pairs = enumerate(zip(got, wanted, strict=False))
    at = next((at for at, (a, b) in pairs if a != b), min(len(got), len(wanted)))
    how = "stopping short at" if at == len(got) else "differing from"
    return f", {how} byte {at:,}" if got and wanted else ""
