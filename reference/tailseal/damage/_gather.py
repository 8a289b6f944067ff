"""Feed a joiner from files that each hold one part, or many among other text, as a chat export does."""

from __future__ import annotations

from itertools import chain, islice
from typing import IO

from tailseal.damage._scan import find_hits
from tailseal.damage._scan.hits import Hit
from tailseal.envelope import Sink, TailsealError, Verdict, envelope_size, read_chunks, spool
from tailseal.parts import LONGEST_HEADER, Header, Joiner, read_header


class Gatherer:
    def __init__(self, store: IO[bytes]) -> None:
        self._store = store
        self._joiner = Joiner(store)
        self._possibly_quoted: list[tuple[str, Hit, Header]] = []
        self._longest_damaged = 0

    @property
    def unusable(self) -> list[str]:
        return self._joiner.unusable

    def add(self, name: str, source: IO[bytes]) -> None:
        if source.seekable():
            self._add_file(name, source)
            return
        with spool() as copy:
            copy.writelines(read_chunks(source))
            copy.seek(0)
            self._add_file(name, copy)

    def _add_file(self, name: str, file: IO[bytes]) -> None:
        start = file.tell()
        if self._joiner.add(name, file):
            return
        file.seek(start)
        try:
            hits = find_hits(file, self._store)
            first_two = list(islice(hits, 2))
        except TailsealError:
            return  # It is past a limit of the scan, and stays what the joiner found it to be.
        # One damaged message is judged as the spec says, and not repaired unasked.
        if len(first_two) == 2 or any(hit.verdict == "intact" for hit in first_two):
            self._joiner.take_back_damaged()
            for hit in chain(first_two, hits):
                self._add_hit(f"{name}:{hit.line}", hit)

    def _add_hit(self, name: str, hit: Hit) -> None:
        if hit.verdict != "intact":
            self._longest_damaged = max(self._longest_damaged, hit.declared or 0)
        if not hit.digest:
            self._joiner.add_damaged(name, Verdict(hit.verdict))
            return
        self._store.seek(hit.body_at)
        header = read_header(self._store.read(min(hit.declared or 0, LONGEST_HEADER)))
        if header and hit.quoted:
            self._possibly_quoted.append((name, hit, header))
        elif header:  # The other sealed messages of a chat are no fault.
            self._joiner.add_body(name, hit.body_at, hit.declared or 0)

    def release(self, sink: Sink) -> None:
        """A part that may be quoted counts only towards a whole that is named by one that is not."""
        named = self._joiner.wholes() | {
            header.whole
            for _, hit, header in self._possibly_quoted
            if envelope_size(hit.declared or 0) > self._longest_damaged  # Too long to be quoted.
        }
        for name, hit, header in self._possibly_quoted:
            if header.whole in named:
                self._joiner.add_body(name, hit.body_at, hit.declared or 0)
            else:
                self.unusable.append(f"{name} may be only quoted by a damaged message")
        self._joiner.release(sink)
