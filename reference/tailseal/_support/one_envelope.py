"""Read one envelope from input that goes on after it."""

from __future__ import annotations

from tailseal.envelope import Reader, Report, Verdict, envelope_size

# More than any begin line and less than any envelope, so taking this many never passes the end.
_ENOUGH_FOR_BEGIN = 64


class OneEnvelope:
    """Takes the bytes of one envelope, from its first letter to its last digest digit.

    `report` says `truncated` while more is wanted.
    """

    def __init__(self) -> None:
        self._reader = Reader()
        self._reader.feed(b" ")  # After padding, a reader accepts no BOM.
        self._size = _ENOUGH_FOR_BEGIN
        self.arrived = 0

    @property
    def report(self) -> Report:
        found = self._reader.finish()
        if found.body_offset is not None:
            found.body_offset -= 1  # The padding was ours.
        return found

    @property
    def is_certain(self) -> bool:
        return self._reader.done

    def take(self, view: memoryview) -> int:
        """Take as much of `view` as belongs to the envelope, and return how much that was."""
        start = self.arrived
        while (found := self._reader.finish()).verdict is Verdict.TRUNCATED:
            if found.declared_bytes is not None:
                self._size = envelope_size(found.declared_bytes)
            piece = view[self.arrived - start : self._size - start]
            if not piece:
                break
            self._reader.feed(piece)
            self.arrived += len(piece)
        return self.arrived - start

    def read_on(self, view: memoryview) -> None:
        """After damage, what follows still decides between `unsealed` and `altered`."""
        self._reader.feed(view)
