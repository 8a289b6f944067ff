"""Feed a joiner from files that each hold one part, or many among other text, as a chat export does."""

from __future__ import annotations

from typing import IO

from tailseal._support.head import Peeked
from tailseal._support.text import count
from tailseal.damage.scanning import find_hits
from tailseal.damage.scanning.hits import Hit
from tailseal.damage.scanning.judge import Bodies
from tailseal.envelope import Sink, TailsealError, Verdict, read_chunks, spool
from tailseal.parts import LONGEST_HEADER, Header, Joiner, read_header
from tailseal.whole.inputs import Inputs

_MOST_NAMED = 1000


class Gatherer:
    """Finds the parts in several inputs, and joins them."""

    def __init__(self, store: IO[bytes], *, include_quoted: bool = False) -> None:
        self._include_quoted = include_quoted
        self._store = store
        self._joiner = Joiner(store)
        self._possibly_quoted: list[tuple[str, Hit, Header]] = []
        self._has_other_text = False

    @property
    def drops_text(self) -> bool:
        """Whether the inputs hold anything but the parts of the whole."""
        return self._has_other_text or bool(self.unusable)

    @property
    def unusable(self) -> list[str]:
        """Return a description of each input that gave no usable part."""
        return self._joiner.unusable

    def add(self, name: str, source: IO[bytes]) -> None:
        """Find the parts in one input. A pipe is first copied to a temporary file."""
        if source.seekable():
            self._add_file(name, source)
            return
        with spool() as copy:
            for chunk in read_chunks(source):  # `writelines` would hold all of them in memory.
                copy.write(chunk)
            copy.seek(0)
            self._add_file(name, copy)

    def _add_file(self, name: str, file: IO[bytes]) -> None:
        """Take a file as one part, or else scan it for parts amid other text."""
        start = file.tell()
        if self._joiner.add(name, file):
            return
        file.seek(start)
        try:
            parts, damaged, found = self._parts_in(file)
        except TailsealError:
            return  # It is past a limit of the scan, and stays what the joiner found it to be.
        # One damaged message is judged as the spec says, and not repaired unasked.
        if not parts and found > len(damaged):
            self.unusable[-1] = f"{name} holds {count(found, 'envelope')}, but no part"
        if not parts or (found == 1 and parts[0][0].repaired):
            return
        self._joiner.take_back_damaged()
        file.seek(start)
        self._has_other_text = self._has_other_text or not _is_only_pieces(file)
        for hit in damaged:
            self._joiner.add_damaged(f"{name}:{hit.line}", Verdict(hit.verdict))
        for hit, header in parts:
            if hit.quoted and not self._include_quoted:
                self._possibly_quoted.append((f"{name}:{hit.line}", hit, header))
            else:
                self._joiner.add_body(f"{name}:{hit.line}", hit.body_at, hit.declared or 0)

    def _parts_in(self, file: IO[bytes]) -> tuple[list[tuple[Hit, Header]], list[Hit], int]:
        """Return the proved parts, the first of the damaged messages, and how many were found in all."""
        parts, damaged, found = [], list[Hit](), 0
        for hit in find_hits(file, Bodies(self._store)):
            found += 1
            if hit.digest:
                self._store.seek(hit.body_at)
                # The other sealed messages of a chat are no fault.
                if header := read_header(self._store.read(min(hit.declared or 0, LONGEST_HEADER))):
                    parts.append((hit, header))
            elif len(damaged) < _MOST_NAMED:
                damaged.append(hit)
        return parts, damaged, found

    def release(self, sink: Sink) -> None:
        """Write the whole message, or raise.

        A part that may be quoted counts only towards a whole that is named by one that is not.
        """
        named = self._joiner.wholes()
        left_out = []
        for name, hit, header in self._possibly_quoted:
            if header.whole in named:
                self._joiner.add_body(name, hit.body_at, hit.declared or 0)
            else:
                left_out.append(name)
        if left_out:
            self.unusable.append(
                f"{count(len(left_out), 'part')} from {left_out[0]} on may be only quoted by a damaged "
                "message; if you know that to be wrong, add --include-quoted"
            )
        self._joiner.release(sink)


def _is_only_pieces(file: IO[bytes]) -> bool:
    """Whether a file holds pieces of one message, and nothing else."""
    with Inputs(keeps_data=False) as inputs:
        found = inputs.add("", Peeked(file))
    return found.group is not None and not found.fault
