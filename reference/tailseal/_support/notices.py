"""Notices: what a user should hear of, though the operation goes on.

A library never prints them. It returns them in its result, under `notices`. A front end that wants
each one at once, before a long wait or an error, also passes a listener.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Listener = Callable[[str], object]


class Notices:
    """The notices of one operation."""

    def __init__(self, listener: Listener | None = None) -> None:
        self.texts: list[str] = []
        self._listener = listener

    def add(self, text: str) -> None:
        self.texts.append(text)
        if self._listener:
            self._listener(text)


class Trouble:
    """For work that is tried again and again: a trouble is told when it is not the same as the last."""

    def __init__(self, notices: Notices) -> None:
        self._notices = notices
        self._last = ""

    def tell(self, text: str) -> None:
        if text != self._last:
            self._notices.add(text)
        self._last = text
