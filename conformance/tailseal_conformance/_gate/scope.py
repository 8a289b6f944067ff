"""Which suites a change can affect, so that the gate's slow stages can leave out the others."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from tailseal_conformance._suites import SUITES

_RUNNER = "conformance/tailseal_conformance/"
_PROFILES = ("mailbox", "handoff")


@dataclass(frozen=True)
class Scope:
    """The suites whose vectors are generated again, whose grammar is run, and that the reference is scored on."""

    recipes: list[str]
    grammars: list[str]
    reference: list[str]


def scope_of(changed: Collection[str]) -> Scope:
    """Return the scope for these changed files. With none, there is no change to go by, so it is everything."""

    def touches(*prefixes: str) -> bool:
        return not changed or any(file.startswith(prefixes) for file in changed)

    def is_in_reference(kind: str) -> bool:
        # A profile's package is imported only by that profile's commands.
        others = tuple(f"reference/tailseal/{one}/" for one in _PROFILES if one != kind)
        return any(
            f.startswith("reference/tailseal/") and not f.startswith(others) for f in changed
        )

    # A recipe has no effect but on its suite's vectors, which the first stage compares with it.
    is_runner = any(
        f.startswith(_RUNNER) and not f.startswith(f"{_RUNNER}_recipes/") for f in changed
    )
    is_runner = is_runner or touches("pyproject.toml")
    own = {name: is_runner or touches(f"spec/{name}.", f"vectors/{name}/") for name in SUITES}
    return Scope(
        [name for name in SUITES if own[name] or touches(_RUNNER, "spec/schema/manifest.json")],
        [name for name in SUITES if own[name] or touches("spec/envelope.abnf")],
        [name for name, suite in SUITES.items() if own[name] or is_in_reference(suite.kind)],
    )
