"""`tailseal mcp` in a process of its own, called through the SDK's own client."""

import os
import sys
from contextlib import contextmanager
from functools import partial

import pytest

from support import forked_tailseal

needs_mcp = pytest.mark.skipif(sys.version_info < (3, 11), reason="the SDK needs Python 3.11")


class Tools:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client
        self.meta = None  # What the client says of each call.

    def listed(self):
        return self._portal.call(self._client.list_tools).tools

    def call(self, name, **arguments):
        return self._text(name, arguments, is_error=False)

    def error(self, name, **arguments):
        return self._text(name, arguments, is_error=True)

    def _text(self, name, arguments, is_error):
        result = self._portal.call(partial(self._client.call_tool, name, arguments, meta=self.meta))
        (content,) = result.content
        assert (result.is_error, result.structured_content) == (is_error, None), content.text
        return content.text


@contextmanager
def connected(*options, command=None, env=None, cwd=None, client="test"):
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, StdioServerParameters
    from mcp.types import Implementation

    program, *words = command or [*forked_tailseal(), "mcp", *map(str, options)]
    server = StdioServerParameters(
        command=program, args=words, env=os.environ | (env or {}), cwd=cwd
    )
    named = Implementation(name=client, version="1")
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, client_info=named)) as client,
    ):
        yield Tools(portal, client)
