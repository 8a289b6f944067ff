"""Scoring through one long-lived process."""

import json
import shlex
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import TAILSEAL, conformance, eventually, is_running, one_line_error, run, validate
from tailseal_conformance import score

ADAPTER = [sys.executable, str(Path(__file__).with_name("adapter.py"))]
AROUND_EMPTY = [
    "--only",
    "truncated-bom-*",
    "--only",
    "truncated-empty",
    "--only",
    "unsealed-one-*",
]


def report_of(*arguments, adapter=()):
    done = conformance("run", "--json", "--adapter", shlex.join([*ADAPTER, *adapter]), *arguments)
    validate(report := json.loads(done.stdout), "report")
    return report, done.stderr.decode()


def started():
    return Path("starts").read_text().split()


def test_alone_it_answers_all_but_the_cases_that_need_a_process_and_the_report_names_those():
    report, text = report_of(
        "--jobs", 2, "--junit", "r.xml", "--markdown", "r.md", "--html", "r.html"
    )
    (scored,) = report["runs"]
    left = {result["family"] for result in scored["results"] if result["status"] == "not-run"}
    assert left == {"read-error", "stopped", "slow", "non-blocking"}
    assert (report["passed"], report["partial"]) == (True, True)
    assert scored["counts"]["passed"] > 600 > 2 >= len(started())
    for page in (text, *(Path(name).read_text() for name in ("r.md", "r.html", "r.xml"))):
        assert "needs a real process" in page
    assert len(list(ElementTree.parse("r.xml").iter("skipped"))) == scored["counts"]["not-run"]
    eventually(lambda: not any(map(is_running, started())))
    assert Path("saw-the-end").exists()


def test_a_crash_after_a_reply_is_reported_as_that():
    report, _ = report_of(*AROUND_EMPTY, "--jobs", 1, adapter=["", "after-replying"])
    first, second, third = report["runs"][0]["results"][:3]
    assert (first["status"], third["status"]) == ("passed", "passed")
    assert "signal 6, in this case or just after its last reply" in second["failure"]["got"]


def test_an_adapter_that_does_not_start_again_still_gets_its_report():
    Path("start-once").touch()
    results = report_of(*AROUND_EMPTY, "--jobs", 1, adapter=["", "exit"])[0]["runs"][0]["results"]
    assert results[0]["status"] == "passed"
    assert "did not start again" in results[-1]["failure"]["got"]


@pytest.mark.slow
def test_with_the_command_too_the_run_is_whole():
    report, text = report_of("--", *TAILSEAL, "{role}")
    by_command = [one["id"] for one in report["runs"][0]["results"] if "needs_process" in one]
    assert "stopped-sigterm" in by_command
    assert f"Run by the command, {len(by_command)} cases" in text
    assert (report["passed"], report["partial"]) == (True, False)


@pytest.mark.parametrize(
    "mishap, got",
    [
        ("crash", "a crash by signal 6"),
        ("exit", "the adapter ended with exit 1"),
        ("hang", "a time-out after 5 s"),
        ("chatter", 'an exit code and a length: "debug\\n"'),
        ("flood", "a flood of output"),
        ("too-much", "more bytes than the adapter's reply states"),
    ],
)
def test_a_mishap_fails_that_case_alone_and_the_adapter_is_started_again(mishap, got):
    report, _ = report_of(*AROUND_EMPTY, "--jobs", 1, "--timeout", 5, adapter=["", mishap])
    results = report["runs"][0]["results"]
    (failed,) = (result for result in results if result["status"] != "passed")
    assert (failed["id"], got in failed["failure"]["got"]) == ("truncated-empty", True)
    assert ("It gave up." in failed["failure"]["stderr"]) == (mishap == "exit")
    assert (results[-1]["status"], len(started())) == ("passed", 2)


def test_a_failure_is_the_one_that_the_command_gives_and_can_be_reproduced():
    only, fault = ["--role", "open", "--only", "crlf-*"], "converts-crlf"
    (through,) = report_of(*only, adapter=[fault])[0]["runs"]
    command = [sys.executable, "-m", "tailseal_conformance._wrong", fault, "open"]
    (direct,) = score(command, role="open", only=only[-1:])["runs"]
    failures = [
        [r["failure"] for r in one["results"] if "failure" in r] for one in (through, direct)
    ]
    assert [one["got"] for one in failures[0]] == [one["got"] for one in failures[1]] != []
    assert run(["sh", "-c", failures[0][0]["reproduce"]]).returncode == 1


def test_it_takes_paths_and_is_a_library_call():
    report = score(
        adapter=ADAPTER, suite="stream", role="join", only=["messages-id-*", "unreadable-*"]
    )
    assert report["passed"]
    assert report["runs"][0]["counts"]["passed"] == len(report["runs"][0]["results"]) > 9


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["--adapter", "echo hello"], "is no adapter: its first line has to be TAILSEAL-ADAPTER/1"),
        (["--adapter", "cat", "--timeout", "0.3"], "is no adapter"),
        (["--adapter", "./absent"], "cannot start ./absent"),
        (["--adapter", "cat", "--only", "slow-*"], "no case could be run: this case needs a real"),
    ],
)
def test_exits_2_when_it_cannot_score(arguments, cause):
    one_line_error(conformance("run", *arguments), cause, code=2)


def test_last_failed_keeps_a_case_that_was_not_run():
    only = "--only", "intact-empty", "--only", "slow-intact-by-64"
    report_of(*only, "--", "false")
    assert report_of(*only)[0]["runs"][0]["counts"]["not-run"] == 1
    (scored,) = report_of(*only, "--last-failed", "--", "false")[0]["runs"]
    assert [result["id"] for result in scored["results"]] == ["slow-intact-by-64"]
