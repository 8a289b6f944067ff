"""For each agent: a handoff of several parts in and out, and an exchange of mail."""

import re

import pytest

from live.handing import is_delivered, launch, long_text, parts_in, prepare
from live.model_apis import Say
from live.programs import PROGRAMS

VENDORS = list(PROGRAMS)


@pytest.mark.parametrize(
    "source, target", list(zip(VENDORS, VENDORS[1:] + VENDORS[:1], strict=True))
)
def test_a_handoff_of_several_parts(world, source, target):
    first, second, answer = world.agent(source), world.agent(target), long_text(40_000)
    first.model.will(Say(answer))
    first.ask("Fix the build.")
    second.ask("Wait for news.")
    assert world.said(source) == ["user: Fix the build.", f"assistant: {answer}"]
    world.tailseal(f"handoff link --vendor {target}")
    parts = prepare(world, target, source=source)
    assert len(parts) > 1

    assert launch(world, target, source)
    assert parts_in(second.next_turn()) == parts
    assert is_delivered(world)
    assert world.said(target) == [
        "user: Wait for news.",
        "assistant: Answer 1.",
        "assistant: Answer 2.",
        "user: What do you have?",
        "assistant: Answer 3.",
    ]


@pytest.mark.parametrize("vendor", VENDORS)
def test_an_exchange_of_mail(world, vendor):
    agent = world.agent(vendor)
    for line in ("init", "register --as alice", "register --as bob"):
        world.tailseal(f"mail {line}")
    has_hooks = vendor in ("claude", "codex", "gemini")
    if has_hooks:
        world.tailseal(f"mail hooks install --vendor {vendor} --as bob")
    asked = world.tailseal("mail send --as alice --to bob --ask", input="Is it green?")["ref"]

    def reply(request):
        (reference,) = re.findall(r"(?m)^ref: (\S+)", request.text)
        return agent.shell(
            f"tailseal mail send --as bob --to alice --reply-to {reference} reply.txt"
        )

    def acknowledge(request):
        halves = re.findall(r"receipt, \w+ half: (\w+)", request.text)
        return agent.shell(f"tailseal mail ack --as bob {'-'.join(halves)}")

    (world.project / "reply.txt").write_text("Yes.")
    agent.model.will(agent.shell("tailseal mail check --as bob"), reply, acknowledge)
    agent.ask("Go on." if has_hooks else "Check your mail.")

    assert ("1 message waiting" in agent.model.log[0].text) == has_hooks
    assert "| Is it green?" in agent.model.log[1].text
    (answer,) = world.tailseal("mail check --as alice")["messages"]
    assert (answer["verdict"], answer["body"], answer["in_reply_to"]) == ("intact", "Yes.", asked)
    assert world.tailseal("mail check --as bob")["messages"] == []
