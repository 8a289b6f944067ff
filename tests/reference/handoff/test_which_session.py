"""Where transcripts are looked for, and which of them is handed over."""

import os
import re
import sqlite3
import time
from contextlib import closing
from datetime import datetime, timezone
from itertools import chain
from pathlib import Path

import pytest

from mcp_client import needs_mcp
from session_stand_in import Session
from support import cli, ok, one_line_error
from tailseal.agents import vendor_named
from tailseal.agents.hooks import Event
from tailseal.handoff import Handoff
from tailseal.setup import set_up
from tailseal_conformance._recipes import calls as c
from tailseal_conformance._recipes import opencode as o
from tailseal_conformance._recipes import transcripts as t

pytestmark = pytest.mark.usefixtures("project")
RUN, EDIT, _ = c.TOOLS["claude"]
CLEAR = "<command-name>/clear</command-name>"


def claude_session(name, *rows, age=0, folder=None, **fields):
    """Write a session where Claude Code would, as of `age` seconds ago. A row that is a text is a prompt."""
    folder = folder or re.sub("[^A-Za-z0-9]", "-", os.getcwd())
    path = Path.home() / f".claude/projects/{folder}/{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    moment = time.time() - age
    fields = {
        "cwd": os.getcwd(),
        "timestamp": datetime.fromtimestamp(moment, timezone.utc).isoformat(),
    } | fields
    rows = [
        t.claude(n, "user", row) if isinstance(row, str) else row for n, row in enumerate(rows, 1)
    ]
    path.write_bytes(
        t.jsonl(*(row | fields for row in rows)).replace(b'"row-', f'"{name}-'.encode())
    )
    os.utime(path, (moment, moment))
    return path


def handed_over(source="claude", **options):
    Handoff().link("codex", "b.jsonl", agent="b")
    return re.findall(r"(?m)^\| (.*)", Handoff().preview(source, "b", **options)["text"])


def linked_and_handed_over(vendor="claude"):
    Handoff().link(vendor)
    return handed_over(vendor)


@pytest.mark.parametrize(
    "age, more, wanted",
    [
        (60, [], "The work."),
        (60, RUN(2, "ls", "", 0), "The work."),
        (60, EDIT(2, "a.py"), "Later."),
        (400_000, [], "Later."),
    ],
)
def test_a_later_one_off_is_passed_over_unless_it_changed_a_file_or_the_work_is_old(
    age, more, wanted
):
    claude_session("work", "The work.", age=age, entrypoint="cli")
    claude_session("once", "Later.", *more, entrypoint="sdk-cli")
    assert linked_and_handed_over() == [wanted]
    assert Handoff().status()["warnings"] == []


def test_the_conversation_before_a_clear_comes_along_and_an_unrelated_one_does_not():
    claude_session("other", "Unrelated.", age=900)
    claude_session("first", "Never publish.", age=700)
    claude_session("once", "What time is it?", age=601, entrypoint="sdk-cli")
    os.utime(claude_session("second", CLEAR, "Fix it.", age=600), (time.time() - 300,) * 2)
    claude_session("third", CLEAR, "Test it.", age=299)
    assert linked_and_handed_over() == ["Never publish.", "Fix it.", "Test it."]
    assert Handoff().preview("claude", "b")["text"].count("== session begun 20") == 3


def test_an_empty_session_is_passed_over_and_a_clear_at_the_start_brings_in_no_old_one():
    claude_session("old", "Unrelated.", age=70_000)
    claude_session("work", CLEAR, "The work.", age=60)
    claude_session("empty", "<command-name>/exit</command-name>")
    assert linked_and_handed_over() == ["The work."]


@needs_mcp
def test_with_hooks_their_paths_count_and_show_what_was_cleared_and_what_was_a_one_off():
    def speak(session, text):
        session.transcript.write_bytes(t.jsonl(t.claude(1, "user", text, uuid=text)))
        session.prompt()

    set_up("claude", "alice")
    with Session("one").open() as session:
        speak(session, "Never publish.")
        session.hook(Event.SESSION_END)
        session.name, session.transcript = "two", session.transcript.with_stem("two")
        session.hook(Event.SESSION_START, source="clear")
        speak(session, "Fix it.")
    with Session("once", attended=False).open(has_server=False) as session:
        speak(session, "What time is it?")
    assert handed_over("alice") == ["Never publish.", "Fix it."]


def test_the_user_can_list_the_sessions_and_choose():
    claude_session("1a2b", "The old plan, with ghp_" + "a1" * 18, age=60)
    claude_session("3c4d", "The new plan.")
    assert linked_and_handed_over() == ["The new plan."]
    listed = ok(cli("handoff", "sessions", "--as", "claude")).decode()
    assert re.fullmatch(r"\* \S+3c4d.jsonl\n.*The new plan.\n  \S+1a2b.jsonl\n.*with \*+\n", listed)
    assert handed_over(sessions=["1a2b"])[0].startswith("The old plan")
    ok(cli("handoff", "prepare", "--from", "claude", "--to", "b", "--session", "1a2b"))
    assert "The old plan" in Handoff().read("b")["text"]
    assert Handoff().prepare("claude", "b")["warnings"] == []
    assert "The old plan" not in Handoff().read("b")["text"]
    for name, words in (("9z9z", "no session"), (".jsonl", "several sessions")):
        one_line_error(
            cli("handoff", "preview", "--from", "claude", "--to", "b", "--session", name),
            words,
            code=2,
        )


@pytest.mark.parametrize("how", ["hook", "read"])
def test_a_delivery_that_one_session_has_dropped_does_not_follow_new_ones(how):
    def hook(session):
        payload = {"hook_event_name": "UserPromptSubmit", "transcript_path": str(session)}
        return bool(Handoff().answer_hook("claude", payload)["answer"])

    Path("a.jsonl").write_bytes(t.jsonl(t.DIALECTS["pi"].header, t.pi(1, "user", "word " * 5000)))
    Handoff().link("pi", "a.jsonl")
    first = claude_session("first", "Take over.", t.claude(2, "assistant", "Well."), age=60)
    Handoff().link("claude")
    Handoff().prepare("pi", "claude")
    assert hook(first) if how == "hook" else Handoff().read("claude")["text"]
    second = claude_session("second", "Something else.")
    assert (hook(second), hook(first)) == (False, True)
    Handoff().prepare("pi", "claude")
    assert hook(second)


@pytest.mark.parametrize(
    "name, spelled", [("a\U0001f600b", "a--b"), ("cafe\u0301", "cafe-"), ("cafe\u0301", "caf-")]
)
def test_claudes_folder_for_a_path_with_an_emoji_or_an_accent(name, spelled):
    folder = re.sub("[^A-Za-z0-9]", "-", os.getcwd()) + f"-{spelled}"
    os.mkdir(name)
    os.chdir(name)
    claude_session("one", "Found.", folder=folder)
    assert linked_and_handed_over() == ["Found."]


@pytest.mark.parametrize("is_linked_first", [False, True])
def test_claudes_transcript_is_followed_into_a_worktree(is_linked_first):
    claude_session("old", "Unrelated.", age=60)
    path = claude_session("one", "The work.")
    if is_linked_first:
        Handoff().link("claude")
    os.renames(path, f"{path.parent}--claude-worktrees-topic/{path.name}")
    assert (handed_over() if is_linked_first else linked_and_handed_over()) == ["The work."]


@pytest.mark.parametrize(
    "settings, value, folder", [(".pi", "talks", "talks"), ("~/.pi/agent", "~/talks", "~/talks")]
)
def test_pis_session_dir(write, settings, value, folder):
    write(f"{settings}/settings.json", {"sessionDir": value})
    for name, cwd in (("ours", os.getcwd()), ("theirs", "/elsewhere")):
        write(
            f"{folder}/{name}.jsonl",
            t.jsonl(t.DIALECTS["pi"].header | {"cwd": cwd}, t.pi(1, "user", name)).decode(),
        )
    assert linked_and_handed_over("pi") == ["ours"]


def test_opencodes_other_databases():
    folder = Path.home() / ".local/share/opencode"
    folder.mkdir(parents=True)
    for number, name in enumerate(["opencode.db", "opencode-beta.db"], 1):
        rows = (
            o.session(f"ses_{number}", folder=os.getcwd()),
            o.message(number, "user", name, session=f"ses_{number}"),
        )
        with closing(sqlite3.connect(folder / name)) as database:
            database.executescript("".join(chain(o.SCHEMA, *rows)))
    assert linked_and_handed_over("opencode") == ["opencode-beta.db"]
    assert vendor_named("opencode").identify("ses_2") == f"{folder}/opencode-beta.db#ses_2"
