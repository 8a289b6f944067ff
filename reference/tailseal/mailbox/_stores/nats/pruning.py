"""Deleting from the streams: archived mail on request, and the chunks of sends that were cut short.

Deleting one message takes a synced write, and so does purging a thousand. But a purge takes all
below some number. So we purge up to the first message that has to stay, and delete the rest singly.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

from tailseal._support.clock import HOUR
from tailseal._support.text import count
from tailseal.envelope import TailsealError
from tailseal.mailbox._errors import NotAllowedError, damaged
from tailseal.mailbox._stores.nats import layout
from tailseal.mailbox._stores.nats.chunks import Chunks, read_pointer
from tailseal.mailbox._stores.nats.server import Server
from tailseal.mailbox._stores.nats.state import read_log, read_state
from tailseal.mailbox._stores.nats.streams import Stored, StreamClient

_T = TypeVar("_T")
Numbered = tuple[str, int]  # A message's place and number.


class Pruner:
    """Deletes archived mail, and chunks that no message uses."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._index = StreamClient(server, server.layout.index)
        self._chunks = Chunks(server)

    def prune(self, agents: Iterable[str], archived_by: int) -> int:
        """Delete the mail archived by that time, and return the count.

        One agent's damaged record stops the pruning of its own mail alone.
        """
        pruned, troubles = 0, {}
        for agent in agents:
            try:
                pruned += self._prune_inbox(agent, archived_by)
            except TailsealError as error:
                troubles[agent] = error
        if troubles:
            raise TailsealError(
                f"pruned {count(pruned, 'message')}, but none of {', '.join(troubles)}: "
                f"{next(iter(troubles.values()))}"
            )
        return pruned

    def _prune_inbox(self, agent: str, archived_by: int) -> int:
        """Delete one agent's old archived mail, and return the count."""
        entry_places = layout.entry_places(agent)
        log_places = layout.record_place(agent, layout.ARCHIVED, layout.ANY)
        # These come first: a chunk that is not among them has a higher number than all that are.
        chunk_places, newest_chunk = self._chunks.stream.places_in_use(entry_places)
        entries = self._index.all_at(entry_places).values()
        done = self._done_with(agent, entries)
        logs = {log.place: log for log in self._index.all_at(log_places).values()}
        times = {place: self._read(read_log, log) for place, log in logs.items()}
        archived_at = {number: at for at, numbers in sorted(times.values()) for number in numbers}
        old = [e for e in done if archived_at.get(e.sequence, e.written_at) <= archived_by]
        if old:
            # The entries go first. If we are cut short then, a sweep takes their chunks.
            _delete(self._index, entry_places, _numbered(entries), {entry.place for entry in old})
            # A number that is too high would have the purge take chunks that come meanwhile.
            doomed = {p: min(n, newest_chunk) for p, n in _chunks_of(old) if p in chunk_places}
            self._delete_chunks(entry_places, chunk_places - doomed.keys(), entries, doomed)
        old_logs = {place for place, (at, _) in times.items() if at <= archived_by}
        _delete(self._index, log_places, _numbered(logs.values()), old_logs)
        return len(old)

    def _done_with(self, agent: str, entries: Iterable[Stored]) -> list[Stored]:
        """Return the entries that are neither unread, claimed nor quarantined.

        The state is read before the records of quarantine, since it is written after them.
        """
        stored = self._index.last(layout.state_place(agent))
        if stored is None:
            return []
        state = self._read(read_state, stored)
        records = self._index.all_at(layout.record_place(agent, layout.QUARANTINED, layout.ANY))
        kept = state.claimed.union(
            *(self._read(read_log, record).entries for record in records.values())
        )
        return [e for e in entries if not state.is_unread(e.sequence) and e.sequence not in kept]

    def _read(self, read: Callable[[Stored], _T], stored: Stored) -> _T:
        """Parse a record, and name it in the error if it is damaged."""
        try:
            return read(stored)
        except ValueError as cause:
            raise damaged(self._server.describe(stored.place), cause) from None

    def _delete_chunks(
        self, places: str, staying: set[str], entries: Iterable[Stored], doomed: dict[str, int]
    ) -> None:
        """Delete the chunks of pruned messages, sparing those of sends in progress."""
        numbers = {place: number for place, number in _chunks_of(entries) if place in staying}
        # Those that no entry names belong to sends that are going on.
        loose = self._chunks.read([(place, 0) for place in staying - numbers.keys()])
        numbers.update(_numbered(chunk for chunk in loose if chunk))
        _delete(self._chunks.stream, places, [*doomed.items(), *numbers.items()], set(doomed))

    def remove_abandoned_chunks(self, now: int) -> None:
        """Delete chunks that no entry points to after an hour.

        No send takes an hour. A credential that is pinned leaves this to the operator.
        """
        with suppress(NotAllowedError):
            in_use, _ = self._chunks.stream.places_in_use(">")
            pointers, _ = self._index.places_in_use(">")
            for place in in_use:
                pointer_place = place.rpartition(".")[0]
                if pointer_place in pointers or layout.has_wildcard(place):
                    continue
                (chunk,) = self._chunks.read([(place, 0)])
                is_old = chunk is not None and now - chunk.written_at > HOUR
                if chunk and is_old and self._index.last(pointer_place) is None:
                    self._chunks.stream.purge(place, below=chunk.sequence + 1)


def _numbered(messages: Iterable[Stored]) -> list[Numbered]:
    return [(stored.place, stored.sequence) for stored in messages]


def _chunks_of(entries: Iterable[Stored]) -> Iterator[Numbered]:
    """Yield the place and number of each chunk that the entries point to."""
    for entry in entries:
        with suppress(ValueError):
            yield from read_pointer(entry).chunks()


def _delete(stream: StreamClient, places: str, all_there: list[Numbered], doomed: set[str]) -> None:
    """Delete the doomed messages, with one purge where that harms no other."""
    going = [(place, number) for place, number in all_there if place in doomed]
    if not going:
        return
    past_the_last = max(number for _, number in going) + 1
    bound = min([past_the_last, *(number for place, number in all_there if place not in doomed)])
    stream.purge(places, below=bound)
    for place, number in going:
        if number >= bound:
            stream.purge(place, below=number + 1)
