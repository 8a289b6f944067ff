"""Runs the reference with one piece of its source replaced. No file is changed."""

import sys
from importlib.machinery import PathFinder, SourceFileLoader
from typing import NamedTuple


class Patch(NamedTuple):
    """One mistake: in the reference's `module`, the text `right` becomes `wrong`."""

    description: str
    caught_by: str
    module: str
    right: str
    wrong: str


class _PatchingLoader(SourceFileLoader):
    def __init__(self, name, path, patch):
        super().__init__(name, path)
        self.patch = patch

    def get_code(self, name):
        """This passes by the bytecode cache, so a mistake is never stored as the reference's."""
        source, right = self.get_source(name), self.patch.right
        matches = source.count(right)
        assert matches == 1, f"{name} has {matches} matches of {right!r}; update the patch"
        return compile(source.replace(right, self.patch.wrong), self.path, "exec")


class _PatchingFinder:
    def __init__(self, patch):
        self.patch = patch

    def find_spec(self, name, path, target=None):
        if name != f"tailseal.{self.patch.module}":
            return None
        spec = PathFinder.find_spec(name, path)
        spec.loader = _PatchingLoader(name, spec.origin, self.patch)
        return spec


def run_reference(patch, arguments):
    if patch:
        sys.meta_path.insert(0, _PatchingFinder(patch))
    from tailseal.cli import main  # Only now, so that the patch is in place for every import.

    return main(arguments)
