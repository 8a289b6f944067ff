"""`tailseal doctor`. tests/live/test_setup.py shows that it reads trust as the real agents write it."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from mcp_client import needs_mcp
from support import cli, ok, run
from tailseal.agents import VENDORS_WITH_SETUP, wiring_of
from tailseal.agents.tools import TOOLS
from tailseal.arrival import install_hook, uninstall_hook
from tailseal.setup import doctor, set_up

pytestmark = [needs_mcp, pytest.mark.usefixtures("project")]


@pytest.fixture
def install(write, project):
    def install(vendor, version=None):
        write(
            f"../bin/{vendor}",
            f"#!/bin/sh\necho cli {version or wiring_of(vendor).tested_version}\n",
        )
        os.chmod(f"../bin/{vendor}", 0o755)
        set_up(vendor, f"{vendor}-1")

    return install


def kinds(level="error", **options):
    return [found["kind"] for found in doctor(**options)["findings"] if found["level"] == level]


def replace(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def test_exit_codes_and_words(install):
    assert cli("doctor").returncode == 1
    assert kinds() == kinds(vendor="pi") == ["not-set-up"]
    install("opencode")
    assert (
        ok(cli("doctor")) == f"Nothing was found wrong with opencode in {os.getcwd()}.\n".encode()
    )
    install("pi")
    done = cli("doctor")
    assert (done.returncode, done.stdout.startswith(b"error: pi: Pi does not trust")) == (1, True)


@pytest.mark.parametrize(
    "vendor, path, rules, is_trusted",
    [
        ("claude", ".claude.json", {"projects": {"HERE": {"hasTrustDialogAccepted": True}}}, True),
        (
            "claude",
            ".claude.json",
            {"projects": {"HERE": {"hasTrustDialogAccepted": False}}},
            False,
        ),
        ("claude", ".claude.json", {"projects": ["HERE"]}, False),
        ("codex", ".codex/config.toml", '[projects."HERE"]\ntrust_level = "trusted"', True),
        ("codex", ".codex/config.toml", '[projects."HERE"]\ntrust_level = "untrusted"', False),
        ("gemini", ".gemini/trustedFolders.json", {"HERE/sub": "TRUST_PARENT"}, True),
        (
            "gemini",
            ".gemini/trustedFolders.json",
            {"/": "TRUST_FOLDER", "HERE": "DO_NOT_TRUST"},
            False,
        ),
        (
            "gemini",
            ".gemini/settings.json",
            {"security": {"folderTrust": {"enabled": False}}},
            True,
        ),
        ("pi", ".pi/agent/trust.json", {"/": True}, True),
        ("pi", ".pi/agent/trust.json", {"/": True, "HERE": False}, False),
    ],
)
def test_trust(install, write, project, vendor, path, rules, is_trusted):
    install(vendor)
    write(
        f"~/{path}",
        (rules if isinstance(rules, str) else json.dumps(rules)).replace("HERE", str(project)),
    )
    assert ("untrusted-folder" not in kinds()) == is_trusted
    assert ("untrusted-hooks" in kinds()) == (vendor == "codex")


@pytest.mark.parametrize(
    "vendor, path, content",
    [
        ("claude", "~/.claude/settings.json", {"disableAllHooks": True}),
        ("claude", "~/.claude/settings.json", {"permissions": {"deny": ["mcp__*"]}}),
        ("claude", ".claude/settings.local.json", {"permissions": {"ask": ["mcp__tailseal"]}}),
        ("claude", ".claude/settings.local.json", {"disabledMcpjsonServers": ["tailseal"]}),
        ("codex", "~/.codex/config.toml", "features.hooks = false"),
        ("codex", "~/.codex/config.toml", "mcp_servers.tailseal.enabled = false"),
        ("gemini", "~/.gemini/settings.json", {"hooksConfig": {"enabled": False}}),
        ("gemini", "~/.gemini/settings.json", {"mcp": {"allowed": ["db"]}}),
        ("gemini", "~/.gemini/mcp-server-enablement.json", {"tailseal": {"enabled": False}}),
        ("opencode", "opencode.jsonc", '{"mcp": {"tailseal": {"enabled": false,},}} // Off.'),
        (
            "claude",
            "~/.claude/settings.json",
            {"permissions": {"deny": [f"mcp__tailseal__{tool}" for tool in TOOLS]}},
        ),
        ("codex", "~/.codex/config.toml", f"mcp_servers.tailseal.disabled_tools = {list(TOOLS)}"),
        ("opencode", "~/.config/opencode/opencode.json", {"permission": {"*": "ask"}}),
    ],
)
def test_a_setting_that_switches_it_off(install, write, vendor, path, content):
    install(vendor)
    assert "switched-off" not in kinds()
    write(path, content)
    assert "switched-off" in kinds()


@pytest.mark.parametrize("vendor", VENDORS_WITH_SETUP)
def test_a_moved_python_and_a_moved_project_are_cured_by_setup(install, project, vendor):
    install(vendor)
    before = kinds()
    replace(wiring_of(vendor).servers_file, sys.executable, "/gone/bin/python")
    assert "moved-python" in kinds()
    os.rename(project, project.with_name("moved"))
    assert "moved-project" in kinds()
    assert set_up(vendor, f"{vendor}-1")["pool"] == os.getcwd()
    assert kinds() == before


def test_a_program_that_the_settings_name_is_not_run(install, write, project):
    install("opencode")
    write("env/bin/python", "#!/bin/sh\n: > was-run\n")
    os.chmod("env/bin/python", 0o755)
    replace("opencode.json", sys.executable, str(project / "env/bin/python"))
    assert kinds() == ["moved-python"]
    write("env/lib/python3.12/site-packages/tailseal/__init__.py", "")
    assert (kinds(), kinds("warning"), os.path.exists("was-run")) == ([], ["other-python"], False)


@pytest.mark.parametrize(
    "version, words", [("1.100.0", "is newer"), ("1.2.0", "is older"), ("none", "no version")]
)
def test_another_version_is_a_warning(install, version, words):
    install("opencode", version)
    assert words in ok(cli("doctor")).decode()


@pytest.mark.parametrize(
    "spoil, kind",
    [
        (lambda: uninstall_hook("claude"), "incomplete"),
        (lambda: replace(".claude/settings.json", "mcp__", "other"), "incomplete"),
        (lambda: os.remove(".claude/rules/tailseal.md"), "incomplete"),
        (lambda: replace(".mcp.json", "{", "{,"), "unreadable"),
        (lambda: replace(".claude/settings.json", '"type"', '"was"'), "incomplete"),
        (
            lambda: replace(".claude/settings.json", '"type"', '"async": true, "type"'),
            "switched-off",
        ),
        (
            lambda: replace(".claude/settings.json", '"hooks": [', '"matcher": "Edit", "hooks": ['),
            "switched-off",
        ),
        (lambda: replace(".claude/settings.json", ": 30", ": 0.001"), "switched-off"),
        (lambda: Path(".claude/settings.local.json").write_text("{,}"), "unreadable"),
        (lambda: shutil.rmtree(".agentchute"), "pool"),
        (lambda: shutil.rmtree(".tailseal"), "link"),
    ],
)
def test_what_has_gone_missing(install, spoil, kind):
    install("claude")
    spoil()
    assert set(kinds()) - {"untrusted-folder"} == {kind}


def test_hooks_that_were_installed_alone_are_examined():
    install_hook("codex")
    assert kinds() == ["untrusted-folder", "untrusted-hooks"]
    assert "no-server" in kinds("warning")


def test_a_missing_extra_is_the_users_step(install):
    install("opencode")
    code = "import sys; sys.modules['mcp'] = None; from tailseal.cli import main; sys.exit(main())"
    for words, exit_code in (("doctor", 1), ("setup --vendor opencode --as opencode-1", 0)):
        done = run([sys.executable, "-c", code, *words.split()])
        assert (done.returncode, b"pip install '.[mcp]'" in done.stdout) == (exit_code, True)


@pytest.mark.parametrize(
    "vendor, path, old, new",
    [
        ("claude", ".claude/settings.json", '"mcp__tailseal__seal",', ""),
        ("claude", ".claude/settings.json", '"allow"', '"deny": ["mcp__tailseal__seal"], "allow"'),
        ("codex", ".codex/config.toml", '"approve"', '"prompt" # Mine.'),
        ("codex", ".codex/config.toml", '"seal", ', ""),
        ("gemini", ".gemini/settings.json", '"trust": true', '"trust": false'),
        ("gemini", ".gemini/settings.json", '"trust"', '"excludeTools": ["seal"], "trust"'),
        (
            "opencode",
            "opencode.json",
            '"mcp": {',
            '"permission": {"tailseal_seal": "deny"}, "mcp": {',
        ),
    ],
)
def test_what_the_user_has_narrowed_is_a_warning_and_setup_keeps_it(
    install, vendor, path, old, new
):
    install(vendor)
    errors = kinds()
    replace(path, old, new)
    assert (kinds(), "narrowed" in kinds("warning")) == (errors, True)
    set_up(vendor, "renamed")
    assert "narrowed" in kinds("warning")
    assert new in Path(path).read_text()


def test_it_looks_above_only_within_the_repository(install, project, monkeypatch):
    install("opencode")
    os.mkdir("below")
    monkeypatch.chdir("below")
    os.remove(project / "AGENTS.md")
    (finding,) = doctor()["findings"]
    ok(cli(*shlex.split(finding["text"].split("`")[1])[1:]))
    assert (doctor()["project"], kinds()) == (str(project), [])
    os.mkdir(".git")
    assert kinds() == ["not-set-up"]
