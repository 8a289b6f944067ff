"""What the hook and the MCP server need of the mailbox: acting under the id of their own session."""

from tailseal.mailbox._sessions.service import Sessions, left_behind_notice
from tailseal.mailbox._sessions.serving import SessionServer

__all__ = ["SessionServer", "Sessions", "left_behind_notice"]
