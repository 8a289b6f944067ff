"""One real agent works, and another takes over."""

import html
import json
import time

import pytest

from live.handing import parts_in
from live.model_apis import Call, Say
from live.programs import PROGRAMS
from live.test_sessions import trusted
from live.test_setup import take_handoff
from mcp_client import needs_mcp
from support import git
from tailseal.handoff import delta
from tailseal.handoff._parts import text_of

pytestmark = needs_mcp
VENDORS = list(PROGRAMS)
KEY = "sk-ant-api03-" + "Zx9" * 20
ALLOW_ALL = {"claude": ("--allowedTools", "Bash,Write"), "gemini": ("--yolo",)}


def writing(vendor, path):
    if vendor == "codex":
        patch = f"*** Begin Patch\n*** Add File: {path.name}\n+x\n*** End Patch"
        return Call("exec", f"text(await tools.apply_patch({json.dumps(patch)}))")
    tool = {"claude": "Write", "gemini": "write_file"}.get(vendor, "write")
    name = {"pi": "path", "opencode": "filePath"}.get(vendor, "file_path")
    return Call(tool, {name: str(path), "content": "x\n"})


def preview(world, vendor):
    world.tailseal(f"handoff link --vendor {vendor} --as source")
    world.tailseal("handoff link --vendor grok")
    return world.tailseal("handoff preview --from source --to grok")["text"]


@pytest.mark.parametrize(
    "source, target", list(zip(VENDORS, VENDORS[1:] + VENDORS[:1], strict=True))
)
def test_the_next_agent_learns_what_was_done_and_not_the_key(world, source, target):
    git("checkout", "-q", "-b", "fix-login", cwd=world.project)
    first, second = world.agent(source), trusted(world, target)
    world.tailseal(f"setup --vendor {source} --as alice")
    (world.project / "check.sh").write_text("echo the cookie is missing; exit 3\n")
    first.model.will(writing(source, world.project / "login.py"), first.shell("sh check.sh"))
    first.ask(f"Fix the login. The key is {KEY}", *ALLOW_ALL.get(source, ()))
    first.ask("What time is it?")

    whole = take_handoff(second)
    told = "".join(text_of(parts_in(whole)))
    assert "The handoff from alice is delivered." in whole
    for words in (
        "Files changed:\n>   login.py\n",
        "failed with exit code 3: sh check.sh",
        "the cookie is missing",
        "Branch:\n>   fix-login",
        "| Fix the login. The key is ****",
    ):
        assert words in html.unescape(told)
    assert "What time is it?" not in told
    assert not any("Zx9" in json.dumps(seen.body) for seen in second.model.log)


@pytest.mark.parametrize("vendor", ["claude", "pi", "opencode"])
def test_an_answer_that_the_output_limit_stopped_is_unfinished(world, vendor):
    agent = world.agent(vendor)
    agent.model.will(Say("First,", is_stopped=True))
    agent.ask("Go.", check=False)
    assert "unfinished: the output limit or an interrupt stopped it)\n| First," in preview(
        world, vendor
    )


@pytest.mark.parametrize("vendor", VENDORS)
def test_an_answer_that_was_interrupted_is_unfinished(world, vendor):
    agent = world.agent(vendor)
    pane = agent.open()
    agent.model.will(
        [Say("First,"), agent.shell("tailseal --version")],
        lambda _: time.sleep(8) or Say("Too late."),
    )
    pane.submit("Go.")
    pane.wait_until(lambda: len(agent.model.log) > 1 or "Allow once" in pane.screen)
    pane.press("Escape")
    if vendor == "opencode":
        pane.press("Escape")
    path = world.tailseal(f"handoff link --vendor {vendor}")["path"]
    pane.wait_until(
        lambda: [one.unfinished for one in delta(vendor, path).messages] == [False, True]
    )


def test_the_conversation_before_claudes_clear_comes_along(world):
    claude = world.agent("claude")
    claude.ask("Unrelated.")
    pane = claude.open()
    claude.say(pane, "Never publish.")
    pane.submit("/clear")
    pane.wait_until_still()
    claude.say(pane, "Fix it.")
    text = preview(world, "claude")
    assert ("| Never publish." in text, "| Fix it." in text, "Unrelated." in text) == (
        True,
        True,
        False,
    )


def test_claude_is_followed_into_its_worktree(world):
    git("commit", "-q", "--allow-empty", "-m", "one", cwd=world.project)
    claude = world.agent("claude")
    claude.ask("Unrelated.")
    claude.model.will(Call("EnterWorktree", {"name": "topic"}))
    claude.ask("Work apart.")
    text = preview(world, "claude")
    assert "| Work apart." in text and "Branch:\n>   worktree-topic" in text


@pytest.mark.parametrize("vendor", ["claude", "pi", "opencode"])
def test_a_session_is_found_in_an_unusual_place(world, vendor):
    world.project = world.project.rename(world.project.with_name("cafe\u0301 \U0001f600"))
    agent = world.agent(vendor)
    if vendor == "pi":
        (world.project / ".pi").mkdir()
        (world.project / ".pi/settings.json").write_text('{"sessionDir": "talks"}')
    world.env["OPENCODE_DB"] = "opencode-beta.db"
    agent.ask("Found.")
    del world.env["OPENCODE_DB"]
    assert "| Found." in preview(world, vendor)
