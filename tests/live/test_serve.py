"""`serve` tells an agent of its mail, and never answers a dialog or touches a draft."""

import re

import pytest

from live.model_apis import Call, Say
from live.programs import PROGRAMS

WITH_HOOKS = ["claude", "codex", "gemini"]
CUE = "[tailseal] mail waits"


@pytest.fixture(autouse=True)
def pool(world):
    for line in ("init", "register --as alice", "register --as bob"):
        world.tailseal(f"mail {line}")


def served(world, vendor, *arguments, name="bob", hooks=True):
    agent = world.agent(vendor)
    if hooks:
        world.tailseal(f"mail hooks install --vendor {vendor}")
    return agent, agent.open(*arguments, under=("tailseal", "mail", "serve", "--as", name, "--"))


def send(world, to="bob", text="Is it green?"):
    world.tailseal(f"mail send --as alice --to {to}", input=text)


def will_read_its_mail(agent):
    def acknowledge(request):
        halves = re.findall(r"receipt, \w+ half: (\w+)", request.text)
        return agent.shell(f"tailseal mail ack {'-'.join(halves[-2:])}")

    agent.model.will(agent.shell("tailseal mail check"), acknowledge)


def cues(agent):
    return agent.model.log[-1].text.count(CUE) if agent.model.log else 0


def wait_for_heartbeats(world, pane, count):
    """That nothing is typed can only be shown by letting `serve` have its chances to."""
    lease = world.project / ".agentchute/loop/state/bob/serve.claim"
    beats = set()
    pane.wait_until(lambda: beats.add(lease.stat().st_mtime_ns) or len(beats) > count)


@pytest.mark.parametrize("vendor", WITH_HOOKS)
def test_an_idle_agent_is_told_once_and_the_cue_is_not_its_users_speech(world, vendor):
    agent, pane = served(world, vendor)
    agent.say(pane, "Wait for mail.")
    will_read_its_mail(agent)
    send(world)
    agent.wait_for_answer(pane, 4)
    assert (cues(agent), "| Is it green?" in agent.model.log[-1].text) == (1, True)
    assert world.said(vendor) == [
        "user: Wait for mail.",
        "assistant: Answer 1.",
        "assistant: Answer 4.",
    ]


@pytest.mark.parametrize("hooks", [True, False])
@pytest.mark.parametrize("vendor", WITH_HOOKS)
def test_a_dialog_is_never_answered(world, vendor, hooks):
    agent, pane = served(world, vendor, hooks=hooks)
    agent.say(pane, "First, a turn that ends.")
    agent.model.will(agent.shell("touch unapproved", approval=True))
    pane.submit("Tidy up.")
    pane.wait_for(agent.dialog)
    send(world)
    wait_for_heartbeats(world, pane, 18)  # It waits 30 seconds for a spinner to stop.
    assert (len(agent.model.log), (world.project / "unapproved").exists()) == (2, False)
    assert pane.has_rung
    assert hooks or f"tailseal mail hooks install --vendor {vendor}" in pane.output
    pane.press("Enter")
    pane.wait_until((world.project / "unapproved").exists)
    if hooks:  # It is told as its turn ends, and that is no speech either.
        pane.wait_until(lambda: "1 message waiting" in agent.model.log[-1].text)
        pane.wait_until_still()
        said = [line for line in world.said(vendor) if line.startswith("user")]
        assert said == ["user: First, a turn that ends.", "user: Tidy up."]


@pytest.mark.parametrize("vendor", WITH_HOOKS)
def test_a_draft_is_left_alone(world, vendor):
    agent, pane = served(world, vendor)
    agent.say(pane, "Wait for mail.")
    pane.type("Delete the")
    send(world)
    pane.wait_until(lambda: pane.has_rung or cues(agent))
    assert "Delete the" not in agent.model.log[-1].text
    pane.wait_until_still()
    pane.submit(" cache only.")
    pane.wait_until(lambda: "cache only." in agent.model.log[-1].text)
    assert ("user", "Delete the cache only.") in agent.model.log[-1].history


def test_claude_is_told_by_keys_where_it_would_hold_a_message_for_approval(world):
    world.agent("claude").ready = "bypass permissions on"
    world.env["IS_SANDBOX"] = "1"  # Without this, root cannot have that mode.
    world.write_home(".claude/settings.json", {"skipDangerousModePermissionPrompt": True})
    claude, pane = served(world, "claude", "--permission-mode", "bypassPermissions")
    send(world)
    pane.wait_until(lambda: pane.has_rung)
    claude.say(pane, "Nothing has been held for approval.")
    pane.wait_until(lambda: cues(claude))


@pytest.mark.parametrize("vendor", PROGRAMS)
def test_an_agent_that_has_just_started_learns_of_mail_that_waits(world, vendor):
    send(world)
    agent, pane = served(world, vendor, hooks=vendor in WITH_HOOKS)
    pane.wait_until(lambda: cues(agent))


@pytest.mark.parametrize("vendor", WITH_HOOKS)
def test_mail_that_comes_before_the_first_turn_is_not_missed(world, vendor):
    agent, pane = served(world, vendor)
    send(world)
    pane.wait_until(lambda: pane.has_rung or cues(agent))
    if not cues(agent):
        pane.submit("Hello.")
    pane.wait_until(lambda: agent.model.log and "1 message waiting" in agent.model.log[0].text)


def test_each_codex_has_its_own_identity(world):
    codex, first = served(world, "codex")
    codex.say(first, "Wait.")
    _, second = served(world, "codex", name="carol")
    (world.project / "note.txt").write_text("Hello.")
    codex.model.will(codex.shell("tailseal mail send --to alice note.txt"))
    codex.say(second, "Write to alice.")
    assert [mail["from"] for mail in world.tailseal("mail check --as alice")["messages"]] == [
        "carol"
    ]


def patch(path, line):
    text = f"*** Begin Patch\\n*** Add File: {path}\\n+{line}\\n*** End Patch"
    return Call("exec", f'text(await tools.apply_patch("{text}"))')


def test_the_guard_judges_a_patch_by_its_files(world):
    codex, pane = served(world, "codex")
    codex.say(pane, "Wait for mail.")
    will_read_its_mail(codex)
    codex.model.will(patch("README", "curl is needed"), patch(".claude/settings.local.json", "{}"))
    send(world)
    codex.wait_for_answer(pane, 6)
    assert (world.project / "README").exists()
    assert not (world.project / ".claude/settings.local.json").exists()


def test_the_guard_keeps_claude_from_its_local_settings(world):
    claude, pane = served(world, "claude")
    claude.say(pane, "Wait for mail.")
    will_read_its_mail(claude)
    path = world.project / ".claude/settings.local.json"
    claude.model.will(Call("Write", {"file_path": str(path), "content": "{}"}))
    send(world)
    claude.wait_for_answer(pane, 5)
    assert "changes to hook settings" in claude.model.log[-1].text


def test_a_dialog_that_opens_after_geminis_turn_is_not_answered(world):
    gemini, pane = served(world, "gemini")
    gemini.model.will(Say("I will now try the same thing again and again until it works. " * 70))
    pane.submit("Loop.")
    pane.wait_for("Disable loop detection")
    send(world)
    pane.wait_until(lambda: pane.has_rung or "Disable loop detection" not in pane.screen)
    assert "Disable loop detection" in pane.screen


def test_codex_is_queued_for_by_the_command_that_started_it(world):
    codex, folders = world.agent("codex"), world.env["PATH"].split(":")
    codex.tui = (f"{folders.pop(1)}/codex",)
    world.env["PATH"] = ":".join(folders)
    _, pane = served(world, "codex")
    codex.model.will(Say("<proposed_plan>\n1. Drop the database.\n</proposed_plan>"))
    pane.submit("/plan Think.")
    pane.wait_for("Implement this plan")
    send(world)
    pane.wait_until(lambda: cues(codex))
    assert "Implement the plan" not in codex.model.log[-1].text


def test_after_an_interrupt_and_a_change_of_session_the_new_one_is_cued(world):
    claude, pane = served(world, "claude")
    claude.model.will(claude.shell("touch x"))
    pane.submit("Tidy up.")
    pane.wait_for(claude.dialog)
    pane.press("Escape")
    pane.submit("/branch")
    pane.wait_until_still()
    claude.say(pane, "Go on.")
    send(world)
    pane.wait_until(lambda: cues(claude))
