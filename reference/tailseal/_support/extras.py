"""What the MCP server, `setup` and a pool on NATS need beyond the base install, and how to say that it is lacking."""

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
        return _needs("the MCP server", "mcp")
    return None


def lack_of_nats(*, for_keys: bool = False) -> str | None:
    try:
        if for_keys:
            import nkeys  # noqa: F401
        from nats.aio.client import __version__
    except ImportError:
        return _needs("a pool on NATS", "nats")
    # An earlier nats-py goes on without TLS if the server does not ask for it, even to tls://.
    if [int(number) for number in __version__.split(".")[:2]] < [2, 17]:
        return _needs("a pool on NATS", "nats")
    return None


def _needs(what: str, extra: str) -> str:
    pip = f"{escape(shlex.quote(sys.executable))} -m pip"
    return (
        f"{what} needs the extra [{extra}]: in Tailseal's clone, run `{pip} install '.[{extra}]'`"
    )
