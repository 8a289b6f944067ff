"""What the user typed or chose, in the places where Gemini CLI stores it among its own words."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from tailseal._support.utf8 import after_space, as_paragraphs, as_utf8, before_space
from tailseal.agents._content import answered, closing_of, leading_elements, unwrapped
from tailseal.agents._json_lines import Record

_OPEN_CONTEXT, _CLOSE_CONTEXT = b"<hook_context>", b"</hook_context>"
_SESSION_CONTEXT = re.compile(b"<(session_context)>")
# On resuming a session, the program drops every message of the user's that starts like this.
_DROPPED_ON_RESUME = (_OPEN_CONTEXT, b"<session_context>", b"/", b"?")
_MADE_UP = re.compile(
    rb"I ran the following shell command:\n```"
    rb"|Here is (?:the|a summary of changes in the) user's editor context[^\n]*information only\."
    rb"|System: (?:Please continue\.$|Potential loop detected\.)"
    rb"|\[System: You (?:successfully executed a tool|previously (?:generated|returned))"
    rb"|\[Continuing from previous AI thoughts\.\.\.\]$"
    rb"|### \[System Note: Conversation History Truncated\]"
    rb"|(?:Plan approved|User has manually exited Plan Mode)\. Switching to "
)
_STEERING = re.compile(rb"User (?:steering update|hints):\n(?=<user_input>)")
_FILES_START, _FILES_END = b"\n--- Content from referenced files ---", b"\n--- End of content ---"
_PLAN_REFUSED, _AFTER_FEEDBACK = "Plan rejected. User feedback: ", "\n\nThe plan is stored at: "
# The program puts these in the model's place, since the history has to alternate.
_PLACEHOLDERS = (
    b"[The previous response was interrupted before it completed.]",
    b"[Continuing from previous AI thoughts...]",
    b"[Tool execution completed.]",
)
DIALOG_TOOLS = ("ask_user", "exit_plan_mode")


class Prompt(NamedTuple):
    """The content of one of the user's records."""

    recorded: bytes  # All but the context.
    typed: bytes
    context: bytes  # What hooks added.
    has_files: bool
    survives_resume: bool


def text_of(content: Any) -> bytes:
    return b"".join(map(_text_of_part, parts_of(content)))


def reply_in(content: Any) -> bytes:
    """Return a reply's text, or nothing if it is one of the program's placeholders."""
    text = text_of(content)
    return b"" if text in _PLACEHOLDERS else text


def parts_of(content: Any) -> Iterable[Any]:
    """Return a record's content as a list of parts."""
    return [content] if isinstance(content, (str, dict)) else content or ()


def read_prompt(content: Any) -> Prompt:
    """Split a user's record into what was typed, what was recorded, and what hooks added."""
    recorded, typed = bytearray(), bytearray()
    context: list[bytes] = []
    has_files = is_in_files = False
    first = b""
    for piece in map(_text_of_part, parts_of(content)):
        start = after_space(piece, 0)
        first = first or piece[start : start + 100]
        piece = _take_out_context(piece, context)
        recorded += piece
        if piece == _FILES_START:
            has_files = is_in_files = True
        if not is_in_files:
            typed += _typed_in_part(piece)
        is_in_files &= piece != _FILES_END
    whole = bytes(recorded)
    del recorded  # A message can have tens of megabytes.
    return Prompt(
        whole,
        whole if typed == whole else bytes(typed),
        as_paragraphs(context),
        has_files,
        survives_resume=not first.startswith(_DROPPED_ON_RESUME),
    )


def _typed_in_part(piece: bytes) -> bytes:
    """Return what the user typed in one part, or nothing if the program wrote it."""
    if steering := _STEERING.match(piece):  # Typed while the agent was at work.
        element = piece[steering.end() : piece.rfind(b"</user_input>")]
        return unwrapped(element, b"user_input")
    return b"" if _MADE_UP.match(piece) else piece


def _take_out_context(piece: bytes, context: list[bytes]) -> bytes:
    """Move hook context from either end of a part to `context`, and return the rest.

    In the middle, it is the user's own words.
    """
    start = after_space(piece, 0)
    if piece.startswith(_OPEN_CONTEXT, start):
        start += len(_OPEN_CONTEXT)
        end = closing_of(piece, b"hook_context", start)
        if end >= 0:
            context.append(piece[start:end])
            piece = piece[end + len(_CLOSE_CONTEXT) :]
    stop = before_space(piece)
    if piece.endswith(_CLOSE_CONTEXT, 0, stop) and (start := piece.rfind(_OPEN_CONTEXT)) >= 0:
        context.append(piece[start + len(_OPEN_CONTEXT) : stop - len(_CLOSE_CONTEXT)])
        piece = piece[:start]
    elements, rest = leading_elements(piece, _SESSION_CONTEXT)
    return piece[rest:] if elements else piece


def _text_of_part(part: Any) -> bytes:
    if isinstance(part, str):
        return as_utf8(part)
    if part.get("thought"):
        return b""
    return as_utf8(part.get("text", ""))


def said_in_dialog(call: Record) -> bytes:
    """Return the user's answers to a call's questions, or what they typed to refuse its plan."""
    responses = (part.get("functionResponse") for part in parts_of(call.get("result")))
    output = next((found["response"].get("output") for found in responses if found), None)
    if not isinstance(output, str):
        return b""
    if call["name"] == "exit_plan_mode":
        if not output.startswith(_PLAN_REFUSED):
            return b""
        return as_utf8(output.removeprefix(_PLAN_REFUSED).rsplit(_AFTER_FEEDBACK, 1)[0])
    if not output.startswith('{"answers":'):
        return b""  # The user dismissed it.
    answers = json.JSONDecoder().raw_decode(output)[0]["answers"]  # A hook's context can follow.
    questions = enumerate(call["args"]["questions"])
    return answered((asked["question"], [answers.get(str(place))]) for place, asked in questions)
