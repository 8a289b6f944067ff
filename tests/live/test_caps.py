"""The caps that docs/agents.md states: a text of the first size arrives whole, and one of the second not."""

import json
import random
import re
from pathlib import Path

import pytest

from tailseal import seal
from tailseal.agents import vendor_named
from tailseal.agents.hooks import Event
from tailseal.damage import diagnose

HOOKS = {"claude": (10_000, 10_001), "codex": (10_000, 10_001), "gemini": (111_000, None)}
SHELLS = {
    "claude": (30_000, 30_001),
    "codex": (39_000, 41_000),
    "gemini": (39_000, 41_000),
    "pi": (51_200, 51_201),
    "opencode": (51_200, 51_201),
}


def text_of(size):
    digits = random.Random(size).randbytes(size).hex()
    return "\n".join(digits[start : start + 98] for start in range(0, size, 98))[: size - 1] + "."


@pytest.mark.parametrize("vendor", HOOKS)
def test_hook_context(world, vendor):
    agent, hooks = world.agent(vendor), vendor_named(vendor).hooks
    settings, answer = world.project / hooks.settings_file, world.project / "answer.json"
    hook = {"type": "command", "command": f"cat {answer}"}
    settings.parent.mkdir()
    settings.write_text(
        json.dumps({"hooks": {hooks.event_names[Event.PROMPT]: [{"hooks": [hook]}]}})
    )
    for size in filter(None, HOOKS[vendor]):
        answer.write_text(json.dumps(hooks.add_context(Event.PROMPT, text_of(size))))
        agent.ask("Go.")
        assert (text_of(size) in agent.model.log[-1].text) == (size == HOOKS[vendor][0]), size
    assert vendor_named(vendor).cap <= HOOKS[vendor][0]


@pytest.mark.parametrize("vendor", SHELLS)
def test_a_commands_output(world, vendor):
    agent = world.agent(vendor)
    for size in SHELLS[vendor]:
        (world.project / f"{size}.sealed").write_bytes(seal(text_of(size).encode()))
        agent.model.will(agent.shell(f"tailseal open {size}.sealed"))
    agent.ask("Go.")
    results = zip(SHELLS[vendor], agent.model.log[1:], strict=True)
    assert [text_of(size) in request.text for size, request in results] == [True, False]
    assert vendor_named(vendor).cap <= SHELLS[vendor][0]


NAMES = {
    "claude": "Claude Code",
    "codex": "Codex",
    "gemini": "Gemini CLI",
    "pi": "Pi",
    "opencode": "OpenCode",
}


@pytest.mark.parametrize("vendor", NAMES)
def test_a_diagnosis_names_the_agent_that_cut_a_message_and_finds_its_copy(world, vendor):
    agent, message = world.agent(vendor), seal(text_of(60_000).encode())
    (world.project / "twice.sealed").write_bytes(seal(message))
    agent.model.will(agent.shell("tailseal open twice.sealed"))
    agent.ask("Go.")
    received = next(text for _, text in agent.model.log[1].history if "TAILSEAL/1" in text)
    found = diagnose(received.encode())
    assert found.cause in ("tail-lost", "head-lost", "middle-lost")
    assert set(re.findall("the marker of (.*)\\.", "\n".join(found.hints))) == {NAMES[vendor]}
    if vendor == "codex":
        assert found.full_copy is None  # It keeps none of a command's output.
    else:
        assert message.rstrip() in Path(found.full_copy).read_bytes()
