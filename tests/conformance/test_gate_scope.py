"""The gate's quick parts, which need no clone: what a change can affect, and the stream's grammar."""

import pytest

from support import ROOT
from tailseal_conformance import load_vectors
from tailseal_conformance._gate import grammar
from tailseal_conformance._gate.scope import scope_of
from tailseal_conformance._spec import Fence, Spec

FORMATS = ["envelope", "parts", "stream"]
ALL = [*FORMATS, "mailbox", "handoff"]


@pytest.mark.parametrize(
    "changed, scored",
    [
        ([], ALL),
        (["README.md"], []),
        (["spec/parts.md", "vectors/acknowledged.json"], ["parts"]),
        (["vectors/stream/manifest.json"], ["stream"]),
        (["reference/tailseal/envelope.py"], ALL),
        (["reference/tailseal/mailbox/_message.py"], ["mailbox"]),
        (["conformance/tailseal_conformance/_process.py"], ALL),
    ],
)
def test_the_suites_that_a_change_can_affect(changed, scored):
    assert scope_of(changed).reference == scored


@pytest.mark.parametrize(
    "old, new, words",
    [
        ("16lowhex", "32lowhex", "rejects a body"),
        ("%x61-66", "%x61-66 / %x41-46", "accepts a body in altered-header-id-upper-case"),
        ("header LF LF data", "header LF data", "a body in"),
        ("ordinal    = %x31-39 0*14DIGIT\n", "", "lacks a rule"),
    ],
)
def test_the_streams_grammar_is_run_on_its_vectors(old, new, words):
    spec = Spec(ROOT / "spec/stream.md")
    assert any(old in fence.content for fence in spec.fences)
    spec.fences = [Fence(one.info, one.content.replace(old, new), one.line) for one in spec.fences]
    vectors = [one for one in load_vectors("stream") if "header-" in one.id or "example" in one.id]
    assert any(words in problem.fault for problem in grammar.problems(spec, vectors))
