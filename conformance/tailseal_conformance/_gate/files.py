"""The files of spec/ are of a kind that the later stages can read."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from tailseal.envelope import TailsealError
from tailseal_conformance._catalog import read_json
from tailseal_conformance._gate import Problem
from tailseal_conformance._gate.history import present_files
from tailseal_conformance._suites import SUITES

_NEEDED = (
    *(f"spec/{suite}.md" for suite in SUITES),
    "spec/envelope.abnf",
    "spec/schema/manifest.json",
    "spec/schema/verify.json",
)


def problems(root: Path) -> Iterator[Problem]:
    files = present_files(root, "spec")
    for file in _NEEDED:
        if file not in files:
            yield Problem(file, "a suite needs this file, and it is missing", "restore it")
    for file in files:
        path = root / file
        if path.is_symlink() or not path.is_file():
            fault = "this is no regular file, so its text could change outside spec/"
            yield Problem(file, fault, "put the text itself here")
        elif file.startswith("spec/schema/") and file.endswith(".json"):
            try:
                Draft202012Validator.check_schema(schema := read_json(path))
                _resolve_references(schema)
            except Unresolvable as error:
                yield Problem(
                    file, f"the $ref {error.ref} leads nowhere in this file", "correct it"
                )
            except SchemaError as error:
                fault = f"{error.json_path} is not JSON Schema: {error.message[:200]}"
                yield Problem(file, fault, "correct it")
            except TailsealError as error:
                yield Problem(file, str(error).replace(str(path), "it"), "correct it")


def _resolve_references(schema: Any) -> None:
    parts = [DRAFT202012.create_resource(schema)]
    resolver = Registry().resolver_with_root(parts[0])
    for part in parts:
        parts += part.subresources()
        if isinstance(part.contents, dict) and "$ref" in part.contents:
            resolver.lookup(part.contents["$ref"])
