"""How marks, links and deliveries are stored: as versioned JSON in an envelope.

The seal means that a damaged file is noticed, and never read as a shorter one.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from tailseal._support.files import PRIVATE, write_atomic
from tailseal._support.reading import read_regular
from tailseal._support.text import escape, to_json
from tailseal.envelope import NotIntactError, TailsealError, seal, unseal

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
    body = to_json({"kind": kind, "version": _VERSION, **content}) + "\n"
    return seal(body.encode())


def save(path: Path, kind: str, content: Content) -> None:
    write_atomic(path, encode(kind, content), PRIVATE)


def load(path: Path, kind: str) -> Content | None:
    """Return None if the file is absent."""
    try:
        return decode(read_regular(str(path), LARGEST_FILE), path, kind)
    except FileNotFoundError:
        return None
    except ValueError as cause:
        raise DamagedError(path, str(cause)) from None


def decode(data: bytes, path: Path, kind: str) -> Content:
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
