"""The runner, on Windows, scores the reference and the release's verifier."""

import json
import os
import shlex
import sys
from pathlib import Path

import pytest

from support import TAILSEAL, conformance, ok, run
from tailseal import parts

# Wine searches a whole folder to create a file in it, so thousands of files take it minutes.
TOO_SLOW = ["--skip", "many-*"] * ("WINEPREFIX" in os.environ)


def passes(*options):
    """Return how many cases passed. The runner fails if any case does."""
    report = json.loads(ok(conformance("run", "--json", "--timeout", 60, *options)))
    return sum(one["counts"]["passed"] for one in report["runs"])


@pytest.mark.parametrize("suite, at_least", [("stream", 850), ("envelope", 1350), ("parts", 270)])
def test_the_reference(suite, at_least):
    adapter = shlex.join([sys.executable, str(Path(__file__).with_name("adapter.py"))])
    options = (
        "--suite",
        suite,
        "--role",
        "all",
        "--adapter",
        adapter,
        *TOO_SLOW * (suite != "envelope"),
    )
    assert passes(*options, "--", *TAILSEAL, "{role}") >= at_least


def test_the_reference_with_a_process_for_each_case():
    assert passes("--only", "crlf-*", "--role", "open", "--", *TAILSEAL, "open") > 10


@pytest.mark.skipif(
    "RELEASE" not in os.environ, reason="RELEASE names no folder that .ci/release has built"
)
def test_the_releases_verifier_and_its_one_file():
    verifier = Path(os.environ["RELEASE"], "tailseal-verify-windows-amd64.exe")
    assert passes("--", verifier) > 600
    for number, part in enumerate(parts.split(b"word " * 500, 900)):
        Path(f"{number}.part").write_bytes(part)
    for command in (
        [verifier],
        [sys.executable, "-I", verifier.with_name("tailseal.pyz"), "verify"],
    ):
        assert [run([*command, name]).returncode for name in ("*.part", "1.part")] == [0, 20]
