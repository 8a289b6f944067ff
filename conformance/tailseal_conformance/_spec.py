"""Read the requirements out of a spec's Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from tailseal._support.text import decode_saved

if TYPE_CHECKING:
    from markdown_it.token import Token

ID = r"[A-Z]+[0-9]*(?:-[A-Z0-9]+)+"
KEY_WORD = r"\b(?:MUST|SHALL|SHOULD|MAY|REQUIRED|RECOMMENDED|OPTIONAL)\b"

_ID = re.compile(rf"\[({ID})\] ")
_KEYWORD = re.compile(KEY_WORD)
# As in "20 `truncated`", "`altered` (21)" and "`truncated` (exit code 20)".
_CODE_BEFORE_NAME = re.compile(r"(?<![\w.])(?<![Vv]ersion )(?P<code>\d{1,3}) `(?P<name>\w+)`")
_CODE_AFTER_NAME = re.compile(r"`(?P<name>\w+)` \((?:exit (?:code )?)?(?P<code>\d{1,3})\)")
_QUOTED = re.compile(r'`[^`]*`|"[A-Z ]+"')
_SENTENCE_GAP = re.compile(r"(?:(?<=[.!?])|(?<=[.!?][*)\"])|(?<=[.!?]\*\*))(?<!e\.g\.)(?<!i\.e\.) ")


@dataclass(frozen=True)
class Requirement:
    """A normative sentence, with those that explain it up to the next id or its paragraph's end."""

    id: str
    text: str
    line: int


@dataclass(frozen=True)
class Fence:
    info: str
    content: str
    line: int


def parse_markdown(text: str) -> list[Token]:
    from markdown_it import MarkdownIt

    # Only the blocks are needed, and finding the markup inside them takes most of the time.
    return MarkdownIt().enable("table").disable("inline").parse(text)


class Spec:
    def __init__(self, path: Path) -> None:
        self.path = path
        tokens = parse_markdown(decode_saved(path.read_bytes(), str(path)))
        lines = [(token, token.map[0] + 1) for token in tokens if token.map]
        self.fences = [Fence(t.info, t.content, line) for t, line in lines if t.type == "fence"]
        self._paragraphs = [
            (" ".join(token.content.split()), line)
            for token, line in lines
            if token.type in ("inline", "html_block")
        ]

    def requirements(self) -> Iterator[Requirement]:
        for paragraph, line in self._paragraphs:
            pieces = _ID.split(paragraph)
            for name, text in zip(pieces[1::2], pieces[2::2], strict=True):
                yield Requirement(name, text.strip(), line)

    def exit_codes(self) -> Iterator[tuple[str, int, int]]:
        """Yield each name, code and line where a table or a sentence has a code beside a name."""
        for (name, line), (code, same) in pairwise(self._paragraphs):
            if line == same and code.isdecimal() and re.fullmatch(r"`\w+`", name):
                yield name.strip("`"), int(code), line
        for paragraph, line in self._paragraphs:
            for pattern in (_CODE_BEFORE_NAME, _CODE_AFTER_NAME):
                for found in pattern.finditer(paragraph):
                    yield found["name"], int(found["code"]), line

    def unlabelled(self) -> Iterator[tuple[str, int]]:
        """Yield each sentence that has a key word and no id, with its paragraph's line."""
        for paragraph, line in self._paragraphs:
            for sentence in _SENTENCE_GAP.split(paragraph):
                if _KEYWORD.search(_QUOTED.sub("", sentence)) and not _ID.search(sentence):
                    yield sentence, line
