"""Other people's recorded sessions, replayed as if all had run in one repository."""

import json
from contextlib import suppress

from support import git, shared
from tailseal.arrival import answer_hook
from tailseal.handoff import delta

VENDORS = ["claude", "codex", "gemini", "pi", "grok", "antigravity"]


def long_texts(value):
    if isinstance(value, str) and len(value) > 400:
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from long_texts(item)


def line_for(prompt):
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "another", "prompt": prompt}
    return answer_hook("claude", event)["answer"]


def test_no_recorded_text_gets_a_line_and_each_long_answer_does_once_it_is_cut(scratch_folder):
    git("init", "-q", cwd=".")
    answers, texts = [], []
    for vendor in VENDORS:
        for file in sorted((shared("transcripts") / vendor).rglob("*.json*")):
            said = delta(vendor, file).messages
            answers += [one.text for one in said if one.role == "assistant" and len(one.text) > 600]
            for line in file.read_text("utf-8", "replace").split("\n"):
                with suppress(ValueError):
                    texts += long_texts(json.loads(line))
    for answer in answers:
        end = {"hook_event_name": "Stop", "session_id": "one", "last_assistant_message": answer}
        answer_hook("claude", end)
    assert answers
    assert len(texts) > len(answers)
    assert [text for text in texts if line_for(text)] == []
    assert all(line_for(answer[:-60]) for answer in answers)
