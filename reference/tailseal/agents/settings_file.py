"""A vendor's settings file. It is the user's, so all that is not ours stays as it is.

A change is made in memory, and written only by `save`. So several files can all be checked before
any of them is touched.
"""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from tailseal._support.output import file_behind, write_user_output
from tailseal._support.reading import read_limited
from tailseal._support.text import decode_saved, escape, is_file_name
from tailseal.envelope import TailsealError

_LARGEST_FILE = 16 << 20
_File = TypeVar("_File", bound="TextFile")


class TextFile:
    """A settings file as text. One that does not exist is empty, and one that is left empty is removed."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._old_bytes = _read(path)
        self.old_text = self.text = decode_saved(self._old_bytes, escape(path))

    @property
    def new_text(self) -> str:
        return self.text

    @property
    def is_changed(self) -> bool:
        return self.new_text != self.old_text

    @property
    def line_end(self) -> str:
        return "\r\n" if "\r\n" in self.old_text else "\n"

    def append(self, lines: str) -> None:
        """Add lines, after one line end more: that parts them from the user's, and is easy to undo."""
        self.text += (("\n" if self.text else "") + lines).replace("\n", self.line_end)

    def remove(self, start: int, end: int) -> None:
        """Undo `append`, wherever the user has since moved those lines."""
        before, after = self.text[:start], self.text[end:]
        if not after or before.endswith(self.line_end * 2):
            before = before.removesuffix(self.line_end)
        self.text = before + after

    def refusal(self, reason: str) -> TailsealError:
        """Return the error that says why the file was left alone."""
        return TailsealError(f"{escape(self.path)} was left alone: {reason}")

    def save(self) -> None:
        """Write the new text, or remove the file if that is empty."""
        path, text = self.path, self.new_text
        if not text and self._can_be_removed():
            os.unlink(path)
            return
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        write_user_output(path, self._encoded(text))

    def _encoded(self, text: str) -> bytes:
        """Keep the file's encoding, which only a byte order mark can have made other than UTF-8."""
        for encoding in ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
            if self._old_bytes.startswith(mark := "\ufeff".encode(encoding)):
                return mark + text.encode(encoding, "backslashreplace")
        return text.encode("utf-8", "backslashreplace")

    def require_writable(self) -> None:
        """Raise if the file, or the folder that would hold it, is read-only."""
        path = Path(os.path.realpath(self.path))
        folder = next(folder for folder in path.parents if folder.exists())
        for place in (folder, path):
            if place.exists() and not os.access(place, os.W_OK):
                raise self.refusal(f"{escape(str(place))} is read-only")

    def _can_be_removed(self) -> bool:
        """Whether it is a plain file with no other hard link."""
        with suppress(FileNotFoundError):
            return file_behind(self.path) == self.path and os.stat(self.path).st_nlink == 1
        return False


class JsonFile(TextFile):
    """A settings file of JSON. Change its `content`."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._old_content, self.content = self._parse(), self._parse()

    @property
    def new_text(self) -> str:
        if self.content == self._old_content:
            return self.old_text
        if not self.content and self._can_be_removed():
            return ""
        text = self.old_text.rstrip(" ") if self.old_text.strip() else "{}\n"
        return with_content(text, self.content, self.line_end)

    def _encoded(self, text: str) -> bytes:
        """Encode as UTF-8 with no byte order mark, since an agent may read no other JSON."""
        return text.encode("utf-8", "backslashreplace")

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


class ProjectSettings:
    """The settings files of one project. Each is read once, under whatever names it has."""

    def __init__(self, project: Path) -> None:
        self.project = project
        self._files: dict[str, TextFile] = {}

    def text(self, name: str) -> TextFile:
        """Return one of the project's files, as text."""
        return self._file(name, TextFile)

    def json(self, name: str) -> JsonFile:
        """Return one of the project's files, as JSON."""
        return self._file(name, JsonFile)

    def _file(self, name: str, kind: type[_File]) -> _File:
        """Return the one object for a file, and read it if this is the first use."""
        path = str(self.project / name)
        if not is_file_name(path) or (os.path.exists(path) and not os.path.isfile(path)):
            raise TailsealError(f"{escape(path)} is not a regular file, so it was left alone")
        real = os.path.realpath(path)
        file = self._files.get(real) or self._files.setdefault(real, kind(path))
        if not isinstance(file, kind):
            raise file.refusal(f"it is also {escape(name)}, which has another format")
        return file

    def changed(self) -> list[TextFile]:
        return [file for file in self._files.values() if file.is_changed]

    def save(self) -> None:
        """Write every changed file. A folder that held only a file which is removed goes with it."""
        for file in self.changed():
            file.save()
            with suppress(OSError):
                for folder in Path(file.path).relative_to(self.project).parents[:-1]:
                    (self.project / folder).rmdir()


def _read(path: str) -> bytes:
    if not os.path.isdir(path) and file_behind(path) is None:
        return b""  # A device or a pipe holds no settings to keep, and reading it may never end.
    too_large = f"{escape(path)} is over {_LARGEST_FILE >> 20} MiB, so it was left alone"
    try:
        with open(path, "rb") as file:
            return read_limited(file, _LARGEST_FILE, too_large)
    except FileNotFoundError:
        return b""


def _refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, and raise at a repeated key: writing it back would drop all but the last."""
    unique = dict(pairs)
    if len(unique) < len(pairs):
        raise ValueError("a key is repeated")
    return unique


# Writes new content into a JSON text, and keeps the spelling of all that has not changed.
#
# Dumping it afresh would reflow the user's lists and respell their characters, so that even a change
# which is undone would leave a diff. Instead, an object or a list that has changed is taken apart into
# its members. Those that stay are copied, and a new one is laid out as its neighbour is:
#
#     {"args": ["a", "b"]}   with "c" added   {"args": ["a", "b", "c"]}

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[ \t\r\n]*")
_COLON = re.compile(r"\s*:\s*")


class _Member(NamedTuple):
    space: str  # Before it.
    label: str  # In an object, its key and the colon.
    text: str  # Its value.


def with_content(text: str, content: dict[str, Any], line_end: str) -> str:
    """Return the JSON object `text`, changed as little as possible to hold `content`."""
    step = re.search(r"\n([ \t]+)\S", text)
    editor, old = _Editor(step[1] if step else "  ", line_end), text.strip()
    return text.replace(old, editor.edited(old, content, line_end), 1)


class _Editor(NamedTuple):
    indent_step: str
    line_end: str

    def edited(self, text: str, new: object, space: str) -> str:
        """Return the JSON value `text`, changed to mean `new`. `space` is what stands before its member."""
        old = json.loads(text)
        if json.dumps(old) == json.dumps(new):
            return text
        if not (old and new and isinstance(new, (dict, list)) and isinstance(old, type(new))):
            return self._fresh(new, space)
        members, ending = _taken_apart(text)
        # A list's members are known by their values, so they are only ever kept, added or dropped.
        names = [name for name, _, _ in _members_of(old)]
        known = dict(zip(names, members, strict=True))
        usual = members[-1].space if len(members) > 1 else members[0].space or " "
        pieces: list[str] = []
        for name, label, value in _members_of(new):
            member = known.get(name) or _Member(usual, label, self._fresh(value, usual))
            space = usual if member is members[0] else member.space
            if not pieces:
                space = members[0].space
            pieces.append(space + member.label + self.edited(member.text, value, space))
        return text[0] + ",".join(pieces) + ending

    def _fresh(self, value: object, space: str) -> str:
        """Spell a new value, indented as `space` is."""
        if "\n" not in space:
            return json.dumps(value, ensure_ascii=False)
        text = json.dumps(value, indent=self.indent_step, ensure_ascii=False)
        return text.replace("\n", self.line_end + space.rpartition("\n")[2])


def _members_of(content: dict[str, Any] | list[Any]) -> list[tuple[str, str, object]]:
    """Return each one's name, label and value."""
    if isinstance(content, list):
        return [(json.dumps(value), "", value) for value in content]
    return [(key, f"{json.dumps(key)}: ", value) for key, value in content.items()]


def _taken_apart(text: str) -> tuple[list[_Member], str]:
    """Return the members of an object or a list that has some, and the text after the last."""
    members, comma = [], 0  # The opening bracket stands where a comma would.
    while True:
        start = value_start = _after(_SPACE, text, comma + 1)
        if text[0] == "{":
            value_start = _after(_COLON, text, _DECODER.raw_decode(text, start)[1])
        end = _DECODER.raw_decode(text, value_start)[1]
        members.append(
            _Member(text[comma + 1 : start], text[start:value_start], text[value_start:end])
        )
        comma = _after(_SPACE, text, end)
        if text[comma] != ",":
            return members, text[end:]


def _after(pattern: re.Pattern[str], text: str, position: int) -> int:
    """Return where a pattern's match at `position` ends."""
    found = pattern.match(text, position)
    return found.end() if found else position
