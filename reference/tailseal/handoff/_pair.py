"""A *pair*: one source and one target, with the mark and the delivery that they share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

from tailseal._support.errors import Notices, UsageError
from tailseal._support.text import escape
from tailseal.agents import VENDORS, vendor_named
from tailseal.agents.transcript import Problem, Transcript
from tailseal.agents.vendor import SessionId
from tailseal.envelope import TailsealError
from tailseal.handoff._compare import (
    AUDIT_PREFIX,
    Comparison,
    Difference,
    compare,
    render,
    with_losses,
)
from tailseal.handoff._content import Options
from tailseal.handoff._delivery import Delivery
from tailseal.handoff._excerpts import Excerpts
from tailseal.handoff._links import Link, Links, add_session, source_warnings
from tailseal.handoff._marks import Mark, read_mark
from tailseal.handoff._parts import text_of
from tailseal.handoff._project import Project


class _Reading(NamedTuple):
    transcript: Transcript  # Of all the source's sessions.
    is_absent: bool  # Whether its present one is missing from that.


class Pair:
    """One source and one target. Use it while holding the project's lock, and make a new one after releasing that."""

    def __init__(
        self,
        project: Project,
        source: str,
        target: str,
        notices: Notices,
        options: Options | None = None,
    ) -> None:
        """Without `options`, those of the pending delivery hold."""
        if source == target:
            raise UsageError("an agent needs no handoff from itself")
        self.project = project
        self.links = Links(project)
        self.source = source
        self.target = target
        self.delivery = Delivery(project, source, target, notices)
        self._asked = options
        self._readings: dict[tuple[SessionId, ...], _Reading] = {}
        if options and options.skipped and not options.sessions:
            self._asked = self._with_sessions_of_skipped(options)

    @property
    def options(self) -> Options:
        return self._asked or self.delivery.options

    def _with_sessions_of_skipped(self, asked: Options) -> Options:
        """Look for what was skipped in the sessions that the user chose then, while they have any of it."""
        mark = self.mark()[0]
        for session in mark.sessions:
            transcript = self._read((session,)).transcript
            keys = chain(
                transcript.messages, (AUDIT_PREFIX + key for key in transcript.audit.entries)
            )
            if any(key in mark.skipped for key in keys):
                return replace(asked, sessions=(session,))
        return asked

    def count_skipped(self) -> int:
        """Count the messages that were skipped, and can still be fetched."""
        mark = self.mark()[0]
        chosen = [(), *((one,) for one in mark.sessions)] if mark.skipped else []
        return len(
            {
                key
                for one in chosen
                for key in self._read(one).transcript.messages
                if key in mark.skipped
            }
        )

    @property
    def transcript(self) -> Transcript:
        """Return all that is read of the source's sessions."""
        return self._read(self.options.sessions).transcript

    def warnings_about_source(self) -> list[str]:
        """Return the warnings about sessions or parts of the source that are not handed over."""
        source = self.links.of(self.source)
        kept = map(kept_parts_warning, self.project.kept_parts(self.source))
        if self.options.sessions:
            return list(kept)
        return [
            *self.links.newer_session_warnings(source),
            *self.links.left_out_warnings(source),
            *source_warnings(source),
            *kept,
        ]

    def unseen(self, besides: Mark | None = None) -> Comparison:
        """Return what the source has said that is neither in the target's mark nor in `besides`."""
        mark, problems_of_mark = self.mark()
        known = mark.without_masked() if self.options.send_secrets else mark
        known = known.advanced_by(besides) if besides else known
        found = compare(self.transcript, known, with_skipped=self.options.skipped and not besides)
        asked = (mark.skipped.keys() if self.options.skipped else set()) | (
            mark.masked if self.options.send_secrets else set()
        )
        if found.state == "quiet" and not besides and any(one.key in asked for one in found.deeds):
            found = found._replace(state="new")
        state, problems = found.state, [*problems_of_mark, *found.problems]
        if self._read(self.options.sessions).is_absent and not found.has_news:
            state = "absent"  # The silence of its earlier sessions says nothing of this one.
        if (
            state == "quiet"
            and not besides
            and self.delivery_is_only_copy()
            and self.delivery.parts_are_intact()
        ):
            state = "incomplete"
            problems.append(
                Problem("unreadable", "it has lost messages that the pending delivery holds")
            )
        if state in ("quiet", "new") and not besides:
            found = with_losses(found, self.transcript, mark)
            state, problems = found.state, [*problems_of_mark, *found.problems]
        return found._replace(state=state, problems=problems)

    def mark(self) -> tuple[Mark, list[Problem]]:
        """Read the pair's mark, and return it with any problem."""
        return read_mark(self.delivery.mark_file, self.links.stored(self.source).vendor_name)

    def delivery_is_only_copy(self) -> bool:
        """Whether the pending delivery holds a message that the transcript has lost, or lost some of."""
        if not self.delivery.is_pending:
            return False
        messages = self._source_of_delivery.messages.values()
        lengths = {key: len(said.text) for said in messages for key in (said.key, said.alias)}
        told, held = self.mark()[0].messages, self.delivery.record.lengths
        return any(
            lengths.get(key, -1) < held.get(key, 0) and told.get(key) != entry
            for key, entry in self.delivery.carries().messages.items()
        )

    def keep_parts_if_only_copy(self) -> str | None:
        """Set aside parts that are about to be removed, if the source has lost what they say.

        Return a warning that names them.
        """
        if not any(self.delivery.all_part_texts()):
            return None
        said = []
        with suppress(TailsealError):  # If the source cannot be read, they may be the only copy.
            said = compare(self._source_of_delivery, Mark("")).changes
        if not parts_say_more(self.delivery, said):
            return None
        return kept_parts_warning(self.delivery.set_parts_aside())

    @property
    def _source_of_delivery(self) -> Transcript:
        return self._read(self.delivery.options.sessions).transcript

    def _read(self, sessions: tuple[SessionId, ...]) -> _Reading:
        """Read these sessions of the source's, or else the linked ones, once."""
        if sessions not in self._readings:
            link = self.links.of(self.source)
            if sessions:
                link = link._replace(session=sessions[-1], earlier=sessions[:-1], has_existed=True)
            self._readings[sessions] = _read_all(link)
        return self._readings[sessions]


def _read_all(link: Link) -> _Reading:
    transcript, present = link.read_earlier(), link.read_present()
    if present:
        add_session(transcript, present)
    elif link.session and link.has_existed:
        problem = f"the session {escape(link.session)} is gone; put it back, or link another"
        transcript.problems.append(Problem("unreadable", problem))
    return _Reading(transcript, is_absent=present is None)


def pending_pairs(project: Project, notices: Notices) -> list[Pair]:
    """Return each pair that has a pending delivery."""
    pairs = (Pair(project, *ids, notices) for ids in project.pairs_with("pending"))
    return [pair for pair in pairs if pair.delivery.is_pending]


def choose_pair(project: Project, source: str | None, target: str | None, notices: Notices) -> Pair:
    """Return a pair. Either agent can be left out, where only one pending delivery fits."""
    if source and target:
        return Pair(project, source, target, notices)
    fitting = [
        pair
        for pair in pending_pairs(project, notices)
        if source in (None, pair.source) and target in (None, pair.target)
    ]
    if not fitting:
        raise UsageError("no such delivery is pending; give --from and --to, to have one prepared")
    if len(fitting) > 1:
        raise UsageError(f"{len(fitting)} deliveries are pending; choose one with --from and --to")
    return fitting[0]


# Whether a delivery's parts say something that the source's transcript no longer does.
#
# A pending delivery's record answers that by its keys (see `Pair.delivery_is_only_copy`). This is for
# parts that are about to be removed, whose record may be damaged, so it goes by their text alone.


def parts_say_more(delivery: Delivery, said: list[Difference]) -> bool:
    """Whether the parts on disk have a line of speech that these messages lack."""
    # The target's link may be gone too, so its way of escaping is not known.
    spellings: list[Callable[[str], str]] = [str, *(vendor_named(name).escape for name in VENDORS)]
    for sends_secrets, spell in product((True, False), spellings):
        hide = Excerpts(sends_secrets=sends_secrets).whole
        shown = (one._replace(text=hide(one.text)) for one in said)
        in_source = _quoted_lines(map(spell, render(shown, [])))
        in_parts = _quoted_lines(text_of(delivery.all_part_texts()))
        # Each search goes on from where the last one stopped, so neither text is ever held whole.
        if all(line in in_source for line in in_parts):
            return False
    return True


def kept_parts_warning(folder: Path) -> str:
    """Return the warning about a folder of parts that were set aside."""
    source, _, target = folder.stem.partition("_")
    return escape(
        f"some of a delivery from {source} to {target} is no longer in the transcript, and is not "
        f"handed over; until you remove that folder, it is kept in {folder}"
    )


def _quoted_lines(pieces: Iterable[str]) -> Iterator[bytes]:
    """Yield the digest of each line of speech. A line can be spread over many pieces."""
    start, digest = "", sha256()
    for piece in chain(pieces, "\n"):
        for number, text in enumerate(piece.split("\n")):
            if number:
                if start == "| ":
                    yield digest.digest()
                start, digest = "", sha256()
            start = (start + text[:2])[:2]
            digest.update(text.encode())
