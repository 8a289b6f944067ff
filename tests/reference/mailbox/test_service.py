"""`Mailbox` takes who it is and what time it is as arguments, and prints nothing."""

import io
import json
import os
import signal
import sys
from pathlib import Path

import pytest

from support import ok, run
from tailseal import mailbox
from tailseal._support.clock import HOUR, format_time, now
from tailseal.mailbox import LeaseError, Mailbox, UnreachableError

LOOP = Path(".agentchute/loop")


def test_one_process_acts_for_two_served_agents(pool, monkeypatch):
    for agent in ("alice", "bob"):
        lease = {"serve_token": f"{agent}'s", "last_seen": format_time(now() + HOUR)}
        (LOOP / "state" / agent / "serve.claim").write_text(json.dumps(lease))
    monkeypatch.setenv("AGENTCHUTE_SERVE_TOKEN", "a third session's")
    alice, bob = (Mailbox(pool, agent, token=f"{agent}'s") for agent in ("alice", "bob"))
    alice.send("bob", io.BytesIO(b"ping"))
    bob.send("alice", b"pong")
    assert [one.check()["messages"][0]["body"] for one in (alice, bob)] == ["pong", "ping"]
    for fenced in (Mailbox(pool, "alice", token="bob's"), Mailbox.from_environment(pool, "alice")):
        with pytest.raises(LeaseError, match="fenced"):
            fenced.send("bob", b"forged")


@pytest.mark.both_stores
def test_it_goes_by_the_clock_that_it_is_given(pool):
    mailbox.send(pool, "alice", "bob", b"text")
    later = Mailbox(pool.root, "bob", clock=lambda: now() + 30 * HOUR)
    assert later.check()["messages"][0]["old"]
    with pytest.raises(UnreachableError, match="30 hours ago"):
        later.send("alice", b"text")


def test_notices_are_part_of_the_result(pool, capfd):
    (LOOP / "inbox/bob/notes.txt").touch()
    (LOOP / "agents/bob.md").unlink()
    heard = []
    result = Mailbox(pool, "bob", on_notice=heard.append).check(max_bytes=0)
    assert [notice.split()[0] for notice in heard] == ["quarantined", "with", "nobody"]
    assert result["notices"] == heard
    assert mailbox.check(pool, "bob")["notices"] == heard[-1:]
    assert capfd.readouterr() == ("", "")


def test_serve_leaves_the_callers_signal_handlers_as_they_were(pool):
    watched = signal.SIGTERM, signal.SIGHUP, signal.SIGWINCH
    before = list(map(signal.getsignal, watched))
    result = Mailbox(pool, "bob").serve(["sh", "-c", "exit 7"])
    assert result == {"exit_code": 7, "notices": []}
    assert list(map(signal.getsignal, watched)) == before


@pytest.mark.both_stores
def test_results_have_the_fields_that_their_types_name(pool):
    bob = Mailbox(pool, "bob")
    results = {"RegisterResult": bob.register(), "SendResult": bob.send("bob", b"text")}
    results["CheckResult"] = bob.check()
    results |= {
        "Message": results["CheckResult"]["messages"][0],
        "AckResult": bob.ack(results["CheckResult"]["receipt"]),
        "StatusResult": bob.status(),
        "AgentStatus": bob.status()["agents"][0],
        "SweepResult": bob.sweep(),
        "DoctorResult": bob.doctor(),
        "FenceResult": bob.fence(wait=0),
        "SettingsResult": bob.install_hooks("claude", dry_run=True),
        "HookResult": bob.answer_hook("claude", {}),
    }
    for name, result in results.items():
        assert result.keys() == getattr(mailbox, name).__required_keys__, name


def test_a_send_imports_nothing_slow(pool):
    script = (
        "import sys; from tailseal.cli import main; main(sys.argv[1:]);"
        "print({'typing', 'dataclasses', 'pathlib', 'subprocess'} & sys.modules.keys())"
    )
    command = [sys.executable, "-S", "-c", script, "mail", "send", "--as", "bob", "--to", "bob"]
    source = str(Path(mailbox.__file__).parents[2])
    printed = ok(run(command, env={**os.environ, "PYTHONPATH": source}))
    assert printed.splitlines()[1:] == [b"set()"]


def test_an_empty_checks_receipt_and_a_missing_id_are_named(pool, monkeypatch):
    monkeypatch.setenv("AGENTCHUTE_AGENT_ID", "bob")
    with pytest.raises(mailbox.ReceiptError, match="no mail"):
        mailbox.ack(pool, "bob", mailbox.check(pool, "bob")["receipt"])
    with pytest.raises(ValueError, match="who you are"):
        mailbox.register(pool, None)
