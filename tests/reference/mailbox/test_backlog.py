"""Much mail, and long mail: the work for one check does not grow, and the shortcuts change no result."""

import json
import os
from pathlib import Path

import pytest

from support import drain, fill_inbox
from tailseal import mailbox
from tailseal.mailbox._stores.files import inbox

LOOP = Path(".agentchute/loop")
OWN = LOOP / "state/bob/tailseal"
LONG = "".join(f"line {number}\n" for number in range(30_000))


@pytest.fixture
def entries_listed(monkeypatch):
    counts, listdir = [], os.listdir

    def counting(path):
        entries = listdir(path)
        counts.append(len(entries) * ("/inbox/" in str(path)))
        return entries

    monkeypatch.setattr(os, "listdir", counting)
    return counts


@pytest.fixture
def bytes_read(monkeypatch):
    sizes, read_file = [], inbox.read_file
    monkeypatch.setattr(inbox, "read_file", lambda *a: sizes.append(len(d := read_file(*a))) or d)
    return sizes


def read_once(pool):
    batch = mailbox.check(pool, "bob")
    mailbox.ack(pool, "bob", batch["receipt"])
    return batch


@pytest.mark.parametrize("claimed", [False, True])
@pytest.mark.slow
def test_a_backlog_is_not_listed_for_each_check_and_its_count_is_exact(
    pool, claimed, entries_listed
):
    sent = fill_inbox(pool, 2000)
    if claimed:
        mailbox.check(pool, "bob", max_bytes=0)
    shown = []
    while len(shown) < len(sent):
        batch = read_once(pool)
        shown += [message["ref"] for message in batch["messages"]]
        assert batch["waiting"] == len(sent) - len(shown)
    assert shown == sent
    assert sum(entries_listed) < 4 * len(sent)
    assert [path.name for path in OWN.glob("*claimed*")] + [
        p.name for p in OWN.glob("unread*")
    ] == []


def test_whatever_changes_in_a_backlog_is_seen_at_once(pool):
    fill_inbox(pool, 600)
    waiting = [read_once(pool)["waiting"] for _ in range(2)][-1]
    for change in (
        lambda: mailbox.send(pool, "alice", "bob", b"new") and 1,
        lambda: max((LOOP / "inbox/bob").glob("*.md")).unlink() or -1,
        lambda: (LOOP / "inbox/bob/notes").touch() or 0,
    ):
        waiting += change()
        batch = read_once(pool)
        waiting -= len(batch["messages"])
        assert batch["waiting"] == waiting
    assert batch["quarantined"] == 1


def test_a_message_that_another_tool_half_claimed_is_shown_once(pool):
    sent = fill_inbox(pool, 600)
    shown = read_once(pool)["messages"] + read_once(pool)["messages"]
    first = min((LOOP / "inbox/bob").glob("*.md"))
    os.link(first, LOOP / "inbox/bob/.claimed" / first.name)
    assert [message["ref"] for message in shown + drain(pool, "bob")] == sent


@pytest.mark.parametrize("name", ["unread.list", "unread.place"])
@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data.replace(b"1", b"2")],
)
def test_a_damaged_saved_listing_loses_and_reorders_nothing(pool, name, damage):
    sent = fill_inbox(pool, 600)
    shown = read_once(pool)["messages"] + read_once(pool)["messages"]
    (OWN / name).write_bytes(damage((OWN / name).read_bytes()))
    assert [message["ref"] for message in shown + drain(pool, "bob")] == sent


def test_mail_that_arrives_during_a_listing_keeps_its_senders_order(pool, monkeypatch):
    """The system may pass over the earlier of two new entries, and return the later."""
    scandir = os.scandir

    class Racing:
        def __init__(self, path):
            monkeypatch.setattr(os, "scandir", scandir)
            missed = mailbox.send(pool, "alice", "bob", b"1")["ref"][-32:]
            mailbox.send(pool, "alice", "bob", b"2")
            self.entries = [entry for entry in scandir(path) if missed not in entry.name]

        def __enter__(self):
            return self.entries

        def __exit__(self, *_):
            pass

    mailbox.send(pool, "alice", "bob", b"0")
    monkeypatch.setattr(os, "scandir", lambda p: Racing(p) if p.endswith("bob") else scandir(p))
    assert [message["body"] for message in drain(pool, "bob")] == ["0", "1", "2"]


@pytest.mark.parametrize("messages", [1, 3])
@pytest.mark.slow
def test_a_long_message_is_not_read_whole_for_each_page(pool, messages, bytes_read):
    for _ in range(messages):
        mailbox.send(pool, "alice", "bob", LONG.encode())
    pages = drain(pool, "bob")
    assert {"".join(p["body"] for p in pages if p["ref"] == page["ref"]) for page in pages} == {
        LONG
    }
    assert len(pages) > 50 * messages
    assert sum(bytes_read) < 8 * messages * len(LONG)


def test_few_long_messages_are_begun_at_once(pool):
    sent = [mailbox.send(pool, "alice", "bob", LONG[:12_000].encode())["ref"] for _ in range(40)]
    begun, bodies = [], dict.fromkeys(sent, "")
    while (batch := mailbox.check(pool, "bob"))["receipt"]:
        bodies[batch["messages"][0]["ref"]] += batch["messages"][0]["body"]
        mailbox.ack(pool, "bob", batch["receipt"])
        begun.append(len(os.listdir(OWN / "pages")))
    assert (max(begun), set(bodies.values())) == (16, {LONG[:12_000]})


@pytest.mark.parametrize("line", [b"line 5\n", b"line 2500\n", b"line 29999\n"])
@pytest.mark.parametrize("store_notices", [True, False])
def test_a_change_between_pages_is_never_shown_or_committed_as_intact(
    pool, line, store_notices, monkeypatch
):
    if not store_notices:  # As when the disk itself is at fault.
        revision_of = inbox.revision_of
        monkeypatch.setattr(
            inbox,
            "revision_of",
            lambda p: (r := revision_of(p)) and type(r)(0, r.written_at, r.size),
        )
    mailbox.send(pool, "alice", "bob", LONG.encode())
    for _ in range(3):
        read_once(pool)
    (path,) = (LOOP / "inbox/bob/.claimed").iterdir()
    path.write_bytes(path.read_bytes().replace(line, line.upper()))
    *pages, last = drain(pool, "bob")
    assert (last["verdict"], last["body"]) == ("altered", None)
    assert "LINE" not in "".join(page["body"] for page in pages)
    assert not (store_notices and pages)


@pytest.mark.parametrize("has_checksum", [True, False])
@pytest.mark.parametrize("offset", [1, -1, 1e999, 10**9, "2", None, 2])
def test_progress_with_a_wrong_offset_starts_again(pool, offset, has_checksum):
    mailbox.send(pool, "alice", "bob", "\u00e9".encode() * 9000)
    mailbox.check(pool, "bob")
    (path,) = (OWN / "pages").iterdir()
    stored = json.loads(path.read_bytes()) | {"offset": offset}
    path.write_text(json.dumps({k: v for k, v in stored.items() if has_checksum or k != "check"}))
    assert "".join(page["body"] for page in drain(pool, "bob")) == "\u00e9" * 9000


def test_quarantining_some_of_a_backlog_does_not_have_it_listed_again(pool, entries_listed):
    sent = fill_inbox(pool, 2000)
    for path in sorted((LOOP / "inbox/bob").iterdir())[::25]:
        path.write_bytes(b"---\nnever closed")
    del sent[::25]
    assert [message["ref"] for message in drain(pool, "bob")] == sent
    assert sum(entries_listed) < 4 * len(sent)
