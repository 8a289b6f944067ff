"""Wrong values and wrong kinds of file give one clear line or are passed over: no traceback, no hang."""

import json
import os
from contextlib import suppress
from pathlib import Path

import pytest

import stand_in
from spoil import WRONG_KINDS, fresh_copy, replace_with, with_one_wrong_value
from tailseal import TailsealError, seal, unseal
from tailseal.agents import vendor_named
from tailseal.handoff import Handoff, delta
from tailseal_conformance._recipes.transcripts import DIALECTS, claude, jsonl

HOOK = {"hook_event_name": "SessionStart"}


@pytest.fixture
def original():
    """A project with a file of every kind."""
    os.mkdir("original")
    handoff = Handoff("original")
    for number, agent in enumerate("ab", 1):
        Path("original", agent).write_bytes(jsonl(claude(number, "user", "hello")))
        handoff.link("claude", f"original/{agent}", agent=agent)
    (part,) = handoff.prepare("a", "b")["parts"]
    handoff.ack(
        line.split()[-1] for line in Path(part).read_text().splitlines() if line.startswith("token")
    )
    Path("original/a2").write_bytes(jsonl(claude(3, "user", "more")))
    handoff.link("claude", "original/a2", agent="a")
    handoff.prepare("a", "b")
    handoff.answer_hook("claude", {**HOOK, "transcript_path": "original/b"})
    return Path("original")


def try_every_operation():
    handoff = Handoff("copy")
    for operation in (
        handoff.status,
        lambda: handoff.answer_hook("claude", HOOK, agent="b"),
        lambda: handoff.ack("0"),
        lambda: handoff.prepare("a", "b"),
        lambda: handoff.launch("a", "b", command=["true"]),
        lambda: handoff.link("claude", "copy/b2", agent="b"),
        lambda: handoff.link("claude", "copy/a3", agent="a"),
    ):
        with suppress(TailsealError, OSError):
            operation()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.link", "b.link", "a_b.mark", "a_b.pending"])
def test_a_wrong_value(original, name):
    sound = json.loads(unseal((original / ".tailseal/handoff" / name).read_bytes()))
    for wrong in with_one_wrong_value(sound):
        fresh_copy(original, "copy")
        Path("copy/.tailseal/handoff", name).write_bytes(seal(json.dumps(wrong).encode()))
        try_every_operation()
        assert {"a", "a2", "b"} <= set(os.listdir("copy"))


@pytest.mark.parametrize("kind", WRONG_KINDS)
@pytest.mark.slow
def test_a_wrong_kind_of_file(original, kind):
    paths = [path.relative_to(original) for path in (original / ".tailseal").rglob("*")]
    assert len(paths) > 8
    for path in paths:
        fresh_copy(original, "copy")
        replace_with(kind, "copy" / path)
        try_every_operation()


def test_a_link_in_place_of_the_parts_is_not_emptied(original):
    os.makedirs("mine/precious")
    replace_with("empty", parts := original / ".tailseal/handoff/a_b.parts")
    parts.unlink()
    parts.symlink_to(Path("mine").absolute())
    assert Handoff(original).prepare("a", "b")["parts"]
    assert os.listdir("mine") == ["precious"]


@pytest.mark.parametrize("vendor", DIALECTS)
@pytest.mark.slow
def test_a_value_of_the_wrong_type_in_a_transcript(vendor):
    dialect = DIALECTS[vendor]
    Path("source").write_bytes(jsonl(claude(1, "user", "hello")))
    handoff = Handoff(".")
    handoff.link("claude", "source", agent="a")
    handoff.link(vendor, "t", agent="b")
    for number, wrong in enumerate(with_one_wrong_value(dialect.say(1, "user", "one"))):
        line = json.dumps(wrong).encode() + b"\n"
        Path("t").write_bytes(jsonl(dialect.header, line, dialect.say(2, "assistant", "two")))
        found = delta(vendor, "t")
        assert "two" in [message.text for message in found.messages], wrong
        found.write_mark("mark")
        assert delta(vendor, "t", "mark").state == "quiet", wrong
        handoff.prepare("a", "b", max_bytes=2000 + number)


@pytest.mark.parametrize("wrong", [None, True, [], {}])
@pytest.mark.parametrize("vendor, field", [("claude", "uuid"), ("gemini", "id"), ("pi", "id")])
def test_two_messages_with_the_same_unusable_id_are_two(vendor, field, wrong):
    dialect = DIALECTS[vendor]
    rows = [{**dialect.say(n, "user", f"said {n}"), field: wrong} for n in (1, 2)]
    Path("t").write_bytes(jsonl(dialect.header, *rows))
    assert [message.text for message in delta(vendor, "t").messages] == ["said 1", "said 2"]


@pytest.mark.parametrize("kind", WRONG_KINDS)
@pytest.mark.parametrize("vendor", DIALECTS)
@pytest.mark.slow
def test_a_wrong_kind_of_file_in_a_vendors_folder(vendor, kind, tmp_path_factory, monkeypatch):
    original, home = tmp_path_factory.mktemp("original"), tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(original))
    stand_in.converse(vendor, "go", "ok")
    assert Handoff(".").link(vendor)["exists"]
    monkeypatch.setenv("HOME", str(home))
    for path in [path.relative_to(original) for path in original.rglob("*") if path.is_file()]:
        fresh_copy(original, home)
        replace_with(kind, home / path)
        Handoff(".").link(vendor)


def test_a_hooks_payload_with_a_wrong_value(original):
    for wrong in with_one_wrong_value({**HOOK, "transcript_path": "original/b"}):
        if isinstance(wrong, dict):
            assert Handoff(original).answer_hook("claude", wrong, agent="b")["notices"] == []


@pytest.mark.parametrize("vendor", ["claude", "codex", "pi"])
def test_sessions_that_cannot_matter_are_never_opened(vendor, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    stand_in.converse(vendor, "go", "ok")
    session = stand_in.session_file(vendor)
    for number in range(20):
        (old := session.with_name(f"rollout-old-{number}.jsonl")).write_bytes(session.read_bytes())
        os.utime(old, (0, 0))
    opened, kind = [], type(vendor_named(vendor))
    belongs_to = kind.belongs_to
    monkeypatch.setattr(kind, "belongs_to", lambda *a: opened.append(a[1]) or belongs_to(*a))
    Path("a").write_bytes(jsonl(claude(1, "user", "hello")))
    handoff = Handoff(".")
    handoff.link("claude", "a", agent="a")
    handoff.link(vendor)
    handoff.prepare("a", vendor)
    handoff.status()
    assert opened == [str(session)]
