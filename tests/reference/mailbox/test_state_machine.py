"""Any order of commands, crashes and changes of the clock, on either store, beside a model."""

import itertools
import os

import pytest
from hypothesis import settings, stateful
from hypothesis import strategies as st

from support import with_fault
from tailseal import mailbox
from tailseal._support.clock import MINUTE, SECOND, format_time, parse_time
from tailseal.mailbox._stores.protocol import Edit, Key, Kind


class Mailbox(stateful.RuleBasedStateMachine):
    """Beside a model: who is reachable, and which messages are not yet committed."""

    receipts = stateful.Bundle("receipts")

    def __init__(self, address):
        super().__init__()
        self.pool = mailbox.Pool.create(address)
        self.now, self.last_seen = parse_time("2026-01-01T00:00:00Z"), None
        self.open, self.shown, self.last_stamp = {}, set(), ""
        self.step_clock(0)
        self.register()

    def teardown(self):
        del os.environ["TAILSEAL_NOW"]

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
        self.pool._store.update(Key(Kind.ROW, "alice"), lambda: Edit(row.encode()))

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
        with_fault("kill", step, "mail", "check", "--as", "bob", "--pool", self.pool.root)

    @stateful.rule(step=st.integers(1, 7), receipt=receipts)
    def crash_in_ack_and_retry(self, step, receipt):
        with_fault("kill", step, "mail", "ack", receipt[0], "--as", "bob", "--pool", self.pool.root)
        mailbox.ack(self.pool, "bob", receipt[0])
        self.open = {ref: text for ref, text in self.open.items() if ref not in receipt[1]}

    @stateful.rule()
    def prune(self):
        mailbox.Mailbox(self.pool).prune_archive("0s")

    @stateful.invariant()
    def nothing_is_lost(self):
        bob = mailbox.status(self.pool)["agents"][-1]
        assert bob["unread"] + bob["claimed"] == len(self.open)


@pytest.mark.slow
@pytest.mark.both_stores
def test_the_state_machine(pool):
    addresses = (f"{pool.root}-{number}" for number in itertools.count())
    stateful.run_state_machine_as_test(
        lambda: Mailbox(next(addresses)), settings=settings(max_examples=25, stateful_step_count=25)
    )
