"""How a message is named.

    stamp       20260102T030405000000Z                  when it was sent, to the microsecond
    name        STAMP_from-alice_rRANDOM.md             within one inbox
    reference   to-bob_from-alice_STAMP_rRANDOM         within the whole pool

An *old* name, `from-alice_seq-NUMBER.md`, has a number in place of the stamp and the random digits.
agentchute once wrote those. They are read, and never made.
"""

from __future__ import annotations

import re

from tailseal._support.clock import format_time, from_iso
from tailseal._support.ids import ID

STAMP = "[0-9]{8}T[0-9]{12}Z"
_NAME = re.compile(rf"({STAMP})_from-({ID})_r([0-9a-f]{{32}})\.md")
_OLD_NAME = rf"from-({ID})_seq-([0-9]{{20}})\.md"
_REFERENCE = rf"to-{ID}_from-{ID}_(?:{STAMP}_r[0-9a-f]{{32}}|seq-[0-9]{{20}})"
_LONGEST_REFERENCE = 599  # Each of its two ids has to fit in a file's name.


def is_reference(text: str) -> bool:
    """Whether a text has the form of a message's reference."""
    return len(text) <= _LONGEST_REFERENCE and re.fullmatch(_REFERENCE, text) is not None


def parties_of(reference: str) -> tuple[str, str]:
    """Return the recipient and the sender that a reference names."""
    recipient, sender = reference.split("_")[:2]
    return recipient.removeprefix("to-"), sender.removeprefix("from-")


def to_stamp(moment: int) -> str:
    """Format a time as a name's stamp."""
    return re.sub("[-:.]", "", format_time(moment, "microseconds"))


def from_stamp(stamp: str) -> int:
    """Parse a name's stamp. Raise ValueError if it is no real time."""
    date = f"{stamp[:4]}-{stamp[4:6]}-{stamp[6:8]}"
    return from_iso(f"{date}T{stamp[9:11]}:{stamp[11:13]}:{stamp[13:15]}.{stamp[15:21]}")


class Name:
    """A message's file name, taken apart."""

    __slots__ = ("file", "identity", "sender", "time")

    def __init__(self, file: str, sender: str, identity: str, time: int | None) -> None:
        self.file = file  # The whole name.
        self.sender = sender
        self.identity = identity  # What tells it from its sender's other messages.
        self.time = time  # That of its stamp. An old name has none.

    def reference(self, recipient: str) -> str:
        """Return the message's reference, which names it within the whole pool."""
        return f"to-{recipient}_from-{self.sender}_{self.identity}"

    def order(self) -> tuple[bool, str]:
        """Return a sort key that keeps each sender's order: old names by number, then new ones by stamp."""
        return self.time is not None, self.file


def new_name(sender: str, moment: int, random_digits: str) -> Name:
    stamp = to_stamp(moment)
    file = f"{stamp}_from-{sender}_r{random_digits}.md"
    return Name(file, sender, f"{stamp}_r{random_digits}", moment)


def parse_name(file: str) -> Name | None:
    """Take a file name apart, or return None if it is no message's."""
    if found := _NAME.fullmatch(file):
        stamp, sender, random_digits = found.groups()
        try:
            return Name(file, sender, f"{stamp}_r{random_digits}", from_stamp(stamp))
        except ValueError:
            return None
    if found := re.fullmatch(_OLD_NAME, file):
        sender, number = found.groups()
        if int(number) < 1 << 64:
            return Name(file, sender, f"seq-{number}", None)
    return None
