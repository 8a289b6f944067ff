"""Works out which session a hook or an MCP server was started by, from its vendor's signs."""

from __future__ import annotations

import os

from tailseal._support.process_table import has_terminal, identity_of, open_files, pid_in, starter
from tailseal.agents import vendor_named
from tailseal.agents.commands import arguments_of, open_in, vendor_running_as
from tailseal.sessions.joining import Caller
from tailseal.sessions.register import Session


def caller_of(vendor: str, name: str, folder: str, *, is_server: bool = False) -> Caller:
    """Describe this process. `name` is the vendor's for its session, if that is known."""
    agent, server = starter(), identity_of(os.getpid()) if is_server else ""
    process = identity_of(agent)
    if not vendor or vendor_running_as(agent) != vendor:
        return Caller(vendor, name, [process], server=server)
    if not vendor_named(vendor).is_daemon(arguments_of(agent)):
        return Caller(vendor, name, [process], process, server)
    # A daemon keeps a session for a while after its terminal has closed, where nobody would see it work.
    terminals = [identity_of(pid) for pid in open_in(folder, vendor) if _has_user(vendor, pid)]
    only = terminals[0] if len(terminals) == 1 else ""
    return Caller(vendor, name, [*terminals, process], only, server)


def shows_a_user(session: Session) -> bool:
    """Whether a session's process is known to be an agent that a person is talking to."""
    return _has_user(session.vendor, pid_in(session.process))


def _has_user(vendor: str, pid: int) -> bool:
    is_agent = bool(vendor) and vendor_running_as(pid) == vendor and has_terminal(pid)
    return is_agent and vendor_named(vendor).is_interactive_command(arguments_of(pid))


def was_started_headless(vendor: str) -> bool:
    """Whether the agent that started this process was given a command for one headless run."""
    agent = starter()
    if vendor_running_as(agent) != vendor:
        return False
    program, arguments = vendor_named(vendor), arguments_of(agent)
    return not (program.is_daemon(arguments) or program.is_interactive_command(arguments))


def was_started_by_daemon(vendor: str) -> bool:
    """Whether the agent that started this process runs the sessions of several terminals, and they can be seen."""
    agent, program = starter(), vendor_named(vendor)
    is_daemon = vendor_running_as(agent) == vendor and program.is_daemon(arguments_of(agent))
    return is_daemon and bool(open_files(agent))
