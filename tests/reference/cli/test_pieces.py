"""What the plain commands say of one part, one frame, a stream and a fragment."""

from pathlib import Path

import pytest

from support import cli, json_lines, ok, validate
from tailseal import seal, stream, unseal
from tailseal.parts import split

FRAMES = list(stream.seal([b"Do not ", b"publish.\n"]))
LARGE = list(stream.seal([b"x" * 300_000, b"y"]))
CUT = seal(b"Do not publish.\n")[:33]


@pytest.mark.parametrize("frame", [FRAMES[0], LARGE[0], b" " * 200_000 + LARGE[0]], ids=len)
def test_verify_and_open_say_that_a_frame_is_not_the_whole(frame):
    Path("frame").write_bytes(frame)
    for done in (cli("verify", "frame"), cli("verify", input=frame)):
        assert b"intact" in ok(done)
        assert b"but only frame 1 of stream " in done.stdout
    opened = cli("open", input=frame)
    assert ok(opened) == unseal(frame)
    assert b"is only frame 1 of stream " in opened.stderr


def test_verify_says_that_a_part_is_not_the_whole():
    parts = split(b"A line.\n" * 200, 700)
    assert f"but only part 2 of {len(parts)};".encode() in ok(cli("verify", input=parts[1]))


def test_the_piece_is_in_the_json():
    inputs = [split(b"a", 700)[0], FRAMES[0], FRAMES[2], seal(b"TAILSEAL-PART/1 is a header.")]
    for number, data in enumerate([*inputs, FRAMES[0][:-9]]):
        Path(str(number)).write_bytes(data)
    lines = json_lines(cli("verify", "--json", *range(5)))
    for line in lines:
        validate(line, "verify")
    assert [line["piece"] and list(line["piece"].values())[:3] for line in lines] == [
        ["part", 1, 1],
        ["frame", 1, None],
        ["frame", 3, 3],
        None,
        None,
    ]


def test_a_header_that_is_only_quoted_makes_no_piece():
    for body in (FRAMES[0], b"See: " + unseal(FRAMES[0])):
        assert ok(cli("verify", input=seal(body))).endswith(b" bytes)\n")


@pytest.mark.parametrize("command", ["verify", "open", "repair"])
def test_a_plain_command_keeps_its_verdict_on_a_stream_and_points_to_the_flag(command):
    done = cli(command, input=b"".join(FRAMES))
    assert done.returncode == 21
    assert b"--stream" in done.stdout + done.stderr
    assert b"resend" not in done.stdout + done.stderr


def test_it_points_to_the_flag_where_the_stream_is_too_large_to_diagnose():
    Path("large").write_bytes(b"".join(stream.seal(bytes(70 << 20))))
    done = cli("verify", "large")
    assert (done.returncode, b"--stream" in done.stdout) == (21, True)


def test_plain_join_points_to_the_flag():
    done = cli("join", "-", input=FRAMES[0])
    assert (done.returncode, b"join --stream" in done.stderr) == (21, True)


@pytest.mark.parametrize(
    "arguments",
    [
        ["seal"],
        ["seal", "--text"],
        ["seal", "--stream"],
        ["seal", "--exec", "--", "cat"],
        ["split", "--max-bytes", 700, "-o", "parts"],
    ],
    ids=lambda words: " ".join(map(str, words[:2])),
)
@pytest.mark.parametrize("setting", ["ignore", "error"])
def test_a_fragment_is_sealed_with_one_line_of_warning(arguments, setting, monkeypatch):
    monkeypatch.setenv("PYTHONWARNINGS", setting)
    done = cli(*arguments, input=CUT)
    assert ok(done)
    (warning,) = [line for line in done.stderr.splitlines() if b"--text" not in line]
    assert warning.startswith(b"tailseal: warning: the text being sealed holds an envelope that is")
    assert cli(*arguments, input=seal(b"Whole.\n")).stderr == b""
