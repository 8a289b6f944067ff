"""Failures around the job: each gives one line, and leaves no partial file."""

import os
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from support import IS_WINDOWS, cli, eventually, limited, needs_posix, ok, one_line_error, start
from tailseal import seal

BODY = b"a line\n" * 50_000
WRITERS = ["seal", "open", "repair"]


@pytest.fixture(autouse=True)
def message(scratch_folder):
    Path("in").write_bytes(seal(BODY))


@pytest.mark.parametrize("command", [*WRITERS, "scan", "join"])
def test_an_input_that_cannot_be_read(command):
    one_line_error(cli(command, "absent"), "absent: No such file")
    if command not in ("join", "open", "scan", "verify"):  # Those take a folder.
        one_line_error(cli(command, "."), ".: Is a directory")


@pytest.mark.parametrize("command", WRITERS)
def test_a_full_disk_keeps_the_old_output(command):
    Path("out").write_bytes(b"old")
    one_line_error(
        cli(command, "in", "-o", "out", preexec_fn=limited(FSIZE=1000)), "out: File too large"
    )
    assert sorted(os.listdir()) == ["in", "out"]
    assert Path("out").read_bytes() == b"old"


@pytest.mark.parametrize("command", [*WRITERS, "verify", "scan"])
def test_a_closed_pipe(command):
    reading, writing = os.pipe()
    os.close(reading)
    one_line_error(cli(command, "in", stdout=writing), "Broken pipe")
    os.close(writing)


@needs_posix
def test_a_closed_standard_input():
    one_line_error(cli("verify", preexec_fn=lambda: os.close(0)), "standard input: is closed")


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("command", ["seal", "open"])
@needs_posix
def test_an_interrupt(command, sign):
    with start(
        command, "-o", "out", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        process.stdin.write(seal(BODY)[:-9])
        process.stdin.flush()
        eventually(lambda: len(os.listdir()) == 2)
        process.send_signal(sign)
        assert (process.wait(), process.stderr.read()) == (130, b"tailseal: interrupted\n")
    assert os.listdir() == ["in"]


def test_output_onto_the_input_loses_nothing():
    os.chmod("in", 0o640)
    for command, wanted in [("open", BODY), ("seal", seal(BODY)), ("repair", seal(BODY))]:
        ok(cli(command, "in", "-o", "in"))
        assert Path("in").read_bytes() == wanted
    assert IS_WINDOWS or stat.S_IMODE(os.stat("in").st_mode) == 0o640
    Path("in").write_bytes(b"Keep this.\n" + seal(BODY))
    assert cli("open", "in", "-o", "in").returncode == 21
    one_line_error(cli("repair", "in", "-o", "in"), "would lose the text")
    assert (os.listdir(), Path("in").read_bytes()) == (["in"], b"Keep this.\n" + seal(BODY))


@needs_posix
def test_output_goes_through_a_link_and_into_a_named_pipe():
    os.symlink("target", "link")
    ok(cli("open", "in", "-o", "link"))
    assert (os.path.islink("link"), Path("target").read_bytes()) == (True, BODY)
    os.mkfifo("pipe")
    with start("open", "in", "-o", "pipe", stdin=subprocess.DEVNULL):
        assert Path("pipe").read_bytes() == BODY


@pytest.mark.parametrize("target, cause", [("absent/out", "No such file"), (".", "Is a directory")])
def test_an_output_that_cannot_be_written(target, cause):
    one_line_error(cli("open", "in", "-o", target), f"{target}: {cause}")


@pytest.mark.parametrize(
    "words", ["", "nonsense", "verify --js", "seal --exec", "split --max-bytes 4k -o d"]
)
def test_wrong_usage_exits_2(words):
    done = cli(*words.split())
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"--help" in done.stderr


@needs_posix
def test_output_to_a_descriptor_keeps_what_its_file_holds():
    Path("log").write_bytes(b"keep\n")
    with open("log", "ab") as log:
        assert cli("open", "in", "-o", "/dev/stderr", stderr=log).returncode == 0
    assert Path("log").read_bytes() == b"keep\n" + BODY
