import json
import sys

import pytest

from conformance.test_wrong_profiles import FAULTS, failures, role_of
from support import ROOT
from tailseal_conformance import score
from tailseal_conformance._selection import Selection, choose
from tailseal_conformance._wrong import WRONG, faults_of, with_faults
from tailseal_conformance._wrong.hints import failed_by

pytestmark = pytest.mark.slow

BATCHES = {b.role: b for b in choose(Selection("all", "all")) if faults_of(b.role)}
BROKEN_IN = [
    (record.parent.name, rule, entry["broken_in"])
    for record in sorted(ROOT.glob("vectors/*/requirements.json"))
    for rule, entry in json.loads(record.read_bytes()).items()
    if "broken_in" in entry
]


@pytest.mark.parametrize("role", BATCHES)
def test_the_one_they_vary_is_right(role):
    assert list(failed_by(with_faults([], role), role, BATCHES[role].cases)) == []


@pytest.mark.parametrize("name", WRONG)
def test_the_suite_fails_it(name):
    for role in WRONG[name].roles:
        vectors = [case for case in BATCHES[role].cases if case.is_vector]
        plain = (case for case in vectors if not case.trial().conditions)
        caught = next(failed_by(WRONG[name], role, plain), None)
        assert caught, f"no vector catches {name} as {role}"
    command = [sys.executable, "-m", "tailseal_conformance._wrong", name, "{role}"]
    (scored,) = score(command, suite=BATCHES[role].suite.name, role=role, only=[caught.id])["runs"]
    assert (scored["passed"], scored["results"][0]["failure"]["stderr"]) == (False, "")


@pytest.mark.parametrize("suite, rule, vector", BROKEN_IN)
def test_a_vector_that_is_named_as_a_rules_failing_side_fails_some_wrong_implementation(
    suite, rule, vector
):
    for name, fault in FAULTS.get(suite, {}).items():
        if fault.caught_by == vector:
            timeout = 2 if "prompt" in vector else 60
            assert vector in failures(suite, role_of(suite, fault), name, [vector], timeout)
            return
    assert any(
        next(failed_by(WRONG[name], role, [case]), None)
        for role, batch in BATCHES.items()
        for case in batch.cases
        if (batch.suite.name, case.id) == (suite, vector)
        for name in faults_of(role)
    )
