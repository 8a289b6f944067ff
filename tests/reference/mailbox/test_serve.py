import json
import os
import shlex
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import TAILSEAL, cli, eventually, mail, need, ok, one_line_error, run, start
from tailseal import mailbox

LOOP = Path(".agentchute/loop")
LEASE = LOOP / "state/carol/serve.claim"


@contextmanager
def served(script):
    with start(
        "mail",
        "serve",
        "--as",
        "carol",
        "--cue",
        "type",
        "--",
        "sh",
        "-c",
        f"touch started; {script}",
    ) as process:
        try:
            eventually(Path("started").exists)
            yield process
        finally:
            process.terminate()


@pytest.mark.both_stores
def test_the_agent_has_a_terminal_its_identity_and_its_exit_code(pool):
    script = f"test -t 0 && : </dev/tty && read word && echo $word | {shlex.join(TAILSEAL)} mail send --to bob; exit 7"
    done = cli("mail", "serve", "--as", "carol", "--", "sh", "-c", script, input=b"typed\n")
    assert (done.returncode, b"to-bob_from-carol" in done.stdout, LEASE.exists()) == (
        7,
        True,
        False,
    )
    assert mailbox.check(pool, "bob")["messages"][0]["body"] == "typed\n"
    one_line_error(
        cli("mail", "serve", "--as", "carol", "--", "no-such-agent"), "no-such-agent: No such file"
    )
    assert not LEASE.exists()


def test_it_beats_sweeps_and_cues_when_mail_waits(pool):
    row = LOOP / "agents/bob.md"
    row.write_bytes(row.read_bytes().replace(b'last_seen: "2', b'last_seen: "1'))
    with served("read cue; echo $cue > cue; sleep 600"):
        eventually(lambda: not row.exists())
        (LOOP / "agents/carol.md").unlink()
        eventually((LOOP / "agents/carol.md").exists)
        assert not Path("cue").exists()
        mailbox.send(pool, "alice", "carol", b"text")
        assert "tailseal mail check" in eventually(
            lambda: Path("cue").exists() and Path("cue").read_text()
        )
        one_line_error(cli("mail", "serve", "--as", "carol", "--", "true"), "is served by", code=32)
    assert not LEASE.exists()


def test_a_stale_lease_is_taken_only_from_the_dead(pool):
    LEASE.parent.mkdir()
    for host, code in ((os.uname().nodename, 32), ("elsewhere", 0)):
        LEASE.write_text(
            json.dumps({"host": host, "pid": os.getpid(), "last_seen": "2020-01-01T00:00:00Z"})
        )
        assert cli("mail", "serve", "--as", "carol", "--", "true").returncode == code


@pytest.mark.both_stores
def test_fence_stops_the_agent_and_sees_what_still_beats(pool):
    with served("trap 'touch stopped; exit' TERM; sleep 600 & wait") as process:
        assert mail("fence", "--wait", "0.2") == {"fenced": ["carol"], "still_beating": []}
        assert (process.wait(20), b"fenced" in process.stderr.read(), Path("stopped").exists()) == (
            32,
            True,
            True,
        )
    with start("mail", "fence", "--wait", "1", "--json") as fence:
        while fence.poll() is None:
            mailbox.register(pool, "bob")
            threading.Event().wait(0.1)
        assert (fence.returncode, json.load(fence.stdout)["still_beating"]) == (1, ["bob"])


def test_in_a_real_terminal_keys_and_size_pass_and_its_modes_come_back(pool, tmp_path):
    need("tmux")

    def tmux(*arguments):
        return ok(run(["tmux", "-S", "socket", *arguments])).decode()

    serve = shlex.join(
        [
            *TAILSEAL,
            "mail",
            "serve",
            "--as",
            "carol",
            "--",
            "sh",
            "-c",
            "stty size; read a; echo got $a",
        ]
    )
    tmux(
        "new-session",
        "-d",
        "-x",
        91,
        "-y",
        33,
        f"stty -g > before; {serve}; stty -g > after; echo ended; sleep 60",
    )
    try:
        eventually(lambda: " 91" in tmux("capture-pane", "-p"))
        tmux("send-keys", "hello", "Enter")
        eventually(lambda: "got hello\nended" in tmux("capture-pane", "-p"))
        assert Path("before").read_text() == Path("after").read_text()
    finally:
        tmux("kill-server")
