"""The default run fails an implementation whose input and output are wrong, in every role."""

import json
import sys
from fnmatch import fnmatchcase

import pytest

from conformance.wrong_profiles import plumbing
from support import TAILSEAL, conformance, ok, validate
from tailseal_conformance import _conditions, score
from tailseal_conformance._suites import SUITES

FORMATS = ("envelope", "parts", "stream")
BUILT = {
    role: (name, SUITES[name].built_cases(role)) for name in FORMATS for role in SUITES[name].roles
}
PATHS, PRINT = {"join", "join-stream"}, {"verify", "verify-stream", "split"} ^ BUILT.keys()


def catching(fault, role):
    patterns = [
        one if "/" in one else f"*/{one}" for one in plumbing.FAULTS[fault].caught_by.split()
    ]
    return [
        case
        for case in BUILT[role][1]
        if any(fnmatchcase(f"{role}/{case.id}", p) for p in patterns)
    ]


def scored(fault, role, only):
    command = [sys.executable, plumbing.__file__, fault, "{role}"]
    return score(command, suite=BUILT[role][0], role=role, only=only, timeout=30)["runs"][0]


def test_each_role_has_every_family_that_can_apply_to_it():
    for role, (_, cases) in BUILT.items():
        wanted = {"large"}
        wanted |= (
            {"unreadable"} if role in PATHS else {"read-error", "stopped", "slow", "non-blocking"}
        )
        wanted |= {"write-error"} if role in PRINT or role == "split" else set()
        assert {case.family for case in cases} >= wanted, role


@pytest.mark.slow
@pytest.mark.parametrize(
    "fault, role",
    [(fault, role) for fault in plumbing.FAULTS for role in BUILT if catching(fault, role)],
)
def test_the_fault_fails_its_case_and_the_right_one_passes_it(fault, role):
    cases = catching(fault, role)[: 1 + (fault == "last-frame-in-a-finally")]
    only = [case.id for case in cases]
    assert scored("none", role, only)["counts"]["passed"] == len(cases)
    run = scored(fault, role, only)
    assert run["counts"]["failed"] == len(cases)
    assert not any("even when" in result["failure"]["got"] for result in run["results"])
    assert {cause["rule"] for cause in run["causes"]} == {case.requirements[0] for case in cases}
    assert len(run["hints"]) == sum(case.family not in ("large", "many") for case in cases)


def test_a_command_that_always_fails_does_not_pass_for_one_that_saw_the_failure():
    (run,) = score(["false"], role="open", only=["read-error-*", "write-error-*", "stopped-*"])[
        "runs"
    ]
    assert run["counts"]["passed"] == 0
    assert all("even when nothing fails" in result["failure"]["got"] for result in run["results"])


@pytest.mark.parametrize("name", ["read-error-at-end", "stopped-sigterm"])
def test_a_command_that_ends_before_the_failure_is_not_said_to_have_mistaken_it(name):
    # It reads nothing, so the runner waits for it to end, however long that takes.
    (run,) = score(["true"], role="verify", only=[name])["runs"]
    (cause,) = run["causes"]
    assert (cause["rule"], "before its input has ended" in cause["summary"]) == ("ENV-EARLY", True)


def test_pauses_are_not_blamed_for_a_fault_that_shows_without_them():
    command = [
        sys.executable,
        "-m",
        "tailseal_conformance._wrong",
        "bom-before-each-frame",
        "{role}",
    ]
    (run,) = score(command, suite="stream", only=["slow-bom-between-by-7"])["runs"]
    assert (run["hints"], run["causes"][0]["rule"]) == ([], None)


@pytest.mark.parametrize("script, passes", [("exit 1", True), ('head -c 99 | "$@"', False)])
def test_past_a_limit_a_writer_can_fail_but_not_cut(script, passes):
    command = ["sh", "-c", script, "sh", *TAILSEAL, "seal"]
    assert score(command, role="seal", only=["large-past-limit"])["passed"] == passes


def test_a_pause_waits_for_a_command_that_starts_slowly():
    command = ["sh", "-c", 'sleep 1; exec "$@"', "sh", sys.executable, plumbing.__file__]
    only = ["slow-intact-by-64"]
    assert not score([*command, "short-read-is-the-end", "verify"], only=only)["passed"]
    assert score([*command, "none", "verify"], only=only)["passed"]


def test_a_command_that_takes_a_path_owes_no_case_that_needs_standard_input():
    done = conformance("run", "--only", "read-error-*", "--json", "--", *TAILSEAL, "verify", "{}")
    validate(report := json.loads(ok(done)), "report")
    statuses = {result["id"]: result["status"] for result in report["runs"][0]["results"]}
    assert (statuses.pop("read-error-at-start"), set(statuses.values())) == ("passed", {"not-run"})
    assert b"needs standard input, and the command takes a path" in done.stderr
    swallowing = ["sh", "-c", 'cat "$0" | "$@"', "{}", *TAILSEAL, "verify"]
    assert not score(swallowing, only=["read-error-at-start"])["passed"]


def test_a_shell_can_redirect_the_path():
    command = ["sh", "-c", 'exec "$@" < "$0"', "{}", *TAILSEAL, "verify"]
    assert score(command, only=["read-error-at-start"])["passed"]


@pytest.mark.parametrize("check, status", [("|| exit 1", "passed"), ("", "failed")])
def test_a_reader_that_opens_dev_stdin_meets_a_read_error_too(check, status):
    script = f'exec 3< /dev/stdin || exit 1; cat <&3 > "$$" {check}; exec "$@" < "$$"'
    only = ["read-error-at-start", "read-error-at-end"]
    (run,) = score(["bash", "-c", script, "bash", *TAILSEAL, "verify"], only=only)["runs"]
    assert [result["status"] for result in run["results"]] == [status, "not-run"]


def test_a_writer_behind_a_launcher_gets_the_time_to_go_wrong():
    command = ["sh", "-c", '"$@"; exit', "sh", sys.executable, plumbing.__file__]
    command += ["finishes-when-stopped", "{role}"]
    assert not score(command, suite="stream", role="seal", only=["stopped-sigterm"])["passed"]


def test_a_case_that_the_system_cannot_set_up_is_not_run(monkeypatch):
    monkeypatch.setattr(_conditions, "_can_fail_a_read", lambda: False)
    report = score([*TAILSEAL, "verify"], only=["read-error-at-end", "intact-empty"])
    (run,) = report["runs"]
    assert (run["counts"]["passed"], run["counts"]["not-run"]) == (1, 1)
    assert run["results"][1]["reason"] == "this system cannot make a read fail"


def test_a_command_that_reopens_its_output_is_not_blamed_for_a_disk_that_never_fills():
    command = ["sh", "-c", '"$@" > /dev/stdout', "sh", *TAILSEAL, "seal"]
    (run,) = score(command, role="seal", only=["write-error-disk-full", "intact-empty"])["runs"]
    assert [result["status"] for result in run["results"]] == ["passed", "not-run"]


@pytest.mark.parametrize("role", BUILT)
def test_deep_adds_cases_to_every_role_of_the_formats(role):
    assert len(SUITES[BUILT[role][0]].deep_cases(role)) > 10


def test_a_suite_with_no_deep_cases_does_not_say_that_it_ran_them():
    done = conformance("run", "--suite", "mailbox", "--deep", "--only", "read-plain")
    assert b"--deep" not in ok(done)
