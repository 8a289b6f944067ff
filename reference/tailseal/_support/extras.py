"""Whether an extra is installed, and how to say that it is not."""

import sys

from tailseal._support.text import escape
from tailseal.envelope import TailsealError


def require_mcp() -> None:
    """Raise unless this Python can run the MCP server."""
    if sys.version_info < (3, 11):
        raise TailsealError("the MCP server needs Python 3.11 or later, as its SDK does")
    try:
        from mcp.server import MCPServer  # noqa: F401 (version 1 of the SDK lacks it)
    except ImportError:
        raise TailsealError(
            f"the MCP server needs the extra [mcp]; in Tailseal's clone, run: {escape(sys.executable)} -m pip install '.[mcp]'"
        ) from None
