"""All reasoning about marks: what differs from one, and how one advances."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tailseal._support.clock import now
from tailseal._support.errors import UsageError
from tailseal._support.files import PRIVATE, StrPath, write_atomic
from tailseal._support.text import escape
from tailseal.envelope import BEGIN_KIND, VERSION_WORD
from tailseal.handoff._echo import without_deliveries
from tailseal.handoff._read import read_into
from tailseal.handoff._store import DamagedError, load, save
from tailseal.handoff._transcript import Message, Problem, Record, Transcript, fingerprint
from tailseal.handoff._vendors import vendor_named

EXIT_CODES = {"new": 0, "quiet": 40, "absent": 41, "incomplete": 42}
_NAMED_GAPS = 10
_START_OF_A_MARK = VERSION_WORD + BEGIN_KIND + b" "


@dataclass(frozen=True)
class Change:
    """One message of a delta. `change` is new, revised, late or withdrawn."""

    role: str
    text: str
    change: str
    withdrawn: bool
    cut_by_vendor: bool


class Mark:
    """For each key, the digest of the text last delivered and whether it was withdrawn."""

    def __init__(self, vendor: str, content: Record | None = None) -> None:
        content = content or {"messages": {}, "notices": []}
        self.vendor = vendor
        self.messages = {
            key: (str(text), bool(gone)) for key, (text, gone) in content["messages"].items()
        }
        self.notices = set(content["notices"])

    @classmethod
    def read(cls, path: Path | None, vendor: str) -> tuple[Mark, list[Problem]]:
        try:
            content = load(path, "mark") if path else None
            if path and content and content.get("vendor") != vendor:
                raise DamagedError(path, "it is another vendor's")
            return cls(vendor, content), []
        except DamagedError as error:
            cause = str(error)
        except (KeyError, TypeError, ValueError, AttributeError):
            cause = f"{escape(str(path))} is damaged (it is sealed, but is no mark)"
        return cls(vendor), [Problem("damaged-mark", f"{cause}, so everything is sent again")]

    def content(self) -> Record:
        messages = {key: list(entry) for key, entry in self.messages.items()}
        return {"vendor": self.vendor, "messages": messages, "notices": sorted(self.notices)}

    def write_advanced(self, path: Path, delivered: Mark) -> None:
        advanced = Mark(self.vendor)
        advanced.messages = self.messages | delivered.messages
        advanced.notices = self.notices | delivered.notices
        save(path, "mark", advanced.content())


class Delta:
    """What a transcript holds that a mark does not. `state` is absent, quiet, new or incomplete.

    `changes` is all of it, in order: the `messages`, and the `plans` that Codex records beside them.
    """

    def __init__(self, transcript: Transcript | None, mark: Mark, problems: list[Problem]) -> None:
        self._mark = mark
        self._carried = Mark(mark.vendor)
        self.changes: list[Change] = []
        self.problems = problems
        self.state = "absent"
        if transcript is None:
            return
        self.changes = list(self._compare(transcript))
        gaps = {name: gap for name, gap in transcript.gaps.items() if name not in mark.notices}
        self._carried.notices = set(gaps)
        self.problems = [*problems, *transcript.problems, *list(gaps.values())[:_NAMED_GAPS]]
        if len(gaps) > _NAMED_GAPS:
            self.problems.append(
                Problem("gap", f"{len(gaps) - _NAMED_GAPS:,} more lines are broken")
            )
        self.state = (
            "incomplete" if gaps or transcript.problems else "new" if self.changes else "quiet"
        )
        if any(problem.kind == "changed" for problem in transcript.problems):
            self._carried = Mark(mark.vendor)

    @property
    def messages(self) -> list[Change]:
        return [change for change in self.changes if change.role != "plan"]

    @property
    def plans(self) -> list[Change]:
        return [change for change in self.changes if change.role == "plan"]

    def write_mark(self, path: StrPath) -> None:
        """Record this delta as delivered. Call it only once it has been."""
        _protect(Path(path), self._mark.vendor)
        self._mark.write_advanced(Path(path), self._carried)

    def _compare(self, transcript: Transcript) -> Iterator[Change]:
        said = list(_speech(transcript))
        known = self._mark.messages
        # An alias counts occurrences, so it is unsafe beside a twin that is known by its own id.
        twins = {(message.turn, digest) for message, _, digest in said if message.key in known}
        entries = [
            known.get(m.key) or (None if (m.turn, digest) in twins else known.get(m.alias))
            for m, _, digest in said
        ]
        last_known = max((at for at, entry in enumerate(entries) if entry), default=-1)
        latest = max((said[at][0].order for at, entry in enumerate(entries) if entry), default="")
        for at, (message, text, digest) in enumerate(said):
            if entries[at] == (digest, message.withdrawn):
                continue
            late = at < last_known or "" < message.order < latest
            label = (
                "withdrawn"
                if message.withdrawn
                else "revised"
                if entries[at]
                else "late"
                if late
                else "new"
            )
            for key in filter(None, (message.key, message.alias)):
                self._carried.messages[key] = digest, message.withdrawn
            yield Change(message.role, text, label, message.withdrawn, message.cut)


def _protect(path: Path, vendor: str) -> None:
    """A file that is no mark may be a damaged one, or may be the user's: it is never lost."""
    if not (path.is_file() and path.stat().st_size):
        return
    with path.open("rb") as file:
        if _START_OF_A_MARK.startswith(file.read(len(_START_OF_A_MARK))):
            return
    other = read(vendor, path)
    if path.name.endswith((".jsonl", ".zst")) or (other and other.recognised):
        raise UsageError(
            f"the mark would overwrite the transcript {escape(str(path))}; give it a file of its own"
        )
    write_atomic(f"{path}.{now()}.replaced", path.read_bytes(), PRIVATE)


def _speech(transcript: Transcript) -> Iterator[tuple[Message, str, str]]:
    for message in transcript.messages.values():
        text = without_deliveries(message.text) if message.role == "user" else message.text
        if text and message.role != "context":
            yield message, text, fingerprint(message.role, text)


def carried(found: Delta) -> Mark:
    """Return what delivering `found` adds to its mark."""
    return found._carried


def read(vendor: str, path: Path) -> Transcript | None:
    transcript = vendor_named(vendor).Reader()
    return transcript if read_into(transcript, path) else None


def delta(vendor: str, path: StrPath, since: StrPath | None = None) -> Delta:
    """Compare a transcript with the mark in the file `since`. Nothing is written."""
    return delta_of_sessions(vendor, [Path(path)], None if since is None else Path(since))


def delta_of_sessions(vendor: str, paths: list[Path], since: Path | None) -> Delta:
    """Take an agent's sessions, oldest first, as one transcript."""
    mark, problems = Mark.read(since, vendor)
    whole = None
    for part in filter(None, (read(vendor, path) for path in paths)):
        if whole:
            part.messages = whole.messages | part.messages
            part.problems += whole.problems
            part.gaps |= whole.gaps
        whole = part
    return Delta(whole, mark, problems)
