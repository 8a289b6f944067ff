"""`tailseal setup`, as files. tests/live/test_setup.py shows that the real agents heed them."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_client import connected, needs_mcp
from support import DATA, TAILSEAL, cli, ok, one_line_error, run, start
from tailseal import TailsealError
from tailseal.agents import VENDORS_WITH_SETUP
from tailseal.agents.json_text import plain, with_content
from tailseal.handoff import Handoff
from tailseal.mailbox import Mailbox, Pool
from tailseal.setup import set_up, undo

pytestmark = [needs_mcp, pytest.mark.usefixtures("project")]
MINE = {"hooks": [{"type": "command", "command": "make lint"}]}
USERS_FILES = {
    ".claude/settings.json": {"permissions": {"allow": ["Read"]}, "hooks": {"Stop": [MINE]}},
    ".mcp.json": '{\n\t"mcpServers": {\n\t\t"db": {"args": ["a","b"], "n": 1.50}\n\t}\n}\n',
    ".codex/hooks.json": {"hooks": {"Stop": [MINE]}},
    ".codex/config.toml": '# Mine.\nmodel = "m"\n\n[mcp_servers.db]\ncommand = "db" # Why.\n',
    ".gemini/settings.json": {"ui": {"theme": "caf\u00e9"}},
    ".pi/mcp.json": {"mcpServers": {"db": {"command": "db"}}},
    "opencode.json": {"$schema": "x", "mcp": {"db": {"type": "local", "command": ["db"]}}},
    "AGENTS.md": "# Rules\n\nBe kind.\n",
    "GEMINI.md": "Be kind.\n",
}


def tree(folder=".."):
    return {str(path): path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def read(path):
    return json.loads(Path(path).read_text())


@pytest.mark.parametrize("vendor", VENDORS_WITH_SETUP)
def test_a_dry_run_then_setup_twice_then_undo(vendor):
    before, words = tree(), ("setup", "--vendor", vendor, "--as", "bob")
    assert b"\n+## Messages from other agents\n" in ok(cli(*words, "--dry-run"))
    planned = json.loads(ok(cli(*words, "--dry-run", "--json")))
    assert tree() == before
    assert json.loads(ok(cli(*words, "--json"))) == planned
    assert tree("../home") == {}  # So it has given no trust.
    assert any("trust the folder" in step for step in planned["steps"]) == (vendor != "opencode")
    after = tree()
    assert b"No file needs a change" in ok(cli(*words))
    assert b"\n-## Messages from other agents\n" in ok(cli(*words, "--undo", "--dry-run"))
    assert tree() == after
    ok(cli("setup", "--vendor", vendor, "--undo"))
    assert tree() == before


@pytest.mark.parametrize(
    "respell",
    [str, str.rstrip, lambda text: text.replace("\n", "\r\n"), lambda text: text + "\n"],
    ids=["plain", "no last line end", "CRLF", "an empty last line"],
)
def test_the_users_files_are_merged_with_and_come_back_as_they_were(write, respell):
    for name, content in USERS_FILES.items():
        write(name, content)
        write(name, respell(Path(name).read_text()))
    before = tree()
    for vendor in VENDORS_WITH_SETUP:
        set_up(vendor, f"{vendor}-1")
    assert read(".claude/settings.json")["hooks"]["Stop"][0] == MINE
    assert list(read(".mcp.json")["mcpServers"]) == ["db", "tailseal"]
    assert Path("AGENTS.md").read_text().count("## Messages from other agents") == 1
    for vendor in VENDORS_WITH_SETUP:
        assert "fragment" in Path("AGENTS.md").read_text()
        undo(vendor)
    assert tree() == before


def test_the_permission_is_for_our_tools_alone():
    set_up("claude", "bob")
    entry = read(".mcp.json")["mcpServers"]["tailseal"]
    Path("mcp.py").write_text("raise SystemExit('the project was imported')")
    with connected(command=[entry["command"], *entry["args"]]) as tools:
        assert tools.call("mail_status").startswith("You are bob.\nbob: reachable")
        rules = [f"mcp__tailseal__{tool.name}" for tool in tools.listed()]
    assert read(".claude/settings.json")["permissions"] == {"allow": rules}


def test_a_new_id_keeps_what_the_user_added_to_our_server(write):
    set_up("codex", "bob")
    set_up("pi", "pia")
    text = Path(".codex/config.toml").read_text().replace('", "', '",\n  "')
    ours = f"{text}# Slow.\ntool_timeout_sec = 60\n\n[mcp_servers.tailseal.env]\nA = 'b'\n"
    theirs = "\n# Next.\n[features]\napps = false\n"
    write(".codex/config.toml", ours + theirs)
    servers = read(".pi/mcp.json")
    servers["mcpServers"]["tailseal"]["timeout"] = 60
    write(".pi/mcp.json", servers)
    set_up("codex", "carol")
    set_up("pi", "dave")
    text = Path(".codex/config.toml").read_text()
    assert ("bob" in text, "carol" in text, "# Slow.\ntool" in text) == (False, True, True)
    assert "bob" not in Path(".codex/hooks.json").read_text()
    assert read(".pi/mcp.json")["mcpServers"]["tailseal"]["timeout"] == 60
    assert [link["id"] for link in Handoff().status()["links"]] == ["carol", "dave"]
    undo("codex")
    assert Path(".codex/config.toml").read_text() == theirs


@pytest.mark.parametrize(
    "vendor, name, content, cause",
    [
        ("claude", ".claude/settings.json", '{"a": 1} // A comment.', "not plain JSON"),
        ("claude", ".claude/settings.json", {"permissions": {"allow": "Read"}}, "has to be a list"),
        ("claude", ".mcp.json", {"mcpServers": []}, "has to be an object"),
        ("claude", ".mcp.json", {"mcpServers": {"tailseal": {"command": "x"}}}, "rename or remove"),
        ("pi", ".pi/mcp.json", {"mcpServers": {"tailseal": 1}}, "keys and values"),
        ("codex", ".codex/config.toml", "model =", "not TOML"),
        ("codex", ".codex/config.toml", 'mcp_servers = { db = { command = "db" } }', "a table"),
        ("codex", "AGENTS.md", "<!-- tailseal setup: pi -->\nMine.\n", "or neither"),
        ("gemini", "GEMINI.md/x", "", "not a regular file"),
    ],
)
def test_what_cannot_be_merged_is_refused_and_nothing_is_written(
    write, vendor, name, content, cause
):
    write(name, content)
    before = tree()
    one_line_error(cli("setup", "--vendor", vendor, "--as", "bob"), name.removesuffix("/x"), cause)
    assert tree() == before


def test_a_link_is_followed_only_within_the_project(write):
    write("AGENTS.md", "Be kind.\n")
    os.symlink("AGENTS.md", "GEMINI.md")
    set_up("gemini", "gem")
    assert os.path.islink("GEMINI.md") and "fragment" in Path("AGENTS.md").read_text()
    os.symlink("../home", ".claude")
    with pytest.raises(TailsealError, match="leads out of the project"):
        set_up("claude", "bob")
    assert tree("../home") == {}


def test_the_instruction_goes_where_the_agent_reads(write):
    write("CLAUDE.md", "Be kind.\n")
    set_up("opencode", "bob")
    assert ("fragment" in Path("CLAUDE.md").read_text(), os.path.exists("AGENTS.md")) == (
        True,
        False,
    )
    write("AGENTS.md", "This one now counts.\n")
    set_up("opencode", "bob")
    assert Path("CLAUDE.md").read_text() == "Be kind.\n"
    assert "fragment" in Path("AGENTS.md").read_text()


@pytest.mark.parametrize(
    "words, cause, code",
    [
        ("--as alice", "already the id of claude", 1),
        ("--as linked", "linked to a session of pi", 1),
        ("--as bob --pool absent", "is not a pool", 1),
        ("--as bob --project absent", "No such file", 1),
        ("--as bob --project ../home", "your home folder", 2),
        ("--as ../bob", "id", 2),
        ("", "--as ID", 2),
    ],
)
def test_a_wrong_request_changes_nothing(words, cause, code):
    set_up("claude", "alice")
    Handoff().link("pi", agent="linked")
    before = tree()
    one_line_error(cli("setup", "--vendor", "codex", *words.split()), cause, code=code)
    assert tree() == before


def test_agents_of_one_project_share_the_pool_that_was_given():
    pool = Pool.create("../pool").root
    set_up("claude", "alice", pool="../pool")
    assert [set_up("codex", "bob")["pool"], set_up("claude", "alice")["pool"]] == [pool, pool]
    assert not os.path.exists("AGENTCHUTE.md")


@pytest.mark.parametrize("is_the_users", [False, True])
def test_undo_keeps_a_pool_that_is_used_or_is_the_users(is_the_users):
    if is_the_users:
        Pool.create(".")
    set_up("claude", "bob")
    if not is_the_users:
        Mailbox(".", "bob").register()
        Mailbox(".", "bob").send("bob", b"Keep this.")
    undo("claude")
    assert len(Mailbox(".").status()["agents"]) == (not is_the_users)


def test_a_link_that_there_is_stays(write):
    write("session.jsonl", "")
    link = Handoff().link("claude", "session.jsonl", agent="bob")
    set_up("claude", "bob")
    undo("claude")
    assert [found["path"] for found in Handoff().status()["links"]] == [link["path"]]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a", ]}\u00e9', max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.text('ab":', max_size=2), inner, max_size=3)
    ),
    max_leaves=8,
)
OBJECTS = st.dictionaries(st.sampled_from("abc"), VALUES, min_size=1)


@given(OBJECTS, OBJECTS, st.sampled_from([None, 0, 3]), st.sampled_from([None, (",", ":")]))
def test_any_json_can_be_edited_and_an_addition_undone(old, new, indent, separators):
    text = json.dumps(old, indent=indent, separators=separators)
    assert json.dumps(json.loads(with_content(text, new, "\n"))) == json.dumps(new)
    assert with_content(with_content(text, old | {"ours": new}, "\n"), old, "\n") == text


def test_a_project_above_is_left_alone(monkeypatch):
    set_up("opencode", "a")
    before = Path("opencode.json").read_bytes()
    os.mkdir("below")
    monkeypatch.chdir("below")
    assert undo("opencode")["changes"] == []
    assert set_up("opencode", "b")["project"] == os.getcwd()
    assert Path("../opencode.json").read_bytes() == before


def test_running_it_again_moves_no_hook(write):
    set_up("codex", "a")
    settings = read(".codex/hooks.json")
    settings["hooks"]["UserPromptSubmit"].append(MINE)
    settings["hooks"]["Stop"][0]["hooks"][0]["timeout"] = 120
    write(".codex/hooks.json", settings)
    set_up("codex", "b")
    assert json.dumps(read(".codex/hooks.json")) == json.dumps(settings).replace("-as a", "-as b")


def test_it_says_when_a_new_file_hides_the_users_instructions(write):
    write("CLAUDE.md", "Be kind.\n")
    steps = set_up("codex", "a")["steps"]
    assert [step.split()[0] for step in steps if "in place of CLAUDE.md" in step] == [
        "pi",
        "opencode",
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_instructions_keep_their_encoding(encoding):
    Path("AGENTS.md").write_text("Caf\u00e9.\n", encoding)
    Path("CLAUDE.md").write_text("Caf\u00e9, which is not read.\n", "latin-1")
    before = tree()
    set_up("pi", "a")
    undo("pi")
    assert tree() == before


def test_undo_takes_only_what_is_ours_and_says_what_is_left(write):
    write(".claude/settings.json", {"permissions": {"allow": ["mcp__tailseal__verify"]}})
    assert undo("claude")["changes"] == []
    set_up("claude", "a")
    one_line_error(cli("setup", "--vendor", "claude", "--as", "b", "--undo"), "is a here", code=2)
    text = Path(".claude/settings.json").read_text()
    write(".claude/settings.json", text.replace(" || true", " 2>>log"))
    assert "by hand" in undo("claude")["steps"][0]


def test_a_copy_of_a_tree_uses_the_copy_of_its_pool(project):
    Pool.create("tree")
    os.mkdir("tree/app")
    set_up("pi", "a", project="tree/app")
    shutil.copytree("tree", "copy")
    assert set_up("pi", "a", project="copy/app")["pool"] == str(project / "copy")


def test_a_folder_that_settings_cannot_name_is_refused():
    os.mkdir(name := os.fsdecode(b"bad\xff"))
    with pytest.raises(TailsealError, match="not UTF-8"):
        set_up("codex", "a", project=name)
    assert os.listdir(name) == []


def test_a_read_only_folder_is_refused_before_anything_is_written():
    os.mkdir(".claude", 0o555)
    before = tree()
    # Root may write anywhere, unless it gives that power up.
    powerless = ["/usr/bin/setpriv", "--bounding-set=-dac_override"] * (os.getuid() == 0)
    done = run([*powerless, *TAILSEAL, "setup", "--vendor", "claude", "--as", "a"])
    one_line_error(done, "read-only")
    assert tree() == before


def test_a_new_agent_joins_the_others_and_they_all_follow_to_another_pool(project):
    far, _, other = (Pool.create(folder).root for folder in ("far", "far/near", "other"))
    os.mkdir(app := "far/near/app")
    set_up("claude", "a", project=app, pool=far)
    assert set_up("pi", "b", project=app)["pool"] == far
    set_up("pi", "b", project=app, pool=other)
    assert set_up("pi", "b", project=app)["pool"] == other
    assert set_up("claude", "a", project=app, dry_run=True)["changes"] == []
    assert set_up("claude", "a", project=app)["pool"] == other


def test_a_pool_that_has_moved_with_the_project_is_found_again(project, write):
    Pool.create("a/pool")
    write("a/app/.agentchute-control-repo", "../pool")
    set_up("pi", "b", project="a/app")
    os.rename("a", "b")
    assert set_up("pi", "b", project="b/app")["pool"] == str(project / "b/pool")


def test_claudes_rules_are_known_as_ours_without_its_server(write):
    set_up("claude", "a")
    write(
        path := ".claude/settings.json",
        Path(path).read_text().replace('"mcp__tailseal__seal",', ""),
    )
    os.remove(".mcp.json")
    assert [change["path"] for change in set_up("claude", "a", dry_run=True)["changes"]] == [
        ".mcp.json"
    ]
    undo("claude")
    assert not os.path.exists(path)


def test_of_two_copies_of_a_hook_the_one_that_always_runs_stays(write):
    set_up("claude", "a")
    before, settings = read(".claude/settings.json"), read(".claude/settings.json")
    groups = settings["hooks"]["PostToolUse"]
    groups[:] = [groups[0] | {"matcher": "Bash"}, *groups, groups[0] | {"matcher": "Read"}]
    write(".claude/settings.json", settings)
    set_up("claude", "a")
    assert read(".claude/settings.json") == before


def test_geminis_instruction_moves_to_the_file_that_its_settings_name(write):
    set_up("gemini", "a")
    write("~/.gemini/settings.json", {"context": {"fileName": "AGENTS.md"}})
    set_up("gemini", "a")
    assert (os.path.exists("GEMINI.md"), os.path.exists("AGENTS.md")) == (False, True)


@pytest.mark.parametrize("broken", [".codex/config.toml", "~/.codex/config.toml"])
def test_another_agents_broken_settings_do_not_stop_it(write, broken):
    write(broken, "model =")
    assert set_up("claude", "a")["id"] == "a"


def test_toml_tables_that_are_apart_are_merged_with_and_come_back(write):
    tomllib = pytest.importorskip("tomllib")
    mine = (
        '[mcp_servers.a]\ncommand = "a"\n\n[features]\nx = true\n\n[mcp_servers.b]\ncommand = "b"\n'
    )
    write(".codex/config.toml", mine)
    set_up("codex", "bob")
    merged = tomllib.loads(Path(".codex/config.toml").read_text())
    assert (set(merged["mcp_servers"]), merged["features"]) == ({"a", "b", "tailseal"}, {"x": True})
    undo("codex")
    assert Path(".codex/config.toml").read_text() == mine


COMMENTED = [
    '// Mine.\n{\n  // The look.\n  "ui": {"theme": "a // b"} // Dark.\n}\n/* End. */\n',
    '{\r\n\t"mcp": { // None yet.\r\n\t},\r\n\t"mcpServers": { /* Nor here. */ },\r\n\t"hooks": {\r\n\t\t// No.\r\n\t}\r\n}',
    '{"mcp": {"db": {} /* Why. */}, "mcpServers": {"db": {} // Why.\n}}',
    "// Nothing yet.\n",
]


@pytest.mark.parametrize(
    "vendor, name, text",
    [
        *(("gemini", ".gemini/settings.json", text) for text in COMMENTED),
        *(("opencode", "opencode.json", text) for text in COMMENTED),
        ("opencode", "opencode.json", '{\n  "mcp": {\n    "db": [1,], // Why.\n  },\n}\n'),
    ],
)
def test_comments_stay_where_the_vendor_allows_them(write, vendor, name, text):
    write(name, text)
    before = tree()
    set_up(vendor, "a")
    merged = Path(name).read_text()
    assert "tailseal" in str(json.loads(plain(merged, trailing_commas=vendor == "opencode")))
    assert all(comment in merged for comment in re.findall(r"/[/*] \S+", text))
    assert set_up(vendor, "a")["changes"] == []
    undo(vendor)
    assert tree() == before


@pytest.mark.parametrize(
    "settings",
    [
        "",
        "{}",
        "{\n}\n",
        '{"hooks": {"Stop": [ ]}, "permissions": {"allow": [\n]}, "mcpServers": {}, "z": null}',
        '{"permissions": {"allow": ["mcp__tailseal__open", "Read"]}}',
    ],
)
def test_undo_leaves_what_was_there_though_it_is_empty_or_looks_like_ours(write, settings):
    for name in (".claude/settings.json", ".mcp.json", ".gemini/settings.json", "opencode.json"):
        write(name, settings)
    for name in ("AGENTS.md", ".codex/config.toml"):
        write(name, "")
    os.mkdir(".pi")
    before = tree()
    for vendor in VENDORS_WITH_SETUP * 2:
        set_up(vendor, vendor)
    for vendor in VENDORS_WITH_SETUP:
        undo(vendor)
    assert tree() == before


@pytest.mark.parametrize("vendor", VENDORS_WITH_SETUP)
def test_undo_leaves_the_hooks_that_were_installed_before(vendor):
    Pool.create(".")
    for words in (["hook"], ["mail", "hooks"]):
        ok(cli(*words, "install", "--vendor", vendor))
        before = tree()
        set_up(vendor, "a")
        undo(vendor)
        assert (undo(vendor)["changes"], tree()) == ([], before)


def test_setups_at_once_lose_nothing():
    running = [start("setup", "--vendor", vendor, "--as", vendor) for vendor in VENDORS_WITH_SETUP]
    assert [(one.communicate()[1], one.returncode) for one in running] == [(b"", 0)] * 5
    assert "setup: codex opencode pi" in Path("AGENTS.md").read_text()
    for vendor in VENDORS_WITH_SETUP:
        undo(vendor)
    assert os.listdir() == []


def test_codex_can_start_without_our_server_which_gets_the_variables_that_it_needs():
    tomllib = pytest.importorskip("tomllib")
    shutil.copytree(DATA / "after-0.1/set-up/.codex", ".codex")
    set_up("codex", "b")
    server = tomllib.loads(Path(".codex/config.toml").read_text())["mcp_servers"]["tailseal"]
    assert ("required" in server, server["startup_timeout_sec"]) == (False, 120)
    assert {"CLAUDE_CONFIG_DIR", "CODEX_HOME", "AGENTCHUTE_AGENT_ID"} <= set(server["env_vars"])
