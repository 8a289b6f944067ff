"""The vectors and the spec as one archive, for tests that run with no Python.

The same vectors and spec give the same archive, whenever and by whomever it is made.
"""

from __future__ import annotations

import gzip
import io
import tarfile
from hashlib import sha256

from tailseal import __version__
from tailseal._support.text import to_json
from tailseal_conformance._catalog import ROOT, Vector, load_vectors, suite_digest
from tailseal_conformance._revision import version_of
from tailseal_conformance._suites import SUITES

_DIGEST_IN_NAME = 12
_COLUMNS = ("file", "verdict", "exit_code", "body_offset", "body_bytes", "roles")


def archive() -> tuple[str, bytes]:
    """Return the name of the archive's one folder, and its bytes as a .tar.gz."""
    files = _files()
    listing = {name: sha256(data).hexdigest() for name, data in sorted(files.items())}
    digest = sha256(to_json(listing).encode()).hexdigest()[:_DIGEST_IN_NAME]
    folder, packed = f"tailseal-vectors-{__version__}-{digest}", io.BytesIO()
    with (
        gzip.GzipFile(fileobj=packed, mode="wb", mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as tar,
    ):
        for name in listing:
            member = tarfile.TarInfo(f"{folder}/{name}")
            member.size = len(files[name])
            tar.addfile(member, io.BytesIO(files[name]))
    return folder, packed.getvalue()


def _files() -> dict[str, bytes]:
    spec = (path for path in (ROOT / "spec").rglob("*") if path.suffix in (".md", ".abnf", ".json"))
    files = {
        path.relative_to(ROOT).as_posix(): path.read_bytes() for path in [*spec, ROOT / "LICENSE"]
    }
    for suite in SUITES:
        vectors = load_vectors(suite)
        files |= {f"vectors/{suite}/{vector.path.name}": vector.data for vector in vectors}
        for name in (f"vectors/{suite}/manifest.json", f"vectors/{suite}/requirements.json"):
            files[name] = (ROOT / name).read_bytes()
        if suite == "envelope":
            files["vectors/envelope/index.tsv"] = _index(vectors)
    about = {
        "version": version_of("envelope", suite_digest("envelope")),
        "suites": {suite: suite_digest(suite) for suite in SUITES},
    }
    return files | {"version.json": to_json(about, indent=1).encode() + b"\n"}


def _index(vectors: list[Vector]) -> bytes:
    """What the manifest expects, for a language whose standard library cannot read JSON."""
    rows: list[tuple[str, ...]] = [_COLUMNS]
    for vector in vectors:
        fields = {"file": vector.path.name, "roles": ",".join(vector.roles), **vector.expected}
        rows.append(tuple(str(fields.get(column, "-")) for column in _COLUMNS))
    return "".join("\t".join(row) + "\n" for row in rows).encode()
