"""What the import contracts cannot say about the shape of the reference."""

import ast
import re
from pathlib import Path

import tailseal

PACKAGE = Path(tailseal.__file__).parent


def literals(path):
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
