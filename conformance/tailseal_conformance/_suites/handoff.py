"""The role handoff: a transcript before, the transcript after, and the delta between them."""

from tailseal_conformance._suites import scenario_cases
from tailseal_conformance._suites.scenario import Scenario

cases = scenario_cases
check = Scenario.check
