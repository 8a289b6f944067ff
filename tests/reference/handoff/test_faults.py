"""However a transcript moves and whenever we die, all of it arrives, and only by evidence."""

import itertools
import os
import random
import re
from pathlib import Path

import pytest

from support import with_fault
from tailseal.agents import vendor_named
from tailseal.handoff import Handoff, delta
from tailseal_conformance._recipes.transcripts import DIALECTS, claude, jsonl

PREPARE = ["handoff", "prepare", "--from", "a", "--to", "b"]
MARK = Path(".tailseal/handoff/a_b.mark")
PENDING = Path(".tailseal/handoff/a_b.pending")


class World:
    """A source whose every text is unique, and a target that keeps what really reached it."""

    def __init__(self, vendor, seed):
        self.vendor, self.dialect, self.chance = vendor, DIALECTS[vendor], random.Random(seed)
        self.rows, self.numbers, self.texts = [], itertools.count(1), itertools.count()
        self.received, self.target_rows = "", 0
        self.handoff = Handoff(".")
        for agent, its_vendor in (("a", vendor), ("b", "claude")):
            self.handoff.link(its_vendor, f"{agent}.jsonl", agent=agent)
        self.move("append")

    def say(self, number):
        return number, self.dialect.say(
            number, ("assistant", "user")[number % 2], f"<{next(self.texts)}>"
        )

    def move(self, how=None):
        how = how or self.chance.choice(
            ["append", "append", "revise", "reorder", "replay", "truncate", "replace", "tear"]
        )
        if how in ("append", "replace") or not self.rows:
            self.rows = [*(self.rows if how == "append" else []), self.say(next(self.numbers))]
        elif how == "revise":
            self.rows.append(self.say(self.chance.choice(self.rows)[0]))
        elif how == "reorder":
            self.chance.shuffle(self.rows)
        elif how == "replay":
            self.rows += self.rows[: self.chance.randrange(4)]
        elif how == "truncate":
            del self.rows[self.chance.randrange(len(self.rows)) :]
        data = jsonl(self.dialect.header, *(row for _, row in self.rows))
        Path("new" if how == "replace" else "a.jsonl").write_bytes(
            data[:-9] if how == "tear" else data
        )
        if how == "replace":
            os.replace("new", "a.jsonl")

    def prepare(self):
        """Return the paths of the pending parts."""
        return self.handoff.prepare("a", "b")["parts"]

    def acknowledge(self, paths):
        if tokens := self.deliver(paths, "tokens"):
            self.handoff.ack(tokens)

    def deliver(self, paths, route):
        """Let the parts reach the target. Return their tokens."""
        parts = [Path(path).read_bytes().decode() for path in paths]
        self.received += "".join(parts)
        if route == "transcript" and parts:
            self.target_rows += 2
            with open("b.jsonl", "ab") as file:
                file.write(jsonl(claude(self.target_rows - 1, "user", "".join(parts))))
                file.write(jsonl(claude(self.target_rows, "assistant", "Noted.")))
        return ["-".join(re.findall(r"(?m)^token \w+: (\w+)$", part)) for part in parts]

    def check_mark(self):
        """Whatever the transcript holds is either still in the delta, or has really arrived."""
        unseen = {m.text for m in delta(self.vendor, "a.jsonl", MARK).messages}
        assert [
            m.text
            for m in delta(self.vendor, "a.jsonl").messages
            if m.text not in unseen and m.text not in self.received
        ] == []
        assert not any(
            problem.kind == "damaged-mark"
            for problem in delta(self.vendor, "a.jsonl", MARK).problems
        )

    def finish(self):
        self.move("append")
        self.acknowledge(self.prepare())
        assert delta(self.vendor, "a.jsonl", MARK).state == "quiet"
        last_written = {number: re.search("<[0-9]+>", str(row))[0] for number, row in self.rows}
        assert [text for text in last_written.values() if text not in self.received] == []


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("vendor", DIALECTS)
@pytest.mark.slow
def test_every_message_arrives_and_none_is_recorded_without_evidence(vendor, seed, monkeypatch):
    world, reader = World(vendor, seed), vendor_named(vendor).Reader
    take = reader.take

    def take_while_it_moves(self, record):
        if world.chance.random() < 0.2:
            world.move()
        take(self, record)

    for _ in range(25):
        world.move()
        action = world.chance.choice(["lost", "tokens", "transcript", "moving", "moving", "killed"])
        if action == "killed":
            with_fault("kill", world.chance.randint(1, 12), *PREPARE)
        else:
            with monkeypatch.context() as patch:
                if action == "moving":
                    patch.setattr(reader, "take", take_while_it_moves)
                paths = world.prepare()
        if action in ("tokens", "moving"):
            world.acknowledge(paths)
        elif action == "transcript":
            world.deliver(paths, "transcript")
        world.handoff.status()  # It looks for evidence.
        world.check_mark()
    world.finish()


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["kill", "full"])
@pytest.mark.parametrize("command", ["prepare", "ack", "status", "launch"])
def test_a_fault_at_each_write(command, mode):
    world = World("claude", 0)
    for step in itertools.count(1):
        paths = world.prepare()
        arguments = ["handoff", command]
        if command == "prepare":
            world.move("append")
            arguments = PREPARE
        elif command == "launch":
            arguments += ["--", "true"]
        else:
            given = world.deliver(paths, "transcript" if command == "status" else "tokens")
            arguments += given if command == "ack" else []
        done = with_fault(mode, step, *arguments)
        world.check_mark()
        assert PENDING.exists() or delta("claude", "a.jsonl", MARK).state == "quiet"
        world.finish()
        world.move("append")
        if done is None:
            break
    assert step > 4
