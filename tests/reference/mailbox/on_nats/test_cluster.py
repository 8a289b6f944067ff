"""Three nodes under load, while the leader is killed, a node is paused and clients are killed."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import pytest

from nats_servers import NatsCluster
from support import cli, eventually, mail, need, ok, start, tailseal_on
from tailseal import mailbox

pytestmark = pytest.mark.slow

# Each client logs what it is about to do and what came of it, and goes on from its log if it is killed.
SENDER = """
import json, os, sys, time
from tailseal import TailsealError, mailbox
agent, log = sys.argv[1], open(f"{sys.argv[1]}.log", "a+", buffering=1)
log.seek(0)
sender = mailbox.Mailbox(sys.argv[2], agent)
for number in range(log.read().count("tried"), 100):
    while number >= int(os.readlink("allowed")):
        time.sleep(0.02)
    body = f"{agent} {number}"
    print(json.dumps(["tried", body, None]), file=log)
    try:
        print(json.dumps(["sent", body, sender.send("bob", body.encode())["ref"]]), file=log)
    except TailsealError as error:
        print(json.dumps(["failed", body, error.exit_code]), file=log)
    time.sleep(0.05)
"""
READER = """
import json, os, sys
from tailseal import mailbox
bob, log = mailbox.Mailbox(sys.argv[2], "bob"), open(f"{sys.argv[1]}.log", "a", buffering=1)
while True:
    is_last = os.path.exists("all sent")
    try:
        batch = bob.check(wait=1)
        if batch["receipt"]:
            print(json.dumps(["shown", batch["messages"], batch["quarantined"]]), file=log)
            print(json.dumps(["committed", bob.ack(batch["receipt"])["committed"], 0]), file=log)
        elif is_last:
            break
    except ConnectionError:
        pass
"""
AGENT = "exec 9>lock; flock -n 9 || touch second; echo $PPID >> agents; sleep 900"
SENDERS = [f"sender-{number}" for number in range(8)]
READERS = ["reader-0", "reader-1"]


def logged(names, kind):
    lines = (line for name in names for log in Path().glob(f"{name}.log") for line in log.open())
    return [entry[1:] for entry in map(json.loads, lines) if entry[0] == kind]


class Clients:
    def __init__(self, cluster):
        self.cluster, self.running, self.kills = cluster, {}, 0

    def start(self, name):
        address = self.cluster.address(first=int(name[-1]) % 3)
        if name.startswith("serve"):
            # Each tries for the lease again and again, as if from a machine of its own.
            serve = [*tailseal_on(name), "mail", "serve", "--pool", address, "--as", "carol"]
            loop = 'until [ -e "all sent" ]; do "$@"; sleep 1; done'
            words = ["sh", "-c", loop, "sh", *serve, "--cue", "none", "--", "sh", "-c", AGENT]
        else:
            words = [sys.executable, "-c", SENDER if name in SENDERS else READER, name, address]
        with open(f"{name}.errors", "ab") as errors:
            self.running[name] = subprocess.Popen(words, stdin=subprocess.DEVNULL, stderr=errors)

    def kill_and_restart(self, name):
        self.running[name].kill()
        self.running[name].wait()
        self.kills += 1
        self.start(name)


def allow(count):
    Path("next").symlink_to(str(count))
    Path("next").replace("allowed")


def wait_for_tries(count):
    eventually(lambda: len(logged(SENDERS, "tried")) >= count * len(SENDERS), 180)


@pytest.fixture
def cluster():
    need("nats-server", "flock")
    with NatsCluster("cluster") as running:
        yield running


def make_trouble(cluster, clients):
    """The senders are let go a stretch at a time, so that each fault meets sends that are under way."""
    chance = random.Random(17)

    def kill_some_clients():
        for name in (*chance.sample(SENDERS, 2), chance.choice(READERS)):
            time.sleep(chance.uniform(0, 0.2))
            clients.kill_and_restart(name)

    # The others then race for its lease, among the faults below.
    os.kill(int(Path("agents").read_text()), signal.SIGKILL)
    allow(25)
    wait_for_tries(10)
    (leader := cluster.leader()).kill()
    wait_for_tries(20)
    kill_some_clients()
    leader.start().wait_until_ready()
    allow(50)
    wait_for_tries(35)
    (leader := cluster.leader()).pause()
    wait_for_tries(45)
    leader.resume()  # It still takes itself for the leader.
    allow(75)
    kill_some_clients()
    wait_for_tries(60)
    (leader := cluster.leader("tailseal_pool_chunks")).kill()
    allow(100)
    wait_for_tries(80)
    leader.start()
    kill_some_clients()


def test_nothing_is_lost_or_doubled_and_a_lease_has_one_holder(cluster):
    pool = mailbox.Pool.create(cluster.address())
    for agent in ("bob", *SENDERS):
        mailbox.register(pool, agent)
    allow(0)
    clients = Clients(cluster)
    try:
        for name in (*SENDERS, *READERS, "serve-0", "serve-1", "serve-2"):
            clients.start(name)
        eventually(Path("agents").exists)
        make_trouble(cluster, clients)
        assert [clients.running[name].wait(180) for name in SENDERS] == [0] * 8
        eventually(lambda: len(Path("agents").read_text().split()) > 1, 90)
        Path("all sent").touch()
        assert [clients.running[name].wait(180) for name in READERS] == [0] * 2
        agents = Path("agents").read_text().split()
    finally:
        Path("all sent").touch()
        for name in (*SENDERS, *READERS):
            clients.running[name].kill()
        # This stops whichever serves, and its loop then ends.
        eventually(
            lambda: (
                cli("mail", "fence", "--pool", pool.root, "--wait", "1")
                and all(p.poll() is not None for p in clients.running.values())
            ),
            120,
        )

    sent = dict(logged(SENDERS, "sent"))
    shown = [message for messages, _ in logged(READERS, "shown") for message in messages]
    references = defaultdict(set)
    for message in shown:
        references[message["body"]].add(message["ref"])
    print(f"{len(sent)} sent, {len(references)} arrived, {len(shown)} shown, {len(agents)} served")
    assert len(logged(SENDERS, "tried")) == 800
    assert len(sent) >= 750
    assert {body: references[body] for body in sent} == {body: {ref} for body, ref in sent.items()}
    assert {len(each) for each in references.values()} == {1}
    assert not {body for body, code in logged(SENDERS, "failed") if code != 33} & references.keys()
    assert {message["verdict"] for message in shown} == {"intact"}
    as_new = [message["ref"] for message in shown if not message["redelivered"]]
    committed = [ref for refs, _ in logged(READERS, "committed") for ref in refs]
    assert (len(set(as_new)), len(set(committed))) == (len(as_new), len(committed))
    for reader in READERS:
        for messages, _ in logged([reader], "shown"):
            for sender in SENDERS:
                numbers = [int(m["body"].split()[1]) for m in messages if m["from"] == sender]
                assert numbers == sorted(numbers)
    status = mailbox.status(pool)
    assert (
        status["agents"][0]["unread"],
        status["agents"][0]["claimed"],
        status["quarantined"],
    ) == (0, 0, 0)
    assert not Path("second").exists()


def test_serve_and_a_waiting_reader_ride_out_a_failover(cluster):
    ok(cli("mail", "init", cluster.address(), "--register", "alice", "--register", "bob"))
    leader = cluster.leader()
    only_the_leader = leader.address()  # They learn of the others from it.
    agent = "sh", "-c", "touch started; read cue; exit 7"
    with (
        start(
            "mail",
            "serve",
            "--pool",
            only_the_leader,
            "--as",
            "carol",
            "--cue",
            "type",
            "--",
            *agent,
        ) as served,
        start("mail", "check", "--pool", only_the_leader, "--as", "bob", "--wait", "90") as reader,
    ):
        eventually(
            lambda: Path("started").exists() and "wake.bob" in str(leader.monitor("connz?subs=1"))
        )
        leader.kill()
        time.sleep(25)  # Longer than it would go on without a renewal.
        ok(
            cli(
                "mail",
                "send",
                "--pool",
                cluster.address(),
                "--as",
                "alice",
                "--to",
                "bob",
                "--to",
                "carol",
            )
        )
        assert (served.wait(30), reader.wait(30)) == (7, 0)
        assert b"from alice: intact" in reader.stdout.read()
    findings = mail("doctor", "--pool", cluster.address())["findings"]
    assert [leader.env["NODE_NAME"] in finding["text"] for finding in findings] == [True, True]


def test_a_node_without_its_cluster_never_says_no_mail(cluster):
    ok(cli("mail", "init", cluster.address(), "--register", "bob"))
    leader = cluster.leader()
    for node in cluster.nodes:
        if node is not leader:
            node.kill()
    done = cli("mail", "check", "--pool", leader.address(), "--as", "bob")
    assert (done.returncode, done.stdout, b"most of its cluster may be down" in done.stderr) == (
        1,
        b"",
        True,
    )
