"""The rules need no file: they run on a store whose records only have compare-and-set."""

import itertools
import os
import sys
from contextlib import nullcontext

import pytest

from tailseal import TailsealError
from tailseal._support.clock import HOUR, MINUTE
from tailseal.mailbox import LeaseError, Mailbox, UnreachableError
from tailseal.mailbox._names import Name
from tailseal.mailbox._stores.protocol import Inbox, Kind, Listing, Revision, Store


class MemoryInbox(Inbox):
    def __init__(self):
        self.messages, self.claimed, self.created = {}, set(), False

    def create(self, now):
        self.created = True

    def exists(self):
        return self.created

    def deliver(self, name, message, now, require):
        require()
        return self.messages.setdefault(name.file, (name, message))[0] is name

    def listing(self):
        names = sorted((name for name, _ in self.messages.values()), key=Name.order)
        return Listing(
            [name for name in names if name.file not in self.claimed],
            [name for name in names if name.file in self.claimed],
        )

    def queue(self, now):
        return self.listing()

    def revision(self, name, *, claimed):
        if name.file in self.messages and claimed == (name.file in self.claimed):
            return Revision(name.file, name.time, len(self.messages[name.file][1]))
        return None

    def read_range(self, name, start, stop):
        return self.messages[name.file][1][start:stop]

    def reader_turn(self):
        return nullcontext()

    def read(self, name, *, claimed):
        return self.messages.get(name.file, (None, None))[1]

    def claim(self, names):
        self.claimed.update(name.file for name in names)

    def unclaim(self, names):
        self.claimed -= {name.file for name in names}

    def archive(self, names, now):
        return [name for name in names if self.messages.pop(name.file, None)]

    def quarantine(self, stray, now):
        del self.messages[stray.file]
        return "nowhere"


class MemoryStore(Store):
    """`rival` runs once, between a decision about a record of its kind and the write."""

    address = "memory://pool"

    def __init__(self):
        self.records, self.inboxes, self.rival = {}, {}, {}
        self.time, self.tags = 1_800_000_000 * 10**6, itertools.count()

    def now(self):
        return self.time

    def read(self, key):
        return self.records.get((key.kind, key.agent, key.name), (None,))[0]

    def update(self, key, decide):
        place = key.kind, key.agent, key.name
        decide()  # A rule must not mind being asked twice.
        while True:
            before = self.records.get(place)
            edit = decide()
            self.rival.pop(key.kind, lambda: None)()
            if self.records.get(place) is before:
                break
        if edit and edit.value is None:
            self.records.pop(place, None)
        elif edit:
            self.records[place] = edit.value, Revision(next(self.tags), self.time, len(edit.value))
        return edit is not None

    def revision(self, key):
        return self.records.get((key.kind, key.agent, key.name), (None, None))[1]

    def agents_with(self, kind):
        return sorted(agent for its_kind, agent, _ in self.records if its_kind is kind)

    def names(self, kind, agent):
        return [name for *owner, name in self.records if owner == [kind, agent]]

    def describe(self, key):
        return f"{key.agent}'s {key.kind.name}"

    def inbox(self, agent):
        return self.inboxes.setdefault(agent, MemoryInbox())

    def agents_with_inbox(self):
        return [agent for agent, inbox in self.inboxes.items() if inbox.created]

    def count_quarantined(self):
        return 0

    def prune_archive(self, archived_by):
        return 0

    def spool_folder(self, sender):
        return self.spool

    @property
    def unsent(self):
        return [path.read_bytes() for path in self.spool.iterdir()]


@pytest.fixture
def store(tmp_path_factory):
    made = MemoryStore()
    made.spool = tmp_path_factory.mktemp("spool")
    yield made
    assert os.listdir() == []


@pytest.fixture
def agents(store):
    mailboxes = [Mailbox(store, agent) for agent in ("alice", "bob")]
    for mailbox in mailboxes:
        mailbox.register()
    return mailboxes


def owed_to(alice):
    return [owed["ref"] for owed in alice.status()["agents"][0]["owed"]]


def test_an_ask_and_a_reply_in_pages(store, agents):
    alice, bob = agents
    asked = alice.send("bob", b"The log, please.", ask=True)["ref"]
    assert bob.ack(bob.check()["receipt"])["committed"] == [asked]
    bob.send("alice", b"a line\n" * 3000, reply_to=asked)
    store.time += 31 * MINUTE
    received, overdue = "", []
    while (batch := alice.check())["receipt"]:
        received += batch["messages"][0]["body"]
        overdue.append(batch["overdue"])
        alice.ack(batch["receipt"])
    assert (received, overdue) == ("a line\n" * 3000, [1, 1, 1, 1, 0])
    assert (owed_to(alice), alice.doctor()["findings"]) == ([], [])


def test_a_stale_agent_is_refused_and_swept(store, agents):
    alice, _ = agents
    store.time += 2 * HOUR
    assert alice.register()["swept"] == ["bob"]
    with pytest.raises(UnreachableError, match="last seen 2 hours ago"):
        alice.send("bob", b"Anyone?")
    assert store.unsent == [b"Anyone?"]


@pytest.mark.parametrize("contested", [Kind.FLOOR, Kind.LEDGER])
def test_two_sends_that_race_keep_both_stamps_and_both_obligations(store, agents, contested):
    alice, bob = agents
    store.rival[contested] = lambda: alice.send("bob", b"rival", ask=True)
    alice.send("bob", b"first", ask=True)
    references = [message["ref"] for message in bob.check()["messages"]]
    assert len({reference.split("_")[2] for reference in references}) == 2
    assert sorted(owed_to(alice)) == references


def test_a_sweep_that_races_a_refresh_leaves_the_row(store, agents):
    alice, bob = agents
    alice.register()
    store.time += 2 * HOUR
    store.rival[Kind.ROW] = lambda: (alice.register(), bob.register())
    assert alice.sweep()["swept"] == []
    assert store.agents_with(Kind.ROW) == ["alice", "bob"]


def test_of_two_supervisors_that_race_one_gets_the_lease(store, agents):
    _, bob = agents
    lease = b'{"serve_token": "rival", "last_seen": "2027-01-15T08:00:00Z", "pid": 0}'
    store.rival[Kind.LEASE] = lambda: store.records.update(
        {(Kind.LEASE, "bob", ""): (lease, Revision("rival", store.time, len(lease)))}
    )
    with pytest.raises(LeaseError, match="is served by"):
        bob.serve([sys.executable, "-c", "open('it ran', 'w')"])
    assert bob.fence(wait=0) == {"fenced": ["bob"], "still_beating": []}


def test_a_store_that_is_down_still_keeps_the_text(store, agents):
    def unreachable(*_):
        raise TailsealError("the server is down")

    store.now = store.read = store.revision = unreachable
    with pytest.raises(TailsealError, match=r"server is down.*kept"):
        agents[0].send("bob", b"my only copy")
    assert store.unsent == [b"my only copy"]


def test_hooks_go_into_this_folder_and_name_the_pools_address(agents):
    planned = agents[0].install_hooks("claude", dry_run=True)
    assert planned["settings"] == os.path.abspath(".claude/settings.json")
    assert "--pool memory://pool" in str(planned["content"])
