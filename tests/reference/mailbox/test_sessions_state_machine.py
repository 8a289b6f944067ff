"""Any order in which sessions start, ask, end, are killed and resume, on either store, beside a model."""

import itertools
import os
import subprocess

import pytest
from hypothesis import settings, stateful
from hypothesis import strategies as st

from tailseal._support.process_table import identity_of
from tailseal.mailbox import Mailbox, Pool
from tailseal.mailbox.sessions import Sessions
from tailseal.sessions.joining import Caller

NAMES = st.sampled_from("abcd")


class Terminals(stateful.RuleBasedStateMachine):
    """The model: the id that each session has or had, and the messages that wait under each id."""

    def __init__(self, address, project):
        super().__init__()
        os.mkdir(project)
        pool = Pool.create(address, register=["bob"])
        self.bob, self.sessions = (
            Mailbox(pool, "bob"),
            Sessions(Mailbox(pool, "alice"), "claude", project),
        )
        self.processes, self.live, self.last_id = {}, {}, {}
        self.asks, self.waiting = [], {}

    def teardown(self):
        for name in list(self.processes):
            self.kill(name)

    def caller(self, name):
        return Caller("claude", name, [identity_of(self.processes[name].pid)])

    @stateful.rule(name=NAMES)
    def start_resume_or_go_on(self, name):
        if name not in self.processes:
            self.processes[name] = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
        others = {one.id for other, one in self.live.items() if other != name}
        session = self.live[name] = self.sessions.join(self.caller(name))
        self.sessions.mailbox(session).register()
        self.sessions.publish(session)
        assert session.id not in others
        if self.last_id.get(name) not in (None, *others):
            assert session.id == self.last_id[name]
        elif not others:
            assert session.id == "alice"
        else:
            assert (
                session.id
                not in {agent for other, agent in self.last_id.items() if other != name} - {"alice"}
                or name in self.last_id
            )
        self.last_id[name] = session.id

    @stateful.rule(name=NAMES)
    def end(self, name):
        if self.live.pop(name, None):
            self.sessions._end(self.caller(name))

    @stateful.rule(name=NAMES)
    def kill(self, name):
        self.live.pop(name, None)
        if process := self.processes.pop(name, None):
            process.kill()
            process.communicate()

    @stateful.rule(name=NAMES)
    def ask(self, name):
        if session := self.live.get(name):
            sent = self.sessions.mailbox(session).send("bob", b"May I?", ask=True)
            self.asks.append((sent["ref"], session.id))

    @stateful.precondition(lambda self: self.asks)
    @stateful.rule()
    def reply_to_the_base(self):
        ref, asker = self.asks.pop()
        sent = self.bob.send("alice", b"NO", reply_to=ref)
        assert sent["to"] == asker
        assert ("has ended" in sent["warning"]) == all(
            one.id != asker for one in self.live.values()
        )
        self.waiting.setdefault(asker, []).append(sent["ref"])

    @stateful.rule(name=NAMES, takes_the_rest=st.booleans())
    def read(self, name, takes_the_rest):
        if session := self.live.get(name):
            for agent in [
                session.id,
                *(self.sessions.mail_left_behind(session) if takes_the_rest else ()),
            ]:
                mailbox = self.sessions.reader(session, agent, is_subagent=False)
                batch = mailbox.check(max_bytes=0)
                assert [one["ref"] for one in batch["messages"]] == self.waiting.pop(agent, [])
                if batch["receipt"]:
                    mailbox.ack(batch["receipt"])

    @stateful.invariant()
    def no_mail_is_stranded(self):
        held = {one.id for one in self.live.values()}
        for session in self.live.values():
            assert self.sessions.mail_left_behind(session).keys() == self.waiting.keys() - held


@pytest.mark.slow
@pytest.mark.both_stores
def test_sessions_that_start_end_and_resume(pool):
    numbers = itertools.count()

    def machine():
        number = next(numbers)
        return Terminals(f"{pool.root}-{number}", f"project-{number}")

    stateful.run_state_machine_as_test(
        machine, settings=settings(max_examples=25, stateful_step_count=40)
    )
