"""Making a pool's two streams. One that is there is left as its operator has set it."""

from __future__ import annotations

import time

from tailseal.mailbox._stores.nats.layout import Stream
from tailseal.mailbox._stores.nats.server import NO_STREAM, NotNow, Refusal, Server

_REPLICAS = 3
_SECONDS_TO_START = 3
_NOT_A_CLUSTER, _NO_PEERS = 10074, 10005  # JetStream's error codes.


def create_streams(server: Server) -> None:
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
    """A script may have started the server only a moment ago."""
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
    """A cluster never gets fewer replicas in silence, even while one of its servers is away."""
    operation, settings = f"STREAM.CREATE.{stream.name}", server.layout.settings(stream)
    try:
        server.call(operation, settings | {"num_replicas": _REPLICAS})
    except Refusal as refusal:
        if refusal.code == _NO_PEERS:
            raise NotNow(f"a pool needs {_REPLICAS} servers: {refusal}") from None
        if refusal.code != _NOT_A_CLUSTER:
            raise
        server.call(operation, settings | {"num_replicas": 1})
