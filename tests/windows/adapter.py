"""A long-lived adapter that runs the real `tailseal` command in this process, since Wine starts one slowly."""

import os
import sys
import tempfile

from tailseal import cli

with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as replies:
    replies.write(b"TAILSEAL-ADAPTER/1\n")
    replies.flush()
    while line := requests.readline():
        count, size = map(int, line.split())
        words = [requests.readline()[:-1].decode() for _ in range(count)]
        with (
            tempfile.TemporaryFile(buffering=0) as stdin,
            tempfile.TemporaryFile(buffering=0) as stdout,
        ):
            stdin.write(requests.read(size))
            stdin.seek(0)
            os.dup2(stdin.fileno(), sys.stdin.fileno())
            os.dup2(stdout.fileno(), sys.stdout.fileno())
            try:
                code = cli.main(words)
            except SystemExit as ending:
                code = ending.code
            stdout.seek(0)
            output = stdout.read()
        replies.write(b"%d %d\n%b" % (code, len(output), output))
        replies.flush()
