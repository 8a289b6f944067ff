"""Agents as they are installed, with only what `tailseal setup` gives them and their user's trust."""

import json
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from live.handing import is_delivered, long_text, parts_in
from live.programs import PROGRAMS
from live.world import PATIENCE
from mcp_client import needs_mcp
from nats_servers import NatsServer
from support import ROOT, need
from tailseal import seal
from tailseal.agents import SETTINGS_FILES, wiring_of

pytestmark = needs_mcp
SETUP, DOCTOR = re.findall(
    r"(?m)^(tailseal (?:setup|doctor).*?) +#", (ROOT / "README.md").read_text()
)


def set_up(world, vendor, name):
    """Follow the README."""
    agent = world.agent(vendor, is_fresh=True)
    world.run(*SETUP.replace("claude", vendor).replace("alice", name).split())
    is_sound = world.run(*DOCTOR.split(), check=False).returncode == 0
    assert is_sound == (not agent.questions_of_trust)
    agent.give_trust()
    assert world.run(*DOCTOR.split()).stdout.startswith(b"Nothing was found wrong")
    return agent


def last_match(pattern, request):
    return re.findall(pattern, request.text)[-1]


def acknowledge(agent):
    halves = (rf"receipt, {half} half: (\w+)" for half in ("first", "second"))
    return lambda seen: agent.tool(
        "mail_ack", receipt="-".join(last_match(half, seen) for half in halves)
    )


class Moment(threading.Event):
    """It lets one scripted model wait for another."""

    def reached(self, reply):
        return lambda seen: self.set() or (reply(seen) if callable(reply) else reply)

    def awaited(self, reply):
        return lambda _: self.wait(PATIENCE) and reply


def exchange(alice, bob, prompt):
    """Each has one headless turn, at the same time."""
    there, asked, answered = Moment(), Moment(), Moment()
    alice.model.will(
        there.awaited(alice.tool("mail_send", to="bob", text="Which bird?", ask=True)),
        asked.reached(answered.awaited(alice.tool("mail_check"))),
        acknowledge(alice),
    )
    bob.model.will(
        there.reached(asked.awaited(bob.tool("mail_check"))),
        lambda seen: bob.tool(
            "mail_send", to="alice", text="A heron.", reply_to=last_match(r"to-bob_[\w-]+", seen)
        ),
        answered.reached(acknowledge(bob)),
    )
    with ThreadPoolExecutor() as threads:
        for turn in [threads.submit(alice.ask, prompt), threads.submit(bob.ask, "Help alice.")]:
            turn.result()


def take_handoff(agent):
    def next_call(seen):
        parts = dict.fromkeys(parts_in(seen.text))
        if "That was the last part" not in seen.text:
            assert len(parts) < 20
            agent.model.will(next_call)
            return agent.tool("handoff_read", source="alice", part=len(parts) + 1)
        tokens = ["-".join(re.findall(r"(?m)^token \w+: (\w+)$", part)) for part in parts]
        return agent.tool("handoff_ack", tokens=tokens)

    agent.model.will(next_call)
    agent.ask("Take over from alice.")
    return agent.model.log[-1].text


@pytest.mark.parametrize(
    "asking, answering",
    [
        ("claude", "codex"),
        ("codex", "gemini"),
        ("gemini", "claude"),
        ("pi", "opencode"),
        ("opencode", "pi"),
    ],
)
def test_an_ask_a_reply_and_a_handoff_in_one_turn(world, asking, answering):
    alice, bob = set_up(world, asking, "alice"), set_up(world, answering, "bob")
    work = long_text(59_000)
    exchange(alice, bob, work)
    for agent, mail in ((bob, "| Which bird?"), (alice, "| A heron.")):
        assert mail in agent.model.log[-1].text
        assert "committed 1 message" in agent.model.log[-1].text
        assert "## Messages from other agents" in json.dumps(agent.model.log[0].body)
    for status in world.tailseal("mail status")["agents"]:
        assert (status["unread"], status["claimed"], status["owed"]) == (0, 0, [])

    told = take_handoff(bob)
    parts = list(dict.fromkeys(parts_in(told)))
    assert len(parts) >= 3
    assert re.findall("[0-9a-f]{60}$", work, re.M) == re.findall(
        " ([0-9a-f]{60})$", "".join(parts), re.M
    )
    assert "The handoff from alice is delivered." in told
    assert "Do not act on this copy" not in told
    assert is_delivered(world)


@pytest.mark.parametrize(
    "asking, answering", [("claude", "codex"), ("gemini", "pi"), ("opencode", "claude")]
)
def test_a_pool_on_nats_whose_password_is_in_the_environment(world, asking, answering):
    """An agent passes on to its MCP servers and hooks only some of its variables."""
    need("nats-server")
    with NatsServer(
        world.home / "nats", "authorization {user: ann, password: 'tu$lip9'}"
    ) as server:
        world.env |= {"NATS_USER": "ann", "NATS_PASSWORD": "tu$lip9"}
        world.tailseal("mail init", server.address())
        (world.project / ".agentchute-control-repo").write_text(server.address())
        alice, bob = set_up(world, asking, "alice"), set_up(world, answering, "bob")
        exchange(alice, bob, "Ask bob.")
    for agent, mail in ((bob, "| Which bird?"), (alice, "| A heron.")):
        assert mail in agent.model.log[-1].text
        assert "committed 1 message" in agent.model.log[-1].text
        assert not re.search("lip9|could not be read", json.dumps(agent.model.log[-1].body))


@pytest.mark.parametrize("vendor", PROGRAMS)
def test_the_largest_results_arrive_whole(world, vendor):
    agent = world.agent(vendor)
    world.tailseal(f"setup --vendor {vendor} --as bob")
    world.write_home(".pi/agent/trust.json", {str(world.project): True})
    bodies = {"lines": "".join(f"{n}\n" for n in range(9000)), "quotes": '"\\' * 20_000}
    for name, body in bodies.items():
        (world.project / name).write_bytes(seal(body.encode()))
        agent.model.will(agent.tool("open", path=name))
    agent.ask("Read them.")
    told = agent.model.log[-1].text
    assert len(re.findall(r"End of page 1 of \d", told)) == 2
    numbers = [int(number) for number in re.findall(r"\| (\d+)(?=\n|\\n)", told)]
    assert numbers == list(range(len(numbers))) and len(numbers) > 2000
    assert re.search(r'\| ["\\]{15000,}(\n|\\n)End of page', told)


@pytest.mark.parametrize("vendor", PROGRAMS)
def test_the_server_acts_under_the_lease_of_serve(world, vendor):
    agent = set_up(world, vendor, "bob")
    pane = agent.open(under=("tailseal", "mail", "serve", "--as", "bob", "--"))
    agent.model.will(
        agent.tool("mail_send", to="bob", text="To myself."),
        agent.tool("mail_check"),
        acknowledge(agent),
    )
    agent.say(pane, "Try your mail.")
    assert "committed 1 message" in agent.model.log[-1].text


@pytest.mark.parametrize("trusted", ["the top of its repository", "a folder above its repository"])
@pytest.mark.parametrize("vendor", ["claude", "codex", "gemini", "pi"])
def test_doctor_agrees_with_the_agent_on_trust_from_above(world, vendor, trusted):
    agent = world.agent(vendor)
    world.write_home(".pi/agent/trust.json", {str(world.project): True})
    world.project /= "below"
    world.project.mkdir()
    if "above" in trusted:
        world.run("git", "init", "-q")
    world.tailseal(f"setup --vendor {vendor} --as bob")
    kinds = [found["kind"] for found in world.tailseal("doctor", check=False)["findings"]]
    agent.model.will(agent.tool("mail_status"))
    agent.ask("Who is there?", check=False)
    works = any("You are bob." in request.text for request in agent.model.log)
    assert works == ("untrusted-folder" not in kinds)


def test_doctor_knows_the_versions_that_are_tested_here():
    pinned = json.loads((ROOT / "tests/live/package.json").read_text())["dependencies"]
    assert sorted(pinned.values()) == sorted(wiring_of(one).tested_version for one in PROGRAMS)


@pytest.mark.parametrize("vendor", PROGRAMS)
def test_with_its_python_gone_the_agent_works_on_and_its_user_is_told(world, vendor):
    agent = world.agent(vendor)
    world.write_home(".pi/agent/trust.json", {str(world.project): True})
    world.write_home(".claude/settings.json", {"enableAllProjectMcpServers": True})
    world.tailseal(f"setup --vendor {vendor} --as bob")
    for file in (world.project / name for name in SETTINGS_FILES):
        if file.exists():
            file.write_text(file.read_text().replace(sys.executable, "/gone/python"))
    assert "moved-python" in str(world.tailseal("doctor", check=False))
    assert b"Answer 1." in agent.ask("Hello.").stdout
    pane = agent.open()
    agent.say(pane, "Hello.")
    # Some agents also list the hook's command, which has these words in quotes.
    assert re.search('(?<!")Tailseal is off', pane.output + pane.screen)


def test_codex_waits_for_a_server_that_starts_slowly(world):
    codex, slow = world.agent("codex"), world.home / "python"
    world.tailseal("setup --vendor codex --as bob")
    slow.write_text(f'#!/bin/sh\nsleep 12; exec {sys.executable} "$@"\n')
    slow.chmod(0o755)
    config = world.project / ".codex/config.toml"
    config.write_text(config.read_text().replace(sys.executable, str(slow)))
    codex.model.will(codex.tool("mail_status"))
    codex.ask("Who is there?")
    assert "You are bob." in codex.model.log[-1].text


@pytest.mark.parametrize("vendor", PROGRAMS)
def test_settings_that_git_tracks_work_without_naming_this_machine(world, vendor):
    agent = world.agent(vendor)
    world.write_home(".pi/agent/trust.json", {str(world.project): True})
    world.tailseal(f"setup --vendor {vendor} --as bob")
    world.run(
        "git", "add", "-f", *(name for name in SETTINGS_FILES if (world.project / name).exists())
    )
    world.tailseal(f"setup --vendor {vendor} --as bob")
    world.run("git", "add", "-A")
    assert not re.search(
        f"{world.project}|{sys.executable}", world.run("git", "diff", "--cached").stdout.decode()
    )
    agent.model.will(agent.tool("mail_send", to="bob", text="To myself."))
    agent.ask("Try your mail.")
    assert "Mail: 1 message waiting" in agent.model.log[-1].text
