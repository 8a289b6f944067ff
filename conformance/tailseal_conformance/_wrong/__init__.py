"""Implementations that are each wrong in one plausible way. The suite has to fail them all.

Run one as `python -m tailseal_conformance._wrong NAME ROLE`, or several faults at once as
`NAME+NAME`. Its docstring is the hint that an implementer gets whose failures look like its own.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache

from tailseal_conformance._wrong import (
    comparing,
    cuts,
    framing,
    joining,
    padding,
    reading,
    reporting,
    searching,
    streaming,
    writing,
)
from tailseal_conformance._wrong.plain import Model, Plain
from tailseal_conformance._wrong.plain_joiner import Joiner
from tailseal_conformance._wrong.plain_stream import StreamReader

_MODULES = (
    reading,
    reporting,
    padding,
    framing,
    cuts,
    comparing,
    searching,
    writing,
    joining,
    streaming,
)
WRONG: dict[str, Model] = {
    re.sub(r"(?<=.)(?=[A-Z])", "-", name).lower(): kind()
    for module in _MODULES
    for name, kind in vars(module).items()
    if isinstance(kind, type) and kind.__module__ == module.__name__
}


def faults_of(role: str) -> list[str]:
    return [name for name in WRONG if role in WRONG[name].roles]


def with_faults(names: Iterable[str], role: str) -> Model:
    """Return an implementation with all of these faults. Where two clash, the earlier one wins."""
    return _combined(
        tuple(names), Joiner if role == "join" else StreamReader if "stream" in role else Plain
    )


@cache
def _combined(names: tuple[str, ...], right: type[Model]) -> Model:
    combined: type[Model] = type("Combined", (*(type(WRONG[name]) for name in names), right), {})
    return combined()
