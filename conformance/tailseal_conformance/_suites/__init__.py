"""The suites. Each is a module with `cases(vectors, role)` and `check(case, role, adapter)`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from tailseal._support.text import count
from tailseal_conformance._catalog import Vector
from tailseal_conformance._process import Adapter, Outcome
from tailseal_conformance._quoting import quote_bytes
from tailseal_conformance._table import EXIT_CODES

# The first role is the default.
ROLES = {
    "envelope": ("verify", "open", "seal"),
    "parts": ("join", "split"),
    "stream": ("verify-stream", "open-stream", "seal-stream", "join-stream"),
    "mailbox": ("mail",),
    "handoff": ("handoff",),
}
_VERDICTS = {code: name for name, code in EXIT_CODES.items()}


@dataclass(frozen=True)
class Case:
    """One thing to try. `stdout` is None where it is not judged; `feed` overrides `data`.

    `shown` turns `data` into what a failure gives as its input.
    """

    id: str
    family: str
    purpose: str
    requirements: tuple[str, ...]
    data: bytes
    exit_code: int = 0
    stdout: bytes | None = None
    stdin_file: Path | None = None
    feed: Callable[[], Iterable[bytes]] | None = None
    patience: float = 1
    shown: Callable[[bytes], bytes] = bytes

    @property
    def is_deep(self) -> bool:
        return self.family.startswith("deep-")


class Mismatch:
    """How a case failed. A run keeps many, so the output is kept only as its digest."""

    def __init__(self, got: str, wanted: str, outcome: Outcome) -> None:
        self.got = got
        self.wanted = wanted
        self.exit_code = outcome.exit_code
        self.fault = outcome.fault
        self.stdout_digest = sha256(outcome.stdout).digest()
        self.stderr = b"\n".join(outcome.stderr.strip()[-600:].split(b"\n")[-8:])


class Suite(Protocol):
    def cases(self, vectors: list[Vector], role: str) -> list[Case]: ...

    def check(self, case: Case, role: str, adapter: Adapter) -> Mismatch | None: ...


def full_role(suite: str, role: str) -> str:
    """Within the suite stream, `open` can stand for `open-stream`, and so on."""
    return f"{role}-{suite}" if f"{role}-{suite}" in ROLES.get(suite, ()) else role


def suite_named(name: str) -> Suite:
    return cast(Suite, import_module(f"{__name__}.{name}"))


def scenario_cases(vectors: list[Vector], role: str) -> list[Case]:
    """One case for each vector that is a JSON file."""
    return [
        Case(v.id, v.family, v.purpose, v.requirements, v.data, v.expected["exit_code"])
        for v in vectors
        if role in v.roles
    ]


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
    return f"exit {code} ({_VERDICTS.get(code, 'no verdict')})" if verdicts else f"exit {code}"


def _describe_output(data: bytes) -> str:
    return f"{count(len(data), 'byte')} of output: {quote_bytes(data)}" if data else "no output"


def _first_difference(got: bytes, wanted: bytes) -> str:
    pairs = enumerate(zip(got, wanted, strict=False))
    at = next((at for at, (a, b) in pairs if a != b), min(len(got), len(wanted)))
    return f", differing from byte {at:,}" if got and wanted else ""
