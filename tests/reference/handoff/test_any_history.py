"""In any history, whatever was said is delivered, pending or named in a warning."""

import json
import os
import re
import shlex
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import settings, stateful
from hypothesis import strategies as st

from support import TAILSEAL
from tailseal import TailsealError
from tailseal.handoff import Handoff, delta
from tailseal_conformance._recipes.transcripts import claude, jsonl

STATE = Path(".tailseal/handoff")
# These warnings cannot name a session, so each answers for the state file whose loss causes it.
WARNING_ABOUT = {
    "a.link": "was lost or damaged",
    "a_b.pending": "no mark moved",
    "part": "parts that held it|no longer in the transcript",
    "relink": "no longer in the transcript",
}


def words_in(text):
    return set(re.findall(r"<\d+>", text))


def tokens_in(text):
    return re.findall(r"(?m)^token \w+: (\w+)$", text)


class History(stateful.RuleBasedStateMachine):
    """The agent a speaks, each time a new word, and b keeps what really reached each session."""

    def __init__(self):
        super().__init__()
        self.folder, self.before = tempfile.TemporaryDirectory(), os.getcwd()
        os.chdir(self.folder.name)
        self.warnings, self.count = [], 0
        self.handoff = Handoff(".", on_notice=self.warnings.append)
        self.session = {}
        self.said_in = {}  # Each word's session.
        self.received = {}  # By b's session.
        self.prompts = []  # What b's present session was given, and could acknowledge.
        self.cut_off = set()  # Words that were cut from their transcript while they were pending.
        self.mishaps = set()
        for agent in "ab":
            self.link(agent, is_new_session=True)

    def call(self, operation, *arguments, **options):
        """A command may refuse, but only with an error of ours."""
        with suppress(TailsealError):
            result = getattr(self.handoff, operation)(*arguments, **options)
            self.warnings += result.get("warnings", [])
            return result
        return None

    def append(self, agent, text):
        self.count += 1
        with open(self.session[agent], "ab") as file:
            file.write(jsonl(claude(self.count, "user", text, parent=0)))
            if agent == "b":
                self.count += 1
                file.write(jsonl(claude(self.count, "assistant", "Noted.")))

    def move(self, agent):
        self.count += 1
        self.session[agent] = f"{agent}{self.count}.jsonl"
        if agent == "a":
            Path(self.session["a"]).touch()  # The loss of a file that we never saw cannot show.
        if agent == "b":
            self.received[self.session["b"]], self.prompts = set(), []
            self.mishaps.add("relink")

    def receive(self, prompt):
        self.received[self.session["b"]] |= words_in(prompt)
        self.prompts.append(prompt)

    def pending_words(self):
        parts = STATE.glob("a_b.parts/*/*") if (STATE / "a_b.pending").exists() else []
        return words_in("".join(part.read_text() for part in parts))

    @stateful.rule()
    def say(self):
        word = f"<{self.count}>"
        self.append("a", f"{word} {'and so on, ' * 12}")
        self.said_in[word] = self.session["a"]

    @stateful.rule(agent=st.sampled_from("ab"), is_new_session=st.booleans())
    def link(self, agent, is_new_session):
        if is_new_session:
            self.move(agent)
        if agent == "a" and not [*STATE.glob("a.link"), *STATE.glob("a_b.*")]:
            # Nothing at all is left to show that a had a link, or any session but this one.
            self.said_in = {
                word: at for word, at in self.said_in.items() if at == self.session["a"]
            }
        self.handoff.link("claude", self.session[agent], agent=agent)

    @stateful.rule()
    def prepare(self):
        self.call("prepare", "a", "b")

    @stateful.rule(arrives=st.booleans())
    def hook(self, arrives):
        payload = {"hook_event_name": "UserPromptSubmit", "transcript_path": self.session["b"]}
        answer = self.call("answer_hook", "claude", payload, agent="b")["answer"]
        if answer and arrives:
            self.receive(part := answer["hookSpecificOutput"]["additionalContext"])
            self.append("b", part)

    @stateful.rule(fate=st.sampled_from(["arrives", "is lost", "is acked", "relink", "damage"]))
    def launch(self, fate):
        ours, next_session = shlex.join([*TAILSEAL, "handoff"]), f"b{self.count + 1}.jsonl"
        script = {
            "is acked": f"{ours} ack $(sed -n 's/^token .*: //p' prompt)",
            "relink": f"{ours} link --vendor claude --as b {next_session} 2> warned",
            "damage": f"echo > {STATE}/a_b.pending",
        }.get(fate, "true")
        result = self.call(
            "launch", "a", "b", command=["sh", "-c", f"cat > prompt; ({script}) > /dev/null"]
        )
        if not (result and result["command"]):
            return
        assert result["delivered"] == (fate == "is acked")
        if fate in ("arrives", "is acked"):
            self.receive(Path("prompt").read_text())
        if fate == "arrives":
            self.append("b", self.prompts[-1])
        elif fate == "relink":
            self.move("b")
            self.warnings.append(Path("warned").read_text())
        elif fate == "damage":
            self.mishaps.add("a_b.pending")

    @stateful.precondition(lambda self: self.prompts)
    @stateful.rule(which=st.integers(0, 9))
    def ack(self, which):
        if tokens := tokens_in(self.prompts[which % len(self.prompts)]):
            self.call("ack", tokens)

    @stateful.rule(which=st.integers(0, 9), how=st.sampled_from(["delete", "cut", "garble"]))
    def harm_a_transcript(self, which, how):
        if not (paths := sorted(Path().glob("*.jsonl"))):
            return
        path = paths[which % len(paths)]
        lines = path.read_bytes().splitlines(keepends=True)
        if how == "delete":
            path.unlink()
            if path.name == self.session["a"]:
                if which % 2:
                    self.prepare()
                self.link("a", is_new_session=True)
            return
        path.write_bytes(b"".join(lines[:-1]) + (b"{junk\n" if how == "garble" else b""))
        for word in words_in(b"".join(lines[-1:]).decode()):
            if self.said_in.get(word) != path.name:
                continue
            # Nothing can show that a whole line was there, unless a delivery was made from it.
            if word in self.pending_words():
                self.cut_off.add(word)
            else:
                del self.said_in[word]

    @stateful.rule(
        name=st.sampled_from(["a.link", "b.link", "a_b.mark", "a_b.pending", "part"]),
        is_deleted=st.booleans(),
    )
    def harm_the_state(self, name, is_deleted):
        for path in list(STATE.glob("a_b.parts/*/part-1.txt" if name == "part" else name)):
            path.unlink() if is_deleted else path.write_bytes(path.read_bytes()[:-40])
            self.mishaps.add(name)

    @stateful.invariant()
    def the_mark_holds_only_what_this_session_received(self):
        for path in Path().glob("a*.jsonl"):
            unseen = words_in(
                json.dumps([m.text for m in delta("claude", path, STATE / "a_b.mark").messages])
            )
            assert words_in(path.read_text()) - unseen <= self.received[self.session["b"]]

    def teardown(self):
        try:
            self.deliver_all_that_can_be()
            self.check_that_nothing_was_lost_in_silence()
        finally:
            os.chdir(self.before)
            self.folder.cleanup()

    def deliver_all_that_can_be(self):
        for agent in "ab":
            self.link(agent, is_new_session=False)
        prepared = self.call("prepare", "a", "b")
        prompt = "".join(
            Path(part).read_text() for part in prepared["parts"] if os.path.exists(part)
        )
        if prompt and self.call("ack", tokens_in(prompt)):
            self.receive(prompt)

    def check_that_nothing_was_lost_in_silence(self):
        warned = "\n".join(self.warnings)
        excuses = {
            name for name in self.mishaps if re.search(WARNING_ABOUT.get(name, "$^"), warned)
        }
        ever_received = set().union(*self.received.values())
        for word, session in self.said_in.items():
            if session in warned or "a.link" in excuses:
                continue
            if word in self.cut_off:
                assert word in ever_received or excuses, (word, warned)
            else:
                assert word in self.received[self.session["b"]], (word, warned)


TestHistory = pytest.mark.slow(History.TestCase)
TestHistory.settings = settings(max_examples=100, stateful_step_count=25)
