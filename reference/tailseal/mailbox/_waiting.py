"""Waiting until an inbox holds mail. Nothing is claimed, so the wait can end at any moment."""

from __future__ import annotations

import time
from itertools import chain

from tailseal.mailbox._stores.protocol import Inbox

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection

_SECONDS_BETWEEN_LOOKS = 0.1


def wait_for_mail(
    inbox: Inbox,
    seconds: float,
    ignoring: Collection[str] = (),
    each_second: Callable[[], object] | None = None,
) -> bool:
    """Return whether the inbox holds something other than these names, before the time is up."""
    deadline = time.monotonic() + seconds
    with inbox.watch(_SECONDS_BETWEEN_LOOKS) as has_changed:
        while (left := deadline - time.monotonic()) > 0:
            if has_changed(min(left, 1)) and _holds_mail(inbox, ignoring):
                return True
            if each_second:
                each_second()
    return False


def _holds_mail(inbox: Inbox, ignoring: Collection[str]) -> bool:
    listing = inbox.listing()
    files = [name.file for name in chain(listing.unread, listing.claimed)]
    files += [stray.file for stray in listing.strays]
    return any(file not in ignoring for file in files)
