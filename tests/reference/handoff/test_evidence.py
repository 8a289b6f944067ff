"""What makes "delivered" true. tests/live shows the same of the real agents."""

import json
import os
import re
import shlex
import sys
from pathlib import Path

import pytest
import zstandard

import stand_in
from tailseal.agents import VENDORS, vendor_named
from tailseal.envelope import verify
from tailseal.handoff import Handoff
from tailseal_conformance._recipes import transcripts as t

LONG = "".join(f"Line {number}: if a < b, caf\u00e9.\n" for number in range(2500))


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))


def append(path, *rows):
    with open(path, "ab") as file:
        file.write(t.jsonl(*rows))


def prepare(vendor, text="heron", session="b.jsonl", **options):
    append("a.jsonl", t.claude(1, "user", text))
    if session == "b.jsonl" and vendor in t.DIALECTS:
        dialect = t.DIALECTS[vendor]
        append(
            session, dialect.header, dialect.say(1, "user", "hi"), dialect.say(2, "assistant", "hi")
        )
    Handoff().link("claude", "a.jsonl", agent="a")
    Handoff().link(vendor, session, agent="b")
    return [
        Path(path).read_text("utf-8") for path in Handoff().prepare("a", "b", **options)["parts"]
    ]


def pending():
    (pair,) = Handoff().status()["handoffs"]
    return pair["pending"]


def tokens(*parts):
    return re.findall(r"(?m)^token \w+: (\w+)$", "".join(parts))


def hook(vendor, event, session="b.jsonl", **payload):
    payload |= {"hook_event_name": event, "transcript_path": os.path.abspath(session)}
    answer = Handoff().answer_hook(vendor, payload, agent="b")["answer"]
    return answer and answer["hookSpecificOutput"]["additionalContext"]


def failed_pi_reply():
    row = t.pi(4, "assistant", "")
    row["message"]["stopReason"] = "error"
    return row


NO_REPLY = {
    "claude": [t.claude(4, "assistant", "API Error: 400", isApiErrorMessage=True)],
    "codex": [t.codex_record(4, "event_msg", type="task_complete", turn_id="turn-2")],
    "gemini": [t.gemini(4, "assistant", [{"text": "hi"}])],  # As a replay writes one.
    "pi": [failed_pi_reply()],
    "grok": [t.grok_update(4, "turn_completed")],
    "antigravity": [t.antigravity(4, "assistant", "", status="ERROR")],
}
TOOL_CALL = {
    "claude": t.claude(5, "assistant", [{"type": "tool_use", "name": "Bash"}]),
    "codex": t.codex_record(5, "response_item", type="function_call", name="shell"),
    "gemini": t.gemini(5, "assistant", ""),
    "pi": t.pi(5, "assistant", [{"type": "toolCall"}]),
    "grok": t.grok_update(5, "tool_call"),
    "antigravity": t.antigravity(5, "assistant", ""),
}


@pytest.mark.parametrize("vendor", t.DIALECTS)
def test_a_part_needs_a_reply_after_it_and_a_tool_call_is_one(vendor):
    (part,) = prepare(vendor)
    append("b.jsonl", t.DIALECTS[vendor].say(3, "user", part), *NO_REPLY[vendor])
    assert "no reply" in pending()["reason"]
    append("b.jsonl", TOOL_CALL[vendor])
    assert pending() is None


def test_a_reply_that_was_rewound_or_that_follows_a_compaction_is_none():
    (part,) = prepare("codex")
    rollback = t.codex_record(7, "event_msg", type="thread_rolled_back", num_turns=1)
    append(
        "b.jsonl",
        t.codex(3, "user", part),
        t.codex(5, "user", "on"),
        t.codex(6, "assistant", "ok"),
        rollback,
    )
    assert pending()
    append("b.jsonl", t.codex_record(8, "compacted"), t.codex(10, "assistant", "ok"))
    assert pending()


def test_context_that_gemini_drops_on_a_resume_is_neither_given_nor_evidence():
    (part,) = prepare("gemini")
    assert (hook("gemini", "SessionStart"), hook("gemini", "BeforeAgent")) == (None, part)
    prompt = t.gemini(3, "user", f"<hook_context>{part}</hook_context>go")
    append("b.jsonl", prompt, t.gemini(4, "assistant", "ok"))
    assert pending()


@pytest.mark.parametrize("proof", ["transcript", "ack"])
@pytest.mark.parametrize("noticed_by", ["status", "prepare", "hook"])
def test_a_delivery_on_an_abandoned_branch_is_pending_again(proof, noticed_by):
    (first,) = prepare("claude", "otter")
    append("b.jsonl", t.claude(3, "user", first), t.claude(4, "assistant", "ok"))
    append("a.jsonl", t.claude(2, "user", "heron"))
    part = Path(Handoff().prepare("a", "b")["parts"][0]).read_text()
    if proof == "ack":
        Handoff().ack(tokens(part))
    append("b.jsonl", t.claude(5, "user", part), t.claude(6, "assistant", "ok"))
    assert pending() is None
    append("b.jsonl", t.claude(7, "user", "What do you have?", parent=4))
    again = {
        "status": lambda: Path(pending()["parts"][0]).read_text(),
        "prepare": lambda: Path(Handoff().prepare("a", "b")["parts"][0]).read_text(),
        "hook": lambda: hook("claude", "UserPromptSubmit"),
    }[noticed_by]()
    assert re.findall(r"(?m)^\| (.*)", again) == ["heron"]
    append("b.jsonl", t.claude(8, "user", again), t.claude(9, "assistant", "ok"))
    assert [pending(), pending()] == [None, None]


@pytest.mark.parametrize("route", ["hook", "tool"])
def test_an_ack_from_another_session_moves_the_link_there(route):
    stand_in.converse("codex", "hi", "hi")
    old = stand_in.session_file("codex")
    Handoff().ack(tokens(*prepare("codex", "otter", session=old)))
    append("a.jsonl", t.claude(2, "user", "heron"))
    part = Path(Handoff().prepare("a", "b")["parts"][0]).read_text()
    new = old.with_name(old.name.replace("0001.", "0002."))
    new.write_bytes(old.read_bytes().splitlines(keepends=True)[0])
    if route == "hook":
        assert hook("codex", "UserPromptSubmit", new) == part
    else:
        append(new, t.DIALECTS["codex"].tool(1, part))
    Handoff().ack(tokens(part))
    status = Handoff().status()
    assert (status["links"][1]["path"], status["handoffs"][0]["unseen"]) == (str(new), 1)


def test_a_part_is_not_given_twice_by_a_start_a_prompt_and_a_launch():
    (part,) = prepare("claude")
    events = "SessionStart", "UserPromptSubmit", "UserPromptSubmit"
    # The third is given only because the transcript shows that the first was dropped.
    assert [hook("claude", event) for event in events] == [part, None, part]
    Handoff().launch(command=["true"])
    assert hook("claude", "SessionStart") is None
    assert hook("claude", "UserPromptSubmit", prompt=part.strip()) is None


def test_each_part_says_how_many_are_to_come_and_how_to_read_them():
    parts = prepare("claude", LONG)
    for number, part in enumerate(parts[:-1], 1):
        more, path = re.search(r"(\d+) more parts? to come.* cat (\S+)", part).groups()
        assert (int(more), Path(path).read_text("utf-8")) == (len(parts) - number, parts[number])


EXPANDED = {
    "claude": r"\s@",
    "codex": r"\$[a-z]|\[@",
    "gemini": "[@<>]",
    "grok": "@",
    "antigravity": "@",
}


@pytest.mark.parametrize("vendor", VENDORS)
def test_nothing_that_the_target_would_expand_is_in_a_part(vendor):
    parts = prepare(vendor, "see @~/a $skill [@b](c) <d> " * 5000, max_bytes=2000)
    assert all(
        verify(part.encode()) and vendor_named(vendor).escape(part) == part for part in parts
    )
    if vendor in EXPANDED:
        assert not re.search(EXPANDED[vendor], "".join(parts))
        assert "is written as" in parts[0] or "are written as" in parts[0]
    else:
        assert "see @~/a $skill [@b](c) <d>" in parts[0]


def test_grok_is_given_no_prompt_that_it_would_cut(tmp_path, monkeypatch):
    script = tmp_path / "grok"
    script.write_text(
        f'#!/bin/sh\nexec {shlex.join([sys.executable, stand_in.__file__, "grok"])} "$@"\n'
    )
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))  # No real vendor's command can be reached.
    monkeypatch.setenv("ANSWER", "ok")
    parts = prepare("grok", LONG, session=None, max_bytes=30_000)
    stand_in.converse("grok", "".join(parts), "ok")
    assert pending()
    assert Handoff().launch()["delivered"]
    updates = [
        json.loads(line)["params"]["update"] for line in stand_in.session_file("grok").open()
    ]
    sizes = [len(update["content"]["text"].encode()) for update in updates[3::2]]
    assert (len(sizes) > 2, max(sizes) < 25_000) == (True, True)


def test_a_link_to_a_codex_thread_follows_each_revert():
    stand_in.converse("codex", "keep", "ok")
    first = stand_in.session_file("codex")
    Handoff().link("codex", agent="a")
    Handoff().link("pi", "b.jsonl", agent="b")
    base = {"thread_id": stand_in.THREAD, "end_ordinal_exclusive": 3}
    for day, text in ((3, "first try"), (4, "second try")):
        name = (
            f"rollout-2026-01-0{day}T00-00-00-{stand_in.THREAD}_{stand_in.THREAD[:-1]}{day}.jsonl"
        )
        later = first.parents[1] / f"0{day}" / name
        later.parent.mkdir()
        header = t.codex_record(3, "session_meta", id=stand_in.THREAD, history_base=base)
        append(later, header, t.codex(2 * day + 1, "user", text))
    prepared = Handoff().prepare("a", "b")
    said = re.findall(r"(?m)^== user \((\w+).*\n\| (.*)", Path(prepared["parts"][0]).read_text())
    assert said == [("new", "keep"), ("withdrawn", "first try"), ("new", "second try")]
    assert prepared["warnings"] == []


def test_a_packed_codex_session_is_found_and_stays_the_same_once_unpacked():
    stand_in.converse("codex", "hi", "hi")
    plain = stand_in.session_file("codex")
    packed, text = Path(f"{plain}.zst"), plain.read_bytes()
    packed.write_bytes(zstandard.compress(text))
    plain.unlink()
    assert Handoff().link("codex")["path"] == str(packed)
    plain.write_bytes(text)
    packed.unlink()
    status = Handoff().status()
    assert (status["links"][0]["path"], status["warnings"]) == (str(plain), [])


@pytest.mark.parametrize("is_reverted", [False, True])
def test_a_hook_with_nothing_pending_lists_no_other_sessions(is_reverted, monkeypatch):
    sessions = Path.home() / ".codex/sessions"
    for day in range(1, 29):
        (sessions / f"2024/05/{day:02}").mkdir(parents=True)
        (sessions / f"2024/09/{day:02}").mkdir(parents=True)
    # The time in this thread's id is 2024-06-10, 02:35 UTC.
    session = sessions / f"2024/06/09/rollout-2024-06-09T19-35-18-{stand_in.THREAD}.jsonl"
    session.parent.mkdir(parents=True)
    header = t.codex_record(0, "session_meta", id=stand_in.THREAD)
    append(session, header, t.codex(1, "user", "hi"), t.codex(2, "assistant", "hi"))
    (part,) = prepare("codex", session=session)
    append(session, t.codex(3, "user", part), t.codex(4, "assistant", "ok"))
    assert pending() is None

    def revert(day, end):
        name = f"rollout-2024-08-0{day}T00-00-00-{stand_in.THREAD}_{stand_in.THREAD[:-1]}{day}"
        (later := sessions / f"2024/08/0{day}/{name}.jsonl").parent.mkdir(parents=True)
        base = {"thread_id": stand_in.THREAD, "end_ordinal_exclusive": end}
        append(later, t.codex_record(end, "session_meta", id=stand_in.THREAD, history_base=base))
        return later

    present, listed = revert(2, end=5) if is_reverted else session, []
    with monkeypatch.context() as patch:
        for name, real in {"listdir": os.listdir, "scandir": os.scandir}.items():
            patch.setattr(os, name, lambda path, real=real: listed.append(str(path)) or real(path))
        assert hook("codex", "UserPromptSubmit", present) is None
    assert listed
    assert [folder for folder in listed if re.search("/2024/0[59]/.", folder)] == []
    assert "heron" in hook("codex", "UserPromptSubmit", revert(3, end=3))
