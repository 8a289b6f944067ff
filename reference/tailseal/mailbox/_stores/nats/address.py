"""`nats://HOST:PORT/NAME`, and the credentials that go with it.

An address can hold a secret, and one that is mistyped can hold it anywhere. So no error here repeats
what was given, and all that is printed or saved later is `Address.public`.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import unquote

from tailseal._support.errors import UsageError
from tailseal._support.files import PRIVATE
from tailseal.mailbox._errors import NotAllowedError
from tailseal.mailbox._stores.address import NO_SSH

# As NATS's own command, `nats`, names them.
USER, PASSWORD, TOKEN = "NATS_USER", "NATS_PASSWORD", "NATS_TOKEN"
CREDS, NKEY, CA, CERT, KEY = "NATS_CREDS", "NATS_NKEY", "NATS_CA", "NATS_CERT", "NATS_KEY"
_FILES = (CREDS, NKEY, CA, CERT, KEY)
VARIABLES = (USER, PASSWORD, TOKEN, *_FILES)

_DEFAULT_PORT = 4222
_SERVER = re.compile(r"([A-Za-z0-9_.-]{1,253}|\[[0-9A-Fa-f:.]{2,45}\])(?::([0-9]{1,5}))?")
_POOL_NAME = re.compile("[a-z0-9][a-z0-9_-]{0,63}")
_FORM = "write nats://HOST:PORT/NAME or tls://HOST:PORT/NAME, with commas between several HOST:PORT"


@dataclass(frozen=True)
class Address:
    """A pool's servers, its name and the login that its address gave."""

    scheme: str
    servers: tuple[str, ...]  # Each is HOST:PORT.
    pool: str
    login: dict[str, str] = field(repr=False)  # What stood before an @, as variables.
    is_named: bool  # Whether the user gave it, and not a project's files.

    @property
    def public(self) -> str:
        return f"{self.scheme}://{','.join(self.servers)}/{self.pool}"

    def credentials(self) -> dict[str, str]:
        """Return the variables that are in force. A login in the address replaces the others."""
        names = (CA, CERT, KEY) if self.login else VARIABLES
        return {name: os.environ[name] for name in names if os.environ.get(name)} | self.login

    @property
    def has_credential(self) -> bool:
        """Whether a connection would show who we are. An authority's file is never sent."""
        return bool(self.credentials().keys() - {CA})

    def environment(self) -> dict[str, str]:
        """Return the variables that give a child process the same credentials, in any folder."""
        given = self.credentials()
        return {
            name: os.path.abspath(given[name])
            if name in _FILES and name in given
            else given.get(name, "")
            for name in VARIABLES
            if name in given or name in os.environ
        }


def parse_address(text: str, *, is_named: bool = False) -> Address:
    """Parse `nats://HOST:PORT/NAME`. `is_named` says that the user gave it, not a project's file."""
    scheme, _, rest = text.partition("://")
    # NATS's own tools repeat the scheme, and perhaps the login, before each server.
    urls = [url.rpartition("@") for url in rest.split(f",{scheme}://")]
    before_at, rest = urls[0][0], ",".join(after_at for _, _, after_at in urls)
    servers, _, pool = rest.removesuffix("/").partition("/")
    if scheme == "ssh":
        raise UsageError(NO_SSH)
    if scheme.lower() not in ("nats", "tls") or not servers:
        raise UsageError(
            f"the pool's address is neither a folder nor a server's; {_FORM}, or start a folder with ./"
        )
    if not pool:
        raise UsageError(f"the pool's address has no NAME; {_FORM}")
    if not _POOL_NAME.fullmatch(pool):
        raise UsageError(
            f"the pool's NAME has to be up to 64 of a-z, 0-9, - and _, starting with a letter or a digit; {_FORM}"
        )
    hosts = tuple(map(_server, servers.split(",")))
    return Address(scheme.lower(), hosts, pool, _login(before_at), is_named)


def _server(text: str) -> str:
    """Check one server of an address, and return it as HOST:PORT."""
    found = _SERVER.fullmatch(text)
    port = int(found[2] or _DEFAULT_PORT) if found else 0
    if not (found and 0 < port < 1 << 16):
        raise UsageError(f"the pool's address has a server that is no HOST:PORT; {_FORM}")
    return f"{found[1]}:{port}"


def _login(text: str) -> dict[str, str]:
    """Parse an address's USER:PASSWORD or TOKEN."""
    user, colon, password = text.partition(":")
    if colon:
        return {USER: unquote(user), PASSWORD: unquote(password)}
    return {TOKEN: unquote(text)} if text else {}


# The servers that this user has named. No other server is sent a credential.
#
# A cloned project can give any address, in its pointer file or in an agent's settings, while the
# credentials in the environment are the user's. So each server that the user names is remembered, as
# a line `SCHEME://HOST:PORT` in one file. That file is always under the home directory, since agents
# start our processes without the variables that could move it.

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
    """List the address's servers that the user has never named, and so get no credential."""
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
