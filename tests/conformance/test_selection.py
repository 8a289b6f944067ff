"""Running some of the cases, and never calling that a score."""

import json
import os
import shutil
import sys
from hashlib import sha256
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import ROOT, conformance, eventually, ok, one_line_error, validate
from tailseal import __version__
from tailseal_conformance import load_vectors
from tailseal_conformance._suites import SUITES

TOTAL = len(load_vectors()) + len(SUITES["envelope"].built_cases("verify"))
SOME = ["--only", "truncated-bom-*", "--only", "intact-empty", "--only", "unsealed-one-*"]
# It exits with whatever the file "code" holds.
EXITS = ["--", "sh", "-c", "exit $(cat code)"]


@pytest.fixture(autouse=True)
def own_cache(scratch_folder, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


def report_of(*arguments):
    report = json.loads(conformance("run", "--json", *arguments).stdout)
    validate(report, "report")
    return report


def statuses(report):
    return {result["id"]: result["status"] for run in report["runs"] for result in run["results"]}


def test_every_report_calls_a_subset_partial_and_names_the_suite():
    pages = ["--markdown", "r.md", "--html", "r.html", "--junit", "r.xml"]
    done = conformance("run", "--only", "intact-empty", "--json", *pages, "--", "true")
    report, total = json.loads(ok(done)), TOTAL
    digest = sha256((ROOT / "vectors/envelope/manifest.json").read_bytes()).hexdigest()
    (run,) = report["runs"]
    assert (report["partial"], run["partial"], run["total"]) == (True, True, total)
    revision = json.loads((ROOT / "vectors/version.json").read_text())["revision"]
    assert (run["suite_version"], run["suite_digest"]) == (f"{__version__}+{revision}", digest)
    assert run["selection"]["only"] == ["intact-empty"]
    for text in (done.stderr.decode(), Path("r.md").read_text(), Path("r.html").read_text()):
        for words in (
            f"partial: 1 of {total} cases, with --only intact-empty",
            __version__,
            digest[:12],
        ):
            assert words in text
        assert "conformance: passed" not in text
    assert "conformance: partial" in Path("r.md").read_text()
    found = {
        one.get("name"): one.get("value") for one in ElementTree.parse("r.xml").iter("property")
    }
    assert (found["partial"], found["total"], found["suite_digest"]) == ("true", str(total), digest)
    assert json.loads(found["selection"]) == run["selection"]


@pytest.mark.slow
def test_only_a_whole_run_is_called_passed():
    whole = report_of("--role", "seal", "--markdown", "r.md")
    assert (whole["partial"], Path("r.md").read_text().splitlines()[0]) == (
        False,
        "## Tailseal conformance: passed",
    )
    one_of_three_roles = report_of("--only", "seal/*")
    assert (one_of_three_roles["partial"], statuses(one_of_three_roles)) == (True, statuses(whole))
    Path("whole.json").write_text(json.dumps(whole))
    Path("part.json").write_text(json.dumps(one_of_three_roles))
    assert json.loads(ok(conformance("report", "whole.json", "part.json", "--json")))["partial"]


def test_a_requirement_selects_the_cases_that_cite_it():
    def listed(*options):
        printed = ok(conformance("run", "--list", "--json", *options))
        return {json.loads(line)["id"] for line in printed.splitlines()}

    def citing(rule):
        return {vector.id for vector in load_vectors() if rule in vector.requirements}

    assert listed("--only", "ENV-DIGEST-CASE") == citing("ENV-DIGEST-CASE") != set()
    assert listed("--only", "ENV-DIGEST*", "--skip", "verify/ENV-DIGEST-CASE") == (
        citing("ENV-DIGEST") - citing("ENV-DIGEST-CASE")
    )
    assert listed("--suite", "parts", "--only", "PART-ALLOCATE") >= {"truncated-huge-count"}
    one_line_error(conformance("run", "--only", "ENV-NONE"), "cites such a requirement", code=2)


def test_a_reader_of_another_version_gets_a_twin_for_each_vector_that_names_it():
    def listed(*options):
        return set(ok(conformance("run", "--list", *options)).decode().split())

    lost = listed() - listed("--versions", "1,2")
    ids = {vector.id for vector in load_vectors()}
    assert len(lost & ids) > 12
    assert {f"{name}-never-assigned" for name in lost & ids} <= listed("--versions", "1,2")
    (run,) = report_of("--versions", "1,2", "--only", "intact-empty", "--", "true")["runs"]
    assert run["total"] == TOTAL  # No suite scores version 2, so those vectors are still owed.
    one_line_error(conformance("run", "--versions", "1,9"), "never assigned", code=2)


def test_fail_fast_stops_at_the_first_failure_that_is_not_expected():
    Path("known").write_text("truncated-bom-1")
    options = "--fail-fast", "--role", "all", "--expected-failures", "known"
    report = report_of(*options, *SOME, "--", "true", "{role}")
    assert (report["passed"], report["partial"], len(report["runs"])) == (False, True, 1)
    assert statuses(report) == {
        "intact-empty": "passed",
        "truncated-bom-1": "expected-failure",
        "truncated-bom-2": "failed",
    }


def test_fail_fast_does_not_wait_for_the_cases_that_are_still_running():
    script = (
        "grep -q . || { echo $$ > pid; exec sleep 600; }; until [ -s pid ]; do sleep 0.01; done"
    )
    only = "--only", "intact-empty", "--only", "truncated-empty"
    report = report_of(
        "--fail-fast", *only, "--timeout", 600, "--", "sh", "-c", f"{script}; exit 9"
    )
    assert statuses(report) == {"intact-empty": "failed"}
    eventually(lambda: not Path("/proc", Path("pid").read_text().strip()).exists())


def test_last_failed_narrows_until_nothing_is_left_and_then_runs_all():
    def run_with(code, *options):
        Path("code").write_text(str(code))
        return statuses(report_of(*SOME, *options, *EXITS))

    first = run_with(20)
    failed = {name for name, status in first.items() if status == "failed"}
    assert "intact-empty" in failed < first.keys()
    assert run_with(0, "--last-failed").keys() == failed
    assert run_with(22, "--skip", "unsealed-one-nul").keys() >= {"unsealed-one-letter"}
    # The case that was left out is still owed.
    again = run_with(0, "--last-failed", "--skip", "truncated-*")
    assert again == {"intact-empty": "passed", "unsealed-one-nul": "failed"}
    done = conformance("run", "--last-failed", "--only", "intact-empty", *EXITS)
    assert (done.returncode, b"all of them are run" in done.stderr) == (0, True)
    assert os.listdir() == ["code"]


def test_each_command_keeps_its_own_failures_and_a_new_one_takes_the_latest():
    two = "--only", "intact-empty", "--only", "truncated-empty"
    report_of(*two, "--", "true")
    report_of(*two, "--", "sh", "-c", "exit 20")
    assert statuses(report_of("--last-failed", "--", "true")) == {"truncated-empty": "failed"}
    assert statuses(report_of("--last-failed", "--", "true", "-v")) == {"truncated-empty": "failed"}


@pytest.mark.parametrize("junk", ["{", "[]", '{"true": [1]}', None])
@pytest.mark.slow
def test_a_record_that_is_damaged_or_cannot_be_written_costs_only_time(junk):
    report_of(*SOME, "--", "true")
    (record,) = Path(os.environ["XDG_CACHE_HOME"]).rglob("*.json")
    record.unlink()
    record.mkdir() if junk is None else record.write_text(junk)
    assert statuses(report_of(*SOME, "--last-failed", "--", "true"))["intact-empty"] == "passed"


@pytest.mark.parametrize("options", [["--role", "all"], ["--suite", "mailbox"]])
def test_a_command_that_never_gives_a_verdict_takes_a_few_lines(options):
    only = "--only", "ENV-BOM" if "all" in options else "read-*"
    done = conformance("run", *options, *only, "--", sys.executable, "-S", "absent.py", "{role}")
    lines = done.stdout.decode().splitlines()
    assert (done.returncode, "never gave a verdict" in " ".join(lines[:2])) == (1, True)
    assert len(lines) <= 15
    assert any(line.startswith("  stderr") and "absent.py" in line for line in lines)


def test_a_copy_of_the_vectors_that_lacks_some_is_partial():
    shutil.copytree(ROOT / "vectors/envelope", "few/envelope")
    manifest = json.loads(Path("few/envelope/manifest.json").read_text())
    Path("few/envelope/manifest.json").write_text(json.dumps({"vectors": manifest["vectors"][:3]}))
    report = report_of("--vectors", "few", "--", "sh", "-c", "exit 21")
    (run,) = report["runs"]
    assert (report["passed"], report["partial"], run["total"]) == (True, True, TOTAL)
    assert run["selection"]["vectors"] == "few"


def test_an_empty_command_does_not_score_the_reference():
    done = conformance("run", "--only", "intact-empty", "--")
    assert (done.returncode, done.stdout, b"no command follows" in done.stderr) == (2, b"", True)
