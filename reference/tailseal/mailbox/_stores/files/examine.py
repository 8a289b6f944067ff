"""For `doctor`: the faults that only a pool of files can have."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator, Sequence

from tailseal._support.errors import describe_error
from tailseal._support.files import PRIVATE, scratch_file, sync_file
from tailseal._support.text import count, escape
from tailseal.envelope import TailsealError
from tailseal.mailbox._errors import damaged
from tailseal.mailbox._results import Finding, finding
from tailseal.mailbox._stores.files.archive import Archived, archive_by_agent
from tailseal.mailbox._stores.files.inbox import FileInbox
from tailseal.mailbox._stores.files.tree import Tree, read_file

_LARGEST_RUNNER_FILE = 4 << 20
_PROBE_BYTES = 4096
_SHARED_ID = (
    "agentchute, or another tool, consumes under this id too: seals and receipts protect nothing "
    "while it does; give each tool its own id"
)


def examine(
    tree: Tree, agents: Sequence[str], shown_to: Callable[[str], set[str]], now: int
) -> Iterator[Finding]:
    """Yield what is wrong with a pool in a folder."""
    archive = archive_by_agent(tree)
    for agent in agents:
        contents = FileInbox(tree, agent).unread_contents()
        if strays := [*contents.irregular, *contents.misnamed]:
            what = f"{count(len(strays), 'file')} that cannot be mail, such as {escape(strays[0])}"
            yield finding("stray", agent, f"its inbox holds {what}")
        try:
            if _another_tool_consumes(tree, agent, archive[agent], shown_to):
                yield finding("shared-id", agent, _SHARED_ID)
        except (TailsealError, OSError) as error:
            yield finding("unreadable", agent, escape(str(error)))
    if quarantined := tree.entries("malformed"):
        place = escape(tree.folder("malformed"))
        yield finding("quarantined", None, f"{count(len(quarantined), 'file')} in {place}")
    inboxes = (FileInbox(tree, agent) for agent in tree.ids_in("inbox"))
    if abandoned := sum(len(inbox.abandoned_files(now)) for inbox in inboxes):
        text = f"{count(abandoned, 'file')} left by a crashed send; run `tailseal mail sweep`"
        yield finding("abandoned", None, text)
    try:
        with scratch_file(os.path.join(tree.loop, ""), PRIVATE) as (_, file):
            file.write(bytes(_PROBE_BYTES))
            sync_file(file)
    except OSError as error:
        text = (
            f"nothing can be written, so mail can be neither sent nor read: {describe_error(error)}"
        )
        yield finding("unwritable", None, text)


def _another_tool_consumes(
    tree: Tree, agent: str, archived: list[Archived], shown_to: Callable[[str], set[str]]
) -> bool:
    """Say whether mail that we did not archive has reached this agent's archive."""
    log = FileInbox(tree, agent).commit_log()
    if not log:
        return False  # We have never acted under this id, so it is the other tool's alone.
    began, *ours = log
    archived_since = {file for _, when, file in archived if when >= began.replace(":", "-")}
    if archived_since.difference(ours) or _agentchute_serves(tree, agent):
        return True
    claimed = {name.file for name in FileInbox(tree, agent).listing().claimed}
    return bool(claimed - shown_to(agent))


def _agentchute_serves(tree: Tree, agent: str) -> bool:
    """Say whether agentchute's own supervisor runs this agent."""
    path = tree.file("state", agent, "runner.json")
    try:
        runner = json.loads(read_file(path, _LARGEST_RUNNER_FILE).strip() or b"{}")
    except FileNotFoundError:
        return False
    except (ValueError, RecursionError) as error:
        raise damaged(path, error) from None
    return isinstance(runner, dict) and runner.get("status") == "active"
