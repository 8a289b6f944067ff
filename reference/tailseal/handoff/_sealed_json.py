"""How marks, links and deliveries are stored: as versioned JSON in an envelope.

The seal means that a damaged file is noticed, and never read as a shorter one.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from tailseal._support.files import PRIVATE, write_atomic
from tailseal._support.text import escape, to_json
from tailseal.envelope import NotIntactError, TailsealError, seal, unseal

Content = dict[str, Any]

_VERSION = 1


class DamagedError(TailsealError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{escape(str(path))} is damaged ({cause})")


def save(path: Path, kind: str, content: Content) -> None:
    body = to_json({"kind": kind, "version": _VERSION, **content}) + "\n"
    write_atomic(path, seal(body.encode()), PRIVATE)


def load(path: Path, kind: str) -> Content | None:
    """Return None if the file is absent."""
    try:
        content = json.loads(unseal(path.read_bytes()))
    except FileNotFoundError:
        return None
    except NotIntactError as error:
        raise DamagedError(path, error) from None
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or content.pop("kind", None) != kind:
        raise DamagedError(path, f"it is sealed, but is no {kind}")
    if content.pop("version", None) != _VERSION:
        raise TailsealError(
            f"{escape(str(path))} was written by a later Tailseal; upgrade this one"
        )
    return content
