"""OpenCode, whose sessions are rows of a database."""

from __future__ import annotations

from functools import partial
from itertools import chain
from typing import Any

from tailseal_conformance._recipes.book import Book
from tailseal_conformance._recipes.opencode import SCHEMA, deleted, message, session
from tailseal_conformance._recipes.transcripts import Record, add, expect

_TURNS = [(1, "user", "one"), (2, "assistant", "1"), (3, "user", "two"), (4, "assistant", "2")]
_SAID = tuple(f"new {role} {text}" for _, role, text in _TURNS)
_REWOUND = ("withdrawn user two", "withdrawn assistant 2")
_ROWS = [session(), *(message(*turn) for turn in _TURNS)]


def database_step(rows: list[list[str]], *messages: str, of: str = "ses_1", **more: Any) -> Record:
    files = {"opencode.db": {"sql": [*SCHEMA, *chain(*rows)]}}
    return expect("opencode", None, *messages, name=f"opencode.db#{of}", files=files, **more)


def write(book: Book) -> None:
    _movements(book)
    _speech(book)


def _movements(book: Book) -> None:
    vector, before = partial(add, book, "opencode"), database_step(_ROWS, *_SAID)
    vector(
        "creation",
        "The file appears, then the session, and it is then quiet.",
        "STATE MARK",
        expect("opencode", None, name="opencode.db#ses_1", state="absent"),
        database_step([session("ses_2")], state="absent"),
        before,
        database_step(_ROWS),
    )
    vector(
        "revision",
        "A part is revised in place.",
        "DELTA",
        before,
        database_step([*_ROWS, message(4, "assistant", "done")], "revised assistant done"),
    )
    reverted = [*_ROWS, session(revert={"messageID": "msg_ses_1_3"})]
    gone = [*_ROWS[:3], deleted(*_TURNS[2]), deleted(*_TURNS[3]), message(5, "user", "three")]
    vector(
        "revert",
        "A revert withdraws a turn, which stays withdrawn once its rows are deleted.",
        "WITHDRAWN",
        before,
        database_step(reverted, *_REWOUND),
        database_step(gone, "new user three"),
    )
    vector(
        "revert-unseen",
        "The reverted rows were deleted between two reads.",
        "WITHDRAWN",
        before,
        database_step(gone, *_REWOUND, "new user three"),
    )
    vector(
        "revert-undone",
        "Undoing a revert restores the turn.",
        "WITHDRAWN DELTA",
        database_step(reverted, *_SAID[:2], *_REWOUND),
        database_step(_ROWS, "revised user two", "revised assistant 2"),
    )
    from_part = session(revert={"messageID": "msg_ses_1_4", "partID": "prt_msg_ses_1_4_1"})
    vector(
        "revert-to-part",
        "A revert can keep the start of an answer.",
        "WITHDRAWN",
        database_step(
            [*_ROWS, message(4, "assistant", "2", "more"), from_part],
            *_SAID,
            "withdrawn assistant more",
        ),
    )
    fork = [message(*turn, session="ses_2") for turn in [*_TURNS[:2], (5, "user", "one")]]
    vector(
        "fork",
        "A fork has new ids and the old times.",
        "REPLAY MARK",
        before,
        database_step([*_ROWS, session("ses_2"), *fork], "new user one", of="ses_2"),
    )
    same_time = [
        message(5, "assistant", "more"),
        ["UPDATE message SET time_created = 4 WHERE time_created = 5;"],
    ]
    vector(
        "same-time",
        "Two messages of one role have the same time, and are still two.",
        "SAID MARK",
        before,
        database_step([*_ROWS, *same_time], "new assistant more"),
    )
    vector(
        "broken-row",
        "A broken row hides nothing after it, and is told once.",
        "GAP",
        database_step(
            broken := [*_ROWS, ["UPDATE part SET data = '{' WHERE message_id = 'msg_ses_1_1';"]],
            *_SAID[1:],
            state="incomplete",
        ),
        database_step(broken),
    )
    other = {"opencode.db": b"{}\n" * 400}
    vector(
        "other-dialect",
        "A file that is no such database is not a quiet one.",
        "STATE",
        expect("opencode", None, name="opencode.db#ses_1", files=other, state="incomplete"),
    )


def _speech(book: Book) -> None:
    vector = partial(add, book, "opencode")
    made_up = {"type": "text", "text": "The file's text.", "synthetic": True}
    noise = [
        message(5, "user", "three", made_up, summary={"diffs": []}),
        message(6, "user", {"type": "compaction"}),
        message(7, "assistant", "A summary.", summary=True),
        message(8, "assistant", {"type": "reasoning", "text": "Hmm."}, "3"),
    ]
    vector(
        "noise",
        "Made-up text, a summary and a thought are not speech, and compaction withdraws nothing.",
        "SAID WITHDRAWN",
        database_step([*_ROWS, *noise], *_SAID, "new user three", "new assistant 3"),
    )
    refusal = "The user rejected permission to use this specific tool call with the following feedback: no"
    answered = {
        "status": "completed",
        "input": {"questions": [{"question": "Which?"}]},
        "metadata": {"answers": [["This", "That"]]},
    }
    calls = [
        {"type": "tool", "tool": "bash", "state": {"status": "completed", "output": refusal}},
        {"type": "tool", "tool": "bash", "state": {"status": "error", "error": refusal}},
        {"type": "tool", "tool": "question", "state": answered},
    ]
    vector(
        "dialogs",
        "A refusal and an answer are speech, but not a tool's output that quotes one.",
        "SAID",
        database_step(
            [*_ROWS, message(5, "assistant", *calls)],
            *_SAID,
            "new user no",
            "new user Q: Which?\nA: This, That",
        ),
    )
