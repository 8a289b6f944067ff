"""Masks the credentials in a text, and then cuts it to size. A cut that came first could hide a secret's form."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import islice

from tailseal._support.masking import WORD_START, mask

# A value such as "postgres" is also an ordinary word, so it is masked only where it is assigned.
_UNMISTAKABLE = re.compile(r"(?=.*[A-Za-z])(?=.*[0-9])\S{6,200}")
_MOST_KNOWN = 200
_LONGEST_STUDIED, _MOST_STUDIED = 100_000, 4_000_000  # In bytes: of one text, and of all.

_MARGIN = 6000  # In bytes. It is masked with what is kept, and is more than a private key takes.


class Excerpts:
    """Makes the texts of one delivery."""

    def __init__(self, *, sends_secrets: bool) -> None:
        self._sends_secrets = sends_secrets
        self._secrets: set[str] = set()
        self._known: list[str] = []

    @property
    def masked(self) -> int:
        """Return how many different secrets were masked so far."""
        return len(self._secrets)

    def has_masked(self, text: bytes) -> bool:
        """Whether a text holds a secret that was masked so far."""
        return any(one.encode("utf-8", "surrogateescape") in text for one in self._secrets)

    def study(self, texts: Iterable[bytes]) -> bool:
        """Learn the secrets in these texts, and those masked so far, to mask them wherever else they stand.

        Return whether any is known.
        """
        found, left = set(self._secrets), _MOST_STUDIED
        for text in () if self._sends_secrets else texts:
            if (left := left - min(len(text), _LONGEST_STUDIED) - 50) < 0:
                break
            mask(text[:_LONGEST_STUDIED].decode("utf-8", "surrogateescape"), found.add)
        self._known = list(islice(filter(_UNMISTAKABLE.fullmatch, sorted(found)), _MOST_KNOWN))
        self._secrets = set()
        return bool(self._known)

    def whole(self, text: bytes) -> bytes:
        return self._piece(text, 0, len(text))

    def of(self, text: bytes, most: int) -> bytes:
        """Return a text or, if it has over `most` bytes, its two ends and how much lies between."""
        if len(text) <= most:
            return self.whole(text)
        start, end = (
            self._piece(text, 0, most - most // 3),
            self._piece(text, len(text) - most // 3, len(text)),
        )
        return (
            start
            + f" [... {len(text) - len(start) - len(end):,} bytes left out ...] ".encode()
            + end
        )

    def end_of(self, text: bytes, most: int) -> bytes:
        """Return the last `most` bytes of a text."""
        return b"..." * (len(text) > most) + self._piece(text, max(len(text) - most, 0), len(text))

    def _piece(self, text: bytes, start: int, stop: int) -> bytes:
        piece = text[start:stop]
        if not self._sends_secrets:
            first = max(start - _MARGIN, 0)
            # Stars take as many bytes as the secret did, so the offsets hold.
            found: set[str] = set()
            masked = mask(
                text[first : stop + _MARGIN].decode("utf-8", "surrogateescape"), found.add
            )
            words = masked.text
            for known in (one for one in self._known if one in words):
                stars = "*" * len(known.encode("utf-8", "surrogateescape"))
                words, times = re.subn(
                    rf"{WORD_START}{re.escape(known)}(?![A-Za-z0-9])", stars, words
                )
                found.update([known] * bool(times))
            if found:
                hidden = words.encode("utf-8", "surrogateescape")[start - first : stop - first]
                self._secrets |= found if hidden != piece else set()
                piece = hidden
        return piece if len(piece) == len(text) else piece.decode("utf-8", "ignore").encode()
