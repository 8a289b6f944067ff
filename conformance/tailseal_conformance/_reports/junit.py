"""JUnit XML, for a CI system."""

from __future__ import annotations

from xml.etree import ElementTree

from tailseal._support.text import escape, to_json
from tailseal_conformance._causes import NOT_RUN, Report
from tailseal_conformance._reports import UNEXPECTED_PASS, failures, not_run, with_distinct_names
from tailseal_conformance._reports.groups import Failure, Group, groups_of

_PROPERTIES = ("suite_version", "suite_digest", "selection", "total", "partial")


def render(report: Report) -> str:
    report = with_distinct_names(report)
    failed = {
        (failure.run_number, failure.result["id"]): (group, failure)
        for group in groups_of(report)
        for failure in group.failures
    }
    root = ElementTree.Element("testsuites")
    for number, run in enumerate(report["runs"]):
        name = f"{run['suite']}.{run['role']}"
        suite = _add_suite(root, run, name)
        for result in run["results"]:
            case = ElementTree.SubElement(suite, "testcase", classname=name, name=result["id"])
            if result["status"] == "expected-failure":
                ElementTree.SubElement(case, "skipped", message="expected failure")
            elif result["status"] == NOT_RUN:
                ElementTree.SubElement(case, "skipped", message=result.get("reason", "not run"))
            elif (number, result["id"]) in failed:
                _add_failure(case, *failed[number, result["id"]])
    ElementTree.indent(root)
    return escape(ElementTree.tostring(root, "unicode"), multiline=True) + "\n"


def _add_suite(root: ElementTree.Element, run: Report, name: str) -> ElementTree.Element:
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        tests=str(len(run["results"])),
        failures=str(len(failures(run))),
        skipped=str(run["counts"]["expected-failure"] + len(not_run(run))),
        name=f"{run['implementation']}: {name}{' (partial)' if run.get('partial') else ''}",
    )
    properties = ElementTree.SubElement(suite, "properties")
    for key in (key for key in _PROPERTIES if key in run):
        value = run[key] if isinstance(run[key], str) else to_json(run[key])
        ElementTree.SubElement(properties, "property", name=key, value=value)
    return suite


def _add_failure(case: ElementTree.Element, group: Group, failure: Failure) -> None:
    shown = failure.result.get("failure")
    message = "got {got}; wanted {wanted}".format(**shown) if shown else UNEXPECTED_PASS
    lines = [("cause", group.summary), *failure.details()]
    text = "\n".join(f"{label}: {line}" for label, line in lines)
    ElementTree.SubElement(case, "failure", message=message).text = text
