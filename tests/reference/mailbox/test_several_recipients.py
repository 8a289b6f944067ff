"""`--to` can be repeated."""

from pathlib import Path

import pytest

from support import cli, drain, json_lines, mail, ok, one_line_error
from tailseal import TailsealError, mailbox

pytestmark = pytest.mark.both_stores


def send(pool, *recipients, options=(), **more):
    to = [word for recipient in recipients for word in ("--to", recipient)]
    words = ["mail", "send", "--pool", pool.root, "--as", "alice", *to, *options]
    return cli(*words, input=b"Hello", **more)


def test_one_recipient_prints_only_the_reference(pool):
    printed = ok(send(pool, "bob")).decode()
    assert [message["ref"] + "\n" for message in drain(pool, "bob")] == [printed]
    assert mail("send", "--pool", pool.root, "--as", "alice", "--to", "bob").keys() == {
        "ref",
        "to",
        "warning",
    }


def test_a_failure_stops_no_other_and_gives_the_exit_code(pool):
    done = send(pool, "bob", "carol", "alice", "bob")
    (to_bob,), (to_alice,) = drain(pool, "bob"), drain(pool, "alice")
    assert done.stdout.decode().splitlines() == [
        f"bob: {to_bob['ref']}",
        "carol: failed with exit code 30",
        f"alice: {to_alice['ref']}",
    ]
    assert [(m["verdict"], m["body"]) for m in (to_bob, to_alice)] == [("intact", "Hello")] * 2
    one_line_error(done, "to carol: carol is not reachable", "reachable: alice, bob", code=30)
    assert Path(done.stderr.split()[-1].decode()).read_bytes() == b"Hello"


@pytest.mark.parametrize(("recipients", "code"), [(("carol", "bob"), 30), (("bob", "carol"), 32)])
def test_of_two_failures_the_first_gives_the_exit_code(pool, monkeypatch, recipients, code):
    monkeypatch.setenv("AGENTCHUTE_SERVE_TOKEN", "not the lease's")
    done = send(pool, *recipients, options=["--json"])
    assert done.returncode == code
    assert {o["to"]: (o["ref"], o["exit_code"]) for o in json_lines(done)} == {
        "bob": (None, 32),
        "carol": (None, 30),
    }


def test_each_who_is_asked_owes_a_reply(pool):
    mailbox.register(pool, "carol")
    outcomes = json_lines(send(pool, "bob", "carol", options=["--json", "--ask"]))
    assert [(o["to"], o["error"], o["exit_code"]) for o in outcomes] == [
        ("bob", None, 0),
        ("carol", None, 0),
    ]
    owed = mailbox.status(pool)["agents"][0]["owed"]
    assert [obligation["ref"] for obligation in owed] == [o["ref"] for o in outcomes]


def test_wrong_usage_sends_to_nobody(pool):
    one_line_error(send(pool, "bob", "Carol"), "not an agent id", code=2)
    one_line_error(send(pool, "bob", "alice", options=["--reply-to", "x"]), "reference", code=2)
    with pytest.raises(TailsealError, match="a list of recipients"):
        mailbox.Mailbox(pool, "alice").send_to_each("bob", b"Hello")
    assert drain(pool, "bob") == []


def test_output_that_cannot_be_written_stops_no_send(pool):
    with open("/dev/full", "wb") as full:
        done = send(pool, "bob", "alice", stdout=full)
    assert done.returncode == 0
    for agent in ("bob", "alice"):
        (message,) = drain(pool, agent)
        assert message["ref"] in done.stderr.decode()
