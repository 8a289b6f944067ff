"""The server: which tools it offers, how their results and errors leave it, and when it ends."""

from __future__ import annotations

import functools
import inspect
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from queue import Empty, SimpleQueue
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from tailseal import __version__
from tailseal._support.errors import describe_error
from tailseal._support.files import StrPath
from tailseal._support.ids import valid_id
from tailseal._support.processes import ending_signals
from tailseal._support.text import escape
from tailseal.agents import vendor_named
from tailseal.agents.project_files import ProjectFiles
from tailseal.agents.tools import SERVER, STANDING_INSTRUCTION, TOOLS, ResultLimit
from tailseal.envelope import TailsealError
from tailseal.mcp._file_tools import FileTools

_READ_ONLY = ("verify", "open", "mail_status")
_SECONDS_BETWEEN_LOOKS = 0.1
Endings = SimpleQueue[Exception | None]  # Why the server ends: a failure, or None for no fault.


def serve(
    project: str,
    agent: str | None,
    vendor: str | None,
    pool: StrPath | None,
    on_notice: Callable[[str], object],
) -> None:
    """Serve on the standard streams until the client leaves. With no `agent`, offer only the file tools."""
    limit = vendor_named(vendor).result_limit if vendor else ResultLimit()
    groups: list[object] = [FileTools(ProjectFiles(project), limit)]
    attending: AbstractContextManager[None] = nullcontext()
    if agent:
        # The profiles need POSIX, and the file tools do not.
        from tailseal.handoff import Handoff
        from tailseal.mailbox import Mailbox
        from tailseal.mcp._handoff_tools import HandoffTools
        from tailseal.mcp._mail_tools import MailTools

        mailbox = Mailbox.from_environment(pool, valid_id(agent), on_notice=on_notice)
        groups += [MailTools(mailbox, agent, limit), HandoffTools(Handoff(project), agent, limit)]
        attending = mailbox.attend(vendor=vendor)
    server = _server_of(groups, agent, limit)
    with _listening_for_signals() as endings, attending:
        _run_until_ended(server, endings)


class _StrictServer(MCPServer):
    """A server that refuses an argument which its tool does not have. The SDK would drop it."""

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


def _server_of(groups: list[object], agent: str | None, limit: ResultLimit) -> MCPServer:
    """Build the server, with a tool for each public method of each group."""
    about = "Sealed messages, mail and handoffs between agents."
    identity = f" Your id is {agent}." if agent else ""
    instructions = f"{about}{identity}\n{STANDING_INSTRUCTION}"
    server = _StrictServer(
        SERVER, version=__version__, instructions=instructions, log_level="WARNING"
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
