"""Requests and wake-ups, over one connection at a time.

nats-py is asynchronous and the mailbox is not, so a thread runs its event loop. That thread also
answers the server's pings while the caller does other things. Methods that are `async`, and those
named `_on_...`, run there.

The library's own reconnecting is off. It would hold back requests while no server is there, and
send them at some later time, after we have told our caller that they failed. Here a request that
gets no answer is *silence*, and the next request connects again.
"""

from __future__ import annotations

import asyncio
import logging
import os
import signal
import threading
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any, TypeVar

from nats.aio.msg import Msg
from nats.errors import Error as NatsError

from tailseal._support.text import escape
from tailseal.mailbox._errors import NotAllowedError
from tailseal.mailbox._stores.nats.address import Address
from tailseal.mailbox._stores.nats.dialling import PoolClient, dial, hang_up
from tailseal.mailbox._stores.nats.requests import Reply, Request, Silence

_T = TypeVar("_T")
_ROOM_FOR_HEADERS = 256
_PING_SECONDS = 4
_THREAD_NAME = "tailseal-nats"

# What matters reaches a caller as an error. These would also print it, and more, on standard error.
for _logger in ("asyncio", "nats.aio.client"):
    logging.getLogger(_logger).addFilter(lambda record: record.threadName != _THREAD_NAME)


class Connection:
    """A blocking interface to nats-py, whose event loop runs on a thread.

    Any thread can use it. `close` has to be called to end its own.
    """

    def __init__(self, address: Address) -> None:
        self.pid = os.getpid()
        self._loop = asyncio.new_event_loop()
        self._link = _Link(address)
        threading.Thread(target=self._run_loop, name=_THREAD_NAME, daemon=True).start()

    def ask(self, requests: Sequence[Request], seconds: float) -> list[list[Reply]]:
        """Send them all at once, and return each one's replies.

        Raise Silence if nothing comes for `seconds`. Any other error means that the server took
        none of them: ConnectionError if none can be reached.
        """
        return self._call(self._link.ask(requests, seconds))

    def connect(self) -> None:
        self._call(self._link.connected())

    def try_another_server(self) -> None:
        self._call(self._link.drop())

    @contextmanager
    def waking(self, subjects: Sequence[str]) -> Iterator[threading.Event]:
        """Set an event at each message on these subjects, and whenever one may have been missed."""
        event = threading.Event()
        self._call(self._link.add_sleeper(event, subjects))
        try:
            yield event
        finally:
            self._loop.call_soon_threadsafe(self._link.remove_sleeper, event)

    def close(self) -> None:
        if self.pid == os.getpid():  # A forked child has the socket, but not the thread.
            self._loop.call_soon_threadsafe(self._loop.stop)

    def _call(self, job: Coroutine[Any, Any, _T]) -> _T:
        """Run a coroutine on the connection's thread, and wait for its result."""
        future = asyncio.run_coroutine_threadsafe(job, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # If the caller was interrupted.

    def _run_loop(self) -> None:
        """Run the event loop until `close`, and then shut it down."""
        # A signal that came to this thread would not wake the main one.
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        pinging = self._loop.create_task(self._link.ping_while_waiting())
        self._loop.run_forever()
        pinging.cancel()
        self._loop.run_until_complete(self._link.drop())
        for task in (left := asyncio.all_tasks(self._loop)):
            task.cancel()
        if left:
            self._loop.run_until_complete(asyncio.wait(left, timeout=1))
        self._loop.close()


class _Exchange:
    """The requests of one `ask`, and the replies that have come so far."""

    def __init__(self, requests: Sequence[Request]) -> None:
        self.requests = requests
        self.replies: list[list[Reply]] = [[] for _ in requests]
        self._unanswered = set(range(len(requests)))
        self._heard = 0
        self._end: asyncio.Future[Exception | None] = asyncio.get_running_loop().create_future()

    def hear(self, number: int, reply: Reply) -> None:
        """Record a reply, and end the exchange once every request is answered."""
        if number not in self._unanswered:
            return  # Two servers have answered.
        self._heard += 1
        self.replies[number].append(reply)
        if reply.status or not self.requests[number].is_batch:
            self._unanswered.remove(number)
            if not self._unanswered:
                self.end(None)

    def end(self, error: Exception | None) -> None:
        if not self._end.done():
            self._end.set_result(error)

    async def wait(self, seconds: float, client: PoolClient, is_first: Callable[[], bool]) -> None:
        """Wait for the replies, or raise Silence once nothing has come for `seconds`.

        On a slow link, a reply can take long to come in, or be behind another thread's.
        """
        while not self._end.done():
            before, was_first = (self._heard, client.bytes_of_unfinished_message()), is_first()
            await asyncio.wait([self._end], timeout=seconds)
            if was_first and before == (self._heard, client.bytes_of_unfinished_message()):
                self.end(Silence())
        if error := self._end.result():
            raise error


class _Link:
    """The state of the connection. Only the loop's thread touches it."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._servers = list(address.servers)  # The one in use is first.
        self._client: PoolClient | None = None
        self._dialling = asyncio.Lock()
        self._reply_prefix = ""
        self._numbers = count()
        self._exchanges: dict[str, _Exchange] = {}
        self._sleepers: dict[threading.Event, Sequence[str]] = {}
        self._subscribed: set[str] = set()

    async def ask(self, requests: Sequence[Request], seconds: float) -> list[list[Reply]]:
        """Send requests together, and return each one's replies."""
        client, number = await self.connected(), str(next(self._numbers))
        if (size := max(len(r.data) for r in requests) + _ROOM_FOR_HEADERS) > client.max_payload:
            raise OSError(
                f"the server takes {client.max_payload:,} bytes at once, and this needs {size:,}; "
                "raise its max_payload"
            )
        exchange = self._exchanges[number] = _Exchange(requests)
        try:
            for at, (subject, data, headers, _) in enumerate(requests):
                await client.publish(subject, data, f"{self._reply_prefix}.{number}.{at}", headers)
        except (NatsError, OSError, asyncio.TimeoutError):
            exchange.end(Silence())
        try:
            await exchange.wait(seconds, client, lambda: next(iter(self._exchanges)) == number)
        finally:
            del self._exchanges[number]
        return exchange.replies

    async def add_sleeper(self, event: threading.Event, subjects: Sequence[str]) -> None:
        """Have the event set whenever a message comes on one of the subjects."""
        await self.connected()
        self._sleepers[event] = subjects
        await self._subscribe_for_sleepers()

    def remove_sleeper(self, event: threading.Event) -> None:
        self._sleepers.pop(event, None)

    async def ping_while_waiting(self) -> None:
        """Ping an idle connection, and drop it if there is no answer.

        One who only waits would otherwise never learn that its server hangs.
        """
        while True:
            await asyncio.sleep(_PING_SECONDS)
            if (client := self._client) and self._sleepers and not self._exchanges:
                try:
                    await client.flush(_PING_SECONDS)
                except (NatsError, OSError, asyncio.TimeoutError):
                    if client is self._client and not self._exchanges:
                        await self.drop()

    async def drop(self) -> None:
        """Close the connection, wake all who wait on it, and prefer another server next time."""
        client, self._client = self._client, None
        if client is None:
            return
        self._learn_servers(client)
        self._servers.append(self._servers.pop(0))
        for exchange in self._exchanges.values():
            exchange.end(Silence())
        for event in self._sleepers:
            event.set()
        await hang_up(client)

    async def connected(self) -> PoolClient:
        """Return the client, connecting first if need be."""
        async with self._dialling:
            if self._client and not self._client.is_connected:
                await self.drop()
            if self._client:
                return self._client
            server, client = await dial(
                self._address, self._servers, self._on_error, self._on_closed
            )
            self._servers.sort(key=lambda other: other != server)
            self._learn_servers(client)
            self._client, self._reply_prefix, self._subscribed = client, client.new_inbox(), set()
            with suppress(NatsError):  # If it has closed already, the request meets that too.
                await client.subscribe(f"{self._reply_prefix}.>", cb=self._on_reply)
            await self._subscribe_for_sleepers()
            return client

    def _learn_servers(self, client: PoolClient) -> None:
        """Add the other servers of the cluster, as this one names them."""
        named = (server.netloc for server in client.discovered_servers)
        self._servers += [server for server in named if server not in self._servers]

    async def _subscribe_for_sleepers(self) -> None:
        """Subscribe to every subject that someone waits on."""
        for subject in {subject for subjects in self._sleepers.values() for subject in subjects}:
            if self._client and subject not in self._subscribed:
                self._subscribed.add(subject)
                with suppress(NatsError):
                    await self._client.subscribe(subject, cb=self._on_wake_up)

    async def _on_reply(self, message: Msg) -> None:
        """Pass a reply to the exchange that asked for it."""
        with suppress(KeyError, ValueError):  # It is late, or is not ours.
            _, number, at = message.subject.rsplit(".", 2)
            self._exchanges[number].hear(int(at), Reply(message.data, message.headers or {}))

    async def _on_wake_up(self, message: Msg) -> None:
        """Wake those who wait on this message's subject."""
        for event, subjects in self._sleepers.items():
            if any(message.subject.startswith(subject.removesuffix(">")) for subject in subjects):
                event.set()

    async def _on_closed(self) -> None:
        if self._client and self._client.is_closed:
            await self.drop()

    async def _on_error(self, error: Exception) -> None:
        """End the exchanges that a permission error is about.

        A server never answers a request that it refuses. It only says so, in these words.
        """
        _, is_refusal, refused = str(error).lower().partition("permissions violation for ")
        if not is_refusal:
            return
        for exchange in self._exchanges.values():
            subjects = (f'"{request.subject.lower()}"' for request in exchange.requests)
            if refused.startswith("subscription") or any(s in refused for s in subjects):
                exchange.end(
                    NotAllowedError(
                        f"{self._address.public} does not allow that with this credential, "
                        f"which may be pinned to another id (it refused a {escape(refused)})"
                    )
                )
        if refused.startswith("subscription"):
            self._subscribed.clear()  # So that the next sleeper is refused too, and is not deaf.
