"""The spec's examples, exit codes and schemas agree with the vectors."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator
from pathlib import Path

from tailseal_conformance._catalog import Vector, read_json
from tailseal_conformance._gate import Problem, place
from tailseal_conformance._spec import Fence, Spec


def exit_codes(spec: Spec, envelopes: list[Vector]) -> Iterator[Problem]:
    codes = {vector.expected["verdict"]: vector.expected["exit_code"] for vector in envelopes}
    for name, code, line in spec.exit_codes():
        if codes.get(name, code) != code:
            fault = f"the text gives {name} the exit code {code}, but the vectors {codes[name]}"
            yield Problem(place(spec.path, line), fault, "restore it: exit codes are a promise")


def verdict_names(schema: Path, envelopes: list[Vector]) -> Iterator[Problem]:
    verdicts = sorted({vector.expected["verdict"] for vector in envelopes})
    try:
        named = sorted(filter(None, read_json(schema)["properties"]["verdict"]["enum"]))
    except (KeyError, TypeError):
        named = []
    if named != verdicts:
        fault = f"the schema has the verdicts {json.dumps(named)}, but the vectors {json.dumps(verdicts)}"
        yield Problem(place(schema), fault, "restore them: the verdicts' names are a promise")


def examples(spec: Spec, vectors: list[Vector]) -> Iterator[Problem]:
    verdicts = {vector.data: vector for vector in vectors}
    remedy = "correct the example, or add a recipe for exactly these bytes"
    for fence in spec.fences:
        for line, verdict, data in _stated_verdicts(fence):
            vector = None if data is None else verdicts.get(data)
            if vector is None:
                yield Problem(
                    place(spec.path, line), "this example is not the bytes of any vector", remedy
                )
            elif vector.expected["verdict"] != verdict:
                fault = (
                    f"the example says {verdict}, but {vector.id} says {vector.expected['verdict']}"
                )
                yield Problem(place(spec.path, line), fault, "correct whichever is wrong")
        if named := re.search(r"vector=(\S+)", fence.info):
            quoted = json.dumps(fence.content).encode()
            if not any(vector.id == named[1] and quoted in vector.data for vector in vectors):
                yield Problem(
                    place(spec.path, fence.line),
                    f"this example is not in the vector {named[1]}",
                    remedy,
                )


def _stated_verdicts(fence: Fence) -> Iterator[tuple[int, str, bytes | None]]:
    if whole := re.search(r"example=(\w+)", fence.info):
        yield fence.line, whole[1], fence.content.encode()
    elif "examples" in fence.info.split():
        for number, line in enumerate(fence.content.splitlines(), fence.line + 1):
            verdict, _, quoted = line.partition(" ")
            try:
                yield number, verdict, ast.literal_eval("b" + quoted.strip())
            except (SyntaxError, ValueError):
                yield number, verdict, None
