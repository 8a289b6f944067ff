import os
import socket
import tempfile
from pathlib import Path

import pytest

from live.world import World


@pytest.fixture
def world():
    assert [name for _, name in socket.if_nameindex() if name != "lo"] == [], "use tests/live/run"
    # Not in pytest's folder, whose path is too long for the sockets that agents make in their home.
    with tempfile.TemporaryDirectory(prefix="live-") as root:
        world = World(Path(root).resolve(), os.environ["LIVE_AGENTS"])
        yield world
        world.close()
