"""Sharing a pool with agentchute. Put its binary on PATH, or name it in $AGENTCHUTE_BIN."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import BUILD_ENV, cli, drain, eventually, mail, ok, one_line_error, run, shared, start
from tailseal import mailbox, seal

LOOP = Path(".agentchute/loop")


@pytest.fixture
def binary():
    return shutil.which(BUILD_ENV.get("AGENTCHUTE_BIN", "agentchute")) or pytest.skip(
        "the agentchute binary is absent"
    )


@pytest.fixture
def theirs(binary, pool):
    ok(run([binary, "register", "--as", "carol", "--vendor", "test"]))
    return lambda *arguments, **options: run([binary, *arguments], **options)


def owed_to(agent):
    return json.loads((LOOP / "state" / agent / "owed.json").read_bytes())["owed"]


def test_a_pool_that_its_binary_wrote(monkeypatch):
    shutil.copytree(shared("agentchute/pool"), "pool", copy_function=shutil.copyfile)
    ok(run(["chmod", "-R", "u+w", "pool"]))
    monkeypatch.setenv("TAILSEAL_NOW", "2026-12-25T04:52:00Z")
    pool = mailbox.Pool("pool")
    mailbox.register(pool, "alice")
    legacy, ask, crlf = drain(pool, "bob")
    assert (legacy["ref"], ask["reply_required"]) == (f"to-bob_from-alice_seq-{7:020}", True)
    assert "\r\n---" in crlf["body"]
    assert [m["redelivered"] for m in drain(pool, "carol")] == [True]
    mailbox.send(pool, "bob", "alice", b"Done.", reply_to=ask["ref"])
    assert len(mailbox.status(pool)["agents"][0]["owed"]) == 1
    drain(pool, "alice")
    assert mailbox.status(pool)["agents"][0]["owed"] == []


def test_we_ask_and_it_replies(theirs, pool):
    ref = mailbox.send(pool, "alice", "carol", b"Green?\n", ask=True)["ref"]
    shown = ok(theirs("check", "--as", "carol")).decode()
    assert "Green?" in shown
    assert ref in shown.partition("reply-required:")[2]
    ok(theirs("send", "--from", "carol", "--to", "alice", "--reply-to", ref, "--body", "Yes."))
    ok(theirs("ack", "--as", "carol"))
    assert [(m["verdict"], m["body"]) for m in drain(pool, "alice")] == [("unsealed", "Yes.\n")]
    assert (owed_to("alice"), mail("doctor")["findings"]) == ([], [])


def test_it_asks_and_we_reply(theirs, pool):
    ok(theirs("send", "--from", "carol", "--to", "bob", "--ask", input=seal(b"Green?")))
    (ask,) = drain(pool, "bob")
    assert (ask["verdict"], ask["body"], len(owed_to("carol"))) == ("body-intact", "Green?", 1)
    mailbox.send(pool, "bob", "carol", b"Yes.", reply_to=ask["ref"])
    assert b"Yes." in ok(theirs("check", "--as", "carol"))
    assert owed_to("carol") == []


def test_doctor_warns_when_it_consumes_under_our_id(theirs, pool):
    mailbox.send(pool, "alice", "bob", b"text", ask=True)
    for command in ("check", "ack"):
        ok(theirs(command, "--as", "bob"))
        assert [(f["kind"], f["agent"]) for f in mail("doctor")["findings"]] == [
            ("shared-id", "bob")
        ]


def test_it_honours_our_lease(theirs, binary):
    inside = f'"{binary}" send --to alice --body fenced-in && touch sent; sleep 600'
    with start("mail", "serve", "--as", "bob", "--", "sh", "-c", inside) as ours:
        try:
            eventually(Path("sent").exists)
            assert theirs("serve", "--as", "bob", "--vendor", "test", "--", "true").returncode == 1
            assert theirs("register", "--as", "bob", "--vendor", "test").returncode == 1
        finally:
            ours.terminate()
    ok(theirs("serve", "--as", "bob", "--vendor", "test", "--", "true"))


def test_we_honour_and_fence_its_lease(theirs, binary):
    command = [binary, "serve", "--as", "carol", "--vendor", "test", "--", "sleep", "600"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as server:
        try:
            eventually((LOOP / "state/carol/serve.claim").exists)
            one_line_error(
                cli("mail", "serve", "--as", "carol", "--", "true"),
                f"process {server.pid}",
                code=32,
            )
            token = json.loads((LOOP / "state/carol/serve.claim").read_bytes())["serve_token"]
            mail(
                "send",
                "--as",
                "carol",
                "--to",
                "bob",
                env={**os.environ, "AGENTCHUTE_SERVE_TOKEN": token},
            )
            assert mail("fence") == {"fenced": ["carol"], "still_beating": []}
            server.wait(20)
        finally:
            server.terminate()
