"""What holds for every vendor: the ways in which a transcript moves, and reads that fall short."""

from __future__ import annotations

from functools import partial

from tailseal_conformance._recipes.book import Book, digest_of, prose, sealed
from tailseal_conformance._recipes.transcripts import DIALECTS, Dialect, add, claude, expect, jsonl

_FIRST = ("new user go", "new assistant ok")


def write(book: Book) -> None:
    for vendor, dialect in DIALECTS.items():
        _movements(book, vendor, dialect)
    _short_reads(book)
    _small_revisions(book)
    _beside_a_delivery(book)


def _movements(book: Book, vendor: str, dialect: Dialect) -> None:
    step, vector, say = partial(expect, vendor), partial(add, book, vendor), dialect.say
    rows = [dialect.header, say(1, "user", "go"), say(2, "assistant", "ok")]
    before = step(rows, *_FIRST)
    vector(
        "creation",
        "The file appears, and is then quiet.",
        "STATE MARK",
        step(None, state="absent"),
        before,
        step(None),
    )
    vector(
        "revision",
        "A message is written again under its id.",
        "DELTA MARK",
        before,
        step([*rows, say(2, "assistant", "done")], "revised assistant done"),
    )
    later = [say(5, "user", "more"), say(6, "assistant", "yes")]
    missed = [say(3, "user", "wait"), say(4, "assistant", "fine")]
    vector(
        "lateness",
        "Earlier messages arrive after later ones.",
        "DELTA MARK",
        step([*rows, *later], *_FIRST, "new user more", "new assistant yes"),
        step([*rows, *later, *missed], "late user wait", "late assistant fine"),
    )
    again = [*rows, *rows, say(3, "user", "go"), say(4, "assistant", "ok")]
    vector(
        "replay",
        "History is replayed, and the same words are then said anew.",
        "REPLAY",
        before,
        step([*rows, *rows]),
        step(again, *_FIRST),
    )
    quoted = jsonl(dialect.tool(9, "output")).decode().strip()
    noisy = [*rows, dialect.tool(3, jsonl(*rows).decode()), say(4, "user", quoted)]
    vector(
        "quoted-tool-record",
        "Tool output quotes speech, and speech a tool's record.",
        "QUOTED SAID",
        step(noisy, *_FIRST, f"new user {quoted}"),
    )
    glued = jsonl(dialect.tool(3, "x" * 300))[:-220] + jsonl(say(4, "user", "hidden"))
    vector(
        "torn-then-speech",
        "A torn tool record shares its line with speech.",
        "QUOTED GAP",
        step([*rows, glued], *_FIRST, state="incomplete"),
    )
    unbroken = jsonl(*rows[1:], dialect.tool(3, "output"), say(4, "user", "more"))
    vector(
        "records-share-a-line",
        "Speech and a tool's record follow each other on one line, and all are whole.",
        "QUOTED",
        step([dialect.header, unbroken.replace(b"\n", b"") + b"\n"], *_FIRST, "new user more"),
    )
    hole = jsonl(dialect.tool(3, "xx")).replace(b"xx", b"x\0\0\0x")
    vector(
        "hole",
        "NULs in a tool record may have swallowed whole lines.",
        "GAP QUOTED",
        step([*rows, hole], *_FIRST, state="incomplete"),
    )
    other = DIALECTS["pi" if vendor == "claude" else "claude"]
    vector(
        "other-dialect",
        "Another vendor's file is not a quiet one.",
        "STATE",
        step([other.header, other.say(1, "user", "go")], state="incomplete"),
    )


def _short_reads(book: Book) -> None:
    step, vector = partial(expect, "claude"), partial(add, book, "reading")
    rows = [claude(1, "user", "go"), claude(2, "assistant", "ok")]
    third = jsonl(claude(3, "user", "more"))
    vector(
        "torn-last-line",
        "A torn last line is never quiet, and progress before it is kept.",
        "STATE PROGRESS",
        step([*rows, third[:90]], *_FIRST, state="incomplete"),
        step(None, state="incomplete"),
        step([*rows, third[:-1]], "new user more"),
    )
    broken = [rows[0], third[:90] + b"\n", rows[1]]
    vector(
        "broken-line",
        "A broken line hides nothing after it, and is told once.",
        "GAP",
        step(broken, *_FIRST, state="incomplete"),
        step(None),
    )
    vector(
        "second-gap",
        "A line that breaks later is told too, although an earlier one has been.",
        "GAP STATE",
        step(broken, *_FIRST, state="incomplete"),
        step([*broken, third[:100] + b"\n", DIALECTS["claude"].header], state="incomplete"),
        step(None),
    )
    vector("empty-file", "An empty file is quiet.", "STATE", step([]))
    vector(
        "emptied",
        "A file that has lost all of its messages is never quiet.",
        "STATE LOST",
        step(rows, *_FIRST),
        step([], state="incomplete"),
        step(None, state="incomplete"),
        step(rows),
    )
    vector(
        "next-session",
        "One mark can serve several sessions in turn.",
        "LOST",
        step(rows, *_FIRST),
        step([claude(7, "user", "more", parent=0)], "new user more"),
        step(None),
    )
    vector(
        "a-folder",
        "What cannot be read is not quiet.",
        "STATE",
        step(None, state="incomplete", files={"t.jsonl/x": b""}),
    )
    huge = {"t.jsonl": {"repeat": "a" * 1025, "times": 64 * 1024}}
    vector(
        "line-too-long",
        "A line over the limit is not quiet.",
        "LIMIT STATE",
        step(None, state="incomplete", files=huge),
    )
    vector(
        "damaged-mark",
        "A damaged mark means sending everything again.",
        "MARK-SEALED",
        step(rows, *_FIRST),
        step(None, *_FIRST, files={"mark": b"TAILSEAL/1 BEGIN"}),
        step(None),
    )
    vector(
        "shrinks-and-returns",
        "A mark forgets nothing while the file is short.",
        "MARK",
        step(rows, *_FIRST),
        step(rows[:1]),
        step(rows, name="moved.jsonl"),
    )
    odd = jsonl(claude(1, "user", "a\ud83db X \U0001f600")).replace(b"X", b"\xff")
    vector(
        "lone-surrogate",
        "What is not Unicode becomes U+FFFD.",
        "SURROGATE",
        step([odd], "new user a\ufffdb \ufffd \U0001f600"),
    )
    unchanged = {**step(rows, *_FIRST), "files": {"t.jsonl": [jsonl(*rows).decode()]}}
    vector("read-only", "The transcript is left as it was.", "READ-ONLY", unchanged)


def _small_revisions(book: Book) -> None:
    """Changes that a digest of less than the whole text would miss."""
    steps = prose(5000).decode()
    for name, purpose, before, after in [
        (
            "revised-in-the-middle",
            "One word changes in the middle of a long message, which keeps its length.",
            f"{steps} Publish now. {steps}.",
            f"{steps} Publish not. {steps}.",
        ),
        (
            "revised-spacing",
            "Only a line's indentation changes.",
            "if ok:\n  a\n  b",
            "if ok:\n  a\nb",
        ),
    ]:
        add(
            book,
            "reading",
            name,
            purpose,
            "MARK DELTA",
            expect("claude", [claude(1, "assistant", before)], f"new assistant {before}"),
            expect("claude", [claude(1, "assistant", after)], f"revised assistant {after}"),
        )


def _beside_a_delivery(book: Book) -> None:
    step, vector = partial(expect, "claude"), partial(add, book, "reading")
    whole = b"TAILSEAL-HANDOFF/1 id=0\n| theirs\n"
    header = b"TAILSEAL-PART/1 number=1 count=1 bytes=%d sha256=%b\n\n"
    part = sealed(header % (len(whole), digest_of(whole)) + whole).decode()
    vector(
        "words-before-a-part",
        "What the user typed before a delivery is the user's own.",
        "NO-ECHO",
        step([claude(1, "user", f"Do not publish.\n\n{part}")], "new user Do not publish."),
    )
    quoting = f"I was given:\n{part}[tailseal] mail waits: run tailseal mail check"
    vector(
        "assistant-quotes-a-part",
        "A part and a cue are left out of the user's messages only.",
        "NO-ECHO NO-CUES SAID",
        step([claude(1, "assistant", quoting)], f"new assistant {quoting}"),
    )
