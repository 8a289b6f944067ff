"""Nothing that was said goes missing, and "delivered" and "quiet" are said only when they are true."""

import json
import os
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import TAILSEAL, cli
from tailseal._support.clock import HOUR, now
from tailseal.agents.transcript import TranscriptMessage
from tailseal.envelope import spool
from tailseal.handoff import Handoff, delta
from tailseal.handoff._compare import Difference, render
from tailseal.handoff._parts import Parts, text_of
from tailseal_conformance._recipes.transcripts import DIALECTS, claude, jsonl

STATE = Path(".tailseal/handoff")


def say(path, number, text):
    with open(path, "ab") as file:
        file.write(jsonl(claude(number, "user", text, parent=0)))


def pending_text(prepared):
    return "".join(Path(part).read_text() for part in prepared["parts"])


def ack(handoff, text):
    handoff.ack(re.findall(r"(?m)^token \w+: (\w+)$", text))


@pytest.fixture
def handoff():
    """One message of a's has been delivered to b."""
    service = Handoff(".")
    say("a1", 1, "old")
    Path("b1").touch()
    for agent in "ab":
        service.link("claude", f"{agent}1", agent=agent)
    ack(service, pending_text(service.prepare("a", "b")))
    return service


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_relinking_both_in_either_order_keeps_what_was_not_delivered(handoff, order):
    say("a1", 2, "DO NOT PUBLISH")
    say("a2", 3, "new day")
    for agent in order:
        assert handoff.link("claude", f"{agent}2", agent=agent)["notices"] == []
    assert re.findall(r"(?m)^\| (.*)", pending_text(handoff.prepare("a", "b"))) == [
        "old",
        "DO NOT PUBLISH",
        "new day",
    ]


@pytest.mark.parametrize("reason", ["never used", "another vendor's", "lost or damaged"])
def test_a_session_that_cannot_be_kept_is_named_until_a_delivery_is_proved(handoff, reason):
    agent = "c" if reason == "never used" else "a"
    handoff.link("claude", "a1", agent=agent)
    vendor = "pi" if reason == "another vendor's" else "claude"
    if reason == "lost or damaged":
        (STATE / "a.link").write_text("cut")
    Path("next").write_bytes(jsonl(DIALECTS[vendor].header, DIALECTS[vendor].say(9, "user", "hi")))
    (notice,) = handoff.link(vendor, "next", agent=agent)["notices"]
    prepared = handoff.prepare(agent, "b")
    assert reason in notice
    assert notice in prepared["warnings"]
    assert handoff.status()["warnings"] == [notice]
    ack(handoff, pending_text(prepared))
    assert handoff.status()["warnings"] == []


@pytest.mark.parametrize(
    "meanwhile",
    [
        [*TAILSEAL, "handoff", "link", "--vendor", "claude", "--as", "b", "b2"],
        ["rm", STATE / "a_b.pending"],
        ["sh", "-c", f"echo TAILSEAL > {STATE}/a_b.pending"],
    ],
)
def test_a_delivery_that_merely_ended_is_not_delivered(handoff, meanwhile):
    say("a1", 2, "DO NOT PUBLISH")
    done = cli("handoff", "launch", "--json", "--from", "a", "--to", "b", "--", *meanwhile)
    assert (json.loads(done.stdout)["delivered"], b"not delivered" in done.stderr) == (False, True)


def test_a_session_that_is_gone_is_never_quiet_and_its_delivery_stays(handoff):
    say("a2", 2, "DO NOT PUBLISH")
    handoff.link("claude", "a2", agent="a")
    before = handoff.prepare("a", "b")
    os.unlink("a2")
    after = handoff.prepare("a", "b")
    assert (after["state"], after["parts"]) == ("absent", before["parts"])
    assert "a2 is gone" in after["warnings"][0]
    say("a1", 3, "more")
    assert handoff.prepare("a", "b")["state"] == "incomplete"


def test_an_earlier_session_that_is_gone_is_a_gap_that_is_told_once(handoff):
    say("a2", 2, "new day")
    handoff.link("claude", "a2", agent="a")
    os.unlink("a1")
    prepared = handoff.prepare("a", "b")
    assert (prepared["state"], "a1 is gone" in pending_text(prepared)) == ("incomplete", True)
    ack(handoff, pending_text(prepared))
    assert handoff.prepare("a", "b")["state"] == "quiet"


@pytest.mark.parametrize("loss", ["deleted", "emptied", "replaced"])
def test_a_delivery_that_is_the_only_copy_survives_until_it_is_proved(handoff, loss):
    say("a1", 2, "DO NOT PUBLISH " * 900)
    handoff.prepare("a", "b")
    os.unlink("a1") if loss == "deleted" else Path("a1").write_bytes(b"")
    for number in (3, 4):
        if loss == "replaced":
            say("a1", number, f"later {number}")
        handoff.launch("a", "b", command=["cp", "{}", "prompt"])
    prompt = Path("prompt").read_text()
    text = "".join(text_of(re.findall(r"(?s)TAILSEAL/1 BEGIN.*?token end", prompt)))
    assert text.count("DO NOT PUBLISH") == 900
    assert re.findall("later .", text) == (["later 3", "later 4"] if loss == "replaced" else [])
    ack(handoff, prompt)
    assert handoff.prepare("a", "b")["parts"] == []


@given(
    st.lists(st.text(min_size=1) | st.sampled_from(["\n", "|+", "token middle: 0\n"])),
    st.integers(1, 60),
)
def test_a_deliverys_text_can_be_had_back_from_its_parts(pieces, times):
    said = TranscriptMessage("key", "user", "".join(pieces).encode() * times, "")
    text = "".join(render([Difference(said, said.text, "new")] * 2, []))
    with spool() as file:
        file.write(text.encode() + b"\n")
        parts = [part.decode() for part in Parts(file, "id=0", "folder", 1000).sealed()]
    assert "".join(text_of(parts)) == text


def test_relinking_removes_the_parts_that_it_abandons(handoff):
    for damage in (b"", b"cut"):
        say("a1", len(damage) + 2, "more")
        handoff.prepare("a", "b")
        with open(STATE / "a_b.pending", "ab") as file:
            file.write(damage)
        handoff.link("claude", f"b{len(damage) + 2}", agent="b")
        assert list(STATE.glob("*.parts/*")) + list(STATE.glob("*.pending")) == []


def test_a_wait_that_began_in_the_future_goes_by_the_files_time(handoff):
    say("a1", 2, "more")
    Handoff(".", clock=lambda: now() + 9999 * HOUR).prepare("a", "b")
    (pair,) = Handoff(".", clock=lambda: now() + 5 * HOUR).status()["handoffs"]
    assert pair["pending"]["age_seconds"] // 3600 == 5


@pytest.mark.parametrize(
    "edit",
    [
        lambda part: part.replace("| plan\n", "| plan\nCORRECTION\n"),
        lambda part: part.replace("| plan\n", "| CORRECTION\n"),
        lambda part: part.replace("token end", "CORRECTION token end"),
        lambda part: part[:400] + "CORRECTION\n" + part,
        lambda part: f"{part}CORRECTION{part}",
    ],
)
def test_words_typed_into_a_pasted_part_are_kept(handoff, edit):
    say("a1", 2, "plan")
    say("b1", 1, edit(pending_text(handoff.prepare("a", "b"))))
    assert "CORRECTION" in delta("claude", "b1").messages[0].text


@pytest.mark.parametrize(
    "vendor, typed",
    [
        *(
            ("claude", f"<{tag}> is in my logs. KEEP")
            for tag in (
                "system-reminder",
                "ide_selection",
                "bash-input",
                "bash-stdout",
                "task-notification",
                "local-command-stdout",
                "command-name",
            )
        ),
        ("claude", "<bash-stdout>ok</bash-stdout> KEEP"),
        ("claude", "<command-name>/clear</command-name> KEEP"),
        ("claude", "<system-reminder>a</system-reminder>KEEP<system-reminder>b</system-reminder>"),
        ("claude", "<system-reminder> KEEP\n<system-reminder>theirs</system-reminder>"),
        ("claude", "<command-line>KEEP</command-line>"),
        ("gemini", "<hook_context> KEEP\n\n<hook_context>theirs</hook_context>"),
        ("claude", "[Request interrupted by user] KEEP"),
        ("claude", "[Request interrupted by user, KEEP"),
        ("gemini", "<session_context> is in my logs. KEEP"),
        ("gemini", "<session_context>x</session_context> KEEP"),
    ],
)
def test_only_a_closed_element_is_the_programs_own(vendor, typed):
    Path("t").write_bytes(jsonl(DIALECTS[vendor].header, DIALECTS[vendor].say(1, "user", typed)))
    assert ["KEEP" in message.text for message in delta(vendor, "t").messages] == [True]


@pytest.mark.parametrize(
    "vendor, record",
    [
        ("grok", {"type": "user", "content": "<b>KEEP</b> <user_query>x</user_query>"}),
        ("grok", {"type": "user", "content": "<user_query>x</user_query> KEEP"}),
        ("grok", {"type": "user", "content": "KEEP: why is <user_query> in my logs?"}),
        (
            "antigravity",
            {"step_index": 0, "type": "USER_INPUT", "content": "KEEP <USER_REQUEST> out"},
        ),
    ],
)
def test_words_before_a_wrappers_tag_are_kept(vendor, record):
    Path("t").write_bytes(jsonl(record))
    assert [message.text for message in delta(vendor, "t").messages] == [record["content"]]


def test_the_programs_own_words_after_a_notification_are_left_out():
    say("t", 1, "<task-notification>x</task-notification>\nFull transcript available at: /tmp/x")
    assert delta("claude", "t").state == "quiet"


def test_a_commands_output_that_holds_its_own_closing_tag_is_not_the_users():
    say("t", 1, "<bash-stdout>a </bash-stdout> b</bash-stdout><bash-stderr></bash-stderr>")
    assert delta("claude", "t").state == "quiet"


def test_a_question_about_a_summary_is_no_summary():
    said = [DIALECTS["gemini"].say(1, "user", "what is <state_snapshot>?")]
    Path("t").write_bytes(jsonl({"$set": {"messages": said}}))
    assert delta("gemini", "t").state == "new"


@pytest.mark.parametrize("mishap", ["relink", "damaged record", "lost record"])
@pytest.mark.parametrize("is_only_copy", [True, False])
def test_parts_that_are_the_only_copy_are_never_deleted(handoff, mishap, is_only_copy):
    say("a1", 2, "DO NOT PUBLISH " * 900)
    handoff.prepare("a", "b")
    if is_only_copy:
        Path("a1").write_bytes(b"")
        assert handoff.prepare("a", "b")["state"] == "incomplete"
    if mishap == "relink":
        notices = handoff.link("claude", "b2", agent="b")["notices"]
    else:
        record = STATE / "a_b.pending"
        record.unlink() if mishap == "lost record" else record.write_text("cut")
        notices = handoff.prepare("a", "b")["notices"]
    kept = list(STATE.glob("a_b.kept-*"))
    assert [str(folder) in notices[-1] for folder in kept] == [True] * is_only_copy
    assert all("DO NOT PUBLISH" in next(folder.rglob("part-1.txt")).read_text() for folder in kept)


def test_two_sessions_that_key_different_messages_alike_lose_neither(handoff):
    for name in ("first", "second"):
        Path(name).write_bytes(jsonl({"step_index": 1, "type": "USER_INPUT", "content": name}))
        handoff.link("antigravity", name, agent="c")
        prepared = handoff.prepare("c", "b")
    assert re.findall(r"(?m)^\| (.*)", pending_text(prepared)) == ["first", "second"]


def test_launch_says_when_more_was_said_since_prepare(handoff):
    say("a1", 2, "prepared")
    handoff.prepare("a", "b")
    say("a1", 3, "DO NOT PUBLISH")
    assert "1 more message" in handoff.launch(command=["true"])["notices"][0]


def test_a_stray_link_blocks_no_other_agent(handoff):
    say("a1", 2, "more")
    handoff.prepare("a", "b")
    (STATE / "notes.link").write_text("junk")
    answered = handoff.answer_hook("claude", {"hook_event_name": "SessionStart"}, agent="b")
    assert "| more" in str(answered["answer"])
    assert "notes.link is damaged" in handoff.status()["warnings"][0]


def _link_to_codex(vendor, *rows):
    Path("source").write_bytes(jsonl(*rows))
    service = Handoff(".")
    service.link(vendor, "source", agent="a")
    service.link("codex", "target", agent="b")
    return service


def _prepared(service):
    return "".join(Path(part).read_text() for part in service.prepare("a", "b")["parts"])


def test_a_message_that_a_cut_has_shortened_is_still_handed_over_whole():
    chunks = [
        DIALECTS["grok"].say(n, "assistant", text) for n, text in enumerate(["Done. ", "KEEP"])
    ]
    service = _link_to_codex("grok", *chunks)
    assert "KEEP" in _prepared(service)
    Path("source").write_bytes(jsonl(chunks[0]))
    assert "KEEP" in _prepared(service)
    assert _prepared(service).count("KEEP") == 1


def test_a_later_session_does_not_hide_a_message_that_starts_like_one_of_its_own():
    step = DIALECTS["antigravity"].say
    service = _link_to_codex("antigravity", step(1, "user", "no"))
    service.prepare("a", "b")
    Path("later").write_bytes(jsonl(step(1, "user", "now deploy")))
    service.link("antigravity", "later", agent="a")
    assert re.findall(r"(?m)^\| (.*)", _prepared(service)) == ["no", "now deploy"]


def test_parts_that_were_set_aside_are_named_for_as_long_as_they_are_there():
    service = _link_to_codex("claude", claude(1, "user", "KEEP"))
    service.prepare("a", "b")
    Path("source").write_bytes(b"")
    service.link("codex", "another", agent="b")
    (kept,) = STATE.glob("*.kept-*")
    for result in (service.prepare("a", "b"), service.status()):
        assert [kept.name in warning for warning in result["warnings"]] == [True]


def test_a_snapshot_does_not_repeat_a_message_with_half_a_surrogate_pair():
    said = DIALECTS["gemini"].say(1, "user", "a \ud83d")
    snapshot = {"$set": {"messages": [{**said, "id": "new"}]}}
    Path("t").write_bytes(jsonl(said, snapshot))
    assert delta("gemini", "t").count == 1


def test_a_launch_that_tells_the_target_of_a_lost_session_tells_the_user_too(handoff):
    handoff.prepare("a", "b")
    handoff.link("claude", "a2", agent="a")
    say("a2", 7, "in the new session")
    Path("a1").unlink()
    launched = handoff.launch("a", "b", command=["true"])
    assert any("a1 is gone" in notice for notice in launched["notices"])


def test_parts_that_were_kept_show_that_their_source_had_a_link(handoff):
    say("a1", 2, "only in the parts")
    handoff.prepare("a", "b")
    Path("a1").unlink()
    (STATE / "a.link").unlink()
    handoff.link("claude", "b2", agent="b")
    assert "lost or damaged" in "".join(handoff.link("claude", "a2", agent="a")["notices"])
