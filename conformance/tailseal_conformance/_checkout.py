"""The checkout that a command is run in, which need not be the installed code."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

from tailseal_conformance._catalog import ROOT, CannotScore

_PACKAGE = "conformance/tailseal_conformance"


def nearest_checkout() -> Path | None:
    marks = ("spec/envelope.md", f"{_PACKAGE}/__init__.py")
    folders = [Path.cwd(), *Path.cwd().parents]
    return next((f for f in folders if all((f / mark).is_file() for mark in marks)), None)


def find_checkout() -> Path:
    if root := nearest_checkout():
        return root
    raise CannotScore(
        "run this inside a checkout of Tailseal: no spec/envelope.md is here or above"
    )


def rerun_with_its_code(root: Path) -> int | None:
    """Run this same command on the checkout's recipes and reference, unless it already is."""
    if root.resolve() == ROOT:
        return None
    paths = os.pathsep.join(str(root / name) for name in ("conformance", "reference"))
    if os.environ.get("PYTHONPATH") == paths:
        raise CannotScore(f"Python does not import tailseal_conformance from {root}")
    # With -m, a file in the user's folder could stand in for a module.
    command = [sys.executable, str(root / _PACKAGE / "__main__.py"), *sys.argv[1:]]
    env = {**os.environ, "PYTHONPATH": paths}
    if sys.platform != "win32":  # Becoming that command leaves no child for a signal to miss.
        os.execve(sys.executable, command, env)
    return subprocess.run(command, env=env).returncode
