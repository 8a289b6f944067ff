"""A pool on three NATS servers on loopback, each syncing every write."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from bench_mailbox import check_and_ack, filled_pool
from measure import TAILSEAL, command, compare, row, seconds, skipped

from tailseal import mailbox
from tailseal._support.clock import now
from tailseal.mailbox._message import compose
from tailseal.mailbox._names import new_name

sys.path.append(str(Path(__file__).parents[1]))
from nats_member import Member
from nats_servers import NatsCluster

WAITING_READER = """
import sys, time
from tailseal import mailbox
bob = mailbox.Mailbox(sys.argv[1], "bob")
while True:
    print("ready", flush=True)
    assert bob.check(wait=60)["receipt"] if sys.argv[2] == "check" else bob.wait_for_mail(60)
    print(time.monotonic(), flush=True)
    bob.ack(bob.check()["receipt"])
"""


def bench_nats():
    if not shutil.which("nats-server"):
        skipped("a pool on NATS", "nats-server is absent")
        return
    with NatsCluster("cluster") as cluster:
        _consume(cluster)
        _wake(cluster)
        _crowd(cluster)
        _drain(cluster)
        _write_rate(cluster)


def _pool(cluster, name, messages=0):
    address = cluster.address(name)
    pool = mailbox.Pool.create(address)
    for agent in ("alice", "bob"):
        mailbox.register(pool, agent)
    start = now() - messages
    names = [new_name("alice", start + n, os.urandom(16).hex()) for n in range(messages)]
    with Member(address) as member:
        member.deliver(
            "bob", {n.file: compose(n, "bob", b"A line.\n" * 25, "", ask=False) for n in names}
        )
    return address


def _consume(cluster):
    def timed(address, messages):
        elapsed = seconds(lambda: check_and_ack(address))
        assert Path("stdout").read_text() == f"committed {messages:,} messages\n"
        return elapsed

    times = [
        (
            timed(_pool(cluster, f"full-{n}", 10_000), 10_000),
            timed(filled_pool(f"files-{n}", 10_000), 10_000),
        )
        for n in range(3)
    ]
    medians = map(statistics.median, zip(*times, strict=True))
    row("`mail check` and `ack`, 10,000 messages, on NATS", "a pool of files", *medians, "3")


@contextmanager
def _waiting_reader(address, method):
    with subprocess.Popen(
        [sys.executable, "-c", WAITING_READER, address, method], stdout=subprocess.PIPE
    ) as reader:
        try:
            yield reader.stdout
        finally:
            reader.kill()


def _wake(cluster):
    def median_delay(address, method):
        alice, delays = mailbox.Mailbox(address, "alice"), []
        with _waiting_reader(address, method) as lines:
            for number in range(101):
                lines.readline()
                time.sleep(0.1 + number / 1000)  # Out of step with any reader that polls.
                alice.send("bob", b"Is the build green?")
                sent = time.monotonic()
                # The reader can know of the message before `send` has returned.
                delays.append(max(float(lines.readline()) - sent, 0))
        return statistics.median(delays)

    pools = _pool(cluster, "wake"), filled_pool("wake", 0)
    for method, until in (("check", "has claimed it"), ("wait_for_mail", "knows of it")):
        delays = [median_delay(address, method) for address in pools]
        row(
            f"from a send until a waiting reader {until}, on NATS",
            "a pool of files",
            *delays,
            "50 ms",
        )


def _crowd(cluster):
    """Each of the others has a row, a floor, mail that waits and a receipt for it."""

    def crowded(agents):
        pool = mailbox.Pool(_pool(cluster, f"crowd-{agents}"))
        with Member(pool.root) as member:
            row_of_bob = member.read("bob.record.row")[1]
            for other in (f"agent-{number}" for number in range(agents - 2)):
                member.create_inbox(other)
                member.write(f"{other}.record.row", row_of_bob.replace(b"bob", other.encode()))
                mailbox.send(pool, other, other, b"A line.\n")
                mailbox.check(pool, other)
        assert len(mailbox.status(pool)["agents"]) == agents
        return pool

    def send(pool):
        return lambda: mailbox.send(pool, "alice", "bob", b"Is the build green?\n")

    def check(pool):
        def once():
            assert mailbox.check(pool, "agent-0")["receipt"]

        return once

    many, few = crowded(1000), crowded(10)
    compare("one `send` among 1,000 agents, on NATS", "among 10", send(many), send(few), "2", 101)
    compare(
        "one `check` among 1,000 agents, on NATS", "among 10", check(many), check(few), "2", 101
    )
    Path("body").write_bytes(b"Is the build green?\n")
    commands = [
        command(TAILSEAL, "mail", "send", "--pool", address, "--as", "alice", "--to", "bob", "body")
        for address in (many.root, filled_pool("send", 0))
    ]
    compare("the command `mail send`, on NATS", "a pool of files", *commands, "none", 21)


def _drain(cluster):
    def drain(address):
        bob, committed = mailbox.Mailbox(address, "bob"), 0
        while receipt := bob.check()["receipt"]:
            committed += len(bob.ack(receipt)["committed"])
        assert committed == 10_000

    pools = _pool(cluster, "drain", 10_000), filled_pool("drain", 10_000)
    times = [seconds(partial(drain, address)) for address in pools]
    row("drain 10,000 messages at the default budget, on NATS", "a pool of files", *times, "none")


def _write_rate(cluster):
    """Many clients at once are stood in for by one that does not wait for each answer."""
    writes = [(f"agent-{number}.record.lease", b"x" * 300) for number in range(2000)]
    with Member(_pool(cluster, "rate")) as member:
        compare(
            "one synced write to the index, 500 at once",
            "one at a time",
            lambda: member.write_all("index", writes),
            lambda: [member.write(*write) for write in writes],
            "none",
            rounds=3,
            calls=len(writes),
        )
