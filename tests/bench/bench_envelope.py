import hashlib
import io
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from statistics import median

from measure import BARE_PYTHON, GIB, TAILSEAL, command, compare, mebibytes, row, seconds, skipped

import tailseal
from tailseal.arrival import answer_hook
from tailseal_conformance import load_vectors

OPENSSL = ("openssl", "dgst", "-sha256")
PORTS = Path(__file__).resolve().parents[2] / "conformance/ports/bin"
BODY = os.urandom(4769)


def bench_large():
    with open("large", "wb") as file:
        tailseal.seal_stream(io.BytesIO(os.urandom(1 << 20) * (GIB >> 20)), file)
    os.sync()
    work = f"`verify`, 1 GiB, in {mebibytes(TAILSEAL, 'verify', 'large')}"
    compare(
        work,
        "`openssl dgst -sha256`",
        command(TAILSEAL, "verify", "large"),
        command(*OPENSSL, "large"),
        "0.95, in 32 MiB",
    )
    for port in ("c", "go", "rust", "js", "java"):
        program, work = PORTS / f"tailseal-{port}", f"`tailseal-{port} verify`, 1 GiB"
        if program.exists():
            target = "none" if port in ("js", "java") else "1.2"
            compare(
                work,
                "the same",
                command(program, "verify", stdin="large"),
                command(*OPENSSL, "large"),
                target,
            )
        else:
            skipped(work, "run `make -C conformance/ports`")


def bench_many():
    names = [f"{number}.txt" for number in range(10_000)]
    for name in names:
        Path(name).write_bytes(tailseal.seal(os.urandom(4769)))
    os.sync()
    work = "`verify`, 10,000 files of 4,769 bytes"
    compare(
        work,
        "`openssl dgst -sha256`",
        command(TAILSEAL, "verify", *names),
        command(*OPENSSL, *names),
        "1.1",
        31,
    )


def bench_small():
    Path("small").write_bytes(tailseal.seal(BODY))
    against = '`python -c "import hashlib, re"`'
    compare(
        "`verify`, one small file",
        against,
        command(TAILSEAL, "verify", "small"),
        command(*BARE_PYTHON),
        "1.5",
        101,
    )


def bench_call():
    sealed, verify, sha256, calls = (
        tailseal.seal(BODY),
        tailseal.verify,
        hashlib.sha256,
        range(20_000),
    )

    def ours():
        for _ in calls:
            verify(sealed)

    def theirs():
        for _ in calls:
            sha256(BODY).hexdigest()

    compare(
        "`tailseal.verify()`, 4,769 bytes",
        "`sha256().hexdigest()`",
        ours,
        theirs,
        "2",
        15,
        len(calls),
    )


RUNNER = sys.executable, "-m", "tailseal_conformance", "run"
NEED_A_PROCESS = "read-error", "stopped", "slow", "non-blocking"
ONLY_VECTORS = [word for family in (*NEED_A_PROCESS, "large") for word in ("--skip", f"{family}-*")]


def bench_runner():
    vectors = load_vectors()
    readers = {
        "the reference": [TAILSEAL, "verify"],
        "the C port": [str(PORTS / "tailseal-c"), "verify"],
    }
    for name, reader in readers.items():
        if not os.path.exists(reader[0]):
            skipped(f"the runner, on {name}", "run `make -C conformance/ports`")
            continue

        def loop(reader=reader):
            for vector in vectors:
                subprocess.run(reader, input=vector.data, capture_output=True)

        runner = command(*RUNNER, *ONLY_VECTORS, "--", *reader)
        compare(
            f"the runner, on {name}", "a plain loop over the same commands", runner, loop, "1.25", 3
        )


def bench_adapter():
    """Both sides run every case of `verify` that an adapter can take."""
    options = [word for family in NEED_A_PROCESS for word in ("--skip", f"{family}-*")]
    for name, port in (("Java", "java"), ("JavaScript", "js")):
        work, program = (
            f"scoring {name} on `verify`, through its adapter",
            PORTS / f"tailseal-{port}",
        )
        if not program.exists():
            skipped(work, "run `make -C conformance/ports`")
            continue
        ours = command(*RUNNER, *options, "--adapter", shlex.join([str(program), "adapter"]))
        theirs = command(*RUNNER, *options, "--", program, "verify")
        row(
            work,
            "a process for each case",
            median(seconds(ours) for _ in range(3)),
            seconds(theirs),
            "0.1",
        )


def bench_hook():
    hook = [sys.executable, "-P", "-m", "tailseal", "hook", "run", "--vendor", "claude"]
    for number in range(50):
        answer = "".join(f"Answer {number}, step {step}: check.\n" for step in range(200))
        event = {"hook_event_name": "Stop", "session_id": "a", "last_assistant_message": answer}
        answer_hook("claude", event)
    for work, text, target in (
        ("a result of 30 kB with no trace, beside 50 answers", "Some output.\n" * 2300, "2"),
        ("an intact message of 5 kB", tailseal.seal(b"A line.\n" * 625).decode(), ""),
    ):
        payload = {"hook_event_name": "PostToolUse", "tool_response": {"stdout": text}}
        Path("payload").write_text(json.dumps(payload))
        ours, theirs = command(*hook, stdin="payload"), command(*BARE_PYTHON)
        compare(
            f"the verifying hook, on {work}",
            '`python -c "import hashlib, re"`',
            ours,
            theirs,
            target,
            rounds=101,
        )
