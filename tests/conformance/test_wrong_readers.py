import sys

import pytest

from support import ROOT
from tailseal_conformance import score
from tailseal_conformance._selection import Selection, choose
from tailseal_conformance._wrong import WRONG
from tailseal_conformance._wrong.hints import failed_by
from tailseal_conformance._wrong.plain import Plain

pytestmark = pytest.mark.slow

CASES = {batch.role: batch.cases for batch in choose(Selection(role="all"))}
# The reference's file with one fault put in, so that it shares no code with the wrong readers.
PATCHED = """
import io, sys
sys.path.insert(0, sys.argv[1])
import envelope
data = sys.stdin.buffer.read()
{}
sys.exit(envelope.verify(data).verdict.exit_code)
"""


def test_the_one_they_vary_is_right():
    assert [failed_by(Plain(), role, cases) for role, cases in CASES.items()] == [[]] * 3


@pytest.mark.parametrize("name", WRONG)
def test_the_suite_fails_it(name):
    for role in WRONG[name].roles:
        caught = [case.id for case in failed_by(WRONG[name], role, CASES[role])]
        assert caught, f"no vector catches {name} as {role}"
    command = [sys.executable, "-m", "tailseal_conformance._wrong", name, role]
    (scored,) = score(command, role=role, only=caught[:1])["runs"]
    assert (scored["passed"], scored["results"][0]["failure"]["stderr"]) == (False, "")


def test_deep_catches_a_reader_that_takes_one_read_for_all():
    reader = [
        sys.executable,
        "-S",
        "-c",
        PATCHED.format("").replace("read()", "read1()"),
        str(ROOT / "reference/tailseal"),
    ]
    assert score(reader, only=["intact-bom-and-pad"])["passed"]
    assert not score(reader, only=["deep-slow-intact-*"], deep=True)["passed"]
