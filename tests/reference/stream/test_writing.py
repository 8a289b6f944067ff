"""The writers, judged by the suite's own model of a reader."""

import http.client
import io
import os
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tailseal import TailsealError, TextError, seal_stream, stream
from tailseal_conformance._stream_table import envelopes_in, frame_of, read_pipe

MIB = 1 << 20


def data_of(frames):
    return [frame_of(one).data for one in frames]


@given(st.lists(st.binary(max_size=8), max_size=8))
def test_any_pieces_make_a_whole_stream(pieces):
    assert read_pipe(b"".join(stream.seal(pieces)))[:2] == ("intact", b"".join(pieces))


@given(st.text(max_size=12), st.integers(1, 5))
def test_text_that_comes_in_cut_characters_travels_in_whole_ones(text, size):
    data = text.encode()
    frames = stream.seal_text(data[at : at + size] for at in range(0, len(data), size))
    assert "".join(frame_of(one.encode()).data.decode() for one in frames) == text


@pytest.mark.parametrize("lead", range(4))
def test_a_large_piece_is_cut_at_the_limit_between_characters(lead):
    text = "a" * lead + "\U0001f600" * (MIB // 2)
    pieces = data_of(stream.seal(text))
    assert MIB - 4 < max(map(len, pieces)) <= MIB
    assert "".join(piece.decode() for piece in pieces) == text


def test_only_the_start_of_a_character_waits():
    framer = stream.Framer()
    assert data_of(framer.add(b"a\xe2\x82")) == [b"a"]
    assert data_of([framer.heartbeat()]) == [b""]
    assert data_of(framer.add(b"\xac")) == ["\u20ac".encode()]
    assert data_of(framer.add(b"\xff\xe2")) == [b"\xff\xe2"]
    assert framer.add(b"\xe2") == framer.add(b"") == []
    assert data_of([framer.finish()]) == [b"\xe2"]


def test_each_stream_has_an_id_of_its_own():
    assert len({stream.Framer().id for _ in range(100)}) == 100


def test_a_clean_exit_finishes_the_stream():
    sink = io.BytesIO()
    with stream.Writer(sink) as writer:
        writer.write("Do not ")
        writer.heartbeat()
        writer.write(b"publish.")
    assert read_pipe(sink.getvalue())[:2] == ("intact", b"Do not publish.")
    assert {frame_of(one).id for one in envelopes_in(sink.getvalue())[0]} == {writer.id}


@pytest.mark.parametrize("kind", [RuntimeError, KeyboardInterrupt, SystemExit, GeneratorExit])
def test_any_other_exit_leaves_it_unfinished_for_good(kind):
    sink = io.BytesIO()
    with pytest.raises(kind), stream.Writer(sink) as writer:
        writer.write("Do not ")
        raise kind
    with pytest.raises(TailsealError, match="has ended"):
        writer.finish()
    assert read_pipe(sink.getvalue())[:2] == ("truncated", b"Do not ")


@pytest.mark.parametrize("end, verdict", [("abort", "truncated"), ("finish", "intact")])
def test_a_writer_can_be_ended_inside_its_block(end, verdict):
    frames = []
    with stream.Writer(frames.append) as writer:
        writer.write("a")
        getattr(writer, end)()
        with pytest.raises(TailsealError, match="has ended"):
            writer.write("b")
    assert read_pipe(b"".join(frames))[:2] == (verdict, b"a")


def test_a_frame_that_the_sink_dropped_shows_even_if_the_error_is_swallowed():
    frames = []

    def send(frame):
        if b"lost" in frame:
            raise ConnectionError
        frames.append(frame)

    with stream.Writer(send) as writer, pytest.raises(ConnectionError):
        writer.write("lost")
    assert read_pipe(b"".join(frames)) == ("truncated", b"", [[1, 1]])


def test_a_producer_that_raises_gets_no_last_frame():
    def tokens():
        yield "Do not "
        raise TimeoutError

    frames = []
    with pytest.raises(TimeoutError):
        frames.extend(stream.seal(tokens()))
    assert read_pipe(b"".join(frames))[:2] == ("truncated", b"Do not ")


def test_a_buffered_file_is_flushed_and_a_socket_is_a_sink():
    out, into = os.pipe()
    os.set_blocking(out, False)
    with open(into, "wb") as sink, open(out, "rb", buffering=0) as source:
        stream.Writer(sink).write("now")
        assert frame_of(source.read()).data == b"now"
    near, far = socket.socketpair()
    with near, far:
        stream.Writer(near).write("now")
        assert frame_of(far.recv(1000)).data == b"now"


async def send_later(frame):
    raise AssertionError("nobody awaits this")


@pytest.mark.parametrize(
    "sink, words",
    [(io.StringIO(), "binary"), ("out.sealed", "not str"), (send_later, "aio.Writer")],
)
def test_a_sink_that_cannot_work_is_named(sink, words):
    with pytest.raises(TypeError, match=words):
        stream.Writer(sink).write("a")


def test_what_has_no_text_form_is_refused():
    with pytest.raises(TextError, match="U\\+D83D"):
        list(stream.seal(["a\ud83d"]))
    with pytest.raises(TextError, match="not UTF-8"):
        list(stream.seal_text([b"\xff"]))
    with pytest.raises(TypeError):
        list(stream.seal([5]))


def test_none_and_a_limit_that_is_no_count_are_named():
    with pytest.raises(TypeError, match="works on bytes, not NoneType"):
        stream.Writer(io.BytesIO()).write(None)
    for kind in (stream.Reader, stream.Receiver, stream.Decoder):
        for limit in (1e6, None, 0):
            with pytest.raises(ValueError, match="limit is a whole number"):
                kind(limit=limit)


@pytest.mark.parametrize(
    "sealer",
    [
        lambda response: list(stream.seal(response)),
        lambda response: seal_stream(response, io.BytesIO()),
    ],
    ids=["stream", "envelope"],
)
def test_a_response_that_breaks_off_is_not_sealed_as_finished(sealer):
    def response_of(declared):
        near, far = socket.socketpair()
        with near, far:
            far.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\nDo publish" % declared)
            response = http.client.HTTPResponse(near)
            response.begin()
            return response

    sealer(response_of(10))
    with pytest.raises(http.client.IncompleteRead, match="90 more expected"):
        sealer(response_of(100))


def through_a_socket(write, *, blocking=True):
    """Return the reader's report on what `write` puts into a socket."""
    near, far = socket.socketpair()
    near.setblocking(blocking)
    with far, ThreadPoolExecutor(1) as reader:
        report = reader.submit(stream.verify, far)
        with near:
            write(near)
        return report.result()


def test_several_threads_can_use_one_writer():
    def write(connection):
        with stream.Writer(connection) as writer, ThreadPoolExecutor(4) as threads:
            list(threads.map(lambda _: (writer.write(bytes(MIB)), writer.heartbeat()), range(12)))

    assert str(through_a_socket(write)) == "intact: 12,582,912 bytes in 25 frames"


@pytest.mark.parametrize(
    "as_sink",
    [
        lambda connection: connection,
        lambda connection: connection.send,
        lambda connection: open(connection.fileno(), "wb", closefd=False),  # noqa: SIM115
        lambda connection: open(connection.fileno(), "wb", 0, closefd=False).write,  # noqa: SIM115
    ],
    ids=["socket", "send", "buffered", "raw write"],
)
def test_a_sink_that_takes_some_at_a_time_gets_it_all(as_sink):
    def write(connection):
        with stream.Writer(as_sink(connection)) as writer:
            for size in (MIB, *[1000] * 1000):
                writer.write(bytes(size))

    report = through_a_socket(write, blocking=False)
    assert (bool(report), report.released_bytes) == (True, MIB + 1_000_000)
