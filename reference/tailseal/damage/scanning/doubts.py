"""Which messages in a text may be only quoted by a damaged one.

A message that is not proved *reaches* from its begin line to its end line. Without a begin line it
reaches back to the start of the text, and without an end line on to its end; if bytes are missing
between the two, it reaches both ways. Any message in its reach that is short enough to fit inside it
is possibly quoted.

No distance is estimated, since escapes, prefixes and other lines of a log can stretch one at will.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator

from tailseal.damage.scanning.hits import UNKNOWN, Hit
from tailseal.envelope import envelope_size


def with_doubts(hits: Iterable[Hit]) -> Iterator[Hit]:
    """Yield the hits, with `quoted` set by that rule. They are in order, and are iterated twice."""
    # Those that reach back, as (length, where they stop). Their lengths fall, as their places rise.
    ahead: list[tuple[int, int]] = []
    for hit in hits:
        if hit.reaches_back:
            while ahead and ahead[-1][0] <= hit.room:
                ahead.pop()
            ahead.append((hit.room, hit.offset))
    ahead.reverse()
    longest_open = 0
    closed: list[
        tuple[int, int]
    ] = []  # A heap of those that have begun: (-length, where they stop).
    for hit in hits:
        while ahead and ahead[-1][1] <= hit.offset:
            ahead.pop()
        while closed and closed[0][1] <= hit.offset:
            heapq.heappop(closed)
        room = max(longest_open, ahead[-1][0] if ahead else 0, -closed[0][0] if closed else 0)
        yield hit._replace(quoted=True) if _fits(hit, room) else hit
        if hit.reaches_on:
            longest_open = max(longest_open, hit.room)
        elif hit.last_offset and not hit.digest:
            heapq.heappush(closed, (-hit.room, hit.last_offset))


def _fits(hit: Hit, room: int) -> bool:
    """Whether a hit is short enough to be quoted in a body of `room` bytes.

    A damaged copy can be shorter than its envelope was, so only its body's length counts.
    """
    declared = hit.declared or 0
    return room == UNKNOWN or room > (
        envelope_size(declared) - 1 if hit.verdict == "intact" else declared
    )
