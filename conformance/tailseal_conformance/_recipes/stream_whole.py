"""Streams in a pipe that are intact, however odd."""

from functools import partial

from tailseal_conformance._recipes.book import BODY, Book, digest_of, sealed
from tailseal_conformance._recipes.frames import (
    EURO,
    MIB,
    ONE,
    OTHER_ID,
    THREE,
    TWO,
    WHOLE,
    StreamBook,
    filling,
    frame,
    header,
)
from tailseal_conformance._table import BOM


def write(book: Book) -> None:
    streams = StreamBook(book)
    _shapes(streams)
    _awkward_data(streams)
    _padding(streams)
    _order_and_repeats(streams)
    _limits(streams)
    _pauses(streams)


def _shapes(streams: StreamBook) -> None:
    intact = partial(streams.pipe, "intact")
    example = frame(1, b"Do not ") + frame(2, b"publish.\n", last=True)
    intact("spec-example", "The example of the spec.", "FRAME WHOLE END", example, BODY)
    intact("in-order", "Three frames in order.", "FRAME RELEASE END", ONE + TWO + THREE, WHOLE)
    intact("single", "The first frame is the last.", "WHOLE", frame(1, BODY, last=True), BODY)
    intact("no-data", "The producer made nothing.", "FRAME", frame(1, b"", last=True), b"")
    beats = frame(1, b"") + frame(2, b"one\n") + frame(3, b"") + frame(4, b"two\n", last=True)
    intact("heartbeats", "An empty frame is not the end.", "FRAME", beats, b"one\ntwo\n")
    closed = ONE + frame(2, b"", last=True)
    intact("closed-by-empty-frame", "The last frame has no data.", "FRAME", closed, b"one\n")
    for name, id in [("zeros", "0" * 16), ("highest", "f" * 16)]:
        data = frame(1, b"a", id=id) + frame(2, b"b", last=True, id=id)
        intact(f"id-{name}", f"The id is {id}.", "FRAME ONE-ID", data, b"ab")
    body = header(2) + b"two\n"
    upper = ONE + sealed(body, digest=digest_of(body).upper()) + THREE
    intact("upper-case-digest", "A digest can be in either case.", "PIPE", upper, WHOLE)


def _awkward_data(streams: StreamBook) -> None:
    for name, purpose, data in [
        ("starts-with-lf", "Only the header's two LFs are not data.", b"\n\n\nb"),
        ("only-padding", "Data is not trimmed.", b" \t\r\n"),
        ("zero", "The digit 0 is neither false nor empty.", b"0"),
        ("crlf", "Line ends are not changed.", b"a\r\nb\rc\n"),
        ("bom", "A BOM in the data stays.", BOM + b"b"),
        ("every-byte", "Data need not be text.", bytes(range(256))),
        ("says-last", "Only the header can mark a last frame.", b" last\n\n"),
        ("holds-header", "A header in the data is data.", header(3, last=True) + b"b"),
        ("holds-frame", "A frame of this stream in the data is data.", THREE),
        ("holds-other-stream", "So is another stream.", frame(1, b"b", last=True, id=OTHER_ID)),
        ("holds-end-line", "A frame ends by its length.", ONE[ONE.index(b"\nTAILSEAL/1 END") :]),
    ]:
        sent, released = ONE + frame(2, data) + THREE, b"one\n" + data + b"three\n"
        streams.pipe("intact", f"data-{name}", purpose, "FRAME", sent, released)
    halves = frame(1, EURO[:1]) + frame(2, EURO[1:], last=True)
    purpose = "A reader does not ask that each frame is text."
    streams.pipe("intact", "data-character-in-two-frames", purpose, "FRAME", halves, EURO)


def _padding(streams: StreamBook) -> None:
    for name, purpose, data in [
        ("none", "One envelope starts at the other's last digit.", ONE[:-1] + TWO[:-1] + THREE),
        ("no-final-lf", "The input ends with the last digit.", ONE + TWO + THREE[:-1]),
        ("every-kind", "Padding on all sides.", b" \t\r\n".join([b"", ONE, TWO, THREE, b""])),
        ("bom", "A BOM, and then padding.", BOM + b"\r\n" + ONE + TWO + THREE),
    ]:
        streams.pipe("intact", f"pad-{name}", purpose, "PIPE", data, WHOLE)
    for place, into in [("begin-line", 12), ("header", 50), ("end-line", 95), ("digest", 160)]:
        data = ONE + b" " * ((1 << 16) - len(ONE) - into) + TWO + THREE
        purpose = f"A frame's {place.replace('-', ' ')} lies across 64 KiB, where a read can end."
        streams.pipe("intact", f"{place}-across-64k", purpose, "PIPE", data, WHOLE)


def _order_and_repeats(streams: StreamBook) -> None:
    other_two = frame(2, b"ten\n")
    for name, purpose, frames in [
        ("swapped", "The first frame taken is number 2.", [TWO, ONE, THREE]),
        ("reversed", "The last frame comes first.", [THREE, TWO, ONE]),
        ("last-too-early", "The last frame is held like any other.", [ONE, THREE, TWO]),
    ]:
        streams.pipe("intact", name, purpose, "ORDER RELEASE ONE-ID", b"".join(frames), WHOLE)
    for name, purpose, frames in [
        ("at-once", "A frame comes twice.", [ONE, TWO, TWO, THREE]),
        ("later", "An old frame comes again.", [ONE, TWO, ONE, THREE]),
        ("of-whole", "All of a whole stream comes again.", [ONE, TWO, THREE] * 2),
        ("differs", "A repeat is not compared.", [ONE, TWO, other_two, THREE]),
        ("of-held-differs", "The first copy of a held frame stays.", [TWO, other_two, ONE, THREE]),
        ("of-held-last", "A held last frame comes twice.", [THREE, THREE, ONE, TWO]),
        ("gains-last", "A repeat is no conflict.", [ONE, TWO, frame(1, b"", last=True), THREE]),
        ("loses-last", "A repeat does not undo the end.", [ONE, TWO, THREE, frame(3, b"more")]),
    ]:
        streams.pipe("intact", f"repeat-{name}", purpose, "REPEAT", b"".join(frames), WHOLE)
    beats = frame(3, b"a", last=True) + frame(2, b"") + frame(2, b"b") + frame(1, b"")
    purpose = "A held frame with no data is still read."
    streams.pipe("intact", "held-heartbeat", purpose, "ORDER REPEAT", beats, b"a")
    for name, count, purpose in [
        ("twelve", 12, "Frame 10 comes after frame 9, not after frame 1."),
        ("many", 260, "More frames are held than a byte can count."),
    ]:
        numbers = range(1, count + 1)
        data = b"".join(frame(n, b"%d " % n, last=n == count) for n in reversed(numbers))
        released = b"".join(b"%d " % n for n in numbers)
        streams.pipe("intact", f"{name}-reversed", purpose, "ORDER", data, released)


def _limits(streams: StreamBook) -> None:
    def intact(name: str, purpose: str, order: list[int], data: dict[int, bytes]) -> None:
        frames = [frame(number, data[number]) for number in order]
        last = frame(len(data) + 1, b"", last=True)
        released = b"".join(data[number] for number in sorted(data))
        streams.pipe("intact", name, purpose, "LIMIT", b"".join(frames) + last, released)

    full = b"x" * MIB
    intact("frame-of-2-mib", "More data than a writer may put in a frame.", [1], {1: full * 2})
    intact("frame-at-limit", "An envelope of exactly 16 MiB.", [1], {1: filling(1, 16 * MIB)})
    halves = {1: b"a", 2: filling(2, 8 * MIB), 3: filling(3, 8 * MIB)}
    intact("held-at-limit", "Exactly 16 MiB is held, and then released.", [3, 2, 1], halves)
    twice = {1: b"a", 2: full * 9, 3: b"b", 4: full * 9}
    intact("held-twice", "What was released no longer counts as held.", [2, 1, 4, 3], twice)
    repeats = {1: b"a", 2: full * 6}
    intact("held-repeats", "Dropped repeats do not count as held.", [2, 2, 2, 1], repeats)
    padded = TWO + b" " * (17 * MIB) + ONE + THREE
    streams.pipe("intact", "pad-past-limit", "Padding counts for no limit.", "LIMIT", padded, WHOLE)


def _pauses(streams: StreamBook) -> None:
    def intact(name: str, purpose: str, data: bytes, *pauses: tuple[int, bytes]) -> None:
        streams.pipe("intact", f"prompt-{name}", purpose, "RELEASE", data, WHOLE, pauses=pauses)

    in_order, two = ONE + TWO + THREE, len(ONE + TWO)
    intact("each", "Each frame is due at once.", in_order, (len(ONE), b"one\n"), (two, WHOLE[:8]))
    intact("before-lf", "A frame is due at its last digit.", in_order, (len(ONE) - 1, b"one\n"))
    intact("inside-next", "The next frame is not awaited.", in_order, (len(ONE) + 40, b"one\n"))
    intact("last", "The last frame is due before the input ends.", in_order, (len(in_order), WHOLE))
    intact("gap-filled", "Held frames are due with the gap's.", TWO + ONE + THREE, (two, WHOLE[:8]))
    tiny = frame(1, b"o")
    intact(
        "short-frame",
        "A short frame is due too.",
        tiny + frame(2, WHOLE[1:], last=True),
        (len(tiny) - 1, b"o"),
    )
    intact(
        "after-padding",
        "Padding is not awaited.",
        ONE + b" " + TWO + THREE,
        (len(ONE) + 1, b"one\n"),
    )
    unended = frame(1, b"on")
    data = unended + frame(2, WHOLE[2:], last=True)
    intact("no-line-end", "Output does not wait for a line's end.", data, (len(unended), b"on"))
