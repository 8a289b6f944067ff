"""Writes new content into a JSON text, and keeps the spelling of all that has not changed, comments too.

Dumping it afresh would reflow the user's lists and respell their characters, so that even a change
which is undone would leave a diff. Instead, an object or a list that has changed is taken apart into
its members. Those that stay are copied, and a new one is laid out as its neighbour is:

    {"args": ["a", "b"]}   with "c" added   {"args": ["a", "b", "c"]}

A *place* names a value by its keys, as a JSON list. A *blank* is an object or a list with no member.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

_DECODER = json.JSONDecoder()
_STRING = r'"(?:\\.|[^"\\])*"?'
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[}}\]])", re.DOTALL)
_SPACE = re.compile(r"[ \t\r\n]*")
_COLON = re.compile(r"\s*:\s*")
Keys = tuple[str, ...]


def plain(text: str, *, trailing_commas: bool = True) -> str:
    """Return the text with spaces in place of its comments, and of any comma before a closing bracket."""
    for pattern in (_STRING_OR_COMMENT, *[_STRING_OR_LAST_COMMA] * trailing_commas):
        text = pattern.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)
    return text


def with_content(
    text: str, content: dict[str, Any], line_end: str, blanks: Mapping[str, str] = {}
) -> str:
    """Return the JSON object `text`, changed as little as possible to hold `content`.

    `blanks` says how to spell a value that is left with no member, by its place.
    """
    bare = plain(text)
    step = re.search(r"\n([ \t]+)[^\s]", bare)
    start, stop = bare.index("{"), bare.rindex("}") + 1
    editor = _Editor(step[1] if step and len(step[1]) < 9 else "  ", line_end, blanks)
    return text[:start] + editor.edited(text[start:stop], content, line_end, ()) + text[stop:]


def blanks_in(text: str, keys: Keys = ()) -> dict[str, str]:
    """Return the spelling of each blank that only objects lead to, by its place. Comments are left out."""
    bare = plain(text)
    start, stop = len(bare) - len(bare.lstrip()), len(bare.rstrip())
    text, value = text[start:stop], json.loads(bare)
    if value in ({}, []):
        return {json.dumps(keys): text[0] + _space_of(text[1:-1]) + text[-1]}
    if not isinstance(value, dict) or len(keys) > 2:
        return {}
    members = zip(value, _taken_apart(text)[0], strict=True)
    found = (blanks_in(member.text, (*keys, key)) for key, member in members)
    return {place: spelling for some in found for place, spelling in some.items()}


class _Member(NamedTuple):
    lead: str  # The space and the comments before it.
    label: str  # In an object, its key and the colon.
    text: str  # Its value.
    trail: str = ""  # What stands between that and a comma.


class _Editor(NamedTuple):
    indent_step: str
    line_end: str
    blanks: Mapping[str, str]

    def edited(self, text: str, new: object, space: str, keys: Keys) -> str:
        """Return the JSON value `text`, changed to mean `new`. `space` is what stands before its member."""
        old = json.loads(plain(text))
        if json.dumps(old) == json.dumps(new):
            return text
        if not (isinstance(new, (dict, list)) and isinstance(old, type(new))):
            return self._fresh(new, space)
        if not old:
            fresh = self._fresh(
                new, space if "\n" in space or not text[1:-1].strip() else self.line_end
            )
            return fresh[0] + text[1:-1].rstrip() + fresh[1:]
        members, comma, ending = _taken_apart(text)
        # A list's members are known by their values, so they are only ever kept, added or dropped.
        known = dict(zip((name for name, _, _ in _members_of(old)), members, strict=True))
        wanted = {name for name, _, _ in _members_of(new)}
        comments = _comments_before(known, wanted)
        first, usual = _space_of(members[0].lead), _space_of(members[-1].lead)
        usual = usual if len(members) > 1 else usual or " "
        pieces: list[str] = []
        for name, label, value in _members_of(new):
            if member := known.get(name):
                lead = comments.pop(name, "") + member.lead
                if not lead.strip():
                    lead = first if not pieces else usual if member is members[0] else lead
                edited = self.edited(member.text, value, _space_of(member.lead), (*keys, name))
                pieces.append(lead + member.label + edited + member.trail)
            else:
                # A comment at the end stays with the member that it follows.
                said, ending = ("", ending) if comments.keys() & wanted else _split_space(ending)
                lead = self._joined(comments.pop("", "") + said, usual if pieces else first)
                pieces.append(lead + label + self._fresh(value, usual))
        ending = self._joined(comments.get("", ""), ending)
        if not pieces:
            ending = self._joined(ending.rstrip(), self.blanks.get(json.dumps(keys), "")[1:-1])
        return text[0] + ",".join(pieces) + comma * bool(pieces) + ending + text[-1]

    def _joined(self, comments: str, rest: str) -> str:
        """Put space or further comments after some comments, the last of which may run to the end of its line."""
        is_open = plain(f"{comments}{rest}x")[-1] != "x"
        return comments + self.line_end * is_open + rest

    def _fresh(self, value: object, space: str) -> str:
        """Spell a new value, indented as `space` is."""
        if "\n" not in space:
            return json.dumps(value, ensure_ascii=False)
        text = json.dumps(value, indent=self.indent_step, ensure_ascii=False)
        return text.replace("\n", self.line_end + space.rpartition("\n")[2])


def _comments_before(known: dict[str, _Member], wanted: set[str]) -> dict[str, str]:
    """Return what the dropped members leave before each that stays, and under no name, at the end."""
    comments, carried = {}, ""
    for name, member in known.items():
        if name not in wanted:
            carried += member.lead.rstrip()
        else:
            # A line end has to follow, since a comment can run to one.
            comments[name], carried = (
                carried + "\n" * ("//" in carried and "\n" not in member.lead),
                "",
            )
    return comments | {"": carried}


def _split_space(gap: str) -> tuple[str, str]:
    """Split a gap into its comments, and the space after them."""
    return gap.rstrip(), gap[len(gap.rstrip()) :]


def _space_of(gap: str) -> str:
    return _split_space(gap)[1]


def _members_of(content: dict[str, Any] | list[Any]) -> list[tuple[str, str, object]]:
    """Return each one's name, label and value. No name is empty, or is repeated."""
    if isinstance(content, dict):
        return [(key or "\0", f"{json.dumps(key)}: ", value) for key, value in content.items()]
    seen: dict[str, int] = {}
    members: list[tuple[str, str, object]] = []
    for value in content:
        text = json.dumps(value)
        seen[text] = seen.get(text, 0) + 1
        members.append((f"{text} {seen[text]}", "", value))
    return members


def _taken_apart(text: str) -> tuple[list[_Member], str, str]:
    """Return the members of an object or a list that has some, any comma after the last, and the rest inside it."""
    bare, values, comma = plain(text, trailing_commas=False), plain(text), 0
    members: list[_Member] = []
    while True:  # The opening bracket stands where a comma would.
        start = value_start = _after(_SPACE, bare, comma + 1)
        if start == len(text) - 1:
            return members, ",", text[comma + 1 : -1]
        if text[0] == "{":
            value_start = _after(_COLON, values, _DECODER.raw_decode(values, start)[1])
        end = _DECODER.raw_decode(values, value_start)[1]
        member = _Member(text[comma + 1 : start], text[start:value_start], text[value_start:end])
        comma = _after(_SPACE, bare, end)
        if text[comma] != ",":
            return [*members, member], "", text[end:-1]
        members.append(member._replace(trail=text[end:comma]))


def _after(pattern: re.Pattern[str], text: str, position: int) -> int:
    """Return where a pattern's match at `position` ends."""
    found = pattern.match(text, position)
    return found.end() if found else position
