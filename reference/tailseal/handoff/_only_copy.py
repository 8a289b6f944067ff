"""Whether a delivery's parts say something that the source's transcript no longer does.

A pending delivery's record answers that by its keys (see `Pair.delivery_is_only_copy`). This is for
parts that are about to be removed, whose record may be damaged, so it goes by their text alone.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from itertools import chain
from pathlib import Path

from tailseal._support.text import escape
from tailseal.agents import VENDORS, vendor_named
from tailseal.handoff._compare import Difference
from tailseal.handoff._delivery import Delivery
from tailseal.handoff._parts import text_of
from tailseal.handoff._render import render


def parts_say_more(delivery: Delivery, said: list[Difference]) -> bool:
    # The target's link may be gone too, so its way of escaping is not known.
    spellings: list[Callable[[str], str]] = [str, *(vendor_named(name).escape for name in VENDORS)]
    for spell in spellings:
        in_source = _quoted_lines(map(spell, render(said, [])))
        in_parts = _quoted_lines(text_of(delivery.all_part_texts()))
        # Each search goes on from where the last one stopped, so neither text is ever held whole.
        if all(line in in_source for line in in_parts):
            return False
    return True


def kept_parts_warning(folder: Path) -> str:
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
