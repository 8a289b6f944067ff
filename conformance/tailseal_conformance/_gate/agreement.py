"""The spec's examples, exit codes, schemas and grammar agree with the vectors."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from abnf import GrammarError, Node, ParseError, Rule

from tailseal_conformance._catalog import Vector, read_json
from tailseal_conformance._gate import Problem, place
from tailseal_conformance._recipes.book import sealed
from tailseal_conformance._spec import Fence, Spec
from tailseal_conformance._table import verdict_of

# The library's time is quadratic in the input.
_LARGEST_FOR_GRAMMAR = 1200
_SHOWN = 5
_GRAMMAR_REMEDY = (
    "correct the grammar. One that accepts other input is a new version of the format "
    "(ENV-VERSION), with a spec of its own; change a recipe only if the vector was wrong"
)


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


def grammar(spec: Spec, vectors: list[Vector]) -> Iterator[Problem]:
    path = spec.path.with_suffix(".abnf")
    text = path.read_text("utf-8")
    if [fence.content for fence in spec.fences if fence.info == "abnf"] != [text]:
        yield Problem(
            place(path),
            f"it differs from the grammar in {place(spec.path)}",
            "make the two the same",
        )

    class Grammar(Rule):
        pass

    try:
        Grammar.load_grammar(text)
        small = (vector for vector in vectors if len(vector.data) <= _LARGEST_FOR_GRAMMAR)
        faults = [fault for vector in small if (fault := _disagreement(Grammar("message"), vector))]
        faults = faults or list(_padding_faults(Grammar("message")))
    except (ParseError, GrammarError) as error:
        faults = [f"it is not valid ABNF: {error}"]
    for fault in faults[:_SHOWN]:
        yield Problem(place(path), fault, _GRAMMAR_REMEDY)


def _disagreement(message: Rule, vector: Vector) -> str | None:
    """The grammar, with the two rules that ABNF cannot state, has to accept just the intact."""
    try:
        tree = message.parse_all(vector.data.decode("latin-1"))
    except ParseError:
        if vector.expected["verdict"] == "intact":
            return f"the grammar rejects {vector.id}, which is intact"
        return None
    body = "".join(_values(tree, "body")).encode("latin-1")
    lengths = [re.sub(r"\A0+(?=.)", "", digits) for digits in _values(tree, "length")]
    digests = [digest.lower() for digest in _values(tree, "digest")]
    proved = lengths == [str(len(body))] * 2 and digests == [sha256(body).hexdigest()]
    if (body if proved else None) != vector.body:
        return f"the grammar reads {vector.id} otherwise than its verdict, {vector.expected['verdict']}"
    return None


def _padding_faults(message: Rule) -> Iterator[str]:
    """No vector tries each byte, and the one that tried this byte may just have been removed."""
    for byte in range(256):
        data = bytes([byte]) + sealed(b"")
        try:
            accepted = bool(message.parse_all(data.decode("latin-1")))
        except ParseError:
            accepted = False
        if accepted != (verdict_of(data) == "intact"):
            yield f"the grammar and version 1 disagree on the byte 0x{byte:02x} as padding"


def _values(node: Node, name: str) -> Iterator[str]:
    if node.name == name:
        yield node.value
    else:
        for child in node.children:
            yield from _values(child, name)
