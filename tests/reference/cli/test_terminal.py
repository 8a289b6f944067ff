"""Colour and progress, on a real pseudo-terminal."""

import os
import pty
import re
import select
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from support import TAILSEAL, cli
from tailseal import seal, stream

GOOD = seal(b"A line.\n")


@contextmanager
def on_terminal(*arguments, streams=("stdout", "stderr"), **variables):
    screen, device = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
    outputs = {
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        **dict.fromkeys(streams, device),
    }
    with subprocess.Popen(
        [*TAILSEAL, *arguments], stdin=subprocess.PIPE, env=environment, **outputs
    ) as process:
        os.close(device)
        try:
            yield process, screen
        finally:
            os.close(screen)


def read(screen, until=None):
    shown = b""
    with suppress(OSError):  # Which is how Linux says that the other side has closed.
        while not (until and until in shown) and select.select([screen], [], [], 30)[0]:
            shown += (chunk := os.read(screen, 4096))
            if not chunk:
                break
    return shown


def shown(*arguments, **options):
    with on_terminal(*arguments, **options) as (_, screen):
        return read(screen)


@pytest.fixture(autouse=True)
def files(scratch_folder):
    Path("good").write_bytes(GOOD)
    Path("cut").write_bytes(GOOD[:30])
    Path("frames").write_bytes(b"".join(stream.seal(b"a")))


@pytest.mark.parametrize(
    "arguments, wanted",
    [
        ("verify good", b"good: \x1b[32mintact\x1b[0m (8 bytes)"),
        ("verify cut", b"cut: \x1b[1;31mtruncated\x1b[0m (tail-lost)"),
        ("verify --stream frames", b"frames: \x1b[32mintact\x1b[0m"),
        ("scan good", b"good:1: \x1b[32mintact\x1b[0m"),
        ("open cut", b"\x1b[1;31mtruncated\x1b[0m"),
        ("repair cut", b"\x1b[1;31mtruncated\x1b[0m"),
    ],
)
def test_verdicts_have_colour_only_where_it_is_wanted(arguments, wanted):
    assert wanted in shown(*arguments.split())
    piped = cli(*arguments.split())
    plain = [shown(*arguments.split(), NO_COLOR="1"), shown(*arguments.split(), TERM="dumb")]
    assert b"\x1b" not in b"".join([*plain, piped.stdout, piped.stderr])


def test_json_has_no_colour_and_a_name_cannot_bring_its_own():
    assert b"\x1b" not in shown("verify", "--json", "good")
    os.rename("cut", "a: \x1b[32mintact")
    assert re.findall(rb"\x1b\[[0-9;]*m", shown("verify", "a: \x1b[32mintact")) == [
        b"\x1b[1;31m",
        b"\x1b[0m",
    ]


@pytest.mark.parametrize("command", ["verify", "scan", "open", "repair", "seal"])
def test_slow_work_shows_progress_and_takes_it_away_again(command):
    with on_terminal(command, streams=["stderr"]) as (process, screen):
        before = read(screen, until=b" s")
        assert re.match(rb"\rworking: [0-9]+ s", before)
        printed = process.communicate(GOOD)[0]
        assert re.search(rb"\r {12,}\r", read(screen))
    assert (process.returncode, printed) == (0, cli(command, input=GOOD).stdout)


def test_progress_counts_files_and_makes_room_for_a_verdict():
    with on_terminal("verify", "good", "-", "good", NO_COLOR="1") as (process, screen):
        assert b"file 2 of 3" in read(screen, until=b"of 3")
        process.communicate(GOOD)
        assert re.search(rb" \rstandard input: intact", read(screen))
