"""Writes that are stored once, and reads that are up to date.

A stream gives each message a *sequence* number, and ours keep only the last message at each place.
In a cluster, one replica is the *leader*. It alone takes writes. The others can lag behind it, so
what one of them holds is right, but may not be all.

    write   is acknowledged by the leader, and can expect what is now at its place
    last    is read from the leader
    scan    is read from any replica, in bulk, until it has passed a number that the leader gave
"""

from __future__ import annotations

import base64
import json
import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tailseal._support.clock import parse_time
from tailseal.mailbox._stores.nats.layout import Stream
from tailseal.mailbox._stores.nats.requests import Reply, Request, Silence, read_headers
from tailseal.mailbox._stores.nats.server import NO_RESPONDERS, NotNow, Refusal, Server

FIRST_WINDOW, LARGEST_WINDOW = 256, 4096  # In messages.
_MOST_BYTES_IN_A_WINDOW = 1 << 20
_SLOW_ANSWER = 500_000  # Allow a long listing or a purge as much time as this many bytes get.
_WRITE_ID = "Nats-Msg-Id"
_EXPECTED = "Nats-Expected-Last-Subject-Sequence"
_REMOVED = "Tailseal-Removed"
_REMOVAL = {_REMOVED: "true", "Nats-TTL": "5s"}
_END_OF_BATCH, _NOT_FOUND = "204", "404"
_NO_MESSAGE, _WRONG_SEQUENCE = 10037, 10071  # JetStream's error codes.


class Stored(NamedTuple):
    """One message as a stream holds it."""

    place: str
    sequence: int
    time: str  # By the server's clock.
    data: bytes
    headers: dict[str, str]

    @property
    def written_at(self) -> int:
        return parse_time(self.time)

    @property
    def is_removal(self) -> bool:
        """Whether this marks a removed record. Such a message takes the record's place, and soon expires."""
        return _REMOVED in self.headers


class Window(NamedTuple):
    """Some of a scan, and how many more messages were known to follow."""

    messages: list[Stored]
    more: int


class UnknownOutcome(ConnectionError):
    """A write may have been stored, or may yet be."""


class StreamClient:
    """Reads and writes the messages of one stream."""

    def __init__(self, server: Server, stream: Stream) -> None:
        self._server = server
        self._stream = stream

    def write(
        self, place: str, data: bytes | None, *, expecting: int | None = None, insist: bool = False
    ) -> int | None:
        """Store `data`, or a removal for None. Return its number.

        `expecting` is the number of what is there now, or 0 for nothing. If that is wrong, nothing
        is stored, and None is returned. With `insist`, wait for a server that has gone, rather
        than leave the outcome unknown.
        """
        headers = dict(_REMOVAL) if data is None else {}
        if expecting is not None:
            headers[_EXPECTED] = str(expecting)
        return self._write(place, data or b"", headers, insist)

    def write_padded_removal(self, place: str, size: int) -> None:
        """Store a removal of `size` bytes, to learn whether there is room for as many."""
        self._write(place, bytes(size), dict(_REMOVAL), insist=False)

    def _write(self, place: str, data: bytes, headers: dict[str, str], insist: bool) -> int | None:
        """Write a message once, even if it has to be sent again. Return its number, or None if refused."""
        self._server.require_pool()
        # The id is random, since one that could be guessed could be used up by another member.
        headers[_WRITE_ID] = os.urandom(12).hex()
        request = Request(self._stream.subject(place), data, headers)
        is_in_doubt = False

        def attempt() -> int:
            nonlocal is_in_doubt
            was_in_doubt = is_in_doubt
            try:
                ((reply,),) = self._server.ask([request], len(request.data))
                is_in_doubt = was_in_doubt or reply.status != NO_RESPONDERS
                sequence = self._server.read_answer(reply).get("seq")
            except Silence:
                is_in_doubt = True
                raise
            except Refusal:
                is_in_doubt = was_in_doubt
                raise
            if not isinstance(sequence, int) or sequence <= 0:
                raise NotNow("an acknowledgement has no number")
            return sequence

        try:
            try:
                return self._server.persist(attempt, lambda: insist and is_in_doubt)
            except Refusal as refusal:
                if refusal.code != _WRONG_SEQUENCE:
                    raise
            return self._find_write(place, headers[_WRITE_ID], insist) if is_in_doubt else None
        except OSError as error:
            if is_in_doubt:
                raise UnknownOutcome(str(error)) from None
            raise

    def _find_write(self, place: str, write_id: str, insist: bool) -> int | None:
        """Return the number of our own write, if it is what is stored there.

        What is in the way can be our own earlier try, which a server need not know by its id.
        """
        if self._stream is not self._server.layout.index:
            return None
        stored = self.last(place)
        if stored is None and insist:
            raise ConnectionError("the server's answers about it disagree")
        return stored.sequence if stored and stored.headers.get(_WRITE_ID) == write_id else None

    def last(self, places: str) -> Stored | None:
        return self._from_leader({"last_by_subj": self._stream.subject(places)})

    def _from_leader(self, query: dict[str, Any]) -> Stored | None:
        """Fetch one message from the stream's leader."""
        self._server.require_pool()
        try:
            message = self._server.call(f"STREAM.MSG.GET.{self._stream.name}", query)["message"]
        except Refusal as refusal:
            if refusal.code == _NO_MESSAGE:
                return None
            raise
        headers = read_headers(base64.b64decode(message.get("hdrs", "")))
        place = message["subject"].removeprefix(self._stream.prefix)
        data = base64.b64decode(message.get("data", ""))
        return Stored(place, message["seq"], message["time"], data, headers)

    def scan(
        self, places: str, start: int = 1, until: int | None = None, size: int = FIRST_WINDOW
    ) -> Iterator[Window]:
        """Yield, in order, all that is stored at these places from the number `start` on.

        `until` is the number of a message there that does not expire. If it is given, no answer that
        ends before it is believed. `size` is that of the first window.
        """
        newest = until
        if newest is None:
            last = self.last(places)
            newest = last.sequence if last else 0

        def next_window() -> Window | None:
            window = self._window(places, start, size)
            if window.messages:
                return window
            # That replica lags, or the newest message has expired.
            subject = self._stream.subject(places)
            if following := self._from_leader({"seq": start, "next_by_subj": subject}):
                return Window([following], int(following.sequence < newest))
            if until is not None and start <= until:
                raise NotNow("the leader lags")  # It has been replaced, and does not know it yet.
            return None

        is_complete = start > newest
        while not is_complete and (window := self._server.persist(next_window)):
            yield window
            start, size = window.messages[-1].sequence + 1, min(2 * size, LARGEST_WINDOW)
            # A record that is written again moves to the end, so passing the newest is not enough.
            is_complete = start > newest and not window.more

    def all_at(self, places: str) -> dict[str, Stored]:
        latest = {each.place: each for window in self.scan(places) for each in window.messages}
        return {place: stored for place, stored in latest.items() if not stored.is_removal}

    def count_roughly(self, places: str) -> int:
        """Count the messages at these places. It counts removals too, and can lag."""
        self._server.require_pool()
        messages, more = self._server.persist(lambda: self._window(places, 1, size=1))
        return len(messages) + more

    def _window(self, places: str, start: int, size: int) -> Window:
        """Fetch up to `size` messages, from the number `start` on."""
        query = {
            "seq": start,
            "next_by_subj": self._stream.subject(places),
            "batch": size,
            "max_bytes": _MOST_BYTES_IN_A_WINDOW,
        }
        subject = self._server.api_subject(f"DIRECT.GET.{self._stream.name}")
        ((*replies, end),) = self._server.ask(
            [Request(subject, json.dumps(query).encode(), is_batch=True)]
        )
        if end.status not in (_END_OF_BATCH, _NOT_FOUND):
            raise NotNow("no replica")
        messages: list[Stored] = []
        more = 0
        for reply in replies:
            # Each names the one before it. If one was dropped on the way, the window ends there.
            before = messages[-1].sequence if messages else 0
            if int(reply.headers["Nats-Last-Sequence"]) != before:
                break
            messages.append(self._as_stored(reply))
            more = int(reply.headers["Nats-Num-Pending"])
        return Window(messages, more)

    def from_any_replica(self, places: Sequence[str], largest: int) -> list[Stored | None]:
        """Ask once, with each place in the request's subject, where permissions can see it."""
        prefix = self._server.api_subject(f"DIRECT.GET.{self._stream.name}.{self._stream.prefix}")
        answers = self._server.ask([Request(prefix + place) for place in places], largest)
        if any(reply.status not in (None, _NOT_FOUND) for (reply,) in answers):
            raise NotNow("no replica")
        return [None if reply.status else self._as_stored(reply) for (reply,) in answers]

    def _as_stored(self, reply: Reply) -> Stored:
        """Turn a server's reply into the message that it holds."""
        headers = reply.headers
        place = headers["Nats-Subject"].removeprefix(self._stream.prefix)
        sequence, moment = int(headers["Nats-Sequence"]), headers["Nats-Time-Stamp"]
        return Stored(place, sequence, moment, reply.data, headers)

    def info(self) -> dict[str, Any]:
        self._server.require_pool()
        return self._server.call(f"STREAM.INFO.{self._stream.name}")

    def places_in_use(self, places: str) -> tuple[set[str], int]:
        """Return those that hold a message, and the newest number in the stream, by the leader."""
        operation, found, offset = f"STREAM.INFO.{self._stream.name}", set[str](), 0
        while True:
            query = {"subjects_filter": self._stream.subject(places), "offset": offset}
            answer = self._server.call(operation, query, _SLOW_ANSWER)
            page = answer["state"].get("subjects") or {}
            found.update(subject.removeprefix(self._stream.prefix) for subject in page)
            offset += len(page)
            if not page or offset >= answer.get("total", 0):
                return found, answer["state"]["last_seq"]

    def purge(self, places: str, below: int) -> None:
        """Delete what is at these places with a lower number. Only the operator may."""
        if below > 1:  # The server takes anything less to mean all.
            query = {"filter": self._stream.subject(places), "seq": below}
            self._server.call(f"STREAM.PURGE.{self._stream.name}", query, _SLOW_ANSWER)
