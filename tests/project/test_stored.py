"""What a release stored opens, whole. Never regenerate the samples in tests/data/."""

import json
import re
import shutil
from pathlib import Path

import pytest

from mcp_client import needs_mcp
from nats_member import Member
from support import DATA, cli, drain, ok
from tailseal import mailbox
from tailseal.handoff import Handoff, delta
from tailseal.sessions.register import Register
from tailseal.setup import undo
from tailseal_conformance._recipes.transcripts import DIALECTS


def lines(numbers):
    return "".join(f"{number}\n" for number in numbers)


@pytest.fixture(autouse=True)
def stored(scratch_folder, monkeypatch):
    shutil.copytree(DATA / "release-0.1", ".", dirs_exist_ok=True)
    monkeypatch.setenv("TAILSEAL_NOW", "2026-12-25T16:30:00Z")


def test_an_envelope_and_parts():
    assert (
        ok(cli("open", "message.sealed"))
        == ok(cli("join", *Path("parts").iterdir()))
        == lines(range(1, 301)).encode()
    )


def test_a_stream():
    assert (
        ok(cli("open", "--stream", DATA / "after-0.1/tokens.stream"))
        == "Do not pay 5 \u20ac.\n".encode()
    )


def test_a_pool_on_nats(nats_address):
    """The file has each message that the server held, by its number, and alice's receipt."""
    stored = json.loads((DATA / "after-0.1/pool-on-nats.json").read_bytes())
    pool = mailbox.Pool.create(nats_address)
    with Member(nats_address) as member:
        for part in ("chunks", "index"):
            for number, place, text in stored[part]:
                while member.write(place, text.encode(), part) < number:
                    pass
    alice, bob = mailbox.status(pool)["agents"]
    assert (alice["state"], alice["claimed"], bob["unread"], bob["claimed"]) == (
        "reachable",
        1,
        1,
        1,
    )
    assert len(mailbox.ack(pool, "alice", stored["receipt"])["committed"]) == 1
    shown = drain(pool, "bob", max_bytes=1500)
    (ask,) = (message for message in shown if message["reply_required"])
    assert (ask["body"], [owed["ref"] for owed in alice["owed"]]) == (
        "Is the build green?",
        [ask["ref"]],
    )
    pages = [message for message in shown if "page" in message]
    assert pages[0]["page"] == 2
    assert lines(range(500)).endswith("".join(page["body"] for page in pages))
    assert mailbox.Mailbox(pool).prune_archive("1m") == {"pruned": 1}


def test_a_pool():
    pool = mailbox.Pool("pool")
    alice, bob, carol = mailbox.status(pool)["agents"]
    assert (alice["state"], bob["claimed"], carol["state"], carol["last_seen"]) == (
        "reachable",
        1,
        "gone",
        "2026-12-25T12:00:00Z",
    )
    (ask,) = drain(pool, "carol")
    assert (ask["verdict"], ask["body"], [owed["ref"] for owed in alice["owed"]]) == (
        "intact",
        "Is the build green?\n",
        [ask["ref"]],
    )
    assert len(mailbox.ack(pool, "alice", Path("receipt").read_text())["committed"]) == 1
    pages = drain(pool, "bob", max_bytes=2000)
    rest = "".join(page["body"] for page in pages)
    assert (pages[0]["page"], rest) == (2, lines(range(int(rest.split()[0]), 600)))
    assert json.loads(ok(cli("mail", "doctor", "--pool", "pool", "--json")))["findings"] == []


@pytest.mark.parametrize("vendor", DIALECTS)
def test_a_mark(vendor):
    found = delta(vendor, f"handoff/{vendor}.jsonl", f"handoff/{vendor}.mark")
    assert (
        found.state,
        found.problems,
        len(delta(vendor, f"handoff/{vendor}.jsonl").messages),
    ) == ("quiet", [], 2)


def test_handoff_state():
    def handoffs():
        return json.loads(ok(cli("handoff", "status", "--json", cwd="handoff")))["handoffs"]

    delivered, waiting = handoffs()
    assert (delivered["state"], waiting["unseen"], waiting["pending"]["age_seconds"]) == (
        "quiet",
        2,
        5400,
    )
    (part,) = waiting["pending"]["parts"]
    ok(
        cli(
            "handoff",
            "ack",
            *re.findall(r"(?m)^token \w+: (\w+)", Path(part).read_text()),
            cwd="handoff",
        )
    )
    assert [(found["state"], found["pending"]) for found in handoffs()] == [("quiet", None)] * 2


def test_preparing_again_keeps_a_delivery_of_release_01_unless_it_has_a_secret():
    handoff = Handoff("handoff")
    waiting = handoff.status()["handoffs"][1]
    (part,) = waiting["pending"]["parts"]
    assert handoff.prepare(waiting["from"], waiting["to"])["parts"] == [part]

    shutil.copytree(DATA / "after-0.1/secret", "secret")
    hook = Handoff("secret").answer_hook("codex", {"hook_event_name": "UserPromptSubmit"})
    assert "PASSWORD=********" in str(hook["answer"])


def test_a_mark_with_an_audit_and_skipped_messages_and_a_delivery_of_those():
    shutil.copytree(DATA / "release-0.2/skipped", "skipped")
    handoff = Handoff("skipped")
    (pair,) = handoff.status()["handoffs"]
    assert (pair["skipped"], pair["pending"]["messages"]) == (1, 1)
    handoff.ack(re.findall(r"(?m)^token \w+: (\w+)", handoff.read("b")["text"]))
    found = delta("claude", "skipped/a.jsonl", "skipped/.tailseal/handoff/a_b.mark")
    assert (found.state, found.audit) == ("quiet", [])


def test_progress_with_a_checksum_and_an_outline():
    shutil.copytree(DATA / "after-0.1", "later")
    pages = drain(mailbox.Pool("later/pool"), "bob", max_bytes=1200)
    assert (pages[0]["page"], "".join(page["body"] for page in pages)) == (
        3,
        lines(range(600))[834:],
    )


@pytest.mark.parametrize("project, agent", [("later/handoff", "a"), ("handoff", "claude")])
def test_a_link_that_was_used_keeps_its_session(project, agent):
    """A later link says so itself. For one of release 0.1, its marks show it."""
    shutil.copytree(DATA / "after-0.1", "later")
    handoff = Handoff(project)
    handoff.link("claude", "next.jsonl", agent=agent)
    handoff.link("pi", "new.jsonl", agent="new")
    assert handoff.prepare(agent, "new")["messages"] > 0


def test_a_mark_that_lists_its_deliveries():
    shutil.copytree(DATA / "after-0.1", "later")
    (pair,) = Handoff("later/rewound").status()["handoffs"]
    assert (pair["unseen"], pair["pending"]["messages"]) == (1, 1)


def test_the_attendants_of_an_agent():
    folder = Path("pool/.agentchute/loop/state/alice/tailseal")
    folder.mkdir(exist_ok=True)
    shutil.copy(DATA / "after-0.1/attendants.json", folder)
    alice = mailbox.Mailbox("pool", "alice")
    with alice.attend():
        pass
    assert alice.status()["agents"][0]["state"] == "reachable"
    (folder / "attendants.json").unlink()
    with alice.attend():
        pass
    assert alice.status()["agents"][0]["state"] == "gone"


@needs_mcp
def test_what_setup_wrote_is_known_and_can_be_undone():
    shutil.copytree(DATA / "after-0.1/set-up", "project")
    mailbox.Pool.create("project")  # Git keeps no empty folders.
    assert [undo(vendor, project="project")["id"] for vendor in ("claude", "codex")] == ["a", "b"]
    assert list(Path("project").iterdir()) == []


def test_a_warning_that_names_its_session_ends_when_that_is_linked_again():
    shutil.copytree(DATA / "release-0.2/warned", "warned")
    handoff = Handoff("warned")
    handoff.link("pi", "warned/b.jsonl", agent="b")
    warning = "what a said in /project/first.jsonl is not handed over"
    assert warning in str(handoff.prepare("a", "b")["warnings"])
    handoff.link("claude", "warned/first.jsonl", agent="a")
    assert warning not in str(handoff.prepare("a", "b")["warnings"])


@pytest.mark.parametrize("vendor, agent", [("claude", "a"), ("codex", "b")])
def test_settings_with_one_hook_for_each_event(vendor, agent):
    shutil.copytree(DATA / "release-0.2/set-up", "project")
    for words in (["mail", "hooks", "--as", agent], ["handoff", "hook", "--as", agent], ["hook"]):
        done = cli(*words, "uninstall", "--vendor", vendor, "--json", cwd="project")
        assert json.loads(ok(done))["changed"]
    assert "-m tailseal" not in "".join(map(Path.read_text, Path(f"project/.{vendor}").glob("*")))


@needs_mcp
def test_the_records_of_sessions_and_of_what_was_there_before_setup():
    shutil.copytree(DATA / "release-0.2/sessions", "project")
    Path("project/.tailseal/sessions").chmod(0o700)  # Git keeps no such mode.
    named = {one.name: one.id for one in Register("project").read()}
    assert named == {"one": "a", "two": "a-2"}
    pool = mailbox.Pool.create("project")
    pool._store.inbox("a-2").create(0)
    (agent,) = mailbox.status(pool)["agents"]
    assert (agent["session"]["base"], agent["session"]["state"]) == ("a", "ended")
    undo("claude", project="project")
    assert Path("project/.mcp.json").read_text() == '{"mcpServers": {}}\n'
    hooks = Path("project/.claude/settings.json").read_text()
    assert ("hook run" in hooks, "--parts" in hooks) == (True, False)
