"""A saved listing of a folder that holds much mail.

A `check` shows a few dozen messages. If each had to list and sort the whole folder first, reading
ten times the mail would take a hundred times as long. So a long listing is saved, in two files:

    unread.list     the names in order, in lines of 64, written once
    unread.place    the names that were read from that and are still there, where its next line
                    starts, and the folder's *tag*

The tag is the folder's times. Any delivery changes it, and the folder is then listed afresh. When
we take messages out ourselves, we save the new tag. Both files are only a cache: each line has a
checksum, and in any doubt the folder is listed.
"""

from __future__ import annotations

import json
import os
import time
import zlib
from collections.abc import Collection
from contextlib import contextmanager, suppress

from tailseal._support.clock import is_future
from tailseal._support.files import PRIVATE, scratch_file
from tailseal._support.reading import open_regular
from tailseal.envelope import TailsealError
from tailseal.mailbox._names import Name, parse_name
from tailseal.mailbox._stores.files.tree import read_file, revision_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any

# What one folder of an inbox holds, in each sender's order.
#
# Listing a folder is no snapshot. If alice delivers 1 and then 2 while it is being listed, the listing
# can have 2 without 1, and a reader would show her mail out of order. So the folder is listed twice.
# Whatever the first listing had was there all through the second, and so was all that its sender
# delivered before it. Anything later is counted, and left for the next look.


class Contents:
    """A name that starts with a dot is not meant to be seen."""

    def __init__(self, path: str, between_listings: Callable[[int], None] | None = None) -> None:
        """List a folder twice, to leave out mail that is just arriving.

        `between_listings` is told about how many entries there are.
        """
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
        """Sort the folder's entries into messages, misnamed files and irregular ones."""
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
        """Leave out each sender's messages after its last in the first listing.

        A listing can miss a file that arrives during it, and so show a later message without an
        earlier one.
        """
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


_FEWEST_WORTH_SAVING = 200
_NAMES_IN_A_LINE = 64
_MOST_NAMES_IN_PLACE = 1000
_LONGEST_LINE = 1 << 20
_COARSEST_FILE_TIME_NS = 2 * 10**9


class Backlog(Collection[Name]):
    """A folder's messages in order, from the saved listing. Use it during the reader's turn."""

    def __init__(self, folder: str, stem: str, place: dict[str, Any]) -> None:
        self._folder = folder
        self._stem = stem  # The path of the two files, without their endings.
        self._id: str = place["id"]
        self._head: list[str] = place["head"]
        self._next_line: int = place["next_line"]
        self._count: int = place["count"]
        self.misnamed: list[str] = place["misnamed"]
        self.irregular: list[str] = place["irregular"]

    @classmethod
    def load(cls, folder: str, stem: str) -> Backlog | None:
        """Return None unless a listing was saved, and the folder has not changed since."""
        with suppress(OSError, ValueError):
            place = json.loads(_checked(read_file(f"{stem}.place", _LONGEST_LINE), "place"))
            if place["tag"] == _tag(folder):
                return cls(folder, stem, place)
        return None

    def __len__(self) -> int:
        return self._count

    def __contains__(self, name: object) -> bool:
        return any(name is other for other in self)

    def __iter__(self) -> Iterator[Name]:
        position = 0
        try:
            while position < self._count:
                if position == len(self._head):
                    self._read_line()
                if name := parse_name(self._head[position]):
                    yield name
                position += 1
        except (OSError, ValueError):
            forget(self._stem)
            yielded = set(self._head)
            yield from (
                name for name in Contents(self._folder).messages if name.file not in yielded
            )

    def _read_line(self) -> None:
        """Read the next line of names from the saved listing."""
        descriptor, _ = open_regular(f"{self._stem}.list", follow_link=False)
        with open(descriptor, "rb") as file:
            file.seek(self._next_line)
            line = file.readline(_LONGEST_LINE)
        self._head += _checked(line, f"{self._id} {self._next_line}").split()
        self._next_line += len(line)

    def save_without(self, names: Sequence[Name]) -> None:
        """Record that we, and nobody else, have just taken these out of the folder."""
        taken = {name.file for name in names}
        self._count -= len(taken)
        if self._count < _FEWEST_WORTH_SAVING:
            raise ValueError("listing the folder is now quick")
        while not taken.issubset(self._head):
            if len(self._head) > _MOST_NAMES_IN_PLACE:
                raise ValueError("they are too far down the list")
            self._read_line()
        self._head = [file for file in self._head if file not in taken]
        self.save_place(_new_tag(self._folder))

    def save_place(self, tag: list[int]) -> None:
        """Save how far the listing has been read."""
        place = {
            "id": self._id,
            "tag": tag,
            "head": self._head,
            "next_line": self._next_line,
            "count": self._count,
            "misnamed": self.misnamed,
            "irregular": self.irregular,
        }
        _write(f"{self._stem}.place", _with_checksum(json.dumps(place), "place"))


def list_and_save(folder: str, stem: str, now: int) -> Contents:
    """List the folder, and save the listing if it is long."""
    tag = None

    def take_tag(entries: int) -> None:
        nonlocal tag
        if entries >= _FEWEST_WORTH_SAVING:
            with suppress(OSError):
                tag = _new_tag(folder)

    contents = Contents(folder, take_tag)
    contents.place_future_mail(folder, now)
    strays = len(contents.misnamed) + len(contents.irregular)
    if tag and not contents.just_arriving and strays < _MOST_NAMES_IN_PLACE:
        with suppress(OSError):
            _save(folder, stem, contents, tag)
    elif os.path.lexists(f"{stem}.place"):
        forget(stem)
    return contents


def _save(folder: str, stem: str, contents: Contents, tag: list[int]) -> None:
    """Save a folder's listing, so that later checks need not list it again."""
    list_id, lines = os.urandom(8).hex(), bytearray()
    for start in range(0, len(contents.messages), _NAMES_IN_A_LINE):
        names = " ".join(name.file for name in contents.messages[start : start + _NAMES_IN_A_LINE])
        lines += _with_checksum(names, f"{list_id} {len(lines)}")
    _write(f"{stem}.list", bytes(lines))
    place = {"id": list_id, "head": [], "next_line": 0, "count": len(contents.messages)}
    strays = {"misnamed": contents.misnamed, "irregular": contents.irregular}
    Backlog(folder, stem, place | strays).save_place(tag)


def is_worth_keeping(stem: str, taken_out: int) -> bool:
    """Whether there is a saved listing that should outlast so many messages being taken out."""
    if not os.path.lexists(f"{stem}.place"):
        return False
    if taken_out > _MOST_NAMES_IN_PLACE:
        forget(stem)
    return taken_out <= _MOST_NAMES_IN_PLACE


@contextmanager
def taking_out(names: Sequence[Name], folder: str, stem: str) -> Iterator[None]:
    """Keep the saved listing true while these are moved. Nobody else may change the folder."""
    backlog = Backlog.load(folder, stem)
    yield
    if backlog is not None:
        try:
            backlog.save_without(names)
        except (OSError, ValueError, TailsealError):
            forget(stem)


def forget(stem: str) -> None:
    """Delete a saved listing."""
    for ending in ("place", "list"):
        with suppress(OSError):
            os.unlink(f"{stem}.{ending}")


def _tag(folder: str) -> list[int]:
    facts = os.stat(folder)
    return [facts.st_ino, facts.st_mtime_ns, facts.st_ctime_ns]


def _new_tag(folder: str) -> list[int]:
    """Return a tag of the folder that any later change will alter.

    File times are coarse, so a delivery right after this could leave them as they are.

    Setting the folder's time back a little makes sure that any change moves it.
    """
    earlier = time.time_ns() - _COARSEST_FILE_TIME_NS
    os.utime(folder, ns=(earlier, earlier))
    return _tag(folder)


def _with_checksum(text: str, place: str) -> bytes:
    """Make a line of text with its checksum.

    The checksum covers where the line belongs, so that a line in another place fails too.
    """
    return b"%08x %b\n" % (zlib.crc32(f"{place} {text}".encode()), text.encode())


def _checked(line: bytes, place: str) -> str:
    """Return a line's text, or raise ValueError if its checksum is wrong."""
    text = line.partition(b" ")[2].removesuffix(b"\n").decode()
    if line != _with_checksum(text, place):
        raise ValueError("the saved listing is damaged")
    return text


def _write(path: str, data: bytes) -> None:
    """Replace a file whole. It is not synced, since losing it costs only time."""
    with scratch_file(path, PRIVATE) as (scratch, file):
        file.write(data)
        file.flush()
        os.replace(scratch, path)
