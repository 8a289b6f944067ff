"""The Tailseal envelope, version 1: a writer and a streaming reader.

This file needs only the standard library, and can be copied out and run alone:

    python envelope.py [verify|open|seal] [FILE]
"""

from __future__ import annotations

import enum
import io
import re
import sys
from hashlib import sha256

# Importing typing would take longer than verifying a small file does.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import IO, Protocol

    class Source(Protocol):
        def read(self, size: int, /) -> bytes | None: ...

    class Sink(Protocol):
        def write(self, data: bytes, /) -> int | None: ...

else:
    Source = Sink = object

Bytes = bytes | bytearray | memoryview

CHUNK_BYTES = 1 << 20

# The grammar of spec/envelope.md. The rest of the package builds on these names, and never
# spells a begin line or an end line itself.
NAME = b"TAILSEAL"
TRACE = NAME + b"/"
UTF16_TRACE = b"T\0A\0I\0L\0S\0E\0A\0L\0/"
VERSION_WORD = TRACE + b"1 "
BEGIN_KIND, END_KIND = b"BEGIN", b"END"
LENGTH_KEY, DIGEST_KEY = b" bytes=", b" sha256="
LONGEST_LENGTH, DIGEST_DIGITS = 15, 64
LENGTH_PATTERN = rb"(0|[1-9][0-9]{0,%d})" % (LONGEST_LENGTH - 1)
DIGEST_PATTERN = rb"([0-9a-fA-F]{%d})" % DIGEST_DIGITS
BOM = b"\xef\xbb\xbf"
PAD_BYTES = b" \t\r\n"

# begin = %s"TAILSEAL/1 BEGIN bytes=" length, then LF LF
BEGIN_WORDS = VERSION_WORD + BEGIN_KIND + LENGTH_KEY
BEGIN_FORMAT = BEGIN_WORDS + b"%b\n\n"
BEGIN_PATTERN = BEGIN_FORMAT % LENGTH_PATTERN
# LF, then end = %s"TAILSEAL/1 END bytes=" length %s" sha256=" digest
END_WORDS = VERSION_WORD + END_KIND + LENGTH_KEY
END_FORMAT = b"\n" + END_WORDS + b"%b" + DIGEST_KEY + b"%b"
END_PATTERN = END_FORMAT % (LENGTH_PATTERN, DIGEST_PATTERN)

_BEGIN = re.compile(BEGIN_PATTERN)
_LONGEST_BEGIN = len(BEGIN_FORMAT % (b"9" * LONGEST_LENGTH))
_BOTH_LINES = len(BEGIN_FORMAT % b"" + END_FORMAT % (b"", b"")) + DIGEST_DIGITS
_PAD = re.compile(b"[%b]*" % PAD_BYTES)
_NOTHING = memoryview(b"")


class Verdict(str, enum.Enum):
    """What a reader found. Members compare equal to their names in the spec."""

    INTACT = "intact"
    TRUNCATED = "truncated"
    ALTERED = "altered"
    UNSEALED = "unsealed"
    UNSUPPORTED = "unsupported"

    def __str__(self) -> str:
        return self.value

    @property
    def exit_code(self) -> int:
        """The exit code by which a command reports this verdict."""
        return _EXIT_CODES[self]


_EXIT_CODES = {"intact": 0, "truncated": 20, "altered": 21, "unsealed": 22, "unsupported": 23}
_INTACT = Verdict.INTACT  # Looking up a member is slow beside the hash of a small body.


class Report:
    """A verdict and the counts behind it. True only when intact.

    `declared_bytes` and `body_offset` are None unless a whole begin line was read.
    `received_bytes` counts the bytes that arrived within the declared length.
    """

    __slots__ = ("body_offset", "declared_bytes", "received_bytes", "verdict")

    def __init__(
        self,
        verdict: Verdict,
        declared_bytes: int | None,
        received_bytes: int,
        body_offset: int | None,
    ) -> None:
        self.verdict = verdict
        self.declared_bytes = declared_bytes
        self.received_bytes = received_bytes
        self.body_offset = body_offset

    def __bool__(self) -> bool:
        return self.verdict is _INTACT

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Report) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __reduce__(self) -> tuple[object, ...]:
        return Report, (self.verdict, self.declared_bytes, self.received_bytes, self.body_offset)

    def __repr__(self) -> str:
        return (
            f"Report(verdict='{self.verdict}', declared_bytes={self.declared_bytes}, "
            f"received_bytes={self.received_bytes}, body_offset={self.body_offset})"
        )

    def to_dict(self) -> dict[str, object]:
        """Return the report as plain values, for `json.dumps`."""
        return {
            "verdict": self.verdict.value,
            "declared_bytes": self.declared_bytes,
            "received_bytes": self.received_bytes,
            "body_offset": self.body_offset,
        }

    def __str__(self) -> str:
        if self.declared_bytes is None:
            return str(self.verdict)
        counts = f"{self.declared_bytes:,} bytes declared, {self.received_bytes:,} received"
        return f"{self.verdict}: {counts}"


class TailsealError(Exception):
    """The base of every error that Tailseal raises on purpose."""

    exit_code = 1

    def to_dict(self) -> dict[str, object]:
        """Return the error as plain values, for `json.dumps`."""
        return {"error": type(self).__name__, "message": str(self), "exit_code": self.exit_code}


class NotIntactError(TailsealError, ValueError):
    """The input is not an intact envelope. `report` says what it is."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report
        self.exit_code = report.verdict.exit_code

    def to_dict(self) -> dict[str, object]:
        return super().to_dict() | self.report.to_dict()


class FragmentWarning(UserWarning):
    """What is being sealed holds a cut or damaged envelope, which the new seal will not show."""


class Reader:
    """Decides the verdict of input that arrives in pieces, in constant memory and with no I/O.

    It hands out no body. Keep the input, and slice it by the report once that says intact.
    """

    def __init__(self) -> None:
        # A step takes what it can of a piece, and returns the rest for the next step.
        self._step: Callable[[memoryview], memoryview] = self._read_bom
        self._verdict_at_end = Verdict.TRUNCATED
        self._held = b""
        self._fed = 0
        self._declared: int | None = None
        self._body_offset: int | None = None
        self._missing = 0
        self._received = 0
        self._hash = sha256()

    @property
    def done(self) -> bool:
        """Whether the verdict is certain, so that no more input is needed."""
        return self._verdict_at_end in (Verdict.ALTERED, Verdict.UNSUPPORTED)

    def feed(self, data: Bytes) -> None:
        """Take the next piece of the input."""
        view = as_view(data)
        self._fed += len(view)
        while view and not self.done:
            view = self._step(view)

    def finish(self) -> Report:
        """Report on the input fed so far, taking it to have ended."""
        return Report(self._verdict_at_end, self._declared, self._received, self._body_offset)

    def _read_bom(self, view: memoryview) -> memoryview:
        """Skip a byte order mark, if the input starts with one."""
        held = self._held
        head = held + view[: len(BOM)]
        if head.startswith(BOM):
            self._step, self._held = self._read_leading_pad, b""
            return view[len(BOM) - len(held) :]
        if BOM.startswith(head):
            self._held = head
            return _NOTHING
        self._step = self._find_trace if held else self._read_leading_pad
        return view

    def _read_leading_pad(self, view: memoryview) -> memoryview:
        """Skip white space before the begin line."""
        rest = skip_pad(view)
        if rest:
            self._step = self._read_begin
        return rest

    def _read_begin(self, view: memoryview) -> memoryview:
        """Read the begin line, and learn the body's length from it."""
        head = self._held + view[:_LONGEST_BEGIN]
        if begin := _BEGIN.match(head):
            rest = view[begin.end() - len(self._held) :]
            self._declared = self._missing = int(begin[1])
            self._body_offset = self._fed - len(rest)
            self._step = self._read_body
            return rest
        if _could_become_begin(head):
            self._held = head
            return _NOTHING
        if re.match(TRACE + rb"(?:[02-9]|1[0-9])", head):
            self._verdict_at_end = Verdict.UNSUPPORTED
        self._step = self._find_trace
        return view

    def _read_body(self, view: memoryview) -> memoryview:
        """Count and hash the body, and then work out the end line that must follow."""
        body = view[: self._missing]
        self._hash.update(body)
        self._missing -= len(body)
        self._received += len(body)
        if not self._missing:
            self._held = END_FORMAT % (b"%d" % self._received, self._hash.hexdigest().encode())
            self._step = self._read_end
        return view[len(body) :]

    def _read_end(self, view: memoryview) -> memoryview:
        """Compare the input with the end line that must follow."""
        wanted = self._held
        got = bytes(view[: len(wanted)])
        digest_at = max(len(wanted) - DIGEST_DIGITS, 0)
        self._held = wanted[len(got) :]
        if not wanted.startswith(got[:digest_at] + got[digest_at:].lower()):
            self._verdict_at_end = Verdict.ALTERED
        elif not self._held:
            self._verdict_at_end = Verdict.INTACT
            self._step = self._read_trailing_pad
        return view[len(got) :]

    def _read_trailing_pad(self, view: memoryview) -> memoryview:
        """Allow only white space after the end line."""
        if skip_pad(view):
            self._verdict_at_end = Verdict.ALTERED
        return _NOTHING

    def _find_trace(self, view: memoryview) -> memoryview:
        """Look for a trace of an envelope, which tells `altered` from `unsealed`."""
        window = self._held + view[:CHUNK_BYTES]
        self._verdict_at_end = Verdict.ALTERED if has_trace(window) else Verdict.UNSEALED
        self._held = window[-len(UTF16_TRACE) :]  # A trace can lie across two pieces.
        return view[CHUNK_BYTES:]


def envelope_size(length: int) -> int:
    """Return the size of the envelope of a body of `length` bytes, up to its last digest digit."""
    return length + _BOTH_LINES + 2 * len(str(length))


def has_trace(data: bytes) -> bool:
    return TRACE in data or UTF16_TRACE in data


def _could_become_begin(head: bytes) -> bool:
    """Say whether more input could make these bytes a begin line."""
    if BEGIN_WORDS.startswith(head):
        return True
    return any(_BEGIN.fullmatch(head + ending) for ending in (b"\n", b"\n\n"))


def skip_pad(view: memoryview) -> memoryview:
    """Return what follows any leading white space."""
    pad = _PAD.match(view)
    assert pad, "the pattern also matches nothing"
    return view[pad.end() :]


def as_view(data: Bytes) -> memoryview:
    """Return a view of bytes-like data, or raise TypeError."""
    if isinstance(data, str):
        raise TypeError(
            "tailseal works on bytes, not str: pass text.encode('utf-8'), "
            "or call the function of the same name with _text"
        )
    try:
        view = memoryview(data)
    except TypeError:
        raise TypeError(f"tailseal works on bytes, not {type(data).__name__}") from None
    return view.cast("B")


def _frame(length: int, digest: str) -> tuple[bytes, bytes]:
    digits = b"%d" % length
    return BEGIN_FORMAT % digits, END_FORMAT % (digits, digest.encode()) + b"\n"


def seal(body: Bytes) -> bytes:
    """Return the envelope of `body`."""
    view = as_view(body)
    before, after = _frame(len(view), sha256(view).hexdigest())
    return b"".join((before, view, after))


def verify(data: Bytes) -> Report:
    """Give `data` its verdict."""
    # The writer's own encoding is the usual input, and is recognised without a Reader.
    if type(data) is bytes and (begin := _BEGIN.match(data)):
        digits = begin[1]
        start, length = begin.end(), int(digits)
        stop = start + length
        digest = sha256(memoryview(data)[start:stop]).hexdigest().encode()
        if data[stop:] == END_FORMAT % (digits, digest) + b"\n":
            return Report(_INTACT, length, length, start)
    reader = Reader()
    reader.feed(data)
    return reader.finish()


def unseal(data: Bytes) -> bytes:
    """Return the body of `data`, or raise NotIntactError."""
    start, length = _body_span(verify(data))
    return bytes(as_view(data)[start : start + length])


def _body_span(report: Report) -> tuple[int, int]:
    """Return an intact body's offset and length, or raise NotIntactError."""
    if not report or report.body_offset is None:
        raise NotIntactError(report)
    return report.body_offset, report.received_bytes


def seal_stream(source: Source, sink: Sink) -> None:
    """Write the envelope of all of `source` to `sink`. A large body waits in a temporary file."""
    seal_chunks(read_chunks(source), sink)


def seal_chunks(chunks: Iterable[bytes], sink: Sink) -> None:
    """Write the envelope of the chunks to `sink`, spooling them since the length comes first."""
    refuse_text(sink)
    digest = sha256()
    with spool() as body:
        for chunk in _copied(chunks, body):
            digest.update(chunk)
        length = body.tell()
        before, after = _frame(length, digest.hexdigest())
        write_all(sink, before)
        copy_span(body, 0, length, sink)
        write_all(sink, after)


def verify_stream(source: Source) -> Report:
    """Give a binary stream its verdict, in one pass and in constant memory."""
    return _verify_chunks(read_chunks(source))


def unseal_stream(source: Source, sink: Sink) -> Report:
    """Write the body of `source` to `sink`, or write nothing and raise NotIntactError."""
    refuse_text(sink)
    # Releasing from a private copy means that the input cannot change after its verdict.
    with spool() as copy:
        report = _verify_chunks(_copied(read_chunks(source), copy))
        copy_span(copy, *_body_span(report), sink)
    return report


def _verify_chunks(chunks: Iterator[bytes]) -> Report:
    """Verify input in chunks, with a second thread once it proves to be large."""
    reader = Reader()
    for count, chunk in enumerate(chunks):
        reader.feed(chunk)
        if reader.done:
            break
        if count >= 8 and len(chunk) == CHUNK_BYTES:
            _feed_while_reading(reader, chunks)
            break
    return reader.finish()


def _feed_while_reading(reader: Reader, chunks: Iterator[bytes]) -> None:
    """Hash on a second thread. Reading stays on this one, where Ctrl-C can interrupt it."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as hasher:
        feeding = hasher.submit(reader.feed, b"")
        for chunk in chunks:
            queued = hasher.submit(reader.feed, chunk)
            feeding.result()
            feeding = queued
            if reader.done:
                break
        feeding.result()


def read_chunks(source: Source) -> Iterator[bytes]:
    """Yield a stream's bytes until it really ends: "no data yet" is waited out."""
    refuse_text(source)
    while True:
        try:
            chunk = source.read(CHUNK_BYTES)
        except BlockingIOError:
            chunk = None
        if chunk is None:
            wait_until_ready(source, writing=False)
        elif isinstance(chunk, str):
            refuse_text(io.StringIO())
        elif chunk:
            yield chunk
        else:
            return


def write_all(sink: Sink, data: bytes) -> None:
    """Write every byte, also to a raw or non-blocking stream that takes some at a time."""
    while data:
        try:
            written = sink.write(data)
        except BlockingIOError as full:
            written = getattr(full, "characters_written", 0)
        if written is None and not isinstance(sink, io.RawIOBase):
            return  # A hand-made sink that reports no count.
        if not written:
            wait_until_ready(sink, writing=True)
        data = data[written or 0 :]


def spool() -> IO[bytes]:
    """Return a scratch file that moves from memory to disk when it grows."""
    import tempfile

    return tempfile.SpooledTemporaryFile(4 * CHUNK_BYTES)


def _copied(chunks: Iterable[bytes], copy: IO[bytes]) -> Iterator[bytes]:
    """Pass the chunks on, and write each to `copy`."""
    for chunk in chunks:
        copy.write(chunk)
        yield chunk


def copy_span(source: IO[bytes], start: int, length: int, sink: Sink) -> None:
    """Copy `length` bytes from offset `start` of the source to the sink."""
    source.seek(start)
    for left in range(length, 0, -CHUNK_BYTES):
        write_all(sink, source.read(min(left, CHUNK_BYTES)))


def wait_until_ready(stream: object, *, writing: bool) -> None:
    """Wait until a non-blocking stream can be read or written."""
    import select
    import time

    try:
        select.select([] if writing else [stream], [stream] if writing else [], [])  # type: ignore[type-var]
    except (OSError, TypeError, ValueError):
        time.sleep(0.01)  # Not every stream can be selected on: no pipe can, on Windows.


def refuse_text(stream: object) -> None:
    """Raise TypeError for a stream in text mode."""
    if isinstance(stream, io.TextIOBase):
        raise TypeError(
            "tailseal needs a binary stream, since text mode changes bytes: "
            "open the file with 'rb' or 'wb', or pass sys.stdin.buffer or sys.stdout.buffer"
        )


def _main(arguments: list[str]) -> int:
    """Verify, open or seal one file, when this module is run as a script."""
    role = arguments.pop(0) if arguments[:1] in (["verify"], ["open"], ["seal"]) else "verify"
    if len(arguments) > 1:
        print("usage: envelope.py [verify|open|seal] [FILE]", file=sys.stderr)
        return 2
    try:
        path = 0 if arguments in ([], ["-"]) else arguments[0]
        with open(path, "rb", buffering=0) as source, open(1, "wb", buffering=0) as sink:
            if role == "seal":
                seal_stream(source, sink)
            elif role == "open":
                unseal_stream(source, sink)
            else:
                _body_span(verify_stream(source))
    except (NotIntactError, OSError) as error:
        print(error, file=sys.stderr)
        return getattr(error, "exit_code", 1)
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(_main(sys.argv[1:]))
