"""What one folder of an inbox holds, in each sender's order.

Listing a folder is no snapshot. If alice delivers 1 and then 2 while it is being listed, the listing
can have 2 without 1, and a reader would show her mail out of order. So the folder is listed twice.
Whatever the first listing had was there all through the second, and so was all that its sender
delivered before it. Anything later is counted, and left for the next look.
"""

from __future__ import annotations

import os

from tailseal.mailbox._ages import is_future
from tailseal.mailbox._names import Name, parse_name
from tailseal.mailbox._stores.files.tree import revision_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Contents:
    """A name that starts with a dot is not meant to be seen."""

    def __init__(self, path: str, between_listings: Callable[[int], None] | None = None) -> None:
        """`between_listings` is told about how many entries there are."""
        self.messages: list[Name] = []
        self.just_arriving = 0
        self.misnamed: list[str] = []
        self.irregular: list[str] = []  # Folders, links, pipes and the like.
        self.exists = True
        try:
            first_listing = set(os.listdir(path))
            if between_listings:
                between_listings(len(first_listing))
            self._sort_entries(path)
        except FileNotFoundError:
            self.exists = False
            return
        self.messages.sort(key=Name.order)
        if not first_listing.issuperset(name.file for name in self.messages):
            self._leave_out_latest(first_listing)

    def _sort_entries(self, path: str) -> None:
        with os.scandir(path) as entries:
            for entry in entries:
                if entry.name.startswith("."):
                    continue
                if not entry.is_file(follow_symlinks=False):
                    self.irregular.append(entry.name)
                elif name := parse_name(entry.name):
                    self.messages.append(name)
                else:
                    self.misnamed.append(entry.name)

    def _leave_out_latest(self, first_listing: set[str]) -> None:
        confirmed_senders: set[str] = set()
        kept = []
        for name in reversed(self.messages):
            if name.file in first_listing:
                confirmed_senders.add(name.sender)
            if name.sender in confirmed_senders:
                kept.append(name)
        self.just_arriving = len(self.messages) - len(kept)
        self.messages = kept[::-1]

    def place_future_mail(self, path: str, now: int) -> None:
        """Move mail with a stamp in the future to where it belongs by its file's time.

        At the end, where its stamp puts it, it would wait for as long as other mail keeps coming.
        """
        if not (self.messages and is_future(self.messages[-1].time or now, now)):
            return
        places: dict[str, int] = {}
        latest_of_sender: dict[str, int] = {}
        for name in self.messages:
            place = name.time or 0
            if is_future(place, now) and (revision := revision_of(f"{path}/{name.file}")):
                # But never before what its sender sent earlier.
                place = max(revision.written_at, latest_of_sender.get(name.sender, 0))
            places[name.file] = latest_of_sender[name.sender] = place
        self.messages.sort(key=lambda name: (name.time is not None, places[name.file]))
