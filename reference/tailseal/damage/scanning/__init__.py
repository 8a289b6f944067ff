"""Find the messages in a log, a chat export or a JSONL transcript."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field

from tailseal._support.files import StrPath
from tailseal._support.head import KEPT_BYTES
from tailseal._support.numbering import Range
from tailseal._support.output import make_output_folder, user_output
from tailseal._support.sealing import bytes_received
from tailseal.damage.scanning.doubts import with_doubts
from tailseal.damage.scanning.hits import Hit, HitList
from tailseal.damage.scanning.in_records import with_records_joined
from tailseal.damage.scanning.judge import Bodies
from tailseal.damage.scanning.scanner import Scanner
from tailseal.damage.scanning.tape import StreamTape, text_of
from tailseal.envelope import Bytes, Source, Verdict, copy_span, spool
from tailseal.pieces import Group, Groups, Piece, WholeReport, piece_in_body


@dataclass(frozen=True)
class Finding:
    """One message, or one stray end line. `offset` counts bytes from 0, and `line` from 1.

    `repairable` says that the digest proves an undo of the damage. The parts of one set, or the
    frames of one stream, are one finding, at the first of them. Its report is `whole`.
    """

    offset: int
    line: int
    verdict: Verdict
    declared_bytes: int | None
    cause: str | None
    in_json: bool
    possibly_quoted: bool
    extracted: str | None
    repairable: bool = False
    whole: WholeReport | None = None

    @property
    def missing(self) -> tuple[Range, ...] | None:
        """Return the numbers of the parts or frames to ask for, if the message came in pieces."""
        return None if self.whole is None else self.whole.missing

    def to_dict(self) -> dict[str, object]:
        """Return the finding as plain values, for `json.dumps`."""
        missing = None if self.missing is None else [list(one) for one in self.missing]
        facts = {name: value for name, value in vars(self).items() if name != "whole"}
        return facts | {"verdict": self.verdict.value, "missing": missing}


def scan(
    source: Source | Bytes | str,
    *,
    extract: StrPath | None = None,
    include_quoted: bool = False,
    include_repaired: bool = False,
    envelopes: bool = False,
) -> Iterator[Finding]:
    """Yield what a binary stream, bytes or a text holds, in order. Intact messages go to the folder `extract`.

    With `envelopes`, each part or frame is a finding of its own, with its envelope's verdict.
    """
    if isinstance(source, str):
        if "\n" not in source and os.path.exists(source):  # Finding nothing in it would mislead.
            raise TypeError("a string is scanned as a text; for a file, pass open(path, 'rb')")
        source = bytes_received(source)
    if isinstance(source, (bytes, bytearray, memoryview)):
        source = io.BytesIO(source)
    with closing(Scan(extract, include_quoted, include_repaired, envelopes)) as scanning:
        scanning.add("the input", source)
        yield from (finding for _, finding in scanning.findings())


def salvage(source: Source, extract: StrPath, *, include_quoted: bool = False) -> Iterator[Finding]:
    """As `scan`, but the bodies of repairable messages are extracted too."""
    return scan(source, extract=extract, include_quoted=include_quoted, include_repaired=True)


def find_hits(source: Source, bodies: Bodies) -> Iterator[Hit]:
    """Yield each envelope and stray line, in order. `bodies` is complete before the first."""

    def scan_joined(chunks: Iterator[bytes]) -> Iterator[Hit]:
        with closing(StreamTape(chunks)) as joined:
            yield from Scanner(joined, bodies, depth=1).run()

    with text_of(source) as text, spool() as file:
        hits = HitList(file)
        with text.tape() as tape:
            scanner = Scanner(tape, bodies, depth=0)
            for hit in scanner.run():
                hits.append(hit)
        is_json = scanner.has_seen_a_quote
        yield from with_doubts(
            with_records_joined(text.chunks, hits, scan_joined) if is_json else hits
        )
        if text.error:
            raise text.error


@dataclass
class _Input:
    name: str
    facts: list[os.stat_result]  # Empty if it is no file.
    hits: int = 0


@dataclass
class _Message:
    """The pieces of one message that a scan has found."""

    group: Group
    doubted: set[Piece | None] = field(default_factory=set)  # Those that may be only quoted.
    repaired: Hit | None = None
    facts: list[os.stat_result] = field(default_factory=list)
    is_reported: bool = False


class Scan:
    """A scan of several inputs, among which a message's pieces can be spread. Close it afterwards."""

    def __init__(
        self, extract: StrPath | None, include_quoted: bool, include_repaired: bool, envelopes: bool
    ) -> None:
        self._extract = extract
        self._include_quoted = include_quoted
        self._include_repaired = include_repaired
        self._envelopes = envelopes
        self._store, self._hit_file = spool(), spool()
        self._bodies = Bodies(self._store, only_pieces=extract is None)
        self._groups = Groups(self._store, keeps_data=extract is not None)
        self._hits = HitList(self._hit_file)
        self._inputs: list[_Input] = []
        self._messages: dict[Group, _Message] = {}

    def close(self) -> None:
        self._store.close()
        self._hit_file.close()

    def add(self, name: str, source: Source) -> None:
        """Scan one input. If that raises, what was found before the error is still reported."""
        this = _Input(name, [])
        with suppress(AttributeError, OSError, ValueError):
            this.facts.append(os.fstat(source.fileno()))  # type: ignore[attr-defined]
        self._inputs.append(this)
        for hit in find_hits(source, self._bodies):
            self._hits.append(hit)
            this.hits += 1
            opening = self._opening_of(hit)
            if message := self._message_of(opening):
                message.group.add(name, opening, hit.body_at, hit.declared or 0)
                if hit.quoted:
                    message.doubted.add(piece_in_body(opening))
                message.repaired = message.repaired or (hit if hit.repaired else None)
                message.facts += this.facts if message.facts[-1:] != this.facts else []

    def findings(self) -> Iterator[tuple[str, Finding]]:
        """Yield each finding with its input's name, and extract what was asked for."""
        self._clear_doubts()
        hits = iter(self._hits)
        for this in self._inputs:
            for number in range(1, this.hits + 1):
                hit = next(hits)
                if not (message := self._message_of(self._opening_of(hit))):
                    yield this.name, self._of_envelope(hit, number, this)
                elif not message.is_reported:
                    message.is_reported = True
                    yield this.name, self._of_whole(hit, number, message)

    def _clear_doubts(self) -> None:
        """Stop doubting each piece that also came where nothing can have quoted it."""
        if any(message.doubted for message in self._messages.values()):
            for hit in self._hits:
                if not hit.quoted and (
                    message := self._message_of(opening := self._opening_of(hit))
                ):
                    message.doubted.discard(piece_in_body(opening))

    def _opening_of(self, hit: Hit) -> bytes:
        """Return the first bytes of a hit's body, if that was kept."""
        if self._envelopes or hit.body_at < 0:
            return b""
        self._store.seek(hit.body_at)
        return self._store.read(min(hit.declared or 0, KEPT_BYTES))

    def _message_of(self, opening: bytes) -> _Message | None:
        """Return the message that a body is a piece of, or None if it is no piece."""
        group = self._groups.group_of(opening) if opening else None
        return self._messages.setdefault(group, _Message(group)) if group else None

    def _of_envelope(self, hit: Hit, number: int, this: _Input) -> Finding:
        """Return the finding for a plain envelope, and extract its body if that was asked for."""
        path = None
        if hit.digest and self._is_wanted(hit):
            path = self._path_for(number, hit.digest, this.facts)
            with user_output(path, copy_of=this.facts) as file:
                copy_span(self._store, hit.body_at, hit.declared or 0, file)
        return _finding(hit, path, None)

    def _of_whole(self, first: Hit, number: int, message: _Message) -> Finding:
        """Return the finding for a message in pieces, and extract it if that was asked for."""
        whole, path = message.group.report(), None
        hit = first._replace(verdict=whole.verdict.value, declared=whole.declared_bytes, cause=None)
        hit = hit._replace(quoted=bool(message.doubted), repaired=False)
        if whole and message.repaired:
            hit = hit._replace(verdict="altered", cause=message.repaired.cause, repaired=True)
        if whole and self._is_wanted(hit):
            path = self._path_for(number, whole.id, message.facts)
            with user_output(path, copy_of=message.facts) as file:
                message.group.release(file)
        return _finding(hit, path, whole)

    def _is_wanted(self, hit: Hit) -> bool:
        """Whether the options ask for this hit to be extracted."""
        return (
            self._extract is not None
            and (self._include_quoted or not hit.quoted)
            and (self._include_repaired or not hit.repaired)
        )

    def _path_for(self, number: int, digest: str, facts: list[os.stat_result]) -> str:
        """Return the path to extract a message to, and create its folder."""
        assert self._extract is not None
        make_output_folder(self._extract, facts)
        return os.path.join(self._extract, f"{number:04}-{digest[:12]}.body")


def _finding(hit: Hit, path: str | None, whole: WholeReport | None) -> Finding:
    facts = hit.declared, hit.cause, hit.in_json, hit.quoted, path, hit.repaired, whole
    return Finding(hit.offset, hit.line, Verdict(hit.verdict), *facts)
