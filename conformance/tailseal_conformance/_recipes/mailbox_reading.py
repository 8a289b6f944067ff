"""What `check` makes of the files in an inbox, and what `ack` commits."""

from __future__ import annotations

from typing import Any

from tailseal_conformance._catalog import encode_bytes
from tailseal_conformance._recipes.book import BODY, GOOD, Book, prose, sealed
from tailseal_conformance._recipes.mail import (
    add,
    check,
    identity,
    inbox,
    letter,
    letters,
    plain,
    ref,
    step,
)
from tailseal_conformance._table import BOM, body_of

_TEXT = b"Is the build green?\n"
_ASK = letter(_TEXT, ask=True)
_RECEIPT = {"R": "receipt"}


def write(book: Book) -> None:
    _readable(book)
    _damaged(book)
    _extended(book)
    _quarantined(book)
    _two_phases(book)
    _budgets(book)


def _one(
    book: Book,
    name: str,
    purpose: str,
    rules: str,
    file: bytes,
    verdict: str,
    body: bytes | None,
    **more: Any,
) -> None:
    shown = {"verdict": verdict, "body": None if body is None else body.decode(), **more}
    add(book, name, purpose, f"{rules} VERDICT", check(shown, write={inbox(): file}))


def _readable(book: Book) -> None:
    first = {"ref": ref(), "from": "alice", "age_seconds": 60, "old": False, "redelivered": False}
    _one(
        book,
        "read-spec-example",
        "The example of the spec.",
        "AGE",
        _ASK,
        "intact",
        _TEXT,
        reply_required=True,
        **first,
    )
    awkward = b"## ASK\n\n---\r\n\x1b[2J  \n" + GOOD + b"\n\n"
    _one(
        book,
        "read-exact-text",
        "The text comes back exactly.",
        "",
        letter(awkward),
        "intact",
        awkward,
    )
    _one(
        book,
        "read-binary",
        "Text that is not UTF-8 is in base64.",
        "",
        letter(b"\xff\0"),
        "intact",
        None,
        body_base64="/wA=",
    )
    _one(
        book,
        "read-key-lost",
        "Without our key, the body still shows that it is sealed.",
        "SEALED",
        _ASK.replace(b"tailseal: 1\n", b""),
        "intact",
        _TEXT,
    )
    _one(book, "read-plain", "Mail from agentchute.", "SEALED", plain(BODY), "unsealed", BODY)
    _one(
        book,
        "read-no-frontmatter",
        "A file that is only text.",
        "FRONTMATTER",
        BODY,
        "unsealed",
        BODY,
    )
    quoting = b"TAILSEAL/1 is a format. See:\n" + GOOD + b"Thanks.\n"
    _one(
        book,
        "read-plain-quoting",
        "Plain mail can quote an envelope.",
        "SEALED",
        plain(quoting),
        "unsealed",
        quoting,
    )
    _one(
        book,
        "read-bare-envelope",
        "An envelope sent through agentchute as an ask.",
        "SEALED",
        plain(b"## ASK\n\n" + GOOD, b"reply_required: true\n"),
        "body-intact",
        BODY,
        reply_required=True,
    )
    odd = b'--- \r\nlist:\r\n\t- a\r\n\r\nreply_required: `TRUE`\r\nin_reply_to: "a\\x3a\\tb"\r\n  ---\r\n\r\ntext'
    _one(
        book,
        "read-odd-frontmatter",
        "CRLF, a list, and Go's literals.",
        "FRONTMATTER",
        odd,
        "unsealed",
        b"text",
        reply_required=True,
        in_reply_to="a:\tb",
    )
    add(
        book,
        "read-require-sealed",
        "An option refuses unsealed mail.",
        "REQUIRE-SEALED",
        check(
            {"verdict": "unsealed", "body": None},
            options="--require-sealed",
            write={inbox(): plain(BODY)},
        ),
    )
    add(
        book,
        "read-23-days",
        "Mail that waited 23 days says so.",
        "AGE",
        check(
            {"age_seconds": 23 * 86400, "old": True},
            now="2026-01-25T03:04:05Z",
            write={inbox(): _ASK},
        ),
    )
    old = {f"inbox/bob/from-alice_seq-{n:020}.md": plain(b"%d" % n) for n in (10, 9)}
    in_order = [
        {"ref": ref(f"seq-{9:020}"), "body": "9"},
        {"body": "10"},
        {"body": "a"},
        {"body": "b"},
    ]
    add(
        book,
        "read-order",
        "Old names come first, then stamps.",
        "ORDER OLD-FORMS",
        check(*in_order, write={**letters(b"a", b"b"), **old}),
    )


def _damaged(book: Book) -> None:
    envelope_at = _ASK.index(b"TAILSEAL/1")
    for name, purpose, file, verdict in [
        ("emptied", "An empty file.", b"", "truncated"),
        ("two-dashes", "A prefix of the first line.", b"--", "truncated"),
        ("cut-after-frontmatter", "Only the frontmatter is left.", _ASK[:envelope_at], "truncated"),
        ("cut-in-text", "Cut in the text.", _ASK[:-110], "truncated"),
        ("edited", "A word of the text changed.", _ASK.replace(b"green", b"brown"), "altered"),
        ("replaced", "Plain text stands under our key.", _ASK[:envelope_at] + _TEXT, "altered"),
        (
            "resealed",
            "An envelope with no header stands under our key.",
            _ASK[:envelope_at] + GOOD,
            "altered",
        ),
        (
            "frontmatter-lost",
            "The head is lost, exactly up to the envelope.",
            _ASK[envelope_at:],
            "altered",
        ),
        ("both-ends-lost", "A fragment with a trace and no frontmatter.", _ASK[20:-110], "altered"),
        (
            "ends-as-envelope",
            "A head-lost envelope, sent on as plain mail.",
            plain(GOOD[30:]),
            "altered",
        ),
        (
            "begins-as-envelope",
            "A cut envelope, sent on as plain mail.",
            plain(GOOD[:33] + b"\n"),
            "truncated",
        ),
        (
            "begins-after-bom",
            "A cut envelope behind a BOM and padding, sent on as plain mail.",
            plain(BOM + b" \r\n" + GOOD[:33]),
            "truncated",
        ),
        (
            "ask-removed",
            "The frontmatter lost its ask.",
            _ASK.replace(b"reply_required: true\n", b"", 1),
            "altered",
        ),
        (
            "reply-added",
            "The frontmatter gained a reply field.",
            _ASK.replace(b"---\n\n", f"in_reply_to: {ref()}\n---\n\n".encode()),
            "altered",
        ),
        (
            "from-changed",
            "The frontmatter names another sender.",
            _ASK.replace(b"alice", b"carol", 1),
            "altered",
        ),
        (
            "renamed",
            "The file has another message's name.",
            letter(_TEXT, identity=identity(7)),
            "altered",
        ),
        ("wrong-inbox", "It was sealed for someone else.", letter(_TEXT, to="carol"), "altered"),
        (
            "other-version",
            "Our key has another value.",
            _ASK.replace(b"tailseal: 1", b"tailseal: 2"),
            "unsupported",
        ),
    ]:
        _one(
            book,
            f"damaged-{name}",
            purpose,
            "SEALED DAMAGED",
            file,
            verdict,
            None,
            reply_required=False,
        )
    shown = check({"verdict": "truncated"}, write={inbox(): b""}, save=_RECEIPT)
    add(
        book,
        "damaged-archived",
        "Damaged mail is acknowledged like any other.",
        "DAMAGED",
        shown,
        step("ack bob {R}", files={"archive/*": [b""]}),
    )


def _extended(book: Book) -> None:
    frontmatter, _, body = _ASK.partition(b"---\n\n")
    more = (body_of(body) or b"").replace(b"true\n\n", b"true\npriority: high\n\n")
    later = frontmatter.replace(b"tailseal: 1", b"tailseal: 9")
    for name, purpose, file, verdict in [
        (
            "damaged-unknown-sealed-field",
            "Version 1's header has no other field.",
            frontmatter + b"---\n\n" + sealed(more),
            "altered",
        ),
        (
            "damaged-later-version-with-new-field",
            "A new sealed field comes with a new version, and is then no false alarm.",
            later + b"---\n\n" + sealed(more.replace(b"MAIL/1", b"MAIL/9")),
            "unsupported",
        ),
        (
            "read-unknown-unsealed-field",
            "The frontmatter can gain a key, which is not sealed.",
            frontmatter + b"priority: high\n---\n\n" + body,
            "intact",
        ),
    ]:
        _one(book, name, purpose, "EXTEND", file, verdict, _TEXT if verdict == "intact" else None)


def _quarantined(book: Book) -> None:
    good, huge = letters(b"", b"good"), {"repeat": "a", "times": 4 * 1024 * 1024 + 1}
    first = inbox(identity(0))
    names = [
        "notes.md",
        f"20261301T000000000000Z_from-alice_r{0:032}.md",
        f"from-alice_seq-{2**64}.md",
    ]
    cases: list[tuple[str, str, str, dict[str, Any]]] = [
        (
            "bad-names",
            "A stray file, a thirteenth month and a number past 64 bits.",
            "",
            {first: None, **{f"inbox/bob/{n}": BODY for n in names}},
        ),
        (
            "repeated-key",
            "A key is repeated.",
            "FRONTMATTER",
            {first: plain(BODY, b"from: carol\n")},
        ),
        ("comment", "There are no comments.", "FRONTMATTER", {first: plain(BODY, b"# note\n")}),
        ("never-closed", "A cut inside the frontmatter.", "FRONTMATTER", {first: _ASK[:20]}),
        ("oversized", "One byte over the limit.", "", {first: huge}),
        (
            "name-taken",
            "The name is taken in quarantine.",
            "",
            {
                first: None,
                "inbox/bob/x": BODY,
                "malformed/2026-01-02T03-05-05Z_to-bob_x": b"earlier",
            },
        ),
    ]
    for name, purpose, rules, files in cases:
        bad = sum(
            path.startswith("inbox") and content is not None for path, content in files.items()
        )
        after = {"malformed/*": bad + (name == "name-taken"), "inbox/bob/[!.]*": 0}
        add(
            book,
            f"quarantine-{name}",
            purpose,
            f"{rules} QUARANTINE",
            check(
                {"body": "good"}, write={**good, **files}, json={"quarantined": bad}, files=after
            ),
        )
    link = {"secret": plain(BODY), inbox(): {"link": "../../secret"}, "inbox/bob/.tmp_1": BODY}
    add(
        book,
        "quarantine-passed-over",
        "A link and a half-written file are no mail.",
        "NO-LINKS QUARANTINE",
        check(write=link, json={"receipt": None}),
    )
    add(
        book,
        "read-inbox-is-a-file",
        "An inbox that cannot be listed is an error.",
        "UNREADABLE",
        check(),
        step("check bob", write={"inbox/bob": b""}, exit_code=1),
        step("status bob", exit_code=1),
    )
    add(
        book,
        "read-inbox-is-gone",
        "An inbox that has been removed is an error, and not an empty one.",
        "UNREADABLE",
        check(),
        step("check bob", write={"inbox/bob": None}, exit_code=1),
    )


def _two_phases(book: Book) -> None:
    first, second = ({path: data} for path, data in letters(b"a", b"b").items())
    shown = check(
        {"body": "a", "redelivered": False},
        write=first,
        save=_RECEIPT,
        files={"inbox/bob/.claimed/*": 1, "archive/*": 0},
    )
    again = check(
        {"body": "a", "redelivered": True}, {"body": "b", "redelivered": False}, write=second
    )
    committed = step(
        "ack bob {R}",
        json={"committed": [ref(identity(0))]},
        files={"archive/*": list(first.values())},
    )
    twice = step("ack bob {R}", json={"committed": []})
    add(
        book,
        "ack-exactly",
        "A receipt commits what its own check showed, once.",
        "RECEIPT REDELIVER",
        shown,
        again,
        committed,
        twice,
        check({"body": "b"}),
    )
    restored = {path.replace("bob/", "bob/.claimed/"): data for path, data in first.items()}
    cut = check(
        {"verdict": "truncated"},
        write={path: data[:-9] for path, data in first.items()},
        save=_RECEIPT,
    )
    add(
        book,
        "ack-changed-since",
        "A file that changed after it was shown is not committed.",
        "RECEIPT",
        cut,
        step("ack bob {R}", write=restored, json={"committed": []}),
        check({"body": "a"}),
    )
    edited = {path: data.replace(b"\n\na\n", b"\n\nz\n") for path, data in first.items()}
    add(
        book,
        "ack-changed-same-size",
        "A file that changed after it was shown is not committed, although its size is the same.",
        "RECEIPT",
        check({"verdict": "altered"}, write=edited, save=_RECEIPT),
        step("ack bob {R}", write=restored, json={"committed": []}),
        check({"body": "a"}),
    )
    for name, receipt in (("unknown", "00000000-00000000"), ("half", "{R:.8}")):
        add(
            book,
            f"ack-{name}",
            f"A receipt that is {name} commits nothing.",
            "RECEIPT",
            shown,
            step(f"ack bob {receipt}", exit_code=31, files={"archive/*": 0}),
        )
    add(
        book,
        "ack-by-another",
        "A receipt is its own reader's.",
        "RECEIPT",
        shown,
        step("ack alice {R}", exit_code=31, files={"archive/*": 0}),
    )


def _budgets(book: Book) -> None:
    large, binary = '\u65e5\u672c\U0001f600"'.encode() * 500, bytes(range(256)) * 30
    thirds = letters(*[prose(3000)] * 3)
    add(
        book,
        "budget-default",
        "Two of three fit, and only those are claimed.",
        "BUDGET",
        check(
            {},
            {},
            write=thirds,
            json={"waiting": 1},
            max_stdout=8000,
            files={"inbox/bob/.claimed/*": 2},
        ),
    )
    add(
        book,
        "budget-none",
        "A budget of 0 is no limit.",
        "BUDGET",
        check({}, {}, {}, options="--max-bytes 0", write=thirds, json={"waiting": 0}),
    )
    add(
        book,
        "budget-keeps-order",
        "A short message would fit, but waits behind one that does not.",
        "ORDER BUDGET",
        check(
            {"ref": ref(identity(0))},
            write=letters(prose(4500), prose(4500), b"short"),
            json={"waiting": 2},
        ),
    )
    page = {"page": 1, "redelivered": True}
    add(
        book,
        "budget-page-repeats",
        "A page is repeated until it is acknowledged, and commits nothing.",
        "PAGES RECEIPT",
        check({"page": 1, "redelivered": False}, write=letters(prose(20_000)), max_stdout=8000),
        check(page, save=_RECEIPT),
        step("ack bob {R}", json={"committed": []}),
        step("ack bob {R}", json={"committed": []}),
        check({"page": 2, "redelivered": False}),
    )
    for name, purpose, texts, order in [
        ("pages-of-text", "Escapes count, and characters stay whole.", [large], [large]),
        ("pages-of-binary", "Pages of base64.", [binary], [binary]),
        (
            "no-starving",
            "Other mail passes a message in pages.",
            [prose(20_000), prose(5000)],
            [prose(5000), prose(20_000)],
        ),
    ]:
        drain = step(
            "check bob",
            write=letters(*texts),
            json={},
            max_stdout=8000,
            drain=list(map(encode_bytes, order)),
        )
        add(
            book,
            f"budget-{name}",
            purpose,
            "PAGES BUDGET",
            drain,
            check(files={"archive/*": len(texts)}),
        )
