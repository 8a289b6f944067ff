"""Cut the files of spec/ into passages, so that each byte belongs to exactly one.

A *passage* is what an editor acknowledges. It is a requirement, or it is editorial:

    ## Writers                        spec/envelope.md#writers      (editorial)
    A writer is a program.            ENV-WRITE                     (it leads up to the first id)
    - [ENV-WRITE] A writer MUST...    ENV-WRITE
    | a | table |                     ENV-WRITE                     (it follows that id)
    - [ENV-WRITE-RAW] A writer...     ENV-WRITE-RAW
    ## Reasons                        spec/envelope.md#reasons      (editorial)
    A section with no id.             spec/envelope.md#reasons

A file that is not Markdown is one editorial passage.

The Markdown parser says only where each block starts and ends. The text comes from the file's own
lines, since a parser drops some of it: a link's definition, or a cell beyond a table's last column.
What is left out is only what re-wrapping changes: the breaks and spaces between the words of a
paragraph or the tokens of JSON, blank lines between blocks, and CRLF for LF.
"""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from itertools import count

from tailseal._support.text import decode_saved, wide_encoding
from tailseal.envelope import TailsealError
from tailseal_conformance._spec import ID, parse_markdown

_KINDS = {
    "paragraph_open": "paragraph",
    "heading_open": "heading",
    "tr_open": "row",
    "html_block": "html",
    "fence": "code",
    "code_block": "code",
}
_CAN_HOLD_A_RULE = ("paragraph", "row", "html")
_BEFORE_AN_ID = re.compile(rf"(?=\[{ID}\]\s)")
_ONLY_MARKERS = re.compile(r"[-+*>\d.) ]*")  # Of a list or a quote.
_CODE_SPAN_OR_SPACES = re.compile(r"((?<![`\\])(`+)(?!`).+?(?<!`)\2(?!`))| +")
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[\w.+-]+|[^ \t\r\n]')


@dataclass(frozen=True)
class Block:
    """A paragraph, a heading, a table's row or the like. `depth` is how far it is nested."""

    kind: str
    text: str
    line: int = 1
    depth: int = 0


@dataclass
class Passage:
    name: str
    blocks: list[Block] = field(default_factory=list)

    @property
    def line(self) -> int:
        """For a requirement, the line of its id."""
        starts = (block.line for block in self.blocks if f"[{self.name}]" in block.text)
        return next(starts, self.blocks[0].line)

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks)

    @cached_property
    def digest(self) -> str:
        blocks = [[block.kind, block.depth, block.text] for block in self.blocks]
        return sha256(json.dumps(blocks).encode()).hexdigest()[:32]


def is_editorial(name: str) -> bool:
    return name.startswith("spec/")


def passages_of(file: str, data: bytes) -> dict[str, Passage]:
    """Return a file's passages by name, in their order. `file` is its path from the top."""
    try:
        text = decode_saved(data, file).replace("\r\n", "\n")
    except TailsealError:
        summary = f"{len(data):,} bytes that are not text, with SHA-256 {sha256(data).hexdigest()}"
        return {file: Passage(file, [Block("bytes", summary)])}
    blocks = []
    if encoding := wide_encoding(data) or (data.startswith(codecs.BOM_UTF8) and "utf-8"):
        blocks.append(Block("mark", f"(a byte order mark of {encoding})"))
    if file.endswith(".md"):
        return _grouped(file, [*blocks, *_markdown_blocks(text)])
    if file.endswith(".json"):
        text = "".join(
            one if one in ",:" else f" {one}" for one in _JSON_TOKEN.findall(text)
        ).lstrip()
    return {file: Passage(file, [*blocks, Block("file", text)])}


def _markdown_blocks(text: str) -> Iterator[Block]:
    lines = re.split("\r|\n", text)
    done = quotes = 0
    for token in parse_markdown(text):
        quotes += {"blockquote_open": 1, "blockquote_close": -1}.get(token.type, 0)
        if token.type not in _KINDS or not token.map:
            continue
        start, stop = token.map
        yield from _other_lines(lines, done, start)
        kind, own = _KINDS[token.type], lines[start:stop]
        joined = _unwrapped(own, quotes) if kind == "paragraph" else "\n".join(own)
        yield Block(kind, joined, start + 1, token.level)
        done = stop
    yield from _other_lines(lines, done, len(lines))


def _other_lines(lines: list[str], start: int, stop: int) -> Iterator[Block]:
    """Such as a link's definition, or the line under a table's head."""
    for number in range(start, stop):
        if lines[number].strip(" \t"):
            yield Block("line", lines[number], number + 1)


def _unwrapped(lines: list[str], quotes: int) -> str:
    """Join a paragraph's lines. Spaces inside backticks count, and so does a forced break."""
    margin = re.compile(rf"(?:[ \t]*>){{0,{quotes}}}[ \t]*")
    text = lines[0].lstrip(" ")
    for line in lines[1:]:
        is_forced_break = text.endswith(("  ", "\\"))
        text = text.rstrip(" ") + ("\n" if is_forced_break else " ") + margin.sub("", line, count=1)
    return _CODE_SPAN_OR_SPACES.sub(lambda found: found[1] or " ", text.rstrip(" "))


def _grouped(file: str, blocks: list[Block]) -> dict[str, Passage]:
    passages: dict[str, Passage] = {}

    def begin(name: str, first: list[Block]) -> list[Block]:
        names = (name if number == 1 else f"{name}-{number}" for number in count(1))
        unused = next(one for one in names if one not in passages)
        passages[unused] = Passage(unused, first)
        return first

    current = begin(file, [])  # For what stands before the first heading.
    before_first_id: int | None = 0  # Where in `current` the text that leads up to a rule starts.
    for block in blocks:
        if block.kind == "heading":
            slug = re.sub(r"\W+", "-", block.text.lower()).strip("-")
            current, before_first_id = begin(f"{file}#{slug}", [block]), 1
            continue
        for rule, piece in _split_at_ids(block):
            if rule and before_first_id is not None:
                leading = current[before_first_id:]
                del current[before_first_id:]
                current, before_first_id = begin(rule, leading), None
            elif rule:
                current = begin(rule, [])
            current.append(piece)
    filled = {name: passage for name, passage in passages.items() if passage.blocks}
    return filled or {file: Passage(file, [Block("file", "")])}


def _split_at_ids(block: Block) -> Iterator[tuple[str | None, Block]]:
    """Yield each piece of a block, with the id that starts it, if one does."""
    if block.kind not in _CAN_HOLD_A_RULE:
        yield None, block
        return
    first, *others = _BEFORE_AN_ID.split(block.text)
    if others and _ONLY_MARKERS.fullmatch(first):
        opening = others.pop(0)
        yield _id_of(opening), replace(block, text=first + opening)
    else:
        yield None, replace(block, text=first)
    for text in others:
        yield _id_of(text), replace(block, kind=f"rest of a {block.kind}", text=text)


def _id_of(text: str) -> str:
    return text[1 : text.index("]")]
