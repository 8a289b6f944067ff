"""What `check` prints, as text or as JSON. A message's share of the budget is its exact size."""

from __future__ import annotations

from tailseal._support.clock import describe_seconds
from tailseal._support.text import count, escape, quote_lines, to_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Record = dict[str, Any]


def body_fields(text: bytes, *, binary: bool) -> Record:
    if not binary:
        return {"body": text.decode()}
    from base64 import b64encode

    return {"body": None, "body_base64": b64encode(text).decode()}


class JsonLayout:
    def size(self, message: Record) -> int:
        return len(to_json(message)) + len(", ")

    def render(self, batch: Record) -> str:
        return to_json(batch)


class TextLayout(JsonLayout):
    def size(self, message: Record) -> int:
        return len(_message(message).encode()) + 1

    def render(self, batch: Record) -> str:
        notes = [
            f"{count(batch[key], noun)} {rest}"
            for key, noun, rest in (
                ("waiting", "more message", "waiting; check again after ack."),
                ("quarantined", "file", "quarantined; see `tailseal mail doctor`."),
                ("overdue", "ask", "of yours overdue; see `tailseal mail status`."),
            )
            if batch[key]
        ]
        if not batch["receipt"]:
            return "\n".join(["No mail.", *notes])
        first, second = batch["receipt"].split("-")
        closing = f"Join the receipt's halves with a dash: tailseal mail ack FIRST-SECOND\nreceipt, second half: {second}"
        return "\n".join(
            [f"receipt, first half: {first}", *map(_message, batch["messages"]), *notes, closing]
        )


def _message(message: Record) -> str:
    marks = [message["verdict"], f"sent {describe_seconds(message['age_seconds'])} ago"]
    if "page" in message:
        marks.append(f"page {message['page']} of {message['pages']}")
    if message["redelivered"]:
        marks.append("REDELIVERED")
    lines = [f"== from {message['from']}: {', '.join(marks)}", f"ref: {message['ref']}"]
    if message["old"]:
        lines.append("!! OLD MAIL: check that it still applies before you act on it.")
    if message["in_reply_to"]:
        lines.append(f"in reply to: {escape(message['in_reply_to'])}")
    if message["reply_required"]:
        lines.append(f"reply required: tailseal mail send --to {message['from']} --reply-to REF")
    if "warning" in message:
        lines.append(f"!! {message['warning']}")
    return "\n".join([*lines, _body(message), ""])


def _body(message: Record) -> str:
    text: str | bytes | None = message["body"]
    if "body_base64" in message:
        from base64 import b64decode

        text = b64decode(message["body_base64"])
    if text is None:
        cause = f" ({message['cause']})" if "cause" in message else ""
        return f"!! {message['verdict']}{cause}: the body is withheld. Ask the sender to resend it."
    return quote_lines(text)
