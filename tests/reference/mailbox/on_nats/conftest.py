import pytest

from nats_member import Member
from nats_servers import Relay


@pytest.fixture
def store_kind():
    return "nats"


@pytest.fixture
def member(pool):
    with Member(pool.root) as connected:
        yield connected


@pytest.fixture
def relay(nats_server, member, monkeypatch):
    """Commands reach the pool through it. `pool` itself does not."""
    with Relay(nats_server) as running:
        monkeypatch.setenv("AGENTCHUTE_CONTROL_REPO", running.address(member.pool))
        yield running
