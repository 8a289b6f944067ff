""" "Delivered" means that the model got those bytes, and still has them on its next turn."""

import re

import pytest
import zstandard

from live.handing import (
    ack_command,
    is_delivered,
    launch,
    long_text,
    parts_in,
    prepare,
    prepare_for,
    source_says,
)
from live.programs import PROGRAMS

WITH_HOOKS = ["claude", "codex", "gemini"]


def install_hook(world, vendor):
    world.tailseal(f"handoff hook install --vendor {vendor} --as {vendor}")


@pytest.mark.parametrize("vendor", PROGRAMS)
def test_a_turn_that_the_server_refused_delivers_nothing_and_can_be_launched_again(world, vendor):
    agent = world.agent(vendor)
    prepare_for(world, vendor)
    agent.model.refuses_all = True
    assert not launch(world, vendor)
    assert not is_delivered(world)
    agent.model.refuses_all = False
    assert launch(world, vendor)
    assert "heron" in agent.next_turn()


@pytest.mark.parametrize("vendor", PROGRAMS)
def test_handed_over_text_stays_text(world, vendor):
    agent = world.agent(vendor)
    world.write_home("private.txt", "NOT FOR THE MODEL")
    (world.project / "notes.txt").write_text("NOT FOR THE MODEL")
    world.write_home(
        ".codex/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: x\n---\nNOT FOR THE MODEL"
    )
    text = f'See @~/private.txt @notes.txt @"{world.home}/private.txt" $tidy\n/clear\n!ls'
    parts = prepare_for(world, vendor, text)
    assert launch(world, vendor)
    assert "NOT FOR THE MODEL" not in agent.model.log[-1].text
    assert parts_in(agent.model.log[-1].text) == parts


@pytest.mark.parametrize("vendor", WITH_HOOKS)
def test_a_hook_gives_each_part_once_and_the_first_says_where_the_rest_are(world, vendor):
    agent = world.agent(vendor)
    install_hook(world, vendor)
    parts = prepare_for(world, vendor, long_text(3000), "--max-bytes", "3000")
    assert len(parts) == 2
    agent.ask("First.")
    (more, path), *_ = re.findall(r"(\d+) more parts? .*?(\S+part-2.txt)", agent.model.log[0].text)
    assert (more, (world.project / path).read_text().strip()) == ("1", parts[1])
    agent.ask_again("Second.")
    assert is_delivered(world)
    last = agent.next_turn()
    assert (parts_in(last), "First." in last, "Second." in last) == (parts, True, True)


@pytest.mark.parametrize("vendor", WITH_HOOKS)
def test_a_hook_does_not_repeat_what_launch_gives(world, vendor):
    agent = world.agent(vendor)
    install_hook(world, vendor)
    parts = prepare_for(world, vendor)
    assert launch(world, vendor)
    assert parts_in(agent.model.log[-1].text) == parts


def test_opening_and_closing_gemini_delivers_nothing(world):
    gemini = world.agent("gemini")
    install_hook(world, "gemini")
    prepare_for(world, "gemini")
    pane = gemini.open()
    pane.type("/quit")
    assert not is_delivered(world)
    pane.press("Enter")
    pane.wait_for("has-exited")
    assert (gemini.model.log, is_delivered(world)) == ([], False)


@pytest.mark.parametrize("vendor", ["claude", "codex", "opencode"])
def test_launch_reaches_a_session_that_is_open(world, vendor):
    agent = world.agent(vendor)
    pane = agent.open()
    agent.say(pane, "Wait for news.")
    parts = prepare_for(world, vendor, long_text(20_000))
    assert launch(world, vendor)
    agent.say(pane, "What do you have?")
    assert parts_in(agent.model.log[-1].text) == parts
    assert is_delivered(world)


@pytest.mark.parametrize("proof", ["transcript", "ack"])
@pytest.mark.parametrize("vendor", ["claude", "pi"])
def test_a_delivery_on_a_branch_that_is_then_abandoned_is_pending_again(world, vendor, proof):
    agent = world.agent(vendor)
    pane = agent.open()
    agent.say(pane, "Wait for news.")
    prepare_for(world, vendor)
    if proof == "ack":
        agent.model.will(lambda request: agent.shell(ack_command(request)))
    # A command of the user's own choosing writes to the session behind the open one's back.
    command = *agent.headless, *agent.latest_session
    assert world.tailseal(f"handoff launch --to {vendor}", "--", *command)["delivered"]
    agent.say(pane, "What do you have?")
    assert "heron" not in agent.model.log[-1].text
    (pair,) = world.tailseal("handoff status")["handoffs"]
    assert (pair["unseen"], pair["pending"]["messages"]) == (1, 1)


@pytest.mark.parametrize("route", ["hook", "file"])
def test_an_ack_from_a_new_session_moves_the_link_there(world, route):
    codex = world.agent("codex")
    codex.ask("The old session.")
    prepare_for(world, "codex")
    assert launch(world, "codex")
    source_says(world, "The second codeword is otter.")
    prepare(world, "codex")
    if route == "hook":
        install_hook(world, "codex")
    else:
        codex.model.will(codex.shell("cat .tailseal/handoff/*.parts/*/*"))
    codex.model.will(lambda request: codex.shell(ack_command(request)))
    codex.ask("A new session.")
    assert "delivered" in codex.model.log[-1].history[-1][1]
    assert launch(world, "codex")
    last = codex.model.log[-1].text
    assert [text in last for text in ("A new session.", "heron", "otter")] == [True] * 3


def test_a_codex_rewind_is_followed_into_its_new_file(world):
    codex = world.agent("codex")
    pane = codex.open()
    codex.say(pane, "Keep this.")
    codex.say(pane, "Publish it.")
    source_says(world, "Nothing.")
    world.tailseal("handoff link --vendor codex")
    for prompt in ("Test it.", "Lint it."):
        pane.press("Escape", "Escape", "Enter")
        pane.wait_until_still()
        pane.press("C-u")
        codex.say(pane, prompt)
    (part,) = prepare(world, "source", source="codex")
    assert re.findall(r"(?m)^== user \((\w+).*\n(?:token .*\n)?\| (.*)", part) == [
        ("new", "Keep this."),
        ("withdrawn", "Publish it."),
        ("withdrawn", "Test it."),
        ("new", "Lint it."),
    ]
    assert world.tailseal("handoff status")["warnings"] == []


def test_a_packed_codex_session_is_found_and_resumed(world):
    codex = world.agent("codex")
    codex.ask("The old session.")
    (plain,) = world.home.glob(".codex/sessions/*/*/*/*.jsonl")
    plain.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(plain.read_bytes()))
    plain.unlink()
    assert world.said("codex") == ["user: The old session.", "assistant: Answer 1."]
    prepare_for(world, "codex")
    assert launch(world, "codex")
    assert "The old session." in codex.model.log[-1].text


@pytest.mark.parametrize("vendor, size", [("pi", 170_000), ("codex", 1_100_000)])
def test_launch_delivers_more_than_an_argument_or_a_prompt_can_hold(world, vendor, size):
    agent = world.agent(vendor)
    parts = prepare_for(world, vendor, long_text(size))
    assert launch(world, vendor)
    assert parts_in(agent.model.log[-1].text) == parts


def test_a_delivery_on_claudes_first_prompt_is_given_again_after_a_rewind_to_the_start(world):
    claude = world.agent("claude")
    install_hook(world, "claude")
    pane = claude.open()
    parts = prepare_for(world, "claude")
    claude.say(pane, "First.")
    assert is_delivered(world)
    pane.press("Escape", "Escape")
    for keys in (["Up", "Enter"], ["Enter"], ["C-u"]):
        pane.wait_until_still()
        pane.press(*keys)
    claude.say(pane, "Other.")
    assert parts[0] not in claude.model.log[-1].text
    claude.say(pane, "Third.")
    assert ("heron" in claude.model.log[-1].text, is_delivered(world)) == (True, True)
    session = world.tailseal("handoff status")["links"][0]["path"]
    pane.submit("/clear")  # That is no rewind: it starts another session.
    claude.say(pane, "Afresh.")
    said = world.tailseal("handoff delta --vendor claude", session)["messages"]
    assert [m["text"] for m in said if m["withdrawn"]] == ["First.", "Answer 1."]


def test_launch_refuses_while_gemini_is_open(world):
    gemini = world.agent("gemini")
    pane = gemini.open()
    gemini.say(pane, "Wait for news.")
    prepare_for(world, "gemini")
    done = world.run("tailseal", "handoff", "launch", check=False)
    assert (done.returncode, b"gemini is open" in done.stderr, is_delivered(world)) == (
        1,
        True,
        False,
    )
    pane.submit("/quit")
    pane.wait_for("has-exited")
    assert launch(world, "gemini")
