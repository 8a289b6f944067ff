"""A *mark*: the record of what a target has been told of one source.

It has an entry for every message, and not a position such as "up to line 40", because a vendor can
change or withdraw a message long after it was delivered. It gains entries in two ways: when
a delivery is proved (`_evidence.py`), and on the word of a caller who delivers a delta itself
(`_delta.py`). It loses none, unless it is dropped whole because its target is in a new session.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tailseal._support.text import escape
from tailseal.agents.transcript import Problem
from tailseal.handoff._sealed_json import Content, DamagedError, load, save


class Told(NamedTuple):
    """A message as it was when it was last delivered."""

    digest: str
    withdrawn: bool


@dataclass
class Mark:
    vendor: str
    messages: dict[str, Told] = field(default_factory=dict)  # By the message's key.
    gaps: set[str] = field(default_factory=set)  # The keys of those that the target has heard of.

    def advanced_by(self, delivered: Mark) -> Mark:
        return Mark(self.vendor, self.messages | delivered.messages, self.gaps | delivered.gaps)

    def to_stored(self) -> Content:
        messages = {key: list(told) for key, told in self.messages.items()}
        # The spec calls what tells the target of a gap that gap's notice.
        return {"vendor": self.vendor, "messages": messages, "notices": sorted(self.gaps)}

    @classmethod
    def from_stored(cls, content: Content) -> Mark:
        messages = {
            key: Told(str(digest), bool(withdrawn))
            for key, (digest, withdrawn) in content["messages"].items()
        }
        return cls(content["vendor"], messages, set(content["notices"]))


def read_mark(path: Path | None, vendor: str) -> tuple[Mark, list[Problem]]:
    """A mark that is absent or damaged reads as empty: sending twice is better than not at all."""
    if path is None:
        return Mark(vendor), []
    try:
        content = load(path, "mark")
        if not content:
            return Mark(vendor), []
        if content.get("vendor") != vendor:
            raise DamagedError(path, "it is another vendor's")
        return Mark.from_stored(content), []
    except DamagedError as error:
        cause = str(error)
    except (KeyError, TypeError, ValueError, AttributeError):
        cause = f"{escape(str(path))} is damaged (it is sealed, but is no mark)"
    return Mark(vendor), [Problem("damaged-mark", f"{cause}, so everything is sent again")]


def write_mark(path: Path, mark: Mark) -> None:
    save(path, "mark", mark.to_stored())
