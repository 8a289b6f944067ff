"""All the hooks that `setup` installs, run by a shell as Claude Code runs them, beside a session's server."""

import json
import os
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

from measure import BARE_PYTHON, command, compare, skipped

from tailseal.mailbox import Pool
from tailseal.setup import set_up

sys.path.append(str(Path(__file__).parents[1]))
from nats_servers import NatsServer
from session_stand_in import Session

OCCASIONS = (
    (
        "a tool call",
        ("PreToolUse", "PostToolUse"),
        {"tool_input": {"command": "ls"}, "tool_response": {"stdout": "Some output.\n" * 100}},
        "2",
    ),
    ("a prompt", ("UserPromptSubmit",), {"prompt": "Run the tests."}, "3"),
)


def bench_hooks():
    _in_project("files", None)
    if not shutil.which("nats-server"):
        skipped("all hooks, with a pool on NATS", "nats-server is absent")
        return
    with NatsServer("nats") as server:
        _in_project("NATS", Pool.create(server.address()).root)


def _in_project(store, pool):
    os.mkdir(project := os.path.abspath(store))
    set_up("claude", "alice", project=project, pool=pool)
    hooks = json.loads(Path(project, ".claude/settings.json").read_text())["hooks"]
    with ExitStack() as stack:
        stack.enter_context(Session("one", folder=project).open()).prompt()
        for work, events, fields, target in OCCASIONS:
            jobs = []
            for event in events:
                Path(event).write_text(
                    json.dumps(
                        {"hook_event_name": event, "session_id": "one", "cwd": project, **fields}
                    )
                )
                jobs.append(
                    command("/bin/sh", "-c", hooks[event][0]["hooks"][0]["command"], stdin=event)
                )
            compare(
                f"all hooks for {work}, with a pool {'on' if pool else 'of'} {store}",
                '`python -c "import hashlib, re"`',
                lambda jobs=jobs: [job() for job in jobs],
                command(*BARE_PYTHON),
                target,
                rounds=101,
            )
