import json
import sys

import pytest

from support import ROOT, conformance
from tailseal_conformance import score
from tailseal_conformance._runner import choose
from tailseal_conformance._wrong import WRONG
from tailseal_conformance._wrong.hints import symptoms
from tailseal_conformance._wrong.plain import Plain

pytestmark = pytest.mark.slow

CASES = {batch.role: batch.cases for batch in choose("envelope", "all")}
# The reference's file with one fault put in, so that it shares no code with the wrong readers.
PATCHED = """
import io, sys
sys.path.insert(0, sys.argv[1])
import envelope
data = sys.stdin.buffer.read()
{}
sys.exit(envelope.verify(data).verdict.exit_code)
"""


def test_there_are_enough_and_the_one_they_vary_is_right():
    assert len(WRONG) >= 30
    assert [symptoms(Plain(), role, cases) for role, cases in CASES.items()] == [set()] * 3


@pytest.mark.parametrize("name", WRONG)
def test_the_suite_fails_it(name):
    for role in WRONG[name].roles:
        caught = sorted(case for case, *_ in symptoms(WRONG[name], role, CASES[role]))
        assert caught, f"no vector catches {name} as {role}"
    command = [sys.executable, "-m", "tailseal_conformance._wrong", name, role]
    (run,) = score(command, role=role, only=caught[:1])["runs"]
    assert (run["passed"], run["results"][0]["failure"]["stderr"]) == (False, "")


@pytest.mark.parametrize(
    "fault, hint",
    [
        (
            "data = io.TextIOWrapper(io.BytesIO(data), 'latin-1').read().encode('latin-1')",
            "convert line ends; open the input in binary mode",
        ),
        (
            "envelope.UTF16_TRACE = envelope.TRACE",
            "miss the trace in UTF-16; search for the 17-byte form too",
        ),
        ("data = data if len(data) % 7 else b'x'", None),
    ],
)
def test_a_known_fault_is_named_first_and_an_unknown_one_is_not(fault, hint):
    reader = [sys.executable, "-S", "-c", PATCHED.format(fault), ROOT / "reference/tailseal"]
    done = conformance("run", "--json", "--", *reader)
    hints = [f"your reader seems to {hint}."] if hint else []
    assert (done.returncode, json.loads(done.stdout)["runs"][0]["hints"]) == (1, hints)
    assert done.stderr.startswith(b"Likely cause" if hint else b"FAIL")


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
