"""What the import contracts cannot say about the shape of the reference."""

import ast
import functools
import re
from pathlib import Path

import pytest

import tailseal
from tailseal.agents import VENDORS, VENDORS_WITH_HOOKS, vendor_named

PACKAGE = Path(tailseal.__file__).parent


@functools.cache
def literals(path):
    return list(_literals(path))


def _literals(path):
    """Yield each string in a module's code. Docstrings and comments may spell anything."""
    tree = ast.parse(path.read_text("utf-8"))
    docstrings = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and id(node) not in docstrings:
            if isinstance(node.value, bytes):
                yield node.value.decode("latin-1")
            elif isinstance(node.value, str):
                yield node.value


def modules_that_spell(pattern):
    return {
        path.relative_to(PACKAGE).as_posix()
        for path in PACKAGE.rglob("*.py")
        if any(re.search(pattern, text) for text in literals(path))
    }


def test_only_the_envelope_spells_its_two_lines():
    assert modules_that_spell(r"TAILSEAL(?![-_])|BEGIN|\bEND bytes") == {"envelope.py"}


def test_only_the_file_store_spells_the_pools_layout():
    names = (
        r"\.agentchute(?!-)|\.claimed|malformed|\.lock|serve\.claim|send\.floor|owed\.json|\.latch"
    )
    spelling = modules_that_spell(names) - {
        "agents/codex/__init__.py"
    }  # That is a lock of Codex's.
    assert {Path(module).parent.as_posix() for module in spelling} == {"mailbox/_stores/files"}


@pytest.mark.parametrize("vendor", VENDORS)
def test_no_rule_names_a_vendor(vendor):
    spelling = modules_that_spell(rf"(?i)\b{vendor}\b") - {"agents/__init__.py"}
    # A command's help gives examples, and a diagnosis says whose tool leaves which notice.
    allowed = "cli/", "damage/", f"agents/{vendor}/"
    assert {module for module in spelling if not module.startswith(allowed)} <= {
        f"agents/{vendor}.py",
        *(["agents/antigravity.py"] if vendor == "gemini" else []),  # It shares that folder.
    }
    hooks = vendor_named(vendor).hooks
    assert (vendor in VENDORS_WITH_HOOKS) == bool(hooks and not hooks.shim_file)


def test_the_library_never_prints():
    """It cannot import `_command` either. `envelope.py` can also be run alone, as a script."""
    printing = re.compile(r"\bprint\(|sys\.std(?:out|err)")
    assert {
        path.relative_to(PACKAGE).parts[0]
        for path in PACKAGE.rglob("*.py")
        if printing.search(path.read_text("utf-8"))
    } == {"_command", "envelope.py"}
