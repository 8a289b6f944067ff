"""Find the envelopes in a log, a chat export or a JSONL transcript."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import IO

from tailseal._support.files import StrPath
from tailseal._support.output import user_output
from tailseal.damage._scan.hits import Hit
from tailseal.damage._scan.mender import Mender
from tailseal.damage._scan.scanner import Scanner
from tailseal.damage._scan.tape import FileTape, StreamTape, Tape
from tailseal.envelope import Source, Verdict, copy_span, read_chunks, spool


@dataclass(frozen=True)
class Finding:
    """One envelope, or one stray end line. `offset` counts bytes from 0, and `line` from 1.

    `repairable` says that the digest proves an undo of the damage.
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

    def to_dict(self) -> dict[str, object]:
        """Return the finding as plain values, for `json.dumps`."""
        return vars(self) | {"verdict": self.verdict.value}


def scan(
    source: Source, *, extract: StrPath | None = None, include_quoted: bool = False
) -> Iterator[Finding]:
    """Yield what a binary stream holds, in order. Intact bodies go to the folder `extract`."""
    return _scan(source, extract, include_quoted, include_repaired=False)


def salvage(source: Source, extract: StrPath, *, include_quoted: bool = False) -> Iterator[Finding]:
    """As `scan`, but the bodies of repairable messages are extracted too."""
    return _scan(source, extract, include_quoted, include_repaired=True)


def _scan(
    source: Source, extract: StrPath | None, include_quoted: bool, *, include_repaired: bool
) -> Iterator[Finding]:
    with spool() as bodies:
        for number, hit in enumerate(find_hits(source, None if extract is None else bodies), 1):
            path = None
            is_wanted = (include_quoted or not hit.quoted) and (
                include_repaired or not hit.repaired
            )
            if extract is not None and hit.digest and is_wanted:
                os.makedirs(extract, exist_ok=True)
                path = os.path.join(extract, f"{number:04}-{hit.digest[:12]}.body")
                with user_output(path) as file:
                    copy_span(bodies, hit.body_at, hit.declared or 0, file)
            facts = hit.declared, hit.cause, hit.in_json, hit.quoted, path, hit.repaired
            yield Finding(hit.offset, hit.line, Verdict(hit.verdict), *facts)


def find_hits(source: Source, bodies: IO[bytes] | None) -> Iterator[Hit]:
    """Each body that is proved is added to `bodies`, before the first hit is yielded."""
    with closing(StreamTape(read_chunks(source))) as stream:
        tape: Tape = stream
        if isinstance(source, (io.FileIO, io.BufferedReader)) and _is_plain_file(source):
            tape = FileTape(source)
        yield from Scanner(tape, bodies, Mender(), 0).run()


def _is_plain_file(file: IO[bytes]) -> bool:
    return file.seekable() and os.fstat(file.fileno()).st_size > 0
