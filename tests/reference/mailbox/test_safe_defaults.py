"""Arguments are checked before any change, no text is lost, and nobody else's pool is obeyed."""

import fcntl
import os
import signal
from pathlib import Path

import pytest

from support import cli, drain, eventually, limited, mail, ok, one_line_error, start
from tailseal import mailbox
from tailseal.mailbox import Mailbox

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
LOOP = Path(".agentchute/loop")


def all_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "mail sweep --prune-archive 0s --clear-owed",
        "mail sweep --prune-archive 0s --clear-owed nonsense --as alice",
        "mail sweep --prune-archive soon --clear-owed --as alice",
        "mail send --as alice --to bob --reply-by 60",
        "mail send --as alice --to bob --to alice --reply-by 60",
        "mail init new --register carol --register BAD",
        "mail init new --pool other",
        "mail init new --as carol",
        "mail serve --as bob --json -- touch ran",
        "mail hooks run --vendor claude --as carol --dry-run",
        "mail hooks uninstall --vendor claude --as alice",
        "setup --vendor claude --undo --pool other",
        "scan AGENTCHUTE.md --include-quoted",
        "verify AGENTCHUTE.md -q --json",
        "join AGENTCHUTE.md --force",
        "seal -o absent/out --exec -- touch ran",
    ],
)
def test_a_wrong_or_idle_argument_changes_nothing(pool, line):
    mailbox.send(pool, "alice", "bob", b"archived")
    drain(pool, "bob")
    Mailbox(pool, "bob").install_hooks("claude")
    before = all_files()
    assert cli(*line.split()).returncode in (1, 2)
    assert all_files() == before


@pytest.mark.parametrize("seconds", [float("inf"), float("nan"), -1, 1e300, "soon"])
def test_a_time_that_cannot_be_used_changes_nothing(pool, seconds):
    mailbox.send(pool, "alice", "alice", b"unread")
    alice, before = Mailbox(pool, "alice"), all_files()
    for call in (
        lambda: alice.send("bob", b"text", ask=True, reply_by=seconds),
        lambda: alice.send_to_each(["bob"], b"text", ask=True, reply_by=seconds),
        lambda: alice.check(wait=seconds),
        lambda: alice.fence(wait=seconds),
    ):
        with pytest.raises(ValueError, match="seconds"):
            call()
    assert all_files() == before


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_sender_that_is_ended_has_kept_the_text(pool, ending):
    spool = LOOP / "state/alice/spool"
    with open(LOOP / "state/bob/.lock", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with start("mail", "send", "--as", "alice", "--to", "bob") as sender:
            sender.stdin.write(b"My only copy.")
            sender.stdin.close()
            eventually(lambda: list(spool.glob("*.md")))
            sender.send_signal(ending)
    assert [path.read_bytes() for path in spool.glob("*.md")] == [b"My only copy."]


def test_a_text_that_was_delivered_is_not_kept(pool):
    mailbox.send(pool, "alice", "bob", b"text")
    assert os.listdir(LOOP / "state/alice/spool") == []


def test_init_below_a_pointer_makes_the_pool_that_commands_there_use(monkeypatch):
    os.makedirs("project/sub")
    Path("project/.agentchute-control-repo").write_text("../other\n")
    other = os.path.abspath("other")
    monkeypatch.chdir("project/sub")
    one_line_error(cli("mail", "init", "."), "names another")
    assert mail("init", "--register", "bob")["pool"] == mail("status")["pool"] == other
    assert os.listdir() == []


@as_root
@pytest.mark.parametrize("name", [".agentchute-control-repo", "AGENTCHUTE.md", ".agentchute/loop"])
def test_another_users_pointer_or_pool_is_not_obeyed(pool, name, monkeypatch):
    Path(".agentchute-control-repo").write_text(".\n")
    os.chown(name, 12345, -1)
    before = all_files()
    os.mkdir("sub")
    for words in ("send --as alice --to bob", "init", "register --as carol"):
        one_line_error(cli("mail", *words.split(), cwd="sub"), name, "belongs to another user")
    assert all_files() == before


@as_root
def test_another_users_handoff_state_is_not_obeyed():
    ok(cli("handoff", "link", "--vendor", "claude"))
    os.chown(".tailseal", 12345, -1)
    os.mkdir("sub")
    one_line_error(cli("handoff", "link", "--vendor", "pi", cwd="sub"), "belongs to another user")


def test_doctor_finds_a_pool_that_takes_no_writes(pool):
    done = cli("mail", "doctor", preexec_fn=limited(FSIZE=100))
    assert (done.returncode, b"nothing can be written" in done.stdout) == (1, True)
