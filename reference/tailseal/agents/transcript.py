"""A transcript: what was said and done in one session, in a form that is the same for every vendor."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from hashlib import sha256

from tailseal._support.utf8 import as_utf8, trimmed, without_surrogates
from tailseal.agents.audit import Audit

_ROLES = ("user", "assistant", "plan", "context")


@dataclass(frozen=True)
class Problem:
    """A way in which a reading fell short: a `kind` for programs, and a `text` for people."""

    kind: str
    text: str


@dataclass(eq=False)
class Facts:
    """What the records say of a session as a whole. What they do not say is empty."""

    began: str = (
        ""  # By its vendor's clock. A reader can leave it to the `order` of the first message.
    )
    folder: str = ""  # Where it last worked.
    branch: str = ""
    commit: str = ""  # The one that was checked out as it began.


@dataclass(slots=True, eq=False)
class TranscriptMessage:
    """One thing that was said.

    Its role is `user` or `assistant`; or `plan`, for a plan that the assistant recorded beside its
    speech; or `context`, for text that a hook gave the model. Context is never handed over. It is
    read only because it can show that a delivery arrived.
    """

    key: str  # The same in every copy of the transcript, whatever becomes of the text.
    role: str
    text: bytes  # In UTF-8. It is empty if all of `recorded` was the vendor's own.
    order: str  # Sorts by the vendor's time or number. Empty if it gives neither.
    recorded: bytes = b""  # What the model was given, where the vendor added to what was typed.
    turn: str = ""  # Shared by messages that the vendor replays together.
    alias: str = ""  # The key that an older format of the same vendor gives this message.
    withdrawn: bool = False  # The user rewound the conversation to before it.
    cut: bool = False  # The vendor says that it shortened the text.
    unfinished: bool = (
        False  # It is the last of an answer that the output limit or an interrupt stopped.
    )
    session: Facts | None = None  # Set once sessions are put together.
    # It does not show what the model has: it may be a copy, or be dropped or cut later on.
    doubtful: bool = False
    answered: bool = False  # A reply of the model's follows it, and that reply stands.

    def __post_init__(self) -> None:
        self.recorded = self.text

    def was_typed_as(self, text: bytes) -> None:
        """Note that the vendor made the recorded text out of this."""
        if text != self.recorded:
            self.text = cleaned(text)


class Transcript:
    """The messages by their keys, in the order in which they were said, and what was amiss.

    A *gap* is damage that will stay, such as a broken line in the middle. Each has a key, so that a
    mark can record that the target has been told of it. All other trouble is in `problems`.
    """

    def __init__(self) -> None:
        self.messages: dict[str, TranscriptMessage] = {}
        self.audit, self.facts = Audit(), Facts()
        self.problems: list[Problem] = []
        self.gaps: dict[str, Problem] = {}
        self._occurrences: Counter[str] = Counter()
        # The messages and the wordless replies, in order. None is where the history was compacted.
        self._flow: list[TranscriptMessage | None] = []

    def say(
        self, key: str | int, role: str, text: str | bytes, order: object = ""
    ) -> TranscriptMessage | None:
        """Add a message, or revise the one with this key. An empty text changes nothing."""
        if role not in _ROLES:
            raise ValueError(f"a message's role has to be one of {', '.join(_ROLES)}")
        key = str(key)  # A mark is JSON, in which the number 7 would come back as "7".
        text = cleaned(as_utf8(text))
        if not text:
            return self.messages.get(key)
        if message := self.messages.get(key):
            message.text = message.recorded = text
        else:
            message = self.messages[key] = TranscriptMessage(key, role, text, _sortable(order))
            self._flow.append(message)
        return message

    def note_reply(self) -> TranscriptMessage | None:
        """Note that the model replied without words, as by calling a tool.

        Return a stand-in for the reply, for a rewind to withdraw, unless it follows another reply.
        """
        last = self._flow[-1] if self._flow else None
        if last is None or _is_standing_reply(last):
            return None
        self._flow.append(TranscriptMessage("", "assistant", b"", ""))
        return self._flow[-1]

    def note_compaction(self) -> None:
        """Record that the history was replaced by a summary.

        A later reply was to a summary, so it does not answer what came before.
        """
        self._flow.append(None)

    def mark_answered(self) -> None:
        """Set `answered`, for a vendor whose history is a list. Call it once rewinds are known."""
        is_reply_ahead = False
        for message in reversed(self._flow):
            if message is None:
                is_reply_ahead = False
            else:
                message.answered = is_reply_ahead
                is_reply_ahead |= _is_standing_reply(message)

    def key_by_text(self, *scope: object) -> str:
        """Key something that has no id by what it says, and by how often that has been said."""
        name = fingerprint(*scope)
        self._occurrences[name] += 1
        return f"{name}#{self._occurrences[name]}"

    def extend(self, later: Transcript) -> None:
        """Take in a later session. Where both have a key, its message stands."""
        self.messages |= later.messages
        self.audit.entries |= later.audit.entries
        self.facts = later.facts
        self.problems += later.problems
        self.gaps |= later.gaps


def _is_standing_reply(message: TranscriptMessage) -> bool:
    """Whether it is a reply of the model's that is neither withdrawn nor in doubt."""
    return message.role in ("assistant", "plan") and not (message.withdrawn or message.doubtful)


def cleaned(text: bytes) -> bytes:
    """Return a text as a message holds it."""
    return without_surrogates(trimmed(text))


def as_id(value: object) -> str:
    """Return a vendor's id as text, or nothing if this JSON value cannot tell one thing from another."""
    if isinstance(value, str):
        return value
    return str(value) if type(value) is int else ""


def fingerprint(*values: object) -> str:
    """Return a short digest of these values."""
    digest = sha256()
    for position, value in enumerate(values):
        if position:
            digest.update(b"\0")
        digest.update(value if isinstance(value, bytes) else as_utf8(str(value)))
    return digest.hexdigest()[:32]


def _sortable(order: object) -> str:
    """Return a vendor's time or number as text that sorts in the same order."""
    if isinstance(order, int):
        return f"{order:020}"  # Padded, so that 9 sorts before 10.
    return str(order or "")
