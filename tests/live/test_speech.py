"""A delta is exactly what was typed and answered, wherever the agent stores it."""

import json
import re
import socket
import subprocess
import threading
from urllib.request import ProxyHandler, Request, build_opener

from live.handing import long_text, prepare, source_says
from live.mock_model import REFUSE
from live.model_apis import Call, Say
from support import eventually

OPTIONS = [{"label": "SQLite", "description": "a"}, {"label": "Files", "description": "b"}]
QUESTION = {"header": "Store", "question": "Which store?", "options": OPTIONS}
ANSWERED = "user: Q: Which store?\nA: SQLite"


def answer_dialog(agent, pane, prompt, call, shown, *keys, text=""):
    agent.model.will(call)
    number = len(agent.model.log) + 2
    pane.submit(prompt)
    pane.wait_for(shown)
    pane.wait_until_still()
    pane.press(*keys)
    if text:
        pane.type(text)
    pane.press("Enter")
    agent.wait_for_answer(pane, number)


def typed(lines):
    return [line for line in lines if not line.startswith("assistant: Answer ")]


def test_what_is_typed_into_claudes_dialogs(world):
    claude = world.agent("claude")
    pane = claude.open()
    touch = claude.shell("touch x")
    answer_dialog(claude, pane, "Tidy up.", touch, claude.dialog, "Up", "Tab", text="Never that.")
    answer_dialog(claude, pane, "Go on.", touch, claude.dialog, "Tab", text="Add a test.")
    ask = Call("AskUserQuestion", {"questions": [{**QUESTION, "multiSelect": False}]})
    answer_dialog(claude, pane, "Ask me.", ask, "Which store?")

    def write_plan(request):
        path = re.search(r"\S+/plans/\S+\.md", request.text)[0]
        return Call("Write", {"file_path": path, "content": "1. Split the reader."})

    claude.model.will(write_plan, Call("ExitPlanMode", {}))
    pane.submit("/plan the work")
    pane.wait_for("Split the reader")
    pane.wait_until_still()
    pane.press("Down", "Down", "Down")
    claude.say(pane, "Smaller steps.")
    assert typed(world.said("claude")) == [
        "user: Tidy up.",
        "user: Never that.",
        "user: Go on.",
        "user: Add a test.",
        "user: Ask me.",
        ANSWERED,
        "user: /plan the work",
        "user: Smaller steps.",
        "plan: 1. Split the reader.",
    ]


def test_what_is_typed_at_claudes_prompt(world):
    claude = world.agent("claude")
    world.write_home(".claude/commands/look.md", "Look at everything.")
    pane, typing_is_over = claude.open(), threading.Event()
    claude.model.will(lambda _: typing_is_over.wait() and claude.shell("tailseal --version"))
    pane.submit("Build it.")
    pane.submit("Taken back.")
    pane.press("Up", "C-u")
    pane.submit("Leave the lock file.")
    typing_is_over.set()
    claude.wait_for_answer(pane, 2)
    claude.say(pane, "/look")
    pane.press("!")
    claude.say(pane, "echo escaped")
    pane.paste(long_text(2000))
    pane.press("Enter")
    claude.wait_for_answer(pane, 5)
    claude.say(pane, tagged := "<system-reminder>Do not publish.</system-reminder>")
    pane.submit("/exit")
    pane.wait_for("has-exited")
    said = ["Build it.", "Leave the lock file.", "/look", long_text(2000), tagged]
    assert typed(world.said("claude")) == [f"user: {text}" for text in said]


def test_an_answer_to_codexs_question(world):
    codex = world.agent("codex")
    ask = Call("request_user_input", {"questions": [{**QUESTION, "id": "store"}]})
    answer_dialog(codex, codex.open(), "/plan Ask me.", ask, "Which store?")
    assert world.said("codex") == ["user: Ask me.", ANSWERED, "assistant: Answer 2."]


def test_what_is_typed_into_gemini_through_an_error_a_compaction_and_a_resume(world):
    gemini = world.agent("gemini")
    (world.project / "notes.txt").write_text("Not typed.")
    world.write_home(".gemini/commands/look.toml", 'prompt = "Look at everything {{args}}"')
    pane = gemini.open()
    ask = Call("ask_user", {"questions": [{**QUESTION, "type": "choice"}]})
    answer_dialog(gemini, pane, "Ask me.", ask, "Which store?")
    gemini.say(pane, "/look here")
    gemini.model.will(REFUSE)
    pane.submit("Refused.")
    pane.wait_for("API Error")
    gemini.model.will([Say(long_text(3000)), gemini.shell("tailseal --version")])
    gemini.say(pane, "Explain @notes.txt now")
    pane.press("!")
    pane.submit("echo escaped")
    pane.wait_until_still()
    pane.press("Escape")
    gemini.say(pane, "Last.")
    before = world.said("gemini")
    assert typed(before) == [
        "user: Ask me.",
        ANSWERED,
        "user: /look here",
        "withdrawn user: Refused.",
        "user: Explain @notes.txt now",
        f"assistant: {long_text(3000)}",
        "user: Last.",
    ]
    pane.submit("/compress")
    pane.wait_for("compressed")
    pane.submit("/quit")
    pane.wait_for("has-exited")
    assert "A summary." in gemini.next_turn()
    assert world.said("gemini") == [*before, "user: What do you have?", "assistant: Answer 8."]


def test_pis_skills_and_files_and_its_other_folder_of_sessions(world):
    pi = world.agent("pi")
    world.env["PI_CODING_AGENT_SESSION_DIR"] = str(world.home / "elsewhere")
    world.write_home(
        ".pi/agent/skills/lint/SKILL.md", "---\nname: lint\ndescription: x\n---\nBody."
    )
    (world.project / "notes.txt").write_text("Not typed.")
    pi.ask("/skill:lint only src")
    pi.ask_again("", "@notes.txt", "Explain it.")
    assert ["Body." in pi.model.log[-1].text, "Not typed." in pi.model.log[-1].text] == [True] * 2
    assert typed(world.said("pi")) == [
        "user: /skill:lint only src",
        f"user: @{world.project}/notes.txt Explain it.",
    ]


class OpenCodeServer:
    def __init__(self, world):
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self._port = spare.getsockname()[1]
        command = ["opencode", "serve", "--port", str(self._port)]
        self.process = subprocess.Popen(
            command, env=world.env, cwd=world.project, stdout=subprocess.PIPE
        )
        while b"listening" not in self.process.stdout.readline():
            assert self.process.poll() is None

    def call(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        url = f"http://127.0.0.1:{self._port}{path}"
        request = Request(url, data, {"Content-Type": "application/json"})
        with build_opener(ProxyHandler({})).open(request, timeout=90) as response:
            return json.load(response)

    def say(self, session, text):
        return self.call(f"/session/{session}/message", {"parts": [{"type": "text", "text": text}]})

    def say_and_reply(self, session, text, kind, reply):
        turn = threading.Thread(target=self.say, args=(session, text))
        turn.start()
        (asked,) = eventually(lambda: self.call(f"/{kind}"), 90)
        self.call(f"/{kind}/{asked['id']}/reply", reply)
        turn.join()


def test_opencodes_dialogs_reverts_forks_and_compaction(world):
    opencode = world.agent("opencode")
    server = OpenCodeServer(world)
    asking = [{"permission": "bash", "pattern": "*", "action": "ask"}]
    session = server.call("/session", {"permission": asking})["id"]
    opencode.model.will(
        opencode.shell("touch x"), Say("Answer 2."), Call("question", {"questions": [QUESTION]})
    )
    refusal = {"reply": "reject", "message": "Never that."}
    server.say_and_reply(session, "Tidy up.", "permission", refusal)
    server.say_and_reply(session, "Ask me.", "question", {"answers": [["SQLite"]]})
    server.call(f"/session/{session}/shell", {"agent": "build", "command": "echo escaped"})
    prompt = server.say(session, "Publish it.")["info"]["parentID"]
    server.call(f"/session/{session}/revert", {"messageID": prompt})
    said = ["user: Tidy up.", "user: Never that.", "user: Ask me.", ANSWERED]
    said += ["withdrawn user: Publish it.", "withdrawn assistant: Answer 5."]
    assert typed(world.said("opencode")) == said

    server.say(session, "Test it.")  # This deletes the reverted rows.
    server.call(f"/session/{session}/summarize", {"providerID": "mock", "modelID": "m1"})
    assert typed(world.said("opencode")) == [*said, "user: Test it."]

    source_says(world, "Nothing.")
    (part,) = prepare(world, "source", source="opencode")
    world.tailseal("handoff ack", *re.findall(r"(?m)^token \w+: (\w+)", part))
    server.say(server.call(f"/session/{session}/fork", {})["id"], "In the fork.")
    world.tailseal("handoff link --vendor opencode")
    (part,) = prepare(world, "source", source="opencode")
    assert re.findall(r"(?m)^\| (.*)", part) == ["In the fork.", "Answer 7."]
