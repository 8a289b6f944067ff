"""A transcript: what was said in one session, in a form that is the same for every vendor."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from hashlib import sha256

from tailseal._support.utf8 import as_utf8, trimmed, without_surrogates

_ROLES = ("user", "assistant", "plan", "context")


@dataclass(frozen=True)
class Problem:
    """A way in which a reading fell short: a `kind` for programs, and a `text` for people."""

    kind: str
    text: str


class Message:
    """One thing that was said.

    Its role is `user` or `assistant`; or `plan`, for a plan that the assistant recorded beside its
    speech; or `context`, for text that a hook gave the model. Context is never handed over. It is
    read only because it can show that a delivery arrived.
    """

    __slots__ = ("alias", "copied", "cut", "key", "order", "role", "text", "turn", "withdrawn")

    def __init__(self, key: str, role: str, text: bytes, order: str) -> None:
        self.key = key  # The same in every copy of the transcript, whatever becomes of the text.
        self.role = role
        self.text = text  # In UTF-8.
        self.order = order  # Sorts by the vendor's time or number. Empty if it gives neither.
        self.turn = ""  # Shared by messages that the vendor replays together.
        self.alias = ""  # The key that an older format of the same vendor gives this message.
        self.withdrawn = False  # The user rewound the conversation to before it.
        self.cut = False  # The vendor says that it shortened the text.
        self.copied = False  # It may be replayed history, so it does not show what the model got.


class Transcript:
    """The messages by their keys, in the order in which they were said, and what was amiss.

    A *gap* is damage that will stay, such as a broken line in the middle. Each has a key, so that a
    mark can record that the target has been told of it. All other trouble is in `problems`.
    """

    def __init__(self) -> None:
        self.messages: dict[str, Message] = {}
        self.problems: list[Problem] = []
        self.gaps: dict[str, Problem] = {}
        self._occurrences: Counter[str] = Counter()

    def say(
        self, key: str | int, role: str, text: str | bytes, order: object = ""
    ) -> Message | None:
        """Add a message, or revise the one with this key. An empty text changes nothing."""
        if role not in _ROLES:
            raise ValueError(f"a message's role has to be one of {', '.join(_ROLES)}")
        key = str(key)  # A mark is JSON, in which the number 7 would come back as "7".
        text = without_surrogates(trimmed(as_utf8(text)))
        if not text:
            return self.messages.get(key)
        if message := self.messages.get(key):
            message.text = text
        else:
            message = self.messages[key] = Message(key, role, text, _sortable(order))
        return message

    def key_by_text(self, *scope: object) -> str:
        """Key something that has no id by what it says, and by how often that has been said."""
        name = fingerprint(*scope)
        self._occurrences[name] += 1
        return f"{name}#{self._occurrences[name]}"

    def extend(self, later: Transcript) -> None:
        """Take in a later session. Where both have a key, its message stands."""
        self.messages |= later.messages
        self.problems += later.problems
        self.gaps |= later.gaps


def as_id(value: object) -> str:
    """Return a vendor's id as text, or nothing if this JSON value cannot tell one thing from another."""
    if isinstance(value, str):
        return value
    return str(value) if type(value) is int else ""


def fingerprint(*values: object) -> str:
    digest = sha256()
    for position, value in enumerate(values):
        if position:
            digest.update(b"\0")
        digest.update(as_utf8(value if isinstance(value, bytes) else str(value)))
    return digest.hexdigest()[:32]


def _sortable(order: object) -> str:
    if isinstance(order, int):
        return f"{order:020}"  # Padded, so that 9 sorts before 10.
    return str(order or "")
