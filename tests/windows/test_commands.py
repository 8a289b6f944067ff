"""What the command does otherwise on Windows. `tests/reference/cli/` runs there too."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support import DATA, cli, json_lines, ok, one_line_error, run
from tailseal import seal, stream, unseal
from tailseal.agents import VENDORS


def test_wildcards_are_expanded():
    for name in ("a.sealed", "b[1].sealed"):
        Path(name).write_bytes(seal(b"text"))
    Path("c.txt").write_bytes(b"word " * 500)
    for command in ("verify", "scan"):
        found = json_lines(cli(command, "--json", "*.sealed"))
        assert [(one["file"], one["verdict"]) for one in found] == [
            ("a.sealed", "intact"),
            ("b[1].sealed", "intact"),
        ]
    assert ok(cli("open", "b[1].*")) == b"text"
    ok(cli("split", "?.txt", "--max-bytes", 900, "-o", "parts"))
    assert ok(cli("join", "parts\\*")) == ok(cli("open", "parts/*.txt")) == b"word " * 500
    one_line_error(cli("verify", "*.absent"), "*.absent: No ")
    assert b"2 files have that name" in cli("seal", "*.sealed").stderr


@pytest.mark.parametrize(
    "command, before, after",
    [
        ("open", b"".join(stream.seal(b"a\n")), b"a\n"),
        ("open --stream", b"".join(stream.seal(b"a\n")), b"a\n"),
        ("repair", seal(b"a\n").replace(b"\n", b"\r\n"), seal(b"a\n")),
        ("seal --text", b"a \r\n", seal(b"a\n")),
    ],
    ids=range(4),
)
def test_the_output_can_replace_the_input(command, before, after):
    Path("in").write_bytes(before)
    ok(cli(*command.split(), "in", "-o", "in"))
    assert (os.listdir(), Path("in").read_bytes()) == (["in"], after)


def test_a_commands_output_is_sealed_exactly_and_only_if_it_succeeds():
    script = "import sys; sys.stdout.buffer.write(b'a\\n\\x1a\\r\\n'); sys.exit(int(sys.argv[1]))"
    assert (
        unseal(ok(cli("seal", "--exec", "--", sys.executable, "-c", script, 0))) == b"a\n\x1a\r\n"
    )
    one_line_error(cli("seal", "--exec", "--", sys.executable, "-c", script, 3), "exited with 3")


@pytest.mark.parametrize(
    "line",
    [
        "mail init",
        "mail status",
        "mail serve --as a -- x",
        "mail hooks install --vendor claude",
        "handoff link --vendor codex",
        "setup --vendor claude --as a",
        "doctor",
        "mcp",
        "hook install --vendor codex",
    ],
)
def test_what_needs_posix_says_so_at_once(line):
    one_line_error(cli(*line.split()), "needs a POSIX system")
    assert os.listdir() == []


def test_a_suggested_command_is_quoted_for_cmd():
    Path("a b").touch()
    assert cli("a b").stderr.rstrip().endswith(b'tailseal verify "a b"')


def test_a_transcript_can_be_read():
    assert [
        cli("handoff", "delta", "--vendor", vendor, "absent").returncode for vendor in VENDORS
    ] == [41] * len(VENDORS)
    words = (
        "handoff",
        "delta",
        "--vendor",
        "claude",
        DATA / "claude-session.jsonl",
        "--since",
        "mark",
    )
    assert [cli(*words, "--write-mark", "mark").returncode for _ in range(2)] == [0, 40]


def test_the_verifying_hook_tells_of_a_cut():
    payload = {
        "hook_event_name": "UserPromptSubmit",
        "prompt": seal(b"word " * 50)[:100].decode(),
        "cwd": os.getcwd(),
    }
    assert b"truncated" in ok(
        cli("hook", "run", "--vendor", "claude", input=json.dumps(payload).encode())
    )


IN_A_CONSOLE = """
import ctypes, msvcrt, os, sys
from tailseal import cli
from tailseal._command.streams import reading
os.dup2(os.open("CONIN$", os.O_RDWR), 0)
with reading("-"):
    os.dup2(os.open("CONOUT$", os.O_RDWR), 1)
cli.main(["verify", "note"])
mode = ctypes.c_ulong()
ctypes.windll.kernel32.GetConsoleMode(ctypes.c_void_p(msvcrt.get_osfhandle(1)), ctypes.byref(mode))
sys.exit(mode.value & 4)
"""


def test_a_console_is_told_its_own_keys_and_has_colour_switched_on():
    Path("note").write_bytes(seal(b"text"))
    env = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "TERM")}
    done = run(
        [sys.executable, "-c", IN_A_CONSOLE], creationflags=subprocess.CREATE_NO_WINDOW, env=env
    )
    assert (done.returncode, b"Ctrl-Z and Enter" in done.stderr) == (4, True), done.stderr
