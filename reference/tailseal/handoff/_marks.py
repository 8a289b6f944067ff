"""A *mark*: the record of what a target has been told of one source.

It has an entry for every message, and not a position such as "up to line 40", because a vendor can
change or withdraw a message long after it was delivered. It gains entries in two ways: when
a delivery is proved (`_evidence.py`), and on the word of a caller who delivers a delta itself
(`_delta.py`). It loses those of a delivery that its target has rewound away (`_evidence.py`), and
it is dropped whole when its target is in a new session.

What a delivery left out to fit its budget is recorded apart, as *skipped*. It is sent only on request.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from tailseal.agents.transcript import Problem, TranscriptMessage
from tailseal.handoff._project import Content, DamagedError, is_list_of_text, load, save


class Told(NamedTuple):
    """A message as it was when it was last delivered."""

    digest: str
    withdrawn: bool
    unfinished: bool | None = None  # Marks of release 0.1 do not say.

    def fits(self, now: Told) -> bool:
        """Whether this is what would be told now."""
        return self[:2] == now[:2] and self.unfinished in (None, now.unfinished)


@dataclass
class Mark:
    """What a target has been told of one source."""

    vendor: str
    messages: dict[str, Told] = field(default_factory=dict)  # By the message's key.
    gaps: set[str] = field(default_factory=set)  # The keys of those that the target has heard of.
    # The keys of the messages and gaps that each proved delivery brought, by that delivery's id.
    deliveries: dict[str, list[str]] = field(default_factory=dict)
    audit: dict[str, Told] = field(default_factory=dict)  # As `messages`, by the entry's key.
    skipped: dict[str, Told] = field(default_factory=dict)  # Messages, and entries of the audit.
    sessions: list[str] = field(
        default_factory=list
    )  # Those that the user chose, and of which some was skipped.
    masked: set[str] = field(
        default_factory=set
    )  # The keys of the messages that were told without their secrets.

    def advanced_by(self, delivered: Mark) -> Mark:
        """Return this mark with another's entries added."""
        sent = delivered.messages.keys() | delivered.audit.keys()
        return Mark(
            self.vendor,
            self.messages | delivered.messages,
            self.gaps | delivered.gaps,
            self.deliveries | delivered.deliveries,
            self.audit | delivered.audit,
            _without(self.skipped, sent) | delivered.skipped,
            list(dict.fromkeys([*self.sessions, *delivered.sessions])),
            self.masked - sent | delivered.masked,
        )

    def skipping(self, messages: Collection[TranscriptMessage], entries: Collection[str]) -> Mark:
        """Return this mark with these messages, and these entries of the audit, as skipped and not as told."""
        own = {one.key for one in messages}.union(entries)
        keys = own.union(one.alias for one in messages)
        told = (*self.messages.items(), *self.audit.items())
        return replace(
            self,
            messages=_without(self.messages, keys),
            audit=_without(self.audit, keys),
            skipped={key: one for key, one in told if key in own},
            masked=set(),
        )

    def without_masked(self) -> Mark:
        """Return this mark as if all that was masked had been revised since."""
        messages, audit = (
            {
                key: told._replace(digest="") if key in self.masked else told
                for key, told in one.items()
            }
            for one in (self.messages, self.audit)
        )
        return replace(self, messages=messages, audit=audit)

    def keys(self) -> list[str]:
        """Return the key of all that it records."""
        return [*self.messages, *self.gaps, *self.audit, *self.skipped]

    def without(self, delivery_ids: Collection[str]) -> Mark:
        """Return this mark without what these deliveries brought."""
        lost = {key for delivery in delivery_ids for key in self.deliveries[delivery]}
        return Mark(
            self.vendor,
            _without(self.messages, lost),
            self.gaps - lost,
            {name: keys for name, keys in self.deliveries.items() if name not in delivery_ids},
            _without(self.audit, lost),
            _without(self.skipped, lost),
            self.sessions,
            self.masked - lost,
        )

    def includes(self, other: Mark) -> bool:
        """Whether this mark has every entry of another."""
        pairs = (
            (other.messages, self.messages),
            (other.audit, self.audit),
            (other.skipped, self.skipped),
        )
        return (
            all(theirs.items() <= ours.items() for theirs, ours in pairs)
            and other.gaps <= self.gaps
        )

    def to_stored(self) -> Content:
        # The spec calls what tells the target of a gap that gap's notice.
        stored = {"vendor": self.vendor, "messages": self.messages, "notices": sorted(self.gaps)}
        more: Content = {
            "deliveries": self.deliveries,
            "audit": self.audit,
            "skipped": self.skipped,
        }
        more |= {"sessions": self.sessions, "masked": sorted(self.masked)}
        return stored | {name: value for name, value in more.items() if value}

    @classmethod
    def from_stored(cls, content: Content) -> Mark:
        """Build a mark from its stored form. Raise ValueError if that is no mark."""
        try:
            vendor, gaps = content["vendor"], content["notices"]
            messages, audit, skipped = (
                {key: Told(*told) for key, told in stored.items()}
                for stored in (
                    content["messages"],
                    content.get("audit", {}),
                    content.get("skipped", {}),
                )
            )
            deliveries = dict(content.get("deliveries", {}).items())
        except (KeyError, TypeError, AttributeError):
            raise ValueError("it is sealed, but is no mark") from None
        sessions, masked = content.get("sessions", []), content.get("masked", [])
        has_sound_entries = all(
            isinstance(told.digest, str) and isinstance(told.withdrawn, bool)
            for entries in (messages, audit, skipped)
            for told in entries.values()
        )
        has_sound_lists = all(map(is_list_of_text, [gaps, sessions, masked, *deliveries.values()]))
        if not (has_sound_entries and has_sound_lists and isinstance(vendor, str)):
            raise ValueError("it is sealed, but is no mark")
        return cls(vendor, messages, set(gaps), deliveries, audit, skipped, sessions, set(masked))


def _without(entries: dict[str, Told], keys: Collection[str]) -> dict[str, Told]:
    return {key: told for key, told in entries.items() if key not in keys}


def read_mark(
    path: Path | None, vendor: str, read: Callable[[Path, str], Content | None] = load
) -> tuple[Mark, list[Problem]]:
    """Read a mark, and return it with any problem.

    A mark that is absent or damaged reads as empty: sending twice is better than not at all.
    """
    try:
        content = read(path, "mark") if path else None
        if path is None or content is None:
            return Mark(vendor), []
        return _mark_of(vendor, content, path), []
    except DamagedError as error:
        return Mark(vendor), [Problem("damaged-mark", f"{error}, so everything is sent again")]


def _mark_of(vendor: str, content: Content, path: Path) -> Mark:
    """Build a mark from a file's content. Raise if that is damaged, or another vendor's."""
    try:
        mark = Mark.from_stored(content)
    except ValueError as cause:
        raise DamagedError(path, str(cause)) from None
    if mark.vendor != vendor:
        raise DamagedError(path, "it is another vendor's")
    return mark


def delivery_ids(path: Path) -> set[str]:
    """Return the deliveries that a mark rests on. A damaged mark rests on none."""
    try:
        return set(Mark.from_stored(load(path, "mark") or {}).deliveries)
    except (DamagedError, ValueError):
        return set()


def write_mark(path: Path, mark: Mark) -> None:
    save(path, "mark", mark.to_stored())
