"""What a delivery holds: a brief, and then as much of the conversation as its budget allows, with secrets masked."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

from tailseal._support.errors import UsageError
from tailseal._support.text import count, escape, is_file_name
from tailseal.agents.transcript import Transcript
from tailseal.agents.vendor import SessionId, Vendor
from tailseal.handoff._brief import Brief, date_of
from tailseal.handoff._budget import Choice
from tailseal.handoff._compare import Comparison, Difference, heading_of, render
from tailseal.handoff._excerpts import Excerpts
from tailseal.handoff._marks import Mark, Told

DEFAULT_BUDGET = 64_000
_SMALLEST_BUDGET = 2000
_ROOM_FOR_NOTES = 600


@dataclass(frozen=True)
class Options:
    """What the user has asked of a delivery. These names are stored with one that is pending."""

    budget: int = DEFAULT_BUDGET  # In bytes of text. 0 is none.
    skipped: bool = False  # Also send what earlier deliveries left out.
    send_secrets: bool = False
    sessions: tuple[SessionId, ...] = ()  # Those to read, in place of the linked ones.

    def __post_init__(self) -> None:
        object.__setattr__(self, "sessions", tuple(self.sessions))
        if type(self.budget) is not int or (self.budget and self.budget < _SMALLEST_BUDGET):
            raise UsageError(f"a budget is 0, for none, or at least {_SMALLEST_BUDGET:,} bytes")
        if not all(map(is_file_name, self.sessions)):
            raise UsageError("a session is named by its path or its id")


class Content(NamedTuple):
    """A delivery's text, and what that stands for."""

    text: Iterable[str]
    messages: int
    carries: Mark
    lengths: dict[str, int]  # Of each message that it has whole, by its key.
    masked: int  # Secrets.
    skipped: int  # Messages, of which it has none or only an excerpt.


class Composer:
    """Writes deliveries from `source` to `target`, whose vendor is `reader`, in the project at `root`."""

    def __init__(
        self, source: str, target: str, reader: Vendor, root: Path, options: Options
    ) -> None:
        self._source, self._target, self._reader = source, target, reader
        self._root, self._options = root, options

    def compose(self, found: Comparison, transcript: Transcript) -> Content:
        """Return the content. If there are secrets it is made twice, since one can be known only by a later line."""
        excerpts = Excerpts(sends_secrets=self._options.send_secrets)
        content = self._composed(found, transcript, excerpts)
        said, done = transcript.messages.values(), list(reversed(transcript.audit.entries.values()))
        likeliest_first = chain(
            (one.text for one in said if one.role == "user"),
            (text for one in done for text in (one.subject, one.text) if text),
            (one.text for one in reversed(said) if one.role != "user"),
        )
        if excerpts.study(likeliest_first):
            return self._composed(found, transcript, excerpts)
        return content

    def _composed(self, found: Comparison, transcript: Transcript, excerpts: Excerpts) -> Content:
        options, changes = self._options, found.changes
        budget = options.budget or sys.maxsize
        needed = sum(len(one.text) for one in changes)
        if options.budget and needed <= budget:
            needed = sum(self._size_of(one, len(one.text)) for one in changes)
        room = max(
            budget // 3 if needed > budget * 7 // 8 else 0, budget - needed - _ROOM_FOR_NOTES
        )
        brief = Brief(
            found,
            transcript,
            self._root,
            room,
            excerpts,
            self._reader.escape,
            has_whole_texts=options.skipped,
        )
        kept = dict(enumerate(len(one.text) for one in changes))
        if needed > budget * 7 // 8 and needed > (
            left := budget - _ROOM_FOR_NOTES - len(self._reader.escape(brief.text).encode())
        ):
            kept = Choice(changes, left, self._size_of, is_whole_only=options.skipped).kept
        texts = {place: excerpts.of(changes[place].text, most) for place, most in kept.items()}
        is_whole = [kept.get(place, -1) >= len(one.text) for place, one in enumerate(changes)]
        # An excerpt is enough to say which message no longer stands.
        skipped = [
            one
            for place, one in enumerate(changes)
            if not (is_whole[place] or (one.undoes and place in kept))
        ]
        notes = [self._about_skipped(skipped, brief)] * bool(skipped or brief.left_out)
        if excerpts.masked:
            notes.append(
                f"!! Stars stand for {count(excerpts.masked, 'credential')} that Tailseal has masked."
            )

        def plain() -> Iterator[str]:
            yield "\n\n".join([*notes, brief.text])
            yield "\n\n" * bool(found.problems)
            yield from render([], found.problems)
            yield from _conversation(changes, texts, is_whole)

        carries = found.carries.skipping(
            [one.message for one in skipped], [one.key for one in brief.left_out]
        )
        for place, text in texts.items():
            message = changes[place].message
            if message.key in carries.skipped:
                carries.messages[message.key] = Told(
                    "", message.withdrawn
                )  # An excerpt, and not the message.
            elif (
                is_whole[place] and text != changes[place].text and message.key in carries.messages
            ):
                carries.masked.add(message.key)
        carries.masked |= brief.masked & carries.audit.keys()
        carries.sessions = list(options.sessions) * bool(carries.skipped)
        return Content(
            self._escaped(plain),
            len(kept),
            carries,
            {
                one.message.key: len(one.message.text)
                for one, whole in zip(changes, is_whole, strict=True)
                if whole
            },
            excerpts.masked,
            len(skipped),
        )

    def _size_of(self, change: Difference, most: int) -> int:
        """Return about how many bytes a change takes in the delivery, if cut to `most`."""
        pieces = render([change._replace(text=change.text[:most])], [])
        return sum(len(self._reader.escape(piece).encode()) for piece in pieces) + 2

    def _about_skipped(self, skipped: list[Difference], brief: Brief) -> str:
        sizes = {
            count(len(skipped), "message"): sum(len(one.text) for one in skipped),
            count(len(brief.left_out), "item") + " of the brief": sum(
                len(one.entry.subject + one.entry.text) for one in brief.left_out
            ),
        }
        what = " and ".join(
            f"{name} ({size:,} bytes)" for name, size in sizes.items() if name[0] != "0"
        )
        return (
            f"!! To fit, this leaves out all or some of {what}. If you need that, first acknowledge this. Then call "
            f'handoff_read with source="{self._source}" and skipped=true, or run: '
            f"tailseal handoff prepare --from {self._source} --to {self._target} --skipped"
        )

    def _escaped(self, plain: Callable[[], Iterator[str]]) -> Iterator[str]:
        """Yield a text as the target's vendor has to be given it."""
        reader = self._reader
        if reader.escape_note and any(reader.escape(piece) != piece for piece in plain()):
            yield f"!! {reader.escape_note}\n\n"
        yield from map(reader.escape, plain())


def _conversation(
    changes: list[Difference], texts: dict[int, bytes], is_whole: list[bool]
) -> Iterator[str]:
    """Yield the changes that are kept, with a line where some are left out, and one where each session begins."""
    has_several = len({one.message.session for one in changes}) > 1
    for (session, is_kept), run in groupby(
        enumerate(changes), lambda one: (one[1].message.session, one[0] in texts)
    ):
        numbered = list(run)
        is_first = numbered[0][0] == 0 or changes[numbered[0][0] - 1].message.session is not session
        if has_several and is_first and session:
            yield f"\n\n== session begun {date_of(session) or 'at an unknown time'}"
        if not is_kept:
            size = sum(len(one.text) for _, one in numbered)
            yield f"\n\n== left out: {count(len(numbered), 'message')}, {size:,} bytes"
            continue
        for place, change in numbered:
            yield "\n\n"
            if is_whole[place]:
                yield from render([change._replace(text=texts[place])], [])
            else:  # A bar would claim that these are the message's own lines.
                lines = escape(texts[place], multiline=True).replace("\n", "\n> ")
                yield f"{heading_of(change, 'an excerpt')}> {lines}"
