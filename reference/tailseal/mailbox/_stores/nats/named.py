"""The servers that this user has named. No other server is sent a credential.

A cloned project can give any address, in its pointer file or in an agent's settings, while the
credentials in the environment are the user's. So each server that the user names is remembered, as
a line `SCHEME://HOST:PORT` in one file. That file is always under the home directory, since agents
start our processes without the variables that could move it.
"""

from __future__ import annotations

import os
from contextlib import suppress

from tailseal._support.files import PRIVATE
from tailseal.mailbox._errors import NotAllowedError
from tailseal.mailbox._stores.nats.address import Address

_FILE = "~/.local/state/tailseal/named-servers"


def remember(address: Address) -> None:
    """Add the address's servers to the file. A read-only home must not fail the command."""
    if lines := [f"{address.scheme}://{server}\n" for server in _unnamed_servers(address)]:
        path = os.path.expanduser(_FILE)
        with suppress(OSError):
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            with open(path, "a", opener=lambda name, flags: os.open(name, flags, PRIVATE)) as file:
                file.write("\n" + "".join(lines))  # An editor may have dropped the last line end.


def require_named(address: Address) -> None:
    """Raise NotAllowedError unless the user has named every server of the address before."""
    if unnamed := _unnamed_servers(address):
        raise NotAllowedError(
            f"no credential was sent to {', '.join(unnamed)}, since only this project's files name "
            "that server. If you, the user, trust it, name it once: run `tailseal setup` with "
            f"`--pool {address.public}`, or give that option to `tailseal mail status`"
        )


def _unnamed_servers(address: Address) -> list[str]:
    try:
        with open(os.path.expanduser(_FILE), encoding="utf-8-sig", errors="replace") as file:
            named = set(file.read().lower().split())
    except OSError:
        named = set()
    # A server that was named with TLS gets no credential without it.
    return [
        server
        for server in address.servers
        if named.isdisjoint({f"nats://{server.lower()}", f"{address.scheme}://{server.lower()}"})
    ]
