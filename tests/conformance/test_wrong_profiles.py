"""The suites parts, stream, mailbox and handoff fail each implementation in `wrong_profiles/`."""

import re
import sys

import pytest

from conformance.wrong_profiles import handoff, launch, mailbox, parts, stream
from tailseal_conformance import score

pytestmark = pytest.mark.slow

FAULTS = {
    "parts": parts.FAULTS,
    "stream": stream.FAULTS,
    "mailbox": mailbox.FAULTS,
    "handoff": handoff.FAULTS,
}
# By the first word of the vector that catches a fault: an ordinary vector that takes the same road.
ORDINARY = {
    "parts": {
        **dict.fromkeys(["intact", "truncated", "altered"], "intact-in-order"),
        "split": "split-fits",
    },
    "stream": {
        **dict.fromkeys(["intact", "truncated", "altered"], "intact-in-order"),
        "messages": "messages-in-order",
        "seal": "seal-text",
    },
    "mailbox": {
        **dict.fromkeys(["read", "damaged", "quarantine"], "read-exact-text"),
        **dict.fromkeys(["send", "lease"], "send-sealed"),
        "ack": "damaged-archived",
        "budget": "budget-none",
        "owed": "owed-settled",
        "presence": "presence-register",
    },
    "handoff": {
        "reading": "reading-read-only",
        **{
            vendor: f"{vendor}-revision"
            for vendor in ["claude", "codex", "grok", "antigravity", "pi", "gemini", "opencode"]
        },
    },
}
# These give the right result in the end, so only a pause in the input shows their fault.
LATE = [name for name, fault in stream.FAULTS.items() if "-prompt-" in fault.caught_by]
# These spoil every stream that they write.
ALWAYS_WRONG = {"fixed-id": "the same id", "counts-from-zero": "not just frames"}
# What the runner says of a command that gave no result of its own.
NO_RESULT = re.compile("a crash by signal|a time-out|a flood of output|not JSON")


def role_of(suite, fault):
    return {"mailbox": "mail", "handoff": "handoff"}.get(suite) or fault.role


def ordinary_for(suite, fault):
    return ORDINARY[suite][fault.caught_by.partition("-")[0]]


def failures(suite, role, name, vectors, timeout=60):
    """Score an implementation, and return how it failed, by vector."""
    command = [sys.executable, launch.__file__, suite, name, "{role}"]
    (scored,) = score(command, suite=suite, role=role, only=vectors, timeout=timeout)["runs"]
    results = scored["results"]
    assert {result["id"] for result in results} == set(vectors)
    return {result["id"]: result["failure"] for result in results if result["status"] != "passed"}


@pytest.mark.parametrize(
    "suite, role",
    sorted(
        {(suite, role_of(suite, fault)) for suite in FAULTS for fault in FAULTS[suite].values()}
    ),
)
def test_with_no_fault_it_passes_the_same_vectors(suite, role):
    faults = [fault for fault in FAULTS[suite].values() if role_of(suite, fault) == role]
    vectors = {fault.caught_by for fault in faults} | {ordinary_for(suite, f) for f in faults}
    assert failures(suite, role, launch.NO_FAULT, sorted(vectors)) == {}


@pytest.mark.parametrize(
    "suite, name",
    [
        (suite, name)
        for suite in FAULTS
        for name in FAULTS[suite]
        if name not in (*LATE, *ALWAYS_WRONG)
    ],
)
def test_it_fails_its_vector_by_a_wrong_result_and_passes_an_ordinary_one(suite, name):
    fault = FAULTS[suite][name]
    vectors = [fault.caught_by, ordinary_for(suite, fault)]
    assert len(set(vectors)) == 2
    failed = failures(suite, role_of(suite, fault), name, vectors)
    assert list(failed) == [fault.caught_by], fault.description
    assert launch.CRASHED not in failed[fault.caught_by]["stderr"]
    assert not NO_RESULT.search(failed[fault.caught_by]["got"])


@pytest.mark.parametrize("name", LATE)
def test_one_that_is_only_late_is_told_so(name):
    fault = stream.FAULTS[name]
    assert failures("stream", fault.role, name, [ordinary_for("stream", fault)]) == {}
    (failure,) = failures("stream", fault.role, name, [fault.caught_by], timeout=2).values()
    assert "while the input stayed open" in failure["got"]


@pytest.mark.parametrize("name, words", ALWAYS_WRONG.items())
def test_a_writer_that_is_always_wrong_is_told_why(name, words):
    (failure,) = failures("stream", "seal-stream", name, [stream.FAULTS[name].caught_by]).values()
    assert words in failure["got"]


def test_a_crash_shows_in_the_report():
    (failure,) = failures("parts", "join", "no-such-fault", ["intact-in-order"]).values()
    assert launch.CRASHED in failure["stderr"]
