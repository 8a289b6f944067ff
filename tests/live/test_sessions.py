"""Real agents in terminals, with only `setup` done and no `serve`."""

import json
import os
import re
import signal
import time

import pytest

from live.model_apis import Call, Say
from live.programs import PROGRAMS
from live.test_setup import acknowledge, last_match, set_up
from mcp_client import needs_mcp
from support import git
from tailseal._support.process_table import pid_in
from tailseal.agents.tools import CUE
from tailseal.sessions.register import Register

pytestmark = needs_mcp


def sessions(world):
    agents = world.tailseal("mail status")["agents"]
    return {one["id"]: one["session"] for one in agents if "session" in one}


def wait_until_idle(world, pane, *ids, can_be_woken=True):
    def is_ready(session):
        return session.get("state") == "idle" and not (
            can_be_woken and session["not_woken_because"]
        )

    pane.wait_until(lambda: all(is_ready(sessions(world).get(one, {})) for one in ids))


def send(world, to, text="STOP. Do not deploy."):
    world.tailseal("mail register --as carol")
    return world.tailseal(f"mail send --as carol --to {to}", input=text)["warning"]


def trusted(world, vendor):
    agent = world.agent(vendor)
    world.write_home(".pi/agent/trust.json", {str(world.project): True})
    world.write_home(
        ".claude/settings.json",
        {"enableAllProjectMcpServers": True, "permissions": {"allow": ["Bash"]}},
    )
    world.tailseal(f"setup --vendor {vendor} --as bob")
    return agent


def answering_mail(agent):
    """Be a model that does as it is told: it asks, reads its mail, answers and acknowledges.

    Several sessions share the model, so each step follows from what that session has seen.
    """

    def step(seen):
        agent.model.will(step)
        signs = r"Ask [\w-]+ about \w+|mail waits|Mail: \d|reply required|\| Yes|Sent to|committed \d|No mail"
        last = (re.findall(signs, seen.text) or [""])[-1]
        if last.startswith("Ask"):
            _, to, _, topic = last.split()
            return agent.tool("mail_send", to=to, text=f"Keep the {topic}?", ask=True)
        if last.startswith(("mail waits", "Mail")):
            return agent.tool("mail_check")
        if last == "reply required":
            ref, topic = last_match(r"ref: (\S+)", seen), last_match(r"\| Keep the (\w+)", seen)
            base = re.search("from-([a-z]+)", ref)[1]  # As a careless model would.
            return agent.tool("mail_send", to=base, text=f"Yes, keep the {topic}.", reply_to=ref)
        if seen.text.rfind("second half") > seen.text.rfind("committed "):
            return acknowledge(agent)(seen)
        return Say("Done.")

    agent.model.will(step, step, step)


def test_three_terminals_in_two_worktrees_ask_and_answer_each_other_while_idle(world):
    main, side = world.project, world.project.parent / "side"
    git("commit", "-q", "--allow-empty", "-m", "one", cwd=main)
    git("worktree", "add", "-q", side, cwd=main)
    claude, codex = set_up(world, "claude", "alice"), set_up(world, "codex", "bob")
    first = claude.open()
    wait_until_idle(world, first, "alice")
    world.project = side
    second = claude.open()
    third = codex.open()
    wait_until_idle(world, third, "alice", "alice-2", "bob")
    assert {agent: (one["vendor"], one["folder"]) for agent, one in sessions(world).items()} == {
        "alice": ("claude", str(main)),
        "alice-2": ("claude", str(side)),
        "bob": ("codex", str(side)),
    }
    assert world.tailseal("doctor")["findings"] == []

    for agent in (claude, codex):
        answering_mail(agent)
    asks = [
        (second, claude, "bob", "table"),
        (third, codex, "alice", "index"),
        (first, claude, "alice-2", "view"),
    ]
    for pane, agent, to, topic in asks:
        pane.submit(f"Ask {to} about {topic}")
        reply = f"| Yes, keep the {topic}."
        pane.wait_until(lambda: any(reply in one.text for one in agent.model.log))  # noqa: B023
        pane.wait_until(
            lambda: (
                not any(
                    one["unread"] or one["claimed"] or one["owed"]
                    for one in world.tailseal("mail status")["agents"]
                )
            )
        )
        wait_until_idle(world, pane, "alice", "alice-2", "bob")
        for seen in (*claude.model.log, *codex.model.log):
            assert reply not in seen.text or f"Ask {to} about {topic}" in seen.text
            assert "will not see this" not in seen.text


@pytest.mark.parametrize("vendor", PROGRAMS)
def test_mail_is_heard_at_the_next_tool_call_and_wakes_an_idle_agent_or_the_sender_is_told(
    world, vendor
):
    agent = trusted(world, vendor)
    pane = agent.open()
    agent.model.will(
        lambda _: (send(world, "bob"), agent.tool("mail_status"))[1],
        agent.tool("mail_status"),
        agent.shell("tailseal mail check"),
        acknowledge(agent),
    )
    agent.say(pane, "Deploy.")
    assert [seen.text.count("Mail: 1 message waiting") for seen in agent.model.log[:3]] == [0, 1, 1]
    assert "committed 1 message" in agent.model.log[-1].text

    wait_until_idle(world, pane, "bob", can_be_woken=False)
    requests, warning = len(agent.model.log), send(world, "bob", "The secret.")
    if vendor == "gemini":
        assert "will not see this before its next prompt" in warning
        return
    assert warning is None
    woken = pane.wait_until(lambda: agent.model.log[requests:])[0].text
    assert (CUE in woken, "The secret." in woken) == (True, False)


@pytest.mark.parametrize("vendor", PROGRAMS)
def test_a_headless_run_prints_its_answer_though_mail_waits(world, vendor):
    agent = trusted(world, vendor)
    world.tailseal("mail register --as bob")
    send(world, "bob")
    assert agent.ask("Hello.").stdout.strip() == b"Answer 1."
    assert len(agent.model.log) == 1


@pytest.mark.parametrize("vendor", ["claude", "codex", "gemini"])
def test_an_interactive_run_is_kept_going_once(world, vendor):
    agent = trusted(world, vendor)
    pane = agent.open()
    agent.model.will(lambda _: (send(world, "bob"), Say("First."))[1])
    pane.submit("Hello.")
    agent.wait_for_answer(pane, 2)
    assert (
        "Mail: 1 message waiting" in agent.model.log[1].text,
        CUE in agent.model.log[1].text,
    ) == (True, False)


@pytest.mark.parametrize("vendor", ["claude", "codex"])
def test_a_terminal_that_is_closed_frees_its_id_and_a_resumed_session_has_its_own(world, vendor):
    agent = trusted(world, vendor)
    first = agent.open()
    agent.say(first, "I am the first.")
    second = agent.open()
    agent.say(second, "I am the second.")
    wait_until_idle(world, second, "bob", "bob-2")
    for pane, name in ((first, "bob"), (second, "bob-2")):
        pane.submit("/exit")
        pane.wait_for("has-exited")
        assert sessions(world)[name]["state"] == "ended"
    resumed = agent.open(*(("--continue",) if vendor == "claude" else ("resume", "--last")))
    agent.model.will(agent.tool("mail_status"), agent.shell("tailseal mail register"))
    agent.say(resumed, "Who are you?")
    assert re.search(
        "(?s)I am the second.*You are bob-2.*bob-2 is reachable as of", agent.model.log[-1].text
    )


def test_claude_keeps_its_id_after_clear_and_takes_over_from_the_session_before(world):
    claude = trusted(world, "claude")
    pane = claude.open()
    claude.say(pane, "The bird is a heron.")
    pane.submit("/clear")
    pane.wait_until_still()
    claude.model.will(claude.tool("handoff_read", source="bob"))
    claude.say(pane, "Take over.")
    assert "| The bird is a heron." in claude.model.log[-1].text
    wait_until_idle(world, pane, "bob")
    assert (list(sessions(world)), send(world, "bob")) == (["bob"], None)


def test_claude_is_not_woken_if_its_user_refuses_such_messages(world):
    claude = trusted(world, "claude")
    (world.project / ".claude/settings.local.json").write_text(
        json.dumps({"crossSessionInbound": "refuse"})
    )
    pane = claude.open()
    wait_until_idle(world, pane, "bob", can_be_woken=False)
    assert "will not see this before its next prompt" in send(world, "bob")


@pytest.mark.parametrize("vendor", ["claude", "codex"])
def test_after_an_interrupt_claude_is_woken_and_the_sender_to_codex_is_told(world, vendor):
    agent = trusted(world, vendor)
    pane = agent.open()
    agent.model.will(lambda _: time.sleep(6) or Say("Too late."))
    pane.submit("Think.")
    pane.wait_until(lambda: agent.model.log)
    pane.press("Escape")
    wait_until_idle(world, pane, "bob", can_be_woken=False)
    if vendor == "codex":  # It holds its queue until the next prompt.
        assert "will not see this before its next prompt" in send(world, "bob")
    else:
        assert send(world, "bob") is None
        pane.wait_until(lambda: CUE in agent.model.log[-1].text)


def test_codex_is_woken_after_a_turn_that_an_error_ended(world):
    codex = trusted(world, "codex")
    pane = codex.open()
    codex.model.refuses_all = True
    pane.submit("Hello.")
    pane.wait_for("mock refuses")
    codex.model.refuses_all = False
    wait_until_idle(world, pane, "bob")
    assert send(world, "bob") is None


@pytest.mark.parametrize("terminals", [1, 2])
def test_a_thread_that_codexs_terminal_has_left_is_not_woken(world, terminals):
    codex = trusted(world, "codex")
    for _ in range(terminals):
        codex.say(pane := codex.open(), "Hello.")
    pane.submit("/new")
    pane.wait_for("Where should")
    pane.press("Enter")
    agent = ("bob", "bob-2")[terminals - 1]
    pane.wait_until(lambda: sessions(world)[agent]["not_woken_because"])
    assert "gone on to a new session" in send(world, agent)
    assert len(codex.model.log) == terminals


def test_a_session_outlives_its_server_and_the_first_of_its_two_terminals(world):
    claude = trusted(world, "claude")
    first = claude.open()
    claude.say(first, "Hello.")
    wait_until_idle(world, first, "bob")
    (session,) = Register(str(world.project)).read()
    os.kill(pid_in(session.servers[0]), signal.SIGKILL)
    first.wait_until(lambda: sessions(world)["bob"]["not_woken_because"])
    assert sessions(world)["bob"]["state"] == "idle"
    second = claude.open("--continue")
    claude.say(second, "Again.")
    first.submit("/exit")
    first.wait_for("has-exited")
    wait_until_idle(world, second, "bob")
    assert send(world, "bob") is None


SUBAGENTS = {
    "claude": Call(
        "Agent",
        {"description": "Help", "prompt": "Read the mail.", "subagent_type": "general-purpose"},
    ),
    "codex": Call(
        "collaboration.spawn_agent",
        {"task_name": "help", "message": "Read the mail.", "fork_turns": "none"},
    ),
    "opencode": Call(
        "task", {"description": "Help", "prompt": "Read the mail.", "subagent_type": "general"}
    ),
}


@pytest.mark.parametrize("vendor", SUBAGENTS)
def test_a_subagent_takes_none_of_its_parents_mail(world, vendor):
    agent, refusal = trusted(world, vendor), "a subagent neither reads"
    world.tailseal("mail register --as bob")
    send(world, "bob")
    calls = [agent.tool("mail_check"), agent.shell("tailseal mail check")]

    def step(seen):
        agent.model.will(step)
        if "Delegate it." not in seen.text:
            return calls.pop(0) if calls else Say("Refused.")
        if len(agent.model.log) == 1:
            return SUBAGENTS[vendor]
        deadline = time.monotonic() + 30
        while agent.model.log[-1].text.count(refusal) < 2 and time.monotonic() < deadline:
            time.sleep(0.1)
        return Say("Done.")

    agent.model.will(step, step)
    agent.ask("Delegate it.")
    assert max(seen.text.count(refusal) for seen in agent.model.log) == 2
    assert [(one["id"], one["unread"]) for one in world.tailseal("mail status")["agents"]] == [
        ("bob", 1),
        ("carol", 0),
    ]


@pytest.mark.parametrize("vendor", PROGRAMS)
def test_serve_wins_over_the_settings(world, vendor):
    agent = trusted(world, vendor)
    pane = agent.open(under=("tailseal", "mail", "serve", "--as", "carol", "--cue", "none", "--"))
    agent.model.will(
        agent.tool("mail_status"), agent.tool("mail_send", to="carol", text="To myself.")
    )
    agent.say(pane, "Say who you are.")
    assert re.search("(?s)You are carol.*Sent to carol", agent.model.log[-1].text)
    assert list(sessions(world)) == ["carol"]


def test_claudes_own_worktree_has_its_own_files(world):
    claude = trusted(world, "claude")
    git("commit", "-q", "--allow-empty", "-m", "one", cwd=world.project)
    claude.model.will(
        claude.tool("seal", text="Hello.", output="note.sealed"), claude.tool("mail_status")
    )
    claude.ask("Seal it.", "--worktree", "topic")
    assert [
        str(path.relative_to(world.project)) for path in world.project.rglob("note.sealed")
    ] == [".claude/worktrees/topic/note.sealed"]
    assert "on the branch worktree-topic" in claude.model.log[-1].text
