"""What a transcript holds that a mark does not. Nothing here reads or writes a file.

Each message is looked up in the mark by its key. If the mark has it with the same text, and agrees
on whether it is withdrawn, the target knows it already. Any other message is a *change*:

    key   in the mark      in the transcript        change
    1     "Fix it"         "Fix it"                 none
    2     "Fixing"         "Fixed"                  revised
    3                      "Also the docs"          late: 4 is in the mark, and comes after it
    4     "Publish"        "Publish", rewound       withdrawn
    5                      "Test it first"          new

The entries of the audit are compared in the same way, and one that differs is a *deed*. They never decide the state.

The comparison also gives what the mark would gain if those changes were delivered. It is kept
apart from the mark until there is evidence that they were.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from typing import NamedTuple

from tailseal._support.text import escape, quoted_pieces
from tailseal.agents.audit import Audit, Entry
from tailseal.agents.tools import without_cues
from tailseal.agents.transcript import Problem, Transcript, TranscriptMessage, fingerprint
from tailseal.handoff._marks import Mark, Told
from tailseal.handoff._parts import without_deliveries

AUDIT_PREFIX = "audit/"  # Of an entry's key in a mark, so that it is no message's.
_MOST_GAPS_NAMED = 10


class Difference(NamedTuple):
    """One change. `label` is new, revised, late or withdrawn."""

    message: TranscriptMessage
    text: bytes  # What is handed over for it.
    label: str
    undoes: bool = False  # It withdraws what the target was told.


class Deed(NamedTuple):
    """One entry of the audit that differs from the mark."""

    key: str
    entry: Entry
    label: str


class Comparison(NamedTuple):
    """The result of comparing a transcript with a mark."""

    state: str
    changes: list[Difference]
    problems: list[Problem]
    carries: Mark  # What the mark gains once all this is delivered.
    deeds: Sequence[Deed] = ()

    @property
    def has_news(self) -> bool:
        """Whether the target should be told something: a message, or that there is a gap."""
        return bool(self.changes or self.carries.gaps)


class _Speech(NamedTuple):
    """A message, with the text that would be handed over for it."""

    message: TranscriptMessage
    text: bytes
    told: Told  # What a mark would hold of it.


def compare(transcript: Transcript | None, mark: Mark, *, with_skipped: bool = True) -> Comparison:
    """Return what a transcript holds that a mark does not record as told, or else as told or skipped.

    `transcript` is None if it does not exist.
    """
    if transcript is None:
        return Comparison("absent", [], [], Mark(mark.vendor))
    untold_gaps = {key: gap for key, gap in transcript.gaps.items() if key not in mark.gaps}
    problems = [*transcript.problems, *_first_few(list(untold_gaps.values()))]
    changes, carries = [], Mark(mark.vendor, gaps=set(untold_gaps))
    skipped = {} if with_skipped else mark.skipped
    for (message, text, told), label, before in _labelled_changes(
        list(_speech_in(transcript)), mark
    ):
        if not _stays_skipped(told, before, skipped.get(message.key) or skipped.get(message.alias)):
            changes.append(Difference(message, text, label, bool(before) and label == "withdrawn"))
            carries.messages |= dict.fromkeys(filter(None, (message.key, message.alias)), told)
    deeds = list(_deeds(transcript.audit, mark, skipped, carries))
    if any(problem.kind == "changed" for problem in problems):
        # What was read may mix two versions of the file. It is shown, but will be read again.
        carries = Mark(mark.vendor)
    return Comparison(_state(changes, problems), changes, problems, carries, deeds)


def _stays_skipped(now: Told, before: Told | None, skipped: Told | None) -> bool:
    """Whether something was skipped as it now is. A rewind of what the target never saw is no news."""
    return skipped is not None and (
        now == skipped or (before is None and now.digest == skipped.digest)
    )


def _deeds(audit: Audit, mark: Mark, skipped: dict[str, Told], carries: Mark) -> Iterator[Deed]:
    """Yield each entry that the mark lacks or has otherwise, and add it to `carries`."""
    keys = [AUDIT_PREFIX + key for key in audit.entries]
    last_known = max((place for place, key in enumerate(keys) if key in mark.audit), default=-1)
    for place, (key, entry) in enumerate(zip(keys, audit.entries.values(), strict=True)):
        said = b"%b\0%r\0%b\0%b" % (
            entry.outcome.encode(),
            entry.exit_code,
            entry.subject,
            entry.text,
        )
        told, before = Told(sha256(said).hexdigest()[:32], entry.withdrawn), mark.audit.get(key)
        if told != before and not _stays_skipped(told, before, skipped.get(key)):
            carries.audit[key] = told
            label = "revised" if before else "late" if place < last_known else "new"
            yield Deed(key, entry, "withdrawn" if told.withdrawn else label)


def with_losses(found: Comparison, transcript: Transcript | None, mark: Mark) -> Comparison:
    """Keep an emptied transcript from passing for `quiet`: it may have lost new messages too."""
    if transcript is None or transcript.messages or found.problems or not mark.messages:
        return found
    emptied = Problem("gap", "it has no message left, so it was emptied or replaced")
    return found._replace(state="incomplete", problems=[emptied])


def _state(changes: list[Difference], problems: list[Problem]) -> str:
    """Return the delta's state: incomplete, new or quiet."""
    if problems:
        return "incomplete"  # "I did not finish reading" must never pass for "nothing is new".
    return "new" if changes else "quiet"


def _first_few(gaps: list[Problem]) -> list[Problem]:
    """Keep the first few gaps, and count the rest in one more."""
    unnamed = len(gaps) - _MOST_GAPS_NAMED
    if unnamed <= 0:
        return gaps
    return [*gaps[:_MOST_GAPS_NAMED], Problem("gap", f"{unnamed:,} more lines are broken")]


def _speech_in(transcript: Transcript) -> Iterator[_Speech]:
    """Yield the messages to hand over, without our own parts, notices of mail and hook context."""
    for message in transcript.messages.values():
        text = message.text
        if message.role == "user":
            text = without_cues(without_deliveries(text))
        if text and message.role != "context":
            digest = fingerprint(message.role, text)
            yield _Speech(message, text, Told(digest, message.withdrawn, message.unfinished))


def _labelled_changes(
    speech: list[_Speech], mark: Mark
) -> Iterator[tuple[_Speech, str, Told | None]]:
    """Yield each message that the mark lacks or has otherwise, with its label and what the mark has."""
    told = _look_up(speech, mark)
    # A message is late if it comes before one that the target knows: by its place in the
    # transcript, or by the time or number that the vendor gave it.
    known_places = [place for place, entry in enumerate(told) if entry]
    last_known_place = max(known_places, default=-1)
    last_known_order = max((speech[place].message.order for place in known_places), default="")
    for place, said in enumerate(speech):
        message = said.message
        if _is_known(said, told[place]):
            continue
        if message.withdrawn:
            label = "withdrawn"
        elif told[place]:
            label = "revised"
        elif place < last_known_place or (message.order and message.order < last_known_order):
            label = "late"
        else:
            label = "new"
        yield said, label, told[place]


def _is_known(said: _Speech, told: Told | None) -> bool:
    """Whether the mark has this message as it now is.

    A prompt's digest can also be that of its recorded form, with the vendor's additions.
    """
    message = said.message
    if told is None or told.withdrawn != message.withdrawn:
        return False
    if told.fits(said.told):
        return True
    is_prompt = message.role == "user"
    return is_prompt and told.digest == fingerprint("user", without_deliveries(message.recorded))


def _look_up(speech: list[_Speech], mark: Mark) -> list[Told | None]:
    """Find each message in the mark: by its key or, failing that, by its alias.

    An alias means something like "the first 'ok' of this turn". If the mark knows an "ok" of that
    turn by its own key, the alias's entry may be that one's, and so says nothing of this message.
    """
    words_known_by_key = {
        (said.message.turn, said.told.digest)
        for said in speech
        if said.message.key in mark.messages
    }
    entries = []
    for message, _, (digest, *_) in speech:
        entry = mark.messages.get(message.key)
        if entry is None and (message.turn, digest) not in words_known_by_key:
            entry = mark.messages.get(message.alias)
        entries.append(entry)
    return entries


# A delta as text that a model can read.

_LABELS = {
    "new": "new",
    "revised": "revised: this replaces what you were told before",
    "late": "late: said before some that you have seen",
    "withdrawn": "withdrawn: the conversation was rewound, so this does not stand",
}


def render(changes: Iterable[Difference], problems: Iterable[Problem]) -> Iterator[str]:
    """Yield the problems and the changes as text for a model, in small pieces, since one message can be huge."""
    separator = ""
    for problem in problems:
        yield separator + escape(_problem(problem), multiline=True)
        separator = "\n\n"
    for change in changes:
        yield separator + heading_of(change)
        yield from quoted_pieces(change.text)
        separator = "\n\n"


def _problem(problem: Problem) -> str:
    """Return the line that tells a model of a problem."""
    if problem.kind == "damaged-mark":
        return f"!! {problem.text}"
    return f"!! The transcript may be incomplete: {problem.text}"


def heading_of(change: Difference, remark: str = "") -> str:
    """Return the line above a message."""
    remarks = [
        _LABELS[change.label],
        "the vendor cut this text" * change.message.cut,
        "unfinished: the output limit or an interrupt stopped it" * change.message.unfinished,
        remark,
    ]
    return f"== {change.message.role} ({'; '.join(filter(None, remarks))})\n"
