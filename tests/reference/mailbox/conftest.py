import pytest

from tailseal import mailbox


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_stores"):
        metafunc.parametrize("store_kind", ["files", "nats"])


@pytest.fixture
def store_kind():
    return "files"


@pytest.fixture
def pool(store_kind, tmp_path, request, monkeypatch):
    """The pool that commands find, with alice and bob in it. One of files is in the working folder."""
    address = tmp_path
    if store_kind == "nats":
        address = request.getfixturevalue("nats_address")
        monkeypatch.setenv("AGENTCHUTE_CONTROL_REPO", address)
    made = mailbox.Pool.create(address)
    for agent in ("alice", "bob"):
        mailbox.register(made, agent)
    return made
