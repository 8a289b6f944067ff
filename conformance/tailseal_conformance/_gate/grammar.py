"""Each spec's ABNF accepts just what its vectors say that it should. The examples are among those."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from hashlib import sha256

from abnf import GrammarError, Node, ParseError, Rule

from tailseal_conformance import _parts_table, _stream_table
from tailseal_conformance._catalog import ROOT, Vector, decode_bytes
from tailseal_conformance._gate import Problem, place
from tailseal_conformance._recipes.book import sealed
from tailseal_conformance._spec import Spec
from tailseal_conformance._suites import SUITES
from tailseal_conformance._table import body_of, verdict_of

_LARGEST = 1200  # The library's time is quadratic in the input.
_SHOWN = 5
_REMEDY = (
    "correct the grammar. One that accepts other input is a new version of the format "
    "(ENV-VERSION), with a spec of its own; change a recipe only if the vector was wrong"
)
# For a spec whose pieces are envelopes: the rule for a body, the rule for its data, and the header.
_BODIES = {
    "parts": ("part-body", "slice", _parts_table.HEADER),
    "stream": ("frame-body", "data", _stream_table.HEADER),
}
_FROM_THE_ENVELOPE = ("length", "digest")


def problems(spec: Spec, vectors: list[Vector]) -> Iterator[Problem]:
    fences = [fence for fence in spec.fences if fence.info == "abnf"]
    text, copy = "".join(fence.content for fence in fences), spec.path.with_suffix(".abnf")
    where = place(spec.path, fences[0].line if fences else None)
    if copy.exists():
        if (copied := copy.read_text("utf-8")) != text:
            fault = f"it differs from the grammar in {place(spec.path)}"
            yield Problem(place(copy), fault, "make the two the same")
        text, where = copied, place(copy)
    suite = SUITES.get(spec.path.stem) if vectors else None
    if not suite or suite.kind not in ("envelope", *_BODIES):
        if text:
            remedy = "mark it as text, or teach _gate/grammar.py which inputs it has to accept"
            yield Problem(where, "no vector can be run against this grammar", remedy)
        return

    class Grammar(Rule):
        pass

    try:
        if suite.kind == "envelope":
            Grammar.load_grammar(text)
            faults = list(_in_messages(Grammar("message"), vectors))
            faults = faults or list(_in_padding(Grammar("message")) if suite.version == 1 else ())
        else:
            Grammar.load_grammar(text + _borrowed_rules(text))
            faults = list(_in_bodies(Grammar, suite.kind, suite.version, vectors))
    except (ParseError, GrammarError) as error:
        faults = [f"it is not valid ABNF, or lacks a rule: {error}"]
    for fault in faults[:_SHOWN]:
        yield Problem(where, fault, _REMEDY)


def _borrowed_rules(text: str) -> str:
    """Return the rules of the envelope's grammar that another may use without defining them."""
    lines = (ROOT / "spec/envelope.abnf").read_text("utf-8").splitlines(keepends=True)
    wanted = set(_FROM_THE_ENVELOPE) - set(re.findall(r"(?m)^[\w-]+", text))
    return "".join(line for line in lines if line.partition(" ")[0] in wanted)


def _parse(rule: Rule, data: bytes) -> Node | None:
    try:
        return rule.parse_all(data.decode("latin-1"))
    except ParseError:
        return None


def _in_messages(message: Rule, vectors: list[Vector]) -> Iterator[str]:
    """The grammar, with the two rules that ABNF cannot state, has to accept just the intact."""
    for vector in (vector for vector in vectors if len(vector.data) <= _LARGEST):
        verdict = vector.expected["verdict"]
        if not (tree := _parse(message, vector.data)):
            if verdict == "intact":
                yield f"the grammar rejects {vector.id}, which is intact"
            continue
        body = "".join(_values(tree, "body")).encode("latin-1")
        lengths = {re.sub(r"\A0+(?=.)", "", digits) for digits in _values(tree, "length")}
        digests = {digest.lower() for digest in _values(tree, "digest")}
        is_proved = lengths == {str(len(body))} and digests == {sha256(body).hexdigest()}
        if (body if is_proved else None) != vector.body:
            yield f"the grammar reads {vector.id} otherwise than its verdict, {verdict}"


def _in_padding(message: Rule) -> Iterator[str]:
    """No vector tries each byte, and the one that tried this byte may just have been removed."""
    for byte in range(256):
        data = bytes([byte]) + sealed(b"")
        if bool(_parse(message, data)) != (verdict_of(data) == "intact"):
            yield f"the grammar and version 1 disagree on the byte 0x{byte:02x} as padding"


def _in_bodies(
    grammar: type[Rule], kind: str, version: int, vectors: list[Vector]
) -> Iterator[str]:
    """The grammar has to find the same header in each body as the runner, whose reading the vectors pin.

    The runner knows only version 1's header. Of another's, each intact vector has to have one.
    """
    rule, data_rule, header = _BODIES[kind]
    seen: dict[bytes, Node | None] = {}
    for vector in vectors:
        bodies = list(_bodies_in(vector))
        new = {body: _parse(grammar(rule), body) for body in bodies if body not in seen}
        seen |= new
        if version > 1:
            if (
                vector.expected.get("verdict") == "intact"
                and bodies
                and not any(map(seen.get, bodies))
            ):
                yield f"the grammar rejects every body in {vector.id}, which is intact"
            continue
        for body, tree in new.items():
            found = header.match(body)
            if bool(tree) != bool(found):
                yield f"the grammar {'accepts' if tree else 'rejects'} a body in {vector.id}, and must not"
            elif (
                tree
                and found
                and "".join(_values(tree, data_rule)) != body[found.end() :].decode("latin-1")
            ):
                yield f"the grammar ends a header in {vector.id} in another place"


def _bodies_in(vector: Vector) -> Iterator[bytes]:
    """Yield the body of each small intact envelope that a vector gives a reader."""
    content = json.loads(vector.data)
    inputs = content.get("parts") or content.get("messages") or [content.get("input", "")]
    for data in map(decode_bytes, inputs):
        for envelope in _stream_table.envelopes_in(data[: 4 * _LARGEST])[0]:
            if len(envelope) <= _LARGEST:
                yield body_of(envelope) or b""


def _values(node: Node, name: str) -> Iterator[str]:
    if node.name == name:
        yield node.value
    else:
        for child in node.children:
            yield from _values(child, name)
