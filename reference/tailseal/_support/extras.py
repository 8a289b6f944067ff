"""Checks for the optional extras, and says how to install one that is missing."""

import os
import sys

from tailseal._support.errors import require_posix
from tailseal._support.text import escape, shell_word
from tailseal.envelope import TailsealError

# The store uses two private names of nats-py, so only these minor versions, which were tested, will do.
_TESTED_NATS_PY = ("2.17",)


def require_python_311() -> None:
    if sys.version_info < (3, 11):
        raise TailsealError("this needs Python 3.11 or later, as the SDK of the MCP server does")


def require_installed(what: str) -> None:
    """Raise unless an agent's settings could start this copy, with `python -m tailseal` in a shell."""
    require_posix(what)
    if not os.path.isfile(__file__):
        raise TailsealError(
            f"{what} needs Tailseal installed with pip, and not run from tailseal.pyz"
        )


def mcp_unavailable_reason() -> str | None:
    """Return why this Python cannot run the MCP server, if it cannot."""
    require_python_311()
    from importlib import metadata, util  # Importing the SDK itself takes a second.

    try:
        if util.find_spec("mcp") and metadata.version("mcp").startswith("2."):
            return None
    except metadata.PackageNotFoundError:
        pass
    return needs_extra("the MCP server", "mcp")


def nats_unavailable_reason(*, for_keys: bool = False) -> str | None:
    """Return why this Python cannot use a pool on NATS, if it cannot."""
    try:
        if for_keys:
            import nkeys  # noqa: F401
        from nats.aio.client import __version__
    except ImportError:
        return needs_extra("a pool on NATS", "nats")
    if ".".join(__version__.split(".")[:2]) not in _TESTED_NATS_PY:
        return needs_extra("a pool on NATS", "nats")
    return None


def needs_extra(what: str, extra: str) -> str:
    """Return a sentence that says which extra `what` needs, and how to install it."""
    pip = f"{escape(shell_word(sys.executable))} -m pip"
    return (
        f"{what} needs the extra [{extra}]: in Tailseal's clone, run `{pip} install '.[{extra}]'`"
    )
