"""The role handoff: a transcript before, the transcript after, and the delta between them."""

from tailseal_conformance._suites.scenario import Scenario

trial_of = Scenario.trial_of
judge = Scenario.judge
