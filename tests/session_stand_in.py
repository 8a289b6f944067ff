"""A stand-in for one session of an agent: it runs the hooks and the server that the project's settings name.

Its signs are those that the real agents give. tests/live/test_sessions.py has the real ones.
"""

import json
import os
import re
import socket
import threading
from contextlib import ExitStack
from pathlib import Path

from mcp_client import connected
from support import TAILSEAL, ok, run
from tailseal.agents import hooks_of, wiring_of
from tailseal.agents.hooks import Event
from tailseal.agents.project import main_checkout
from tailseal.agents.settings_file import ProjectSettings


class Session(ExitStack):
    def __init__(self, name, vendor="claude", *, folder=".", settings=None, attended=True, env=()):
        super().__init__()
        self.name, self.vendor, self.folder = name, vendor, Path(folder).resolve()
        self.settings, self.cues = Path(settings or folder).resolve(), []
        self.transcript = self.folder.parent / f"{name}.jsonl"
        self.env = dict(env)
        if vendor == "claude":
            self.env |= {
                "CLAUDE_PROJECT_DIR": str(self.settings),
                "CLAUDE_CODE_SESSION_ID": name,
                "CLAUDE_CODE_SESSION_ATTENDED": str(int(attended)),
            }

    def open(self, *, has_server=True, has_socket=False, client="test"):
        if has_socket:
            self._listen()
        self.callback(self.hook, Event.SESSION_END)
        self.told_at_start = self.hook(Event.SESSION_START)
        if has_server:
            wiring = wiring_of(self.vendor)
            command = wiring.words_of(wiring.server(ProjectSettings(self.settings)))
            self.tools = self.enter_context(
                connected(command=command, env=self.env, cwd=self.folder, client=client)
            )
            if self.vendor == "codex":
                self.tools.meta = {"threadId": self.name, "sessionId": self.name}
        return self

    def _listen(self):
        listener = self.enter_context(socket.socket(socket.AF_UNIX))
        listener.bind(address := f"\0tailseal-test-{os.urandom(8).hex()}")
        listener.listen()
        self.description = Path.home() / f".claude/sessions/{self.name}.json"
        self.description.parent.mkdir(parents=True, exist_ok=True)
        running = {"sessionId": self.name, "kind": "interactive", "messagingSocketPath": address}
        self.description.write_text(json.dumps(running))
        self.reacts, self.answered = True, []

        def take_cues():
            while True:
                try:
                    connection, _ = listener.accept()
                except OSError:
                    return
                with connection, connection.makefile() as lines:
                    for line in lines:
                        cue = json.loads(line)["message"]["content"]
                        self.cues.append(re.sub(r" \(at [\d:.]+\)$", "", cue))
                        if self.reacts:
                            self.answered.append(self.prompt(cue))

        threading.Thread(target=take_cues, daemon=True).start()
        self.callback(listener.shutdown, socket.SHUT_RDWR)

    def hook(self, event, **fields):
        """Run the hooks of an event, and return all that they printed."""
        hooks = hooks_of(self.vendor)
        folder = main_checkout(self.settings) if hooks.are_the_main_worktrees else self.settings
        name = hooks.event_names[event]
        groups = json.loads((folder / hooks.settings_file).read_text())["hooks"].get(name, [])
        payload = {
            "hook_event_name": name,
            "session_id": self.name,
            "cwd": str(self.folder),
            "transcript_path": str(self.transcript),
            **fields,
        }
        commands = (hook["command"] for group in groups for hook in group["hooks"])
        options = {"env": os.environ | self.env, "cwd": self.folder}
        return "".join(
            ok(run(["/bin/sh", "-c", one], json.dumps(payload).encode(), **options)).decode()
            for one in commands
        )

    def prompt(self, text="Go on."):
        return self.hook(Event.PROMPT, prompt=text)

    def tool_result(self, **fields):
        return self.hook(
            Event.TOOL_RESULT, tool_name="Bash", tool_response={"stdout": "Done."}, **fields
        )

    def stop(self, **fields):
        return self.hook(Event.TURN_END, last_assistant_message="Done.", **fields)

    def shell(self, *words, input=b""):
        return run([*TAILSEAL, *words], input, env=os.environ | self.env, cwd=self.folder)

    @property
    def id(self):
        return re.match(r"You are (\S+)\.", self.tools.call("mail_status"))[1]

    def take_mail(self, **options):
        """Check and acknowledge, and return what was shown."""
        shown = self.tools.call("mail_check", **options)
        if halves := re.findall(r"half: (\w+)", shown):
            assert "committed" in self.tools.call("mail_ack", receipt="-".join(halves))
        return shown
