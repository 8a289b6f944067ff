"""OpenCode's file, as a file. The vectors have what is in it, and tests/live the real program."""

import os
import sqlite3
from contextlib import closing
from itertools import chain
from pathlib import Path

import pytest

from support import cli
from tailseal.handoff import Handoff, delta
from tailseal_conformance._recipes.opencode import SCHEMA, message, session
from tailseal_conformance._recipes.transcripts import claude, jsonl

FILE = Path("data #1?/opencode/opencode.db")


@pytest.fixture
def write(monkeypatch):
    """The file stays open in WAL mode, as it does while OpenCode runs."""
    monkeypatch.setenv("XDG_DATA_HOME", os.path.abspath(FILE.parents[1]))
    FILE.parent.mkdir(parents=True)
    with closing(sqlite3.connect(FILE)) as database:

        def write(*rows):
            database.executescript("\n".join(chain(*rows)))

        write(["PRAGMA journal_mode = WAL;", *SCHEMA])
        write(session(folder=os.getcwd()), message(1, "user", "mine"))
        yield write


def test_link_takes_the_newest_session_of_this_project_that_is_no_subagents(write):
    for name, options in (("ses_2", {}), ("ses_3", {"folder": os.getcwd(), "parent": "ses_1"})):
        write(session(name, **options), message(9, "user", "other", session=name))
    assert Handoff().link("opencode")["path"] == f"{FILE.resolve()}#ses_1"
    for name in ("ses_1", FILE, f"{FILE}#ses_1"):
        assert [said.text for said in delta("opencode", name).messages] == ["mine"]
    assert delta("opencode", "ses_none").state == "absent"


def test_only_a_reply_of_the_models_is_evidence(write):
    Path("a.jsonl").write_bytes(jsonl(claude(1, "user", "heron")))
    Handoff().link("claude", "a.jsonl")
    Handoff().link("opencode")
    (part,) = Handoff().prepare("claude", "opencode")["parts"]
    shell_escape = message(4, "assistant", {"type": "tool", "tool": "bash"})
    write(
        message(2, "user", Path(part).read_text()),
        message(3, "assistant", error={"name": "x"}),
        shell_escape,
    )
    assert Handoff().status()["handoffs"][0]["pending"]
    write(message(5, "assistant", finish="tool-calls"))
    assert not Handoff().status()["handoffs"][0]["pending"]


def test_the_file_is_never_written_and_no_mark_replaces_it(write):
    files = [FILE, Path(f"{FILE}-wal")]
    before = [path.read_bytes() for path in files]
    for path in files:
        done = cli("handoff", "delta", "--vendor", "opencode", "ses_1", "--write-mark", path)
        assert done.returncode == 2
    assert [path.read_bytes() for path in files] == before


@pytest.mark.parametrize("value", ["NULL", "7", "'[]'", '\'{"type":"text","text":3}\'', "x'ff00'"])
@pytest.mark.parametrize("table", ["part", "message"])
def test_a_row_of_any_shape_is_a_gap_and_hides_nothing_after_it(write, table, value):
    write([f"UPDATE {table} SET data = {value};"], message(2, "user", "after"))
    found = delta("opencode", "ses_1")
    assert (found.state, [said.text for said in found.messages]) == ("incomplete", ["after"])


def test_a_named_pipe_is_refused_without_waiting():
    os.mkfifo("pipe")
    assert delta("opencode", "pipe").problems[0].kind == "unreadable"
