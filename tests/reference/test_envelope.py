import array
import io
import os
import pickle
import shutil
import sys
import threading
import time
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tailseal
from support import ROOT, conformance, ok, run
from tailseal_conformance import load_vectors
from tailseal_conformance._fuzz.envelope import inputs
from tailseal_conformance._table import body_of, verdict_of

GOOD = tailseal.seal(b"Do not publish.\n")


def in_pieces(data, cuts):
    reader = tailseal.Reader()
    for start, stop in pairwise([0, *sorted(cuts), len(data)]):
        reader.feed(data[start:stop])
    return reader.finish()


def test_every_vector_whole_and_byte_by_byte():
    vectors = load_vectors()
    assert len(vectors) >= 150
    for vector in vectors:
        report = tailseal.verify(vector.data)
        assert report.verdict == vector.expected["verdict"] == verdict_of(vector.data), vector.id
        step = 1 if len(vector.data) < 6000 else 4096
        assert in_pieces(vector.data, range(0, len(vector.data), step)) == report, vector.id
        if vector.body is not None:
            assert tailseal.unseal(vector.data) == vector.body


@settings(max_examples=3000)
@given(inputs(), st.lists(st.integers(0, 300), max_size=5))
@pytest.mark.slow
def test_agrees_with_the_plain_table_however_the_input_is_split(data, from_the_end):
    report = in_pieces(data, [max(len(data) - back, 0) for back in from_the_end])
    assert report == tailseal.verify(data)
    assert report.verdict == verdict_of(data)
    if report:
        assert tailseal.unseal(data) == body_of(data)


@given(st.binary())
def test_any_body_comes_back_and_every_cut_is_truncated(body):
    sealed = tailseal.seal(body)
    assert tailseal.unseal(sealed) == body
    assert {tailseal.verify(sealed[:at]).verdict for at in range(len(sealed) - 1)} == {"truncated"}


def test_the_error_carries_the_report():
    with pytest.raises(tailseal.NotIntactError) as caught:
        tailseal.unseal(GOOD[:33])
    error = pickle.loads(pickle.dumps(caught.value))
    assert str(error) == "truncated: 16 bytes declared, 6 received"
    assert error.report.verdict is tailseal.Verdict.TRUNCATED
    assert not error.report
    assert f"{error.report.verdict}" == "truncated"


@pytest.mark.parametrize(
    "call", [tailseal.seal, tailseal.verify, tailseal.unseal, tailseal.Reader().feed]
)
def test_text_is_refused_with_the_remedy(call):
    with pytest.raises(TypeError, match=r"text\.encode"):
        call("text")


def test_a_text_mode_file_is_refused_with_the_remedy(tmp_path):
    (tmp_path / "m").write_bytes(GOOD)
    with open(tmp_path / "m") as file, pytest.raises(TypeError, match="'rb'"):
        tailseal.verify_stream(file)
    with pytest.raises(TypeError, match="'wb'"):
        tailseal.seal_stream(io.BytesIO(b"x"), io.StringIO())


def test_the_length_counts_the_bytes_of_any_buffer():
    numbers = array.array("I", [1, 2, 3])
    assert tailseal.unseal(bytearray(tailseal.seal(numbers))) == numbers.tobytes()


@pytest.mark.parametrize("change, verdict", [(b"", "intact"), (b"x", "altered")])
def test_a_stream_long_enough_for_the_second_thread(change, verdict):
    body = os.urandom(1 << 20) * 13 + b"tail"
    sealed, opened = io.BytesIO(), io.BytesIO()
    tailseal.seal_stream(io.BytesIO(body), sealed)
    assert sealed.getvalue() == tailseal.seal(body)
    data = sealed.getvalue() + b" " * (3 << 20) + change
    assert tailseal.verify_stream(io.BytesIO(data)).verdict == verdict
    try:
        tailseal.unseal_stream(io.BytesIO(data), opened)
    except tailseal.NotIntactError:
        body = b""
    assert opened.getvalue() == body
    assert bool(body) == (verdict == "intact")


@pytest.mark.parametrize("buffering", [0, -1])
def test_a_read_error_or_a_pause_is_not_the_end(buffering):
    class Failing(io.BytesIO):
        def read(self, size):
            return super().read(size) or os.read(-1, 1)

    with pytest.raises(OSError, match="Bad file"):
        tailseal.verify_stream(Failing(GOOD))

    def write_with_pauses():
        for piece in (GOOD[:30], GOOD[30:], b"x"):
            time.sleep(0.05)
            os.write(writing, piece)
        os.close(writing)

    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    threading.Thread(target=write_with_pauses).start()
    with open(reading, "rb", buffering=buffering) as pipe:
        assert tailseal.verify_stream(pipe).verdict == "altered"


def test_a_full_non_blocking_pipe_is_waited_on():
    body, received = os.urandom(500_000), []
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with open(reading, "rb") as source:
        drain = threading.Timer(0.05, lambda: received.append(source.read()))
        drain.start()
        with open(writing, "wb", buffering=0) as sink:
            tailseal.seal_stream(io.BytesIO(body), sink)
        drain.join()
    assert received == [tailseal.seal(body)]


@pytest.mark.slow
def test_the_file_runs_alone(tmp_path):
    alone = [
        sys.executable,
        "-I",
        "-S",
        shutil.copy(ROOT / "reference/tailseal/envelope.py", tmp_path),
    ]
    ok(conformance("run", "--", *alone, "{}"))
    assert ok(run([*alone, "open"], ok(run([*alone, "seal"], b"a\r\n")))) == b"a\r\n"
    assert run([*alone, "absent"]).returncode == 1
    assert run([*alone, "a", "b"]).returncode == 2
