"""`serve` over a network: it is woken for mail, and never runs an agent beside another's."""

import json
import re
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

from support import TAILSEAL, cli, eventually, one_line_error, run, tailseal_on
from tailseal import mailbox
from tailseal._support.clock import SECOND, format_time, now

# An agent that leaves a file if it ever finds another one running. It does not end when asked.
AGENT = (
    "sh",
    "-c",
    "trap '' TERM; exec 9>lock; flock -n 9 || touch second; echo $$ >> agents; read cue; touch cued; sleep 600",
)
SERVE = "mail", "serve", "--as", "carol", "--cue", "type", "--", *AGENT


@pytest.fixture
def serve():
    processes = []

    def start(command=TAILSEAL):
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.PIPE,
        }
        processes.append(subprocess.Popen([*command, *SERVE], **streams))
        eventually(Path("agents").exists)
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def test_it_looks_at_the_inbox_only_when_woken(pool, relay, serve):
    looks = []
    relay.upward = lambda data: looks.extend(re.findall(rb"carol\.inbox\.>", data)) or data
    serve()
    threading.Event().wait(2)
    before = len(looks)
    threading.Event().wait(5)  # Two heartbeats.
    assert (len(looks), Path("cued").exists()) == (before, False)
    mailbox.send(pool, "alice", "carol", b"text")
    eventually(Path("cued").exists, 15)  # Unless it is woken, it looks after 30 seconds.


@pytest.mark.parametrize(("seconds_ago", "code"), [(5, 32), (15, 32), (31, 0)])
def test_another_machines_lease_is_held_for_30_seconds(pool, member, seconds_ago, code):
    lease = {"host": "elsewhere", "pid": 1, "last_seen": format_time(now() - seconds_ago * SECOND)}
    member.write("carol.record.lease", json.dumps(lease).encode())
    assert cli("mail", "serve", "--as", "carol", "--", "true").returncode == code


def test_a_lease_whose_process_died_here_is_free_after_10(pool, serve, monkeypatch):
    process = serve()
    process.kill()
    process.wait()
    monkeypatch.setenv("TAILSEAL_NOW", format_time(now() + 11 * SECOND))
    words = "mail", "serve", "--as", "carol", "--cue", "none", "--", "true"
    one_line_error(run([*tailseal_on("elsewhere"), *words]), "may only be cut off", code=32)
    assert cli(*words).returncode == 0


@pytest.mark.slow
def test_one_that_is_cut_off_stops_its_agent_before_another_can_start(pool, relay, serve):
    first = serve(tailseal_on("laptop"))
    relay.upward = relay.downward = lambda _: b""
    rival = [*tailseal_on("desktop"), "mail", "--pool", pool.root, *SERVE[1:-1]]
    eventually(lambda: run([*rival, "flock -n lock true || touch second"]).returncode == 0, 90)
    assert (first.wait(60), Path("second").exists()) == (32, False)
    assert b"could not be renewed" in first.stderr.read()


@pytest.mark.slow
def test_one_that_slept_goes_on_if_its_lease_is_still_its_own(pool, serve):
    process = serve()
    process.send_signal(signal.SIGSTOP)
    time.sleep(32)
    process.send_signal(signal.SIGCONT)
    mailbox.send(pool, "alice", "carol", b"text")
    eventually(Path("cued").exists)
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(10)


@pytest.mark.slow
def test_one_whose_pool_has_gone_says_that_it_lost_its_lease(pool, member, serve):
    process = serve()
    member.requests([(f"$JS.API.STREAM.DELETE.tailseal_{member.pool}_index", b"")])
    assert (process.wait(90), b"could not be renewed" in process.stderr.read()) == (32, True)
