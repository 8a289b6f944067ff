import os
import subprocess
import sys
from pathlib import Path

import pytest

from support import (
    TAILSEAL,
    cli,
    json_lines,
    limited,
    ok,
    one_line_error,
    peak_memory,
    run,
    validate,
)
from tailseal import seal

GOOD = seal(b"The draft is ready. Do not publish.\n")


@pytest.fixture(autouse=True)
def files(scratch_folder):
    for name, data in {
        "good": GOOD,
        "cut": GOOD[:46],
        "plain": b"hi\n",
        "v2": b"TAILSEAL/2",
    }.items():
        Path(name).write_bytes(data)


def test_a_failure_reads_like_an_answer():
    done = cli("verify", "good", "cut")
    assert done.returncode == 20
    assert done.stdout.decode().splitlines() == [
        "good: intact (36 bytes)",
        "cut: truncated (tail-lost): 36 bytes declared, 19 received",
        "  The end of the message is missing. Missing from the body: 17 bytes.",
        '  The last words that arrived: "The draft is ready."',
        "  Do not act on it. Ask the sender to resend it; if the channel has a size cap, "
        "in parts made by `tailseal split`.",
    ]


@pytest.mark.parametrize(
    "names, code",
    [("good plain cut", 22), ("v2 plain", 23), ("cut absent good", 1), ("absent cut", 1)],
)
def test_exits_with_the_first_failure_unless_a_file_is_unreadable(names, code):
    done = cli("verify", "--quiet", *names.split())
    assert (done.returncode, done.stdout) == (code, b"")


def test_an_unreadable_file_stops_no_other_and_json_keeps_its_schema():
    os.mkdir("empty")
    done = cli(
        "verify", "--json", "absent", "empty", "good", "cut", "plain", "v2", "-", input=GOOD + b"x"
    )
    rows = json_lines(done)
    assert [row["verdict"] for row in rows] == [
        None,
        None,
        "intact",
        "truncated",
        "unsealed",
        "unsupported",
        "altered",
    ]
    assert done.stderr.decode().splitlines() == [
        "tailseal: absent: No such file or directory",
        "tailseal: empty: The folder holds no file that is not hidden",
        "7 files: 1 intact, 1 truncated, 1 altered, 1 unsealed, 1 unsupported, 2 could not be read",
    ]
    for row in rows:
        validate(row, "verify")


@pytest.mark.skipif(sys.platform != "linux", reason="this system refuses such a name")
def test_names_and_quoted_input_stay_text():
    name = os.fsdecode(b"a\x1b[2J\nb\xc2\x9b\xff")
    Path(name).write_bytes(seal("\x1b]0;title\x07\u202e\r".encode() * 9)[:60])
    for done in (
        cli("verify", name, name + "!"),
        cli("verify", "--json", name),
        cli("open", name),
        cli("verify", f"--{name}"),
    ):
        shown = (done.stdout + done.stderr).decode()
        assert shown.replace("\n", "").isprintable()
    assert cli("verify", name).stdout.startswith(rb"a\x1b[2J\nb\x9b\xff: truncated")


@pytest.mark.parametrize("command", ["verify", "open", "repair", "scan"])
def test_a_header_that_declares_999_tb_costs_nothing(command):
    Path("huge").write_bytes(b"TAILSEAL/1 BEGIN bytes=999000000000000\n\nhello")
    assert cli(command, "huge", preexec_fn=limited(AS=300 << 20, FSIZE=0)).returncode == 20


@pytest.mark.parametrize("command", ["verify", "seal", "open"])
@pytest.mark.slow
def test_a_large_pipe_takes_constant_memory(command):
    data = bytes(100 << 20)
    done, mebibytes = peak_memory(
        [*TAILSEAL, command],
        input=data if command == "seal" else seal(data),
        stdout=subprocess.DEVNULL,
    )
    assert done.returncode == 0
    assert mebibytes < 40


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.slow
def test_past_the_limit_there_is_a_verdict_and_no_cause(piped):
    data = seal(bytes(65 << 20))[:-200]
    Path("big").write_bytes(data)
    source = {"input": data} if piped else {}
    arguments = [] if piped else ["big"]
    (row,) = json_lines(cli("verify", "--json", *arguments, **source))
    assert (row["verdict"], row["cause"], row["diagnosed"], row["missing_bytes"]) == (
        "truncated",
        None,
        False,
        97,
    )
    assert b"did not look for a cause" in cli("verify", *arguments, **source).stdout


@pytest.mark.parametrize("piped", [False, True])
def test_damage_is_diagnosed_after_the_reader_stopped_early(piped):
    data = seal(b"a line\n" * 800_000).replace(b"\n", b"\r\n")
    Path("big").write_bytes(data)
    (row,) = json_lines(
        cli("verify", "--json", input=data) if piped else cli("verify", "--json", "big")
    )
    assert (row["cause"], row["repairable"]) == ("line-ends", True)


def test_a_full_disk_does_not_cost_a_pipe_its_verdict():
    assert b"intact" in ok(
        cli("verify", input=seal(bytes(9 << 20)), preexec_fn=limited(FSIZE=1000))
    )


def test_an_intact_file_imports_no_profile_and_nothing_slow():
    code = (
        "import sys; from tailseal.cli import main; main(['verify', 'good']); print(*sys.modules)"
    )
    env = {**os.environ, "PYTHONPATH": str(Path(sys.modules["tailseal"].__file__).parents[1])}
    modules = ok(run([sys.executable, "-S", "-c", code], env=env)).decode().split()
    assert "tailseal.envelope" in modules
    assert not {"typing", "json", "tailseal.damage", "tailseal.mailbox", "tailseal.handoff"} & set(
        modules
    )


def test_a_file_in_place_of_a_command_suggests_verify():
    Path("a note.txt").write_bytes(seal(b"text"))
    one_line_error(cli("a note.txt"), "tailseal verify", "a note.txt", code=2)
