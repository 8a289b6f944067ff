"""Where a project keeps its handoff state: the folder `.tailseal/handoff/`, which its worktrees share.

    alice.link          which session the agent alice is in
    alice_bob.mark      what bob has been told of alice's conversation
    alice_bob.pending   the delivery to bob that is not yet proved
    alice_bob.parts/    that delivery's parts
    alice_bob.kept-*/   parts that could not be delivered, and are the only copy of what they say
    lock                held by whoever reads or changes any of these

An agent's id has no underscore, so a file's name can be split into ids again.
"""

from __future__ import annotations

import json
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import Any

from tailseal._support.errors import require_posix
from tailseal._support.files import PRIVATE, StrPath, locked, require_own, write_atomic
from tailseal._support.ids import is_valid_id, valid_id
from tailseal._support.reading import read_regular
from tailseal._support.repository import counterparts, handoff_state, make_shared_root
from tailseal._support.text import escape, to_json
from tailseal.agents.project import find_project
from tailseal.envelope import NotIntactError, TailsealError, seal, unseal

_LOCK_WAIT_SECONDS = 60


class Project:
    """The project at `root`, or else the one that the current folder is in."""

    def __init__(self, root: StrPath | None = None) -> None:
        require_posix("delivering a handoff")
        self.root = find_project(root)
        self.state = Path(handoff_state(str(self.root)))
        self.home = self.state.parents[1]  # The folder from which stored paths are counted.
        require_own(self.state.parent, self.state)

    @cached_property
    def folders(self) -> list[Path]:
        """Return the project's folder in each worktree, this one first."""
        return list(map(Path, counterparts(str(self.root))))

    def create(self) -> None:
        """Create the folder for handoff state, private and ignored by git."""
        make_shared_root(str(self.home))
        for folder in (self.state.parent, self.state):
            folder.mkdir(0o700, exist_ok=True)
        # Parts hold whole conversations, which must not be committed by accident.
        if not (self.state.parent / ".gitignore").exists():
            write_atomic(self.state.parent / ".gitignore", b"*\n", PRIVATE)

    def lock(self, seconds: float = _LOCK_WAIT_SECONDS) -> AbstractContextManager[None]:
        """Return the lock on the project's handoff state. Raise if there is no such state."""
        if not self.state.is_dir():
            raise TailsealError(
                f"no agent is linked in {escape(str(self.root))}; run `tailseal handoff link`"
            )
        return locked(str(self.state / "lock"), seconds)

    def file(self, kind: str, *agents: str) -> Path:
        """Return the path of one agent's or one pair's file of this kind."""
        return self.state / f"{'_'.join(map(valid_id, agents))}.{kind}"

    def kept_parts(self, source: str = "*") -> list[Path]:
        """Return the folders of parts that were set aside."""
        return sorted(self.state.glob(f"{source}_*.kept-*"))

    def linked_agents(self) -> list[str]:
        return [agent for (agent,) in self._ids_in_names("link", 1)]

    def pairs_with(self, *kinds: str) -> list[tuple[str, str]]:
        """Return each source and target that have a file of one of these kinds."""
        names = (ids for kind in kinds for ids in self._ids_in_names(kind, 2))
        return sorted({(source, target) for source, target in names})

    def _ids_in_names(self, kind: str, how_many: int) -> list[list[str]]:
        """Return the agent ids in the names of the files of one kind.

        A name that we could not have made, such as an editor's backup, is passed over.
        """
        names = (path.stem.split("_") for path in self.state.glob(f"*.{kind}"))
        return sorted(ids for ids in names if _are_different_ids(ids, how_many))


def _are_different_ids(words: list[str], how_many: int) -> bool:
    return len(words) == len(set(words)) == how_many and all(map(is_valid_id, words))


# How marks, links and deliveries are stored: as versioned JSON in an envelope.
#
# The seal means that a damaged file is noticed, and never read as a shorter one.

Content = dict[str, Any]

_VERSION = 1
LARGEST_FILE = 1 << 30


class DamagedError(TailsealError):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{escape(str(path))} is damaged ({cause})")
        self.path, self.cause = path, cause

    def __reduce__(self) -> tuple[object, ...]:
        return DamagedError, (self.path, self.cause)


def encode(kind: str, content: Content) -> bytes:
    """Return content as sealed, versioned JSON."""
    body = to_json({"kind": kind, "version": _VERSION, **content}) + "\n"
    return seal(body.encode())


def save(path: Path, kind: str, content: Content) -> None:
    """Write a sealed file atomically."""
    write_atomic(path, encode(kind, content), PRIVATE)


def load(path: Path, kind: str) -> Content | None:
    """Read a sealed file, or return None if it is absent. Raise DamagedError if it is damaged."""
    try:
        return decode(read_regular(str(path), LARGEST_FILE), path, kind)
    except FileNotFoundError:
        return None
    except ValueError as cause:
        raise DamagedError(path, str(cause)) from None


def decode(data: bytes, path: Path, kind: str) -> Content:
    """Undo `encode`. Raise DamagedError if the data is damaged, or of another kind."""
    try:
        content = json.loads(unseal(data))
    except NotIntactError as error:
        raise DamagedError(path, str(error)) from None
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or content.pop("kind", None) != kind:
        raise DamagedError(path, f"it is sealed, but is no {kind}")
    if content.pop("version", None) != _VERSION:
        raise TailsealError(
            f"{escape(str(path))} was written by a later Tailseal; upgrade this one"
        )
    return content


def is_list_of_text(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)
