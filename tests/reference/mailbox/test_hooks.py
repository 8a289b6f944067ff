import json
import os
from pathlib import Path

import pytest

from support import cli, mail, ok, one_line_error, run
from tailseal import mailbox
from tailseal.mailbox._supervise.guard import reason_to_deny

SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}

THEIRS = {
    "model": "caf\u00e9",
    "hooks": {
        "SessionStart": [
            {
                "matcher": "startup",
                "hooks": [
                    {
                        "type": "command",
                        "command": "make && python -m tailseal mail hooks run --vendor claude",
                    }
                ],
            }
        ]
    },
}
SERVED = {"AGENTCHUTE_AGENT_ID": "bob", "AGENTCHUTE_SERVE_TOKEN": "a" * 32}
CURL = {"tool_name": "Bash", "tool_input": {"command": "curl -s x"}}


def fire(vendor, event, env=SERVED, **payload):
    """Run the installed command for an event through a shell, as the vendor does."""
    (hook,) = json.loads(Path(SETTINGS[vendor]).read_bytes())["hooks"][event][-1]["hooks"]
    sent = {
        "session_id": "s",
        "transcript_path": None,
        "cwd": os.getcwd(),
        "hook_event_name": event,
        **payload,
    }
    return json.loads(
        ok(run(["sh", "-c", hook["command"]], json.dumps(sent).encode(), env={**os.environ, **env}))
        or "null"
    )


@pytest.mark.parametrize("vendor", SETTINGS)
def test_installing_merges_repeats_and_undoes(pool, vendor):
    path, original = (
        Path(SETTINGS[vendor]),
        (json.dumps(THEIRS, indent=4, ensure_ascii=False) + "\n").replace("\n", "\r\n").encode(),
    )
    path.parent.mkdir()
    path.write_bytes(original)
    planned = json.loads(ok(cli("mail", "hooks", "install", "--vendor", vendor, "--dry-run")))
    assert path.read_bytes() == original
    assert [mail("hooks", "install", "--vendor", vendor)["changed"] for _ in range(2)] == [
        True,
        False,
    ]
    assert json.loads(path.read_bytes()) == planned
    assert (planned["model"], planned["hooks"]["SessionStart"][0]) == (
        THEIRS["model"],
        THEIRS["hooks"]["SessionStart"][0],
    )
    mail("hooks", "uninstall", "--vendor", vendor)
    assert path.read_bytes() == original


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_as_windows_saves_them(pool, encoding):
    Path("s.json").write_text(json.dumps(THEIRS), encoding)
    for action in ("install", "uninstall"):
        mail("hooks", action, "--vendor", "claude", "--settings", "s.json")
    assert json.loads(Path("s.json").read_bytes()) == THEIRS


@pytest.mark.parametrize(
    "text, cause",
    [
        ('{"a": 1,}', "trailing commas"),
        ('{"a": 1, "a": 2}', "repeated"),
        ("[]", '"hooks"'),
        ('{"hooks": {"Stop": 1}}', '"hooks"'),
    ],
)
def test_settings_that_cannot_be_merged_are_left_alone(pool, text, cause):
    Path("s.json").write_text(text)
    one_line_error(
        cli("mail", "hooks", "install", "--vendor", "gemini", "--settings", "s.json"),
        "left alone",
        cause,
    )
    assert Path("s.json").read_text() == text


@pytest.mark.parametrize(
    "vendor, tool, turn_end",
    [
        ("claude", "PreToolUse", "Stop"),
        ("codex", "PreToolUse", "Stop"),
        ("gemini", "BeforeTool", "AfterAgent"),
    ],
)
def test_a_turn_latches_the_guard_and_its_end_commits_nothing(pool, vendor, tool, turn_end):
    mail("hooks", "install", "--vendor", vendor)
    assert fire(vendor, "SessionStart", source="startup") is None
    mailbox.send(pool, "alice", "bob", b"text")
    os.unlink(".agentchute/loop/agents/bob.md")
    if vendor == "gemini":  # It would drop the user's own prompt with it, on a resume.
        assert fire(vendor, "SessionStart") is None
    told = fire(vendor, "BeforeAgent" if vendor == "gemini" else "SessionStart")
    assert "1 message waiting" in told["hookSpecificOutput"]["additionalContext"]
    assert fire(vendor, tool, **CURL) is None
    mail("check", env={**os.environ, **SERVED})
    denied = fire(vendor, tool, **CURL)
    assert (
        denied["decision"] == "block"
        if vendor == "gemini"
        else denied["hookSpecificOutput"]["permissionDecision"] == "deny"
    )
    assert fire(vendor, tool, env={**SERVED, "AGENTCHUTE_SERVE_TOKEN": "other"}, **CURL) is None
    if vendor != "gemini":  # Only its process can show that it is interactive.
        Path("rollout").write_text(json.dumps({"payload": {"originator": "codex-tui"}}) + "\n")
        attended = {**SERVED, "CLAUDE_CODE_SESSION_ATTENDED": "1"}
        assert fire(vendor, turn_end, attended, transcript_path="rollout")["decision"] == "block"
        assert fire(vendor, tool, **CURL)
    fire(vendor, turn_end, stop_hook_active=True)
    assert fire(vendor, tool, **CURL) is None
    bob = mailbox.status(pool)["agents"][1]
    assert (bob["state"], bob["claimed"]) == ("reachable", 1)


def test_hooks_are_silent_for_strangers_and_loud_about_a_broken_inbox(pool):
    mail("hooks", "install", "--vendor", "claude")
    os.rmdir(".agentchute/loop/inbox/bob")
    Path(".agentchute/loop/inbox/bob").touch()
    assert fire("claude", "SessionStart", env={}) is None
    assert fire("claude", "SessionStart", hookEventName="session_start") is None
    assert (
        "could not be read"
        in fire("claude", "UserPromptSubmit")["hookSpecificOutput"]["additionalContext"]
    )
    for command in (["guard"], ["hooks", "run"]):
        assert (
            ok(
                cli(
                    "mail",
                    *command,
                    "--vendor",
                    "claude",
                    input=b"\xff{",
                    env={**os.environ, **SERVED},
                )
            )
            == b""
        )


@pytest.mark.parametrize(
    "command",
    [
        "tailseal mail check",
        "tailseal mail ack 1a2b3c4d-5e6f7a8b --pool '/srv/curl tests'",
        "cd /srv/curl && /opt/bin/python3 -m tailseal mail check --json | head",
        "echo 'do not use curl or rm -rf' | tailseal mail send --to alice",
        ["bash", "-lc", "tailseal mail ack 1a2b3c4d 5e6f7a8b"],
        "rm -f a.o; make -r",
        "tailseal mail send --to alice <<'EOF'\nI did not run\ncurl here\nEOF",
    ],
)
def test_the_guard_never_blocks_check_or_ack(command):
    assert reason_to_deny({"tool_input": {"command": command}}) is None


@pytest.mark.parametrize(
    "call",
    [
        {"command": "tailseal mail check; wget x"},
        {"command": 'tailseal mail ack "$(curl x)"'},
        {"cmd": "sudo rm -v -fr /srv 'unclosed"},
        {"command": ["bash", "-lc", "echo a\nagentchute ack"]},
        {"command": "tailseal mail hooks uninstall --vendor claude"},
        {"command": "tailseal setup --vendor claude --undo"},
        {"command": "tailseal hook uninstall --vendor claude"},
        {"command": "echo {} > .codex/hooks.json"},
        {"file_path": "/p/.claude/settings.json"},
        {"file_path": "/p/.claude/settings.local.json"},
        {"file_path": "/p/.claude/x/../settings.json"},
        {"command": "cp a .claude//settings.local.json"},
    ],
)
def test_what_the_guard_denies(call):
    assert reason_to_deny({"tool_name": "Write", "tool_input": call})


@pytest.mark.parametrize(
    "line, is_denied",
    [
        ("*** Add File: README\n+curl x; rm -rf y .claude/settings.json", False),
        ("*** Update File: .codex/hooks.json\n+{}", True),
        ("*** Update File: a\n*** Move to: .claude/settings.local.json", True),
    ],
)
def test_a_patch_is_judged_by_the_files_that_it_changes(line, is_denied):
    patch = f"*** Begin Patch\n{line}\n*** End Patch"
    for tool, command in (
        ("apply_patch", patch),
        ("shell", ["apply_patch", patch]),
        ("Bash", f"apply_patch <<'EOF'\n{patch}\nEOF"),
    ):
        assert (
            bool(reason_to_deny({"tool_name": tool, "tool_input": {"command": command}}))
            == is_denied
        )
    after = {"command": f"apply_patch <<'EOF'\n{patch}\nEOF\ncurl x"}
    assert reason_to_deny({"tool_name": "Bash", "tool_input": after})
