"""A clock that was once ahead leaves times in the future. None of them is taken at its word."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from support import cli, eventually
from tailseal._support.clock import HOUR, format_time, now
from tailseal.mailbox import LeaseError, Mailbox, UnreachableError
from tailseal.mailbox._names import to_stamp

LOOP = Path(".agentchute/loop")
YEARS = 90_000 * HOUR


def at(offset, agent):
    moment = now() + offset
    return Mailbox(".", agent, clock=lambda: moment)


def future_findings():
    findings = Mailbox(".").doctor()["findings"]
    return [
        (f["agent"], f["text"].split(": ")[1].split()[1]) for f in findings if f["kind"] == "future"
    ]


def test_mail_after_a_send_from_the_future_has_its_real_age(pool):
    for agent in ("alice", "bob"):
        at(YEARS, agent).register()
    first = at(YEARS, "alice").send("bob", b"early", ask=True)["ref"]
    for agent in ("alice", "bob"):
        at(-900 * HOUR, agent).register()
    second = at(-900 * HOUR, "alice").send("bob", b"deploy now")["ref"]
    assert second.split("_")[2] > first.split("_")[2]
    assert Mailbox(".").status()["agents"][1]["oldest_age_seconds"] // 3600 == 900
    shown = Mailbox(".", "bob").check()["messages"]
    assert [(m["age_seconds"] // 3600, m["old"]) for m in shown] == [(0, False), (900, True)]
    assert future_findings() == [("alice", "asked"), ("alice", "last"), ("bob", "for")]


def test_an_age_that_cannot_be_known_is_said_to_be_so(pool):
    Mailbox(".", "alice").send("bob", b"text")
    assert "its age is not known" in at(-HOUR, "bob").check()["notices"][0]


def test_a_row_from_the_future_is_not_reachable(pool):
    row = LOOP / "agents/bob.md"
    row.write_bytes(row.read_bytes().replace(b'last_seen: "2', b'last_seen: "3'))
    with pytest.raises(UnreachableError, match="in the future"):
        Mailbox(".", "alice").send("bob", b"text")
    assert b"bob: stale; dated in the future" in cli("mail", "status").stdout
    assert future_findings() == [("bob", "row")]


@pytest.mark.parametrize("host", [os.uname().nodename, "elsewhere"])
def test_a_lease_from_the_future_is_live_only_while_its_process_is(pool, host):
    path = LOOP / "state/bob/serve.claim"
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as holder:
        lease = {"host": host, "pid": holder.pid, "last_seen": format_time(now() + YEARS)}
        path.write_text(json.dumps({**lease, "serve_token": "theirs"}))
        with pytest.raises(LeaseError):
            Mailbox(".", "bob").register()
        assert future_findings() == [("bob", "lease")]
        holder.stdin.close()  # It ends, and is not collected yet.
        os.utime(path, (0, 0))  # Of another host's process, only its renewals can be seen.
        eventually(lambda: not Mailbox(".").status()["agents"][1]["served"])
        assert cli("mail", "serve", "--as", "bob", "--", "true").returncode == 0


def test_receipts_from_the_future_do_not_push_out_the_latest(pool):
    bob = Mailbox(".", "bob")
    bob.send("bob", b"text")
    for _ in range(127):
        bob.check()
    for path in (LOOP / "state/bob/tailseal/receipts").iterdir():
        os.utime(path, (2**32, 2**32))
    receipt = bob.check()["receipt"]
    bob.check()
    assert bob.ack(receipt)["committed"]


@pytest.mark.parametrize("has_own_clock", [True, False])
def test_a_stamp_that_the_real_time_has_passed_is_still_not_believed(pool, has_own_clock):
    floor = {"last_issued": to_stamp(now() - HOUR)}
    (LOOP / "state/alice/send.floor").write_text(json.dumps(floor))
    for agent in ("alice", "bob"):
        at(-100 * HOUR, agent).register()
    at(-100 * HOUR, "alice").send("bob", b"deploy now")
    if not has_own_clock:  # As the system would have dated the file.
        (path,) = (LOOP / "inbox/bob").iterdir()
        os.utime(path, (path.stat().st_mtime - 0.5,) * 2)
    (message,) = at(HOUR * has_own_clock, "bob").check()["messages"]
    assert (message["age_seconds"] // 3600, message["old"]) == (100 + has_own_clock, True)


def test_mail_stamped_in_the_future_does_not_wait_behind_later_mail(pool):
    floor = {"last_issued": to_stamp(now() + YEARS)}
    (LOOP / "state/alice/send.floor").write_text(json.dumps(floor))
    for number, sender in enumerate(["alice", "bob", "alice", "bob"]):
        at(number * 10**7, sender).send("bob", b"%d" % number)
    assert [m["body"] for m in at(10**8, "bob").check()["messages"]] == ["0", "1", "2", "3"]
