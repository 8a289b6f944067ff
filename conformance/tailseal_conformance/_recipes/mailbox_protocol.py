"""Rows, sending, obligations and leases."""

from __future__ import annotations

from tailseal._support.text import to_json
from tailseal_conformance._recipes.book import Book, prose
from tailseal_conformance._recipes.mail import (
    IDENTITY,
    NOW,
    STAMP,
    add,
    check,
    identity,
    inbox,
    letter,
    plain,
    ref,
    row,
    step,
)

_AN_HOUR_ON, _JUST_STALE = "2026-01-02T04:05:05Z", "2026-01-02T04:05:06Z"
_SEND = "send alice --to bob"
_NOW_STAMP = "20260102T030505000000Z"
_KEPT = {"state/alice/spool/*": [b"text"], "inbox/bob/[!.]*": 0}
_ENTRY = {"to": "bob", "from": "alice", "by": _AN_HOUR_ON, "recorded_at": NOW}
_NEW_ENTRY = {**_ENTRY, "stamp": STAMP, "suffix": IDENTITY[-32:]}


def write(book: Book) -> None:
    _sending(book)
    _presence(book)
    _obligations(book)
    _still_owed(book)
    _leases(book)


def _sending(book: Book) -> None:
    text = "  two\r\nlines\n\n"
    sealed = {"to": "bob", "stamp": _NOW_STAMP, "text": text}
    add(
        book,
        "send-sealed",
        "The exact bytes of a message.",
        "SEAL IDENTITY",
        step(_SEND, stdin=text, sealed=sealed),
    )
    both = step(
        f"{_SEND} --ask --reply-to {ref()}",
        stdin=text,
        sealed={**sealed, "ask": True, "reply_to": ref()},
    )
    add(book, "send-ask-and-reply", "Both optional fields are sealed.", "SEAL", both)
    back = step(
        _SEND,
        now="2026-01-02T03:00:00Z",
        sealed={**sealed, "stamp": "20260102T030505000001Z", "text": ""},
        files={"inbox/bob/*.md": 2},
    )
    add(
        book,
        "send-clock-steps-back",
        "Stamps rise although the clock does not.",
        "IDENTITY",
        step(_SEND),
        back,
    )
    floor = {"state/alice/send.floor": None}
    add(
        book,
        "send-same-stamp",
        "The same text at the same stamp is a second message.",
        "AT-MOST-ONCE",
        step(_SEND),
        step(_SEND, write=floor, files={"inbox/bob/*.md": 2}),
    )
    unreachable: list[tuple[str, str, dict[str, bytes | None], str]] = [
        ("unknown", "The recipient has no row.", {"agents/bob.md": None}, NOW),
        ("stale", "The recipient was seen an hour and a second ago.", {}, _JUST_STALE),
        (
            "bad-row",
            "The recipient's row is unreadable.",
            {"agents/bob.md": b"---\nagent_id: bob\n---\n"},
            NOW,
        ),
        (
            "stale-in-another-zone",
            "The row has the present time of day, in a zone where that was two hours ago.",
            {"agents/bob.md": row("bob", "2026-01-02T03:05:05+02:00")},
            NOW,
        ),
        (
            "stale-after",
            "The pool sets a shorter time.",
            {"state/setup.json": b'{"stale_after": "59m59s"}'},
            _AN_HOUR_ON,
        ),
    ]
    for name, purpose, files, now in unreachable:
        add(
            book,
            f"send-{name}",
            purpose,
            "UNREACHABLE KEEP",
            step(_SEND, stdin="text", write=files, now=now, exit_code=30, files=_KEPT),
        )
    add(
        book,
        "send-just-fresh",
        "Exactly an hour is not yet stale.",
        "UNREACHABLE",
        step(_SEND, now=_AN_HOUR_ON, files={"inbox/bob/*.md": 1}),
    )
    nearly = {"repeat": "a", "times": 4 * 1024 * 1024 - 100}
    add(
        book,
        "send-too-large",
        "The text fits the limit, and its file would not.",
        "SIZE",
        step(_SEND, stdin=nearly, exit_code=1, files={"inbox/bob/*.md": 0}),
        step(_SEND, files={"inbox/bob/*.md": 1}),
    )
    add(
        book,
        "send-bad-ids",
        "An id cannot name another folder.",
        "ID",
        step("send alice --to ../bob", exit_code=2),
        step("register Bob", exit_code=2),
        step("check ..", exit_code=2),
    )
    link = {"elsewhere/.keep": b"", "inbox/bob": {"link": "../elsewhere"}}
    add(
        book,
        "send-inbox-is-a-link",
        "Mail does not leave through a link.",
        "NO-LINKS KEEP",
        step(_SEND, stdin="text", write=link, exit_code=1, files={"elsewhere/*.md": 0, **_KEPT}),
    )


def _presence(book: Book) -> None:
    agents = [{"id": "alice"}, {"id": "bob"}, {"id": "carol", "state": "reachable", "unread": 0}]
    add(
        book,
        "presence-register",
        "An id is all that registering needs.",
        "REGISTER STATUS",
        step("register carol"),
        step("status carol", json={"agents": agents}),
    )
    unchanged = {"agents/*.md": [row("alice"), row("bob")]}
    add(
        book,
        "presence-soft-state",
        "Neither send nor check refreshes a row.",
        "SOFT-STATE",
        step(_SEND, now=_AN_HOUR_ON),
        check({}, now=_AN_HOUR_ON, files=unchanged),
    )
    gone = {"id": "bob", "state": "gone", "unread": 1, "claimed": 0, "oldest_age_seconds": 3661}
    add(
        book,
        "presence-sweep",
        "A sweep takes the row and leaves the mail, which status still shows.",
        "SWEEP STATUS",
        step("sweep alice", now=_AN_HOUR_ON, write={inbox(): letter(b"text")}, json={"swept": []}),
        step("register alice", now=_JUST_STALE, files={"agents/bob.md": 0, "inbox/bob/*.md": 1}),
        step("status alice", now=_JUST_STALE, json={"agents": [{"state": "reachable"}, gone]}),
    )
    claimed = {"id": "bob", "unread": 0, "claimed": 1, "oldest_age_seconds": 60}
    add(
        book,
        "presence-claimed-waits",
        "Mail that was shown and not acknowledged still waits, and has an age.",
        "STATUS",
        check({}, write={inbox(): letter(b"text")}),
        step("status alice", json={"agents": [{"id": "alice"}, claimed]}),
    )
    add(
        book,
        "presence-future-row",
        "A row from the future is swept.",
        "SWEEP",
        step(
            "sweep alice",
            write={"agents/bob.md": row("bob", "2026-01-02T04:05:08+01:00")},
            json={"swept": ["bob"]},
        ),
    )
    ahead = {"agents/bob.md": row("bob", "2026-01-02T03:11:06Z")}
    add(
        book,
        "presence-future-unreachable",
        "A row from the future is not reachable, and doctor says why.",
        "UNREACHABLE FUTURE-REPORT",
        step("doctor alice", write=ahead, json={"findings": [{"kind": "future", "agent": "bob"}]}),
        step(_SEND, exit_code=30),
    )
    floor = {"state/alice/send.floor": b'{"v": 1, "last_issued": "20360101T000000000000Z"}'}
    add(
        book,
        "presence-future-stamp",
        "Mail that is stamped in the future still grows old.",
        "AGE",
        step(_SEND, write=floor),
        check({"old": True}, now="2035-12-31T00:00:00Z"),
    )
    add(
        book,
        "presence-mixed-pool",
        "A row lacks v: 3.",
        "MIXED",
        step(
            "doctor alice",
            write={"agents/bob.md": row("bob", version="")},
            json={"findings": [{"kind": "mixed-pool", "agent": "bob"}]},
        ),
    )
    archived = {f"archive/2026-01-02T03-05-06Z_to-bob_{inbox().rpartition('/')[2]}": plain(b"text")}
    add(
        book,
        "presence-shared-id",
        "Another tool archived mail under our id.",
        "MIXED",
        step("register bob"),
        step(
            "doctor bob", write=archived, json={"findings": [{"kind": "shared-id", "agent": "bob"}]}
        ),
    )


def _owed(*entries: object) -> dict[str, object]:
    return {"agents": [{"id": "alice", "owed": list(entries)}, {"id": "bob", "owed": []}]}


def _obligations(book: Book) -> None:
    add(
        book,
        "owed-expires",
        "An ask is the asker's, expires after 30 minutes, and can be cleared.",
        "OWED",
        step(f"{_SEND} --ask"),
        step("status alice", now="2026-01-02T03:35:05Z", json=_owed({"expired": False})),
        check(agent="alice", now="2026-01-02T03:35:06Z", json={"overdue": 1}),
        step("sweep alice --clear-owed", now="2026-01-02T03:35:06Z"),
        step("status alice", json=_owed()),
    )
    new, old = _NEW_ENTRY, {**_ENTRY, "seq": 7}
    for name, purpose, entry, sender, answered, cut, left in [
        ("settled", "The reply settles it.", new, "bob", ref(), 0, []),
        ("old-form", "A reply settles an old obligation.", old, "bob", ref(f"seq-{7:020}"), 0, []),
        (
            "third-agent",
            "Another agent's reply does not.",
            new,
            "carol",
            ref(),
            0,
            [{"ref": ref()}],
        ),
        ("damaged-reply", "A cut reply does not.", new, "bob", ref(), 9, [{"ref": ref()}]),
    ]:
        reply = letter(b"Yes.", sender=sender, to="alice", reply_to=answered)
        files = {
            "state/alice/owed.json": to_json({"owed": [entry]}).encode(),
            inbox(sender=sender, to="alice"): reply[: len(reply) - cut],
        }
        add(
            book,
            f"owed-{name}",
            purpose,
            "SETTLE" + " OLD-FORMS" * (entry is old),
            check({}, agent="alice", write=files),
            step("status alice", json=_owed(*left)),
        )


def _still_owed(book: Book) -> None:
    ledger = {"state/alice/owed.json": to_json({"owed": [_NEW_ENTRY]}).encode()}
    still_owed = step("status alice", json=_owed({"ref": ref()}))

    def with_reply(text: bytes, to_ask: str) -> dict[str, bytes]:
        reply = letter(text, sender="bob", to="alice", reply_to=to_ask)
        return {**ledger, inbox(sender="bob", to="alice"): reply}

    add(
        book,
        "owed-other-ask",
        "The agent that was asked replies, but to another message.",
        "SETTLE",
        check({}, agent="alice", write=with_reply(b"Yes.", ref(identity(7)))),
        still_owed,
    )
    long_text = prose(9000)
    add(
        book,
        "owed-reply-in-pages",
        "A reply in pages settles nothing until its last page is shown.",
        "SETTLE PAGES",
        check({"page": 1}, agent="alice", write=with_reply(long_text, ref())),
        still_owed,
        step("check alice", json={}, drain=[long_text.decode()]),
        step("status alice", json=_owed()),
    )
    add(
        book,
        "owed-not-yet-due",
        "Clearing the expired obligations leaves one that is not yet due.",
        "OWED",
        step("sweep alice --clear-owed", write=ledger),
        still_owed,
    )


def _leases(book: Book) -> None:
    holder = {
        "id": "alice",
        "host": "elsewhere",
        "pid": 1,
        "serve_token": "a" * 32,
        "started_at": NOW,
        "last_seen": NOW,
    }
    lease = {"state/alice/serve.claim": to_json(holder).encode()}
    ours, theirs = ({"AGENTCHUTE_SERVE_TOKEN": letter * 32} for letter in "ab")
    add(
        book,
        "lease-register",
        "A live lease refuses all but its holder.",
        "LEASE",
        step("register alice", write=lease, exit_code=32),
        step("register alice", env=ours),
        step("register alice", now="2026-01-02T03:05:15Z"),
    )
    # No process has this id, and a lease with no host is this host's.
    dead = {**holder, "host": "", "pid": 2**31 - 1, "last_seen": "2036-01-01T00:00:00Z"}
    add(
        book,
        "lease-future",
        "A lease from the future does not outlive its process.",
        "FUTURE-LEASE",
        step("register alice", write={"state/alice/serve.claim": to_json(dead).encode()}),
    )
    add(
        book,
        "lease-fenced-send",
        "A token that is not the lease's cannot send.",
        "FENCED KEEP",
        step(_SEND, stdin="text", write=lease, env=theirs, exit_code=32, files=_KEPT),
        step(_SEND, env=ours),
    )
    stale = {**lease, "agents/alice.md": row("alice", "2026-01-01T00:00:00Z")}
    add(
        book,
        "lease-protects-row",
        "A live lease keeps a stale row from the sweep.",
        "SWEEP",
        step("sweep bob", write=stale, json={"swept": []}),
    )
