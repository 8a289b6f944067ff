"""A vendor's settings file. It is the user's, so all that is not ours stays as it is.

A change is made in memory, and written only by `save`. So several files can all be checked before
any of them is touched.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeVar

from tailseal._support.files import locked
from tailseal._support.output import file_behind, write_user_output
from tailseal._support.reading import read_limited
from tailseal._support.repository import counterparts, git_folder, top_of
from tailseal._support.text import decode_saved, escape, is_file_name
from tailseal.agents import SETTINGS_WITH_COMMENTS
from tailseal.agents.json_text import blanks_in, plain, with_content
from tailseal.envelope import TailsealError

_LARGEST_FILE = 16 << 20
_LOCK_SECONDS = 120
_File = TypeVar("_File", bound="TextFile")


class TextFile:
    """A settings file as text. One that does not exist is empty, and one that is left empty is removed."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._old_bytes = _read(path)
        self.old_text = self.text = decode_saved(self._old_bytes, escape(path))
        self._blanks: Mapping[str, str] = {}

    def old_blanks(self) -> dict[str, str]:
        """Return what exists in the file but is empty, for `keep_blanks`. The file's own place has no name."""
        return (
            {"": self.old_text} if os.path.exists(self.path) and not self.old_text.strip() else {}
        )

    def keep_blanks(self, blanks: Mapping[str, str]) -> None:
        """Let these stay, as they were spelled, where a change leaves them empty."""
        self._blanks = blanks

    @property
    def new_text(self) -> str:
        return self.text

    @property
    def is_changed(self) -> bool:
        return self.new_text != self.old_text

    @property
    def is_removed(self) -> bool:
        return not self.new_text and "" not in self._blanks and self._can_be_removed()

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
        if self.is_removed:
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
    """A settings file of JSON. Change its `content`. `usual_name` says which of the vendors' files it is."""

    def __init__(self, path: str, usual_name: str = "") -> None:
        super().__init__(path)
        self._usual_name = usual_name
        self._old_content, self.content = self._parse(), self._parse()

    @property
    def new_text(self) -> str:
        if self.content == self._old_content:
            return self.old_text
        bare = plain(self.old_text)
        text = self.old_text if bare.strip() else f"{self.old_text}{{}}\n"
        text = with_content(text, self.content, self.line_end, self._blanks)
        if self.content or "[]" in self._blanks:
            return text
        start, stop = plain(text).index("{"), plain(text).rindex("}") + 1
        if "" in self._blanks:  # It had no object at all.
            return text[:start] + text[stop:].removeprefix("\n")
        return "" if text.strip() == "{}" and self._can_be_removed() else text

    def old_blanks(self) -> dict[str, str]:
        if plain(self.old_text).strip():
            return blanks_in(self.old_text)
        return {"": ""} if os.path.exists(self.path) else {}

    def keep_blanks(self, blanks: Mapping[str, str]) -> None:
        super().keep_blanks(
            {
                place: text
                for place, text in blanks.items()
                if re.fullmatch(r"|\{\s*\}|\[\s*\]", text)
            }
        )
        self.content = self._with_blanks(self._old_content, self.content, [])

    def _with_blanks(self, old: object, new: Any, keys: list[str]) -> Any:
        """Return `new`, with each blank that it has dropped back in its place. None is a dropped value."""
        if isinstance(old, dict) and isinstance(new, (dict, type(None))):
            members = {
                key: self._with_blanks(value, (new or {}).get(key), [*keys, key])
                for key, value in old.items()
            }
            members = {
                key: value
                for key, value in members.items()
                if value is not None or key in (new or {})
            }
            if members or new is not None:
                return members | {
                    key: value for key, value in (new or {}).items() if key not in old
                }
        spelling = self._blanks.get(json.dumps(keys))
        return json.loads(spelling) if new is None and old is not None and spelling else new

    def _encoded(self, text: str) -> bytes:
        """Encode as UTF-8 with no byte order mark, since an agent may read no other JSON."""
        return text.encode("utf-8", "backslashreplace")

    def _parse(self) -> dict[str, Any]:
        commas, text = SETTINGS_WITH_COMMENTS.get(self._usual_name), self.old_text
        text = text if commas is None else plain(text, trailing_commas=commas)
        if not text.strip():
            return {}
        try:
            content = json.loads(text, object_pairs_hook=_refuse_repeated_keys)
        except (ValueError, RecursionError) as error:
            raise TailsealError(
                f"{escape(self.path)} is not plain JSON ({error}), so it was left alone; "
                f"remove any {'comments, ' * (commas is None)}trailing commas or repeated keys, and try again"
            ) from None
        if not isinstance(content, dict):
            raise self.refusal('it has to be a JSON object, with room for keys such as "hooks"')
        return content


class ProjectSettings:
    """The settings files of one project. Each is read once, under whatever names it has."""

    def __init__(self, project: Path) -> None:
        self.project = project
        self.kept_folders: Collection[Path] = ()  # These stay, though they are left empty.
        self._files: dict[str, TextFile] = {}

    def in_folder(self, folder: str) -> ProjectSettings:
        """Return another worktree's files. They are changed and saved together with these."""
        other = ProjectSettings(Path(folder))
        other._files = self._files
        return other

    def worktrees(self) -> list[ProjectSettings]:
        """Return the project's files in each worktree, this one first."""
        return list(map(self.in_folder, counterparts(str(self.project))))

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
        if real not in self._files:
            self._files[real] = JsonFile(path, name) if kind is JsonFile else TextFile(path)
        file = self._files[real]
        if not isinstance(file, kind):
            raise file.refusal(f"it is also {escape(name)}, which has another format")
        return file

    def changed(self) -> list[TextFile]:
        return [file for file in self._files.values() if file.is_changed]

    def save(self) -> None:
        """Write every changed file. A folder that held only a file which is removed goes with it."""
        kept = {*self.kept_folders, *(one.project for one in self.worktrees())}
        for file in self.changed():
            file.save()
            with suppress(OSError):
                for folder in takewhile(lambda folder: folder not in kept, Path(file.path).parents):
                    folder.rmdir()


@contextmanager
def changing_settings(project: Path) -> Iterator[None]:
    """Keep other processes from changing a project's settings, from before they are read until they are saved."""
    top = top_of(str(project))
    with ExitStack() as stack:
        # Windows has no such lock, and nor do some network disks have one for a folder.
        with suppress(OSError):
            if os.name == "posix":
                stack.enter_context(
                    locked(git_folder(top) if top else str(project), _LOCK_SECONDS, is_folder=True)
                )
        yield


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
