"""Lists an agent's sessions, and finds the one that the user names."""

from __future__ import annotations

import os
from itertools import islice

from tailseal._support.clock import format_time
from tailseal._support.errors import UsageError
from tailseal._support.text import escape
from tailseal.agents.vendor import SessionId
from tailseal.handoff._compare import compare
from tailseal.handoff._excerpts import Excerpts
from tailseal.handoff._links import Link, Links
from tailseal.handoff._marks import Mark
from tailseal.handoff._results import SessionInfo

_MOST_LISTED = 20
_LONGEST_PROMPT = 120  # In bytes.


def list_sessions(links: Links, agent: str) -> list[SessionInfo]:
    """Describe an agent's linked sessions, and the newest others that are no other agent's. The newest is first."""
    link = links.of(agent)
    others = islice(links.unclaimed(link, links.possible_sessions(link)), _MOST_LISTED)
    described = [_described(link, one) for one in dict.fromkeys([*others, *link.all_sessions])]
    return sorted(described, key=lambda one: one["modified"], reverse=True)


def _described(link: Link, session: SessionId) -> SessionInfo:
    said = compare(link.vendor.read(session), Mark("")).changes
    prompts = [one.text for one in said if one.message.role == "user"]
    first = Excerpts(sends_secrets=False).of(prompts[0], _LONGEST_PROMPT) if prompts else b""
    return {
        "path": link.vendor.to_shown(session),
        "modified": format_time((link.vendor.modified(session) or 0) // 1000),
        "prompts": len(prompts),
        "first_prompt": " ".join(first.decode().split()),
        "is_handed_over": session in link.all_sessions,
    }


def find_session(links: Links, agent: str, name: str) -> SessionId:
    """Return the session with this path, or the one here whose name has these characters."""
    link = links.of(agent)
    if os.path.isfile(name) or (
        name
        and link.vendor.modified(link.vendor.identify(name)) is not None
        and not os.path.isdir(name)
    ):
        return link.vendor.identify(name)
    fitting = [one for one in links.possible_sessions(link) if name in one]
    if len(fitting) != 1:
        found = "several sessions" if fitting else "no session"
        raise UsageError(
            f"'{escape(name)}' names {found} of {agent}; see `tailseal handoff sessions --as {agent}`"
        )
    return fitting[0]
