"""Readers and writers that are each wrong in one plausible way. The suite has to fail them all.

Run one as `python -m tailseal_conformance._wrong NAME ROLE`, or several faults at once as
`NAME+NAME`. Its docstring is the hint that an implementer gets whose failures look like its own.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from tailseal_conformance._wrong import (
    comparing,
    cuts,
    framing,
    padding,
    reading,
    reporting,
    searching,
    writing,
)
from tailseal_conformance._wrong.plain import Plain

WRONG: dict[str, Plain] = {
    re.sub(r"(?<=.)(?=[A-Z])", "-", name).lower(): kind()
    for module in (reading, reporting, padding, framing, cuts, comparing, searching, writing)
    for name, kind in vars(module).items()
    if isinstance(kind, type) and kind.__module__ == module.__name__
}


def with_faults(names: Iterable[str]) -> Plain:
    """Return an implementation with all of these faults. Where two clash, the earlier one wins."""
    combined: type[Plain] = type("Combined", (*(type(WRONG[name]) for name in names), Plain), {})
    return combined()
