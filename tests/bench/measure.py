"""Time two things in turn, so that both meet the same machine, and print a row."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

TAILSEAL = str(Path(sys.executable).with_name("tailseal"))
BARE_PYTHON = [sys.executable, "-c", "import hashlib, re"]
GIB = 1 << 30


def command(*words, stdin="/dev/null", exit_code=0):
    def run():
        # Output goes to a file: grep stops early when it sees /dev/null.
        with open(stdin, "rb") as source, open("stdout", "wb") as sink:
            code = subprocess.run(
                words, stdin=source, stdout=sink, stderr=subprocess.DEVNULL
            ).returncode
        assert code == exit_code, (words[:3], code)

    return run


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def mebibytes(*words):
    """Return the peak memory of a command, from a small parent whose size it cannot inherit."""
    meter = "import os, sys; print(os.wait4(os.spawnvp(1, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-S", "-c", meter, *words],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    return f"{int(done.stderr.split()[-1]) / 1024:.0f} MiB"


def compare(work, against, ours, theirs, target, rounds=5, calls=1):
    ours(), theirs()  # Warm the page cache.
    times = [(seconds(ours) / calls, seconds(theirs) / calls) for _ in range(rounds)]
    row(work, against, *map(statistics.median, zip(*times, strict=True)), target)


def row(work, against, ours, theirs, target):
    print(
        f"| {work} | {against} | {_shown(ours)} | {_shown(theirs)} | {ours / theirs:.2f} | {target} |",
        flush=True,
    )


def skipped(work, reason):
    print(f"| {work} | not run: {reason} | | | | |")


def _shown(duration):
    unit, size = next(pair for pair in (("s", 1), ("ms", 1e-3), ("µs", 0)) if duration >= pair[1])
    return f"{duration / (size or 1e-6):.3g} {unit}"
