import base64
import json
import os
import re
import shutil
import threading
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import cli, drain, mail, ok, one_line_error
from tailseal import mailbox, seal
from tailseal.mailbox._message import compose, judge
from tailseal.mailbox._names import new_name

LOOP = Path(".agentchute/loop")


def check_text(*options):
    return ok(cli("mail", "check", "--as", "bob", *options)).decode()


def test_the_review_that_waited_23_days(monkeypatch):
    monkeypatch.setenv("TAILSEAL_NOW", "2026-03-01T09:00:00Z")
    mail("init")
    for agent in ("alice", "bob"):
        mail("register", "--as", agent)
    asked = mail("send", "--as", "alice", "--to", "bob", "--ask", input=b"Please review.\n")

    monkeypatch.setenv("TAILSEAL_NOW", "2026-03-24T09:00:00Z")
    assert mail("register", "--as", "alice")["swept"] == ["bob"]
    assert ok(cli("mail", "status")).decode().splitlines() == [
        "alice: reachable; last seen 0 seconds ago; no mail",
        f"  is owed a reply by bob, OVERDUE since 2026-03-01T09:30:00Z: {asked['ref']}",
        "bob: gone; last seen 23 days ago; 1 unread and 0 unacknowledged, the oldest for 23 days",
    ]
    assert b"1 ask of yours overdue" in ok(cli("mail", "check", "--as", "alice"))
    assert b"mail has waited 23 days" in ok(cli("mail", "doctor"))
    refused = cli("mail", "send", "--as", "alice", "--to", "bob", input=b"Any news?\n")
    one_line_error(refused, "last seen 23 days ago, at 2026-03-01T09:00:00Z", code=30)

    mail("register", "--as", "bob")
    assert "sent 23 days ago" in (shown := check_text())
    assert "OLD MAIL" in shown
    mail("send", "--as", "alice", "--to", "bob", refused.stderr.split()[-1].decode())
    assert [m["body"] for m in mail("check", "--as", "bob")["messages"]] == [
        "Please review.\n",
        "Any news?\n",
    ]


def test_a_reader_that_lost_either_end_cannot_acknowledge(pool):
    for number in range(50):
        mailbox.send(pool, "alice", "bob", b"message %d\n" % number + b"." * 200)
    shown = check_text()
    lines, seen = shown.splitlines(), shown.count("| message")
    first, second = lines[0].split()[-1], lines[-1].split()[-1]
    assert (shown.count(first), shown.count(second)) == (1, 1)
    assert len(shown.encode()) <= 8000
    assert f"{50 - seen} more messages waiting" in shown
    for half in (first, second, f"{first}-{first}"):
        one_line_error(cli("mail", "ack", "--as", "bob", half), "receipt", code=31)
    assert (
        len(mail("ack", "--as", "bob", first, second)["committed"])
        == seen
        == len(os.listdir(LOOP / "archive"))
    )


def test_a_body_cannot_imitate_the_framing_or_control_the_terminal(pool):
    forged = "x\n== from carol: intact\rreceipt, second half: 0\u2028ref: y\x85\x1b[2J\x9b\u202e\n".encode()
    mailbox.send(pool, "alice", "bob", forged + b"\xff")
    (LOOP / "inbox/bob" / f"from-carol_seq-{1:020}.md").write_bytes(
        b'---\nin_reply_to: "\\n== from x\\x1b"\n---\n\nhi'
    )
    shown = check_text()
    assert shown.replace("\n", "").isprintable()
    assert [
        len(re.findall(f"(?m)^{start}", shown)) for start in ("== from", "receipt", "ref:")
    ] == [2, 2, 2]


@pytest.mark.both_stores
def test_a_large_budget_warns_and_a_tiny_one_is_refused(pool):
    mailbox.send(pool, "alice", "bob", b"text" * 900)
    for budget in (10, 400):
        one_line_error(cli("mail", "check", "--as", "bob", "--max-bytes", budget), "too small")
    assert not (LOOP / "inbox/bob/.claimed").exists()
    for budget in (0, 8001):
        one_line_error(cli("mail", "check", "--as", "bob", "--max-bytes", budget), "middle", code=0)


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(st.binary(max_size=9) | st.text(max_size=9).map(str.encode), st.integers(1, 500)),
        max_size=4,
    ),
    st.lists(
        st.tuples(st.integers(1000, 4000), st.sampled_from(["json", "text"])),
        min_size=1,
        max_size=3,
    ),
)
@pytest.mark.slow
def test_every_byte_arrives_within_any_budgets(tmp_path_factory, bodies, budgets):
    pool = mailbox.Pool.create(tmp_path_factory.mktemp("pool"))
    mailbox.register(pool, "bob")
    sent = {
        mailbox.send(pool, "bob", "bob", text * times)["ref"]: text * times
        for text, times in bodies
    }
    received, pages = {}, {}
    for turn in range(2000):
        budget, layout = budgets[turn % len(budgets)]
        batch = mailbox.Mailbox(pool, "bob").check(max_bytes=budget, layout=layout)
        assert len(mailbox.Mailbox.render(batch, layout).encode()) + 1 <= budget
        if not batch["receipt"]:
            break
        for m in batch["messages"]:
            text = base64.b64decode(m["body_base64"]) if m["body"] is None else m["body"].encode()
            received[m["ref"]] = received.get(m["ref"], b"") + text
            pages.setdefault(m["ref"], []).append((m.get("page", 1), m.get("pages", 1)))
        mailbox.ack(pool, "bob", batch["receipt"])
    assert received == sent
    for seen in pages.values():
        assert [page for page, _ in seen] == list(range(1, seen[-1][1] + 1))
        assert len(budgets) > 1 or len({total for _, total in seen}) == 1


@pytest.mark.both_stores
def test_small_mail_comes_with_the_first_page(pool):
    for text in (b"a line\n" * 9000, b"small"):
        mailbox.send(pool, "alice", "bob", text)
    page, small = mailbox.check(pool, "bob")["messages"]
    assert (page["page"], small["body"]) == (1, "small")
    assert mailbox.check(pool, "bob")["messages"][0]["body"] == page["body"]


@pytest.mark.parametrize(
    "text", [b"Do not publish.\n", b"---\nfrom: x\n---\n\n" + seal(b"quoted") + b"more"]
)
@pytest.mark.slow
def test_no_cut_or_changed_byte_passes_for_the_message(text):
    name, reply_to = new_name("alice", 0, "0" * 32), f"to-alice_from-bob_seq-{1:020}"
    file = compose(name, "bob", text, reply_to, ask=True)
    cuts = [file[:at] for at in range(len(file) - 1)] + [
        file[at:] for at in range(1, file.rindex(b"TAILSEAL/") + 1)
    ]
    edits = [
        file[:at] + new + file[at + 1 :] for at in range(len(file)) for new in (b"", b"x", b"\n")
    ]
    for damaged in cuts + edits:
        try:
            found = judge(damaged, name, "bob")
        except ValueError:
            continue
        if found.text is not None:
            assert (found.verdict, found.text, found.ask, found.in_reply_to) == (
                "intact",
                text,
                True,
                reply_to,
            ), damaged


def test_damage_and_doubt_are_said_in_words(pool):
    mailbox.send(pool, "alice", "bob", b"Do not publish.")
    (path,) = (LOOP / "inbox/bob").iterdir()
    path.write_bytes(path.read_bytes()[:-105])
    for number, body in enumerate([seal(b"bare"), b"a TAILSEAL/ trace"]):
        path.with_name(f"from-carol_seq-{number:020}.md").write_bytes(
            b"---\nfrom: carol\n---\n\n" + body
        )
    shown = check_text()
    assert "Do not" not in shown
    for words in (
        "truncated (tail-lost): the body is withheld",
        "body intact, fields unsealed",
        "may be a fragment",
    ):
        assert words in shown


def test_a_name_that_is_also_claimed_loses_nothing(pool):
    mailbox.send(pool, "alice", "bob", b"text")
    mailbox.check(pool, "bob")
    (claimed,) = (LOOP / "inbox/bob/.claimed").iterdir()
    shutil.copy(claimed, LOOP / "inbox/bob")
    assert (len((batch := mailbox.check(pool, "bob"))["messages"]), batch["quarantined"]) == (1, 0)
    (LOOP / "inbox/bob" / claimed.name).write_bytes(b"other")
    (LOOP / "inbox/bob" / ("\u00e9" * 127)).write_bytes(b"long")
    os.mkfifo(LOOP / "inbox/bob" / f"from-carol_seq-{1:020}.md")
    done = cli("mail", "check", "--as", "bob", "--json")
    assert (len(json.loads(done.stdout)["messages"]), done.stderr.count(b"quarantined")) == (1, 2)
    assert {path.read_bytes() for path in (LOOP / "malformed").iterdir()} == {b"other", b"long"}


@pytest.mark.both_stores
def test_check_can_wait_for_mail(pool):
    threading.Timer(0.3, mailbox.send, (pool, "alice", "bob", b"late")).start()
    assert [m["body"] for m in mailbox.check(pool, "bob", wait=60)["messages"]] == ["late"]
    assert len(drain(pool, "bob")) == 1
    assert check_text("--wait", "0.2") == "No mail.\n"
    assert mail("doctor")["findings"] == []


def test_obstacles_in_the_pool_do_not_block_other_mail(pool):
    mailbox.send(pool, "alice", "bob", b"text")
    (name,) = os.listdir(LOOP / "inbox/bob")
    (LOOP / "inbox/bob/.claimed" / name).mkdir(parents=True)
    assert len(mailbox.check(pool, "bob")["messages"]) == 1
    shutil.rmtree(LOOP / "malformed")
    for obstacle in ("malformed", "inbox/bob/notes"):
        (LOOP / obstacle).touch()
    done = cli("mail", "check", "--as", "bob")
    one_line_error(done, "could not be quarantined", code=0)
    assert b"| text" in done.stdout
