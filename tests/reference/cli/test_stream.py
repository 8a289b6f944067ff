"""The flag --stream, with real pipes and processes."""

import os
import select
import signal
import sys
from pathlib import Path

import pytest

from support import (
    TAILSEAL,
    cli,
    eventually,
    json_lines,
    limited,
    needs_posix,
    ok,
    one_line_error,
    peak_memory,
    start,
    validate,
)
from tailseal import seal, stream
from tailseal_conformance._recipes.frames import ID, ONE, OTHER_ID, THREE, TWO, WHOLE, frame
from tailseal_conformance._stream_table import frame_of, read_pipe


def next_output(process):
    assert select.select([process.stdout], [], [], 60)[0], "nothing came while the input was open"
    return os.read(process.stdout.fileno(), 1 << 16)


@needs_posix
def test_data_passes_through_both_commands_while_the_producer_runs():
    with (
        start("seal", "--stream", "--exec", "--", "cat", bufsize=0) as writer,
        start("open", "--stream", stdin=writer.stdout) as reader,
    ):
        for token in (b"Do not", b" publish."):
            writer.stdin.write(token)
            assert next_output(reader) == token
        writer.stdin.close()
        assert (writer.wait(), reader.wait(), reader.stderr.read()) == (0, 0, b"")


@pytest.mark.parametrize(
    "ending, words", [("exit 3", "sh exited with 3"), ("kill -9 $$", "ended by signal 9")]
)
@needs_posix
def test_a_producer_that_fails_gets_no_last_frame(ending, words):
    done = cli("seal", "--stream", "--exec", "--", "sh", "-c", f"printf 'Do not'; {ending}")
    one_line_error(done, words, "without a last frame")
    assert read_pipe(done.stdout)[:2] == ("truncated", b"Do not")


def test_a_producer_that_closes_its_output_and_fails_later():
    done = cli("seal", "--stream", "--exec", "--", "sh", "-c", "echo a; exec >&-; sleep 0.3; false")
    assert (done.returncode, read_pipe(done.stdout).verdict) == (1, "truncated")


@pytest.mark.parametrize("flags", [[], ["--stream"]])
@needs_posix
def test_a_failure_shows_also_where_sigchld_comes_ignored(flags):
    def ignore():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    done = cli("seal", *flags, "--exec", "--", "sh", "-c", "echo half; exit 3", preexec_fn=ignore)
    one_line_error(done, "exited with 3")
    assert read_pipe(done.stdout).verdict == "truncated"


def test_a_file_is_not_sealed_onto_its_own_end():
    Path("log").write_bytes(b"text")
    with open("log", "ab") as output:
        done = cli("seal", "--stream", "log", stdout=output, preexec_fn=limited(FSIZE=10_000))
    one_line_error(done, "also the output")
    ok(cli("seal", "--stream", "log", "-o", "log"))
    assert read_pipe(Path("log").read_bytes())[:2] == ("intact", b"text")


def test_join_points_a_whole_stream_to_open():
    done = cli("join", "--stream", "-", input=ONE + TWO + THREE)
    assert (done.returncode, b"open --stream" in done.stderr) == (20, True)


def test_a_producer_that_cannot_start():
    done = cli("seal", "--stream", "--exec", "--", "./absent")
    one_line_error(done, "./absent")
    assert done.stdout == b""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@needs_posix
def test_a_signal_ends_the_producer_and_leaves_no_last_frame(number):
    def as_in_a_terminal():
        """A shell starts its background jobs with SIGINT ignored, and so it might have this test."""
        signal.signal(number, signal.SIG_DFL)

    command = ["seal", "--stream", "--exec", "--", "sh", "-c", "echo $$; exec sleep 600"]
    with start(*command, preexec_fn=as_in_a_terminal) as writer:
        producer = int(frame_of(next_output(writer)).data)
        writer.send_signal(number)
        assert (writer.stdout.read(), writer.wait() != 0) == (b"", True)
    with pytest.raises(ProcessLookupError):
        eventually(lambda: os.kill(producer, 0))


def test_text_cannot_be_tidied_as_it_arrives():
    assert cli("seal", "--stream", "--text").returncode == 2


def test_open_keeps_what_was_proved_and_says_what_is_missing():
    done = cli("open", "--stream", input=ONE + THREE)
    assert (done.returncode, done.stdout) == (20, b"one\n")
    assert b"missing: frame 2\n" in done.stderr


@pytest.mark.parametrize("command", ["open", "join"])
def test_an_output_file_is_replaced_only_by_a_whole_stream(command):
    Path("out").write_bytes(b"earlier")
    assert cli(command, "--stream", "-", "-o", "out", input=ONE).returncode == 20
    assert (os.listdir(), Path("out").read_bytes()) == (["out"], b"earlier")
    ok(cli(command, "--stream", "-", "-o", "out", input=frame(1, b"all", last=True)))
    assert Path("out").read_bytes() == b"all"


def test_a_plain_envelope_is_pointed_away_from_the_flag():
    done = cli("verify", "--stream", input=seal(b"plain"))
    assert (done.returncode, b"leave out --stream" in done.stdout) == (21, True)


@pytest.mark.parametrize(
    "data, words",
    [
        ((ONE + TWO).replace(b"\n", b"\r\n"), b"line ends were rewritten"),
        (ONE + TWO.replace(b"\n", b"\r"), b"line ends were rewritten"),
        ((ONE + TWO).decode().encode("utf-16"), b"saved as UTF-16"),
    ],
)
def test_a_change_to_every_frame_is_named(data, words):
    done = cli("open", "--stream", input=data)
    assert (done.returncode, words in done.stderr) == (21, True)
    assert (b"What was proved is right" in done.stderr) == bool(done.stdout)


def test_verify_reports_on_each_file():
    Path("whole").write_bytes(ONE + TWO + THREE)
    Path("gap").write_bytes(ONE + frame(4, b""))
    Path("other").write_bytes(ONE + frame(2, b"", id=OTHER_ID))
    done = cli("verify", "--stream", "--json", "whole", "gap", "other", "absent")
    whole, gap, other, absent = lines = json_lines(done)
    for line in lines:
        validate(line, "verify-stream")
    assert (whole["verdict"], whole["id"], whole["released_bytes"]) == ("intact", ID, len(WHOLE))
    assert (gap["missing"], other["cause"]) == ([[2, 3], [5, None]], "other-id")
    assert (absent["verdict"], done.returncode) == (None, 1)
    quiet = cli("verify", "--stream", "-q", "whole", "gap")
    assert (quiet.returncode, quiet.stdout) == (20, b"")


@pytest.mark.parametrize("command", ["open", "verify"])
def test_a_frame_past_the_limit_is_no_verdict(command):
    one_line_error(cli(command, "--stream", input=frame(1, bytes(17 << 20))), "16,777,216 bytes")


def test_join_names_each_message_that_it_does_not_take():
    Path("in").mkdir()
    messages = [frame(1, b"old", id=OTHER_ID), THREE, TWO[:-9], ONE, TWO]
    for number, message in enumerate(messages):
        Path("in", str(number)).write_bytes(message)
    done = cli("join", "--stream", "--id", ID, "in")
    assert ok(done) == WHOLE
    assert [b"not taken" in line for line in done.stderr.splitlines()] == [True, True]


def test_join_takes_more_files_out_of_order_than_it_can_hold():
    data = os.urandom(20 << 20)
    Path("in").mkdir()
    for number, one in enumerate(stream.seal(data)):
        Path("in", str(99 - number)).write_bytes(one)
    done = cli("join", "--stream", "in")
    assert (ok(done) == data, done.stderr) == (True, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="the figure is for Linux")
@pytest.mark.parametrize("command", ["seal", "open"])
@pytest.mark.slow
def test_memory_does_not_grow_with_the_stream(command):
    with open("in", "wb") as file:
        file.writelines(stream.seal(bytes(1 << 20) for _ in range(100)))
    done, mebibytes = peak_memory([*TAILSEAL, command, "--stream", "in", "-o", "out"])
    assert (done.returncode, mebibytes < 40) == (0, True)
