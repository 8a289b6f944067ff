"""The committed vectors, and the schemas that describe them."""

from __future__ import annotations

import base64
import json
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from tailseal._support.text import decode_saved, escape
from tailseal.envelope import TailsealError

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries spec/ and vectors/ inside the package; a checkout has them at its top.
ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]


class CannotScore(TailsealError):
    """The run says nothing about the implementation."""

    exit_code = 2


@dataclass(frozen=True)
class Vector:
    """One entry of a manifest, with the bytes of its file.

    With `other_version`, its result holds only for an implementation that does not read that version.
    """

    id: str
    family: str
    purpose: str
    requirements: tuple[str, ...]
    roles: tuple[str, ...]
    path: Path
    data: bytes
    expected: dict[str, Any]
    other_version: int | None = None

    @property
    def body(self) -> bytes | None:
        """The body of an intact envelope vector."""
        if "body_offset" not in self.expected:
            return None
        return self.data[self.expected["body_offset"] :][: self.expected["body_bytes"]]


def load_vectors(suite: str = "envelope", folder: Path | None = None) -> list[Vector]:
    """Read a suite's vectors from `folder`, or the shipped ones, checking each file's SHA-256."""
    home, manifest = (folder or ROOT / "vectors") / suite, read_manifest(suite, folder)
    try:
        return [_load(home, entry) for entry in manifest["vectors"]]
    except (KeyError, TypeError):
        raise CannotScore(
            f"{home / 'manifest.json'}: {schema_problems(manifest, 'manifest')[0]}"
        ) from None


def read_manifest(suite: str, folder: Path | None = None) -> Any:
    return read_json((folder or ROOT / "vectors") / suite / "manifest.json")


def suite_digest(suite: str, folder: Path | None = None) -> str:
    """The SHA-256 of a suite's manifest, which has that of each vector and what is expected of it."""
    return sha256(((folder or ROOT / "vectors") / suite / "manifest.json").read_bytes()).hexdigest()


def _load(home: Path, entry: dict[str, Any]) -> Vector:
    path = home / entry["file"]
    data = path.read_bytes()
    if sha256(data).hexdigest() != entry["sha256"]:
        raise CannotScore(
            f"{escape(str(path))} differs from the manifest. Restore it; "
            "if git converted its line ends, set -text for the vectors in .gitattributes"
        )
    rules, roles = tuple(entry["requirements"]), tuple(entry["roles"])
    about = entry["id"], entry["family"], entry["purpose"], rules, roles
    return Vector(*about, path, data, entry["expected"], entry.get("other_version"))


def read_json(path: Path) -> Any:
    try:
        return json.loads(decode_saved(path.read_bytes(), escape(str(path))))
    except ValueError as error:
        raise CannotScore(f"{escape(str(path))} is not JSON: {error}") from None


def schema_problems(document: Any, schema: str) -> list[str]:
    """Say where `document` breaks spec/schema/SCHEMA.json."""
    from jsonschema import Draft202012Validator

    validator = Draft202012Validator(read_json(ROOT / "spec" / "schema" / f"{schema}.json"))
    return [
        f"{error.json_path} breaks the {schema} schema: {escape(error.message[:200])}"
        for error in validator.iter_errors(document)
    ]


def encode_bytes(data: bytes) -> str | dict[str, str]:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(data).decode()}


def decode_bytes(value: str | dict[str, Any] | list[Any]) -> bytes:
    if isinstance(value, list):
        return b"".join(map(decode_bytes, value))
    if isinstance(value, str):
        return value.encode()
    if "repeat" in value:
        return str(value["repeat"] * value["times"]).encode()
    return base64.b64decode(value["base64"])
