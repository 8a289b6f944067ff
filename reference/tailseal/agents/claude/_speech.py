"""What the user typed or chose, in the places where Claude Code stores it among its own words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from tailseal._support.utf8 import as_paragraphs, as_utf8, trimmed
from tailseal.agents._content import answered, leading_elements, text_blocks, text_of_blocks, up_to
from tailseal.agents._json_lines import Record

# The program writes these elements in the user's name, alone or before what the user typed.
_MADE_UP_TAG = re.compile(
    rb"<(local-command-(?:stdout|stderr|caveat)|command-(?:name|message|args|contents)"
    rb"|bash-(?:input|stdout|stderr)|(?:task|bash|agent)-notification|system-reminder"
    rb"|(?:user-prompt-submit|session-start)-hook|ide_opened_file|ide_selection|teammate-message)"
    rb'(?: \w+="[^"]*")*>'
)
INTERRUPTED = re.compile(rb"\[Request interrupted by user(?: for tool use)?\]")
# How the program records a slash command, a shell escape or an interrupt.
_RECORD_OF_AN_ACTION = re.compile(
    rb"<(?:command-(?:name|message)|local-command-\w+|bash-(?:input|stdout|stderr))>|"
    + INTERRUPTED.pattern
)
_AFTER_NOTIFICATION = re.compile(
    rb"(?:Read the output file to retrieve the (?:result|output)|Full transcript available at)[:.][^\n]*"
)
_HOOK_NOTICE = re.compile(rb"Operation stopped by hook(?::|$)|[A-Z]\w+ hook feedback:\n")
_PASTE_TAG = re.compile(
    rb'(?:\n\n)?<pasted_content id="\w+">\n|\n</pasted_content id="\w+">(?:\n\n?)?'
)

_REFUSAL = re.compile(
    rb"(?:The user |Permission for this tool use was denied\. )"
    rb"[^\n]{0,300}?[Tt]he user said:\s"
)
_AFTER_REFUSAL = re.compile(rb"\n\n(?:Note: The user's next message may contain|<system-reminder>)")
_CLARIFY = b"The user wants to clarify these questions."
_ANSWERS = re.compile(
    rb"(?:User has answered your questions|Your questions have been answered|The user answered): "
)
_AFTER_ANSWERS = re.compile(rb"\. (?:You can now continue with|Read the answers carefully)")


def typed(content: object, *, is_humans: bool = False) -> bytes:
    """Return what the user typed, of a prompt that the program may have made or added to.

    A prompt that is marked as a human's is never all markers: if it looks so, the user typed those.
    """
    if isinstance(content, str) and content[:1].isalnum():
        return trimmed(as_utf8(content))  # No marker starts so.
    text = as_paragraphs(map(_typed_in_block, text_blocks(content)))
    if text or not is_humans:
        return text
    whole = text_of_blocks(content)
    return b"" if _RECORD_OF_AN_ACTION.match(whole) else whole


def is_hook_notice(record: Record, text: bytes) -> bool:
    """Whether a prompt is really a hook's output, which older versions record as the user's."""
    return bool(_HOOK_NOTICE.match(text)) and not is_humans(record)


def is_humans(record: Record) -> bool:
    """Whether the record says that a person typed it."""
    return origin_of(record) == "human"


def origin_of(record: Record) -> object:
    """Return who a prompt is from, if the record says: "human", "peer" for another program, or another word."""
    origin = record.get("origin")
    return origin.get("kind") if isinstance(origin, dict) else None


def without_paste_tags(text: bytes) -> bytes:
    """Remove the tags that the program puts around pasted text."""
    if b"</pasted_content id=" not in text:
        return text
    return b"".join(_between(_PASTE_TAG, text))


def _between(pattern: re.Pattern[bytes], text: bytes) -> Iterator[bytes]:
    """Yield the text between a pattern's matches."""
    position = 0
    for found in pattern.finditer(text):
        yield text[position : found.start()]
        position = found.end()
    yield text[position:]


def _typed_in_block(text: bytes) -> bytes:
    """Return what the user typed in one block of text, without the program's leading elements."""
    elements, start = leading_elements(text, _MADE_UP_TAG)
    if _output_goes_on(text, start, elements):
        return b""
    is_notification = any(name.endswith(b"-notification") for name in elements)
    marker = _AFTER_NOTIFICATION if is_notification else INTERRUPTED
    if found := marker.match(text, start):
        start = found.end()
    return as_paragraphs([_command_with_arguments(elements), trimmed(text, start)])


def _output_goes_on(text: bytes, start: int, elements: dict[bytes, bytes]) -> bool:
    """Whether the text after `start` is still a command's output, which can hold its own closing tag."""
    outputs = [name for name in elements if name.endswith((b"-stdout", b"-stderr"))]
    return text.endswith((b"-stdout>", b"-stderr>")) and any(
        text.count(b"</%b>" % name, start) > text.count(b"<%b>" % name, start) for name in outputs
    )


def _command_with_arguments(elements: dict[bytes, bytes]) -> bytes:
    """Return a slash command as it was typed, or nothing if it has no arguments."""
    arguments = trimmed(elements.get(b"command-args", b""))
    if not arguments:
        return b""
    return b"%b %b" % (elements.get(b"command-name", b""), arguments)


def bare_command(content: object) -> bytes:
    """Return the name of a slash command that has no arguments and printed nothing, or nothing."""
    elements, _ = leading_elements(next(text_blocks(content), b""), _MADE_UP_TAG)
    if b"local-command-stdout" in elements:
        return b""
    return trimmed(elements.get(b"command-name", b""))


def said_in_dialog(record: Record, result: Record, tool: str | None) -> bytes:
    """Return what the user typed to refuse a call, or chose in answer to its questions.

    `result` is a block of the record, and `tool` is the name of what was called, if that is known.
    """
    is_needed = tool or result.get("is_error")
    text = text_of_blocks(result.get("content") or "") if is_needed else b""
    if result.get("is_error"):
        return _refusal(text, record.get("userFeedback"))
    details = record.get("toolUseResult")
    if isinstance(details, dict) and "questions" in details and details.get("answers"):
        return _answers(details)
    # Any tool can print these words, so they count only from the one that asks.
    if tool == "AskUserQuestion" and (start := _ANSWERS.match(text)):
        return up_to(_AFTER_ANSWERS, text[start.end() :])
    return b""


def _refusal(text: bytes, feedback: object) -> bytes:
    """Return what the user typed to refuse a tool call."""
    if feedback and isinstance(feedback, str):
        said = as_utf8(feedback)
    else:
        start = _REFUSAL.match(text)
        said = up_to(_AFTER_REFUSAL, text[start.end() :]) if start else b""
    if said.startswith(_CLARIFY):  # The program's own words, and then the answers so far.
        listed = said.partition(b"Questions asked:")[2].decode("utf-8", "replace").split('\n- "')
        pairs = (one.partition('"\n  Answer: ') for one in listed[1:])
        return answered((asked, [answer.strip()]) for asked, _, answer in pairs)
    return said


def _answers(details: Record) -> bytes:
    """Return the user's answers to the agent's questions, with any notes."""

    def with_notes(question: str, answer: Any) -> list[Any]:
        notes = ((details.get("annotations") or {}).get(question) or {}).get("notes")
        chosen = answer if isinstance(answer, list) else [answer]
        return chosen if notes in chosen else [*chosen, notes]

    chosen = [(asked, with_notes(asked, answer)) for asked, answer in details["answers"].items()]
    return as_paragraphs([answered(chosen), as_utf8(details.get("response") or "")])
