import json
import os
import pty
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import (
    CONFORMANCE,
    ROOT,
    TAILSEAL,
    conformance,
    eventually,
    is_running,
    ok,
    one_line_error,
    peak_memory,
    run,
    validate,
)
from tailseal_conformance import CannotScore, score

ONE = ["--only", "truncated-in-body"]


def report_of(*arguments):
    done = conformance("run", "--json", *arguments)
    report = json.loads(done.stdout)
    validate(report, "report")
    assert done.returncode == (0 if report["passed"] else 1)
    return report["runs"][0]


@pytest.mark.slow
def test_true_passes_only_the_intact_vectors_and_gets_no_hint():
    result = report_of("--", "true")
    passed = {r["id"] for r in result["results"] if r["status"] == "passed"}
    assert "intact-empty" in passed
    assert not any(name.startswith(("altered", "truncated", "uns")) for name in passed)
    assert (result["passed"], result["hints"]) == (False, [])
    assert [cause["kind"] for cause in result["causes"]] == ["same-verdict"]


@pytest.mark.parametrize(
    "script, got", [("exit 1", "exit 1 (no verdict)"), ("kill -SEGV $$", "a crash by signal 11")]
)
@pytest.mark.slow
def test_a_crash_is_never_a_correct_rejection(script, got):
    result = report_of("--", "sh", "-c", script)
    assert (result["counts"]["passed"], result["hints"]) == (0, [])
    assert result["results"][0]["failure"]["got"] == got


def test_a_time_out_fails_and_ends_the_whole_process_group():
    script = "trap 'exit 20' TERM; sleep 600 & echo $! > pid; wait"
    (result,) = report_of(*ONE, "--timeout", "0.5", "--", "sh", "-c", script)["results"]
    assert result["failure"]["got"] == "a time-out after 0.5 s"
    eventually(lambda: not is_running(Path("pid").read_text().strip()))


@pytest.mark.parametrize(
    "suite, role, name", [("envelope", "verify", "intact-empty"), ("parts", "split", "split-fits")]
)
def test_a_time_out_is_blamed_on_no_rule_and_names_its_option(suite, role, name):
    options = "--suite", suite, "--role", role, "--only", name, "--timeout", "0.2"
    (cause,) = report_of(*options, "--", "sh", "-c", "sleep 600")["causes"]
    assert (cause["rule"], "raise --timeout" in cause["summary"]) == (None, True)


def test_a_reader_that_waits_for_a_whole_line_is_told_so():
    command = ["sh", "-c", 'sed -u "" | "$@"', "sh", *TAILSEAL, "{role}"]
    options = "--suite", "stream", "--role", "open", "--only", "intact-prompt-before-lf"
    (cause,) = report_of(*options, "--timeout", 2, "--", *command)["causes"]
    assert (cause["rule"], "wait for more input" in cause["summary"]) == ("STREAM-RELEASE", True)


def test_a_child_left_behind_is_ended_and_does_not_hold_up_the_run():
    assert report_of(*ONE, "--", "sh", "-c", "sleep 600 & echo $! > pid; exit 20")["passed"]
    eventually(lambda: not is_running(Path("pid").read_text().strip()))


def test_an_interrupt_ends_the_commands():
    command = [*CONFORMANCE, "run", *ONE, "--", "sh", "-c", "echo $$ > new; mv new pid; sleep 600"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as runner:
        eventually(Path("pid").exists)
        runner.send_signal(signal.SIGTERM)
        assert (runner.wait(5), runner.stderr.read()) == (
            130,
            b"tailseal-conformance: interrupted\n",
        )
    eventually(lambda: not is_running(Path("pid").read_text().strip()))


@pytest.mark.parametrize("script", ["yes", "yes >&2"])
@pytest.mark.slow
def test_a_flood_does_not_hurt_the_runner(script):
    command = [
        *CONFORMANCE,
        "run",
        "--role",
        "open",
        "--only",
        "truncated-*",
        "--",
        "sh",
        "-c",
        script,
    ]
    done, mebibytes = peak_memory(command)
    assert (done.returncode, b"a flood of output" in done.stdout) == (1, True)
    assert len(done.stdout) < 50_000
    assert mebibytes < 300


def test_a_command_need_not_read_its_input():
    assert report_of("--only", "truncated-*128k", "--", "sh", "-c", "exit 20")["passed"]


def test_a_path_is_a_copy_of_the_vector():
    script = 'cmp "${1#--in=}" "$0" && rm "${1#--in=}" && exit 20'
    assert report_of(
        *ONE, "--", "sh", "-c", script, ROOT / "vectors/envelope/truncated-in-body.bin", "--in={}"
    )["passed"]


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["--", "./absent"], "cannot start ./absent: No such file"),
        (["--", "python3 reader.py"], "its own argument"),
        (["--only", "typo*", "--", "true"], "'typo*' matches no vector"),
        (["--skip", "typo*", "--", "true"], "'typo*' matches no vector"),
        (["--skip", "*", "--", "true"], "no vector is selected"),
        (["--role", "join", "--", "true"], "has no role 'join'"),
        (["--expected-failures", "absent", "--", "true"], "absent: No such file"),
        (["--vectors", "absent", "--", "true"], "No such file"),
    ],
)
def test_exits_2_when_it_cannot_score(arguments, cause):
    one_line_error(conformance("run", *arguments), cause, code=2)


def test_a_vector_that_differs_from_the_manifest_stops_the_run():
    shutil.copytree(ROOT / "vectors/envelope", "vectors/envelope")
    Path("vectors/envelope/intact-empty.bin").write_bytes(b"")
    one_line_error(
        conformance("run", "--vectors", "vectors", "--", "true"), "intact-empty.bin differs", code=2
    )
    Path("vectors/envelope/manifest.json").write_text('{"vectors": [{}]}')
    one_line_error(
        conformance("run", "--vectors", "vectors", "--", "true"),
        "breaks the manifest schema",
        code=2,
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.slow
def test_expected_failures_are_strict(encoding):
    def run_with(*lines):
        Path("known").write_text("\r\n".join(lines), encoding)
        return conformance(
            "run", *ONE, "--only", "intact-empty", "--expected-failures", "known", "--", "true"
        )

    assert b"1 passed, 0 failed, 1 failed as expected" in ok(
        run_with("# caf\u00e9", "", "truncated-*  # later", "seal/*", "deep-huge")
    )
    assert run_with("open/truncated-*").returncode == 1
    passing = run_with("truncated-*", "intact-empty")
    assert (passing.returncode, b"remove it from the list" in passing.stdout) == (1, True)
    one_line_error(run_with("truncated-*", "gone"), "'gone' matches no vector", code=2)


@pytest.mark.parametrize("role, name", [("open", "truncated-in-body"), ("seal", "intact-one-lf")])
def test_a_failure_explains_itself_and_can_be_reproduced(role, name):
    done = conformance(
        "run",
        "--role",
        role,
        "--only",
        name,
        "--",
        "sh",
        "-c",
        "cat; printf '\\033[2J' >&2; exit 7",
    )
    lines = dict(
        line.split(None, 1)
        for line in done.stdout.decode().splitlines()
        if line[:3].strip().isalpha() and line[0] == " "
    )
    assert {"purpose", "rule", "input", "got", "wanted", "stderr", "reproduce"} <= lines.keys()
    assert "MUST" in lines["rule"]
    assert (b"\x1b" in done.stdout, lines["stderr"]) == (False, "\\x1b[2J")
    again = run(["sh", "-c", lines["reproduce"]])
    assert again.returncode == 7 or lines["got"].encode() in again.stdout


def test_list_and_junit():
    listed = ok(conformance("run", "--list", "--only", "crlf-*", "--skip", "*-in-body")).decode()
    assert "crlf-hashed-lf-wrote-crlf" in listed
    assert "in-body" not in listed
    conformance(
        "run",
        *ONE,
        "--only",
        "intact-empty",
        "--junit",
        "out.xml",
        "--",
        "sh",
        "-c",
        "printf '<\\0\\033&' >&2",
    )
    (suite,) = ElementTree.parse("out.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert "stderr: <\\x00\\x1b&" in suite.find("testcase/failure").text


def test_progress_shows_on_a_terminal():
    screen, terminal = pty.openpty()
    ok(
        conformance(
            "run",
            *ONE,
            "--",
            *TAILSEAL,
            "verify",
            stderr=terminal,
            env={**os.environ, "TERM": "xterm"},
        )
    )
    assert b"envelope verify" in os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)


def test_the_runner_is_a_library():
    assert score([*TAILSEAL, "open"], role="open", only=["uppercase-hash-*"])["passed"]
    assert not score(["false"], only=["intact-empty"])["passed"]
    with pytest.raises(CannotScore, match="list of its words"):
        score("true")


def test_without_the_extra_it_says_how_to_install_it():
    env = {**os.environ, "PYTHONPATH": f"{ROOT / 'reference'}{os.pathsep}{ROOT / 'conformance'}"}
    one_line_error(
        run([sys.executable, "-S", "-m", "tailseal_conformance", "run"], env=env),
        "[conformance]",
        code=2,
    )


@pytest.mark.parametrize(
    "role, script",
    [
        ("join", 'cat "$@"'),
        ("join", "exit 20"),
        ("split", "exit 0"),
        ("split", '"$0" -m tailseal split "$@" --max-bytes 9999'),
    ],
)
def test_wrong_joiners_and_splitters_fail(role, script):
    only = ["intact-*" if role == "join" else "split-*-line*"]
    assert not score(["sh", "-c", script, sys.executable], suite="parts", role=role, only=only)[
        "passed"
    ]


@pytest.mark.parametrize(
    "suite, script, vector, got",
    [
        ("mailbox", "true", "read-plain", "not JSON"),
        ("mailbox", "true", "send-sealed", "the newest file is absent"),
        (
            "mailbox",
            '"$0" -m tailseal mail "$@" --max-bytes 0',
            "budget-default",
            "at step 1 (check)",
        ),
        ("mailbox", '"$0" -m tailseal mail "$@" | sed s/Step/Stop/', "budget-no-starving", "Stop"),
        (
            "handoff",
            '"$0" -m tailseal handoff "$@" --since absent',
            "pi-revision",
            "at step 2 (delta)",
        ),
    ],
)
def test_wrong_implementations_of_the_profiles_fail(suite, script, vector, got):
    (result,) = score(["sh", "-c", script, sys.executable], suite=suite, only=[vector])["runs"][0][
        "results"
    ]
    assert got in result["failure"]["got"]


@pytest.mark.parametrize(
    "role, vector",
    [("open", "intact-in-order"), ("join", "messages-in-order"), ("seal", "seal-holds-frames")],
)
def test_a_failure_of_streams_shows_the_bytes_that_were_fed(role, vector):
    (scored,) = score(["false"], suite="stream", role=role, only=[vector])["runs"]
    assert scored["role"] == f"{role}-stream"
    assert scored["results"][0]["failure"]["input"].startswith('"TAILSEAL/1 BEGIN')


def test_exit_codes_count_also_where_sigchld_comes_ignored():
    def ignore():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    done = conformance("run", "--only", "intact-empty", "--", "false", preexec_fn=ignore)
    assert (done.returncode, b"exit 1" in done.stdout) == (1, True)
