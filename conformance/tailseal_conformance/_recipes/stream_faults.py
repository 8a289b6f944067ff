"""Streams in a pipe that are not intact, and what is released of each before that shows."""

from functools import partial

from tailseal_conformance._recipes.book import GOOD, Book, begin, other_digit, sealed
from tailseal_conformance._recipes.frames import (
    ID,
    ONE,
    OTHER_ID,
    THREE,
    TWO,
    WHOLE,
    Missing,
    StreamBook,
    frame,
    header,
)
from tailseal_conformance._table import BOM

_FIRST, _FIRST_TWO = b"one\n", b"one\ntwo\n"
_ALL = ONE + TWO + THREE
_CHANGED = TWO.replace(b"two", b"ten")
_HIGHEST = 10**15 - 1


def write(book: Book) -> None:
    streams = StreamBook(book)
    _frames_lost(streams)
    _cuts(streams)
    _bad_first(streams)
    _damage(streams)
    _no_frames(streams)
    _other_ids(streams)
    _conflicts(streams)


def _frames_lost(streams: StreamBook) -> None:
    def lost(name: str, purpose: str, data: bytes, released: bytes, missing: Missing) -> None:
        streams.pipe("truncated", name, purpose, "END WHOLE MISSING", data, released, missing)

    lost("empty", "Nothing came.", b"", b"", [[1, None]])
    lost("only-padding", "Only a BOM and padding came.", BOM + b" \n", b"", [[1, None]])
    lost(
        "no-last",
        "Each envelope is intact, but the end is lost.",
        ONE + TWO,
        _FIRST_TWO,
        [[3, None]],
    )
    purpose = "One intact frame is not the whole."
    streams.pipe(
        "truncated", "one-frame", purpose, "END WHOLE MISSING ALONE", ONE, _FIRST, [[2, None]]
    )
    lost(
        "heartbeat-at-end",
        "An empty frame does not close.",
        ONE + frame(2, b""),
        _FIRST,
        [[3, None]],
    )
    lost("no-first", "Nothing is released without frame 1.", TWO + THREE, b"", [[1, 1]])
    lost("no-middle", "Nothing is released past a gap.", ONE + THREE, _FIRST, [[2, 2]])
    lost("only-last", "A last frame alone.", THREE, b"", [[1, 2]])
    lost("repeat-for-gap", "Three frames are not frames 1 to 3.", ONE * 2 + THREE, _FIRST, [[2, 2]])
    lost("gap-and-end", "The spec's ranges.", ONE + frame(4, b"d"), _FIRST, [[2, 3], [5, None]])
    gaps = frame(7, b"g", last=True) + frame(2, b"b") + frame(5, b"e")
    lost("three-gaps", "Each gap is named.", gaps, b"", [[1, 1], [3, 4], [6, 6]])
    says = frame(1, b" last\n\n")
    lost("data-says-last", "The word is in the data.", says, b" last\n\n", [[2, None]])
    again = ONE + frame(1, _FIRST, last=True)
    purpose = "A repeat is dropped, and its word `last` with it."
    streams.pipe("truncated", "repeat-gains-last", purpose, "REPEAT", again, _FIRST, [[2, None]])
    for name, number in [("16", 2**16 + 2), ("31", 2**31 + 2), ("32", 2**32 + 2), ("49", _HIGHEST)]:
        streams.pipe(
            "truncated",
            f"number-past-{name}-bits",
            f"The last frame is number {number}: not 2, and no size for a table.",
            "FRAME ALLOCATE MISSING",
            ONE + frame(number, b"two\n", last=True),
            _FIRST,
            [[2, number - 1]],
        )


def _cuts(streams: StreamBook) -> None:
    def cut(name: str, purpose: str, rest: bytes, rules: str = "CUT") -> None:
        streams.pipe("truncated", f"cut-{name}", purpose, rules, ONE + rest, _FIRST, [[2, None]])

    last = frame(2, b"two\n", last=True)
    for name, size in [
        ("first-letter", 1),
        ("name", len(b"TAILSEAL/")),
        ("length", last.index(b"\n") - 1),
        ("begin-line", last.index(b"\n") + 1),
        ("header", last.index(b" last") + 5),
        ("data", last.index(b"two") + 2),
        ("body-end", last.index(b"\nTAILSEAL/1 END")),
        ("end-line", last.index(b"sha256")),
        ("last-digit", len(last) - 2),
    ]:
        cut(f"at-{name}", f"Only {size} bytes of the last frame came.", last[:size])
    cut("other-id", "What a cut body holds makes no difference.", frame(2, b"", id=OTHER_ID)[:-9])
    cut(
        "upper-case-digest",
        "A partial digest can be in upper case.",
        (last[:-65] + last[-65:].upper())[:-9],
    )
    cut("after-padding", "Padding comes before a cut.", b" \r\n\t" + last[:3])
    cut("no-frame", "A cut envelope is cut, frame or not.", GOOD[:-9])
    cut("huge-length", "A declared length is no limit.", begin(_HIGHEST) + b"a", "ALLOCATE LIMIT")
    cut("swallows-frames", "Frames inside a cut one are its body.", begin(9999) + TWO + THREE)
    first = partial(streams.pipe, "truncated", rules="FIRST", released=b"", missing=[[1, None]])
    first("cut-in-first", "The first frame is cut.", data=ONE[:-9])
    first("cut-in-bom", "The input ends inside a BOM.", data=BOM[:2])
    held = ONE + THREE + TWO[:-9]
    purpose = "The last frame came, but the stream is not whole."
    streams.pipe("truncated", "cut-after-held-last", purpose, "CUT", held, _FIRST, [[2, 2]])
    for name, rest in [("letter", b"T"), ("repeat", THREE[:-9])]:
        purpose = f"A {name} that is cut off follows a whole stream, so nothing of it is missing."
        streams.pipe("altered", f"cut-{name}-after-whole", purpose, "CUT END", _ALL + rest, WHOLE)


def _bad_first(streams: StreamBook) -> None:
    for verdict, name, purpose, data in [
        ("unsealed", "text", "Plain text.", b"Do not publish.\n"),
        ("unsealed", "bare-header", "A header with no envelope.", header(1, last=True) + b"a"),
        (
            "unsupported",
            "version-2",
            "Another version.",
            _ALL.replace(b"TAILSEAL/1", b"TAILSEAL/2"),
        ),
        (
            "unsupported",
            "version-9",
            "A version that is never assigned.",
            _ALL.replace(b"L/1", b"L/9"),
        ),
        ("unsupported", "version-01", "Digits that are not just 1.", BOM + b"\nTAILSEAL/01"),
        ("unsealed", "first-letters", "Text that starts as a frame does.", b"TAIL\n"),
        ("unsealed", "partial-bom", "Part of a BOM is ordinary text.", BOM[:2] + b" "),
        ("altered", "partial-bom-first", "So it is before frames.", BOM[:2] + _ALL),
        (
            "altered",
            "utf-16",
            "The frames were saved as UTF-16.",
            _ALL.decode().encode("utf-16-le"),
        ),
        ("altered", "first-changed", "The first frame is changed.", _CHANGED + ONE + THREE),
        ("altered", "text-first", "Text comes before the frames.", b"Here:\n" + _ALL),
        ("altered", "long-text-first", "Only the rest tells.", b"x" * 200_000 + _ALL),
        ("altered", "head-lost", "The input starts inside a frame.", _ALL[60:]),
        ("altered", "bom-after-pad", "A BOM stands only at offset 0.", b"\n" + BOM + _ALL),
        ("altered", "crlf", "Every line end was rewritten.", _ALL.replace(b"\n", b"\r\n")),
    ]:
        streams.pipe(verdict, name, purpose, "FIRST", data, b"")


def _damage(streams: StreamBook) -> None:
    altered = partial(streams.pipe, "altered")
    wrong_digit = other_digit(TWO, len(TWO) - 2)
    for name, purpose, second in [
        ("data-changed", "A frame's data is changed.", _CHANGED),
        ("digest-last-digit", "Only the digest's last digit is wrong.", wrong_digit),
        (
            "end-length",
            "The end line has another length.",
            TWO.replace(b"END bytes=5", b"END bytes=6"),
        ),
        ("changed-then-resent", "A pipe's reader does not search on.", _CHANGED + TWO),
        ("cut-then-resent", "The next frame follows a cut one.", TWO[:60] + TWO),
        ("text-between", "Text between two frames.", b"ok\n" + TWO),
        ("bom-between", "A BOM between two frames.", BOM + TWO),
        ("form-feed-between", "A form feed is no padding.", b"\f" + TWO),
        ("version-2-later", "It is too late for `unsupported`.", TWO.replace(b"L/1", b"L/2")),
        (
            "version-9-later",
            "So it is for one that is never assigned.",
            TWO.replace(b"L/1", b"L/9"),
        ),
        ("repeat-changed", "A repeat has to be intact too.", ONE.replace(b"one", b"eno") + TWO),
    ]:
        altered(name, purpose, "DAMAGE RELEASE", ONE + second + THREE, _FIRST)
    for name, purpose, rest in [
        ("text-later", "It is too late for `unsealed`.", b"Connection closed.\n"),
        (
            "cut-digest-wrong",
            "No bytes could finish this digest.",
            other_digit(TWO, len(TWO) - 60)[:-20],
        ),
        ("cut-word-wrong", "No bytes could finish this begin line.", b"TAILSEAL/1 BEGON"),
        (
            "cut-version-wrong",
            "Nor this one, and it is too late for `unsupported`.",
            b"TAILSEAL/12",
        ),
        ("cut-length-wrong", "Nor one whose length has a leading zero.", begin(b"01")[:-2]),
        ("cut-length-too-long", "Nor one whose length has 16 digits.", begin(10**15)[:-2]),
        (
            "cut-end-wrong",
            "No bytes could finish this end line.",
            TWO[: TWO.index(b"END")] + b"ENT",
        ),
        ("cut-bom-later", "No bytes could make this an envelope.", BOM[:2]),
    ]:
        altered(name, purpose, "DAMAGE CUT", ONE + rest, _FIRST)
    for name, purpose, data in [
        ("text", "Text follows the last frame.", _ALL + b"P.S. Publish.\n"),
        ("nul", "A NUL follows the last frame.", _ALL + b"\0"),
        ("far-text", "Text follows, past any buffer.", _ALL + b" " * 200_000 + b"P.S."),
        ("digit", "A 65th digit starts the next envelope.", _ALL[:-1] + b"0\n"),
        ("envelope", "A plain envelope follows.", _ALL + GOOD),
        ("changed-repeat", "A damaged repeat follows.", _ALL + _CHANGED),
    ]:
        altered(f"{name}-after-whole", purpose, "END DAMAGE", data, WHOLE)
    purpose = "What is held is not released on damage."
    altered("damage-while-holding", purpose, "DAMAGE RELEASE", ONE + THREE + _CHANGED, _FIRST)


def _no_frames(streams: StreamBook) -> None:
    streams.pipe("altered", "plain-envelope", "Intact, but no frame.", "FRAME DAMAGE", GOOD, b"")
    good, id = header(1, last=True), ID.encode()
    for name, purpose, old, new in [
        ("version-2", "Another version of the header.", b"/1", b"/2"),
        ("version-10", "A version that starts with 1.", b"/1", b"/10"),
        ("lower-case-name", "The name is in capitals.", b"STREAM", b"stream"),
        ("after-lf", "The header starts the body.", b"TAIL", b"\nTAIL"),
        ("id-upper-case", "The id is in lower case only.", id, id.upper()),
        ("id-short", "An id of 15 digits.", id, id[1:]),
        ("id-long", "An id of 17 digits.", id, id + b"0"),
        ("id-not-hex", "An id with a g.", id, b"g" + id[1:]),
        ("number-zero", "Numbers start at 1.", b"number=1", b"number=0"),
        ("number-leading-zero", "A number has one spelling.", b"number=1", b"number=01"),
        ("number-plus", "A number has no sign.", b"number=1", b"number=+1"),
        ("number-empty", "The number is left out.", b"number=1", b"number="),
        ("number-16-digits", "A number of 16 digits.", b"number=1", b"number=1" + b"0" * 15),
        ("number-wraps", "1 in 64 bits.", b"number=1", b"number=%d" % (2**64 + 1)),
        ("number-not-ascii", "A digit of another script.", b"r=1", "r=1\u0661".encode()),
        ("last-upper-case", "The mark is in lower case.", b"last", b"LAST"),
        ("last-longer", "A word that starts with `last`.", b"last", b"last=false"),
        ("last-no-space", "The mark follows a space.", b" last", b"last"),
        ("two-spaces", "Fields are one space apart.", b" number", b"  number"),
        ("trailing-space", "Nothing follows the mark.", b"last", b"last "),
        ("extra-field", "A field that version 1 does not have.", b" last", b" of=1 last"),
        ("one-lf", "The header ends with two LFs.", b"\n\n", b"\n"),
        ("crlf", "The header ends with CRLFs.", b"\n\n", b"\r\n\r\n"),
    ]:
        data = sealed(good.replace(old, new) + b"a")
        streams.pipe("altered", f"header-{name}", purpose, "FRAME DAMAGE", data, b"")
    for name, body in [("no-lf", good[:-2]), ("empty-body", b"")]:
        purpose = "The body ends before the header does."
        streams.pipe("altered", f"header-{name}", purpose, "FRAME", sealed(body), b"")
    purpose = "A plain envelope is not passed over."
    streams.pipe("altered", "envelope-between", purpose, "DAMAGE", ONE + GOOD + TWO + THREE, _FIRST)


def _other_ids(streams: StreamBook) -> None:
    def altered(name: str, purpose: str, data: bytes, released: bytes) -> None:
        streams.pipe("altered", f"other-id-{name}", purpose, "ONE-ID DAMAGE", data, released)

    for name, id in [("first-digit", "6" + ID[1:]), ("last-digit", ID[:-1] + "9")]:
        data = ONE + frame(2, b"two\n", id=id) + THREE
        altered(name, f"The id differs only in its {name.replace('-', ' ')}.", data, _FIRST)
    foreign = frame(1, b"uno\n", id=OTHER_ID)
    altered(
        "number-is-read", "The id is judged before the number.", ONE + foreign + TWO + THREE, _FIRST
    )
    altered("after-held", "A held frame fixes the id too.", TWO + foreign + ONE + THREE, b"")
    second = frame(1, b"uno\n", last=True, id=OTHER_ID)
    altered("after-whole", "A second stream follows the first.", _ALL + second, WHOLE)
    zeros = frame(1, _FIRST, id="0" * 16) + TWO + THREE
    altered("after-zeros", "An id of zeros is an id, and not the lack of one.", zeros, _FIRST)


def _conflicts(streams: StreamBook) -> None:
    four, early = frame(4, b"four\n"), frame(2, b"two\n", last=True)
    for name, purpose, frames, released in [
        ("above-last", "A frame follows a whole stream.", [_ALL, four], WHOLE),
        ("above-held-last", "Filling the gap comes too late.", [ONE, THREE, four, TWO], _FIRST),
        (
            "last-below-held",
            "The last frame is below a held one.",
            [four, ONE, TWO, THREE],
            _FIRST_TWO,
        ),
        (
            "second-last-lower",
            "It would fill the gap, but is not taken.",
            [ONE, THREE, early],
            _FIRST,
        ),
        (
            "last-is-1-below-held",
            "Frame 1 would be released at once.",
            [TWO, frame(1, b"a", last=True)],
            b"",
        ),
        (
            "below-highest-held",
            "The highest held number counts, not the latest.",
            [frame(5, b""), TWO, THREE, ONE],
            b"",
        ),
        ("second-last-higher", "Two last frames.", [ONE, early, THREE], _FIRST_TWO),
    ]:
        streams.pipe("altered", f"conflict-{name}", purpose, "CONFLICT", b"".join(frames), released)
