"""Tells an excerpt of a sound file, as `head` or `grep` prints one, from a message that was cut on its way."""

from __future__ import annotations

import glob
import io
import os
import re
from contextlib import suppress
from itertools import islice

from tailseal._support.reading import read_regular
from tailseal.agents.hooks import Payload, texts_of_call
from tailseal.damage.scanning import find_hits
from tailseal.damage.scanning.judge import Bodies
from tailseal.envelope import NAME, TailsealError

_MOST_FILES = 20
_LARGEST_FILE = 16 << 20
_LINES_COMPARED, _END_COMPARED = 5, 10
_WORD = r"""'([^']*)'|"([^"]*)"|([^\s'";|&<>()]+)"""
_SEARCH_HIT = r"(?m)^([^\n:]{1,300}):(?:[0-9]+:)?" + NAME.decode()


class SoundFiles:
    """The intact messages in the files that a tool's call, or a search's hits, name."""

    def __init__(self, payload: Payload, text: str) -> None:
        self._lines, self._contents = text.split("\n"), list[bytes]()
        lengths, damaged = set(), set()
        for path in _named_files(payload, text):
            with suppress(OSError, TailsealError):
                data = read_regular(path, _LARGEST_FILE)
                hits = list(find_hits(io.BytesIO(data), Bodies(io.BytesIO(), only_pieces=True)))
                lengths |= {hit.declared for hit in hits}
                damaged |= {hit.declared for hit in hits if hit.verdict != "intact"}
                self._contents += [data] if hits else []
        self._lengths = lengths - damaged

    def hold(self, line: int, length: int | None, *, has_start: bool) -> bool:
        """Whether the damaged message at a line of the text is one of these, by its length and its words."""
        if length not in self._lengths:
            return False
        # A tool can put a name or a number before each line, so a line's end is compared.
        near = (
            self._lines[line : line + _LINES_COMPARED]
            if has_start
            else self._lines[line - 1 : line]
        )
        end = max(near, key=len, default="").rstrip()[-_END_COMPARED:].encode("utf-8", "replace")
        return any(end in data for data in self._contents)


def _named_files(payload: Payload, text: str) -> list[str]:
    """Return the files that a call names, as a shell would expand them, also after a `cd`."""
    values, cwd = texts_of_call(payload), payload.get("cwd")
    folders = [here := os.path.abspath(cwd if isinstance(cwd, str) else "")]
    words = ["".join(word) for one in values for word in re.findall(_WORD, one[:4096])]
    files: list[str] = []
    for word in dict.fromkeys([*values, *words, *re.findall(_SEARCH_HIT, text)[:_MOST_FILES]]):
        if len(word) > 4096 or not word.isprintable():
            continue
        name = os.path.expanduser(os.path.expandvars(re.sub(r"\$\{?PWD\}?", lambda _: here, word)))
        for folder in folders[:_MOST_FILES]:
            matches = glob.iglob(name, root_dir=folder) if name.count("*") < 3 else iter(())
            paths = [os.path.join(folder, one) for one in (name, *islice(matches, _MOST_FILES))]
            files += filter(os.path.isfile, paths)
            folders += [paths[0]] if name and os.path.isdir(paths[0]) else []
    return list(dict.fromkeys(map(os.path.normpath, files)))[:_MOST_FILES]
