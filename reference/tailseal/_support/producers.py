"""Whether the end of a source means that its producer finished."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import TypeVar

    Chunk = TypeVar("Chunk")


def to_the_end(source: object, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Yield the chunks of `source`, and raise if it can tell that they were not all.

    A response of `urllib` that is read in pieces just ends when its connection breaks off, although
    it knows how much was still to come.
    """
    yield from chunks
    http = sys.modules.get("http.client")  # It is slow to import, and loaded if it is in use.
    if http and isinstance(source, http.HTTPResponse) and source.length:
        raise http.IncompleteRead(b"", source.length)
