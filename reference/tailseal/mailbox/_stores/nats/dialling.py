"""Connecting to the first server that answers, with the user's credentials and TLS.

Servers are tried side by side, each a moment after the one before. So a server that hangs costs
little, and a cluster that is down is known to be so after one timeout.
"""

from __future__ import annotations

import asyncio
import ipaddress
import os
import re
import ssl
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any

from nats.aio.client import Client
from nats.errors import Error as NatsError

from tailseal._support.extras import nats_unavailable_reason
from tailseal._support.text import escape
from tailseal.mailbox._errors import NotAllowedError
from tailseal.mailbox._stores.nats import address as names
from tailseal.mailbox._stores.nats.address import Address, require_named
from tailseal.mailbox._stores.nats.requests import read_headers

_CONNECT_SECONDS = 3
_HEAD_START_SECONDS = 0.25
# The library hangs up if its pings are late, as they are behind a long reply. We send our own.
_HARDLY_EVER_SECONDS = 3600
_SEED = "SU[A-Z2-7]{56}"  # A user's private key.
_OLDEST_SERVER = 2, 12  # Earlier ones lack reads in batches, or count wrongly what follows one.


class PoolClient(Client):
    """nats-py's client, extended.

    This alone reaches into nats-py, for two things that it has no public way to do.
    """

    def bytes_of_unfinished_message(self) -> int:
        return len(self._ps.buf)

    async def _process_headers(self, headers: bytes | None) -> dict[str, str]:
        """Parse a message's headers.

        The library's own ends the connection at some bytes, so one message could block an inbox.
        """
        return read_headers(headers or b"")


async def dial(
    address: Address,
    servers: Sequence[str],
    on_error: Callable[[Exception], Awaitable[None]],
    on_closed: Callable[[], Awaitable[None]],
) -> tuple[str, PoolClient]:
    """Return the server that answered, and its client."""
    if address.has_credential and not address.is_named:
        require_named(address)
    options = _login_options(address) | {"closed_cb": on_closed}
    untried, causes = list(servers), {}
    attempts: dict[asyncio.Task[PoolClient], str] = {}
    try:
        while untried or attempts:
            if untried:
                server = untried.pop(0)
                connecting = _connect(address, server, options, on_error)
                attempts[asyncio.create_task(connecting)] = server
            head_start = _HEAD_START_SECONDS if untried else None
            done, _ = await asyncio.wait(
                attempts, timeout=head_start, return_when=asyncio.FIRST_COMPLETED
            )
            for attempt in done:
                server = attempts.pop(attempt)
                if (error := attempt.exception()) is None:
                    return server, attempt.result()
                causes[server] = error
    finally:
        for attempt in attempts:
            if not attempt.cancel() and not attempt.exception():
                await hang_up(attempt.result())
    raise _failure(address, causes)


async def hang_up(client: Client) -> None:
    """Close a client, without waiting long.

    Closing waits for the server to take what is unsent, which one that hangs never does.
    """
    closing = asyncio.ensure_future(client.close())
    await asyncio.wait([closing], timeout=_HEAD_START_SECONDS)


async def _connect(
    address: Address,
    server: str,
    options: dict[str, Any],
    on_error: Callable[[Exception], Awaitable[None]],
) -> PoolClient:
    """Connect to one server, and fail at its first error."""
    client = PoolClient()
    first_error: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()

    async def note_error(error: Exception) -> None:
        if not first_error.done():
            first_error.set_result(error)
        await on_error(error)

    if server not in address.servers and _is_ip_address(server):
        # A cluster names its servers by number, and their certificates by name.
        options = options | {"tls_hostname": _host(address.servers[0])}
    connecting = asyncio.ensure_future(
        client.connect(
            f"{address.scheme}://{server}",
            name="tailseal",
            allow_reconnect=False,
            connect_timeout=_CONNECT_SECONDS,
            ping_interval=_HARDLY_EVER_SECONDS,
            flush_timeout=_CONNECT_SECONDS,
            error_cb=note_error,
            **options,
        )
    )
    try:
        # The library would try a server that refuses again and again, so its first error ends it.
        either: list[asyncio.Future[Any]] = [connecting, first_error]
        await asyncio.wait(either, timeout=_CONNECT_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        if not connecting.done():
            raise first_error.result() if first_error.done() else TimeoutError()
        connecting.result()
        version = client.connected_server_version
        if (version.major, version.minor) < _OLDEST_SERVER:
            raise OSError(
                f"it is nats-server {version.major}.{version.minor}, and a pool needs 2.12"
            )
    except BaseException:
        connecting.cancel()
        await hang_up(client)
        raise
    return client


def _host(server: str) -> str:
    return server.rpartition(":")[0].strip("[]")


def _is_ip_address(server: str) -> bool:
    with suppress(ValueError):
        return bool(ipaddress.ip_address(_host(server)))
    return False


def _login_options(address: Address) -> dict[str, Any]:
    """Turn the credentials into nats-py's options."""
    given = address.credentials()
    options: dict[str, Any] = {}
    if names.USER in given and names.PASSWORD in given:
        options |= {"user": given[names.USER], "password": given[names.PASSWORD]}
    elif token := given.get(names.TOKEN) or given.get(names.USER):  # As `nats` takes a lone user.
        options["token"] = token
    if {names.CREDS, names.NKEY} & given.keys() and (
        lack := nats_unavailable_reason(for_keys=True)
    ):
        raise OSError(lack)
    if names.CREDS in given:
        _find_in_file(given, names.CREDS, f"(?s)NATS USER JWT-.*USER NKEY SEED-+\\s+{_SEED}")
        options["user_credentials"] = given[names.CREDS]
    elif names.NKEY in given:
        options["nkeys_seed_str"] = _find_in_file(given, names.NKEY, _SEED)
    if address.scheme == "tls" or {names.CA, names.CERT} & given.keys():
        options["tls"] = _tls_context(given)
    return options


def _find_in_file(given: dict[str, str], variable: str, pattern: str) -> str:
    """Read a credential from the file that a variable names.

    The variable's value is not shown, since it may be the secret itself, set by mistake.
    """
    try:
        with open(given[variable], encoding="latin-1") as file:
            text = file.read(1 << 16)
    except OSError as error:
        raise OSError(f"the file that {variable} names cannot be read: {error.strerror}") from None
    if found := re.search(pattern, text):
        return found[0]
    raise OSError(f"the file that {variable} names does not hold such a credential, whole")


def _tls_context(given: dict[str, str]) -> ssl.SSLContext:
    """Make the TLS settings from the certificate variables."""
    variables = names.CA
    try:
        context = ssl.create_default_context(cafile=given.get(names.CA))
        if names.CERT in given:
            variables = f"{names.CERT} or {names.KEY}"
            # With no password given, a locked key would be asked for on the user's terminal.
            context.load_cert_chain(given[names.CERT], given.get(names.KEY), password="")
    except OSError as error:
        raise OSError(f"the file that {variables} names cannot be used: {_cause(error)}") from None
    return context


def _failure(address: Address, causes: dict[str, BaseException]) -> OSError:
    """Make the error that says why no server could be reached."""
    if any("authorization violation" in str(error).lower() for error in causes.values()):
        was_given = address.has_credential
        return NotAllowedError(
            f"{address.public} {'refuses this credential' if was_given else 'wants a credential'}; "
            f"set {names.USER} and {names.PASSWORD}, {names.TOKEN}, {names.CREDS} or {names.NKEY}"
        )
    if len(causes) == 1:
        (reasons,) = map(_cause, causes.values())
    else:
        reasons = "; ".join(f"{escape(server)}: {_cause(causes[server])}" for server in causes)
    return ConnectionError(f"{address.public} cannot be reached: {reasons}")


def _cause(error: BaseException) -> str:
    """Say in a few words why one connection failed."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({escape(error.verify_message)}); see {names.CA}"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({escape(str(getattr(error, 'reason', None) or error.strerror))})"
    if isinstance(error, (TimeoutError, asyncio.TimeoutError)):
        return f"no answer in {_CONNECT_SECONDS} seconds"
    if isinstance(error, OSError):
        # asyncio puts the socket's address where the system's words would be.
        is_system_error = error.errno is not None and error.errno > 0
        return os.strerror(error.errno or 0) if is_system_error else error.strerror or str(error)
    if isinstance(error, NatsError):
        return escape(str(error).removeprefix("nats: ")[:200])
    return f"logging in failed ({type(error).__name__})"  # Its words could hold a part of a key.
