"""Several sessions of one agent: their ids, their mail, and how they hear of it."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from mcp_client import connected, needs_mcp
from nats_servers import NatsServer
from session_stand_in import Session
from support import cli, eventually, ok, one_line_error, run
from tailseal.agents import hooks_of
from tailseal.agents.hooks import Event
from tailseal.agents.tools import CUE
from tailseal.handoff import Handoff
from tailseal.mailbox import Mailbox, Pool, UnreachableError, nats_accounts
from tailseal.mailbox._leases import take
from tailseal.mailbox._sessions import record
from tailseal.setup import set_up
from tailseal_conformance._recipes import transcripts as t

pytestmark = needs_mcp
BOTH_STORES = pytest.mark.parametrize("bob", ["files", "nats"], indirect=True)


@pytest.fixture
def bob(request):
    """A sender, in a project where Claude Code is alice."""
    is_on_nats = getattr(request, "param", "") == "nats"
    pool = Pool.create(request.getfixturevalue("nats_address")).root if is_on_nats else None
    request.getfixturevalue("project")
    bob = Mailbox(set_up("claude", "alice", pool=pool)["pool"], "bob")
    bob.register()
    return bob


def ask(session, bob):
    session.tools.call("mail_send", to="bob", text="May I drop the table?", ask=True)
    return bob.check()["messages"][-1]


def status_of(bob, agent):
    return next(one for one in bob.status()["agents"] if one["id"] == agent)


@BOTH_STORES
def test_a_reply_reaches_the_session_that_asked_even_if_it_is_sent_to_the_base(bob):
    with Session("one").open() as first, Session("two").open() as second:
        assert (first.id, second.id) == ("alice", "alice-2")
        question = ask(second, bob)
        assert bob.send("alice", b"NO", reply_to=question["ref"])["to"] == "alice-2"
        eventually(lambda: "--as alice-2" in second.prompt())
        assert (first.prompt(), first.take_mail()) == ("", "No mail.")
        assert "| NO" in second.take_mail()
        assert status_of(bob, "alice-2")["owed"] == []


def test_its_shell_has_the_sessions_id_also_when_it_gives_the_base(bob):
    with Session("one").open(has_server=False), Session("two").open(has_server=False) as second:
        bob.send("alice", b"For the first.")
        bob.send("alice-2", b"For the second.")
        for options in ([], ["--as", "alice"]):
            shown = ok(second.shell("mail", "check", *options))
            assert (b"second." in shown, b"first." in shown) == (True, False)
        ok(second.shell("mail", "send", "--to", "bob", input=b"Hello."))
    assert bob.check()["messages"][0]["from"] == "alice-2"


def test_a_resumed_session_has_its_id_again_though_another_began_meanwhile(bob):
    with Session("one").open():
        with Session("two").open() as second:
            question = ask(second, bob)
        assert "has ended" in bob.send("alice-2", b"NO", reply_to=question["ref"])["warning"]
        with Session("three").open() as third, Session("two").open() as resumed:
            assert (third.id, resumed.id) == ("alice-3", "alice-2")
            assert "| NO" in resumed.take_mail()
    with Session("four").open() as alone:
        assert alone.id == "alice"


@BOTH_STORES
def test_a_reply_follows_a_resumed_session_whose_id_was_taken(bob):
    with Session("one").open() as first:
        question = ask(first, bob)
    with Session("two").open() as second:
        theirs = ask(second, bob)
    with Session("two").open() as second, Session("one").open() as resumed:
        sent = [bob.send("alice", b"NO", reply_to=one["ref"]) for one in (question, theirs)]
        assert [one["to"] for one in sent] == [resumed.id, second.id] == ["alice-2", "alice"]
        assert "| NO" in resumed.take_mail()
        assert [owed["ref"] for owed in status_of(bob, "alice")["owed"]] == [theirs["ref"]]
        assert bob.send("alice", b"Or yes.", reply_to=question["ref"])["to"] == "alice-2"


def test_a_follow_up_to_ones_own_question_goes_where_it_is_sent(bob):
    with Session("one").open(), Session("two").open() as second:
        ref = re.search(r"ref: (\S+)", second.tools.call("mail_send", to="alice", text="Hm?"))[1]
        assert "Sent to alice," in second.tools.call(
            "mail_send", to="alice", text="Or?", reply_to=ref
        )


def test_in_a_shell_the_id_of_an_ended_session_only_says_whose_mail_to_take(bob):
    def take(*options):
        shown = ok(second.shell("mail", "check", *options)).decode()
        ok(second.shell("mail", "ack", "-".join(re.findall(r"half: (\w+)", shown))))
        return re.findall(r"\| (.*)", shown)

    with Session("one").open(has_server=False) as first, Session("two").open() as second:
        bob.send("alice", b"Left.")
        first.close()
        bob.send("alice-2", b"Own.")
        ok(second.shell("mail", "send", "--as", "alice", "--to", "bob", input=b"Hello."))
        assert [take("--as", "alice"), take("--as", "alice")] == [["Left."], ["Own."]]
    assert bob.check()["messages"][0]["from"] == "alice-2"


def test_after_one_long_wait_for_the_pool_the_hooks_do_not_wait_again(request, tmp_path):
    with NatsServer(tmp_path / "nats") as server:
        request.getfixturevalue("project")  # Its PATH has no server.
        set_up("claude", "alice", pool=Pool.create(server.address()).root)
        with Session("one").open(has_server=False) as session:
            server.pause()
            told = [session.prompt(), session.prompt()]
            server.resume()
    assert all("could not be read" in one for one in told)
    assert ["a moment ago" in one for one in told] == [False, True]


def test_after_clear_the_terminal_keeps_its_id_and_its_server(bob):
    with Session("one").open() as first, Session("two").open() as second:
        first.close()
        second.hook(Event.SESSION_END)
        second.name = "cleared"
        second.hook(Event.SESSION_START, source="clear")
        bob.send("alice-2", b"Still there?")
        assert ("--as alice-2" in second.prompt(), second.id) == (True, "alice-2")
        with pytest.raises(UnreachableError, match=r"are reachable: alice-2\."):
            bob.send("alice", b"Gone.")


@BOTH_STORES
def test_another_session_is_offered_the_mail_of_one_that_has_ended_and_can_answer_it(bob):
    with Session("one").open() as first:
        with Session("two").open():
            ref = bob.send("alice-2", b"Which table?", ask=True)["ref"]
            assert "not yours" in first.tools.error("mail_check", of="alice-2")
        eventually(lambda: 'of=\\"alice-2\\"' in first.prompt())
        assert first.prompt() == ""
        assert 'of="alice-2"' in first.take_mail()
        assert "| Which table?" in first.take_mail(of="alice-2")
        first.tools.call("mail_send", to="bob", text="Users.", reply_to=ref)
        assert "alice-2" not in first.tools.call("mail_status").partition("bob:")[0]
    bob.check()
    assert status_of(bob, "bob")["owed"] == []


def test_status_says_where_each_session_is_and_what_it_does(bob, write):
    write(".git/HEAD", "ref: refs/heads/topic\n")
    with Session("one").open() as first, Session("two").open():
        first.prompt()
        lines = re.findall(r"(?m)^  (claude in .*: \w+)(?:;|$)", first.tools.call("mail_status"))
    place = f"claude in {Path.cwd()}, on the branch topic"
    assert lines == [f"{place}: working", f"{place}: idle"]


def test_a_session_whose_shell_goes_into_another_repository_stays_itself(bob, write):
    write("vendored/.git/HEAD", "")
    with Session("one").open() as session:
        session.folder /= "vendored"
        bob.send("alice", b"Hello.")
        assert "--as alice " in session.tool_result()
    assert os.listdir("vendored") == [".git"]


def test_a_number_that_is_another_agents_own_is_passed_over(bob):
    Mailbox(".", "alice-2").register()
    with Session("one").open(has_server=False), Session("two").open() as second:
        assert second.id == "alice-3"


def test_with_no_session_id_each_server_is_a_session_also_in_another_project(bob):
    os.mkdir("../other")
    options = "--as", "carol", "--pool", os.getcwd()
    with (
        connected(*options) as one,
        connected(*options) as two,
        connected(*options, cwd="../other") as three,
    ):
        ids = [tools.call("mail_status").split()[2] for tools in (one, two, three)]
    assert ids == ["carol.", "carol-2.", "carol-3."]


def test_a_damaged_register_is_made_again(bob):
    with Session("one").open() as first:
        for text in ("", "[1]", '{"sessions": [{"id": 1, "servers": [2], "is_live": 0}]}'):
            Path(".tailseal/sessions/sessions.json").write_text(text)
            assert first.prompt() == ""
            assert first.id == "alice"


def test_serve_wins_over_the_settings_and_an_agent_that_it_runs_keeps_its_own(bob):
    token = take(Mailbox(".")._context(), "carol")
    env = {"AGENTCHUTE_AGENT_ID": "carol", "AGENTCHUTE_SERVE_TOKEN": token}
    set_up("codex", "dave")
    with Session("one", env=env).open() as served, Session("t", "codex", env=env).open() as inner:
        assert (served.id, inner.id) == ("carol", "dave")
        assert (ask(served, bob)["from"], ask(inner, bob)["from"]) == ("carol", "dave")
        bob.send("carol", b"Hello.")
        assert "--as carol" in served.prompt()


@pytest.mark.parametrize(
    "client, is_alice",
    [
        ("grok-shell-tailseal", False),
        ("codex-mcp-client", False),
        ("claude-code", True),
        ("pico", True),
    ],
)
def test_only_another_known_vendors_client_is_refused_the_id(bob, client, is_alice):
    with connected("--as", "alice", "--vendor", "claude", client=client) as tools:
        assert (len(bob.status()["agents"]) == 2) == is_alice
        assert "TAILSEAL" in tools.call("seal", text="Hello.")
        if not is_alice:
            assert "set up for claude" in tools.error("mail_check")
            assert "set up for claude" in tools.error("handoff_read")


@pytest.mark.parametrize(
    "tool, call, is_denied",
    [
        ("mcp__tailseal__mail_check", {}, True),
        ("mcp__tailseal__mail_ack", {"receipt": "1-2"}, True),
        ("Bash", {"command": "cd x && python -m tailseal mail ack 1-2"}, True),
        ("Bash", {"command": "grep -r 'tailseal mail check' ."}, False),
        ("mcp__tailseal__mail_send", {"text": "Run tailseal mail check."}, False),
    ],
)
def test_a_subagent_is_kept_from_its_parents_mail(bob, tool, call, is_denied):
    with Session("one").open(has_server=False) as parent:
        bob.send("alice", b"Hello.")
        fields = {"tool_name": tool, "tool_input": call}
        assert ("deny" in parent.hook(Event.TOOL_CALL, agent_id="x", **fields)) == is_denied
        assert (parent.hook(Event.TOOL_CALL, **fields), parent.tool_result(agent_id="x")) == (
            "",
            "",
        )
        assert "1 message waiting" in parent.tool_result()


def test_a_subagent_of_codexs_is_known_by_its_thread(bob):
    set_up("codex", "dave")
    env = {"CODEX_SESSION_ID": "t", "CODEX_THREAD_ID": "child"}
    with Session("t", "codex", env=env).open() as session:
        bob.send("dave", b"Hello.")
        one_line_error(session.shell("mail", "check"), "a subagent")
        session.tools.meta = {"threadId": "child", "sessionId": "t"}
        assert "a subagent" in session.tools.error("mail_check")
    assert status_of(bob, "dave")["unread"] == 1


# Hearing of mail.


@BOTH_STORES
@pytest.mark.parametrize("has_server", [True, False])
def test_a_working_agent_hears_of_each_message_at_its_next_tool_call_once(bob, has_server):
    with Session("one").open(has_server=has_server) as session:
        assert (session.prompt(), session.tool_result()) == ("", "")
        for number in (1, 2):
            assert "at its next tool call" in bob.send("alice", b"STOP. Do not deploy.")["warning"]
            told = session.tool_result()
            assert (f"Mail: {number} message" in told, "STOP" in told) == (True, False)
            assert session.tool_result() == ""


@pytest.mark.parametrize("attended", [True, False])
def test_only_an_interactive_run_is_kept_going(bob, attended):
    with Session("one", attended=attended).open(has_server=False) as session:
        session.prompt()
        warning = bob.send("alice", b"Hello.")["warning"]
        assert ("block" in session.stop(), "it may not see this" in warning) == (attended, True)
        assert session.stop(stop_hook_active=True) == ""


@pytest.mark.parametrize("vendor", ["codex", "gemini", "pi", "opencode"])
def test_a_run_that_is_not_known_to_be_interactive_is_not_kept_going(bob, vendor):
    set_up(vendor, "dave")
    with Session("ses_1", vendor).open(has_server=False) as session:
        bob.send("dave", b"Hello.")
        assert "1 message waiting" in session.prompt()
        assert session.stop() == ""


@BOTH_STORES
def test_an_idle_agent_is_woken_five_times_and_then_only_after_a_typed_prompt(bob):
    with Session("one").open(has_socket=True) as session:
        for number in range(1, 6):
            assert bob.send("alice", b"The secret.")["warning"] is None
            assert session.cues == [CUE] * number
            eventually(lambda: len(session.answered) == len(session.cues))
            session.take_mail()
            eventually(lambda: session.stop() == "")
        assert "woken 5 times" in bob.send("alice", b"Again.")["warning"]
        session.prompt("<task-notification>A job has ended.")
        assert session.stop() == ""
        session.prompt("Go on.")
        session.take_mail()
        session.stop()
        assert bob.send("alice", b"Once more.")["warning"] is None
        assert len(session.cues) == 6


def test_a_wake_up_that_no_hook_follows_is_reported_and_not_repeated(bob, monkeypatch):
    monkeypatch.setattr(record, "SECONDS_TO_WAKE", 2)
    with Session("one").open(has_socket=True) as session:
        session.reacts = False
        for _ in range(2):
            assert "did not react" in bob.send("alice", b"Hello.")["warning"]
        assert eventually(lambda: session.cues) == [CUE]


@pytest.mark.parametrize("how", ["no route", "refuse", "headless", "no server"])
def test_the_sender_is_told_when_nothing_will_wake_the_recipient(bob, write, how):
    session = Session("one", attended=how != "headless")
    with session.open(has_socket=how != "no route", has_server=how != "no server"):
        if how == "refuse":
            write("~/.claude/settings.json", {"crossSessionInbound": "refuse"})
        done = cli("mail", "send", "--as", "bob", "--to", "alice", input=b"Hello.")
        assert b"alice will not see this before its next prompt" in done.stderr
        assert (done.returncode, session.cues) == (0, [])


def test_the_sender_is_told_of_a_dialog_that_holds_the_recipient(bob):
    with Session("one").open(has_socket=True) as session:
        session.prompt()
        running = json.loads(session.description.read_text())
        session.description.write_text(json.dumps(running | {"status": "waiting"}))
        eventually(lambda: "dialog" in str(status_of(bob, "alice")["session"]))
        assert "at a dialog" in bob.send("alice", b"Hello.")["warning"]


def test_an_agent_whose_turn_was_interrupted_is_woken(bob):
    with Session("one").open(has_socket=True) as session:
        session.prompt()
        bob.send("alice", b"Hello.")
        running = json.loads(session.description.read_text())
        session.description.write_text(json.dumps(running | {"status": "idle"}))
        assert eventually(lambda: session.cues) == [CUE]


def test_pinned_accounts_let_a_second_session_in_but_no_other_agent(request, tmp_path):
    passwords = {
        name: name.lower() for name in ("OPERATOR_PASSWORD", "PASSWORD_OF_ALICE", "PASSWORD_OF_BOB")
    }
    accounts = nats_accounts("nats://localhost/team", ["alice", "bob"])
    with NatsServer(tmp_path / "nats", accounts, passwords) as server:
        request.getfixturevalue("project")

        def address(user, password):
            return server.address("team").replace("//", f"//{user}:{password}@")

        Pool.create(address("pool_operator", "operator_password"))
        set_up("claude", "alice", pool=address("alice", "password_of_alice"))
        bob = Mailbox(address("bob", "password_of_bob"), "bob")
        bob.register()
        env = {"NATS_USER": "alice", "NATS_PASSWORD": "password_of_alice"}
        with Session("one", env=env).open(), Session("two", env=env).open() as second:
            bob.send("alice-2", b"NO", reply_to=ask(second, bob)["ref"])
            assert "| NO" in second.take_mail()
        assert cli(
            "mail", "register", "--as", "alice-2", "--pool", address("bob", "password_of_bob")
        ).returncode


@BOTH_STORES
def test_with_nothing_to_say_the_hooks_load_no_mailbox_and_start_no_python_before_a_call(bob):
    with Session("one").open() as session:
        session.prompt()
        events = json.loads(Path(".claude/settings.json").read_text())["hooks"]
        for name, fields in (
            ("PreToolUse", {}),
            ("PostToolUse", {}),
            ("UserPromptSubmit", {"prompt": "Go."}),
        ):
            payload = {"hook_event_name": name, "session_id": "one", "cwd": os.getcwd(), **fields}
            command = events[name][0]["hooks"][0]["command"].replace(" -P ", " -P -X importtime ")
            imported = run(["/bin/sh", "-c", command], json.dumps(payload).encode()).stderr
            assert (b"tailseal" in imported) == (name != "PreToolUse")
            assert not re.search(
                rb"tailseal\.(mailbox|cli|handoff)|\| +(typing|argparse)\n", imported
            )


@pytest.mark.parametrize("vendor", ["claude", "codex", "gemini", "pi", "opencode"])
def test_with_its_python_gone_every_hook_succeeds_and_the_prompts_tells_the_user(project, vendor):
    set_up(vendor, "dave")
    file = Path(hooks_of(vendor).settings_file)
    file.write_text(file.read_text().replace(sys.executable, "/gone/python"))
    session = Session("one", vendor, env={"AGENTCHUTE_AGENT_ID": "dave"})
    said = {event: session.hook(event) for event in hooks_of(vendor).event_names}
    assert "Tailseal is off" in json.loads(said.pop(Event.PROMPT))["systemMessage"]
    assert set(said.values()) == {""}


# Handoffs.


def speak(session, text):
    session.transcript.write_bytes(
        t.jsonl(t.claude(1, "user", "Go."), t.claude(2, "assistant", text))
    )
    session.prompt()


def test_one_session_takes_over_from_another_and_a_handoff_goes_only_to_its_target(bob):
    with Session("one").open() as first, Session("two").open() as second:
        speak(first, "The first plan.")
        speak(second, "The second plan.")
        Handoff().prepare("alice", "alice-2")
        assert (first.prompt(), "The first plan." in second.prompt()) == ("", True)
        taken = first.tools.call("handoff_read", source="alice-2")
        assert ("The second plan." in taken, "The first plan." in taken) == (True, False)


def test_a_lone_session_takes_over_from_the_one_that_had_its_id(bob):
    with Session("one").open() as first:
        speak(first, "The first plan.")
        assert "no session was alice before" in first.tools.error("handoff_read", source="alice")
    with Session("two").open() as second:
        speak(second, "What was it?")
        taken = second.tools.call("handoff_read", source="alice")
        assert ("The first plan." in taken, "What was it?" in taken) == (True, False)
        token = "-".join(re.findall(r"(?m)^token \w+: (\w+)$", taken))
        assert "is delivered" in second.tools.call("handoff_ack", tokens=[token])
        assert "nothing to hand over" in second.tools.call("handoff_read", source="alice")
