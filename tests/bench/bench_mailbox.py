import json
import os
import shutil
from pathlib import Path

from measure import BARE_PYTHON, TAILSEAL, command, compare, row, seconds, skipped

from tailseal import mailbox
from tailseal._support.clock import now
from tailseal.mailbox._message import compose
from tailseal.mailbox._names import new_name


def filled_pool(folder, messages):
    pool = mailbox.Pool.create(folder)
    for agent in ("alice", "bob"):
        mailbox.register(pool, agent)
    for number in range(messages):
        name = new_name("alice", now() + number, os.urandom(16).hex())
        Path(folder, ".agentchute/loop/inbox/bob", name.file).write_bytes(
            compose(name, "bob", b"A line.\n" * 25, "", ask=False)
        )
    os.sync()
    return folder


def _consume(folder, messages, job):
    elapsed = seconds(lambda: job(folder))
    assert len(os.listdir(f"{folder}/.agentchute/loop/archive")) == messages
    return elapsed


def check_and_ack(folder):
    command(
        TAILSEAL, "mail", "check", "--pool", folder, "--as", "bob", "--json", "--max-bytes", "0"
    )()
    receipt = json.loads(Path("stdout").read_bytes()[-40:].rpartition(b":")[2].rstrip(b"}\n"))
    command(TAILSEAL, "mail", "ack", "--pool", folder, "--as", "bob", receipt)()


def bench_consume():
    work, peer = (
        "`mail check` and `ack`, 10,000 messages",
        shutil.which(os.environ.get("AGENTCHUTE_BIN", "agentchute")),
    )

    def theirs(folder):
        for name in ("check", "ack"):
            command(peer, name, "--control-repo", os.path.abspath(folder), "--as", "bob")()

    ours = sorted(
        _consume(filled_pool(f"ours-{n}", 10_000), 10_000, check_and_ack) for n in range(3)
    )[1]
    if peer:
        peers = sorted(
            _consume(filled_pool(f"theirs-{n}", 10_000), 10_000, theirs) for n in range(3)
        )[1]
        row(work, "agentchute", ours, peers, "0.2")
    else:
        skipped(work, "the agentchute binary is absent")
    row(
        "the same, 100,000 messages",
        "10,000",
        _consume(filled_pool("large", 100_000), 100_000, check_and_ack),
        ours,
        "10 (linear)",
    )


def bench_send():
    Path("body").write_bytes(b"Is the build green?\n")
    send = command(
        TAILSEAL,
        "mail",
        "send",
        "--pool",
        filled_pool("pool", 0),
        "--as",
        "alice",
        "--to",
        "bob",
        "body",
    )
    compare(
        "one `mail send`",
        '`python -c "import hashlib, re"`',
        send,
        command(*BARE_PYTHON),
        "2.5",
        101,
    )
