"""What the gate found, for a terminal and for a pull request."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator

from tailseal._support.text import count, escape
from tailseal_conformance._gate import wording
from tailseal_conformance._gate.changes import Change
from tailseal_conformance._gate.check import Findings
from tailseal_conformance._gate.ledger import Difference
from tailseal_conformance._gate.passages import is_editorial
from tailseal_conformance._gate.vectors import VectorChange
from tailseal_conformance._gate.wording import Urgency
from tailseal_conformance._reports.markup import fenced, literal

_PROBLEMS_SHOWN = 30
_VECTORS_NAMED = 12
_CALL_OUT = "LOOK"


def as_text(found: Findings, *, verbose: bool) -> str:
    paragraphs = [
        "\n".join(rows) for one in found.coverage if (rows := list(one.rows(verbose=verbose)))
    ]
    if found.changes is not None:
        paragraphs.append(_headline(found))
        for change in _called_out_first(found.changes):
            lines = (_labelled(*line) for line in _details(change, verbose))
            paragraphs.append("\n".join([escape(_title(change)), *lines]))
        if lines_on_vectors := [_labelled(*line) for line in _vector_lines(found, verbose)]:
            paragraphs.append("\n".join(["vectors/", *lines_on_vectors]))
    shown = found.problems if verbose else found.problems[:_PROBLEMS_SHOWN]
    more = "; see them all with --verbose" if len(shown) < len(found.problems) else ""
    paragraphs += _unaffected(found)
    return "\n\n".join([*paragraphs, *map(str, shown), f"gate: {_result(found)}{more}"])


def as_markdown(found: Findings) -> str:
    paragraphs = [f"## Tailseal gate: {_result(found)}"]
    if found.problems:
        paragraphs.append(fenced("\n\n".join(map(str, found.problems[:_PROBLEMS_SHOWN]))))
    if found.changes is not None:
        paragraphs.append(literal(_headline(found)))
    for change in _called_out_first(found.changes or []):
        paragraphs.append(f"### {literal(_title(change))}")
        for label, text in _details(change, verbose=True):
            if label in ("was", "now"):
                sign = "-" if label == "was" else "+"
                lines = textwrap.wrap(text, 100, break_on_hyphens=False, expand_tabs=False)
                paragraphs.append(fenced("\n".join(f"{sign} {line}" for line in lines), "diff"))
            else:
                paragraphs.append(f"**{label.capitalize()}:** {literal(text)}")
    if found.vectors or found.citations:
        lines_on_vectors = _vector_lines(found, verbose=True)
        paragraphs.append("### Vectors")
        paragraphs += [
            f"**{word.capitalize()}:** {literal(text)}" for word, text in lines_on_vectors
        ]
    return "\n\n".join([*paragraphs, *map(literal, _unaffected(found))]) + "\n"


def _unaffected(found: Findings) -> list[str]:
    names = ", ".join(found.unaffected)
    text = f"The reference was not scored on {names}: no change since {found.base} can affect that."
    return [f"{text} --all scores it."] if names else []


def _result(found: Findings) -> str:
    return f"failed, with {count(len(found.problems), 'problem')}" if found.problems else "passed"


def _headline(found: Findings) -> str:
    changes = found.changes or []
    if not changes and not found.vectors:
        but = ", but for what they cite" if found.citations else ""
        return f"Since {found.base}, the spec and the vectors are unchanged{but}."
    editorial = sum(is_editorial(change.name) for change in changes)
    return (
        f"Changed since {found.base}: {count(len(changes) - editorial, 'requirement')}, "
        f"{count(editorial, 'editorial passage')} and {count(len(found.vectors), 'vector')}."
    )


def _called_out_first(changes: list[Change]) -> list[Change]:
    return sorted(
        changes, key=lambda change: min(_call_outs(change), default=(Urgency.NONE, ""))[0]
    )


def _call_outs(change: Change) -> list[tuple[Urgency, str]]:
    is_rule, is_grammar = not is_editorial(change.name), change.name.endswith(".abnf")
    found = list(wording.call_outs(change.old, change.new, is_grammar=is_grammar))
    if is_rule and not change.vectors:
        found.append((Urgency.NO_VECTOR, "no vector accompanies this change to a requirement"))
    return found


def _title(change: Change) -> str:
    return f"{change.name} {change.difference.value} ({change.place})"


def _details(change: Change, verbose: bool) -> Iterator[tuple[str, str]]:
    yield from ((_CALL_OUT, text) for _, text in _call_outs(change))
    if change.move:
        yield "moved", change.move
    if change.difference is Difference.MOVED:
        yield "note", "its words are the same"
    elif change.old and wording.has_same_words(change.old, change.new):
        yield "note", "its words are the same, and their layout or the spaces in code are not"
    else:
        if edits := wording.small_edits(change.old, change.new):
            yield "edits", edits
        for was, now in wording.excerpts(change.old, change.new):
            yield from ((label, text) for label, text in (("was", was), ("now", now)) if text)
    yield "reason", change.reason or "none is recorded"
    if not is_editorial(change.name):
        yield "vectors", _named(change.vectors, verbose) or "none was added or changed"


def _vector_lines(found: Findings, verbose: bool) -> Iterator[tuple[str, str]]:
    vectors = found.vectors
    yield from (("cited", text) for text in found.citations)
    if added := [vector for vector in vectors if not vector.change]:
        yield "added", _named(added, verbose)
    for vector in vectors:
        if vector.change:
            erratum = f"erratum: {vector.erratum}" if vector.erratum else "it has no erratum"
            yield "changed", f"{vector.suite}/{vector.id}: {vector.change}; {erratum}"


def _named(vectors: list[VectorChange], verbose: bool) -> str:
    shown = vectors if verbose else vectors[:_VECTORS_NAMED]
    names = ", ".join(f"{one.id} (changed)" if one.change else one.id for one in shown)
    return names + (f", and {len(vectors) - len(shown)} more" if shown != vectors else "")


def _labelled(label: str, text: str) -> str:
    lines = textwrap.wrap(escape(text), 89, break_on_hyphens=False)
    return f"  {label:<9}" + f"\n{'':11}".join(lines)
