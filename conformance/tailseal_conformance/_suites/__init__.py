"""The suites. Each is played by a module here, which turns a vector into a trial and judges a command."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from tailseal_conformance._cases import VERDICTS, Case, Mismatch, Trial
from tailseal_conformance._catalog import Vector
from tailseal_conformance._conditions import USUAL, Unreadable
from tailseal_conformance._process import Command
from tailseal_conformance._table import FAILED

_ROLES_OF_KIND = {  # The first role is the default.
    "envelope": ("verify", "open", "seal"),
    "parts": ("join", "split"),
    "stream": ("verify-stream", "open-stream", "seal-stream", "join-stream"),
    "mailbox": ("mail",),
    "handoff": ("handoff",),
}
RULES_OF_RELEASE = {"envelope": "ENV-RELEASE", "parts": "PART-PROOF", "stream": "STREAM-RELEASE"}
WRITERS = ("seal", "split", "seal-stream")


class Player(Protocol):
    def trial_of(self, vector: Vector, role: str) -> Trial: ...

    def judge(self, case: Case, role: str, command: Command) -> Mismatch | None: ...


@dataclass(frozen=True)
class Suite:
    """One version of one format. Its spec is spec/NAME.md, and its vectors are in vectors/NAME/.

    `recipes` are the modules in `_recipes/` that write its vectors. `built` are those whose cases the
    runner builds when it needs them, and `deep` the one whose cases --deep adds. `module` is the one here
    that plays it, if that is not its kind's, which can judge only version 1's writers of pieces.
    """

    kind: str
    version: int
    recipes: str
    built: str = ""
    deep: str = ""
    module: str = ""

    @property
    def name(self) -> str:
        return self.kind if self.version == 1 else f"{self.kind}-{self.version}"

    @property
    def roles(self) -> tuple[str, ...]:
        can_judge_writers = self.version == 1 or self.module
        roles = _ROLES_OF_KIND[self.kind]
        return tuple(r for r in roles if can_judge_writers or r not in ("split", "seal-stream"))

    @property
    def player(self) -> Player:
        return cast(Player, import_module(f"{__name__}.{self.module or self.kind}"))

    def cases(self, vectors: list[Vector], role: str) -> list[Case]:
        """Return a case for each of these vectors that has the role."""
        return [self._case(vector, role) for vector in vectors if role in vector.roles]

    def built_cases(self, role: str) -> list[Case]:
        return _cases_in(self.built, role)

    def deep_cases(self, role: str) -> list[Case]:
        return _cases_in(self.deep, role)

    def check(self, case: Case, role: str, command: Command) -> Mismatch | None:
        """Try one case. Raises NotRun."""
        # A case is compared with its plain form on the real command, and not on a shortcut to it.
        real = Command(command.words, command.timeout) if command.words else command
        if case.control and (always := self.player.judge(case.control, role, real)):
            always.got, always.is_general = f"even when nothing fails, {always.got}", True
            return always
        mismatch = self.player.judge(case, role, command)
        if mismatch and case.control and not mismatch.fault:
            _blame_failure(case, self.kind, role, mismatch)
        elif mismatch and case.hint and not mismatch.fault and (trial := case.trial()).conditions:
            plain = replace(case, trial=lambda: replace(trial, conditions=USUAL))
            if always := self.player.judge(plain, role, real):
                always.got, always.is_general = f"even with plain I/O, {always.got}", True
                return always
            mismatch.rule, mismatch.hint = case.requirements[0], mismatch.hint or case.hint
        return mismatch

    def _case(self, vector: Vector, role: str) -> Case:
        # An intact envelope serves three roles, and each is bound by only some of its rules.
        rules = tuple(rule for rule in vector.requirements if _binds(rule, role))
        is_input = self.kind == "envelope" and role != "seal"
        return Case(
            vector.id,
            vector.family,
            vector.purpose,
            rules,
            vector.expected["exit_code"],
            partial(self.player.trial_of, vector, role),
            stdin_file=vector.path if is_input else None,
            is_vector=True,
            other_version=vector.other_version,
        )


def _blame_failure(case: Case, kind: str, role: str, mismatch: Mismatch) -> None:
    """Give a mismatch its rule and its hint, in a case where I/O fails."""
    mismatch.rule, mismatch.hint = case.requirements[0], case.hint
    if case.family == "stopped":
        mismatch.wanted = mismatch.wanted.replace("exit 1", "death by the signal, or exit 1")
    if mismatch.exit_code not in (FAILED, *VERDICTS):
        mismatch.rule, mismatch.hint = "ENV-EXIT", "exit with another code than 1 when I/O fails"
    elif mismatch.left_early:
        mismatch.rule = "ENV-ANY-SIZE" if role in WRITERS else "ENV-EARLY"
        mismatch.hint = "finish before its input has ended; read on until a read returns no bytes"
    elif mismatch.exit_code == FAILED and role not in WRITERS:
        mismatch.rule, mismatch.hint = RULES_OF_RELEASE[kind], None  # It failed, but too late.


def _binds(rule: str, role: str) -> bool:
    name = rule.partition("-")[2]
    if role in _ROLES_OF_KIND["envelope"] and name.startswith("WRITE"):
        return role == "seal"
    return role != "seal" and (role, name) != ("verify", "RELEASE")


def _cases_in(modules: str, role: str) -> list[Case]:
    recipes = [import_module(f"tailseal_conformance._recipes.{name}") for name in modules.split()]
    return [case for recipe in recipes for case in recipe.cases(role)]


_OF_EVERY_FORMAT = "failing_io slow_io large orders"
_SUITES = [
    Suite(
        "envelope",
        1,
        "envelope_intact envelope_cut envelope_altered envelope_comparisons envelope_parsers "
        "envelope_foreign envelope_buffers",
        _OF_EVERY_FORMAT,
        "envelope_deep",
    ),
    Suite("parts", 1, "parts parts_splitting parts_headers", _OF_EVERY_FORMAT, "parts_deep"),
    Suite(
        "stream",
        1,
        "stream_whole stream_faults stream_headers stream_messages stream_writing",
        _OF_EVERY_FORMAT,
        "stream_deep",
    ),
    Suite("mailbox", 1, "mailbox_reading mailbox_protocol", "mailbox_failing_io"),
    Suite(
        "handoff",
        1,
        "handoff_common handoff_vendors handoff_speech handoff_replays handoff_opencode handoff_audit",
    ),
]
SUITES = {suite.name: suite for suite in _SUITES}


def full_role(suite: str, role: str) -> str:
    """Within a suite of streams, `open` can stand for `open-stream`, and so on."""
    longer = f"{role}-stream"
    return longer if suite in SUITES and longer in SUITES[suite].roles else role


@contextmanager
def as_files(contents: Sequence[bytes | Unreadable]) -> Iterator[list[str]]:
    """Yield a path for each. The names fall, so that a command gains nothing by sorting them."""
    with tempfile.TemporaryDirectory(prefix="tailseal-") as folder:
        paths = [Path(folder, f"input-{n:05}") for n in range(len(contents), 0, -1)]
        for path, content in zip(paths, contents, strict=True):
            if isinstance(content, Unreadable):
                content.create(path)
            else:
                path.write_bytes(content)
        yield list(map(str, paths))
