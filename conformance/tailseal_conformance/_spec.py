"""Read the requirements out of a spec's Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tailseal._text import decode_saved

_ID = re.compile(r"\[([A-Z]+(?:-[A-Z0-9]+)+)\] ")
_KEYWORD = re.compile(r"\b(?:MUST|SHALL|SHOULD|MAY|REQUIRED|RECOMMENDED|OPTIONAL)\b")
_QUOTED = re.compile(r'`[^`]*`|"[A-Z ]+"')
_SENTENCE_GAP = re.compile(r"(?:(?<=[.!?])|(?<=[.!?][*)\"])|(?<=[.!?]\*\*))(?<!e\.g\.)(?<!i\.e\.) ")


@dataclass(frozen=True)
class Requirement:
    """A normative sentence, with the sentences that explain it up to the next id."""

    id: str
    text: str
    line: int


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
        self._paragraphs = [
            (" ".join(t.content.split()), line) for t, line in lines if t.type == "inline"
        ]

    def requirements(self) -> Iterator[Requirement]:
        for paragraph, line in self._paragraphs:
            pieces = _ID.split(paragraph)
            for name, text in zip(pieces[1::2], pieces[2::2], strict=True):
                yield Requirement(name, text.strip(), line)

    def unlabelled(self) -> Iterator[tuple[str, int]]:
        """Yield each sentence that has a key word and no id, with its paragraph's line."""
        for paragraph, line in self._paragraphs:
            for sentence in _SENTENCE_GAP.split(paragraph):
                if _KEYWORD.search(_QUOTED.sub("", sentence)) and not _ID.search(sentence):
                    yield sentence, line
