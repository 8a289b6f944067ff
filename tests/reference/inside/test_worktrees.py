"""A repository with several worktrees, and what git gets to see."""

import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from mcp_client import needs_mcp
from session_stand_in import Session
from support import BUILD_ENV, cli, git, mail, ok, one_line_error
from tailseal import seal
from tailseal.agents import VENDORS_WITH_SETUP
from tailseal.handoff import Handoff
from tailseal.mailbox import Mailbox, Pool, UnreachableError
from tailseal.setup import doctor, set_up, undo
from tailseal_conformance._recipes import transcripts as t

pytestmark = needs_mcp


@pytest.fixture(autouse=True)
def repository(project):
    os.symlink(shutil.which("git", path=BUILD_ENV["PATH"]), "../bin/git")
    git("init", "-q", "-b", "main", cwd=".")
    git("commit", "-q", "--allow-empty", "-m", "one", cwd=".")


def worktree(path="../side"):
    git("worktree", "add", "-q", path, cwd=".")
    return Path(path).resolve()


def findings(project="."):
    found = doctor(project=project)["findings"]
    return [
        one
        for one in found
        if one["kind"]
        not in ("untrusted-folder", "untrusted-hooks", "unapproved-server", "agent-version")
    ]


def staged(folder="."):
    git("add", "-A", cwd=folder)
    return git("diff", "--cached", cwd=folder).decode()


@pytest.mark.parametrize("run_in", ["my project", "side"])
def test_setup_covers_every_worktree_and_they_share_one_pool_and_one_state(project, run_in):
    side, exclude = worktree(), Path(".git/info/exclude").read_bytes()
    for vendor, agent in (("claude", "alice"), ("codex", "bob")):
        assert set_up(vendor, agent, project=f"../{run_in}")["pool"] == str(project)
    assert (findings(), findings(side)) == ([], [])
    assert not {".codex/hooks.json", ".tailseal", ".agentchute"} & {
        str(path.relative_to(side)) for path in side.rglob("*")
    }
    assert Handoff(side).status() == Handoff(project).status()
    for vendor in ("claude", "codex"):
        undo(vendor, project=f"../{run_in}")
    assert (os.listdir(side), os.listdir(), Path(".git/info/exclude").read_bytes()) == (
        [".git"],
        [".git"],
        exclude,
    )


def test_sessions_in_two_worktrees_have_ids_of_their_own_and_reach_each_other():
    side = worktree()
    set_up("claude", "alice")
    with Session("one").open() as first, Session("two", folder=side).open() as second:
        ok(second.shell("mail", "send", "--to", "alice", input=b"From the side."))
        assert "From the side." in first.take_mail()
        assert f"claude in {side}, on the branch side" in first.tools.call("mail_status")


def test_a_worktree_keeps_an_id_that_it_was_given(project):
    side = worktree()
    set_up("claude", "alice")
    set_up("claude", "bob", project=side)
    set_up("claude", "carol")
    assert ["bob" in (folder / ".mcp.json").read_text() for folder in (project, side)] == [
        False,
        True,
    ]
    undo("claude")
    assert [(folder / ".mcp.json").exists() for folder in (project, side)] == [False, True]


def test_doctor_asks_for_setup_again_in_a_later_worktree_where_commands_find_the_pool_anyway(
    project,
):
    set_up("claude", "alice")
    git("add", "-A", cwd=".")
    git("commit", "-qm", "two", cwd=".")  # With the pool's marker.
    side = worktree()
    assert mail("status", cwd=side)["pool"] == str(project)
    for folder in (project, side):
        (found,) = findings(folder)
        assert (found["kind"], "tailseal setup --vendor claude --as alice" in found["text"]) == (
            "worktree",
            True,
        )
    set_up("claude", "alice")
    assert findings() == findings(side) == []


def test_a_session_has_the_files_of_the_worktree_that_it_is_in(project):
    set_up("claude", "alice")
    inner = worktree(".claude/worktrees/topic")
    for folder in (project, inner):
        (folder / "note.sealed").write_bytes(seal(folder.name.encode()))
    with Session("one", folder=inner, settings=project).open() as started_there:
        assert "| topic" in started_there.tools.call("open", path="note.sealed")
    with Session("two").open() as session:
        assert "| my project" in session.tools.call("open", path="note.sealed")
        session.folder = inner
        session.tool_result()
        assert "| topic" in session.tools.call("open", path="note.sealed")
        assert "leads out" in session.tools.error("open", path="../../../note.sealed")


def test_worktrees_that_were_set_up_apart_are_merged_and_lose_no_mail_or_words(project):
    """The release gave each a pool and a handoff state. Without its .git, a worktree still gets those."""
    side = worktree()
    (side / ".git").rename("../marker")
    for folder, agent in ((project, "alice"), (side, "bob")):
        Pool.create(folder, register=[agent, "carol"])
        set_up("claude", agent, project=folder)
    ref = Mailbox(side, "carol").send("bob", b"Waiting.")["ref"]
    (side / "s.jsonl").write_bytes(t.jsonl(t.claude(1, "user", "Old words.")))
    Handoff(side).link("claude", side / "s.jsonl", agent="bob")
    Path("../marker").rename(side / ".git")
    assert Handoff(side).status()["links"][0]["exists"]
    assert [found["kind"] for found in findings()] == ["pool"]

    set_up("claude", "alice")
    mail("register", "--as", "bob", cwd=side)
    assert findings() == findings(side) == []
    assert [one["ref"] for one in mail("check", "--as", "bob", cwd=side)["messages"]] == [ref]
    assert "Old words." in Handoff().read("alice", "bob")["text"]


@pytest.mark.parametrize("store", ["files", "nats"])
def test_a_pool_that_is_replaced_gives_up_its_mail_and_says_so(
    project, request, store, monkeypatch
):
    monkeypatch.setenv(
        "PATH",
        f"{os.environ['PATH']}:{BUILD_ENV['PATH']}" if store == "nats" else os.environ["PATH"],
    )
    new = Pool.create(request.getfixturevalue("nats_address") if store == "nats" else "../new").root
    for vendor, agent in (("claude", "alice"), ("pi", "bob")):
        set_up(vendor, agent)
        Mailbox(".", agent).register()
    ref = Mailbox(".", "bob").send("alice", b"Well?", ask=True)["ref"]
    set_up("claude", "alice", pool=new)
    assert new in Path(".pi/mcp.json").read_text()
    assert [one["ref"] for one in mail("check", "--as", "alice")["messages"]] == [ref]
    assert [owed["ref"] for one in mail("status")["agents"] for owed in one["owed"]] == [ref]
    assert f"its mail now goes to {new}" in Mailbox(project, "alice").check()["notices"][0]
    Mailbox(project, "carol").register()
    with pytest.raises(UnreachableError):
        Mailbox(project, "carol").send("alice", b"Lost?")
    assert new not in staged()
    assert set_up("pi", "bob", pool=project)["pool"] == mail("status")["pool"] == str(project)


def test_an_unused_pool_that_is_replaced_goes_and_a_pointer_of_the_users_is_not_overruled(write):
    set_up("claude", "alice")
    set_up("claude", "alice", pool=Pool.create("../new").root)
    assert not os.path.exists("AGENTCHUTE.md")
    write(".agentchute-control-repo", "../new\n")
    done = cli(
        "setup", "--vendor", "claude", "--as", "alice", "--pool", Pool.create("../third").root
    )
    one_line_error(done, "names another pool")


@pytest.mark.parametrize("vendor", VENDORS_WITH_SETUP)
def test_no_path_of_this_machine_reaches_git(project, vendor):
    side = worktree()
    assert set_up(vendor, "alice")["kept_out_of_git"]
    for folder in (project, side):
        assert str(project.parent) not in (diff := staged(folder)) and sys.executable not in diff


@pytest.mark.parametrize("how", ["has the user's settings", "is let in by .gitignore"])
@pytest.mark.parametrize("command", [("setup", "--as", "alice"), ("hook", "install")])
def test_a_file_that_may_be_committed_is_not_hidden_and_names_no_path(project, write, how, command):
    if "gitignore" in how:
        write(".gitignore", ".claude/*\n!.claude/settings.json\n")
    else:
        write(".claude/settings.json", {"model": "opus"})
    for _ in range(2):
        ok(cli(*command, "--vendor", "claude"))
    assert "+++ b/.claude/settings.json" in (diff := staged())
    assert str(project.parent) not in diff and sys.executable not in diff
    assert findings() == [] or command[0] == "hook"


@pytest.mark.parametrize("when", ["before", "after"])
def test_the_users_own_server_is_not_hidden_by_another_worktree_or_an_earlier_setup(
    project, write, when
):
    worktree()
    if when == "after":
        set_up("claude", "alice")
    servers = json.loads(Path(".mcp.json").read_text())["mcpServers"] if when == "after" else {}
    write(".mcp.json", {"mcpServers": servers | {"mine": {"command": "true"}}})
    assert when == "before" or findings() == []
    set_up("claude", "alice")
    assert '"mine"' in (diff := staged()) and str(project.parent) not in diff
    assert findings() == findings("../side") == []


def test_projects_in_one_repository_leave_each_others_settings_in_git_alone(write):
    git("clone", "-q", "--separate-git-dir", "../apart.git", ".", "../first", cwd=".")
    git("worktree", "add", "-q", "../second", cwd="../first")
    for folder in ("first/a", "first/b", "second/a", "second/b"):
        write(f"../{folder}/.mcp.json", {"team": True} if folder == "first/a" else "")
    config = Path("../apart.git/config").read_bytes()
    for name in "ab":
        set_up("claude", "alice", project=f"../first/{name}")
    undo("claude", project="../first/b")
    assert findings("../first/a") == findings("../second/a") == []
    undo("claude", project="../first/a")
    assert Path("../apart.git/config").read_bytes() == config


def test_a_pool_that_the_user_chose_in_a_linked_worktree_stays():
    pool = Pool.create(worktree()).root
    set_up("claude", "alice", pool=pool)
    assert set_up("pi", "bob")["pool"] == pool


def test_undo_in_a_clone_removes_the_files_that_only_we_write():
    set_up("claude", "alice")
    git("add", "-f", ".claude", cwd=".")
    os.unlink(".tailseal/setup.json")
    undo("claude")
    assert not os.path.exists(".claude/rules")


def test_undo_deletes_no_tracked_file_though_the_record_of_setup_is_gone(write):
    write(".mcp.json", "{}\n")
    staged()
    set_up("claude", "alice")
    os.unlink(".tailseal/setup.json")
    undo("claude")
    assert Path(".mcp.json").read_text() == "{}\n"


def test_undo_takes_out_codexs_wait_though_its_time_was_changed():
    set_up("codex", "bob")
    file = Path(".codex/config.toml")
    file.write_text(file.read_text().replace("30000", "5000"))
    undo("codex")
    assert not file.exists()


def test_a_pool_in_a_linked_worktree_is_not_adopted_since_it_would_go_with_that(project):
    side = worktree()
    Pool.create(side, register=["alice", "carol"])
    Mailbox(side, "carol").send("alice", b"Hello.")
    assert set_up("claude", "alice", project=side)["pool"] == str(project)
    assert mail("status", cwd=side)["pool"] == str(project)
    git("worktree", "remove", "--force", side, cwd=".")
    assert len(mail("check", "--as", "alice")["messages"]) == 1


@pytest.mark.parametrize("layout", ["submodule", "separate", "bare", "not in main"])
def test_worktrees_share_all_in_any_layout(project, layout, monkeypatch):
    first, sub = Path("../first").resolve(), "app" if layout in ("bare", "not in main") else "."
    if layout == "submodule":
        monkeypatch.setenv(
            "PATH", f"{os.environ['PATH']}:{os.defpath}"
        )  # That command is a script.
        git("init", "-q", "../super", cwd=".")
        words = "-c", "protocol.file.allow=always", "submodule", "add", "-q", project, "first"
        git(*words, cwd="../super")
        first = first.parent / "super/first"
    elif layout == "separate":
        git("clone", "-q", "--separate-git-dir", "../apart.git", ".", first, cwd=".")
    elif layout == "bare":
        git("clone", "-q", "--bare", ".", "../bare.git", cwd=".")
        git("worktree", "add", "-q", first, cwd="../bare.git")
    else:
        worktree(first)
    second = project.parent / "second"
    git("worktree", "add", "-q", second, cwd=first)
    for folder in (first, second):
        (folder / sub).mkdir(exist_ok=True)
    pool = set_up("claude", "alice", project=first / sub)["pool"]
    assert findings(first / sub) == findings(second / sub) == []
    assert set_up("claude", "alice", project=second / sub)["changes"] == []
    assert [mail("status", cwd=one / sub)["pool"] for one in (first, second)] == [pool] * 2
    with Session("one", folder=first / sub).open(), Session("two", folder=second / sub).open() as b:
        assert b.id == "alice-2"
    assert staged(project) == ""


def test_the_folder_above_a_bare_repository_is_its_main_checkout(write):
    git("clone", "-q", "--bare", ".", "../top/.bare", cwd=".")
    write("../top/.git", "gitdir: ./.bare\n")
    git("worktree", "add", "-q", "main", cwd="../top")
    pool = set_up("claude", "alice", project="../top/main")["pool"]
    assert set_up("pi", "bob", project="../top")["pool"] == pool
    assert findings("../top/main") == []


def test_a_project_that_was_moved_with_its_worktrees_left_behind_takes_its_pool_along(project):
    side = worktree()
    set_up("claude", "alice")
    os.chdir(moved := project.rename(project.with_name("moved")))
    git("worktree", "repair", cwd=".")
    assert set_up("claude", "alice")["pool"] == str(moved)
    assert findings() == findings(side) == []


def test_a_pool_that_another_project_uses_is_not_removed(project):
    set_up("claude", "alice")
    os.mkdir("../other")
    set_up("pi", "bob", project="../other", pool=project)
    undo("claude")
    assert findings("../other") == []


def test_setup_names_the_mail_that_no_agent_will_read(project):
    set_up("claude", "alice")
    for agent in ("alice", "dave"):
        Mailbox(".", agent).register()
        Mailbox(".", agent).send(agent, agent.encode())
    steps = set_up("claude", "carol", pool=Pool.create("../new").root)["steps"]
    commands = re.findall("`tailseal (mail check [^`]*)`", "\n".join(steps))
    shown = [ok(cli(*shlex.split(command))) for command in commands]
    assert [b"| alice" in shown[0], b"| dave" in shown[1], len(shown)] == [True, True, 2]


@pytest.mark.parametrize("names", [[".claude"], [".mcp.json"], [".claude", ".mcp.json"]])
def test_settings_that_a_worktree_links_to_are_set_up_once(project, names):
    set_up("claude", "alice")
    side = worktree()
    for name in names:
        (side / name).symlink_to(project / name)
    set_up("claude", "carol", project=side)
    assert findings() == findings(side) == []
    assert "--as carol" in (side / ".claude/settings.json").read_text()
    assert set_up("claude", "carol")["changes"] == []


def test_doctor_names_a_broken_file_in_another_worktree():
    side = worktree()
    set_up("claude", "alice")
    (side / ".mcp.json").write_text("{")
    assert [found["kind"] for found in findings()] == ["unreadable"]


def test_a_hook_that_is_installed_alone_stays_out_of_git_too():
    ok(cli("hook", "install", "--vendor", "claude"))
    assert staged() == ""


def test_tracked_settings_name_no_path_work_here_and_tell_a_colleague(project, write):
    for name in (".claude/settings.json", ".mcp.json"):
        write(name, {"team": True})
    staged()
    git("commit", "-qm", "two", cwd=".")
    config = Path(".git/config").read_bytes()
    set_up("claude", "alice")
    assert str(project.parent) not in (diff := staged()) and sys.executable not in diff
    git("commit", "-qm", "three", cwd=".")
    side = worktree()
    assert findings() == findings(side) == []
    with Session("one", folder=side).open() as session:
        session.tools.call("mail_send", to="alice", text="Hello.")
        assert "1 message waiting" in session.prompt()

    git("clone", "-q", ".", "../clone", cwd=".")
    assert (
        "Tailseal is off" in json.loads(Session("two", folder="../clone").prompt())["systemMessage"]
    )
    assert "moved-python" in [found["kind"] for found in findings("../clone")]
    assert set_up("claude", "alice", project="../clone")["changes"] == []
    assert findings("../clone") == []

    undo("claude")
    assert json.loads(Path(".mcp.json").read_text()) == {"team": True}
    assert Path(".git/config").read_bytes() == config
