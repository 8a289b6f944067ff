import json
import os
import re
import shlex
import stat
import sys
import threading
from itertools import pairwise
from pathlib import Path

import pytest

import stand_in
from support import TAILSEAL, cli, git, ok, one_line_error, run
from tailseal import unseal
from tailseal.agents import hooks_of, vendor_named
from tailseal.agents.hooks import Event
from tailseal.parts import join
from tailseal_conformance._recipes import transcripts as t

LONG = "".join(f"Line {number}: if a < b, caf\u00e9.\n" for number in range(700))


def handoff(*arguments, code=0, **options):
    done = cli("handoff", arguments[0], "--json", *arguments[1:], **options)
    assert done.returncode == code, done.stderr
    return json.loads(done.stdout or "null")


def append(path, *rows):
    with open(path, "ab") as file:
        file.write(t.jsonl(*rows))


def prepare(target="b", *options):
    return [
        Path(path).read_bytes().decode()
        for path in handoff("prepare", "--from", "a", "--to", target, *options)["parts"]
    ]


def tokens(parts):
    return ["-".join(re.findall(r"(?m)^token \w+: (\w+)$", part)) for part in parts]


def state(target="b"):
    (found,) = (h for h in handoff("status")["handoffs"] if (h["from"], h["to"]) == ("a", target))
    return found["unseen"], bool(found["pending"])


def link(vendor="claude", text=LONG):
    append("a.jsonl", t.claude(1, "user", "go"), t.claude(2, "assistant", text))
    append("b.jsonl", t.DIALECTS[vendor].header, t.DIALECTS[vendor].say(1, "user", "earlier"))
    handoff("link", "--as", "a", "--vendor", "claude", "a.jsonl")
    handoff("link", "--as", "b", "--vendor", vendor, "b.jsonl")


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))


@pytest.mark.parametrize("a, b", list(pairwise([*t.DIALECTS, "claude"])))
def test_a_round_trip_through_real_processes(a, b, tmp_path_factory, monkeypatch):
    programs = tmp_path_factory.mktemp("bin")
    for vendor in (a, b):
        script = programs / stand_in.PROGRAMS.get(vendor, vendor)
        script.write_text(
            f'#!/bin/sh\nexec {shlex.join([sys.executable, stand_in.__file__, vendor])} "$@"\n'
        )
        script.chmod(0o755)
    monkeypatch.setenv("PATH", str(programs))  # No real vendor's command can be reached.
    stand_in.converse(a, "Fix the build.", LONG)
    assert [handoff("link", "--vendor", vendor)["exists"] for vendor in (a, b)] == [True, False]

    assert handoff("launch", "--from", a, "--to", b, env={**os.environ, "ANSWER": "Fixed."})[
        "delivered"
    ]
    assert b"Line 699" in stand_in.session_file(b).read_bytes()
    handoff("prepare", "--from", a, "--to", b, code=40)
    (back,) = (
        Path(path).read_text("utf-8")
        for path in handoff("prepare", "--from", b, "--to", a)["parts"]
    )
    assert ("| Fixed." in back, "Fix the build" in back) == (True, False)
    assert handoff("launch", "--to", a, env={**os.environ, "ANSWER": "Thanks."})["delivered"]
    assert [
        (h["unseen"], h["pending"])
        for h in sorted(handoff("status")["handoffs"], key=lambda h: h["to"] == a)
    ] == [(1, None), (0, None)]


@pytest.mark.parametrize("vendor, text", [("claude", LONG), ("codex", "\U0001f600" * 9000)])
def test_parts_fit_drop_nothing_and_carry_their_tokens(vendor, text):
    link(vendor, text)
    parts = prepare()
    assert len(parts) > 2
    assert prepare() == parts
    for part in parts:
        assert len(part.encode()) <= vendor_named(vendor).cap
        start, middle, end = (
            part.index(f"\ntoken {place}: ") for place in ("start", "middle", "end")
        )
        assert start < 300
        assert len(part) - end < 140
        assert part is parts[-1] or 0.4 < middle / len(part) < 0.6
    lines = [
        line for line in join(map(str.encode, parts)).decode().splitlines() if line.startswith("|")
    ]
    assert "\n".join(lines).replace("\n|+", "").replace("| ", "") == "go\n" + text.strip()
    assert (state(), list(Path(".tailseal").rglob("*.mark"))) == ((2, True), [])
    one_line_error(
        cli("handoff", "prepare", "--from", "a", "--to", "b", "--max-bytes", 500), "no useful room"
    )


def test_only_every_token_advances_the_mark_and_only_by_what_was_sent():
    link()
    given = tokens(prepare())
    append("a.jsonl", t.claude(3, "user", "later"))
    for wrong in (given[:-1], [given[0][:13], *given[1:]], [*given, "000000-000000-000000"]):
        one_line_error(cli("handoff", "ack", *wrong), "No mark moved", code=31)
    assert state() == (3, True)
    handoff("ack", *given[1:], *given[0].split("-"))
    assert state() == (1, False)


NOT_EVIDENCE = {
    "activity": lambda parts: [
        t.claude(2, "user", "hello"),
        t.claude(3, "assistant", "Got the context."),
    ],
    "one part missing": lambda parts: [t.claude(2, "user", "".join(parts[1:]))],
    "a changed part": lambda parts: [
        t.claude(2, "user", "".join(parts).replace("Line 9:", "Line 8:"))
    ],
    "a side thread": lambda parts: [t.claude(2, "user", "".join(parts), isSidechain=True)],
    "a fork's copy": lambda parts: [
        t.claude(2, "user", "".join(parts), forkedFrom={"messageUuid": "x"})
    ],
    "an old id": lambda parts: [t.claude(1, "user", "".join(parts))],
    "a summary": lambda parts: [t.claude(2, "user", "".join(parts), isCompactSummary=True)],
    "tool output": lambda parts: [t.claude_tool(2, "".join(parts))],
    "a queue record": lambda parts: [{"type": "queue-operation", "content": "".join(parts)}],
    "rewound": lambda parts: [
        t.claude(2, "user", "".join(parts)),
        t.claude(3, "user", "again", parent=1),
    ],
    "rewound context": lambda parts: [
        t.claude_attachment(2, type="hook_additional_context", content=parts),
        t.claude(3, "user", "again", parent=1),
    ],
    "a hook that ran": lambda parts: [
        t.claude_attachment(2, type="hook_success", stdout="".join(parts))
    ],
    "a pointer": lambda parts: [
        t.claude_attachment(
            2,
            type="hook_additional_context",
            content=[f"<persisted-output>{p[:2000]}" for p in parts],
        )
    ],
}


@pytest.mark.parametrize("name", NOT_EVIDENCE)
def test_what_is_not_evidence(name):
    link()
    parts = prepare()
    rows = NOT_EVIDENCE[name](parts)
    reply = {**t.claude(8, "assistant", "Yes."), "parentUuid": rows[-1].get("uuid", "row-1")}
    append("b.jsonl", *rows, reply)
    assert state() == (2, True)
    append(
        "b.jsonl", t.claude(9, "user", "".join(parts), parent=0), t.claude(10, "assistant", "Yes.")
    )
    assert state() == (0, False)


@pytest.mark.parametrize(
    "vendor, record",
    [
        (
            "codex",
            lambda text: t.codex_record(
                5, "response_item", type="message", role="developer", content=[{"text": text}]
            ),
        ),
        ("codex", lambda text: t.codex(5, "user", text, turn="turn-1")),
        (
            "gemini",
            lambda text: {
                "$set": {"messages": [t.gemini(1, "user", text), t.gemini(5, "user", text)]}
            },
        ),
    ],
)
def test_other_vendors_records_that_are_not_evidence(vendor, record):
    link(vendor, "short")
    append("b.jsonl", record(prepare()[0]), t.DIALECTS[vendor].say(6, "assistant", "Yes."))
    assert state() == (2, True)


def fire(vendor, **payload):
    hooks = hooks_of(vendor)
    event = hooks.event_names[Event.PROMPT]
    (hook,) = json.loads(Path(hooks.settings_file).read_bytes())["hooks"][event][-1]["hooks"]
    sent = {
        "hook_event_name": event,
        "transcript_path": os.path.abspath("b.jsonl"),
        **payload,
    }
    printed = ok(run(["sh", "-c", hook["command"]], json.dumps(sent).encode(), cwd="/"))
    return json.loads(printed)["hookSpecificOutput"]["additionalContext"] if printed else None


@pytest.mark.parametrize(
    "vendor, record",
    [
        (
            "claude",
            lambda n, part: t.claude_attachment(n, type="hook_additional_context", content=[part]),
        ),
        (
            "gemini",
            lambda n, part: t.gemini(
                n, "user", f"hi<hook_context>{part.replace('<', '&lt;')}</hook_context>"
            ),
        ),
    ],
)
def test_a_hook_gives_one_part_at_a_time_until_the_transcript_shows_them(vendor, record):
    link(vendor)
    handoff("hook", "install", "--vendor", vendor)
    assert fire(vendor) is None
    parts = prepare("b", "--max-bytes", 9000)
    assert fire(vendor, hookEventName="session_start") is None
    assert vendor != "claude" or fire(vendor, transcript_path=os.path.abspath("a.jsonl")) is None
    assert [fire(vendor) for _ in parts] == parts
    (pending,) = (
        h["pending"]
        for h in handoff("status", env={**os.environ, "TAILSEAL_NOW": "2999-01-01T00:00:00Z"})[
            "handoffs"
        ]
    )
    assert (
        pending["age_seconds"] > 10**9,
        f"by hook, but the target's transcript shows 0 of {len(parts)}" in pending["reason"],
    ) == (True, True)
    for number in range(len(parts)):
        append("b.jsonl", record(number + 2, fire(vendor)))
    assert (fire(vendor), state()) == (None, (2, True))
    append("b.jsonl", t.DIALECTS[vendor].say(len(parts) + 2, "assistant", "Yes."))
    assert state() == (0, False)


def test_both_profiles_hooks_share_a_settings_file():
    ok(cli("mail", "init"))
    ok(cli("mail", "hooks", "install", "--vendor", "codex"))
    before = Path(".codex/hooks.json").read_bytes()
    assert [
        handoff("hook", action, "--vendor", "codex")["changed"]
        for action in ("install", "uninstall")
    ] == [True, True]
    assert Path(".codex/hooks.json").read_bytes() == before


def test_a_later_launch_supersedes_the_tokens_of_an_earlier_one():
    link("codex", "short")
    prepared = tokens(prepare())
    assert not handoff("launch", "--", "sh", "-c", "cat > first; exit 3", code=1)["delivered"]
    handoff("launch", "--", "cp", "{}", "second")
    assert tokens([Path("first").read_text()]) == prepared
    one_line_error(cli("handoff", "ack", *prepared), "superseded", code=31)
    acking = f"{shlex.join(TAILSEAL)} handoff ack $(sed -n 's/^token .*: //p' | tr -d '\\n')"
    assert handoff("launch", "--", "sh", "-c", acking)["delivered"]


def test_each_pair_has_its_own_private_mark_and_a_new_session_starts_afresh():
    git("init", "-q", cwd=".")
    link(text="short")
    handoff("link", "--as", "c", "--vendor", "pi", "c.jsonl")
    for_b, _ = prepare(), prepare("c")
    handoff("ack", *tokens(for_b))
    assert (state(), state("c")) == ((0, False), (2, True))
    assert b".tailseal" not in git("status", "--porcelain", cwd=".")
    assert {stat.S_IMODE(path.stat().st_mode) for path in Path(".tailseal").rglob("*")} == {
        0o600,
        0o700,
    }
    handoff("link", "--as", "b", "--vendor", "claude", "b.jsonl")
    assert state() == (0, False)
    handoff("link", "--as", "b", "--vendor", "claude", "other.jsonl")
    assert b"| short" in unseal(prepare()[0].encode())


def test_a_gap_is_incomplete_until_a_delivery_has_carried_its_notice():
    link(text="short")
    handoff("ack", *tokens(prepare()))
    append("a.jsonl", b'{"type":"user","mess\n')
    for _ in range(2):
        (path,) = handoff("prepare", "--from", "a", "--to", "b", code=42)["parts"]
    assert "line 3 is broken" in Path(path).read_text()
    handoff("ack", *tokens([Path(path).read_text()]))
    handoff("prepare", "--from", "a", "--to", "b", code=40)


def test_link_waits_for_a_transcript_and_status_warns_of_a_newer_one():
    handoff("link", "--vendor", "claude", "--wait", "0.1", code=41)
    threading.Timer(0.3, stand_in.converse, ("claude", "go", "ok")).start()
    path = Path(handoff("link", "--vendor", "claude", "--wait", 60)["path"])
    os.utime(path, (0, 0))
    append(path.with_name("other-project.jsonl"), t.claude(1, "user", "x", cwd="/elsewhere"))
    assert handoff("status")["warnings"] == []
    append(path.with_name("newer.jsonl"), t.claude(1, "user", "x"))
    assert "newer.jsonl" in handoff("status")["warnings"][0]


@pytest.mark.parametrize("is_fork", [False, True])
def test_a_move_to_another_session_loses_nothing_either_way(is_fork):
    link(text="short")
    handoff("hook", "install", "--vendor", "claude", "--as", "b")
    handoff("ack", *tokens(prepare()))
    append("a.jsonl", t.claude(3, "user", "second"))
    prepare()
    Path("next.jsonl").write_bytes(Path("b.jsonl").read_bytes() if is_fork else b"")
    part = fire("claude", transcript_path=os.path.abspath("next.jsonl"))
    append("next.jsonl", t.claude_attachment(7, type="hook_additional_context", content=[part]))
    append("next.jsonl", t.claude(8, "assistant", "Yes."))
    assert state() == (0 if is_fork else 2, False)
    for move in ([], ["link", "--as", "b", "--vendor", "claude", "third.jsonl"]):
        assert not move or handoff(*move)
        (back,) = handoff("prepare", "--from", "b", "--to", "a")["parts"]
        assert "| earlier" in Path(back).read_text()
