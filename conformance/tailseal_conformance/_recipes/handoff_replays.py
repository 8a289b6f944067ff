"""Gemini CLI's patches, and the replays that end in one."""

from __future__ import annotations

from functools import partial
from typing import Any

from tailseal_conformance._recipes.book import Book
from tailseal_conformance._recipes.transcripts import DIALECTS, Record, add, expect, gemini

_TURNS = [("user", "one"), ("assistant", "1"), ("user", "two"), ("assistant", "2")]
_SAID = tuple(f"new {role} {text}" for role, text in _TURNS)
_REWOUND = ("withdrawn user two", "withdrawn assistant 2")


def _patch(removed: range = range(0), **more: Any) -> Record:
    return {"$patch": {"removeIds": [f"id-{number}" for number in removed], **more}}


def _copies(first: int, turns: list[tuple[str, str]]) -> list[Record]:
    return [gemini(n, role, [{"text": text}]) for n, (role, text) in enumerate(turns, first)]


def write(book: Book) -> None:
    step, vector = partial(expect, "gemini"), partial(add, book, "gemini")
    rows = [DIALECTS["gemini"].header, *(gemini(n, *turn) for n, turn in enumerate(_TURNS, 1))]
    before, copies = step(rows, *_SAID), _copies(11, _TURNS)
    for name, ending in (
        ("patch", _patch(range(1, 5))),
        ("snapshot", {"$set": {"messages": copies}}),
    ):
        replayed = [*rows, *copies, ending]
        vector(
            f"replay-then-{name}",
            f"Every turn is written again under a new id, and a {name} drops the old ids.",
            "REPLAY WITHDRAWN",
            before,
            step(replayed),
            step([*replayed, {"$rewindTo": "id-13"}], *_REWOUND),
        )
    unanswered = [*rows, gemini(5, "user", "three"), gemini(6, "user", "four")]
    kept = [
        ("user", "<state_snapshot>A summary.</state_snapshot>"),
        ("assistant", "Got it. Thanks for the additional context!"),
        ("assistant", "2"),
        ("user", "threefour"),
    ]
    compacted = [*unanswered, *_copies(11, kept), _patch(range(1, 7))]
    vector(
        "compaction-then-patch",
        "Compaction makes one entry of two prompts. The same words said after it are new.",
        "REPLAY SAID",
        step(unanswered, *_SAID, "new user three", "new user four"),
        step(compacted),
        step([*compacted, gemini(20, "user", "four")], "new user four"),
    )
    twice = [*rows[:3], gemini(3, "user", "one"), gemini(4, "assistant", "1")]
    vector(
        "patch-drops-oldest",
        "Dropping the oldest turn withdraws nothing, and makes no replay of a turn like it.",
        "REPLAY WITHDRAWN",
        step([*twice, _patch(range(1, 3))], *_SAID[:2], *_SAID[:2]),
    )
    vector(
        "patch-drops-latest",
        "Dropping the latest turn withdraws it.",
        "WITHDRAWN",
        before,
        step([*rows, _patch(range(3, 5))], *_REWOUND),
    )
    updates = [{"id": "id-2", "content": [{"text": "1"}]}, {"id": "id-4", "content": "done"}]
    vector(
        "patch-updates",
        "An update revises a message only if it changes the text.",
        "DELTA",
        before,
        step([*rows, _patch(updates=updates)], "revised assistant done"),
    )
