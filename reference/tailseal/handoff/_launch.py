"""`launch`: give a delivery to its target as a prompt, through the vendor's own command."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Sequence

from tailseal._support.errors import UsageError
from tailseal._support.notices import Notices
from tailseal._support.text import count, escape, is_file_name
from tailseal.agents.vendor import PROMPT, PROMPT_FILE
from tailseal.envelope import TailsealError
from tailseal.handoff._delivery import Record
from tailseal.handoff._evidence import look_in_transcripts
from tailseal.handoff._marks import Mark, read_mark
from tailseal.handoff._pair import Pair, pending_pairs
from tailseal.handoff._prepare import prepare
from tailseal.handoff._project import Project
from tailseal.handoff._states import Move, State

_LONGEST_ARGUMENT = 120_000  # Linux refuses one of 128 KiB.


def choose_pair(project: Project, source: str | None, target: str | None, notices: Notices) -> Pair:
    """Either agent can be left out, where only one pending delivery fits."""
    if source and target:
        return Pair(project, source, target, notices)
    fitting = [
        pair
        for pair in pending_pairs(project, notices)
        if source in (None, pair.source) and target in (None, pair.target)
    ]
    if not fitting:
        raise UsageError("no such delivery is pending; give --from and --to, to have one prepared")
    if len(fitting) > 1:
        raise UsageError(f"{len(fitting)} deliveries are pending; choose one with --from and --to")
    return fitting[0]


def begin_launch(pair: Pair, notices: Notices, now: int) -> list[str]:
    """Record the launch, and return the parts for it. There are none if nothing is unseen."""
    look_in_transcripts(pair)
    if not (pair.delivery.can(Move.LAUNCH) and pair.delivery.parts_are_intact()):
        prepare(pair, notices, now, new_tokens=True)
    if not pair.delivery.is_pending:
        return []
    if later := pair.unseen(besides=pair.delivery.carries()).changes:
        notices.add(
            f"this delivery was prepared before {count(len(later), 'more message')} of "
            f"{pair.source}'s; launch again for the rest"
        )
    parts = list(pair.delivery.parts())
    pair.delivery.launch()
    return parts


def has_arrived(pair: Pair, launched: Record) -> bool:
    """Look for evidence of a delivery, once its command has ended.

    That it is no longer pending shows nothing: a relink or damage can end a delivery too. If it was
    proved meanwhile, by `ack` or a hook, then the mark has all that it carried.
    """
    is_same_delivery = pair.delivery.is_pending and pair.delivery.record.id == launched.id
    look_in_transcripts(pair)
    if is_same_delivery:
        return pair.delivery.state is State.DELIVERED
    carried = Mark.from_stored(launched.carries)
    mark, _ = read_mark(pair.delivery.mark_file, carried.vendor)
    return bool(carried.messages or carried.gaps) and mark.includes(carried)


def run_command(
    project: Project, command: Sequence[str], parts: list[str], stdout: int | None
) -> int:
    """Give the parts to a command: as an argument or a file if it asks, and else on its input."""
    if odd := [word for word in command if not is_file_name(word)]:
        raise TailsealError(f"'{escape(odd[0][:80])}' cannot be a word of a command")
    with tempfile.NamedTemporaryFile(dir=project.state, suffix=".prompt") as file:
        file.writelines(map(str.encode, parts))
        file.flush()
        file.seek(0)
        placeholders = {PROMPT_FILE: file.name, PROMPT: _as_one_argument(parts)}
        has_placeholder = any(word in placeholders for word in command)
        done = subprocess.run(
            [placeholders.get(word, word) for word in command],
            stdin=None if has_placeholder else file,
            stdout=stdout,
            cwd=project.root,
        )
    return done.returncode


def _as_one_argument(parts: list[str]) -> str:
    """Take the parts that fit. Each says where the others are, and all their tokens are needed."""
    taken: list[str] = []
    size = 0
    for part in parts:
        size += len(part.encode())
        if taken and size > _LONGEST_ARGUMENT:
            break
        taken.append(part)
    return "".join(taken)
