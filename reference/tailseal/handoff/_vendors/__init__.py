"""One module for each vendor. Each only turns records into messages, and knows nothing of marks."""

from __future__ import annotations

import os
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from tailseal._support.errors import UsageError
from tailseal._support.text import escape
from tailseal.handoff._transcript import Transcript

VENDORS = ("claude", "codex", "grok", "antigravity", "pi", "gemini")
# Stand for the prompt, or for a file that holds it, in a command. With neither, it goes on stdin.
PROMPT, PROMPT_FILE = "{prompt}", "{}"


class Vendor(Protocol):
    Reader: type[Transcript]
    CAP: int

    def transcripts(self, project: Path) -> Iterable[Path]:
        """Return the main transcripts of the sessions in `project`."""

    def resume(self, transcript: Path | None) -> list[str]:
        """Return the command that gives this session, or a new one, a prompt."""


def vendor_named(name: str) -> Vendor:
    if name not in VENDORS:
        raise UsageError(f"'{escape(name)}' is not a vendor: choose from {', '.join(VENDORS)}")
    return cast(Vendor, import_module(f"{__name__}.{name}"))


def home(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def is_project(recorded: object, project: Path) -> bool:
    return (
        isinstance(recorded, str)
        and "\0" not in recorded
        and os.path.realpath(recorded) == str(project)
    )
