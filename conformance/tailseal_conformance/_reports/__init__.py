"""Renderings of the runner's report. An implementation's output stays text in each."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tailseal_conformance._runner import FAILING, Report

UNEXPECTED_PASS = "It passes, but is listed as an expected failure: remove it from the list."


def failures(run: Report) -> list[Report]:
    return [result for result in run["results"] if result["status"] in FAILING]


def tally(results: Iterable[Report]) -> str:
    statuses = [result["status"] for result in results]
    return f"{statuses.count('passed')}/{len(statuses)}"


def by_family(run: Report) -> dict[str, list[Report]]:
    families: dict[str, list[Report]] = {}
    for result in run["results"]:
        families.setdefault(result["family"], []).append(result)
    return families


def details(run: Report, result: Report) -> list[tuple[str, str]]:
    """The labelled lines that explain one failure."""
    lines = [("purpose", result["purpose"])]
    if "failure" not in result:
        return [*lines, ("note", UNEXPECTED_PASS)]
    wording: dict[str, Any] = run["requirements"]
    lines += [("rule", f"[{rule}] {wording.get(rule, '')}") for rule in result["requirements"]]
    return lines + [(label, text) for label, text in result["failure"].items() if text]
