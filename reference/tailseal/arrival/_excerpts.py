"""Tells an excerpt of a sound file, as `head` or `grep` prints one, from a message that was cut on its way."""

from __future__ import annotations

import io
import os
import re
from contextlib import suppress

from tailseal._support.reading import read_regular
from tailseal.agents.hooks import Payload
from tailseal.damage.scanning import find_hits
from tailseal.damage.scanning.judge import Bodies
from tailseal.envelope import NAME, TailsealError

_MOST_FILES = 20
_LARGEST_FILE = 16 << 20
_WORD = r"""'([^']*)'|"([^"]*)"|([^\s'";|&<>()]+)"""
_SEARCH_HIT = r"(?m)^([^\n:]{1,300}):(?:[0-9]+:)?" + NAME.decode()


def lengths_in_sound_files(payload: Payload, text: str) -> set[int]:
    """Return the lengths of the intact messages in the files that a tool's call, or a search's hits, name."""
    call, folder = payload.get("tool_input"), payload.get("cwd")
    values = [
        one for one in (call.values() if isinstance(call, dict) else [call]) if isinstance(one, str)
    ]
    names = [*values, *("".join(word) for one in values for word in re.findall(_WORD, one[:4096]))]
    names += re.findall(_SEARCH_HIT, text)[:_MOST_FILES]
    paths = (
        os.path.join(folder if isinstance(folder, str) else "", name)
        for name in dict.fromkeys(names)
    )
    lengths = set()
    for path in [path for path in paths if os.path.isfile(path)][:_MOST_FILES]:
        with suppress(OSError, TailsealError):
            data = read_regular(path, _LARGEST_FILE)
            hits = list(find_hits(io.BytesIO(data), Bodies(io.BytesIO(), only_pieces=True)))
            damaged = {hit.declared for hit in hits if hit.verdict != "intact"}
            lengths |= {hit.declared or 0 for hit in hits if hit.declared not in damaged}
    return lengths
