"""What `doctor` asks of programs: the Python that the settings name, and the agent."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from tailseal.agents.hook_command import own_command
from tailseal.agents.wiring import Obstacle, Wiring

_PATIENCE = 30  # In seconds.


def is_this_python(python: str) -> bool:
    """A virtual environment has one Python under several names, and shares its file with others."""
    ours, theirs = Path(sys.executable), Path(python)
    return ours.parent.resolve() == theirs.parent.resolve() and ours.resolve() == theirs.resolve()


def trouble_with_python(python: str, remedy: str) -> Iterator[Obstacle]:
    """No other Python is run. The settings may be a stranger's, and could name any program."""
    if not (os.path.isfile(python) and os.access(python, os.X_OK)):
        yield Obstacle("moved-python", f"its settings name {python}, which is gone: {remedy}")
    elif is_this_python(python):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        if _answer_of(own_command("--version"), environment) is None:
            text = f"{python} finds Tailseal only by way of this shell: install it with pip"
            yield Obstacle("moved-python", text)
    elif any(Path(python).parent.parent.glob("lib*/python*/*-packages/tailseal*")):
        text = (
            f"its settings name another Python than this one: run `{python} -m tailseal doctor` too"
        )
        yield Obstacle("other-python", text, is_fatal=False)
    else:
        text = f"its settings name {python}, which does not seem to have Tailseal: {remedy}"
        yield Obstacle("moved-python", text)


def trouble_with_agent(wiring: Wiring) -> Iterator[Obstacle]:
    name, tested = wiring.program, wiring.tested_version
    program = shutil.which(name)
    answer = program and _answer_of([program, "--version"], dict(os.environ))
    version = re.search(r"\d{1,9}(?:\.\d{1,9})+", answer or "")
    if not version:
        cause = "gives no version" if program else "is not on this PATH"
        yield Obstacle("agent-version", f"`{name}` {cause}; {tested} was tested", is_fatal=False)
    elif _numbers(version[0]) != _numbers(tested):
        age = "newer" if _numbers(version[0]) > _numbers(tested) else "older"
        yield Obstacle(
            "agent-version",
            f"{name} {version[0]} is {age} than the {tested} that was tested, so its hooks and caps may differ: "
            "see that it tells of a cut message",
            is_fatal=False,
        )


def _numbers(version: str) -> list[int]:
    return [int(number) for number in version.split(".")]


def _answer_of(command: list[str], environment: dict[str, str]) -> str | None:
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment,
            timeout=_PATIENCE,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return (done.stdout or done.stderr).decode("utf-8", "replace")
