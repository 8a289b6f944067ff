"""What another member sees of our pool, and what we make of what it leaves there."""

import json
import os
import threading

import pytest

from nats_member import entry_place
from nats_servers import NatsServer
from support import cli, drain, mail, ok, one_line_error
from tailseal import mailbox
from tailseal._support.clock import HOUR, now
from tailseal.mailbox import Mailbox
from tailseal.mailbox._message import compose
from tailseal.mailbox._names import new_name
from tailseal.mailbox._stores.nats import inbox as inbox_module


def letters(count, sender="alice", text=b"text"):
    start = now() - count
    names = [new_name(sender, start + number, os.urandom(16).hex()) for number in range(count)]
    return {name.file: compose(name, "bob", text, "", ask=False) for name in names}


def bodies(pool, **options):
    return [message["body"] for message in drain(pool, "bob", **options)]


def test_the_largest_message_passes_a_server_with_its_default_limits():
    text = (b"%79d\n" * 52_400) % tuple(range(52_400))
    with NatsServer("plain", "jetstream {store_dir: data}", shipped=None) as server:
        bob = Mailbox(mailbox.Pool.create(server.address()), "bob")
        bob.register()
        bob.send("bob", text)
        pages = drain(mailbox.Pool(server.address()), "bob", max_bytes=200_000)
    assert "".join(page["body"] for page in pages).encode() == text


def test_a_long_inbox_comes_in_order_and_is_counted(pool, member):
    sent = letters(700)
    member.deliver("bob", sent)
    shown = []
    while (batch := mailbox.check(pool, "bob", max_bytes=30_000))["receipt"]:
        shown += [message["ref"][-32:] for message in batch["messages"]]
        assert batch["waiting"] == 700 - len(shown)
        mailbox.ack(pool, "bob", batch["receipt"])
    assert shown == [name[-35:-3] for name in sent]
    state = json.loads(member.read("bob.inbox.state")[1])
    assert (state["unread"], state["claimed"], state["reader"]) == ([], [], None)


@pytest.mark.slow
def test_a_check_fetches_little_of_a_long_inbox_or_archive(pool, member, relay):
    member.deliver("bob", letters(2000))
    drain(pool, "bob", max_bytes=0)
    member.deliver("bob", letters(2000))
    fetched = []
    relay.downward = lambda data: fetched.append(data.count(b"HMSG ")) or data
    assert mail("check", "--as", "bob")["waiting"] > 1900
    assert sum(fetched) < 400


def test_mail_that_a_reader_passed_over_stays_unread(pool, member):
    early, late = letters(2, text=b"x" * 600).items()
    member.deliver("bob", dict([late, early]))  # The one that is shown first has the higher number.
    first = mailbox.check(pool, "bob", max_bytes=1200)
    assert ([m["ref"][-32:] for m in first["messages"]], first["waiting"]) == (
        [early[0][-35:-3]],
        1,
    )
    mailbox.ack(pool, "bob", first["receipt"])
    assert Mailbox(pool).prune_archive("0s") == {"pruned": 1}
    (second,) = drain(pool, "bob")
    assert (second["ref"][-32:], second["verdict"], second["redelivered"]) == (
        late[0][-35:-3],
        "intact",
        False,
    )


def test_output_that_fails_leaves_mail_unread(pool):
    mailbox.send(pool, "alice", "bob", b"text")
    with open("/dev/full", "wb") as full:
        assert cli("mail", "check", "--as", "bob", stdout=full).returncode == 1
    assert [message["redelivered"] for message in drain(pool, "bob")] == [False]


@pytest.mark.parametrize("rival_acknowledges", [False, True])
def test_a_reader_that_is_overtaken_shows_nothing_as_new(pool, monkeypatch, rival_acknowledges):
    monkeypatch.setattr("tailseal.mailbox._stores.nats.state._TURN", 0)
    mailbox.send(pool, "alice", "bob", b"text")
    claim, rivals = inbox_module.NatsInbox.claim, []

    def claim_late(inbox, names):
        if not rivals:
            rivals.append(None)
            rivals[0] = mailbox.check(pool, "bob")
            if rival_acknowledges:
                mailbox.ack(pool, "bob", rivals[0]["receipt"])
        claim(inbox, names)

    monkeypatch.setattr(inbox_module.NatsInbox, "claim", claim_late)
    slow = mailbox.check(pool, "bob")
    assert [message["redelivered"] for message in rivals[0]["messages"]] == [False]
    assert [message["redelivered"] for message in slow["messages"]] == [True] * (
        not rival_acknowledges
    )


def test_threads_can_share_a_pool(pool):
    def send_some():
        for _ in range(10):
            mailbox.send(pool, "alice", "bob", b"text", ask=True)

    threads = [threading.Thread(target=send_some) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len({m["ref"].split("_")[2] for m in drain(pool, "bob")}) == 40
    assert len(mailbox.status(pool)["agents"][0]["owed"]) == 40


@pytest.mark.slow
def test_old_receipts_go_with_their_chunks(pool, member):
    mailbox.send(pool, "alice", "bob", b"text")
    receipts = [mailbox.check(pool, "bob")["receipt"] for _ in range(130)]
    for part in ("index", "chunks"):
        assert (
            sum(bool(member.read(p, part)) for p in member.places("bob.record.receipt.>", part))
            == 65
        )
    assert mailbox.ack(pool, "bob", receipts[-64])["committed"]


POINTERS = [
    b"",
    b"[" * 100_000,
    b'{"size": 4, "chunks": []}',
    b'{"size": "4", "chunks": [1]}',
    b'{"size": 4, "chunks": [1]}',
    b'{"size": 4, "chunks": [999999999]}',
    json.dumps({"size": 5 << 20, "chunks": [1] * 20}).encode(),
]


@pytest.mark.parametrize("pointer", POINTERS, ids=range(len(POINTERS)))
@pytest.mark.parametrize("has_a_chunk", [False, True])
def test_an_entry_that_points_nowhere_is_quarantined_and_blocks_nothing(
    pool, member, pointer, has_a_chunk
):
    member.deliver("bob", letters(1, text=b"before"))
    place = entry_place("bob", *letters(1))
    if has_a_chunk:
        member.write(f"{place}.0", b"text", "chunks")
    member.write(place, pointer)
    mailbox.send(pool, "alice", "bob", b"after")
    batch = mailbox.check(pool, "bob")
    assert ([m["body"] for m in batch["messages"]], batch["quarantined"]) == (
        ["before", "after"],
        1,
    )
    assert place.rpartition(".")[2] in batch["notices"][0]
    mailbox.ack(pool, "bob", batch["receipt"])
    assert Mailbox(pool).prune_archive("0s") == {"pruned": 2}
    assert member.places("bob.inbox.from.>") == [place]
    assert [finding["kind"] for finding in Mailbox(pool).doctor()["findings"]] == ["quarantined"]


@pytest.mark.parametrize("part", ["index", "chunks"])
@pytest.mark.parametrize(
    "headers",
    [
        b"NATS/1.0 503\r\n\r\n",
        b"NATS/1.0\r\nStatus: 404\r\nNats-Sequence: x\r\n\r\n",
        b"NATS/1.0 \xff\xff\xff \xff\r\n\r\n",
        b"XXXXXXXX \xff\xff\xff\r\n\r\n",
        b"xxx",
    ],
    ids=["a status", "the server's own", "not text", "no first line", "no lines"],
)
def test_a_senders_odd_headers_block_nothing(pool, member, part, headers):
    ((name, data),) = letters(1).items()
    place = entry_place("bob", name)
    number = member.write(f"{place}.0", data, "chunks", headers * (part == "chunks"))
    pointer = json.dumps({"size": len(data), "chunks": [number]}).encode()
    member.write(place, pointer, headers=headers * (part == "index"))
    mailbox.send(pool, "alice", "bob", b"after")
    batch = mailbox.check(pool, "bob")
    assert "after" in [message["body"] for message in batch["messages"]]
    assert len(batch["messages"]) + batch["quarantined"] == 2


def test_a_name_with_another_sender_than_its_subject_is_not_mail(pool, member):
    ((name, data),) = letters(1, sender="carol").items()
    place = entry_place("bob", name).replace(".from.carol.", ".from.alice.")
    number = member.write(f"{place}.0", data, "chunks")
    member.deliver("bob", letters(300))  # So that it is not in the first window.
    member.write(place, json.dumps({"size": len(data), "chunks": [number]}).encode())
    assert [finding["kind"] for finding in Mailbox(pool).doctor()["findings"]] == ["stray"]
    assert {message["from"] for message in drain(pool, "bob", max_bytes=0)} == {"alice"}
    assert mailbox.status(pool)["quarantined"] == 1


def test_a_chunk_that_was_replaced_is_not_shown(pool, member):
    mailbox.send(pool, "alice", "bob", b"text")
    (place,) = member.places("bob.inbox.>", "chunks")
    member.write(place, member.read(place, "chunks")[1], "chunks")
    batch = mailbox.check(pool, "bob")
    assert (batch["messages"], "deleted or replaced" in batch["notices"][0]) == ([], True)


@pytest.mark.parametrize(
    "state",
    [
        b"",
        b"[]",
        b'{"v": 2, "through": 0, "unread": [], "claimed": []}',
        b'{"v": 1, "through": 999999, "unread": [], "claimed": []}',
        b'{"v": 1, "through": 2, "unread": [2], "claimed": [2]}',
        b'{"v": 1, "through": 1, "unread": "", "claimed": [true]}',
    ],
)
def test_a_damaged_state_is_named_and_loses_no_mail(pool, member, state):
    early, late = letters(2).items()
    member.deliver("bob", dict([late, early]))  # So that what waits is below what is acknowledged.
    mailbox.ack(pool, "bob", mailbox.check(pool, "bob", max_bytes=500)["receipt"])
    member.write("bob.inbox.state", state)
    for words in (["check", "--as", "bob"], ["sweep", "--prune-archive", "0s"]):
        one_line_error(cli("mail", *words), f"{member.pool}.index.bob.inbox.state", "is damaged")
    member.delete("bob.inbox.state")
    one_line_error(cli("mail", "check", "--as", "bob"), "there is no inbox")
    mailbox.register(pool, "bob")
    assert [message["ref"][-32:] for message in drain(pool, "bob")] == [late[0][-35:-3]]


@pytest.mark.parametrize("place", ["record.archived.x", "record.quarantined.1", "inbox.state"])
def test_one_agents_damage_does_not_stop_the_pruning_of_others(pool, member, place):
    mailbox.send(pool, "alice", "bob", b"text")
    drain(pool, "bob")
    member.write(f"alice.{place}", b"junk")
    done = cli("mail", "sweep", "--prune-archive", "0s")
    one_line_error(done, "pruned 1 message, but none of alice", f"alice.{place}")


def test_a_row_that_is_none_is_set_aside(pool, member):
    member.write("bob.record.row", b"my notes")
    mailbox.register(pool, "bob")
    (place,) = member.places("bob.record.quarantined.*")
    assert json.loads(member.read(place)[1])["text"] == "my notes"


def test_pruning_frees_the_server_and_spares_a_send_that_is_going_on(pool, member):
    ((name, data),) = letters(1, text=b"slow").items()
    slow = entry_place("bob", name)
    member.deliver("bob", letters(3))
    number = member.write(f"{slow}.0", data, "chunks")
    member.deliver("bob", letters(3))
    drain(pool, "bob")
    assert mail("sweep", "--prune-archive", "0s")["pruned"] == 6
    assert member.places("bob.inbox.>", "chunks") == [f"{slow}.0"]
    assert member.places("bob.inbox.from.>") + member.places("bob.record.archived.*") == []
    member.write(slow, json.dumps({"size": len(data), "chunks": [number]}).encode())
    assert bodies(pool) == ["slow"]


def test_a_sweep_takes_the_chunks_of_a_send_that_died_an_hour_ago(pool, member):
    mailbox.send(pool, "alice", "bob", b"whole")
    whole = member.places(">", "chunks")
    member.write(f"{entry_place('bob', *letters(1))}.0", b"half", "chunks")
    Mailbox(pool, clock=lambda: now() + 2 * HOUR).sweep()
    assert (member.places(">", "chunks"), bodies(pool)) == (whole, ["whole"])


def test_init_again_keeps_settings_and_doctor_names_those_that_lose_mail(pool, member):
    settings = member.api("STREAM.INFO", "index")["config"] | {"max_age": 10**15}
    assert "error" not in member.api("STREAM.UPDATE", "index", settings)
    ok(cli("mail", "init", pool.root))
    (finding,) = mail("doctor")["findings"]
    assert (finding["kind"], "has max_age 1000000000000000" in finding["text"]) == ("server", True)


def test_a_later_layout_is_refused(pool, member):
    settings = member.api("STREAM.INFO", "index")["config"] | {"metadata": {"tailseal.layout": "2"}}
    assert "error" not in member.api("STREAM.UPDATE", "index", settings)
    one_line_error(cli("mail", "check", "--as", "bob"), "has the layout 2")
