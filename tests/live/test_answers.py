"""Nobody seals anything, and a cut answer is noticed all the same."""

import re
import shlex

import pytest

from live.model_apis import Call, Say
from live.test_setup import set_up
from live.test_verifying_hook import verdicts, with_hook

RING = ["claude", "codex", "gemini", "pi", "opencode"]
LAST_WORDS = "Above all, do not publish."
_STEPS = "".join(f"Step {number}: check the figures again.\n" for number in range(200))
ANSWER = _STEPS[: 4769 - len(LAST_WORDS)] + LAST_WORDS


def open_the_whole(agent):
    def call(seen):
        assert LAST_WORDS not in seen.text
        path = re.search(r"The whole answer is in (\S+\.sealed)", seen.text)
        return agent.tool("open", path=path[1]) if path else Say("I was told nothing.")

    return call


@pytest.mark.parametrize("sending, receiving", list(zip(RING, [*RING[1:], RING[0]], strict=True)))
def test_an_answer_that_a_pipe_cuts_is_noticed_and_read_whole(world, sending, receiving):
    sender, receiver = set_up(world, sending, "alice"), set_up(world, receiving, "bob")
    sender.model.will(Say(ANSWER))
    receiver.model.will(open_the_whole(receiver))
    into = (
        "> cut.txt; cat cut.txt |" if receiving == "claude" else "|"
    )  # It waits for only 3 seconds.
    pipe = f"{shlex.join(sender.headless)} | head -c 4085 {into} {shlex.join(receiver.headless)}"
    world.run("sh", "-c", pipe, input="Write the plan.")
    first, last = receiver.model.log[0].text, receiver.model.log[-1].text
    assert "holds 4,085 of the 4,769 bytes of an answer" in verdicts(first)
    assert sending in verdicts(first)
    assert LAST_WORDS in last
    assert verdicts(last) == verdicts(first)
    assert not any("Tailseal check" in line for line in world.said(receiving))


@pytest.mark.parametrize("vendor", ["pi", "opencode"])
def test_a_plugin_checks_a_tools_result(world, vendor):
    agent = with_hook(world, vendor)
    world.write_home(".pi/agent/trust.json", {str(world.project): True})
    agent.model.will(Say(ANSWER))
    (world.project / "answer.txt").write_bytes(agent.ask("Write the plan.").stdout)
    agent.model.will(
        agent.shell("cat answer.txt"),
        agent.shell("tail -c 1000 answer.txt"),
        agent.shell("seq 1000 | tailseal seal | head -c 3000"),
    )
    agent.ask("Read the plan.")
    whole, piece, cut = (verdicts(request.text).splitlines() for request in agent.model.log[-3:])
    assert (whole, len(piece), len(cut)) == ([], 1, 2)
    assert "bytes of an answer that a session of" in piece[0]
    assert "truncated (tail-lost)" in cut[1]


@pytest.mark.parametrize("vendor", ["claude", "opencode"])
def test_a_parent_hears_that_a_limit_stopped_its_subagent(world, vendor):
    agent = with_hook(world, vendor)
    task = {"description": "Audit.", "prompt": "Audit the backups."}
    start = Say("The backup job deletes the live table. The next", is_stopped=True)
    if vendor == "claude":
        call = Call(
            "Agent", task | {"subagent_type": "general-purpose", "run_in_background": False}
        )
        agent.model.will(call, start, Say(" thing is minor."))
    else:
        agent.model.will(Call("task", task | {"subagent_type": "general"}), start)
    agent.ask("Have the backups audited.")
    said = verdicts(agent.model.log[-1].text)
    assert "the output limit stopped a subagent" in said
    with open(re.search(r"is in (\S+\.sealed)", said)[1]) as kept:
        assert "deletes the live table" in kept.read()
