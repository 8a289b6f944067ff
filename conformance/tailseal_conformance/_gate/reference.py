"""The reference agrees with every vector."""

from __future__ import annotations

from collections.abc import Iterator

from tailseal_conformance._gate import Problem
from tailseal_conformance._runner import Runner
from tailseal_conformance._selection import Selection

_SHOWN = 5


def problems(suite: str) -> Iterator[Problem]:
    for run in Runner().run(Selection(suite, "all", reads_every_suite=True))["runs"]:
        failed = [result for result in run["results"] if "failure" in result]
        for result in failed[:_SHOWN]:
            fault = "the reference disagrees with {role}/{id}: got {got}; wanted {wanted}".format(
                role=run["role"], id=result["id"], **result["failure"]
            )
            remedy = (
                "correct reference/ or the recipe; "
                f"`conformance/run --suite {run['suite']}` shows all {len(failed)}"
            )
            yield Problem(f"vectors/{run['suite']}", fault, remedy)
