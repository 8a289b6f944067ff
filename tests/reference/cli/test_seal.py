import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import cli, eventually, is_running, needs_posix, ok, one_line_error, start
from tailseal import seal
from tailseal._support.tidy import tidy

UNTIDY = "cafe\u0301  \r\nnext\t\rlast"


def test_plain_seal_changes_no_byte():
    assert ok(cli("seal", input=UNTIDY.encode("utf-16"))) == seal(UNTIDY.encode("utf-16"))


@pytest.mark.parametrize(
    "encoding, first",
    [
        ("utf-8", ""),
        ("utf-8-sig", "removed a byte order mark, "),
        ("utf-16", "converted UTF-16 to UTF-8, "),
    ],
)
def test_text_canonicalises_and_says_what_it_changed(encoding, first):
    done = cli("seal", "--text", input=UNTIDY.encode(encoding))
    assert done.stdout == seal("caf\u00e9\nnext\nlast\n".encode())
    assert done.stderr.decode() == (
        f"tailseal: --text {first}normalised to NFC, converted 2 line ends to LF, "
        "removed trailing spaces from 2 lines, added a final newline\n"
    )


@given(st.text("a \t\r\ne\u0301\u00e9\ufeff"))
def test_tidy_text_needs_no_more_tidying(text):
    once, _ = tidy(text.encode(), "input")
    assert tidy(once, "input") == (once, [])


@pytest.mark.parametrize(
    "data, cause",
    [
        (b"caf\xe9", "not valid UTF-8"),
        (b"a\0b", "NUL"),
        (b"PK\x03\x04", "binary"),
        ("\u0301\u0316".encode() * 99, "combining"),
    ],
)
def test_text_refuses_what_is_not_text(data, cause):
    one_line_error(cli("seal", "--text", "-o", "out", input=data), cause, "without --text")
    assert os.listdir() == []


@needs_posix
def test_exec_seals_the_output_of_a_command_that_succeeds():
    assert ok(
        cli("seal", "--exec", "--", "sh", "-c", "cat; echo $0", "--text", input=b"a")
    ) == seal(b"a--text\n")


@pytest.mark.parametrize("ending, cause", [("exit 3", "exited with 3"), ("kill -9 $$", "signal 9")])
@needs_posix
def test_exec_seals_nothing_of_a_command_that_dies(ending, cause):
    done = cli("seal", "-o", "out", "--exec", "--", "sh", "-c", f"echo half; {ending}")
    one_line_error(done, cause, "nothing was sealed")
    assert os.listdir() == []


def test_exec_of_a_missing_program():
    one_line_error(cli("seal", "--exec", "--", "no-such-program"), "no-such-program: No such file")


@pytest.mark.parametrize("options", [[], ["--stream"]], ids=["envelope", "stream"])
@pytest.mark.parametrize("ending", [signal.SIGTERM, 9])
@pytest.mark.skipif(sys.platform != "linux", reason="a child's own children are found in /proc")
@needs_posix
def test_ending_seal_ends_its_command_and_what_that_started(options, ending):
    script = "sleep 300 & echo $$ $! > new; mv new pids; wait"
    with start("seal", *options, "--exec", "--", "sh", "-c", script) as sealing:
        eventually(Path("pids").exists)
        sealing.send_signal(ending)
        sealing.wait(30)
        eventually(lambda: not any(map(is_running, Path("pids").read_text().split())))


@pytest.mark.parametrize("ending", [signal.SIGTERM, 9])
@pytest.mark.skipif(sys.platform != "linux", reason="a child's own children are found in /proc")
@needs_posix
def test_a_command_ends_with_us_though_we_never_learned_its_id(ending):
    """A busy machine can hold us up inside Popen, long after the child has started."""
    program = """if True:
        import subprocess, time
        from tailseal.__main__ import main
        start = subprocess.Popen.__init__
        def slowly(self, command, **options):
            start(self, command, **options)
            time.sleep(300 * (command[0] == "sh"))
        subprocess.Popen.__init__ = slowly
        main()"""
    script = "sleep 300 & echo $$ $! > new; mv new pids; wait"
    command = [sys.executable, "-c", program, "seal", "--exec", "--", "sh", "-c", script]
    with subprocess.Popen(command) as sealing:
        eventually(Path("pids").exists)
        sealing.send_signal(ending)
    eventually(lambda: not any(map(is_running, Path("pids").read_text().split())))
