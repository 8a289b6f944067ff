"""Writes new content into a JSON text, and keeps the spelling of all that has not changed.

Dumping it afresh would reflow the user's lists and respell their characters, so that even a change
which is undone would leave a diff. Instead, an object or a list that has changed is taken apart into
its members. Those that stay are copied, and a new one is laid out as its neighbour is:

    {"args": ["a", "b"]}   with "c" added   {"args": ["a", "b", "c"]}
"""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[ \t\r\n]*")
_COLON = re.compile(r"\s*:\s*")


class _Member(NamedTuple):
    space: str  # Before it.
    label: str  # In an object, its key and the colon.
    text: str  # Its value.


def with_content(text: str, content: dict[str, Any], line_end: str) -> str:
    """`text` is a JSON object."""
    step = re.search(r"\n([ \t]+)\S", text)
    editor, old = _Editor(step[1] if step else "  ", line_end), text.strip()
    return text.replace(old, editor.edited(old, content, line_end), 1)


class _Editor(NamedTuple):
    indent_step: str
    line_end: str

    def edited(self, text: str, new: object, space: str) -> str:
        """`space` is that before the member whose value `text` is."""
        old = json.loads(text)
        if json.dumps(old) == json.dumps(new):
            return text
        if not (old and new and isinstance(new, (dict, list)) and isinstance(old, type(new))):
            return self._fresh(new, space)
        members, ending = _taken_apart(text)
        # A list's members are known by their values, so they are only ever kept, added or dropped.
        names = [name for name, _, _ in _members_of(old)]
        known = dict(zip(names, members, strict=True))
        usual = members[-1].space if len(members) > 1 else members[0].space or " "
        pieces: list[str] = []
        for name, label, value in _members_of(new):
            member = known.get(name) or _Member(usual, label, self._fresh(value, usual))
            space = usual if member is members[0] else member.space
            if not pieces:
                space = members[0].space
            pieces.append(space + member.label + self.edited(member.text, value, space))
        return text[0] + ",".join(pieces) + ending

    def _fresh(self, value: object, space: str) -> str:
        if "\n" not in space:
            return json.dumps(value, ensure_ascii=False)
        text = json.dumps(value, indent=self.indent_step, ensure_ascii=False)
        return text.replace("\n", self.line_end + space.rpartition("\n")[2])


def _members_of(content: dict[str, Any] | list[Any]) -> list[tuple[str, str, object]]:
    """Return each one's name, label and value."""
    if isinstance(content, list):
        return [(json.dumps(value), "", value) for value in content]
    return [(key, f"{json.dumps(key)}: ", value) for key, value in content.items()]


def _taken_apart(text: str) -> tuple[list[_Member], str]:
    """Return the members of an object or a list that has some, and the text after the last."""
    members, comma = [], 0  # The opening bracket stands where a comma would.
    while True:
        start = value_start = _after(_SPACE, text, comma + 1)
        if text[0] == "{":
            value_start = _after(_COLON, text, _DECODER.raw_decode(text, start)[1])
        end = _DECODER.raw_decode(text, value_start)[1]
        members.append(
            _Member(text[comma + 1 : start], text[start:value_start], text[value_start:end])
        )
        comma = _after(_SPACE, text, end)
        if text[comma] != ",":
            return members, text[end:]


def _after(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position
