"""All that Tailseal knows about coding agents, for both profiles.

A *vendor* is one agent program, and has one module or package here. That is the only place that knows
where the program keeps its sessions, how to read and resume one, and how its hooks work. The
profiles see only the `Vendor` interface. To add a vendor, write a module whose `VENDOR` is one, and
list its name below.

This package is for Tailseal's own use: no user doc shows it, so it can change.
"""

from __future__ import annotations

import os

from tailseal._support.errors import UsageError
from tailseal._support.text import escape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tailseal.agents.hooks import Hooks
    from tailseal.agents.vendor import Vendor
    from tailseal.agents.wiring import Wiring

# Only names, so that a command imports no vendor but the one that it uses.
VENDORS = ("claude", "codex", "grok", "antigravity", "pi", "gemini", "opencode")
VENDORS_WITH_HOOKS = ("claude", "codex", "gemini")  # The others with `setup` have a plugin.
VENDORS_WITH_SETUP = ("claude", "codex", "gemini", "pi", "opencode")  # Each has a `_wiring.py`.
VENDORS_THAT_PRINT_FIRST = ("gemini", "opencode")  # They print an answer before a hook has seen it.
# The files in a project that can hold our hooks or our server.
SETTINGS_FILES = (
    ".claude/settings.json",
    ".mcp.json",
    ".codex/hooks.json",
    ".codex/config.toml",
    ".gemini/settings.json",
    ".pi/mcp.json",
    ".pi/tailseal-hooks.json",
    ".opencode/tailseal-hooks.json",
    "opencode.json",
)


# Of those, the ones that may have comments, each with whether it may also have trailing commas.
SETTINGS_WITH_COMMENTS = {".gemini/settings.json": False, "opencode.json": True}


# For an agent whose hooks follow its shell into other folders, the variable that names where it started.
PROJECT_VARIABLES = {"claude": "CLAUDE_PROJECT_DIR"}


def started_in(vendor: str, folder: object) -> object:
    """Return the folder in which a hook's agent was started. `folder` is where its payload says that it is."""
    return os.environ.get(PROJECT_VARIABLES.get(vendor, "")) or folder


def vendor_named(name: str) -> Vendor:
    """Import and return the vendor of that name."""
    if name not in VENDORS:
        raise UsageError(f"'{escape(name)}' is not a vendor: choose from {', '.join(VENDORS)}")
    vendor: Vendor = __import__(f"{__name__}.{name}", fromlist=["VENDOR"]).VENDOR
    return vendor


def hooks_of(name: str) -> Hooks:
    """Return how a vendor's hooks work. Raise if it has none."""
    hooks = vendor_named(name).hooks
    if hooks is None:
        raise UsageError(
            f"{name} has no hooks that Tailseal can use: choose from {', '.join(VENDORS_WITH_SETUP)}"
        )
    return hooks


def wiring_of(name: str) -> Wiring:
    """Return how a vendor is set up. Raise if `setup` does not support it."""
    if name not in VENDORS_WITH_SETUP:
        raise UsageError(
            f"'{escape(name)}' cannot be set up: choose from {', '.join(VENDORS_WITH_SETUP)}"
        )
    wiring: Wiring = __import__(f"{__name__}.{name}._wiring", fromlist=["WIRING"]).WIRING
    return wiring
