"""`sweep --prune-archive` deletes what was acknowledged long enough ago, and nothing else."""

import os
from pathlib import Path

import pytest

from support import cli, drain, mail, ok, one_line_error
from tailseal import mailbox


@pytest.mark.both_stores
def test_the_age_counts_from_the_acknowledgement(pool, monkeypatch):
    def on_day(day):
        monkeypatch.setenv("TAILSEAL_NOW", f"2040-01-{day:02}T00:00:00Z")
        for agent in ("alice", "bob"):
            mailbox.register(pool, agent)

    def prune(age):
        return mail("sweep", "--pool", pool.root, "--prune-archive", age)["pruned"]

    on_day(1)
    mailbox.send(pool, "alice", "bob", b"early")
    drain(pool, "bob")
    mailbox.send(pool, "alice", "bob", b"waits long")
    on_day(10)
    drain(pool, "bob")
    claimed = mailbox.send(pool, "alice", "bob", b"claimed")["ref"]
    mailbox.check(pool, "bob")
    unread = mailbox.send(pool, "alice", "bob", b"unread")["ref"]
    on_day(11)
    assert [prune(age) for age in ("241h", "10d", "2d", "0s", "0s")] == [0, 1, 0, 1, 0]
    assert [(m["ref"], m["verdict"]) for m in drain(pool, "bob")] == [
        (claimed, "intact"),
        (unread, "intact"),
    ]
    assert mailbox.Mailbox(pool).doctor()["findings"] == []


@pytest.mark.both_stores
def test_a_sweep_prunes_only_if_asked(pool):
    mailbox.send(pool, "alice", "bob", b"text")
    drain(pool, "bob")
    assert mail("sweep", "--pool", pool.root) == {"swept": [], "cleared": []}
    said = ok(cli("mail", "sweep", "--pool", pool.root, "--prune-archive", "0d"))
    assert said == b"pruned 1 message from the archive\n"


@pytest.mark.parametrize("age", ["", "30", "-1d", "1w", "d", "٣d", "9" * 50 + "d"])
def test_an_age_that_is_none(pool, age):
    one_line_error(cli("mail", "sweep", f"--prune-archive={age}"), "is not an age", code=2)


def test_only_archived_files_go_and_the_log_of_them(pool):
    reference = mailbox.send(pool, "alice", "bob", b"text")["ref"]
    drain(pool, "bob")
    archive, log = Path(".agentchute/loop/archive"), Path(".agentchute/loop/state/bob/tailseal")
    others = ["2020-01-01T00-00-00Z_to-bob_folder", "notes_to-bob_.md"]
    (archive / others[0]).mkdir()
    (archive / others[1]).touch()
    Path("outside").touch()
    (archive / "2020-01-01T00-00-00Z_to-bob_link").symlink_to(os.path.abspath("outside"))
    assert mailbox.Mailbox(pool).prune_archive("0s") == {"pruned": 2}
    assert sorted(os.listdir(archive)) == others
    assert Path("outside").exists()
    assert reference[-32:] not in (log / "committed.log").read_text()
