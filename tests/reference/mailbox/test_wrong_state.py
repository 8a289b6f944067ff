"""Trouble in the pool is reported as what it is: no traceback, no hang, no false count."""

import errno
import itertools
import json
import os
from contextlib import suppress
from pathlib import Path

import pytest

from spoil import WRONG_KINDS, fresh_copy, replace_with, with_one_wrong_value
from support import cli, drain, limited, one_line_error, with_fault
from tailseal import TailsealError, mailbox
from tailseal._support.clock import format_time, now
from tailseal.mailbox import Mailbox

LOOP = Path(".agentchute/loop")
LONG = b"a line\n" * 2500


@pytest.fixture
def original():
    """A pool with a file of every kind. Return its folder, and a receipt."""
    pool = mailbox.Pool.create("original", stale_after="2h")
    bob = Mailbox(pool, "bob", token="t")
    bob.register()
    lease = {
        "host": "h",
        "pid": 1,
        "boot_ref": "b",
        "serve_token": "t",
        "last_seen": format_time(now()),
    }
    ("original" / LOOP / "state/bob/serve.claim").write_text(json.dumps(lease))
    ("original" / LOOP / "state/bob/tailseal/swept.json").write_text(
        json.dumps({"last_seen": lease["last_seen"]})
    )
    bob.send("bob", LONG, ask=True)
    bob.ack(bob.check()["receipt"])
    for old in ("original" / LOOP).glob("state/bob/tailseal/receipts/*"):
        old.unlink()
    bob.send("bob", b"short")
    return Path("original"), bob.check()["receipt"]


def try_every_operation(receipt):
    bob = Mailbox("copy", "bob", token="t")
    for operation in (
        bob.status,
        bob.doctor,
        lambda: bob.ack(receipt),
        bob.check,
        lambda: bob.ack(bob.check()["receipt"]),
        lambda: bob.send("bob", b"text", ask=True),
        lambda: bob.guard("claude", {}),
        lambda: bob.answer_hook("claude", {"hook_event_name": "Stop"}),
        bob.clear_owed,
        bob.sweep,
        lambda: bob.fence(wait=0),
    ):
        with suppress(TailsealError, OSError):
            operation()


@pytest.mark.slow
@pytest.mark.parametrize(
    "pattern",
    [
        "setup.json",
        "serve.claim",
        "send.floor",
        "owed.json",
        "guard.latch",
        "swept.json",
        "receipts/*",
        "pages/*",
    ],
)
def test_a_wrong_value(original, pattern):
    folder, receipt = original
    (path,) = folder.rglob(pattern)
    sound = json.loads(path.read_bytes())
    # With its checksum, every change to a page's progress would fail alike.
    sound = {key: value for key, value in sound.items() if key not in ("check", "outline")}
    for wrong in with_one_wrong_value(sound):
        fresh_copy(folder, "copy")
        ("copy" / path.relative_to(folder)).write_text(json.dumps(wrong))
        try_every_operation(receipt)


@pytest.mark.parametrize("kind", WRONG_KINDS)
@pytest.mark.slow
def test_a_wrong_kind_of_file(original, kind):
    folder, receipt = original
    paths = [path.relative_to(folder) for path in folder.rglob("*")]
    assert len(paths) > 25
    for path in paths:
        fresh_copy(folder, "copy")
        replace_with(kind, "copy" / path)
        try_every_operation(receipt)


def test_a_stray_name_in_any_folder_keeps_no_mail_from_its_reader(original):
    folder, _ = original
    for place in [path for path in (folder / LOOP).rglob("*") if path.is_dir()]:
        for name, make in (("x.json", os.mkdir), ("{y}.md", os.mkfifo), ("z \udcff", os.mkdir)):
            make(place / name)
    fresh = Mailbox(folder, "bob")
    assert [fresh.check()["messages"][-1]["ref"] for _ in range(130)][-1]
    assert {"stray"} <= {finding["kind"] for finding in fresh.doctor()["findings"]}


@pytest.mark.parametrize("kind", WRONG_KINDS)
def test_a_pointer_of_the_wrong_kind(kind):
    WRONG_KINDS[kind](".agentchute-control-repo")
    one_line_error(cli("mail", "status", timeout=30))


@pytest.mark.parametrize("kept", [0, 1, 60])
def test_a_ledger_that_was_cut_is_never_taken_for_empty(pool, kept):
    mailbox.send(pool, "alice", "bob", b"?", ask=True, reply_by=0)
    os.truncate(LOOP / "state/alice/owed.json", kept)
    (notice,) = mailbox.check(pool, "alice")["notices"]
    assert "neither settled nor counted" in notice
    assert "owed.json is damaged" in mailbox.status(pool)["agents"][0]["errors"][0]


@pytest.mark.parametrize("name", ["notes.txt", f"from-carol_seq-{1:020}.md"])
def test_a_file_that_cannot_be_quarantined_is_named_once_and_not_counted(pool, name):
    (LOOP / "inbox/bob" / name).write_bytes(b"---\nnever closed")
    replace_with("empty", LOOP / "malformed")
    looks = itertools.count()
    bob = Mailbox(pool, "bob", clock=lambda: now() + 0 * next(looks))
    result = bob.check(wait=0.5)
    assert (result["quarantined"], result["waiting"], len(result["notices"])) == (0, 0, 1)
    assert "could not be quarantined" in result["notices"][0]
    assert next(looks) < 10


@pytest.mark.parametrize("large", [b"", LONG])
@pytest.mark.slow
def test_a_check_that_fails_on_a_full_disk_has_claimed_nothing(pool, large):
    for step in itertools.count(1):
        for text in (b"one", large, b"two"):
            mailbox.send(pool, "alice", "bob", text)
        done = with_fault("full", step, "mail", "check", "--as", "bob")
        if done is None:
            break
        if done.returncode:
            one_line_error(done, os.strerror(errno.ENOSPC))
        assert drain(pool, "bob")[0]["redelivered"] == (b"| one" in done.stdout)
    assert step > 5


@pytest.mark.parametrize("output", ["closed", "full", "cut"])
def test_mail_that_could_not_be_printed_settles_nothing_and_is_not_redelivered(pool, output):
    asked = mailbox.send(pool, "bob", "alice", b"?", ask=True)["ref"]
    mailbox.send(pool, "alice", "bob", b"text " * 900, reply_to=asked)
    before = {"closed": lambda: os.close(1), "cut": limited(FSIZE=1000)}.get(output)
    with open("/dev/full" if output == "full" else "out", "wb") as file:
        done = cli("mail", "check", "--as", "bob", stdout=file, preexec_fn=before)
    one_line_error(done, "standard output")
    assert mailbox.status(pool)["agents"][1]["owed"]
    assert drain(pool, "bob")[0]["redelivered"] == (output == "cut")


@pytest.mark.parametrize("how", ["pointer", "option", "variable"])
def test_hooks_go_into_the_project_and_not_the_pool(how, tmp_path):
    mailbox.Pool.create("pool")
    os.makedirs("project/deep")
    options, env, cwd = [], dict(os.environ), "project"
    if how == "pointer":
        Path("project/.agentchute-control-repo").write_text("../pool\n")
        cwd = "project/deep"
    elif how == "option":
        options = ["--pool", "../pool"]
    else:
        env["AGENTCHUTE_CONTROL_REPO"] = str(tmp_path / "pool")
    cli("mail", "hooks", "install", "--vendor", "claude", *options, cwd=cwd, env=env)
    assert list(map(str, Path().rglob("settings.json"))) == ["project/.claude/settings.json"]
