"""Ids, stamps, message names and references."""

from __future__ import annotations

import re

from tailseal._support.clock import format_time, from_iso
from tailseal._support.ids import ID

_STAMP = "[0-9]{8}T[0-9]{12}Z"
_NAME = re.compile(rf"({_STAMP})_from-({ID})_r([0-9a-f]{{32}})\.md")
_OLD_NAME = rf"from-({ID})_seq-([0-9]{{20}})\.md"
_REFERENCE = rf"to-{ID}_from-{ID}_(?:{_STAMP}_r[0-9a-f]{{32}}|seq-[0-9]{{20}})"


def is_reference(text: str) -> bool:
    return len(text) < 600 and re.fullmatch(_REFERENCE, text) is not None


def to_stamp(moment: int) -> str:
    return re.sub("[-:.]", "", format_time(moment, "microseconds"))


def from_stamp(stamp: str) -> int:
    date = f"{stamp[:4]}-{stamp[4:6]}-{stamp[6:8]}"
    return from_iso(f"{date}T{stamp[9:11]}:{stamp[11:13]}:{stamp[13:15]}.{stamp[15:21]}")


class Name:
    """A message's file name. An old one has no time."""

    __slots__ = ("file", "identity", "sender", "time")

    def __init__(self, file: str, sender: str, identity: str, time: int | None) -> None:
        self.file = file
        self.sender = sender
        self.identity = identity
        self.time = time

    def reference(self, recipient: str) -> str:
        return f"to-{recipient}_from-{self.sender}_{self.identity}"


def new_name(sender: str, moment: int, suffix: str) -> Name:
    stamp = to_stamp(moment)
    return Name(f"{stamp}_from-{sender}_r{suffix}.md", sender, f"{stamp}_r{suffix}", moment)


def parse_name(file: str) -> Name | None:
    if found := _NAME.fullmatch(file):
        try:
            return Name(file, found[2], f"{found[1]}_r{found[3]}", from_stamp(found[1]))
        except ValueError:
            return None
    if (found := re.fullmatch(_OLD_NAME, file)) and int(found[2]) < 1 << 64:
        return Name(file, found[1], f"seq-{found[2]}", None)
    return None
