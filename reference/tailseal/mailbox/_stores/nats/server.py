"""Requests that outlast a failover, and the server's clock.

    what a request meets                        what follows
    no server that can be reached               an error, at once
    silence, or "there is no leader just now"   it is made again, elsewhere, until our patience ends

Every failure is an OSError, and never a TailsealError: the rules take that for a damaged record,
and may go on without the record.
"""

from __future__ import annotations

import json
import os
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

from tailseal._support.clock import SECOND, parse_time, running_seconds
from tailseal._support.extras import nats_unavailable_reason
from tailseal._support.text import escape
from tailseal.mailbox._stores.nats.address import Address
from tailseal.mailbox._stores.nats.layout import VERSION, VERSION_KEY, Layout
from tailseal.mailbox._stores.nats.requests import Reply, Request, Silence

if TYPE_CHECKING:
    from tailseal.mailbox._stores.nats.connection import Connection

_T = TypeVar("_T")

PATIENCE_SECONDS = 20  # A cluster elects a leader 4 to 9 seconds after it has lost one.
_ANSWER_SECONDS = 2
_SLOWEST_BYTES_A_SECOND = 50_000
_SECONDS_BETWEEN_TRIES = 0.1
_FAILURE_STANDS_SECONDS = 1  # So that a command of many requests is not patient with each.
_CLOCK_IS_GOOD_SECONDS = 5

NO_RESPONDERS = "503"
# JetStream's error codes.
NO_STREAM = 10059
_NO_JETSTREAM = 10039, 10076  # In this account; on this server.
_NOT_JUST_NOW = 10008, 10158, 10164, 10167  # No leader; a write in flight, twice; too many of them.


class NotNow(Exception):
    """The request should be made again."""


class Refusal(OSError):
    """JetStream has answered with an error."""

    def __init__(self, pool: str, error: dict[str, Any]) -> None:
        self.code = error.get("err_code")
        self.description = str(error.get("description"))
        super().__init__(f"{pool} answers: {escape(self.description[:300])}")


class Server:
    """Makes JetStream requests for one pool, and repeats those that get no answer.

    It connects at first use. Any thread can use it.
    """

    def __init__(self, address: Address) -> None:
        self.address = address
        self.layout = Layout(address.pool)
        self._api_prefix = "$JS.API"
        self._lock = threading.Lock()
        self._connection: Connection | None = None
        self._has_answered = False
        self._failure: tuple[float, str] | None = None
        self._clock: tuple[float, int] | None = None  # Our time and the server's, at one moment.

    def persist(self, attempt: Callable[[], _T], insist: Callable[[], bool] = lambda: False) -> _T:
        """Repeat `attempt`. While `insist` holds, wait even for a server that cannot be reached."""
        started = moved_at = running_seconds()
        if self._failure and started < self._failure[0]:
            raise ConnectionError(self._failure[1])
        while True:
            try:
                return attempt()
            except (Silence, NotNow) as reason:
                is_hopeless = False
                trouble = (
                    f"{self.address.public} has not answered for {PATIENCE_SECONDS} seconds"
                    f"{f' ({reason})' if str(reason) else ''}; most of its cluster may be down"
                )
            except ConnectionError as error:
                is_hopeless, trouble = not insist(), str(error)
            moment = running_seconds()
            if is_hopeless or moment - started >= PATIENCE_SECONDS:
                self._failure = moment + _FAILURE_STANDS_SECONDS, trouble
                raise ConnectionError(trouble)
            if moment - moved_at >= _ANSWER_SECONDS:  # Ours may be the one that is cut off.
                self._connected().try_another_server()
                moved_at = moment
            time.sleep(_SECONDS_BETWEEN_TRIES)

    def ask(self, requests: Sequence[Request], largest: int = 0) -> list[list[Reply]]:
        """Ask once. `largest` is the most bytes that one request or reply is known to have."""
        seconds = _ANSWER_SECONDS + largest / _SLOWEST_BYTES_A_SECOND
        return self._connected().ask(requests, seconds)

    def connect(self) -> None:
        self._connected().connect()

    def waking(self, subjects: Sequence[str]) -> AbstractContextManager[threading.Event]:
        return self._connected().waking(subjects)

    def _connected(self) -> Connection:
        """Return this process's connection, making it if need be."""
        with self._lock:
            if self._connection is None or self._connection.pid != os.getpid():
                if lack := nats_unavailable_reason():
                    raise OSError(lack)
                from tailseal.mailbox._stores.nats.connection import Connection

                self._connection = Connection(self.address)
                weakref.finalize(self, self._connection.close)
            return self._connection

    # JetStream's API.

    def api_subject(self, operation: str) -> str:
        return f"{self._api_prefix}.{operation}"

    def call(self, operation: str, arguments: object = None, largest: int = 0) -> dict[str, Any]:
        """Return the answer, or raise Refusal."""
        data = b"" if arguments is None else json.dumps(arguments).encode()
        return self.persist(lambda: self._call_once(operation, data, largest))

    def _call_once(self, operation: str, data: bytes, largest: int) -> dict[str, Any]:
        """Make one JetStream request, and return its answer."""
        ((reply,),) = self.ask([Request(self.api_subject(operation), data)], largest)
        try:
            if self._has_answered or reply.status != NO_RESPONDERS:
                answer = self.read_answer(reply)
                self._has_answered = True
                return answer
        except Refusal as refusal:
            if refusal.code not in _NO_JETSTREAM:
                raise
        if self._has_answered:
            raise NotNow("JetStream is off")  # As it is on a server that is shutting down.
        if self._api_prefix != self.layout.imported_api:
            self._api_prefix = self.layout.imported_api
            return self._call_once(operation, data, largest)
        self._api_prefix = "$JS.API"
        raise OSError(
            f"{self.address.public} has no JetStream for this credential; start the server with it, "
            "or check the pool's NAME"
        )

    def read_answer(self, reply: Reply) -> dict[str, Any]:
        """Parse JetStream's answer, and raise if it is an error."""
        if reply.status:
            raise NotNow("no leader" if reply.status == NO_RESPONDERS else escape(reply.status))
        answer = None
        with suppress(ValueError, RecursionError):
            answer = json.loads(reply.data)
        if not isinstance(answer, dict):
            raise OSError(f"something other than JetStream answers at {self.address.public}")
        if not isinstance(answer.get("error"), dict):
            return answer
        refusal = Refusal(self.address.public, answer["error"])
        if refusal.code in _NOT_JUST_NOW or refusal.description.startswith("raft:"):
            raise NotNow(escape(refusal.description))
        raise refusal

    # The pool.

    def describe(self, place: str) -> str:
        return f"{self.layout.index.subject(place)} on {self.address.public}"

    def require_pool(self) -> None:
        if self._clock is None:
            self.now()

    def now(self) -> int:
        """Ask the server every few seconds, and count on from its answer in between."""
        while self._clock is None or running_seconds() - self._clock[0] > _CLOCK_IS_GOOD_SECONDS:
            # An answer that took long is asked for again: we may have been paused since it came.
            asked_at = running_seconds()
            moment = parse_time(self._index_info()["ts"])
            if (answered_at := running_seconds()) - asked_at < _CLOCK_IS_GOOD_SECONDS:
                self._clock = answered_at, moment
        ours, servers = self._clock
        return servers + int((running_seconds() - ours) * SECOND)

    def _index_info(self) -> dict[str, Any]:
        """Fetch the index stream's description, and check that it is a pool of our version."""
        try:
            info = self.call(f"STREAM.INFO.{self.layout.index.name}")
        except Refusal as refusal:
            if refusal.code != NO_STREAM:
                raise
            pool = self.address.public
            raise FileNotFoundError(
                f"{pool} is not a pool. Run `tailseal mail init {pool}`"
            ) from None
        version = str(info["config"].get("metadata", {}).get(VERSION_KEY))
        if version != VERSION:
            raise OSError(
                f"{self.address.public} has the layout {escape(version[:20])}, and this release knows only {VERSION}"
            )
        return info
