"""Spaces that were added, taken away, or exchanged for others."""

from __future__ import annotations

import re

from tailseal.damage._disguises import LOOSE_BEGIN
from tailseal.damage._undos.kinds import Proposals
from tailseal.damage._undos.slices import sub_in_lines


def trailing_spaces(data: bytes) -> Proposals:
    if spaces := re.search(LOOSE_BEGIN + rb"([ \t]+)\n", data):
        yield "removed spaces added to each line", data.replace(spaces[1] + b"\n", b"\n")
        yield "removed all trailing spaces", sub_in_lines(rb"(?<![ \t])[ \t]+(?=\n)", b"", data)
