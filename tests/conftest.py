import os
import signal
from pathlib import Path

import hypothesis
import pytest

pytest.register_assert_rewrite("support")
import support  # noqa: E402 (it records the environment before any test changes it)
from nats_servers import NatsServer  # noqa: E402

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")

# A job in the background, or under `nohup`, ignores these, and so would the processes under test.
for name, handler in ("SIGINT", signal.default_int_handler), ("SIGHUP", signal.SIG_DFL):
    if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, handler)

# The real agents run only in the namespace that tests/live/run sets up.
collect_ignore = [] if os.environ.get("LIVE_AGENTS") else ["live"]
# The vendors' libraries are installed only by `tests/run -e frameworks`.
collect_ignore += [] if os.environ.get("WITH_FRAMEWORKS") else ["frameworks"]

collect_ignore += ["reference/cli/test_terminal.py"] if support.IS_WINDOWS else ["windows"]

_AGENT_SETTINGS = (
    "TAILSEAL_",
    "AGENTCHUTE_",
    "CLAUDE",
    "CODEX_",
    "GEMINI_",
    "GROK_",
    "NATS_",
    "OPENCODE_",
    "PI_",
    "XDG_",
)


# `.ci/run` runs the tests twice, on two PATHs. The second run leaves out those listed in this file.
_PASSED = os.environ.get("PASSED_TESTS")


def pytest_runtest_logreport(report):
    if _PASSED and report.when == "call" and report.passed:
        with open(_PASSED, "a", encoding="utf-8") as file:
            print(report.nodeid, file=file)


@pytest.hookimpl(trylast=True)  # By then xdist has added each test's group to its id.
def pytest_collection_modifyitems(items):
    # These take minutes each, so no worker should be left with one at the end.
    items.sort(key=lambda item: "state_machine" not in item.nodeid)
    if _PASSED:
        passed = set(Path(_PASSED).read_text("utf-8").splitlines())
        items[:] = [item for item in items if item.nodeid not in passed]


@pytest.fixture(autouse=True, scope="session")
def scratch_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(_AGENT_SETTINGS)]:
            patch.delenv(name)
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        if support.IS_WINDOWS:
            patch.setenv("USERPROFILE", os.environ["HOME"])
        yield


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def nats_server(tmp_path_factory):
    """One that tests share, each with a pool of its own. A test that harms a server starts another."""
    with NatsServer(tmp_path_factory.mktemp("nats")) as server:
        yield server


@pytest.fixture
def nats_address(nats_server):
    """That of a pool which has not been made yet."""
    return nats_server.address(f"pool-{os.urandom(6).hex()}")
