"""The pipe's reader and the receiver, against the vectors and the suite's own model."""

import io
import json
import os
import random
import socket
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tailseal import NotIntactError, TextError, seal, stream
from tailseal_conformance import load_vectors
from tailseal_conformance._catalog import decode_bytes
from tailseal_conformance._fuzz.stream import Messages, Pipes
from tailseal_conformance._recipes.frames import ID, ONE, OTHER_ID, THREE, TWO, WHOLE, frame
from tailseal_conformance._stream_table import read_pipe, receive
from tailseal_conformance._table import EXIT_CODES


def vectors(role):
    found = [vector for vector in load_vectors("stream") if role in vector.roles]
    return pytest.mark.parametrize("vector", found, ids=lambda vector: vector.id)


def outcome(report, released):
    """In a vector's terms, which have `missing` only where the stream is truncated."""
    missing = report.to_dict()["missing"] if report.verdict == "truncated" else None
    return report.verdict.exit_code, released, missing


def wanted(vector):
    content = json.loads(vector.data)
    return vector.expected["exit_code"], decode_bytes(content["released"]), content.get("missing")


def read(pieces):
    reader, released = stream.Reader(), bytearray()
    try:
        for piece in pieces:
            for data in reader.feed(piece):
                released += data
        report = reader.finish()
    except stream.StreamError as error:
        report = error.report
    assert report.released_bytes == len(released)
    return outcome(report, released)


@vectors("open-stream")
def test_the_result_is_the_vectors_however_the_input_is_cut(vector):
    data = decode_bytes(json.loads(vector.data)["input"])
    chance = random.Random(vector.id)
    for size in (
        len(data) or 1,
        1 if len(data) < 3000 else 65536,
        chance.randint(2, 300) + len(data) // 50,
    ):
        assert read(data[at : at + size] for at in range(0, len(data), size)) == wanted(vector), (
            size
        )


@vectors("join-stream")
def test_the_receiver_comes_to_the_vectors_result(vector):
    content = json.loads(vector.data)
    receiver = stream.Receiver(content.get("id"))
    released = b"".join(receiver.receive(decode_bytes(one)).data for one in content["messages"])
    assert outcome(receiver.report(), released) == wanted(vector)


@settings(max_examples=400)
@given(Pipes("open-stream").inputs(), st.integers(1, 500))
@pytest.mark.slow
def test_the_reader_agrees_with_the_model(data, size):
    verdict, released, missing = read_pipe(data)
    size += len(data) // 500
    pieces = (data[at : at + size] for at in range(0, len(data), size))
    assert read(pieces) == (EXIT_CODES[verdict], released, missing)


@settings(max_examples=400)
@given(Messages().inputs())
@pytest.mark.slow
def test_the_receiver_agrees_with_the_model(delivery):
    verdict, released, missing = receive(*delivery)
    receiver = stream.Receiver(delivery.expected_id)
    data = b"".join(receiver.receive(message).data for message in delivery.messages)
    assert outcome(receiver.report(), data) == (EXIT_CODES[verdict], released, missing)


def test_no_cut_of_a_stream_is_intact_or_releases_what_is_not_proved():
    data = ONE + TWO + THREE[:-1]
    for length in range(len(data)):
        exit_code, released, _ = read([data[:length]])
        ended = (length >= len(ONE) - 1) + (length >= len(ONE + TWO) - 1)
        assert (exit_code, released) == (20, WHOLE[: 4 * ended])


def test_no_changed_byte_gives_other_data():
    data = ONE + TWO + THREE
    for at in range(len(data)):
        exit_code, released, _ = read([data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]])
        assert exit_code != 0
        assert WHOLE.startswith(released)


def test_data_before_damage_is_yielded_first_and_the_error_stays():
    reader = stream.Reader()
    released = reader.feed(ONE + TWO.replace(b"two", b"tw0") + THREE)
    assert next(released) == b"one\n"
    for later in (lambda: next(released), lambda: list(reader.feed(TWO)), reader.finish):
        with pytest.raises(stream.StreamError, match=f"altered.*at byte {len(ONE)},"):
            later()


@pytest.mark.parametrize("wrap", [memoryview, lambda buffer: memoryview(buffer).toreadonly()])
def test_a_caller_can_fill_its_buffer_again(wrap):
    data = os.urandom(50_000)
    source, buffer = io.BytesIO(b"".join(stream.seal(data))), bytearray(8192)

    def pieces():
        while size := source.readinto(buffer):
            yield wrap(buffer)[:size]

    assert b"".join(stream.unseal(pieces())) == data


def test_what_a_loop_leaves_unread_comes_with_the_next_feed():
    for taker in (stream.Reader(), stream.Decoder()):
        assert next(taker.feed(ONE + TWO)).endswith(b"one\n")
        assert [data[-3:] for data in taker.feed(THREE)] == [b"wo\n", b"ee\n"]


def test_a_reader_says_when_the_stream_is_whole_on_a_connection_that_stays_open():
    reader, states = stream.Reader(), []
    for data in (ONE + THREE, TWO, b"noise"):
        reader.feed(data)
        states.append(reader.is_whole)
    assert states == [False, True, False]


def test_asking_what_is_missing_does_not_go_through_the_held_frames():
    receiver = stream.Receiver()
    for number in range(2, 5000):
        receiver.receive(frame(number, b""))
    tracemalloc.start()
    assert receiver.missing == ((1, 1), (5000, None))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000


def test_input_counts_even_if_nobody_iterates():
    reader = stream.Reader()
    reader.feed(ONE + TWO + THREE)
    assert reader.finish().released_bytes == len(WHOLE)


@pytest.mark.parametrize(
    "data, cause",
    [
        (ONE, None),
        (ONE + TWO[:50], "cut"),
        (ONE + b"noise", "damaged"),
        (ONE + seal(b"two\n"), "no-frame"),
        (ONE + frame(2, b"", id=OTHER_ID), "other-id"),
        (THREE + frame(4, b""), "conflict"),
    ],
)
def test_the_report_names_the_cause(data, cause):
    report = stream.verify(data)
    assert (bool(report), report.id, report.cause) == (False, ID, cause)
    assert json.loads(json.dumps(report.to_dict())) == report.to_dict()


@pytest.mark.parametrize("buffering", [0, -1])
def test_an_open_pipe_gives_its_data_at_the_last_digest_digit(buffering):
    out, into = os.pipe()
    with open(out, "rb", buffering=buffering) as source:
        released = stream.unseal(source)
        os.write(into, ONE[:-1])
        assert next(released) == b"one\n"
        os.close(into)
        with pytest.raises(stream.StreamError, match="missing: frames 2 onwards"):
            next(released)


def test_a_socket_is_a_source():
    near, far = socket.socketpair()
    with near, far:
        far.sendall(ONE + TWO + THREE)
        far.shutdown(socket.SHUT_WR)
        assert b"".join(stream.unseal(near)) == WHOLE


def test_a_read_error_is_no_verdict():
    def failing():
        yield ONE + TWO + THREE
        raise OSError("the line went down")

    with pytest.raises(OSError, match="went down"):
        stream.verify(failing())


def test_a_file_in_text_mode_is_refused():
    """It would have changed the line ends already."""
    with pytest.raises(TypeError, match="binary"):
        stream.verify(io.StringIO(ONE.decode()))


def test_text_is_decoded_across_frames_of_another_writer():
    euro = "\u20ac".encode()
    assert (
        "".join(stream.unseal_text([frame(1, euro[:1]), frame(2, euro[1:], last=True)])) == "\u20ac"
    )
    with pytest.raises(TextError, match="not UTF-8"):
        list(stream.unseal_text(frame(1, euro[:1], last=True)))


@pytest.mark.parametrize(
    "data, words",
    [
        (frame(1, bytes(2000)), "larger than"),
        (frame(2, bytes(400)) + frame(3, bytes(400)), "frame 1 is missing"),
    ],
    ids=["one frame", "held frames"],
)
@pytest.mark.parametrize("size", [7, 10_000])
def test_passing_a_limit_is_a_failure_and_no_verdict(data, words, size):
    with pytest.raises(stream.LimitError, match=words) as raised:
        stream.verify((data[at : at + size] for at in range(0, len(data), size)), limit=1000)
    assert raised.value.exit_code == 1


def test_frames_in_order_take_constant_memory():
    tracemalloc.start()
    report = stream.verify(stream.seal(b"token " for _ in range(5000)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (bool(report), report.released_frames) == (True, 5001)
    assert peak < 50_000


def test_the_receiver_says_what_to_ask_for_again():
    receiver = stream.Receiver()
    assert (receiver.id, receiver.missing) == (None, ((1, None),))
    assert receiver.receive(THREE.decode()) == (b"", None)
    assert (receiver.id, receiver.missing, receiver.is_whole) == (ID, ((1, 2),), False)
    assert isinstance(receiver.receive(TWO[:-9]).fault, NotIntactError)
    assert receiver.receive(bytearray(ONE)).text == "one\n"
    with pytest.raises(stream.StreamError, match=r"missing: frame 2$"):
        receiver.finish()
    assert receiver.receive(TWO).text == "two\nthree\n"
    assert (receiver.is_whole, receiver.missing, receiver.finish().released_frames) == (True, (), 3)


def test_a_frame_that_there_was_no_room_for_can_be_sent_again():
    frames = list(stream.seal([b"a" * 400] * 3))
    receiver = stream.Receiver(limit=1000)
    faults = [receiver.receive(one).fault for one in reversed(frames)]
    assert [type(fault) for fault in faults if fault] == [stream.LimitError]
    assert receiver.missing == ((2, 2),)
    assert (receiver.receive(frames[1]).data, receiver.is_whole) == (b"a" * 800, True)


@pytest.mark.parametrize("wrong", ["", ID.upper(), ID + "0", ID + "\n"])
def test_an_id_that_no_frame_can_have_is_refused(wrong):
    with pytest.raises(ValueError, match="not a stream's id"):
        stream.Receiver(wrong)
