import fcntl
import json
import os
import stat
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import cli, drain, mail, ok, one_line_error, shared
from tailseal import TailsealError, mailbox
from tailseal.mailbox import _frontmatter
from tailseal.mailbox._names import parse_name

LOOP = Path(".agentchute/loop")


def test_the_pool_is_found_upward_by_pointer_and_by_variable(tmp_path):
    root = tmp_path / "caf\u00e9 pool"
    mail("init", root)
    (root / "deep").mkdir()
    one_line_error(cli("mail", "status"), "no pool here", "mail init")
    assert mail("status", cwd=root / "deep")["pool"] == str(root)
    assert mail("status", env={**os.environ, "AGENTCHUTE_CONTROL_REPO": str(root)})["pool"] == str(
        root
    )
    Path(".agentchute-control-repo").write_text("# ours\r\ncaf\u00e9 pool\r\n", "utf-8-sig")
    one_line_error(cli("mail", "register"), "--as ID", code=2)
    mail("register", env={**os.environ, "AGENTCHUTE_AGENT_ID": "bob", "LC_ALL": "C"})
    assert mail("status")["agents"][0]["state"] == "reachable"


def test_init_and_register_keep_what_is_there_and_keep_it_private(pool):
    Path("AGENTCHUTE.md").write_text("mine")
    row = LOOP / "agents/bob.md"
    row.write_bytes(
        row.read_bytes().replace(b"vendor: unknown", b'vendor: acme\nworking_repos:\n- "/a b"')
        + b"\nReviews.\n"
    )
    mail("init", "--stale-after", "1h30m")
    mail("register", "--as", "bob")
    assert (Path("AGENTCHUTE.md").read_text(), mail("status")["stale_after_seconds"]) == (
        "mine",
        5400,
    )
    kept = _frontmatter.parse(row.read_bytes())
    assert (kept.fields["vendor"], kept.lists, kept.body) == (
        "acme",
        {"working_repos": ["/a b"]},
        b"Reviews.\n",
    )
    mailbox.send(pool, "alice", "bob", b"x", ask=True)
    drain(pool, "bob")
    assert {stat.S_IMODE(path.stat().st_mode) for path in [LOOP, *LOOP.rglob("*")]} == {
        0o600,
        0o700,
    }


def test_a_name_collision_is_retried_and_then_fails_loudly(pool, monkeypatch):
    monkeypatch.setenv("TAILSEAL_NOW", mailbox.status(pool)["agents"][0]["last_seen"])
    real, suffixes = os.urandom, iter([1, 1, 2, 1, 2, 1])
    monkeypatch.setattr(
        os, "urandom", lambda size: bytes([next(suffixes)]) * 16 if size == 16 else real(size)
    )
    for text in (b"first", b"second"):
        mailbox.send(pool, "alice", "bob", text)
        (LOOP / "state/alice/send.floor").unlink()
    with pytest.raises(TailsealError, match=r"all taken.*kept"):
        mailbox.send(pool, "alice", "bob", b"third")
    assert [(m["verdict"], m["body"]) for m in drain(pool, "bob")] == [
        ("intact", "first"),
        ("intact", "second"),
    ]


def test_delivery_waits_for_the_recipients_lock(pool):
    with open(LOOP / "state/bob/.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        sender = threading.Thread(target=mailbox.send, args=(pool, "alice", "bob", b"x"))
        sender.start()
        sender.join(0.3)
        assert os.listdir(LOOP / "inbox/bob") == []
        mailbox.register(pool, "alice")  # The sender's own lock is free meanwhile.
    sender.join()
    assert len(os.listdir(LOOP / "inbox/bob")) == 1


@pytest.mark.parametrize("junk", [b"{", b"[]", b'{"owed": [1], "last_issued": 5}', b"[" * 99_999])
def test_damaged_state_is_named_and_loses_no_mail(pool, junk):
    (LOOP / "state/alice/owed.json").write_bytes(junk)
    assert "owed.json is damaged" in mailbox.send(pool, "alice", "bob", b"x", ask=True)["warning"]
    mailbox.send(pool, "bob", "alice", b"y")
    assert len(drain(pool, "alice")) == len(drain(pool, "bob")) == 1
    (LOOP / "state/alice/send.floor").write_bytes(junk)
    one_line_error(
        cli("mail", "send", "--as", "alice", "--to", "bob"), "send.floor is damaged", "kept"
    )
    assert cli("mail", "doctor").returncode == 1


def test_an_endless_body_is_refused(pool):
    one_line_error(cli("mail", "send", "--as", "alice", "--to", "bob", "/dev/zero"), "4,194,304")


@pytest.mark.both_stores
def test_one_obligation_can_be_cleared(pool):
    first, second = (mailbox.send(pool, "alice", "bob", b"?", ask=True)["ref"] for _ in range(2))
    assert mail("sweep", "--as", "alice", "--clear-owed", first)["cleared"] == [first]
    assert [owed["ref"] for owed in mail("status")["agents"][0]["owed"]] == [second]


@given(st.text(min_size=1))
def test_any_value_survives_the_frontmatter(value):
    read = _frontmatter.parse(_frontmatter.render({"key": value, "list": [value]}))
    assert (read.fields["key"], read.lists["list"]) == (value, [value])


def test_agentchutes_own_frontmatter_and_name_vectors():
    vectors = {
        v["id"]: v
        for v in json.loads(shared("agentchute/core-vectors.json").read_bytes())["vectors"]
    }
    assert (len(vectors["FM1"]["accept_cases"]), len(vectors["FM2"]["reject_cases"])) == (20, 7)
    for case in vectors["FM1"]["accept_cases"]:
        assert (_frontmatter.parse(case["input"].encode()).fields or {}) == case["fields"], case[
            "name"
        ]
    for case in vectors["FM2"]["reject_cases"]:
        with pytest.raises(ValueError, match="frontmatter"):
            _frontmatter.parse(case["input"].encode())
    earlier, later = (parse_name(name).time for name in vectors["TS1"]["valid_names"])
    assert earlier < later
    assert not any(
        map(parse_name, vectors["TS1"]["invalid_names"] + vectors["DR1"]["garbage_names"])
    )
    assert [
        parse_name(name).time is None
        for name in vectors["DR1"]["old_names"] + vectors["DR1"]["new_names"]
    ] == [True, False]


@pytest.mark.parametrize(
    "text, cause",
    [(b"TAILSEAL/1 BEGIN bytes=9\n\nDo", "cut envelope"), ("hi".encode("utf-16"), "UTF-16")],
)
@pytest.mark.both_stores
def test_send_warns_of_text_that_is_already_amiss(pool, text, cause):
    one_line_error(cli("mail", "send", "--as", "alice", "--to", "bob", input=text), cause, code=0)


def test_common_options_can_stand_before_the_command(pool, tmp_path):
    done = cli("mail", "--pool", tmp_path, "--as=carol", "--json", "register", cwd="/")
    assert json.loads(done.stdout)["id"] == "carol"


def test_init_can_register():
    ok(cli("mail", "init", "--register", "alice", "--register", "bob", "made"))
    agents = mailbox.status(mailbox.Pool("made"))["agents"]
    assert [(agent["id"], agent["state"]) for agent in agents] == [
        ("alice", "reachable"),
        ("bob", "reachable"),
    ]
