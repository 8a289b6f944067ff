"""The roles join and split."""

from __future__ import annotations

import json
import re
import tempfile
from hashlib import sha256
from pathlib import Path

from tailseal._support.text import is_utf8
from tailseal_conformance._catalog import decode_bytes
from tailseal_conformance._process import Adapter
from tailseal_conformance._suites import Case, Mismatch, compare, scenario_cases
from tailseal_conformance._table import body_of

cases = scenario_cases
_NEAR = 16


def check(case: Case, role: str, adapter: Adapter) -> Mismatch | None:
    vector = json.loads(case.data)
    whole = decode_bytes(vector["whole"])
    with tempfile.TemporaryDirectory(prefix="tailseal-") as folder:
        if role == "join":
            paths = [Path(folder, f"input-{n:02}") for n in range(len(vector["parts"]))]
            for path, part in zip(paths, vector["parts"], strict=True):
                path.write_bytes(decode_bytes(part))
            return compare(adapter.run(b"", list(map(str, paths))), case.exit_code, whole)
        outcome = adapter.run(whole, ["--max-bytes", str(vector["max_bytes"]), "-o", folder])
        parts = [path.read_bytes() for path in Path(folder).iterdir() if path.is_file()]
    if wrong_exit := compare(outcome, case.exit_code, None, verdicts=False):
        return wrong_exit
    if case.exit_code:
        return Mismatch("files were written", "no file", outcome) if parts else None
    fault = _fault_in_split(parts, whole, vector["max_bytes"])
    return Mismatch(fault, "a valid split", outcome) if fault else None


def _fault_in_split(parts: list[bytes], whole: bytes, cap: int) -> str | None:
    header = rb"TAILSEAL-PART/1 number=([1-9][0-9]*) count=%d bytes=%d sha256=(?i:%b)\n\n"
    header %= (len(parts), len(whole), sha256(whole).hexdigest().encode())
    slices = {}
    for part in parts:
        body = body_of(part)
        if len(part) > cap:
            return f"a part of {len(part)} bytes, over the cap of {cap}"
        if body is None or not (found := re.match(header, body)):
            return f"a file that is not an intact part of this whole, with count={len(parts)}"
        slices[int(found[1])] = body[found.end() :]
    if not parts or sorted(slices) != list(range(1, len(parts) + 1)):
        return f"parts numbered {sorted(slices)}"
    ordered = [slices[number] for number in sorted(slices)]
    if b"".join(ordered) != whole:
        return "slices that are not the whole"
    if is_utf8(whole) and not all(map(is_utf8, ordered)):
        return "a cut inside a character"
    if any(b"\n" in piece[-_NEAR:] and not piece.endswith(b"\n") for piece in ordered[:-1]):
        return "a cut that passes over a near line end"
    return None
