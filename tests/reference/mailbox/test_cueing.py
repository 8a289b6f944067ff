"""When `serve` sends a key. The agent here only records them; tests/live has the real ones."""

import json
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import eventually, start
from tailseal import mailbox
from tailseal.agents.commands import Command
from tailseal.agents.tools import CUE
from tailseal.mailbox._supervise.keyboard import Keyboard

LEASE = Path(".agentchute/loop/state/carol/serve.claim")
RECORDER = '#!/bin/sh\nstty raw -echo; printf %s "$*" > arguments; exec cat > keys\n'


class Served:
    def __init__(self, process, pool):
        self._process, self._pool = process, pool
        eventually(Path("keys").exists)

    @property
    def keys(self):
        return Path("keys").read_bytes()

    def type(self, keys):
        self._process.stdin.write(keys)
        self._process.stdin.flush()
        eventually(lambda: self.keys.endswith(keys))

    def hook(self, event, session="one"):
        token = json.loads(LEASE.read_bytes())["serve_token"]
        own = mailbox.Mailbox(self._pool, "carol", token=token)
        payload = {"hook_event_name": event, "session_id": session}
        (own.guard if event == "BeforeTool" else own.answer_hook)("gemini", payload)

    def send(self):
        mailbox.send(self._pool, "alice", "carol", b"text")

    def wait_for_bell(self):
        """It rings when it has decided against keys."""
        eventually(lambda: b"\a" in Path("screen").read_bytes() or CUE.encode() in self.keys)


@contextmanager
def served(pool, program, *options, script=RECORDER):
    Path(program).write_text(script)
    Path(program).chmod(0o755)
    with open("screen", "wb") as screen, open("errors", "wb") as errors:
        words = "mail", "serve", "--as", "carol", *options, "--", f"./{program}"
        with start(*words, stdout=screen, stderr=errors) as process:
            try:
                yield Served(process, pool)
            finally:
                process.terminate()


TURN = ["BeforeAgent", "AfterAgent"]
NOT_IDLE = {
    "no hooks": [],
    "only started": ["SessionStart"],
    "at work": [*TURN, "BeforeAgent"],
    "kept going by another hook": [*TURN, "BeforeTool"],
    "an inner agent's turn ended": ["BeforeAgent", ("BeforeAgent", "two"), ("AfterAgent", "two")],
    "a draft": [*TURN, b"half"],
    "a menu": [*TURN, b"/model\r"],
    "a menu opened in the turn": ["BeforeAgent", b"/model\r", "AfterAgent"],
}


def play(agent, steps):
    for step in steps:
        if isinstance(step, bytes):
            agent.type(step)
        else:
            agent.hook(*([step] if isinstance(step, str) else step))


@pytest.mark.parametrize("name", NOT_IDLE)
def test_a_known_agent_gets_no_key_without_proof_that_it_is_idle(pool, name):
    with served(pool, "gemini") as agent:
        play(agent, NOT_IDLE[name])
        typed = agent.keys
        agent.send()
        agent.wait_for_bell()
        assert agent.keys == typed
        if name == "no hooks":
            eventually(lambda: "hooks install --vendor gemini" in Path("errors").read_text())


def test_an_agent_that_is_proved_idle_gets_the_cue(pool):
    approval, focus = b"\x1b[B\r", b"\x1b[O"
    with served(pool, "wrapper", "--vendor", "google") as agent:
        play(agent, [b"go\r", "BeforeAgent", "BeforeTool", approval, "AfterAgent", focus])
        agent.send()
        eventually(lambda: agent.keys.endswith(focus + CUE.encode() + b"\r"))
    assert Path("errors").read_text().count("no known agent") == 0


def test_a_session_that_was_interrupted_and_left_does_not_keep_the_next_from_its_cue(pool):
    with served(pool, "gemini") as agent:
        play(agent, ["BeforeAgent", b"/new\r", ("BeforeAgent", "two"), ("AfterAgent", "two")])
        agent.send()
        eventually(lambda: agent.keys.endswith(CUE.encode() + b"\r"))


@pytest.mark.parametrize("shows_the_paste", [True, False])
def test_enter_follows_a_paste_only_if_the_agent_shows_it(pool, shows_the_paste):
    asking_for_pastes = RECORDER.replace("stty", r"printf '\033[?2004h'; stty")
    script = asking_for_pastes.replace(
        "cat > keys", "tee keys" if shows_the_paste else "cat > keys"
    )
    with served(pool, "gemini", script=script) as agent:
        play(agent, TURN)
        agent.send()
        eventually(lambda: agent.keys.endswith(b"\r") or b"\a" in Path("screen").read_bytes())
        assert agent.keys == b"\x1b[200~" + CUE.encode() + b"\x1b[201~" + b"\r" * shows_the_paste


@pytest.mark.both_stores
def test_another_command_is_typed_into_on_request_but_never_over_a_line_that_is_begun(pool):
    with served(pool, "other", "--cue", "type") as agent:
        agent.type(b"half")
        agent.send()
        agent.wait_for_bell()
        agent.type(b" a line\r")
        eventually(lambda: agent.keys == b"half a line\r" + CUE.encode() + b"\r")


@pytest.mark.parametrize("steps", [[], TURN], ids=["alone", "after an agent inside it"])
def test_another_command_gets_no_key_by_default(pool, steps):
    with served(pool, "other") as agent:
        play(agent, steps)
        agent.send()
        agent.wait_for_bell()
        eventually(lambda: "--cue type" in Path("errors").read_text())
        assert agent.keys == b""


@pytest.mark.parametrize("script, is_only", [("cd src && gemini", True), ("gemini; read x", False)])
def test_a_script_that_goes_on_after_its_agent_is_no_known_agent(script, is_only):
    assert Command(["sh", "-c", script], None).is_only("gemini") == is_only


@pytest.mark.parametrize("cue", ["auto", "none"])
@pytest.mark.both_stores
def test_mail_that_waits_is_the_first_prompt_unless_cues_are_off(pool, cue):
    mailbox.register(pool, "carol")
    mailbox.send(pool, "alice", "carol", b"text")
    with served(pool, "pi", "--cue", cue):
        assert Path("arguments").read_text() == (CUE if cue == "auto" else "")


def test_with_cues_off_another_command_gets_no_key(pool):
    with served(pool, "other", "--cue", "none") as agent:
        agent.send()
        beats = set()
        eventually(lambda: beats.add(LEASE.stat().st_mtime_ns) or len(beats) > 3)
        assert (agent.keys, Path("errors").read_text()) == (b"", "")


@pytest.mark.parametrize(
    "line, vendor",
    [
        (["/opt/bin/claude"], "claude"),
        (["env", "A=pi", "npx", "-y", "@openai/codex@latest"], "codex"),
        (["node", "/x/gemini.js"], "gemini"),
        (["bash", "-lc", "cd pi && A=1 exec opencode"], "opencode"),
        (["timeout", "1h", "codex"], "codex"),
        (["env", "-C", "/src/codex", "claude"], "claude"),
        (["sudo", "-u", "pi", "mytool"], None),
        (["vim", "claude"], None),
        (["sh", "-c", "echo codex"], None),
    ],
)
def test_an_agent_is_known_by_its_command(line, vendor):
    assert Command(line, None).vendor == vendor


@pytest.mark.parametrize(
    "line, is_given",
    [
        ("claude --model x", True),
        ("claude -p", False),
        ("claude mcp", False),
        ("claude --model=x go", False),
    ],
)
def test_a_first_prompt_is_added_only_where_there_is_none(line, is_given):
    command = Command(line.split(), None)
    assert (command.give_first_prompt("cue"), "cue" in command.words) == (is_given, is_given)


@pytest.mark.parametrize("help_text, words", [("--no-daemon", ["--no-daemon"]), ("", [])])
def test_codex_gets_its_own_environment_unless_it_is_too_old_to_share_one(help_text, words):
    Path("codex").write_text(f"#!/bin/sh\necho Usage: codex --help {help_text}\n")
    Path("codex").chmod(0o755)
    command = Command(["./codex", "resume"], None)
    assert (command.give_own_environment(), command.words) == (None, ["./codex", *words, "resume"])
    assert Command(["./wrapper"], "openai").give_own_environment() == "--no-daemon"


@pytest.mark.parametrize(
    "reads, is_begun",
    [
        ([b"ab", b"\x7f\x7f"], False),
        (["\u00e9".encode(), b"\x7f"], False),
        ([b"ab\x15"], False),
        ([b"ab\x1b[13u"], False),
        ([b"\x1b[I\x1b[12;1R\x1b[?1;2c\x1b]11;rgb:0/0/0\x07"], False),
        ([b"a\rb"], True),
        ([b"a\n"], True),
        ([b"ab\x1b[D\x15"], True),
        ([b"\x1b[A"], True),
        ([b"a\x1b\r"], True),
        ([b"a\\", b"\r"], True),
        ([b"\x1b[200~a\r", b"b\r\x1b[201~"], True),
        ([b"\x1b[200~a\r", b"b\x1b[201~\r"], False),
    ],
)
def test_whether_a_line_is_begun(reads, is_begun):
    keyboard = Keyboard(is_terminal=True)
    for data in reads:
        keyboard.take(data, 1)
    assert keyboard.is_line_begun == is_begun
