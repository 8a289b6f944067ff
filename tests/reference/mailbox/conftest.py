import pytest

from tailseal import mailbox


@pytest.fixture
def pool(tmp_path):
    """A pool in the working folder, with alice and bob in it."""
    made = mailbox.Pool.create(tmp_path)
    for agent in ("alice", "bob"):
        mailbox.register(made, agent)
    return made
