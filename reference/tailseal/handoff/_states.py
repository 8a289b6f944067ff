"""The states of a delivery, and the one table of the moves between them.

A *delivery* is one delta, sealed as parts for its target. A source and a target have at most one
at a time. Sending it proves nothing, since a vendor can drop or cut a prompt without an error. So
it stays *pending* until there is evidence (see `_evidence.py`), however often it is sent:

                        +------------------ pending ------------------+
                        |           HOOK            LAUNCH            |  PROVE
    NONE -- PREPARE --> |  PREPARED ------> HOOKED --------> LAUNCHED | ---------> DELIVERED
                        |      |                                ^     |
                        |      +------------ LAUNCH ------------+     |  ABANDON
                        +---------------------------------------------+ ---------> ABANDONED

**PROVE is the only move that advances the mark.** After any other, the same messages are still
unseen, and the next delivery holds them again. (A mark also forgets what its target no longer has:
see `_relink.py` and `_evidence.py`.)

PREPARE can be made in any state. It starts a delivery with a new id and new tokens, which
*supersedes* a pending one: evidence of the old one no longer counts.
"""

from __future__ import annotations

import enum


class State(enum.Enum):
    NONE = enum.auto()
    PREPARED = enum.auto()
    HOOKED = enum.auto()
    LAUNCHED = enum.auto()
    DELIVERED = enum.auto()
    ABANDONED = enum.auto()


class Move(enum.Enum):
    PREPARE = enum.auto()
    HOOK = enum.auto()  # A hook gives the target one part.
    LAUNCH = enum.auto()  # The target is started with the parts as its prompt.
    PROVE = enum.auto()
    ABANDON = (
        enum.auto()
    )  # It is cancelled or has nothing left to tell, or the target is in another session.


MOVES: dict[State, dict[Move, State]] = {
    State.NONE: {
        Move.PREPARE: State.PREPARED,
    },
    State.PREPARED: {
        Move.PREPARE: State.PREPARED,
        Move.HOOK: State.HOOKED,
        Move.LAUNCH: State.LAUNCHED,
        Move.PROVE: State.DELIVERED,
        Move.ABANDON: State.ABANDONED,
    },
    State.HOOKED: {
        Move.PREPARE: State.PREPARED,
        Move.HOOK: State.HOOKED,
        Move.LAUNCH: State.LAUNCHED,
        Move.PROVE: State.DELIVERED,
        Move.ABANDON: State.ABANDONED,
    },
    # There is no second LAUNCH. It may reach another session than the first did, and with the same
    # tokens, either session could acknowledge for the other. So it has to PREPARE first.
    State.LAUNCHED: {
        Move.PREPARE: State.PREPARED,
        Move.HOOK: State.LAUNCHED,
        Move.PROVE: State.DELIVERED,
        Move.ABANDON: State.ABANDONED,
    },
    State.DELIVERED: {
        Move.PREPARE: State.PREPARED,
    },
    State.ABANDONED: {
        Move.PREPARE: State.PREPARED,
    },
}
PENDING = (State.PREPARED, State.HOOKED, State.LAUNCHED)


def state_after(state: State, move: Move) -> State:
    """Return the state that a move leads to. Raise if the move is not allowed."""
    if move not in MOVES[state]:
        raise RuntimeError(f"a delivery that is {state.name} cannot {move.name}")
    return MOVES[state][move]
