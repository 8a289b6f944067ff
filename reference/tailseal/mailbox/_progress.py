"""How far a message that is shown in pages has been read. Nothing here reads or writes anything.

Showing a page does not move it on. Only acknowledging that page does, so a page that was lost on
its way to the reader is shown again.
"""

from __future__ import annotations

import json
from hashlib import sha256

from tailseal.mailbox._names import Name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_PAGES = 10**6


class Page:
    """One page: the bytes from `start` to `stop` of a text that has `size` bytes."""

    def __init__(
        self, name: Name, digest: str, start: int, stop: int, size: int, sizing: str
    ) -> None:
        self.name = name
        self.digest = digest
        self.start = start
        self.stop = stop
        self.size = size
        self.sizing = sizing

    @property
    def is_last(self) -> bool:
        return self.stop == self.size


class Progress:
    """How far one long message has been read. The attributes' names are the stored format."""

    def __init__(self, digest: str = "") -> None:
        self.digest = digest  # Of the message. If that changes, reading starts again.
        self.offset = 0  # How many bytes of its text are acknowledged,
        self.pages = 0  # in how many pages,
        self.turn = 0  # and when the last of those was.
        self.shown = True  # Whether the next page has been shown.
        self.total = 0  # How many pages there are in all,
        self.sizing = ""  # while they are cut to this layout and room.
        self.outline: dict[str, Any] | None = None  # See `_outline.py`.

    def to_stored(self) -> dict[str, Any]:
        """Return the record to store, with a checksum, since a wrong offset would skip text in silence."""
        return {**vars(self), "check": _checksum(vars(self))}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Progress:
        """Read a stored record. One that is damaged means starting again at the first page."""
        progress, fields = cls(), {name: value for name, value in stored.items() if name != "check"}
        if "check" not in stored:  # Release 0.1 wrote neither that nor an outline.
            fields["outline"] = None
        elif stored["check"] != _checksum(fields):
            return cls()
        for name, blank in vars(cls()).items():
            value = fields.get(name, blank)
            if name != "outline" and type(value) is not type(blank):
                return cls()
            setattr(progress, name, value)
        is_sound = 0 <= progress.pages <= progress.offset and bool(progress.offset) == bool(
            progress.pages
        )
        if not progress.pages < progress.total <= _MOST_PAGES:
            progress.sizing = ""
        return progress if is_sound else cls()

    def fits(self, digest: str, text: bytes, is_binary: bool) -> bool:
        """Whether it is about this very message, and stands at the start of a character in it."""
        if digest != self.digest or self.offset >= len(text):
            return False
        return is_binary or not 0x80 <= text[self.offset] < 0xC0

    def is_next(self, page: Page) -> bool:
        """Whether the page holds the first byte that is not yet acknowledged."""
        return page.digest == self.digest and page.start <= self.offset < page.stop

    def after_showing(self, sizing: str, total: int) -> Progress:
        """Return the progress once the next page has been shown."""
        return self._with(shown=True, sizing=sizing, total=total)

    def after_acknowledging(self, page: Page, now: int) -> Progress:
        """Return the progress once this page has been acknowledged."""
        # A receipt from a check with another budget leaves the total wrong, so it is counted again.
        was_counted = (page.start, page.sizing) == (self.offset, self.sizing)
        sizing = self.sizing if was_counted else ""
        return self._with(
            offset=page.stop, pages=self.pages + 1, turn=now, shown=False, sizing=sizing
        )

    def _with(self, **changes: object) -> Progress:
        """Return a copy with these fields changed."""
        changed = Progress()
        vars(changed).update(vars(self), **changes)
        return changed


def _checksum(fields: dict[str, Any]) -> str:
    return sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()[:16]
