"""A scripted stand-in for a vendor's command: it records its prompt, and answers $ANSWER.

It keeps its session where that vendor does, and takes the prompt as that vendor's command would.
"""

import json
import os
import re
import sys
from pathlib import Path
from urllib.parse import quote

from tailseal_conformance._recipes.transcripts import DIALECTS, jsonl

THREAD = "01900000-0000-7000-8000-000000000001"
PROGRAMS = {"antigravity": "agy"}


def session_file(vendor):
    project = os.getcwd()
    return (
        Path.home()
        / {
            "claude": f".claude/projects/{re.sub('[^A-Za-z0-9]', '-', project)}/{THREAD}.jsonl",
            "codex": f".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-{THREAD}.jsonl",
            "grok": f".grok/sessions/{quote(project, safe='')}/{THREAD}/updates.jsonl",
            "antigravity": f".gemini/antigravity-cli/brain/{THREAD}/.system_generated/logs/transcript_full.jsonl",
            "pi": f".pi/agent/sessions/--{project[1:].replace('/', '-')}--/1_{THREAD}.jsonl",
            "gemini": ".gemini/tmp/project/chats/session-2026-01-02T03-04-01900000.jsonl",
        }[vendor]
    )


def begin(vendor, path):
    path.parent.mkdir(parents=True)
    header, project = json.loads(jsonl(DIALECTS[vendor].header)), os.getcwd()
    header.get("payload", header).update(
        cwd=project, **({"id": THREAD} if vendor == "codex" else {"sessionId": THREAD})
    )
    path.write_bytes(jsonl(header))
    if vendor == "gemini":
        (path.parents[1] / ".project_root").write_text(project)
    if vendor == "antigravity":
        (path.parents[4] / "history.jsonl").write_bytes(
            jsonl({"workspace": project, "conversationId": THREAD})
        )


def converse(vendor, prompt, answer):
    path = session_file(vendor)
    if not path.exists():
        begin(vendor, path)
    number, say = path.read_bytes().count(b"\n"), DIALECTS[vendor].say
    with path.open("ab") as file:
        file.write(jsonl(say(number, "user", prompt), say(number + 1, "assistant", answer)))


if __name__ == "__main__":
    vendor, *arguments = sys.argv[1:]
    if session_file(vendor).exists() != any(THREAD in word for word in arguments[:3]):
        sys.exit(f"the wrong session was asked for: {arguments[:3]}")
    if vendor == "grok":
        prompt = Path(arguments[arguments.index("--prompt-file") + 1]).read_bytes().decode()
    else:
        prompt = arguments[-1] if vendor == "antigravity" else sys.stdin.buffer.read().decode()
    converse(vendor, prompt, os.environ["ANSWER"])
