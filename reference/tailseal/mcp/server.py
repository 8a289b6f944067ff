"""The server: which tools it offers, how their results and errors leave it, and when it ends."""

from __future__ import annotations

import functools
import inspect
import os
import signal
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

import anyio
from anyio import to_thread
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.stdio import stdio_server
from mcp.types import CLIENT_INFO_META_KEY, CallToolResult, TextContent, ToolAnnotations

from tailseal import __version__
from tailseal._support.errors import describe_error
from tailseal._support.files import StrPath
from tailseal._support.ids import valid_id
from tailseal._support.processes import ending_signals
from tailseal._support.repository import counterpart_around
from tailseal._support.text import escape
from tailseal.agents import vendor_named
from tailseal.agents.project_files import ProjectFiles
from tailseal.agents.shown import object_at
from tailseal.agents.tools import SERVER, STANDING_INSTRUCTION, TOOLS, ResultLimit
from tailseal.envelope import TailsealError
from tailseal.mcp._file_tools import FileTools
from tailseal.mcp._words import META

if TYPE_CHECKING:
    from tailseal.mailbox.sessions import SessionServer

_READ_ONLY = ("verify", "open", "mail_status")
_SECONDS_BETWEEN_LOOKS = 0.1
Endings = SimpleQueue[Exception | None]  # Why the server ends: a failure, or None for no fault.


def serve(
    project: str | None,
    agent: str | None,
    vendor: str | None,
    pool: StrPath | None,
    on_notice: Callable[[str], object],
) -> None:
    """Serve on the standard streams until the client leaves. With no `agent`, offer only the file tools."""
    limit = vendor_named(vendor).result_limit if vendor else ResultLimit()
    started_in = os.getcwd()
    os.chdir(
        project or "."
    )  # A client can start us anywhere, and the pool is looked for from here.
    root, sessions = os.getcwd(), None

    def files() -> ProjectFiles:
        folder = sessions.folder_of_call(META.get()) if sessions else started_in
        return ProjectFiles(counterpart_around(root, folder))

    groups: list[object] = [FileTools(files, limit)]
    if agent:
        # The profiles need POSIX, and the file tools do not.
        from tailseal.handoff import Handoff
        from tailseal.mailbox import Mailbox
        from tailseal.mailbox.provisioning import secret_variables
        from tailseal.mailbox.sessions import SessionServer
        from tailseal.mcp._handoff_tools import HandoffTools
        from tailseal.mcp._mail_tools import MailTools

        if vendor:
            os.environ.update(vendor_named(vendor).variables_as_set(secret_variables()))
        mailbox = Mailbox.from_environment(pool, valid_id(agent), on_notice=on_notice)
        is_inside = Path(started_in).is_relative_to(counterpart_around(root, started_in))
        sessions = SessionServer(mailbox, vendor, root, started_in if is_inside else root)
        handoff = Handoff(project and root)
        groups += [MailTools(sessions, limit), HandoffTools(handoff, sessions, limit)]
    server = _server_of(groups, sessions, limit)
    with _listening_for_signals() as endings:
        try:
            _run_until_ended(server, endings)
        finally:
            if sessions:
                sessions.end()


def _noting_the_caller(sessions: SessionServer | None) -> Any:
    """Return middleware that keeps each request's `_meta`, and tells a new client its id."""

    async def note(context: Any, call_next: Callable[[Any], Awaitable[Any]]) -> Any:
        params = context.params or {}
        META.set(meta := object_at(params, "_meta"))
        client = object_at(params, "clientInfo") or object_at(meta, CLIENT_INFO_META_KEY)
        name = str(client.get("name"))
        session = await to_thread.run_sync(sessions.begin, name) if sessions else None
        result = await call_next(context)
        # A session that its vendor has not yet named can turn out to be a resumed one, with another id.
        is_sure = session and (session.name or not session.vendor)
        if session and is_sure and isinstance(result, dict) and "instructions" in result:
            return result | {"instructions": f"Your id is {session.id}. {result['instructions']}"}
        return result

    return note


class _StrictServer(MCPServer):
    """A server that refuses an argument which its tool does not have. The SDK would drop it."""

    async def run_stdio_async(self) -> None:
        """Serve on the standard streams, past a first request that the client has given up on."""
        inner = self._lowlevel_server
        relayed, requests = anyio.create_memory_object_stream[Any](2)
        async with stdio_server() as (incoming, outgoing), anyio.create_task_group() as tasks:
            tasks.start_soon(_relay_without_stale_probe, incoming, relayed)
            await inner.run(requests, outgoing, inner.create_initialization_options())

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """Call a tool, unless it is given an argument that it does not have."""
        for tool in await self.list_tools():
            known = tool.input_schema.get("properties", {})
            if tool.name == name and (unknown := sorted(arguments.keys() - known.keys())):
                raise ToolError(
                    f"{name} has no argument '{escape(unknown[0][:80])}', so nothing was done. "
                    f"It takes: {', '.join(known) or 'no arguments'}."
                )
        return await super().call_tool(name, arguments, context)


async def _relay_without_stale_probe(incoming: Any, relayed: Any) -> None:
    """Pass on a client's messages, but not a `server/discover` that `initialize` has already followed.

    A client falls back on that if we start slowly. The SDK would go by the first, and refuse the second.
    """

    def method_of(item: object) -> object:
        return getattr(getattr(item, "message", None), "method", None)

    async with relayed:
        with suppress(anyio.EndOfStream, anyio.BrokenResourceError):
            first = [await incoming.receive()]
            if method_of(first[0]) == "server/discover":
                with anyio.move_on_after(_SECONDS_BETWEEN_LOOKS), suppress(anyio.EndOfStream):
                    first.append(await incoming.receive())
            for item in first[-1:] if method_of(first[-1]) == "initialize" else first:
                await relayed.send(item)
            while True:
                await relayed.send(await incoming.receive())


def _server_of(
    groups: list[object], sessions: SessionServer | None, limit: ResultLimit
) -> MCPServer:
    """Build the server, with a tool for each public method of each group."""
    server = _StrictServer(
        SERVER,
        version=__version__,
        instructions=f"Sealed messages, mail and handoffs between agents.\n{STANDING_INSTRUCTION}",
        log_level="WARNING",
        middleware=[_noting_the_caller(sessions)],
    )
    for name in TOOLS:
        for tool in (getattr(group, name) for group in groups if hasattr(group, name)):
            hints = ToolAnnotations(
                read_only_hint=name in _READ_ONLY, destructive_hint=False, open_world_hint=False
            )
            server.add_tool(
                _answering(tool, limit),
                description=inspect.getdoc(tool),
                annotations=hints,
                structured_output=False,
            )
    return server


def _answering(tool: Callable[..., str], limit: ResultLimit) -> Callable[..., CallToolResult]:
    """Wrap a tool, so that its text or its error fits the client's limit.

    A result is text alone. A structured copy would give a model the receipt without the mail.
    """

    @functools.wraps(tool)
    def answer(**arguments: Any) -> CallToolResult:
        try:
            text, is_error = tool(**arguments), False
        except (TailsealError, OSError) as error:
            text, is_error = describe_error(error), True
        return CallToolResult(
            content=[TextContent(type="text", text=limit.fit(text))], is_error=is_error
        )

    return answer


@contextmanager
def _listening_for_signals() -> Iterator[Endings]:
    """Queue the signals that end the server.

    Clients send several in a row, and a later one must not cut our leaving short.
    """
    endings: Endings = SimpleQueue()  # Unlike an Event, it is safe in a signal's handler.
    numbers = signal.SIGINT, *ending_signals()
    for number in numbers:
        signal.signal(number, lambda *_: endings.put(None))
    try:
        yield endings
    finally:
        for number in numbers:  # Python drops its handlers as it exits, but keeps this.
            signal.signal(number, signal.SIG_IGN)


def _run_until_ended(server: MCPServer, endings: Endings) -> None:
    """Serve until the client leaves or a signal comes.

    The SDK cannot be interrupted while it waits for input, so it has a thread of its own.
    """

    def run() -> None:
        try:
            server.run()
        except Exception as error:
            endings.put(error)
        finally:
            endings.put(None)

    threading.Thread(target=run, daemon=True).start()
    if failure := _first_of(endings):
        raise TailsealError(f"the connection to the client failed: {failure!r}")


def _first_of(endings: Endings) -> Exception | None:
    """Wait for the first ending, in short waits.

    A signal can reach another thread, and its handler then runs only once this one wakes.
    """
    while True:
        with suppress(Empty):
            return endings.get(timeout=_SECONDS_BETWEEN_LOOKS)
