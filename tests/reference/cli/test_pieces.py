"""What the plain commands say of one part, one frame, a stream and a fragment."""

import io
import json
import os
import pickle
import shutil
import sys
from pathlib import Path

import pytest

import tailseal
from support import (
    TAILSEAL,
    cli,
    git,
    json_lines,
    needs_posix,
    ok,
    one_line_error,
    peak_memory,
    validate,
)
from tailseal import envelope, seal, stream
from tailseal.parts import Whole, seal_part, split
from tailseal.pieces import claimed_piece
from tailseal_conformance import load_vectors
from tailseal_conformance._catalog import decode_bytes

TEXT = b"Do not publish.\n" * 60
FRAMES = list(stream.seal([b"Do not ", b"publish.\n"]))
LARGE = list(stream.seal([b"x" * 300_000, b"y"]))
PARTS = split(TEXT, 700)
CUT = seal(b"Do not publish.\n")[:33]
MESSAGES = {"parts": (PARTS, TEXT), "frames": (FRAMES, b"Do not publish.\n")}


class Trickle(io.BytesIO):
    def read(self, size):
        return super().read(3)


def write_pieces(pieces):
    os.mkdir("in")
    for number, piece in enumerate(pieces):
        Path(f"in/{number}").write_bytes(piece)


@pytest.mark.parametrize("frame", [FRAMES[0], LARGE[0], b" " * 2_000_000 + LARGE[0]], ids=len)
def test_verify_and_open_say_that_a_frame_is_not_the_whole(frame):
    Path("frame").write_bytes(frame)
    for done in (cli("verify", "frame"), cli("open", input=frame), cli("scan", "frame")):
        assert done.returncode == 20
        assert b"missing: frames 2 onwards of stream " in done.stdout + done.stderr
        assert b"x" * 9 not in done.stdout
    assert cli("verify", "-q", "frame").returncode == 20


@pytest.mark.parametrize("piece", [FRAMES[0], PARTS[1]], ids=["frame", "part"])
def test_the_envelopes_own_verdict_is_there_on_request(piece):
    assert b"intact" in ok(cli("verify", "--envelope", input=piece))
    assert b"intact" in ok(cli("scan", "--envelope", input=piece))
    assert ok(cli("open", "--envelope", input=piece)) == envelope.unseal(piece)
    assert ok(cli("repair", input=piece)) == piece
    assert cli("verify", "--envelope", input=piece + piece).returncode == 21


@pytest.mark.parametrize("kind", MESSAGES)
@pytest.mark.parametrize("is_one_file", [True, False])
def test_a_whole_group_is_intact_and_one_that_lacks_a_piece_is_truncated(kind, is_one_file):
    pieces, whole = MESSAGES[kind]
    given = [pieces[2], pieces[0], pieces[1], pieces[0]]
    write_pieces([b"".join(given)] if is_one_file else given)
    assert ok(cli("open", "in")) == whole
    assert ok(cli("verify", "in")).count(b"intact (") == 1
    (found,) = json_lines(cli("scan", "in", "--json", "--extract", "out"))
    assert (found["verdict"], Path(found["extracted"]).read_bytes()) == ("intact", whole)

    shutil.rmtree("in")
    del given[2]
    write_pieces([b"".join(given)] if is_one_file else given)
    for command in (["verify"], ["scan", "--extract", "none"]):
        done = cli(*command, "--json", "in")
        rows = json_lines(done)
        assert {(row["verdict"], str(row["missing"])) for row in rows} == {
            ("truncated", "[[2, 2]]")
        }
        assert (done.returncode, os.path.exists("none")) == (20, False)
    for row in json_lines(cli("verify", "--json", "in")):
        validate(row, "verify")
    done = cli("open", "in", "-o", "none")
    assert (done.returncode, os.path.exists("none")) == (20, False)


@pytest.mark.parametrize("kind", MESSAGES)
def test_the_package_judges_the_whole(kind):
    pieces, whole = MESSAGES[kind]
    data = envelope.BOM + b"\n" + b"".join(pieces[::-1])
    assert tailseal.unseal(data) == tailseal.unseal_text(data.decode()).encode() == whole
    assert tailseal.unseal_stream(Trickle(data), sink := io.BytesIO()) == tailseal.verify(data)
    assert sink.getvalue() == whole
    for report in (
        tailseal.verify_text(pieces[2].decode()),
        tailseal.verify_stream(Trickle(pieces[2])),
    ):
        assert (report.verdict, report.missing) == ("truncated", ((1, 2),))
        assert pickle.loads(pickle.dumps(report)).to_dict()["missing"] == [[1, 2]]
    with pytest.raises(tailseal.NotIntactError, match="1 to 2"):
        tailseal.unseal_text(pieces[2].decode())


def test_a_stream_gets_the_verdict_that_its_spec_gives():
    vectors = [json.loads(vector.data) | vector.expected for vector in load_vectors("stream")]
    inputs = [(decode_bytes(one["input"]), one["verdict"]) for one in vectors if "input" in one]
    streams = [(data, verdict) for data, verdict in inputs if claimed_piece(data)]
    assert len(streams) > 80
    for data, verdict in streams:
        if claimed_piece(data).kind == "frame":
            assert tailseal.verify(data).verdict == verdict, data[:400]


def test_no_cut_of_a_message_in_pieces_is_intact():
    for pieces, _ in MESSAGES.values():
        data = b"".join(pieces)[:-1]
        assert {tailseal.verify(data[:size]).verdict for size in range(len(data))} == {"truncated"}


def test_parts_that_are_not_the_whole_that_they_name_are_altered():
    lying = seal_part(1, Whole(1, 3, "0" * 64), b"abc")
    assert (tailseal.verify(lying).verdict, cli("open", input=lying).stdout) == ("altered", b"")


def test_each_message_among_the_files_gets_its_verdict_but_only_one_is_opened():
    write_pieces([PARTS[0], FRAMES[0], seal(b"plain"), *PARTS[1:]])
    done = cli("verify", "--json", "in")
    verdicts = [row["verdict"] for row in json_lines(done)]
    assert (done.returncode, verdicts) == (
        20,
        ["intact", "truncated", "intact", "intact", "intact"],
    )
    os.unlink("in/1")
    done = cli("open", "in")
    one_line_error(done, "different messages", code=21)
    assert done.stdout == b""
    assert cli("verify", input=b"".join([*FRAMES, *PARTS])).returncode == 21


def test_join_refuses_two_streams_unless_one_is_chosen():
    for newer in (LARGE[0], LARGE[0][:200], b"".join(LARGE)):
        write_pieces([*FRAMES, newer])
        done = cli("join", "--stream", "in")
        one_line_error(done, "choose one with --id", code=21)
        assert done.stdout == b""
        chosen = cli("join", "--stream", "in", "--id", claimed_piece(FRAMES[0]).id)
        assert ok(chosen) == b"Do not publish.\n"
        shutil.rmtree("in")


@needs_posix
def test_before_a_commit_each_file_is_judged_alone_as_it_is_staged():
    git("init", "-q", cwd=".")
    git("config", "core.autocrlf", "input", cwd=".")
    write_pieces([PARTS[0], b"".join(FRAMES), seal(b"one\r\ntwo\r\n"), *FRAMES])
    git("add", ".", cwd=".")
    Path("in/0").write_bytes(b"changed since")
    rows = json_lines(cli("verify", "--staged", "--json", *range(6), cwd="in"))
    assert [row["verdict"] for row in rows] == ["intact", "intact", "altered", *["truncated"] * 3]
    Path("new").write_bytes(seal(b"x"))
    one_line_error(cli("verify", "--staged", "new"), "git cannot show what is staged")


def test_the_piece_is_in_the_json():
    inputs = [split(b"a", 700)[0], FRAMES[0], FRAMES[2], seal(b"TAILSEAL-PART/1 is a header.")]
    for number, data in enumerate([*inputs, FRAMES[0][:-9]]):
        Path(str(number)).write_bytes(data)
    for options in ([], ["--envelope"]):
        lines = json_lines(cli("verify", "--json", *options, *range(5)))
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
    for body in (FRAMES[0], b"See: " + envelope.unseal(FRAMES[0])):
        assert ok(cli("verify", input=seal(body))).endswith(b" bytes)\n")


def test_repair_points_out_that_a_stream_needs_none():
    done = cli("repair", input=b"".join(FRAMES))
    assert (done.returncode, b"frame of a stream" in done.stderr) == (21, True)
    assert b"resend" not in done.stderr


@pytest.mark.slow
def test_a_large_stream_and_a_large_part_take_little_memory():
    for pieces in (stream.seal(bytes(70 << 20)), split(bytes(70 << 20), 80 << 20)):
        done, mebibytes = peak_memory([*TAILSEAL, "verify"], input=b"".join(pieces))
        assert (done.returncode, mebibytes < 50) == (0, True)


def test_plain_join_points_to_the_flag():
    done = cli("join", "-", input=FRAMES[0])
    assert (done.returncode, b"join --stream" in done.stderr) == (21, True)


@pytest.mark.parametrize(
    "arguments",
    [
        ["seal"],
        ["seal", "--text"],
        ["seal", "--stream"],
        [
            "seal",
            "--exec",
            "--",
            sys.executable,
            "-c",
            "import os, sys; os.write(1, sys.stdin.buffer.read())",
        ],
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


@pytest.mark.parametrize("header", [b"TAILSEAL-STREAM/2 id=5b number=1", b"TAILSEAL-PART/10 n=1"])
def test_a_piece_of_another_version_is_unsupported(header):
    piece = envelope.seal(header + b"\n\nabc")
    for command in ("verify", "open", "scan"):
        done = cli(command, input=piece)
        assert (done.returncode, b"another version" in done.stdout + done.stderr) == (23, True)
    assert tailseal.verify(piece).verdict == "unsupported"
    ok(cli("verify", "--envelope", input=piece))


@pytest.mark.parametrize("kind", MESSAGES)
def test_pieces_whose_line_ends_were_rewritten_get_that_cause(kind):
    done = cli("verify", "--json", input=b"".join(MESSAGES[kind][0]).replace(b"\n", b"\r\n"))
    assert json_lines(done)[0]["cause"] == "line-ends"


@pytest.mark.parametrize("kind", MESSAGES)
def test_scan_extracts_no_whole_that_needs_a_quoted_piece(kind):
    (first, *others), text = MESSAGES[kind]
    quoting = envelope.seal(b"Withdrawn:\n" + b"".join(others) + b"bye " * 30)[:-120]
    found = json_lines(cli("scan", "--json", "--extract", "x", input=first + quoting))[0]
    assert (found["possibly_quoted"], found["extracted"]) == (True, None)
    log = b"".join([first, *others, quoting])
    found = json_lines(cli("scan", "--json", "--extract", "x", input=log))[0]
    assert Path(found["extracted"]).read_bytes() == text


@pytest.mark.parametrize(
    "cut", [b"TAILSEAL", b"TAILSEAL/", b"TAILSEAL/1", b"TAILSEAL/1 \n", b"TAILSEAL\nlog\n"]
)
def test_scan_finds_a_message_that_was_cut_right_after_the_formats_name(cut):
    assert cli("scan", input=seal(TEXT) + cut).returncode == 20
