"""A send whose input or whose disk fails."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from tailseal_conformance._cases import Case, Trial
from tailseal_conformance._conditions import FULL_AT, Conditions, Trouble
from tailseal_conformance._recipes.jobs import built
from tailseal_conformance._recipes.mail import in_a_new_pool, step
from tailseal_conformance._table import FAILED


def cases(role: str) -> Iterator[Case]:
    purpose = "The disk fills while a message is written, and no piece of it reaches the inbox."
    trial = partial(_send, FULL_AT - 9, Conditions(trouble=Trouble.DISK_FULL, room=FULL_AT - 1))
    yield built("write-error", "send", purpose, "MAIL-ATOMIC", trial, FAILED)
    purpose = "A read of the text fails, and its start is not sent as if it were all."
    trial = partial(_send, 9, Conditions(trouble=Trouble.READ_ERROR))
    yield built("read-error", "send", purpose, "MAIL-ATOMIC ENV-READ-ERROR", trial, FAILED)


def _send(size: int, conditions: Conditions) -> Trial:
    text = {"repeat": "x", "times": size}
    sending = step(
        "send alice --to bob", stdin=text, exit_code=FAILED, files={"inbox/bob/[!.]*": 0}
    )
    return Trial(steps=in_a_new_pool(sending), conditions=conditions)
