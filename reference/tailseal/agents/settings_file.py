"""A vendor's settings file. It is the user's, so all that is not ours stays as it is.

A change is made in memory, and written only by `save`. So several files can all be checked before
any of them is touched.
"""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress
from typing import Any

from tailseal._support.output import file_behind, write_user_output
from tailseal._support.reading import read_limited
from tailseal._support.text import decode_saved, escape
from tailseal.envelope import TailsealError

_LARGEST_FILE = 16 << 20


class TextFile:
    """One that does not exist is empty, and one that is left empty is removed."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.old_text = self.text = _read(path)

    @property
    def new_text(self) -> str:
        return self.text

    @property
    def is_changed(self) -> bool:
        return self.new_text != self.old_text

    @property
    def line_end(self) -> str:
        return "\r\n" if "\r\n" in self.old_text else "\n"

    def refusal(self, reason: str) -> TailsealError:
        return TailsealError(f"{escape(self.path)} was left alone: {reason}")

    def save(self) -> None:
        path, text = self.path, self.new_text
        if not text and self._can_be_removed():
            os.unlink(path)
            return
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        write_user_output(path, text.encode("utf-8", "backslashreplace"))

    def _can_be_removed(self) -> bool:
        with suppress(FileNotFoundError):
            return file_behind(self.path) == self.path and os.stat(self.path).st_nlink == 1
        return False


class JsonFile(TextFile):
    """Change its `content`."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._old_content, self.content = self._parse(), self._parse()

    @property
    def new_text(self) -> str:
        """Keep the file's indentation, line ends and characters, so that undoing leaves no diff."""
        if self.content == self._old_content:
            return self.old_text
        if not self.content and self._can_be_removed():
            return ""
        indent = re.search(r"\n([ \t]+)\S", self.old_text)
        text = json.dumps(self.content, indent=indent[1] if indent else 2, ensure_ascii=False)
        if self.old_text.endswith("\n") or not self.old_text:
            text += "\n"
        return text.replace("\n", self.line_end)

    def _parse(self) -> dict[str, Any]:
        if not self.old_text.strip():
            return {}
        try:
            content = json.loads(self.old_text, object_pairs_hook=_refuse_repeated_keys)
        except (ValueError, RecursionError) as error:
            raise TailsealError(
                f"{escape(self.path)} is not plain JSON ({error}), so it was left alone; "
                "remove any comments, trailing commas or repeated keys, and try again"
            ) from None
        if not isinstance(content, dict):
            raise self.refusal('it has to be a JSON object, with room for keys such as "hooks"')
        return content


def _read(path: str) -> str:
    if not os.path.isdir(path) and file_behind(path) is None:
        return ""  # A device or a pipe holds no settings to keep, and reading it may never end.
    too_large = f"{escape(path)} is over {_LARGEST_FILE >> 20} MiB, so it was left alone"
    try:
        with open(path, "rb") as file:
            return decode_saved(read_limited(file, _LARGEST_FILE, too_large), escape(path))
    except FileNotFoundError:
        return ""


def _refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Writing the file back would silently drop all but the last."""
    unique = dict(pairs)
    if len(unique) < len(pairs):
        raise ValueError("a key is repeated")
    return unique
