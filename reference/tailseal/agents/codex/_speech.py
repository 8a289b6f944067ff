"""What the user typed or chose, in the places where Codex stores it among its own words."""

from __future__ import annotations

import json

from tailseal._support.utf8 import as_paragraphs, as_utf8
from tailseal.agents._content import answered
from tailseal.agents._json_lines import Record

QUESTION_TOOL = "request_user_input"
MADE_UP_KINDS = ("environment_context", "user_instructions")  # Of an old user_message event.

# An editor puts what it has open under headings such as these, and the prompt under the last.
_EDITORS_HEADINGS = (
    b"# Context from my IDE setup:",
    b"# Files mentioned by the user:",
    b"# Selected text:",
    b"# In app browser:",
)
_REQUEST_HEADING = b"\n## My request for Codex:"


def typed(prompt: bytes) -> bytes:
    if prompt.startswith(_EDITORS_HEADINGS) and (at := prompt.find(_REQUEST_HEADING)) >= 0:
        return prompt[at + len(_REQUEST_HEADING) :]
    return prompt


def hook_context(item: Record) -> bytes:
    about = item.get("internal_chat_message_metadata_passthrough") or {}
    kinds = about.get("content_item_kinds") or ()
    if item.get("role") != "developer" or "hooks.additional_context" not in kinds:
        return b""
    return as_paragraphs(as_utf8(block["text"]) for block in item["content"] if "text" in block)


def answers(call: Record, result: Record) -> bytes:
    output = result.get("output")
    if not (isinstance(output, str) and as_utf8(output).startswith(b"{")):
        return b""  # The user dismissed it, or the tool was not on offer.
    chosen = json.loads(output).get("answers") or {}
    questions = {asked["id"]: asked for asked in json.loads(call["arguments"])["questions"]}
    return answered(
        (questions[name]["question"] if name in questions else name, given["answers"])
        for name, given in chosen.items()
    )
