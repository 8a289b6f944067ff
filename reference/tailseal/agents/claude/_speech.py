"""What the user typed or chose, in the places where Claude Code stores it among its own words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from tailseal._support.utf8 import as_paragraphs, as_utf8, trimmed
from tailseal.agents._content import answered, leading_elements, text_blocks, text_of_blocks, up_to
from tailseal.agents._json_lines import Record
from tailseal.agents.transcript import Transcript, TranscriptMessage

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
    text = text_of_blocks(result.get("content") or "")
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
        return as_utf8(feedback)
    start = _REFUSAL.match(text)
    return up_to(_AFTER_REFUSAL, text[start.end() :]) if start else b""


def _answers(details: Record) -> bytes:
    """Return the user's answers to the agent's questions, with any notes."""

    def with_notes(question: str, answer: Any) -> list[Any]:
        notes = ((details.get("annotations") or {}).get(question) or {}).get("notes")
        return [*(answer if isinstance(answer, list) else [answer]), notes]

    chosen = [(asked, with_notes(asked, answer)) for asked, answer in details["answers"].items()]
    return as_paragraphs([answered(chosen), as_utf8(details.get("response") or "")])


# Follows the queue of prompts that the user typed while Claude Code was at work.
#
# Each `queue-operation` record is one of these:
#
#     enqueue     a prompt joins the queue; only this record is sure to have its text
#     dequeue     the first prompt starts the next turn, and gets a row of its own
#     popAll      the user takes the text back, to edit it
#     remove      a prompt is given to the model in the middle of the turn
#
# For a removed prompt, these records are all that older versions write. Newer ones also write an
# attachment with the same words, a moment later. The attachment then takes the place of what was made
# from the records, so that the words are said once.

# A command that only steers the program, and a background task's notice, use the queue too.
_NOT_FOR_THE_MODEL = re.compile(rb'/[\w:-]+$|\{"task_id":')


class Queue:
    """The prompts that wait for the model."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._waiting: list[bytes] = []
        self._has_started_a_turn = False
        # Each of these is since the model last replied.
        self._removed: list[TranscriptMessage] = []
        self._attached: list[bytes] = []

    def take(self, record: Record) -> TranscriptMessage | None:
        """Return the message that this operation gives to the model, if any."""
        operation = record.get("operation")
        text = typed(record["content"]) if record.get("content") else None
        if operation == "enqueue":
            self._waiting.append(text or b"")
        elif operation == "popAll" and text is None:
            self._waiting.clear()
        elif operation in ("dequeue", "popAll", "remove"):
            text = self._leave(text)
            self._has_started_a_turn |= operation == "dequeue"
            if operation == "remove" and str(record.get("reason", "absorbed")).startswith(
                "absorbed"
            ):
                return self._say(text, record.get("timestamp"))
        return None

    def _leave(self, text: bytes | None) -> bytes:
        """Take a prompt off the queue, by default the first, and return its text."""
        if text is None:
            return self._waiting.pop(0) if self._waiting else b""
        if text in self._waiting:
            self._waiting.remove(text)
        return text

    def _say(self, text: bytes, time: object) -> TranscriptMessage | None:
        """Add a prompt that was given to the model in mid-turn, unless a row has it already."""
        if text in self._attached:
            self._attached.remove(text)
            return None
        if _NOT_FOR_THE_MODEL.match(text):
            return None
        key = self._transcript.key_by_text("queued", text, time)
        if message := self._transcript.say(key, "user", text, time):
            message.doubtful = True  # Only the record of a prompt shows what the model was given.
            self._removed.append(message)
        return message

    def replace(self, text: bytes) -> str:
        """Note that a row has these words. Return the key of the message that it replaces, if any."""
        for message in self._removed:
            if message.text == text:
                self._removed.remove(message)
                del self._transcript.messages[message.key]
                return message.key
        if text in self._waiting:
            self._attached.append(text)
        return ""

    def note_prompt(self) -> None:
        """Empty the queue if a prompt has bypassed it.

        A prompt that did not come through the queue shows that it was lost, as by a restart.
        """
        if not self._has_started_a_turn:
            self._waiting.clear()

    def note_reply(self) -> None:
        """Forget what happened before the model's latest reply."""
        self._has_started_a_turn = False
        self._removed.clear()
        self._attached.clear()
