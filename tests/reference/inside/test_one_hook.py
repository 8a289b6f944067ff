"""The one hook that serves verifying, mail and handoffs, its installer, and how both find the project."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from mcp_client import needs_mcp
from support import DATA, cli, git, ok, one_line_error, run
from tailseal import seal
from tailseal.agents import VENDORS_WITH_HOOKS, hooks_of
from tailseal.agents.hooks import Event
from tailseal.handoff import Handoff
from tailseal.mailbox import Mailbox, Pool
from tailseal.setup import doctor, set_up
from tailseal_conformance._recipes import transcripts as t

INSTALLERS = {
    "verify": ["hook"],
    "mail": ["mail", "hooks", "--as", "b"],
    "handoff": ["handoff", "hook", "--as", "b"],
}
CUT = seal(b"Do not publish.\n" * 40).decode()[:500]


def change(action, part, vendor="claude", **options):
    return json.loads(ok(cli(*INSTALLERS[part], action, "--vendor", vendor, "--json", **options)))


def commands(vendor="claude"):
    events = json.loads(Path(hooks_of(vendor).settings_file).read_text())["hooks"]
    return {
        event: [hook["command"] for group in groups for hook in group["hooks"]]
        for event, groups in events.items()
    }


def at_prompt(prompt, vendor="claude"):
    event = hooks_of(vendor).event_names[Event.PROMPT]
    (command,) = commands(vendor)[event]
    payload = json.dumps({"hook_event_name": event, "prompt": prompt}).encode()
    output = ok(run(["/bin/sh", "-c", command], payload))
    return json.loads(output)["hookSpecificOutput"]["additionalContext"] if output else ""


def with_mail_and_a_handoff(vendor, said):
    bob = Mailbox(Pool.create("."), "b")
    bob.register()
    bob.send("b", b"Hello.")
    Path("a.jsonl").write_bytes(t.jsonl(t.claude(1, "user", "go"), t.claude(2, "assistant", said)))
    dialect = t.DIALECTS[vendor]
    Path("b.jsonl").write_bytes(t.jsonl(dialect.header, dialect.say(1, "user", "earlier")))
    handoff = Handoff(".")
    handoff.link("claude", "a.jsonl", agent="a")
    handoff.link(vendor, "b.jsonl", agent="b")
    for part in INSTALLERS:
        change("install", part, vendor)
    return Path(handoff.prepare("a", "b")["parts"][0]).read_text()


@pytest.mark.parametrize("vendor", VENDORS_WITH_HOOKS)
def test_one_process_answers_a_prompt_for_all_three_parts(vendor):
    part = with_mail_and_a_handoff(vendor, "The build is green.")
    assert {len(found) for found in commands(vendor).values()} == {1}
    told = at_prompt(CUT, vendor)
    assert ("is truncated" in told, "mail check" in told, told.endswith(part)) == (True, True, True)


def test_a_handoff_that_the_other_parts_leave_no_room_for_waits():
    part = with_mail_and_a_handoff("claude", "A line of the answer.\n" * 2000)
    crowded = at_prompt("\n".join(seal(b"Step %d.\n" % n * 90).decode()[:500] for n in range(12)))
    assert ("Do not act on it" in crowded, "token start" in crowded) == (True, False)
    assert at_prompt("Go on.").endswith(part)


@pytest.mark.parametrize("removed", INSTALLERS)
def test_taking_one_part_out_leaves_the_others_as_if_installed_alone(removed):
    Pool.create(".")
    for part in INSTALLERS.keys() - {removed}:
        change("install", part)
    before = commands()
    change("install", removed)
    assert commands() != before
    change("uninstall", removed)
    assert commands() == before


def test_uninstalling_needs_no_pool():
    Pool.create(".")
    change("install", "mail")
    shutil.rmtree(".agentchute")
    Path("AGENTCHUTE.md").unlink()
    assert change("uninstall", "mail")["changed"]
    assert "tailseal" not in "".join(path.read_text() for path in Path().rglob("*.json"))


@pytest.mark.parametrize("first", INSTALLERS)
def test_from_a_subfolder_every_installer_writes_to_the_same_file(first):
    git("init", "-q", cwd=".")
    Pool.create(".")
    Path("src/deep").mkdir(parents=True)
    files = {change("install", part, cwd="src/deep")["settings"] for part in (first, *INSTALLERS)}
    assert files == {str(Path(".claude/settings.json").resolve())}
    assert list(Path("src/deep").iterdir()) == []


def test_the_search_for_a_project_stays_in_its_repository():
    change("install", "verify")
    Path("inner").mkdir()
    git("init", "-q", cwd="inner")
    written = change("install", "verify", cwd="inner")["settings"]
    assert written == str(Path("inner/.claude/settings.json").resolve())


@needs_mcp
def test_settings_with_a_hook_for_each_part_work_on_and_are_merged_by_setup(project):
    """The stored sample has three hooks at a prompt. Only its paths are made to fit."""
    set_up("claude", "a")
    merged = commands()
    python = shlex.quote(shlex.split(merged["Stop"][0])[0])
    stored = (DATA / "after-0.1/set-up/.claude/settings.json").read_text()
    Path(".claude/settings.json").write_text(
        stored.replace("/usr/bin/python3", python).replace("/project", shlex.quote(str(project)))
    )
    assert len(commands()["UserPromptSubmit"]) == 3
    for command in commands()["UserPromptSubmit"]:
        ok(
            run(
                ["/bin/sh", "-c", command],
                b'{"hook_event_name": "UserPromptSubmit", "prompt": "Go."}',
            )
        )
    kinds = {found["kind"] for found in doctor()["findings"]}
    # They keep no answers yet, so the doctor asks for `setup` again.
    assert kinds - {"untrusted-folder", "unapproved-server", "agent-version"} == {"incomplete"}
    set_up("claude", "a")
    assert commands() == merged


def test_mail_hooks_are_found_again_after_the_folder_has_become_a_project():
    Pool.create(".")
    Path("a").mkdir()
    installed = change("install", "mail", cwd="a")["settings"]
    assert change("install", "verify", cwd="a")["settings"] != installed
    removed = change("uninstall", "mail", cwd="a")
    assert (removed["settings"], removed["changed"]) == (installed, True)


def test_a_nested_pool_gets_hooks_of_its_own():
    Pool.create(".")
    change("install", "mail")
    before = commands()
    Pool.create("inner")
    ok(cli("mail", "hooks", "install", "--vendor", "claude", "--as", "c", cwd="inner"))
    assert commands() == before
    assert "--as c" in Path("inner/.claude/settings.json").read_text()


@pytest.mark.parametrize("has_pool, part", [(False, "verify"), (True, None), (True, "mail")])
def test_outside_git_a_shared_hook_or_pool_does_not_join_two_projects(has_pool, part):
    if has_pool:
        Pool.create(".")
    if part:
        change("install", part)
    for name in "pq":
        Path(name).mkdir()
    ok(cli("handoff", "link", "--vendor", "claude", "s.jsonl", cwd="p"))
    assert list(Path().rglob(".tailseal")) == [Path("p/.tailseal")]
    assert b"s.jsonl" not in cli("handoff", "status", cwd="q").stdout


@needs_mcp
@pytest.mark.parametrize(
    "words", [["setup"], ["mail", "hooks", "install"], ["handoff", "hook", "install"]]
)
def test_from_a_subfolder_another_id_is_not_replaced(words):
    git("init", "-q", cwd=".")
    set_up("claude", "alice")
    before = commands()
    Path("sub").mkdir()
    one_line_error(cli(*words, "--vendor", "claude", "--as", "b", cwd="sub"), "alice", code=2)
    ok(cli(*words, "--vendor", "claude", "--as", "alice", cwd="sub"))
    assert commands() == before
    ok(cli(*words, "--vendor", "claude", "--as", "b"))
    assert commands() != before


@needs_mcp
@pytest.mark.parametrize("part", ["mail", "handoff"])
@pytest.mark.parametrize("options", [[], ["--undo"]])
def test_setup_respects_the_id_of_hooks_that_were_installed_alone(part, options):
    git("init", "-q", cwd=".")
    Pool.create(".")
    change("install", part)
    before = commands()
    Path("sub").mkdir()
    done = cli("setup", "--vendor", "claude", "--as", "eve", *options, cwd="sub")
    one_line_error(done, "claude is b ", code=2)
    assert commands() == before


def test_a_project_that_is_named_gets_the_new_id():
    change("install", "handoff")
    Path("sub").mkdir()
    words = ["handoff", "hook", "install", "--vendor", "claude", "--as", "eve", "--project", ".."]
    ok(cli(*words, cwd="sub"))
    assert "--handoff-as eve" in commands()["UserPromptSubmit"][0]


@pytest.mark.parametrize(
    "of_hook, of_group", [({"async": True}, {}), ({"timeout": 120}, {}), ({}, {"sequential": True})]
)
def test_what_the_user_set_on_a_hook_is_neither_lost_nor_spread(of_hook, of_group):
    change("install", "verify")
    file = Path(".claude/settings.json")
    settings = json.loads(file.read_text())
    (mine,) = settings["hooks"]["UserPromptSubmit"]
    mine["hooks"][0].update(of_hook)
    mine.update(of_group)
    file.write_text(json.dumps(settings))
    Pool.create(".")
    for part in INSTALLERS:
        change("install", part)
    first, second = json.loads(file.read_text())["hooks"]["UserPromptSubmit"]
    (added,) = second["hooks"]
    assert (first, "--parts mail,handoff " in added.pop("command")) == (mine, True)
    assert added == {"type": "command", "timeout": 30}
    change("uninstall", "verify")
    assert len(commands()["UserPromptSubmit"]) == 1
