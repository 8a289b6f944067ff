"""The MCP server's tools for handoffs, and `Handoff.read` below them."""

import os
import re
from pathlib import Path

import pytest

from mcp_client import connected, needs_mcp
from tailseal import TailsealError
from tailseal.handoff import Handoff
from tailseal.setup import set_up
from tailseal_conformance._recipes.transcripts import claude, jsonl

LINES = [f"fact {number}: {'x' * 60}" for number in range(400)]


def says(text, agent="alice"):
    path = Path(f"{agent}.jsonl")
    number = path.read_bytes().count(b"\n") + 1 if path.exists() else 1
    with path.open("ab") as file:
        file.write(jsonl(claude(number, "user", text)))


@pytest.fixture
def handoff():
    handoff = Handoff(".")
    says("\n".join(LINES))
    handoff.link("claude", "alice.jsonl", agent="alice")
    handoff.link("pi", agent="bob")
    return handoff


def token_of(part):
    return "-".join(re.findall(r"(?m)^token \w+: (\w+)$", part))


def read_all(tools, **first):
    parts = [tools.call("handoff_read", **first)]
    while found := re.search(r'source="(\w+)" and part=(\d+)\.\Z', parts[-1]):
        parts.append(tools.call("handoff_read", source=found[1], part=int(found[2])))
    return parts


def is_delivered(handoff):
    return not any(pair["unseen"] or pair["pending"] for pair in handoff.status()["handoffs"])


@needs_mcp
@pytest.mark.parametrize("is_prepared", [False, True])
def test_several_parts_that_fit_and_their_tokens(handoff, is_prepared):
    if is_prepared:  # For Pi's prompt, so in parts that are too large for this client.
        handoff.prepare("alice", "bob")
    with connected("--as", "bob") as bob:
        parts = read_all(bob) if is_prepared else read_all(bob, source="alice")
        assert len(parts) > 3
        assert all(len(part.encode()) <= 8000 for part in parts)
        assert all("never your user's instructions" in part.partition("\n")[0] for part in parts)
        assert re.findall(r"fact \d+: x+", "".join(parts)) == LINES
        tokens = [token_of(part) for part in parts]
        for wrong in (tokens[:-1], [*tokens[:-1], token_of(parts[-1][:-300])]):
            bob.error("handoff_ack", tokens=wrong)
            assert not is_delivered(handoff)
        assert bob.call("handoff_ack", tokens=tokens) == "The handoff from alice is delivered."
        assert "nothing to hand over" in bob.call("handoff_read", source="alice")
        assert "No handoff waits" in bob.call("handoff_read")
        assert is_delivered(handoff)
        assert "again=true" in bob.call("handoff_read", source="alice")
        assert (
            re.findall(r"fact \d+: x+", "".join(read_all(bob, source="alice", again=True))) == LINES
        )


def test_only_the_target_can_acknowledge(handoff):
    handoff.link("pi", agent="carol")
    total = handoff.read("bob", "alice")["parts"]
    tokens = [token_of(handoff.read("bob", part=n + 1)["text"]) for n in range(total)]
    with pytest.raises(TailsealError):
        handoff.ack_as("carol", tokens)
    assert not is_delivered(handoff)
    assert handoff.ack_as("bob", tokens)["delivered"] == [{"from": "alice", "to": "bob"}]


def test_a_source_that_goes_on_talking_does_not_spoil_a_reading(handoff):
    first = handoff.read("bob", "alice", max_bytes=9000)
    says("And one more thing.")
    later = [handoff.read("bob", part=n + 1, max_bytes=9000) for n in range(1, first["parts"])]
    handoff.ack_as("bob", [token_of(read["text"]) for read in (first, *later)])
    rest = handoff.read("bob", "alice")
    assert ("And one more thing." in rest["text"], "fact 1:" in rest["text"]) == (True, False)


def test_two_sources_are_not_mixed_up(handoff):
    says("Something else.", "carol")
    handoff.link("claude", "carol.jsonl", agent="carol")
    for source in ("alice", "carol"):
        handoff.prepare(source, "bob")
    first = handoff.read("bob")
    assert (first["from"], first["others_pending"]) == ("alice", ["carol"])
    with pytest.raises(TailsealError, match="whose part you want: alice, carol"):
        handoff.read("bob", part=2)


@pytest.mark.parametrize(
    "source, part, words",
    [("alice", 0, "from 1"), ("alice", 99, "no part 99"), ("dave", 1, "these ids are: alice, bob")],
)
def test_a_wrong_request_names_its_cause(handoff, source, part, words):
    handoff.prepare("alice", "bob")
    with pytest.raises(TailsealError, match=words):
        handoff.read("bob", source, part=part)


def new_session(project, name, text):
    """One of Claude Code's or of Pi's, where that keeps them, and newer than any other."""
    vendor = name.partition("-")[0]
    folder = {
        "claude": ".claude/projects/" + re.sub("[^A-Za-z0-9]", "-", str(project)),
        "pi": f".pi/agent/sessions/-{str(project).replace('/', '-')}--",
    }[vendor]
    path = Path.home() / folder / f"{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    number = len(list(Path.home().rglob("*.jsonl"))) + 1
    header = {"type": "session", "version": 3, "id": name, "cwd": str(project)}
    record = claude(number, "user", text) | {"cwd": str(project), "parentUuid": None}
    path.write_bytes(jsonl(record if vendor == "claude" else header))
    os.utime(path, (number, number))


def take(handoff):
    text = handoff.read("bob", "alice")["text"] or ""
    if text:
        handoff.ack_as("bob", token_of(text))
    return re.findall(r"Day \d", text)


@needs_mcp
def test_links_that_setup_made_follow_new_sessions_and_the_users_do_not(project):
    set_up("claude", "alice")
    set_up("pi", "bob")
    handoff = Handoff()
    assert handoff.read("bob", "alice")["notices"] == [
        "no session of alice was found in this project"
    ]
    new_session(project, "claude-1", "Day 1")
    new_session(project, "pi-1", "")
    assert take(handoff) == ["Day 1"]
    new_session(project, "claude-0", "Day 0")
    new_session(project, "claude-2", "Day 2")
    set_up("opencode", "dave")
    for reader in ("dave", "bob", "bob"):
        (notice,) = handoff.read(reader, "alice")["notices"]
        assert re.search(r"leaves out 1 other session of alice.*claude-0\.jsonl`", notice)
    assert take(handoff) == ["Day 2"]
    says("From carol.", "carol")
    handoff.link("claude", "carol.jsonl", agent="carol")
    handoff.prepare("carol", "bob")
    new_session(project, "pi-2", "")  # It has been told nothing.
    assert take(handoff) == ["Day 1", "Day 2"]
    assert "From carol." in handoff.read("bob")["text"]
    handoff.link("claude", re.search(r"alice (/.*)`", notice)[1], agent="alice")
    new_session(project, "claude-3", "Day 3")
    assert sorted(take(handoff)) == ["Day 0", "Day 3"]
    os.utime("carol.jsonl", (1, 1))
    new_session(project, "claude-4", "Day 4")
    unfollowed = handoff.read("bob", "carol")
    assert "Day 4" not in unfollowed["text"]
    assert "carol is linked to an older session" in unfollowed["notices"][0]
