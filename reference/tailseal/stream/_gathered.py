"""Bytes that arrive in pieces, and are copied only once: when a slice of them is asked for.

Copying a large frame costs about a sixth as much as hashing it, so each copy shows.
"""

from __future__ import annotations

from collections.abc import Iterator

# A smaller piece is copied at once, since a view of it would take more memory than it is worth.
_WORTH_A_VIEW = 4096


class Gathered:
    def __init__(self) -> None:
        self._pieces: list[memoryview | bytearray] = []

    def add(self, view: memoryview) -> None:
        # A caller can fill its own buffer again, so only `bytes` stay as they were when hashed.
        if len(view) >= _WORTH_A_VIEW and type(view.obj) is bytes:
            self._pieces.append(view)
        elif self._pieces and isinstance(last := self._pieces[-1], bytearray):
            last += view
        else:
            self._pieces.append(bytearray(view))

    def keep_only(self, start: int, length: int) -> None:
        self._pieces = list(self._views(start, start + length))

    def __len__(self) -> int:
        return sum(map(len, self._pieces))

    def __getitem__(self, span: slice) -> bytes:
        start, stop, _ = span.indices(len(self))
        return b"".join(self._views(start, stop))

    def _views(self, start: int, stop: int) -> Iterator[memoryview]:
        offset = 0
        for piece in self._pieces:
            if start < offset + len(piece) and offset < stop:
                yield memoryview(piece)[max(start - offset, 0) : stop - offset]
            offset += len(piece)
