"""Readers and writers that are each wrong in one plausible way. The suite has to fail them all.

Run one as `python -m tailseal_conformance._wrong NAME ROLE`. Its docstring is the hint that an
implementer gets whose failures look like its own.
"""

from __future__ import annotations

import re

from tailseal_conformance._wrong import framing, reading, searching, writing
from tailseal_conformance._wrong.plain import Plain

WRONG: dict[str, Plain] = {
    re.sub(r"(?<=.)(?=[A-Z])", "-", name).lower(): kind()
    for module in (reading, framing, searching, writing)
    for name, kind in vars(module).items()
    if isinstance(kind, type) and kind.__module__ == module.__name__
}
