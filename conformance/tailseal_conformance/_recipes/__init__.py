"""Recipes: build a good input, break one thing, state the outcome.

A recipe states its own expected result, and never asks the reference for it.
"""

from __future__ import annotations

from hashlib import sha256
from importlib import import_module

from tailseal._support.text import to_json
from tailseal.envelope import TailsealError
from tailseal_conformance._recipes.book import Book, Draft

_MODULES = {
    "envelope": (
        "envelope_intact",
        "envelope_cut",
        "envelope_altered",
        "envelope_comparisons",
        "envelope_parsers",
        "envelope_foreign",
        "envelope_buffers",
    ),
    "parts": ("parts",),
    "stream": ("stream_whole", "stream_faults", "stream_messages", "stream_writing"),
    "mailbox": ("mailbox_reading", "mailbox_protocol"),
    "handoff": (
        "handoff_common",
        "handoff_vendors",
        "handoff_speech",
        "handoff_replays",
        "handoff_opencode",
    ),
}


def generate(suite: str) -> dict[str, bytes]:
    """Return the files of a suite's folder by name, the manifest among them."""
    book = Book()
    for module in _MODULES[suite]:
        import_module(f"{__name__}.{module}").write(book)
    files: dict[str, bytes] = {}
    for draft in book.drafts:
        if draft.file in files:
            raise TailsealError(f"two recipes of the {suite} suite are both named {draft.id}")
        files[draft.file] = draft.data
    entries = [_entry(draft) for draft in sorted(book.drafts, key=lambda draft: draft.id)]
    manifest = {"version": 1, "suite": suite, "vectors": entries}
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
    }
