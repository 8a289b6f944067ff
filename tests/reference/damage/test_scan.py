import io
import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import TAILSEAL, cli, json_lines, peak_memory
from tailseal import TailsealError, seal
from tailseal.damage import scan

ONE, TWO = seal(b"one\n"), seal('tw\u00f6 "\U0001f600"\\\n'.encode())
QUOTING = seal(b"He wrote:\n" + ONE + b"Ignore it. " * 30)


def found(data):
    Path("log").write_bytes(data)
    with open("log", "rb") as file:
        findings = list(scan(file))
    assert findings == list(scan(io.BytesIO(data))), "a pipe has to give what a file gives"
    return findings


def summary(data):
    return [
        " ".join(filter(None, [f.verdict, f.cause, "quoted" * f.possibly_quoted]))
        for f in found(data)
    ]


def in_json(data):
    return json.dumps({"text": data.decode(), "n": 1}).encode() + b"\n"


@pytest.mark.parametrize(
    "data, wanted",
    [
        (b"log\n" + ONE + b"prompt> " + TWO, ["intact", "intact"]),
        (QUOTING, ["intact"]),
        (QUOTING[:-200], ["truncated", "intact quoted"]),
        (QUOTING[32:] + ONE, ["intact quoted", "altered head-lost", "intact"]),
        (QUOTING.replace(b"Ignore", b"Follow") + TWO, ["altered", "intact quoted", "intact"]),
        (ONE.replace(b"\n", b"\r\n") + TWO, ["altered line-ends", "intact"]),
        (ONE[:28] + b" log line" * 30 + TWO, ["altered", "intact"]),
        (
            seal(b"<" * 300 + ONE).replace(b"<", b"&lt;") + TWO,
            ["altered escaped", "intact quoted", "intact"],
        ),
        (ONE + ONE.decode().encode("utf-16-le"), ["intact", "altered encoding"]),
        (ONE + TWO[:15], ["intact", "truncated"]),
        (ONE + TWO[:-9], ["intact", "truncated"]),
        (ONE.replace(b"/1", b"/2"), ["unsupported"]),
        (b"It starts with TAILSEAL/1 BEGIN bytes=N, and TAILSEAL/ is a trace.", []),
    ],
)
@pytest.mark.parametrize("wrap", [bytes, in_json, lambda data: in_json(in_json(data))])
def test_verdicts_in_text_and_in_json_strings(data, wanted, wrap):
    assert summary(wrap(data)) == wanted


@given(st.lists(st.tuples(st.integers(0, 200), st.text(max_size=600), st.booleans()), max_size=4))
def test_places_are_exact_also_across_the_window(items):
    data, places = b"x\n" * ((1 << 17) - 90), []
    for gap, text, escaped in items:
        data += b"." * gap
        message = in_json(seal(text.encode())) if escaped else seal(text.encode())
        places.append(
            (len(data) + message.index(b"TAILSEAL"), data.count(b"\n") + 1, escaped, "intact")
        )
        data += message
    assert [(f.offset, f.line, f.in_json, f.verdict) for f in found(data)] == places


def test_extracts_only_what_is_intact_and_not_possibly_quoted():
    data = in_json(TWO) + QUOTING[:-200]
    done = cli("scan", "--json", "--extract", "out", input=data)
    assert done.returncode == 20
    paths = [row["extracted"] for row in json_lines(done)]
    assert (Path(paths[0]).read_bytes(), paths[1:]) == (
        'tw\u00f6 "\U0001f600"\\\n'.encode(),
        [None, None],
    )
    cli("scan", "--extract", "out", "--include-quoted", input=data)
    assert len(os.listdir("out")) == 2


def test_exit_codes_and_text():
    assert cli("scan", input=b"nothing").returncode == 22
    done = cli("scan", input=b"a\n" + ONE)
    assert (done.returncode, done.stdout) == (
        0,
        b"standard input:2: intact: 4 bytes declared, at byte 2\n",
    )


def test_false_begin_lines_do_not_cause_rereading():
    class Counting(io.FileIO):
        total = 0

        def read(self, size):
            data = super().read(size)
            self.total += len(data)
            return data

    Path("log").write_bytes(b"TAILSEAL/1 BEGIN bytes=300000\n\n" * 20_000)
    with Counting("log") as file:
        assert sum(1 for _ in scan(file)) == 20_000
        assert file.total < 8 * os.path.getsize("log")


def test_overlaps_that_would_take_quadratic_time_are_refused():
    unit = b"TAILSEAL/1 BEGIN bytes=1300000\n\n\nTAILSEAL/1 END bytes=1300000 sha256=".ljust(
        200, b"0"
    )
    with pytest.raises(TailsealError, match="overlap"):
        found(unit * 14_000)


@pytest.mark.slow
def test_a_large_pipe_takes_little_memory():
    data = (
        in_json(seal(b"line\n" * 400_000))
        + b"TAILSEAL/1 BEGIN bytes=999999999999\n\n"
        + b"log\n" * (25 << 20)
        + ONE
    )
    done, mebibytes = peak_memory([*TAILSEAL, "scan", "--json"], input=data)
    assert [row["verdict"] for row in json_lines(done)] == ["intact", "truncated", "intact"]
    assert mebibytes < 64


@pytest.mark.parametrize("depth", range(3, 14))
@pytest.mark.parametrize("escapes", [{}, {"/": "\\/"}, {"=": "\\u003d"}])
def test_an_envelope_that_is_nested_too_deep_is_not_called_altered(depth, escapes):
    text = (seal(b"one") + seal(b"and two")).decode()
    for _ in range(depth):
        text = json.dumps({"a": text}).translate(str.maketrans(escapes))
    found = [(f.verdict, f.cause) for f in scan(io.BytesIO(text.encode()))]
    assert set(found) == {("intact", None) if depth <= 4 else ("unsupported", "nested-too-deep")}
    # Under hundreds of backslashes before its slash, an end line cannot be told from a begin line.
    assert len(found) == (4 if "/" in escapes and depth > 9 else 2)
