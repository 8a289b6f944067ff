"""Recipes: build a good input, break one thing, state the outcome.

A recipe states its own expected result, and never asks the reference for it.
"""

from __future__ import annotations

from hashlib import sha256
from importlib import import_module

from tailseal._support.text import to_json
from tailseal.envelope import TailsealError
from tailseal_conformance._cases import Case
from tailseal_conformance._recipes.book import Book, Draft
from tailseal_conformance._suites import SUITES


def generate(name: str) -> dict[str, bytes]:
    """Return the files of a suite's folder by name, the manifest among them."""
    suite = SUITES[name]
    book = Book(suite.version)
    for module in suite.recipes.split():
        import_module(f"{__name__}.{module}").write(book)
    files: dict[str, bytes] = {}
    for draft in book.drafts:
        if draft.file in files:
            raise TailsealError(f"two recipes of the {name} suite are both named {draft.id}")
        files[draft.file] = draft.data
    entries = [_entry(draft) for draft in sorted(book.drafts, key=lambda draft: draft.id)]
    manifest = {"version": 1, "suite": name, "vectors": entries}
    if built := [_built(case, role) for role in suite.roles for case in suite.built_cases(role)]:
        manifest["built"] = built
    return {**files, "manifest.json": to_json(manifest, indent=1).encode() + b"\n"}


def _entry(draft: Draft) -> dict[str, object]:
    return {
        "id": draft.id,
        "family": draft.family,
        "purpose": draft.purpose,
        "requirements": draft.requirements,
        "roles": draft.roles,
        "file": draft.file,
        "sha256": sha256(draft.data).hexdigest(),
        "expected": draft.expected,
        **({"other_version": draft.other_version} if draft.other_version else {}),
    }


def _built(case: Case, role: str) -> dict[str, object]:
    control = case.control and case.control.trial().digest
    facts = [case.trial().digest, control, case.may_fail, case.patience]
    return {
        "id": f"{role}/{case.id}",
        "purpose": case.purpose,
        "requirements": case.requirements,
        "sha256": sha256(to_json(facts).encode()).hexdigest(),
        "expected": {"exit_code": case.exit_code},
    }
