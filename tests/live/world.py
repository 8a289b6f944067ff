"""One test's home and project, the agents in them, and their terminals."""

import json
import os
import re
import shlex
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import support
from live.programs import PROGRAMS

PATIENCE = 90  # In seconds. An agent can take a while to start on a busy machine.
_BETWEEN_KEYS = 0.2  # As a person would type. Keys that come together are taken for a paste.
_PROBE = "\u00a7"


class World:
    def __init__(self, root, agents_folder):
        self.home, self.project = root / "home", root / "project"
        for folder in (self.home, self.project, root / "tmp"):
            folder.mkdir()
        # The installed agents come first, so that no other copy of one is ever run.
        path = [
            f"{agents_folder}/bin",
            f"{agents_folder}/node_modules/.bin",
            str(Path(sys.executable).parent),
        ]
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(root / "tmp"),
            "PATH": ":".join([*path, "/usr/bin", "/bin"]),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
        }
        self._programs, self.panes = {}, []
        self.run("git", "init", "-q")

    def agent(self, vendor, *, is_fresh=False):
        if vendor not in self._programs:
            self._programs[vendor] = PROGRAMS[vendor](self, is_fresh)
        return self._programs[vendor]

    def write_home(self, name, content):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(content if isinstance(content, str) else json.dumps(content))

    def run(self, *command, input="", check=True):
        done = support.run(
            command, input.encode(), env=self.env, cwd=self.project, timeout=PATIENCE
        )
        if check:
            support.ok(done)
        return done

    def tailseal(self, line, *words, **options):
        """Run a command with --json, and return what it printed."""
        done = self.run("tailseal", *line.split(), "--json", *words, **options)
        return json.loads(done.stdout) if done.stdout else None

    def said(self, vendor):
        """Return the delta of a vendor's newest session, as a line for each message."""
        session = self.tailseal(f"handoff link --vendor {vendor}")["path"]
        found = self.tailseal(f"handoff delta --vendor {vendor}", session)
        return [
            f"{'withdrawn ' * message['withdrawn']}{message['role']}: {message['text']}"
            for message in found["messages"] + found["plans"]
        ]

    def open(self, *command):
        self.panes.append(Pane(self, f"pane-{len(self.panes)}", command))
        return self.panes[-1]

    def close(self):
        self.end_processes()
        for program in self._programs.values():
            program.model.close()

    def end_processes(self):
        """End all that this test started, which is whatever has its home. That includes daemons."""
        while running := self._processes():
            for process in running:
                with suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)

    def _processes(self):
        found = []
        # Not a glob, which raises if a process ends while it looks.
        for process in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError):
                variables = Path("/proc", process, "environ").read_bytes().split(b"\0")
                if f"HOME={self.home}".encode() in variables:
                    found.append(int(process))
        return found


class Pane:
    """A command in tmux, with a server of its own."""

    def __init__(self, world, name, command):
        self._world, self._socket = world, f"../{name}"
        line = f"{shlex.join(command)}; echo has-exited; exec cat"
        self._output = world.project.parent / f"{name}.output"
        self._tmux(
            "-f", "/dev/null", "new-session", "-d", "-x", "160", "-y", "50", "sh", "-c", line
        )
        self._tmux("pipe-pane", f"cat > {shlex.quote(str(self._output))}")

    def _tmux(self, *words):
        return self._world.run("tmux", "-S", self._socket, *words).stdout.decode()

    @property
    def screen(self):
        return self._tmux("capture-pane", "-p", "-J", "-S", "-200")

    @property
    def output(self):
        """All that was printed, though the agent may since have drawn over it."""
        return self._output.read_text(errors="replace")

    @property
    def has_rung(self):
        return self._tmux("display", "-p", "#{window_bell_flag}").strip() == "1"

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert time.monotonic() < deadline, f"it never happened:\n{self.screen}"
            time.sleep(0.1)
        return result

    def wait_for(self, text):
        self.wait_until(lambda: text in self.screen)

    def wait_until_still(self):
        """An agent shows its answer before its hooks have run, and it takes no keys until they have."""
        screens = []
        self.wait_until(lambda: screens.append(self._words) or screens[-8:] == screens[-1:] * 8)

    @property
    def _words(self):
        return re.findall("[A-Za-z]+", self.screen)  # Without what blinks or counts seconds.

    def press(self, *keys):
        for key in keys:
            self._tmux("send-keys", key)
            time.sleep(_BETWEEN_KEYS)

    def type(self, text):
        # An agent that has just started can drop keys, so the first is typed until it shows.
        self.wait_until(self._takes_keys)
        self.press("BSpace")
        self.wait_until(lambda: _PROBE not in self.screen or self.press("BSpace"))
        self._tmux("send-keys", "-l", text)
        self.wait_for(text[-30:])
        time.sleep(_BETWEEN_KEYS)

    def _takes_keys(self):
        return _PROBE in self.screen or self.press(_PROBE)

    def paste(self, text):
        """Paste, and wait until it is drawn. A key that a busy agent reads with a paste joins it."""
        before = self._words
        self._tmux("set-buffer", text, ";", "paste-buffer", "-p")
        self.wait_until(lambda: self._words != before)
        self.wait_until_still()

    def submit(self, text):
        self.type(text)
        self.press("Enter")
