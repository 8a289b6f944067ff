"""vectors/acknowledged.json: each passage of the spec, in order, as an editor last acknowledged it.

    {"spec/envelope.md": {"ENV-PAD": {"digest": "9f2c...", "reason": "Plainer words."}, ...}}

`reason` is the one given for the latest change, if that needed one. A passage that was removed keeps
its entry, with no digest.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from enum import Enum

from tailseal._support.text import decode_saved, to_json
from tailseal_conformance._catalog import CannotScore
from tailseal_conformance._gate.passages import Passage, is_editorial

LEDGER = "vectors/acknowledged.json"

Entry = dict[str, str]
Digests = Mapping[str, str]  # Of one file's passages, by name, in their order.


class Difference(Enum):
    NEW = "is new"
    CHANGED = "changed"
    MOVED = "moved"
    GONE = "is gone"


def as_reason(text: str) -> str:
    """Text with no word in it, such as the "..." of a remedy, is no reason."""
    return text.strip() if any(map(str.isalpha, text)) else ""


def digests_of(passages: Mapping[str, Passage]) -> Digests:
    return {name: passage.digest for name, passage in passages.items()}


def differences(old: Digests, new: Digests) -> dict[str, Difference]:
    """Say how each passage differs. The result is empty only if the two are the same throughout."""
    out_of_place = moved(old, new)
    found = {}
    for name, digest in new.items():
        if name not in old:
            found[name] = Difference.NEW
        elif digest != old[name]:
            found[name] = Difference.CHANGED
        elif name in out_of_place:
            found[name] = Difference.MOVED
    return found | {name: Difference.GONE for name in old if name not in new}


def moved(old: Digests, new: Digests) -> set[str]:
    common = [name for name in new if name in old]
    return set(common).difference(_in_place(common, list(old)))


def _in_place(names: list[str], old_order: list[str]) -> Collection[str]:
    """Return the most of `names` that are still in their old order. The others are what moved."""
    old_place = {name: place for place, name in enumerate(old_order)}
    if names == sorted(names, key=old_place.__getitem__):
        return set(names)
    # For each name, the weight and the members of the best run in order that ends with it.
    runs: dict[str, tuple[int, list[str]]] = {}
    for name in names:
        earlier = (run for last, run in runs.items() if old_place[last] < old_place[name])
        weight, members = max(earlier, default=(0, []))
        # When a rule and a heading change places, it is the rule that moved.
        runs[name] = weight + (3 if is_editorial(name) else 2), [*members, name]
    return set(max(runs.values())[1])


class Ledger:
    def __init__(self, data: bytes | None) -> None:
        try:
            self._files: dict[str, dict[str, Entry]] = json.loads(
                "{}" if data is None else decode_saved(data, LEDGER)
            )
            entries = [entry for file in self._files.values() for entry in file.values()]
            is_sound = all(isinstance(text, str) for entry in entries for text in entry.values())
        except (ValueError, AttributeError, RecursionError):
            is_sound = False
        if not is_sound:
            raise CannotScore(
                f"{LEDGER} is damaged. After a merge, keep both sides' entries; "
                "or restore it with git, and acknowledge your changes again"
            )

    @property
    def files(self) -> Collection[str]:
        return self._files.keys()

    def digests(self, file: str) -> Digests:
        entries = self._files.get(file, {})
        return {name: entry["digest"] for name, entry in entries.items() if "digest" in entry}

    def reason(self, file: str, name: str) -> str:
        return as_reason(self._files.get(file, {}).get(name, {}).get("reason", ""))

    def record(self, file: str, reasons: Mapping[str, str], present: Digests) -> None:
        """For each passage in `reasons`, take its words and its place from `present`."""
        entries = self._files.get(file, {})
        order = [name for name in entries if name not in reasons]
        # Each goes back in just after the nearest passage before it that the ledger has.
        place = 0
        for name in present:
            if name in reasons:
                order.insert(place, name)
            if name in reasons or "digest" in entries.get(name, {}):
                place = order.index(name) + 1
        order += [name for name in reasons if name not in present]
        for name, reason in reasons.items():
            fields = {"digest": present.get(name), "reason": reason}
            entries[name] = {key: value for key, value in fields.items() if value}
        self._files[file] = {name: entries[name] for name in order if entries[name]}

    def to_bytes(self) -> bytes:
        """Each entry takes several lines, so that git can merge changes to two neighbours."""
        files = {file: entries for file, entries in sorted(self._files.items()) if entries}
        return to_json(files, indent=1).encode() + b"\n"
