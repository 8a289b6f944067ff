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
    "parts": {"split": "split-fits"},
    "stream": {"seal": "seal-text"},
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
# These spoil every stream that they write. Each has the words and the rule of its failure.
ALWAYS_WRONG = {
    "fixed-id": ("the same id", "STREAM-ID"),
    "short-id": ("no frame's header", "STREAM-ID"),
    "counts-from-zero": ("number=0", "STREAM-NUMBERS"),
}
# These give the right result in the end, so only a pause in the input shows their fault.
LATE = [n for n, f in stream.FAULTS.items() if "-prompt-" in f.caught_by and n not in ALWAYS_WRONG]
# What the runner says of a command that gave no result of its own.
NO_RESULT = re.compile("a crash by signal|a time-out|a flood of output|not JSON")


def role_of(suite, fault):
    return {"mailbox": "mail", "handoff": "handoff"}.get(suite) or fault.role


def ordinary_for(suite, fault):
    if fault.caught_by in ("presence-register", "reading-read-only"):
        return "read-exact-text" if suite == "mailbox" else "codex-revision"
    return ORDINARY[suite][fault.caught_by.partition("-")[0]]


def scored(suite, role, name, vectors, timeout=60):
    command = [sys.executable, launch.__file__, suite, name, "{role}"]
    return score(command, suite=suite, role=role, only=vectors, timeout=timeout)["runs"][0]


def failures(*arguments, **options):
    """Score an implementation, and return how it failed, by vector."""
    results, vectors = scored(*arguments, **options)["results"], arguments[3]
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


@pytest.mark.parametrize("name", ALWAYS_WRONG)
def test_a_writer_that_is_always_wrong_is_told_why(name):
    run = scored("stream", "seal-stream", name, [stream.FAULTS[name].caught_by], timeout=3)
    words, rule = ALWAYS_WRONG[name]
    assert words in run["results"][0]["failure"]["got"]
    assert [(cause["kind"], cause["rule"]) for cause in run["causes"]] == [("known-fault", rule)]


@pytest.mark.parametrize(
    "name, rule, words",
    [
        ("forgets-the-final-lf", "PART-CAP", "too little room"),
        ("drops-the-bom", "PART-SLICES", "lose bytes"),
        ("cuts-characters", "PART-CHARACTERS", "inside a character"),
        ("looks-back-fifteen", "PART-LINES", "last 16 bytes"),
    ],
)
def test_a_splitter_is_told_the_rule_that_it_broke(name, rule, words):
    (cause,) = scored("parts", "split", name, [parts.FAULTS[name].caught_by])["causes"]
    assert (cause["rule"], words in cause["summary"]) == (rule, True)


def test_a_crash_shows_in_the_report():
    (failure,) = failures("parts", "split", "no-such-fault", ["split-fits"]).values()
    assert launch.CRASHED in failure["stderr"]
