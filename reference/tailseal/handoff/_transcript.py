"""What a vendor's records come down to, and what each vendor's module has to provide."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

Record = dict[str, Any]
NOISE: Record = {}


@dataclass(frozen=True)
class Problem:
    """Something that a delta's reader has to be told."""

    kind: str
    text: str


class Message:
    """`order` sorts messages by the vendor's time or number; `turn` groups those replayed together.

    A `copy` may be replayed history, so it is no evidence. An `alias` is a second key, under which
    the same message is known in another dialect.
    """

    __slots__ = ("alias", "copy", "cut", "key", "order", "role", "text", "turn", "withdrawn")

    def __init__(self, key: str, role: str, text: str, order: str) -> None:
        self.key = key
        self.role = role
        self.text = text
        self.order = order
        self.turn = self.alias = ""
        self.withdrawn = self.cut = self.copy = False


class Transcript:
    """One vendor's reading of one file. The role `context` is text that only the model saw."""

    def __init__(self) -> None:
        self.messages: dict[str, Message] = {}
        self.recognised = False
        self.problems: list[Problem] = []
        # By a digest of each, so that a mark can record whose notice it has delivered.
        self.gaps: dict[str, Problem] = {}
        self._occurrences: Counter[str] = Counter()

    def skim(self, line: bytes) -> Record | None:
        """Return a stand-in for a line that surely holds no speech, or None to have it parsed."""
        raise NotImplementedError

    def take(self, record: Record) -> None:
        """Take one record. An error of shape, such as KeyError, makes its line a gap."""
        raise NotImplementedError

    def finish(self, path: Path) -> None:
        """Settle what depends on the whole file."""

    def say(self, key: str, role: str, text: str, order: object = "") -> Message | None:
        """Add a message, or revise the one with this key. An empty text is no message."""
        text = text.strip()
        if not text:
            return self.messages.get(key)
        if not text.isascii():
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if message := self.messages.get(key):
            message.text = text
        else:
            rank = f"{order:020}" if isinstance(order, int) else str(order or "")
            message = self.messages[key] = Message(key, role, text, rank)
        return message

    def key_by_text(self, *scope: object) -> str:
        """Key a message that has no id by what it says, and by how often that has been said."""
        name = fingerprint(*scope)
        self._occurrences[name] += 1
        return f"{name}#{self._occurrences[name]}"


def fingerprint(*values: object) -> str:
    return sha256("\0".join(map(str, values)).encode("utf-8", "surrogatepass")).hexdigest()[:32]


def texts(content: Any) -> list[str]:
    """Return the text of a string, or of each text block in a list."""
    if isinstance(content, str):
        return [content]
    if not isinstance(content, list):
        raise TypeError("content is neither text nor blocks")
    return [block["text"].strip() for block in content if block["type"].lower() == "text"]


def joined(pieces: Iterable[str]) -> str:
    return "\n\n".join(filter(None, pieces))


def between(text: str, tag: str) -> str | None:
    """Return what is inside <tag>, up to its last closing or, if that was cut off, the end."""
    _, found, rest = text.partition(f"<{tag}>")
    return rest.rsplit(f"</{tag}>", 1)[0] if found else None


def head(template: str) -> re.Pattern[bytes]:
    """Compile a pattern for how a record starts. In it, @ is any run of plain fields.

    It can only match the record's own structure: inside a JSON string, every quote is escaped.
    """
    fields = r'(?:"\w+":(?:"[^"\\]*"|[\w.-]+),)*?'
    spaced = template.replace("@", fields).replace('":', '": ?').replace(",", ", ?")
    return re.compile(spaced.encode())


def lacks(line: bytes, needle: bytes, start: int) -> bool:
    """CPython searches backwards three times as fast as forwards, for needles this short."""
    return line.rfind(needle, start) < 0


def first_records(path: Path, most: int = 50) -> Iterator[Record]:
    """Yield the first few records of a file, to learn whose it is."""
    try:
        with path.open("rb") as file:
            lines = [file.readline(1 << 20) for _ in range(most)]
    except OSError:
        return
    for line in lines:
        try:
            if isinstance(record := json.loads(line), dict):
                yield record
        except (ValueError, RecursionError):
            continue
