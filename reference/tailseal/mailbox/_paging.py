"""What fits in one `check`. Nothing here reads or writes anything.

An agent's tool cuts long output, so `check` prints at most a *budget* of bytes. Some of those go
to the *frame*: the receipt and the counts. The rest is the *capacity*, which messages fill in turn
until one does not fit. Sizes are of what is printed, so quoting and escaping count.

A message that is larger than the whole capacity is shown in *pages*, one in each `check`. With a
budget of 8,000 bytes, in JSON, a page is sized about like this:

    budget                                  8,000
    the frame                              -  113
    capacity                                7,887
    the message's heading                  -  282    who sent it, its reference, its page number
    a quarter of the capacity              -1,971    left for other mail, so that it is not held up
    room for the page's text                5,634

The page starts as that many bytes of the text, less a partial line at its end. If quoting or
escaping makes it print longer than the room, it is shortened until it fits. Neither other mail nor
the message's age has any part in this, so with the same budget and layout, a page that was not
acknowledged is the same when it is shown again.
"""

from __future__ import annotations

import enum

from tailseal._support.text import is_utf8
from tailseal.envelope import TailsealError
from tailseal.mailbox._names import Name
from tailseal.mailbox._output import OutputFormat
from tailseal.mailbox._progress import Page, Progress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from tailseal.mailbox._results import Message

_UNLIMITED = 1 << 62
_SMALLEST_PAGE = 64
_ROOM_FOR_A_SHORT_MESSAGE = 500
_LONGEST_CHARACTER = 4  # In bytes.
# These stand in for values that are not known yet, and print at least as long as any real one.
_ANY_COUNT = 10**7 - 1
_ANY_AGE = 10**11
_ANY_RECEIPT = "00000000-00000000"
# Text is longest when `old` and `redelivered` are true, but JSON when they are false.
_EXTRA_IF_FLAGS_ARE_FALSE = 2 * (len("false") - len("true"))
# Each large message that has to wait costs a large read, so not all of them are looked at.
_MOST_PASSED_OVER = 8


class Fit(enum.Enum):
    """What became of a message that was offered to a batch."""

    SHOWN = enum.auto()
    NO_ROOM = enum.auto()
    WAITS_FOR_PAGES = enum.auto()  # It needs pages, and this batch has a page of another message.


class Text:
    """A message's text of `size` bytes, or a piece of it from `start` that holds its next page."""

    __slots__ = ("is_binary", "piece", "size", "start")

    def __init__(self, piece: bytes, start: int, size: int, is_binary: bool) -> None:
        self.piece = piece
        self.start = start
        self.size = size
        self.is_binary = is_binary  # Of the whole, so that all of its pages are in one form.

    @classmethod
    def whole(cls, text: bytes) -> Text:
        return cls(text, 0, len(text), not is_utf8(text))


class Candidate:
    """A message that could be shown."""

    __slots__ = ("digest", "heading", "name", "progress", "text")

    def __init__(
        self,
        name: Name,
        digest: str,
        heading: Message,
        text: Text | None,
        progress: Progress | None,
    ) -> None:
        self.name = name
        self.digest = digest  # Of all its bytes, so that a later change can be noticed.
        self.heading = heading  # All that is shown of it but its text.
        self.text = text  # None if it is withheld.
        self.progress = progress  # None unless these very bytes have been shown in pages.


class Batch:
    """What one `check` shows: some whole messages, and at most one page."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.names: list[Name] = []
        self.digests_of_whole: dict[str, str] = {}  # By the message's name.
        self.page: Page | None = None
        self.progress: Progress | None = None  # Of the page's message, now that the page is shown.


def fill(candidates: Iterable[Candidate], layout: OutputFormat, budget: int) -> Batch:
    """Fill a batch with candidates, in their order, until one does not fit. A budget of 0 is no limit."""
    filler = _Filler(layout, budget)
    passed_over = 0
    for candidate in candidates:
        fit = filler.offer(candidate)
        if fit is Fit.WAITS_FOR_PAGES:
            passed_over += 1
        # A smaller message further on might fit, but only a message in pages may be overtaken.
        if fit is Fit.NO_ROOM or passed_over > _MOST_PASSED_OVER:
            break
    return filler.batch


class _Filler:
    """Fills one batch, and counts the room that is left."""

    def __init__(self, layout: OutputFormat, budget: int) -> None:
        self.batch = Batch()
        self._layout = layout
        self._budget = budget
        frame = _frame_size(layout)
        if 0 < budget < frame:
            raise self._too_small(needed=frame + _ROOM_FOR_A_SHORT_MESSAGE)
        self._capacity = budget - frame if budget else _UNLIMITED
        self._left = self._capacity

    def offer(self, candidate: Candidate) -> Fit:
        """Add a message to the batch, whole or as a page, if there is room."""
        # Once its first page is acknowledged, a message goes on in pages, whatever the budget.
        if candidate.progress and candidate.progress.offset:
            return self._offer_page(candidate)
        whole = _with_body(candidate, candidate.text.piece if candidate.text else b"")
        if self._budget and self._largest_size(whole) > self._capacity:
            return self._offer_page(candidate)
        fit = self._show(candidate.name, whole)
        if fit is Fit.SHOWN:
            self.batch.digests_of_whole[candidate.name.file] = candidate.digest
        return fit

    def _offer_page(self, candidate: Candidate) -> Fit:
        """Add a long message's next page to the batch, if there is room."""
        if self.batch.page:
            return Fit.WAITS_FOR_PAGES

        def page_with(piece: bytes, number: int = _ANY_COUNT, total: int = _ANY_COUNT) -> Message:
            return {**_with_body(candidate, piece), "page": number, "pages": total}

        room = self._room_for_text(page_with(b""))
        size_without_text = self._layout.size(page_with(b""))

        def printed_size(piece: bytes) -> int:
            return self._layout.size(page_with(piece)) - size_without_text

        text = candidate.text
        assert text, "a message with no text is all heading, for which there was no room"
        before = candidate.progress or Progress(candidate.digest)
        start = before.offset - text.start
        ends = page_ends(text.piece, start, room, printed_size)
        piece = text.piece[start : next(ends)]
        sizing = f"{self._layout.name} {room}"  # All that decides where this text is cut.
        total = before.total
        if sizing != before.sizing:  # Counting means cutting all the rest, so it is done only once.
            total = before.pages + 1 + sum(1 for _ in ends)
        fit = self._show(candidate.name, page_with(piece, before.pages + 1, total))
        if fit is Fit.SHOWN:
            place = before.offset, before.offset + len(piece), text.size
            self.batch.page = Page(candidate.name, candidate.digest, *place, sizing)
            self.batch.progress = before.after_showing(sizing, total)
        return fit

    def _room_for_text(self, empty_page: Message) -> int:
        """Return how many printed bytes a page's text can take."""
        room = self._capacity - self._largest_size(empty_page)
        if room < _SMALLEST_PAGE:
            raise self._too_small(needed=self._budget + _SMALLEST_PAGE - room)
        left_for_other_mail = self._capacity // 4
        return max(room - left_for_other_mail, _SMALLEST_PAGE)

    def _largest_size(self, message: Message) -> int:
        """Return a size that will still hold when the message is older, or is redelivered."""
        later: Message = {**message, "age_seconds": _ANY_AGE, "old": True, "redelivered": True}
        return self._layout.size(later) + _EXTRA_IF_FLAGS_ARE_FALSE

    def _show(self, name: Name, message: Message) -> Fit:
        """Add a message or a page to the batch if it fits in what is left."""
        if self._budget:
            size = self._layout.size(message)
            if size > self._left:
                return Fit.NO_ROOM
            self._left -= size
        self.batch.messages.append(message)
        self.batch.names.append(name)
        return Fit.SHOWN

    def _too_small(self, needed: int) -> TailsealError:
        """Return the error for a budget that is too small."""
        return TailsealError(
            f"a budget of {self._budget} bytes is too small to show mail; "
            f"give --max-bytes {needed} or more"
        )


def page_ends(
    text: bytes, start: int, room: int, printed_size: Callable[[bytes], int]
) -> Iterator[int]:
    """Yield where each page of `text` ends, from `start` on, if each prints within `room` bytes."""
    from tailseal.parts import first_piece

    while start < len(text):
        length = room
        while True:
            piece = first_piece(text, start, length)
            size = printed_size(piece)
            if size <= room:
                break
            # Printing made it longer. Try a piece that is shorter in the same proportion.
            length = max(len(piece) * room // size, _LONGEST_CHARACTER)
        start += len(piece)
        yield start


def _frame_size(layout: OutputFormat) -> int:
    """Return the most bytes that a result takes without its messages."""
    printed = layout.render(
        {
            "messages": [],
            "waiting": _ANY_COUNT,
            "quarantined": _ANY_COUNT,
            "overdue": _ANY_COUNT,
            "receipt": _ANY_RECEIPT,
            "notices": [],
        }
    )
    return len(printed) + len("\n")


def _with_body(candidate: Candidate, text: bytes) -> Message:
    """Return a candidate as it is shown with this text, in base64 if it is binary."""
    heading = candidate.heading
    if candidate.text is None:
        return heading
    if not candidate.text.is_binary:
        return {**heading, "body": text.decode()}
    from base64 import b64encode

    return {**heading, "body": None, "body_base64": b64encode(text).decode()}
