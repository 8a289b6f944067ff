"""Races, crashes and full disks lose nothing and double nothing."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings, stateful
from hypothesis import strategies as st

from support import cli, drain, limited, one_line_error, with_fault
from tailseal import mailbox
from tailseal._support.clock import MINUTE, SECOND, format_time, parse_time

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
def test_a_fault_at_each_step_of_send(pool, mode):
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
    assert step > 9
    assert not any(agent["errors"] for agent in mailbox.status(pool)["agents"])


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["kill", "full"])
@pytest.mark.parametrize("command", ["check", "ack"])
@pytest.mark.parametrize("large", [b"", TEXT * 5])
def test_a_fault_at_each_step_of_reading(pool, mode, command, large):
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
        assert len(os.listdir(".agentchute/loop/archive")) == 3 * step
        if done is None:
            break
    assert step > 5


def test_a_disk_that_fills_in_the_middle_of_the_message(pool):
    done = cli(
        "mail", "send", "--as", "alice", "--to", "bob", input=TEXT, preexec_fn=limited(FSIZE=1000)
    )
    one_line_error(done, "too large", "could not be kept")
    assert os.listdir(".agentchute/loop/inbox/bob") == []


class Mailbox(stateful.RuleBasedStateMachine):
    """Beside a model: who is reachable, and which messages are not yet committed."""

    receipts = stateful.Bundle("receipts")

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.pool = mailbox.Pool.create(self.folder.name)
        self.now, self.last_seen = parse_time("2026-01-01T00:00:00Z"), None
        self.open, self.shown, self.last_stamp = {}, set(), ""
        self.step_clock(0)
        self.register()

    def teardown(self):
        del os.environ["TAILSEAL_NOW"]
        self.folder.cleanup()

    @stateful.rule(minutes=st.sampled_from([-90, -1, 1, 40, 61]))
    def step_clock(self, minutes):
        self.now += minutes * MINUTE
        os.environ["TAILSEAL_NOW"] = format_time(self.now)

    @stateful.rule()
    def register(self):
        mailbox.register(self.pool, "bob")
        self.last_seen = self.now

    @stateful.rule()
    def sweep(self):
        stale = (
            self.last_seen is not None
            and not -2 * SECOND <= self.now - self.last_seen <= 60 * MINUTE
        )
        assert ("bob" in mailbox.sweep(self.pool)["swept"]) == stale
        self.last_seen = None if stale else self.last_seen

    def prepare_sender(self):
        row = f'---\nagent_id: alice\nvendor: test\ncontrol_repo: /\nlast_seen: "{format_time(self.now)}"\n---\n'
        Path(self.folder.name, ".agentchute/loop/agents/alice.md").write_text(row)

    @stateful.rule(text=st.text(max_size=9))
    def send(self, text):
        self.prepare_sender()
        if self.last_seen is None or not -6 * MINUTE <= self.now - self.last_seen <= 60 * MINUTE:
            with pytest.raises(mailbox.UnreachableError):
                mailbox.send(self.pool, "alice", "bob", text.encode())
            return
        ref = mailbox.send(self.pool, "alice", "bob", text.encode())["ref"]
        assert ref.split("_")[2] > self.last_stamp
        self.open[ref], self.last_stamp = text, ref.split("_")[2]

    @stateful.rule(target=receipts)
    def check(self):
        batch = mailbox.check(self.pool, "bob", max_bytes=0)
        assert [(m["ref"], m["body"]) for m in batch["messages"]] == list(self.open.items())
        assert self.shown & self.open.keys() <= {
            m["ref"] for m in batch["messages"] if m["redelivered"]
        }
        self.shown |= self.open.keys()
        return (batch["receipt"], list(self.open)) if self.open else stateful.multiple()

    @stateful.rule(receipt=receipts)
    def ack(self, receipt):
        assert mailbox.ack(self.pool, "bob", receipt[0])["committed"] == [
            ref for ref in receipt[1] if ref in self.open
        ]
        self.open = {ref: text for ref, text in self.open.items() if ref not in receipt[1]}

    @stateful.rule(step=st.integers(1, 9))
    def crash_in_check(self, step):
        with_fault("kill", step, "mail", "check", "--as", "bob", "--pool", self.folder.name)

    @stateful.rule(step=st.integers(1, 5), receipt=receipts)
    def crash_in_ack_and_retry(self, step, receipt):
        with_fault(
            "kill", step, "mail", "ack", receipt[0], "--as", "bob", "--pool", self.folder.name
        )
        mailbox.ack(self.pool, "bob", receipt[0])
        self.open = {ref: text for ref, text in self.open.items() if ref not in receipt[1]}

    @stateful.invariant()
    def nothing_is_lost(self):
        bob = mailbox.status(self.pool)["agents"][-1]
        assert bob["unread"] + bob["claimed"] == len(self.open)


TestMailbox = pytest.mark.slow(Mailbox.TestCase)
TestMailbox.settings = settings(max_examples=25, stateful_step_count=25)
