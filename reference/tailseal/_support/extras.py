"""What the MCP server and `setup` need beyond the base install, and how to say that it is lacking."""

import shlex
import sys

from tailseal._support.text import escape
from tailseal.envelope import TailsealError


def require_python_311() -> None:
    if sys.version_info < (3, 11):
        raise TailsealError("this needs Python 3.11 or later, as the SDK of the MCP server does")


def lack_of_mcp() -> str | None:
    """Return why this Python cannot run the MCP server, if it cannot."""
    require_python_311()
    try:
        from mcp.server import MCPServer  # noqa: F401 (version 1 of the SDK lacks it)
    except ImportError:
        pip = f"{escape(shlex.quote(sys.executable))} -m pip"
        return f"the MCP server needs the extra [mcp]: in Tailseal's clone, run `{pip} install '.[mcp]'`"
    return None
