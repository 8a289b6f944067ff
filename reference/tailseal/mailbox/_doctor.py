"""What is wrong with a pool, or weakens its guarantees. It changes nothing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from tailseal._support.clock import describe_seconds
from tailseal._support.text import count, escape
from tailseal.envelope import TailsealError
from tailseal.mailbox._inbox import list_claimed, list_unread
from tailseal.mailbox._pool import Pool, folder, list_folder, read_file, read_json, state_file
from tailseal.mailbox._receipts import shown_files
from tailseal.mailbox._rows import abandoned_files, read_row
from tailseal.mailbox._status import status

Finding = tuple[str, str | None, str]


def examine(pool: Pool) -> Iterator[Finding]:
    """Yield a kind, an agent and a sentence for each finding."""
    state = status(pool)
    archived: dict[str, list[tuple[str, str]]] = {}
    for entry in list_folder(folder(pool, "archive")):
        if len(pieces := entry.split("_", 2)) == 3:
            archived.setdefault(pieces[1].removeprefix("to-"), []).append((pieces[0], pieces[2]))
    for agent in state["agents"]:
        name = agent["id"]
        yield from (("unreadable", name, error) for error in agent["errors"])
        if agent["state"] != "reachable" and agent["oldest_age_seconds"] is not None:
            waited = describe_seconds(agent["oldest_age_seconds"])
            yield (
                "stranded",
                name,
                f"mail has waited {waited} for an agent that is {agent['state']}",
            )
        if not agent["errors"]:
            yield from _examine_agent(pool, name, archived.get(name, []))
    if state["quarantined"]:
        yield (
            "quarantined",
            None,
            f"{count(state['quarantined'], 'file')} in {escape(folder(pool, 'malformed'))}",
        )
    if abandoned := abandoned_files(pool):
        yield (
            "abandoned",
            None,
            f"{count(len(abandoned), 'file')} left by a crashed send; run `tailseal mail sweep`",
        )


def _examine_agent(pool: Pool, agent: str, archived: list[tuple[str, str]]) -> Iterator[Finding]:
    row = read_row(pool, agent)
    if row and row.version != "3":
        version = f"v: {escape(row.version[:20])}" if row.version else "no v"
        yield (
            "mixed-pool",
            agent,
            f"a mixed pool: its row has {version}, not v: 3; upgrade its tool, then run `tailseal mail fence`",
        )
    unread = list_unread(pool, agent)
    if strays := [*unread.irregular, *unread.bad_names]:
        yield (
            "stray",
            agent,
            f"its inbox holds {count(len(strays), 'file')} that cannot be mail, such as {escape(strays[0])}",
        )
    try:
        read_json(state_file(pool, agent, "send.floor"))
        if _other_tool_consumes(pool, agent, archived):
            advice = "seals and receipts protect nothing while it does; give each tool its own id"
            yield (
                "shared-id",
                agent,
                f"agentchute, or another tool, consumes under this id too: {advice}",
            )
    except (TailsealError, OSError) as error:
        yield "unreadable", agent, escape(str(error))


def _other_tool_consumes(pool: Pool, agent: str, archived: list[tuple[str, str]]) -> bool:
    with suppress(FileNotFoundError, ValueError):
        since, *ours = (
            read_file(state_file(pool, agent, "tailseal", "committed.log"), 1 << 40)
            .decode()
            .splitlines()
        )
        if {file for when, file in archived if when >= since.replace(":", "-")}.difference(ours):
            return True
        if (read_json(state_file(pool, agent, "runner.json")) or {}).get("status") == "active":
            return True
        paged = list_folder(folder(pool, "state", agent, "tailseal", "pages"))
        return bool(
            {name.file for name in list_claimed(pool, agent).names}.difference(
                shown_files(pool, agent), paged
            )
        )
    return False
