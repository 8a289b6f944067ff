"""The *brief* that starts a delivery: where the source works, and what it has done since the target last heard.

It is made from the audit and from git, with no model. Each of its lines starts with `> `, and whatever
comes from a record or from git is indented below a heading, so none of that can pass for a heading.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from tailseal._support.clock import SECOND, format_time, parse_time
from tailseal._support.git import git
from tailseal._support.repository import branch_in, counterpart_around, top_of
from tailseal._support.text import count, escape
from tailseal.agents.audit import Entry
from tailseal.agents.transcript import Facts, Transcript
from tailseal.handoff._compare import Comparison, Deed
from tailseal.handoff._excerpts import Excerpts

_HEADING = "== brief (what was done, from the records and from git)"
# These four are in bytes.
_LONGEST_COMMAND = 400
_LONGEST_FAILURE = 2000
_LONGEST_LINE = 300
_SMALLEST_PIECE = 200
_MOST_COMMITS = 20
_MOST_SHOWN = 5000
_GIT_SECONDS = 5
_SAYS_NOTHING = re.compile(
    rb"(?:\((?:empty|no output)\)\s*)?(?:(?:Error: )?Exit code|Command exited with code)? ?-?\d{0,3}"
)
_OUTCOMES = {"ok": "ok", "failed": "failed", "unknown": "outcome unknown"}


class Brief:
    """A brief of about `room` bytes at most. `left_out` has the entries that it lacks, or has only some of.

    `spell` escapes text for the target.
    With `has_whole_texts`, it holds at least one entry, and all of each report or summary that it holds.
    """

    def __init__(
        self,
        found: Comparison,
        source: Transcript,
        root: Path,
        room: int,
        excerpts: Excerpts,
        spell: Callable[[str], str],
        *,
        has_whole_texts: bool,
    ) -> None:
        self._room, self._excerpts, self._has_whole_texts = room, excerpts, has_whole_texts
        self._spell = spell
        self._folder = counterpart_around(str(root), source.facts.folder or str(root))
        self.left_out: list[Deed] = []
        standing = [one for one in found.deeds if one.label != "withdrawn"]
        commands, edits, reports = (
            [one for one in standing if one.entry.kind == kind]
            for kind in ("command", "edit", "subagent")
        )
        # The sections take their room in this order, which is not that in which they are read.
        place = self._place(source, found)
        failure = self._failure([one.entry for one in commands])
        tasks = self._latest("tasks", "Open tasks", found, source, share=4)
        files = self._files(edits)
        undone = self._list(
            "Rewound, so no longer in the conversation, though its effects may remain",
            [
                one
                for one in found.deeds
                if one.label == "withdrawn" and one.entry.kind not in ("tasks", "summary")
            ],
            share=5,
        )
        summary = self._latest(
            "summary", "The latest summary that its program made", found, source, share=2
        )
        findings = self._list("Subagents", reports, share=2)
        ran = self._list("Commands, oldest first", commands, share=1)
        # The keys of the entries that it may have shown with stars.
        shown = found.deeds[-_MOST_SHOWN:] if excerpts.masked else ()
        self.masked = {
            one.key for one in shown if excerpts.has_masked(one.entry.subject + one.entry.text)
        }
        lines = [*place, *files, *ran, *failure, *undone, *tasks, *findings, *summary]
        self.text = "\n".join([_HEADING, *(f"> {line}".rstrip() for line in lines)])

    def _spend(self, lines: list[str]) -> list[str]:
        self._room -= self._size(lines)
        return lines

    def _shown(self, text: str | bytes, most: int, *, indent: int = 1) -> list[str]:
        """Return a text as indented lines, with no more than about `most` bytes of it."""
        data = text.encode("utf-8", "replace") if isinstance(text, str) else text
        shown = escape(self._excerpts.of(data, self._fitting(data, most)), multiline=True)
        return ["  " * indent + line for line in shown.split("\n")]

    def _fitting(self, text: bytes, most: int) -> int:
        """Return how much of a text takes about `most` bytes here. Short lines and escapes make it grow."""
        sample = text if len(text) <= most else text[: most // 2] + text[-most // 2 :]
        size = len(self._spell(escape(sample, multiline=True)).encode()) + 8 * sample.count(b"\n")
        return most if size <= most else len(sample) * most // size

    def _size(self, lines: Iterable[str]) -> int:
        return sum(len(self._spell(line).encode()) + 3 for line in lines)

    def _section(self, heading: str, lines: Sequence[str]) -> list[str]:
        return self._spend([f"{heading}:", *lines]) if lines else []

    def _place(self, source: Transcript, found: Comparison) -> list[str]:
        """Say where the work is, and when it began."""
        sessions = list(
            dict.fromkeys(one.message.session for one in found.changes if one.message.session)
        )
        lines = self._section("Folder", self._shown(self._folder, _LONGEST_LINE))
        facts, branch = source.facts, branch_in(self._folder)
        if facts.folder not in ("", self._folder):
            lines += self._section("It last worked in", self._shown(facts.folder, _LONGEST_LINE))
        if branch:
            lines += self._section("Branch", self._shown(branch, _LONGEST_LINE))
        if facts.branch not in ("", branch, "HEAD"):
            lines += self._section(
                "Branch that the session recorded", self._shown(facts.branch, _LONGEST_LINE)
            )
        if dates := [f"  {date}" for one in sessions[-_MOST_COMMITS:] if (date := date_of(one))]:
            lines += self._section("Session begun" if len(dates) == 1 else "Sessions begun", dates)
        if top_of(self._folder):
            lines += self._from_git(sessions[0] if sessions else facts)
        if found.problems:
            lines += self._spend(["The records could not all be read, so more may have been done."])
        return lines

    def _from_git(self, first: Facts) -> list[str]:
        status = git(
            self._folder,
            "-c",
            "core.quotePath=false",
            "-c",
            "color.status=false",
            "status",
            "--short",
            "--no-branch",
            seconds=_GIT_SECONDS,
        )
        if status is None:
            return self._spend(
                ["Git could not be asked for the commits, or for what is uncommitted."]
            )
        commits = _commits_since(self._folder, first)
        return [
            *self._section(
                "Commits since the session began, newest first", self._first_of(commits, 8)
            ),
            *self._section("Uncommitted", self._first_of(status.splitlines(), 5) or ["  nothing"]),
        ]

    def _first_of(self, items: list[str], share: int) -> list[str]:
        """Return as many of the items as fit in a share of the room, and count the others."""
        lines, left = list[str](), self._room // share
        for place, item in enumerate(items):
            if place and left < 0:
                return [*lines, f"  and {len(items) - place:,} more"]
            lines += (shown := self._shown(item, _LONGEST_LINE))
            left -= self._size(shown)
        return lines

    def _failure(self, commands: list[Entry]) -> list[str]:
        """Show the end of the last failure that printed anything.

        A command that was refused, and so has no exit code, hides none that ran.
        """
        failed = [
            one
            for one in reversed(commands)
            if one.outcome == "failed" and not _SAYS_NOTHING.fullmatch(one.text)
        ]
        last = next((one for one in failed if one.exit_code), failed[0] if failed else None)
        if last is None:
            return []
        most = min(_LONGEST_FAILURE, max(self._room // 4, _SMALLEST_PIECE))
        output = escape(
            self._excerpts.end_of(last.text, self._fitting(last.text[-most:], most)), multiline=True
        )
        lines = [*self._described(last), *(f"      {line}" for line in output.split("\n"))]
        return self._section("The last failure, with the end of its output", lines)

    def _latest(
        self, kind: str, heading: str, found: Comparison, source: Transcript, *, share: int
    ) -> list[str]:
        """Show the last entry of a kind that stands, if any has changed. It makes the earlier ones obsolete."""
        changed = [one for one in found.deeds if one.entry.kind == kind]
        entries = reversed(source.audit.entries.values())
        latest = next(
            (
                one
                for one in entries
                if one.kind == kind and not one.withdrawn and one.outcome != "failed"
            ),
            None,
        )
        if not changed:
            return []
        text, most = latest.text if latest else b"", max(self._room // share, _SMALLEST_PIECE)
        most = sys.maxsize if self._has_whole_texts else most
        if len(text) > self._fitting(text, most):
            self.left_out += [one for one in changed if one.entry is latest]
        return self._section(heading, self._shown(text or b"none", most))

    def _files(self, edits: list[Deed]) -> list[str]:
        """Name each file once, with the best outcome that an edit of it had."""
        outcomes: dict[bytes, set[str]] = {}
        left = self._room // 2
        for deed in reversed(edits):
            names = [
                one.removeprefix(f"{self._folder}/".encode("utf-8", "replace"))
                for one in deed.entry.subject.splitlines()
            ]
            cost = sum(min(len(name), _LONGEST_LINE) + 5 for name in names if name not in outcomes)
            if cost > max(left, 0) and not (self._has_whole_texts and not outcomes):
                self.left_out.append(deed)
                continue
            left -= cost
            for name in names:
                outcomes.setdefault(name, set()).add(deed.entry.outcome)
        lines = []
        for name, seen in sorted(outcomes.items()):
            remark = (
                ""
                if "ok" in seen
                else " (outcome unknown)"
                if "unknown" in seen
                else " (the edit failed)"
            )
            lines += [line + remark for line in self._shown(name, _LONGEST_LINE)]
        lacking = sum(one.entry.kind == "edit" for one in self.left_out)
        return self._section(
            "Files changed",
            lines + [f"  and those of {count(lacking, 'earlier edit')}"] * bool(lacking),
        )

    def _list(self, heading: str, deeds: list[Deed], *, share: int) -> list[str]:
        """List the newest entries that fit in a share of the room."""
        blocks: list[list[str]] = []
        left = self._room // share
        all_fit = sum(2 * len(one.entry.subject) + 40 for one in deeds) < left
        longest = sys.maxsize if all_fit or self._has_whole_texts else _LONGEST_COMMAND
        for deed in reversed(deeds):
            if left <= 0 and blocks:
                break
            lines, entry = self._described(deed.entry, deed.label, longest), deed.entry
            is_cut = len(entry.subject) > self._fitting(entry.subject, longest)
            if entry.kind == "subagent" and entry.text and deed.label != "withdrawn":
                most = (
                    sys.maxsize
                    if self._has_whole_texts
                    else max(left // min(len(deeds) - len(blocks), 3), _SMALLEST_PIECE)
                )
                lines += self._shown(entry.text, most, indent=3)
                is_cut |= len(entry.text) > self._fitting(entry.text, most)
            self.left_out += [deed] * is_cut
            blocks.append(lines)
            left -= self._size(lines)
        self.left_out += (earlier := deeds[: len(deeds) - len(blocks)])
        lines = [line for block in reversed(blocks) for line in block]
        return self._section(
            heading, [f"  {len(earlier):,} earlier are left out"] * bool(earlier) + lines
        )

    def _described(
        self, entry: Entry, label: str = "new", most: int = _LONGEST_COMMAND
    ) -> list[str]:
        """Return an entry's outcome and its subject."""
        outcome = _OUTCOMES[entry.outcome] + f" with exit code {entry.exit_code}" * bool(
            entry.exit_code
        )
        outcome += {"revised": " (revised)", "late": " (late)"}.get(label, "")
        first, *others = self._shown(entry.subject, most, indent=2)
        return [f"  {outcome}: {'edit of ' * (entry.kind == 'edit')}{first.lstrip()}", *others]


def _began(session: Facts) -> int | None:
    """Return when a session began, in microseconds. A vendor gives a time as text, or in milliseconds."""
    with suppress(ValueError):
        return int(session.began) * 1000 if session.began.isdigit() else parse_time(session.began)
    return None


def date_of(session: Facts) -> str:
    """Return when a session began, as text, or nothing if that is not known."""
    return "" if (moment := _began(session)) is None else format_time(moment)


def _commits_since(folder: str, session: Facts) -> list[str]:
    """Return the newest commits since a session began, each on a line."""
    moment, words = (
        _began(session),
        ["log", "--no-show-signature", "--format=%h %s", f"-{_MOST_COMMITS + 1}"],
    )
    listed = None
    if re.fullmatch("[0-9a-f]{7,64}", session.commit):
        listed = git(folder, *words, f"{session.commit}..HEAD", "--", seconds=_GIT_SECONDS)
    if listed is None and moment is not None:
        listed = git(folder, *words, f"--max-age={max(moment // SECOND, 0)}", seconds=_GIT_SECONDS)
    commits = (listed or "").splitlines()
    return commits[:_MOST_COMMITS] + ["and earlier ones"] * (len(commits) > _MOST_COMMITS)
