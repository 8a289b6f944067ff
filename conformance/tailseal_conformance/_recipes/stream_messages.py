"""Frames that arrive as separate messages."""

from functools import partial

from tailseal_conformance._recipes.book import GOOD, Book
from tailseal_conformance._recipes.frames import (
    ID,
    MIB,
    ONE,
    OTHER_ID,
    THREE,
    TWO,
    WHOLE,
    StreamBook,
    frame,
)
from tailseal_conformance._table import BOM

_FIRST = b"one\n"
_CHANGED = TWO.replace(b"two", b"ten")
_OLDER = frame(1, b"uno\n", last=True, id=OTHER_ID)


def write(book: Book) -> None:
    streams = StreamBook(book)
    _whole(streams)
    _refused_messages(streams)
    _lost(streams)
    _ids(streams)
    _conflicts(streams)


def _whole(streams: StreamBook) -> None:
    padded = [BOM + b" " + ONE, BOM + TWO[:-1], b"\r\n" + THREE + b"\t"]
    for name, purpose, rules, messages in [
        ("in-order", "Three frames in order.", "MESSAGE", [ONE, TWO, THREE]),
        ("reversed", "Three frames, the last first.", "ORDER", [THREE, TWO, ONE]),
        ("repeats", "Repeats, also at the end.", "REPEAT", [TWO, TWO, ONE, THREE, ONE, THREE]),
        (
            "repeat-differs",
            "The first copy stays.",
            "REPEAT",
            [TWO, frame(2, b"ten\n"), ONE, THREE],
        ),
        (
            "upper-case-digest",
            "A digest can be in either case.",
            "MESSAGE",
            [ONE[:-65] + ONE[-65:].upper(), TWO, THREE],
        ),
        ("padded", "Each message can have a BOM and padding.", "MESSAGE", padded),
        ("damage-after-whole", "A whole stream stays whole.", "GO-ON", [ONE, TWO, THREE, _CHANGED]),
    ]:
        streams.messages("intact", name, purpose, rules, messages, WHOLE)
    purpose = "A held frame whose data is the digit 0 is neither false nor empty."
    streams.messages(
        "intact", "zeros", purpose, "ORDER", [frame(2, b"0", last=True), frame(1, b"0")], b"00"
    )
    purpose = "Padding counts for no limit."
    streams.messages(
        "intact", "pad-past-limit", purpose, "LIMIT", [TWO + b" " * 17 * MIB, ONE, THREE], WHOLE
    )
    purpose = "A held frame with no data is still read."
    beats = [frame(3, b"a", last=True), frame(2, b""), frame(1, b"")]
    streams.messages("intact", "held-heartbeat", purpose, "ORDER", beats, b"a")
    purpose = "A repeat is no conflict, whatever it says of the end."
    again = [ONE, TWO, frame(1, b"", last=True), THREE, frame(3, b"more")]
    streams.messages("intact", "repeat-gains-or-loses-last", purpose, "REPEAT", again, WHOLE)
    awkward = BOM + b"\n\n\r\n\0\xff " + THREE
    purpose = "Data is neither decoded nor trimmed."
    messages = [frame(1, awkward), frame(2, b"\n", last=True)]
    streams.messages("intact", "awkward-data", purpose, "FRAME", messages, awkward + b"\n")
    purpose = "Frame 10 comes after frame 9, not after frame 1."
    twelve = [frame(n, b"%d " % n, last=n == 12) for n in range(12, 0, -1)]
    released = b"".join(b"%d " % n for n in range(1, 13))
    streams.messages("intact", "twelve-reversed", purpose, "ORDER", twelve, released)
    large = b"x" * (2 * MIB)
    purpose = "A held frame has more data than a writer may put in one."
    messages = [frame(2, large, last=True), ONE]
    streams.messages("intact", "frame-of-2-mib", purpose, "LIMIT", messages, _FIRST + large)


def _refused_messages(streams: StreamBook) -> None:
    """Each takes the place of frame 2, which is then resent, or is not."""
    for name, what, message in [
        ("changed", "A changed frame", _CHANGED),
        ("cut", "A cut frame", TWO[:-9]),
        ("empty", "An empty message", b""),
        ("text", "Plain text", b"Are you there?\n"),
        ("version-2", "An envelope of another version", TWO.replace(b"L/1", b"L/2")),
        (
            "version-9",
            "An envelope of a version that is never assigned",
            TWO.replace(b"L/1", b"L/9"),
        ),
        ("no-frame", "A plain envelope", GOOD),
        ("two-frames", "A message of two frames", frame(2, b"ten\n") + THREE),
        ("text-after", "A frame with text after it", frame(2, b"ten\n") + b"Thanks.\n"),
        ("other-id", "A frame of another stream", frame(2, b"dos\n", last=True, id=OTHER_ID)),
    ]:
        purpose, rules = f"{what} is refused, and a resent frame mends the stream.", "GO-ON MESSAGE"
        resent = [ONE, message, THREE, TWO]
        streams.messages("intact", f"{name}-then-resent", purpose, rules, resent, WHOLE)
        purpose = f"{what} is refused, and its number is then missing."
        streams.messages("truncated", name, purpose, rules, resent[:-1], _FIRST, [[2, 2]])


def _lost(streams: StreamBook) -> None:
    lost = partial(streams.messages, "truncated", rules="WHOLE MISSING")
    purpose = "The final message is lost."
    lost("no-last", purpose, messages=[ONE], released=_FIRST, missing=[[2, None]])
    purpose = "Nothing is released without frame 1."
    lost("no-first", purpose, messages=[THREE, TWO], released=b"", missing=[[1, 1]])
    purpose = "With no frame taken, the verdict is still the stream's."
    lost("no-frame-at-all", purpose, messages=[b"Hello.\n"], released=b"", missing=[[1, None]])
    far, purpose = frame(2**32 + 2, b"two\n", last=True), "A number past 32 bits is not 2."
    lost("far-last", purpose, messages=[ONE, far], released=_FIRST, missing=[[2, 2**32 + 1]])
    purpose = "Three frames are not frames 1 to 3."
    lost("repeat-for-gap", purpose, messages=[ONE, ONE, THREE], released=_FIRST, missing=[[2, 2]])
    halves, purpose = [ONE[:60], ONE[60:]], "Messages are not put together."
    lost("frame-in-two-messages", purpose, messages=halves, released=b"", missing=[[1, None]])


def _ids(streams: StreamBook) -> None:
    ours = [ONE, TWO, THREE]
    purpose = "With no id given, the first frame's stream is the one."
    streams.messages("intact", "older-stream-first", purpose, "ONE-ID", [_OLDER, *ours], b"uno\n")
    purpose = "With the id given, an older stream's frame is refused."
    streams.messages("intact", "id-given", purpose, "EXPECT", [_OLDER, *ours], WHOLE, id=ID)
    purpose = "Only another stream came than the one expected."
    streams.messages(
        "truncated", "id-never-comes", purpose, "EXPECT", ours, b"", [[1, None]], OTHER_ID
    )
    purpose = "A damaged frame of another stream fixes no id."
    damaged = _OLDER.replace(b"uno", b"una")
    streams.messages("intact", "damaged-fixes-no-id", purpose, "GO-ON", [damaged, *ours], WHOLE)
    for name, first, second in [
        ("first-digit", ID, "6" + ID[1:]),
        ("last-digit", ID, ID[:-1] + "9"),
        ("after-zeros", "0" * 16, ID),
    ]:
        near = [frame(1, _FIRST, id=first), frame(2, b"dos\n", last=True, id=second)]
        purpose = "The second frame's id is another, however near."
        streams.messages(
            "truncated", f"other-id-{name}", purpose, "ONE-ID", near, _FIRST, [[2, None]], first
        )
    purpose = "A held frame fixes the id too."
    streams.messages(
        "intact", "held-fixes-the-id", purpose, "ONE-ID", [TWO, _OLDER, ONE, THREE], WHOLE
    )
    purpose = "An intact envelope with a malformed header fixes no id."
    malformed = frame(0, b"", id=OTHER_ID)
    streams.messages("intact", "no-frame-fixes-no-id", purpose, "GO-ON", [malformed, *ours], WHOLE)
    purpose = "Another stream's higher number is no conflict."
    higher = frame(9, b"", id=OTHER_ID)
    streams.messages("intact", "other-id-above-last", purpose, "ONE-ID", [*ours, higher], WHOLE)


def _conflicts(streams: StreamBook) -> None:
    four, early = frame(4, b"four\n"), frame(2, b"two\n", last=True)
    for name, purpose, messages, released in [
        ("after-whole", "A frame above the last undoes `intact`.", [ONE, TWO, THREE, four], WHOLE),
        ("for-good", "Nothing is released after a conflict.", [ONE, THREE, four, TWO], _FIRST),
        ("last-below-held", "A last frame below a held one.", [ONE, four, early, TWO], _FIRST),
        ("last-is-1", "Frame 1 would be released at once.", [TWO, frame(1, b"a", last=True)], b""),
        (
            "then-repeat",
            "A repeat does not undo a conflict.",
            [ONE, TWO, THREE, four, THREE],
            WHOLE,
        ),
        ("last-below-read", "A second, lower last frame.", [ONE, THREE, early, TWO], _FIRST),
    ]:
        streams.messages("altered", f"conflict-{name}", purpose, "CONFLICT", messages, released)
