"""The two ways in which a delivery reaches its target. Neither is evidence that it did."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tailseal.handoff._delivery import Handoff, all_pending
from tailseal.handoff._project import Link, Project
from tailseal.handoff._vendors import PROMPT, PROMPT_FILE

_LONGEST_ARGUMENT = 120_000  # Linux refuses one of 128 KiB.


def next_hook_part(
    project: Project, vendor: str, agent: str | None, transcript: object
) -> str | None:
    """Return one part, since a vendor caps each hook's output. Later prompts get the others."""
    path = (
        Path(transcript).resolve()
        if isinstance(transcript, str) and transcript and "\0" not in transcript
        else None
    )
    target = _whose_session(project, vendor, agent, path)
    waiting = [
        h for h in all_pending(project) if target and h.target == target.agent and not h.settle()
    ]
    if not waiting:
        return None
    handoff = min(waiting, key=lambda h: h.pending.hook_runs if h.pending else 0)
    assert handoff.pending
    parts, runs = handoff.parts(), handoff.pending.hook_runs
    turn = next(n for n in range(runs, runs + len(parts)) if n % len(parts) not in handoff.found)
    handoff.pending.hook_runs = turn + 1
    if path and str(path) not in handoff.pending.hook_files:
        handoff.pending.hook_files.append(str(path))
    handoff.save()
    return parts[turn % len(parts)]


def _whose_session(
    project: Project, vendor: str, agent: str | None, path: Path | None
) -> Link | None:
    """A hook runs in every session of its vendor in the project, the source's too."""
    links = [link for link in project.links() if link.vendor == vendor]
    links = [link for link in links if link.path and link.path.resolve() == path] or links
    if agent is None and len(links) > 1:
        links = [link for link in links if link.path is None]
    links = [link for link in links if agent in (None, link.agent)]
    return links[0] if len(links) == 1 else None


def start_launch(handoff: Handoff) -> list[str]:
    """Return the parts to launch with. A second launch gets new tokens, and supersedes the first."""
    handoff.settle()
    if not handoff.pending or handoff.pending.launches:
        handoff.prepare(afresh=True)
    if not handoff.pending:
        return []
    parts = handoff.parts()
    handoff.pending.launches += 1
    handoff.save()
    return parts


def run_vendor(
    project: Project, command: Sequence[str], parts: list[str], stdout: int | None
) -> int:
    prompt = "".join(parts).encode()
    with tempfile.NamedTemporaryFile(dir=project.state, suffix=".prompt") as file:
        file.write(prompt)
        file.flush()
        file.seek(0)
        by_name = {PROMPT_FILE: file.name, PROMPT: _as_argument(parts)}
        stdin = None if by_name.keys() & set(command) else file
        return subprocess.run(
            [by_name.get(word, word) for word in command],
            stdin=stdin,
            stdout=stdout,
            cwd=project.root,
        ).returncode


def _as_argument(parts: list[str]) -> str:
    """Take the parts that fit. Each says where the others are, and all their tokens are needed."""
    taken: list[str] = []
    size = 0
    for part in parts:
        size += len(part.encode())
        if taken and size > _LONGEST_ARGUMENT:
            break
        taken.append(part)
    return "".join(taken)
