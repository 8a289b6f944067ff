"""Races, crashes and full disks lose nothing and double nothing."""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support import cli, drain, limited, one_line_error, with_fault
from tailseal import mailbox

SENDER = """
import sys
from tailseal import mailbox
for number in range(100):
    mailbox.send(mailbox.Pool(), sys.argv[1], "bob", f"{sys.argv[2]} {number}".encode())
"""
READER = """
import json, os
from tailseal import mailbox
while True:
    last = os.path.exists("sent")
    batch = mailbox.check(mailbox.Pool(), "bob", wait=0.1)
    if batch["receipt"]:
        print(json.dumps([batch["messages"], mailbox.ack(mailbox.Pool(), "bob", batch["receipt"])["committed"]]))
    elif last:
        break
"""
TEXT = b"a line\n" * 300


@pytest.mark.both_stores
@pytest.mark.slow
def test_eight_senders_and_two_readers(pool):
    with open("0.log", "w") as first, open("1.log", "w") as second:
        readers = [
            subprocess.Popen([sys.executable, "-c", READER], stdout=log) for log in (first, second)
        ]
    senders = [
        subprocess.Popen([sys.executable, "-c", SENDER, ("alice", "bob")[n % 2], str(n)])
        for n in range(8)
    ]
    codes = [sender.wait() for sender in senders]
    Path("sent").touch()
    assert codes + [reader.wait() for reader in readers] == [0] * 10
    batches = [
        json.loads(line)
        for name in ("0.log", "1.log")
        for line in Path(name).read_text().splitlines()
    ]
    shown = [message for messages, _ in batches for message in messages]
    assert sorted(m["body"] for m in shown if not m["redelivered"]) == sorted(
        f"{s} {n}" for s in range(8) for n in range(100)
    )
    assert sorted(ref for _, committed in batches for ref in committed) == sorted(
        {m["ref"] for m in shown}
    )
    assert len({(m["from"], m["ref"].split("_")[2]) for m in shown}) == 800, (
        "a sender's stamps repeat"
    )


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["kill", "full"])
@pytest.mark.both_stores
def test_a_fault_at_each_step_of_send(pool, store_kind, mode):
    for step in itertools.count(1):
        done = with_fault(
            mode, step, "mail", "send", "--as", "alice", "--to", "bob", "--ask", input=TEXT
        )
        arrived = [(m["verdict"], m["body"].encode()) for m in drain(pool, "bob")]
        if done is None or done.returncode == 0:
            assert arrived == [("intact", TEXT)]
        else:
            assert arrived in ([], [("intact", TEXT)])
        if done and done.returncode > 0:
            assert Path(done.stderr.split()[-1].decode()).read_bytes() == TEXT
            assert bool(arrived) == (b"is in the inbox" in done.stderr)
        if done is None:
            break
    assert step > {"files": 9, "nats": 4}[store_kind]
    assert not any(agent["errors"] for agent in mailbox.status(pool)["agents"])


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["kill", "full"])
@pytest.mark.parametrize("command", ["check", "ack"])
@pytest.mark.parametrize("large", [b"", TEXT * 5], ids=["small", "large"])
@pytest.mark.both_stores
def test_a_fault_at_each_step_of_reading(pool, store_kind, mode, command, large):
    for step in itertools.count(1):
        sent = {
            mailbox.send(pool, "alice", "bob", text)["ref"]: text.decode()
            for text in (large, b"one", b"two")
        }
        seen = mailbox.check(pool, "bob") if command == "ack" else {"messages": [], "receipt": None}
        done = with_fault(
            mode, step, "mail", command, "--as", "bob", *filter(None, [seen["receipt"]])
        )
        pages = {
            (m["ref"], m.get("page", 1)): m["body"] for m in seen["messages"] + drain(pool, "bob")
        }
        assert {
            ref: "".join(body for (r, _), body in sorted(pages.items()) if r == ref) for ref in sent
        } == sent
        if store_kind == "files":
            assert len(os.listdir(".agentchute/loop/archive")) == 3 * step
        else:
            assert mailbox.Mailbox(pool).prune_archive("0s") == {"pruned": 3}
        if done is None:
            break
    assert step > {"files": 5, "nats": 4}[store_kind]


def test_a_disk_that_fills_in_the_middle_of_the_message(pool):
    done = cli(
        "mail", "send", "--as", "alice", "--to", "bob", input=TEXT, preexec_fn=limited(FSIZE=1000)
    )
    one_line_error(done, "too large", "could not be kept")
    assert os.listdir(".agentchute/loop/inbox/bob") == []
