"""Each record is the last message at its place in the index, and is replaced by compare-and-set."""

from __future__ import annotations

import os
import random
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from tailseal._support import clock
from tailseal._support.clock import SECOND
from tailseal.mailbox._stores.nats import layout
from tailseal.mailbox._stores.nats.address import Address, remember
from tailseal.mailbox._stores.nats.chunks import Chunks, read_pointer
from tailseal.mailbox._stores.nats.inbox import NatsInbox
from tailseal.mailbox._stores.nats.layout import Stream
from tailseal.mailbox._stores.nats.server import (
    NO_STREAM,
    PATIENCE_SECONDS,
    NotNow,
    Refusal,
    Server,
)
from tailseal.mailbox._stores.nats.state import Log
from tailseal.mailbox._stores.nats.streams import Stored, StreamClient
from tailseal.mailbox._stores.protocol import Edit, Key, Kind, Revision, Store

if TYPE_CHECKING:
    from tailseal.mailbox._results import Finding

# These hold digests of mail, by which a short message could be guessed. So they are kept in chunks.
_PRIVATE = (Kind.RECEIPT, Kind.PROGRESS)
_SECONDS_BETWEEN_TRIES = 0.02


class _Known(threading.local):
    """What this thread has read already, and may use again."""

    records: dict[str, Stored | None] = {}
    whole_kinds: Sequence[Kind] = ()  # A record of these that is not known is absent.


class NatsStore(Store):
    """A pool on a NATS server."""

    lease_is_held_for = 30 * SECOND  # Time for two elections, and then to stop an agent.

    def __init__(self, address: Address) -> None:
        self.address = address.public
        self.has_credential = address.has_credential
        self._server = Server(address)
        self._index = StreamClient(self._server, self._server.layout.index)
        self._chunks = Chunks(self._server)
        self._known = _Known()

    def create(self) -> None:
        create_streams(self._server)

    def require_pool(self) -> None:
        self._server.require_pool()

    def now(self) -> int:
        return clock.injected() or self._server.now()

    def read(self, key: Key) -> bytes | None:
        stored = self._stored(key)
        if stored is None or key.kind not in _PRIVATE:
            return stored.data if stored else None
        # A chunk that is newer than its pointer is from a write that was cut short, and is as good.
        chunks = self._chunks.read(read_pointer(stored).chunks())
        if None in chunks:
            raise ValueError("its bytes have been deleted on the server")
        return b"".join(chunk.data for chunk in chunks if chunk)

    def update(self, key: Key, decide: Callable[[], Edit | None]) -> bool:
        place, deadline = _place(key), time.monotonic() + 3 * PATIENCE_SECONDS
        while time.monotonic() < deadline:
            old = self._index.last(place)
            # So that it decides on the very one that is expected.
            with self._knowing({place: old}):
                edit = decide()
            if edit is None or self._apply(key, old, edit):
                return edit is not None
            time.sleep(random.uniform(0, _SECONDS_BETWEEN_TRIES))
        raise TimeoutError(f"other processes keep changing {self.describe(key)}")

    def _apply(self, key: Key, old: Stored | None, edit: Edit) -> bool:
        """Write or remove a record, unless it has changed since `old`. Return whether that was done."""
        place, value = _place(key), edit.value
        if value is None and (old is None or old.is_removal):
            return True
        if old and edit.quarantine_old_at is not None:
            self._quarantine(key, old, edit.quarantine_old_at)
        if value is not None and key.kind in _PRIVATE:
            pointer = self._chunks.write(place, value, replace=True)
            value = pointer.to_stored() if pointer else b""
        if not self._index.write(place, value, expecting=old.sequence if old else 0):
            return False
        if old and value is None and key.kind in _PRIVATE:
            with suppress(ValueError):
                self._chunks.remove(read_pointer(old))
        return True

    def _quarantine(self, key: Key, old: Stored, moment: int) -> None:
        """Keep a copy of a damaged record."""
        cause = f"it was no {key.kind.name.lower()}"
        text = old.data.decode(errors="backslashreplace")
        place = layout.record_place(key.agent, layout.QUARANTINED, str(old.sequence))
        self._index.write(place, Log(moment, []).to_stored(cause=cause, text=text))

    def revision(self, key: Key) -> Revision | None:
        stored = self._stored(key)
        return Revision(stored.sequence, stored.written_at, len(stored.data)) if stored else None

    def _stored(self, key: Key) -> Stored | None:
        """Return a record, from what was read ahead or else from the server."""
        place, known = _place(key), self._known
        if place in known.records or key.kind in known.whole_kinds:
            stored = known.records.get(place)
        else:
            stored = self._index.last(place)
        return None if stored is None or stored.is_removal else stored

    @contextmanager
    def reading_ahead(self, *kinds: Kind) -> Iterator[None]:
        records: dict[str, Stored | None] = {}
        for kind in kinds:
            records |= self._index.all_at(_place(Key(kind, layout.ANY)))
        with self._knowing(records, kinds):
            yield

    @contextmanager
    def _knowing(
        self, records: dict[str, Stored | None], whole_kinds: Sequence[Kind] = ()
    ) -> Iterator[None]:
        """Answer reads of these records from memory, within the block."""
        known = self._known
        before = known.records, known.whole_kinds
        known.records, known.whole_kinds = records, whole_kinds
        try:
            yield
        finally:
            known.records, known.whole_kinds = before

    def agents_with(self, kind: Kind) -> list[str]:
        places: Iterable[str]
        if kind in self._known.whole_kinds:
            places = (p for p in self._known.records if p == _place(Key(kind, layout.owner_of(p))))
        else:
            places = self._index.all_at(_place(Key(kind, layout.ANY)))
        return layout.agents_of(places)

    def names(self, kind: Kind, agent: str) -> list[str]:
        return list(
            map(layout.record_name, self._index.all_at(_place(Key(kind, agent, layout.ANY))))
        )

    def count_roughly(self, kind: Kind, agent: str) -> int:
        return self._index.count_roughly(_place(Key(kind, agent, layout.ANY)))

    def describe(self, key: Key) -> str:
        return self._server.describe(_place(key))

    def inbox(self, agent: str) -> NatsInbox:
        return NatsInbox(self._server, agent)

    def agents_with_inbox(self) -> list[str]:
        return layout.agents_of(self._index.all_at(layout.state_place(layout.ANY)))

    def count_quarantined(self) -> int:
        places = layout.record_place(layout.ANY, layout.QUARANTINED, layout.ANY)
        return len(self._index.all_at(places))

    def prune_archive(self, archived_by: int) -> int:
        from tailseal.mailbox._stores.nats.pruning import Pruner

        return Pruner(self._server).prune(self.agents_with_inbox(), archived_by)

    def tidy(self, now: int) -> None:
        from tailseal.mailbox._stores.nats.pruning import Pruner

        Pruner(self._server).remove_abandoned_chunks(now)

    def examine(
        self, agents: Sequence[str], shown_to: Callable[[str], set[str]], now: int
    ) -> Iterable[Finding]:
        from tailseal.mailbox._stores.nats.examine import examine

        return examine(self._server, agents, self.count_quarantined())

    def spool_folder(self, sender: str) -> str:
        state = os.environ.get("XDG_STATE_HOME", "")
        if not os.path.isabs(state):
            state = os.path.expanduser("~/.local/state")
        spool = os.path.join(state, "tailseal", "spool", self._server.address.pool, sender)
        os.makedirs(spool, 0o700, exist_ok=True)
        return spool

    def remember_server(self) -> None:
        if self._server.address.is_named:
            remember(self._server.address)

    def environment(self) -> dict[str, str]:
        return self._server.address.environment()

    def advice_for_hooks(self) -> str | None:
        if names := " and ".join(self._server.address.credentials()):
            return f"no credential is saved, so start the agent with {names} in its environment"
        return None


def _place(key: Key) -> str:
    return layout.record_place(key.agent, key.kind.name.lower(), key.name)


# Making a pool's two streams. One that is there is left as its operator has set it.

_REPLICAS = 3
_SECONDS_TO_START = 3
_NOT_A_CLUSTER, _NO_PEERS = 10074, 10005  # JetStream's error codes.


def create_streams(server: Server) -> None:
    """Create a pool's two streams, where they are missing."""
    _wait_for_start(server)
    # The index comes last, since it is what makes this a pool.
    for stream in (server.layout.chunks, server.layout.index):
        try:
            server.call(f"STREAM.INFO.{stream.name}")
        except Refusal as refusal:
            if refusal.code != NO_STREAM:
                raise
            server.persist(lambda: _create(server, stream))  # noqa: B023


def _wait_for_start(server: Server) -> None:
    """Wait briefly for the server to accept connections.

    A script may have started the server only a moment ago.
    """
    deadline = time.monotonic() + _SECONDS_TO_START
    while True:
        try:
            server.connect()
            return
        except ConnectionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def _create(server: Server, stream: Stream) -> None:
    """Create one stream, with replicas on a cluster.

    A cluster never gets fewer replicas in silence, even while one of its servers is away.
    """
    operation, settings = f"STREAM.CREATE.{stream.name}", server.layout.settings(stream)
    try:
        server.call(operation, settings | {"num_replicas": _REPLICAS})
    except Refusal as refusal:
        if refusal.code == _NO_PEERS:
            raise NotNow(f"a pool needs {_REPLICAS} servers: {refusal}") from None
        if refusal.code != _NOT_A_CLUSTER:
            raise
        server.call(operation, settings | {"num_replicas": 1})
