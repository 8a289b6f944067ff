"""A long-lived adapter for tests: `adapter.py [FAULT+FAULT] [MISHAP]`. The mishap strikes on empty input."""

import os
import sys
import time
from pathlib import Path

from tailseal_conformance._cases import Trial
from tailseal_conformance._wrong import with_faults

faults, mishap = [*sys.argv[1:], "", ""][:2]
MISHAPS = {
    "crash": os.abort,
    "exit": lambda: sys.exit("It gave up."),
    "hang": lambda: time.sleep(600),
    "chatter": lambda: os.write(1, b"debug\n"),
    "flood": lambda: os.write(1, b"0 99999999999\n"),
    "too-much": lambda: os.write(1, b"20 0\nmore"),
}
if mishap == "exit" and Path("start-once").exists() and Path("starts").exists():
    sys.exit("It is locked.")
with open("starts", "a") as starts:
    print(os.getpid(), file=starts)
requests, replies = sys.stdin.buffer, sys.stdout.buffer
replies.write(b"TAILSEAL-ADAPTER/1\n")
replies.flush()
while line := requests.readline():
    count, size = map(int, line.split())
    role, *paths = [requests.readline()[:-1].decode() for _ in range(count)]
    if paths[:1] == ["--stream"]:
        role, paths = f"{role}-stream", paths[1:]
    stream_id, paths = (paths[1], paths[2:]) if "--id" in paths else (None, paths)
    stdin = requests.read(size)
    if mishap in MISHAPS and not stdin:
        MISHAPS[mishap]()
    try:
        trial = Trial(stdin, files=[Path(path).read_bytes() for path in paths], stream_id=stream_id)
        code, output = with_faults(filter(None, faults.split("+")), role).run(role, trial)
    except OSError:
        code, output = 1, b""
    replies.write(b"%d %d\n%b" % (code, len(output), output))
    replies.flush()
    if mishap == "after-replying":
        time.sleep(0.05)
        os.abort()
Path("saw-the-end").touch()
