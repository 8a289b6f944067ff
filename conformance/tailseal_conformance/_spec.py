"""Read the requirements out of a spec's Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from itertools import pairwise
from pathlib import Path

from tailseal._support.text import decode_saved

_ID = re.compile(r"\[([A-Z]+(?:-[A-Z0-9]+)+)\] ")
_KEYWORD = re.compile(r"\b(?:MUST|SHALL|SHOULD|MAY|REQUIRED|RECOMMENDED|OPTIONAL)\b")
_QUOTED = re.compile(r'`[^`]*`|"[A-Z ]+"')
_SENTENCE_GAP = re.compile(r"(?:(?<=[.!?])|(?<=[.!?][*)\"])|(?<=[.!?]\*\*))(?<!e\.g\.)(?<!i\.e\.) ")


@dataclass(frozen=True)
class Requirement:
    """A normative sentence, with those that explain it up to the next id or its paragraph's end.

    `setting` is a digest of the text with no id that follows it in its section, or leads up to it
    there: the tables, lists, definitions and grammar that give it its meaning.
    """

    id: str
    text: str
    line: int
    setting: str


@dataclass(frozen=True)
class Fence:
    info: str
    content: str
    line: int


class Spec:
    def __init__(self, path: Path) -> None:
        from markdown_it import MarkdownIt

        self.path = path
        text = decode_saved(path.read_bytes(), str(path))
        tokens = [token for token in MarkdownIt().enable("table").parse(text) if token.map]
        lines = [(token, (token.map or [0])[0] + 1) for token in tokens]
        self.fences = [Fence(t.info, t.content, line) for t, line in lines if t.type == "fence"]
        self._paragraphs: list[tuple[str, int]] = []
        self._sections: list[list[tuple[str, int]]] = [[]]
        for token, line in lines:
            block = " ".join(token.content.split()), line
            if token.type == "heading_open":
                self._sections.append([])
            if token.type in ("inline", "html_block"):
                self._paragraphs.append(block)
            if token.type in ("inline", "html_block") or token.info == "abnf":
                self._sections[-1].append(block)

    def requirements(self) -> Iterator[Requirement]:
        for _heading, *blocks in filter(None, self._sections):
            found: list[tuple[str, str, int, list[str]]] = []
            setting: list[str] = []
            for block, line in blocks:
                pieces = _ID.split(block)
                setting += filter(None, pieces[:1])
                for name, text in zip(pieces[1::2], pieces[2::2], strict=True):
                    setting = [] if found else setting
                    found.append((name, text.strip(), line, setting))
            for name, text, line, setting in found:
                digest = sha256("\n".join(setting).encode()).hexdigest()[:16] if setting else ""
                yield Requirement(name, text, line, digest)

    def exit_codes(self) -> Iterator[tuple[str, int, int]]:
        """Yield each verdict, code and line where a table has a code beside a name."""
        for (name, line), (code, same) in pairwise(self._paragraphs):
            if line == same and code.isdecimal() and re.fullmatch(r"`\w+`", name):
                yield name.strip("`"), int(code), line

    def unlabelled(self) -> Iterator[tuple[str, int]]:
        """Yield each sentence that has a key word and no id, with its paragraph's line."""
        for paragraph, line in self._paragraphs:
            for sentence in _SENTENCE_GAP.split(paragraph):
                if _KEYWORD.search(_QUOTED.sub("", sentence)) and not _ID.search(sentence):
                    yield sentence, line
