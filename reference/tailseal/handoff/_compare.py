"""What a transcript holds that a mark does not. Nothing here reads or writes a file.

Each message is looked up in the mark by its key. If the mark has it with the same text, and agrees
on whether it is withdrawn, the target knows it already. Any other message is a *change*:

    key   in the mark      in the transcript        change
    1     "Fix it"         "Fix it"                 none
    2     "Fixing"         "Fixed"                  revised
    3                      "Also the docs"          late: 4 is in the mark, and comes after it
    4     "Publish"        "Publish", rewound       withdrawn
    5                      "Test it first"          new

The comparison also gives what the mark would gain if those changes were delivered. It is kept
apart from the mark until there is evidence that they were.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tailseal._support.text import escape, quoted_pieces
from tailseal.agents.tools import without_cues
from tailseal.agents.transcript import Problem, Transcript, TranscriptMessage, fingerprint
from tailseal.handoff._marks import Mark, Told
from tailseal.handoff._parts import without_deliveries

_MOST_GAPS_NAMED = 10


class Difference(NamedTuple):
    """One change. `label` is new, revised, late or withdrawn."""

    message: TranscriptMessage
    text: bytes  # What is handed over for it.
    label: str


class Comparison(NamedTuple):
    """The result of comparing a transcript with a mark."""

    state: str
    changes: list[Difference]
    problems: list[Problem]
    carries: Mark  # What the mark gains once all this is delivered.

    @property
    def has_news(self) -> bool:
        """Whether the target should be told something: a message, or that there is a gap."""
        return bool(self.changes or self.carries.gaps)


class _Speech(NamedTuple):
    """A message, with the text that would be handed over for it."""

    message: TranscriptMessage
    text: bytes
    digest: str


def compare(transcript: Transcript | None, mark: Mark) -> Comparison:
    """Return what a transcript holds that a mark does not.

    `transcript` is None if it does not exist.
    """
    if transcript is None:
        return Comparison("absent", [], [], Mark(mark.vendor))
    untold_gaps = {key: gap for key, gap in transcript.gaps.items() if key not in mark.gaps}
    problems = [*transcript.problems, *_first_few(list(untold_gaps.values()))]
    changes, carries = [], Mark(mark.vendor, gaps=set(untold_gaps))
    for (message, text, digest), label in _labelled_changes(list(_speech_in(transcript)), mark):
        changes.append(Difference(message, text, label))
        carries.messages[message.key] = Told(digest, message.withdrawn)
        if message.alias:
            carries.messages[message.alias] = carries.messages[message.key]
    if any(problem.kind == "changed" for problem in problems):
        # What was read may mix two versions of the file. It is shown, but will be read again.
        carries = Mark(mark.vendor)
    return Comparison(_state(changes, problems), changes, problems, carries)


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
            yield _Speech(message, text, fingerprint(message.role, text))


def _labelled_changes(speech: list[_Speech], mark: Mark) -> Iterator[tuple[_Speech, str]]:
    """Yield each message that the mark lacks or has otherwise, as new, revised, late or withdrawn."""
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
            yield said, "withdrawn"
        elif told[place]:
            yield said, "revised"
        elif place < last_known_place or (message.order and message.order < last_known_order):
            yield said, "late"
        else:
            yield said, "new"


def _is_known(said: _Speech, told: Told | None) -> bool:
    """Whether the mark has this message as it now is.

    A prompt's digest can also be that of its recorded form, with the vendor's additions.
    """
    message = said.message
    if told is None or told.withdrawn != message.withdrawn:
        return False
    if told.digest == said.digest:
        return True
    is_prompt = message.role == "user"
    return is_prompt and told.digest == fingerprint("user", without_deliveries(message.recorded))


def _look_up(speech: list[_Speech], mark: Mark) -> list[Told | None]:
    """Find each message in the mark: by its key or, failing that, by its alias.

    An alias means something like "the first 'ok' of this turn". If the mark knows an "ok" of that
    turn by its own key, the alias's entry may be that one's, and so says nothing of this message.
    """
    words_known_by_key = {
        (said.message.turn, said.digest) for said in speech if said.message.key in mark.messages
    }
    entries = []
    for message, _, digest in speech:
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
        yield separator + _heading(change)
        yield from quoted_pieces(change.text)
        separator = "\n\n"


def _problem(problem: Problem) -> str:
    """Return the line that tells a model of a problem."""
    if problem.kind == "damaged-mark":
        return f"!! {problem.text}"
    return f"!! The transcript may be incomplete: {problem.text}"


def _heading(change: Difference) -> str:
    """Return the line above a message."""
    label = _LABELS[change.label]
    if change.message.cut:
        label += "; the vendor cut this text"
    return f"== {change.message.role} ({label})\n"
