"""The two formats in which `check` prints mail: JSON and text.

The budget limits what is printed, so each can say exactly what one message will take.
"""

from __future__ import annotations

from abc import ABC, abstractmethod

from tailseal._support.clock import describe_seconds
from tailseal._support.errors import UsageError
from tailseal._support.text import count, escape, quote_lines, to_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tailseal.mailbox._results import CheckResult, Message


class OutputFormat(ABC):
    name: str  # It is stored, in `Progress.sizing`.

    @abstractmethod
    def size(self, message: Message) -> int:
        """Return the bytes that this message adds to what is printed."""

    @abstractmethod
    def render(self, result: CheckResult) -> str:
        """Return what `check` prints. Notices are left out, since they go to standard error."""


class JsonFormat(OutputFormat):
    name = "JsonLayout"

    def size(self, message: Message) -> int:
        return len(to_json(message)) + len(", ")

    def render(self, result: CheckResult) -> str:
        return to_json({field: value for field, value in result.items() if field != "notices"})


class TextFormat(OutputFormat):
    name = "TextLayout"

    def size(self, message: Message) -> int:
        return len(_message(message).encode()) + len("\n")

    def render(self, result: CheckResult) -> str:
        if not result["receipt"]:
            return "\n".join(["No mail.", *_counts(result)])
        # A reader whose tool cut either end off the output lacks a half, so it cannot acknowledge.
        first_half, second_half = result["receipt"].split("-")
        return "\n".join(
            [
                f"receipt, first half: {first_half}",
                *map(_message, result["messages"]),
                *_counts(result),
                "Join the receipt's halves with a dash: tailseal mail ack FIRST-SECOND",
                f"receipt, second half: {second_half}",
            ]
        )


def format_named(name: str) -> OutputFormat:
    if name not in ("json", "text"):
        raise UsageError(f"'{escape(name)}' is not a layout: choose json or text")
    return JsonFormat() if name == "json" else TextFormat()


def _counts(result: CheckResult) -> list[str]:
    """Return the lines about mail that waits, was quarantined or is overdue."""
    lines = []
    if waiting := result["waiting"]:
        lines.append(f"{count(waiting, 'more message')} waiting; check again after ack.")
    if quarantined := result["quarantined"]:
        lines.append(f"{count(quarantined, 'file')} quarantined; see `tailseal mail doctor`.")
    if overdue := result["overdue"]:
        lines.append(f"{count(overdue, 'ask')} of yours overdue; see `tailseal mail status`.")
    return lines


def _message(message: Message) -> str:
    """Return one message as text: its heading and its body."""
    facts = [message["verdict"], f"sent {describe_seconds(message['age_seconds'])} ago"]
    if "page" in message:
        facts.append(f"page {message['page']} of {message['pages']}")
    if message["redelivered"]:
        facts.append("REDELIVERED")
    lines = [f"== from {message['from']}: {', '.join(facts)}", f"ref: {message['ref']}"]
    if message["old"]:
        lines.append("!! OLD MAIL: check that it still applies before you act on it.")
    if message["in_reply_to"]:
        lines.append(f"in reply to: {escape(message['in_reply_to'])}")
    if message["reply_required"]:
        lines.append(f"reply required: tailseal mail send --to {message['from']} --reply-to REF")
    if "warning" in message:
        lines.append(f"!! {message['warning']}")
    return "\n".join([*lines, _body(message), ""])


def _body(message: Message) -> str:
    """Return a message's body with a bar before each line, or the reason why it is withheld."""
    if "body_base64" in message:
        from base64 import b64decode

        return quote_lines(b64decode(message["body_base64"]))
    if message["body"] is not None:
        return quote_lines(message["body"])
    cause = f" ({message['cause']})" if "cause" in message else ""
    return f"!! {message['verdict']}{cause}: the body is withheld. Ask the sender to resend it."
