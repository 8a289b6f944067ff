"""JUnit XML, for a CI system."""

from __future__ import annotations

from xml.etree import ElementTree

from tailseal._support.text import escape
from tailseal_conformance._reports import UNEXPECTED_PASS, details, failures
from tailseal_conformance._runner import FAILING, Report


def render(report: Report) -> str:
    root = ElementTree.Element("testsuites")
    for run in report["runs"]:
        name = f"{run['suite']}.{run['role']}"
        counts = {
            "tests": len(run["results"]),
            "failures": len(failures(run)),
            "skipped": run["counts"]["expected-failure"],
        }
        suite = ElementTree.SubElement(
            root, "testsuite", {key: str(n) for key, n in counts.items()}
        )
        suite.set("name", f"{run['implementation']}: {name}")
        for result in run["results"]:
            case = ElementTree.SubElement(suite, "testcase", classname=name, name=result["id"])
            if result["status"] == "expected-failure":
                ElementTree.SubElement(case, "skipped", message="expected failure")
            elif result["status"] in FAILING:
                failure = result.get("failure")
                message = (
                    "got {got}; wanted {wanted}".format(**failure) if failure else UNEXPECTED_PASS
                )
                text = "\n".join(f"{label}: {line}" for label, line in details(run, result))
                ElementTree.SubElement(case, "failure", message=message).text = text
    ElementTree.indent(root)
    return escape(ElementTree.tostring(root, "unicode"), multiline=True) + "\n"
