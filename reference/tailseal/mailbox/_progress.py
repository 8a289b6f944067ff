"""How far a message that is shown in pages has been read. Nothing here reads or writes anything.

Showing a page does not move it on. Only acknowledging that page does, so a page that was lost on
its way to the reader is shown again.
"""

from __future__ import annotations

from tailseal.mailbox._names import Name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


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
    """These names are the stored format."""

    def __init__(self, digest: str = "", **stored: Any) -> None:
        self.digest = str(digest)  # Of the message. If that changes, reading starts again.
        self.offset = int(stored.get("offset", 0))  # How many bytes of its text are acknowledged,
        self.pages = int(stored.get("pages", 0))  # in how many pages,
        self.turn = int(stored.get("turn", 0))  # and when the last of those was.
        self.shown = bool(stored.get("shown", True))  # Whether the next page has been shown.
        self.total = int(stored.get("total", 0))  # How many pages there are in all,
        self.sizing = str(stored.get("sizing", ""))  # while they are cut to this layout and room.

    def is_next(self, page: Page) -> bool:
        """Whether the page holds the first byte that is not yet acknowledged."""
        return page.digest == self.digest and page.start <= self.offset < page.stop

    def after_showing(self, sizing: str, total: int) -> Progress:
        return self._with(shown=True, sizing=sizing, total=total)

    def after_acknowledging(self, page: Page, now: int) -> Progress:
        # A receipt from a check with another budget leaves the total wrong, so it is counted again.
        was_counted = (page.start, page.sizing) == (self.offset, self.sizing)
        sizing = self.sizing if was_counted else ""
        return self._with(
            offset=page.stop, pages=self.pages + 1, turn=now, shown=False, sizing=sizing
        )

    def _with(self, **changes: object) -> Progress:
        return Progress(**{**vars(self), **changes})
