"""Results of the mailbox in words, for the command and for the MCP server."""

from __future__ import annotations

from tailseal._support.clock import describe_seconds
from tailseal._support.text import count, escape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tailseal.mailbox import AckResult, AgentStatus, StatusResult


def describe_ack(result: AckResult) -> str:
    """Say in one line what an ack committed, and what is left."""
    notes = [f"committed {count(len(result['committed']), 'message')}"]
    if result["already_committed"]:
        notes.append(f"{len(result['already_committed']):,} had already left the inbox")
    if result["unfinished"]:
        notes.append(f"{len(result['unfinished'])} with more to show, so check again")
    return "; ".join(notes)


def describe_status(result: StatusResult, *, reachable_first: bool = False) -> str:
    """Write a pool's status as text, an agent at a time."""
    agents = [agent for agent in result["agents"] if not _is_a_spent_number(agent)]
    if reachable_first:
        agents = sorted(agents, key=lambda agent: agent["state"] != "reachable")
    lines = [line for agent in agents for line in _describe(agent)]
    if not lines:
        lines.append("No agent has registered.")
    if quarantined := result["quarantined"]:
        lines.append(f"{count(quarantined, 'file')} in quarantine; see `tailseal mail doctor`")
    return "\n".join(lines)


def _is_a_spent_number(agent: AgentStatus) -> bool:
    """Whether it is the numbered id of a session that has gone, and has left nothing."""
    is_numbered = "session" in agent and agent["session"]["base"] != agent["id"]
    has_left = agent["unread"] or agent["claimed"] or agent["owed"] or agent["errors"]
    return is_numbered and agent["state"] == "gone" and not has_left


def _describe_session(agent: AgentStatus) -> str:
    session = agent["session"]
    place = f" in {session['folder']}" * bool(session["folder"])
    branch = f", on the branch {session['branch']}" * bool(session["branch"])
    text = f"{session['vendor'] or 'a session'}{place}{branch}: {session['state']}"
    if session["state"] == "idle" and session["not_woken_because"] and not agent["served"]:
        text += f"; mail will not wake it, since {session['not_woken_because']}"
    return f"  {escape(text)}"


def _describe(agent: AgentStatus) -> list[str]:
    """Write the lines of one agent's status."""
    facts = [f"{agent['state']} and served" if agent["served"] else agent["state"]]
    if agent["last_seen_seconds"] is not None:
        facts.append(f"last seen {describe_seconds(agent['last_seen_seconds'])} ago")
    elif agent["last_seen"]:
        facts.append(f"dated in the future, at {agent['last_seen']}")
    if agent["oldest_age_seconds"] is not None:
        facts.append(
            f"{agent['unread']:,} unread and {agent['claimed']:,} unacknowledged, "
            f"the oldest for {describe_seconds(agent['oldest_age_seconds'])}"
        )
    elif agent["unread"] is not None:
        facts.append("no mail")
    lines = [f"{agent['id']}: {'; '.join(facts)}"]
    lines += [_describe_session(agent)] if "session" in agent else []
    lines += [f"  ERROR: {error}" for error in agent["errors"]]
    for owed in agent["owed"]:
        when = "OVERDUE since" if owed["expired"] else "due"
        lines.append(f"  is owed a reply by {owed['to']}, {when} {owed['due']}: {owed['ref']}")
    return lines
