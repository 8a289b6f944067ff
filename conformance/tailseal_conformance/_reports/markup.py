"""Put any text into Markdown, so that it stays text."""

from __future__ import annotations

import re

from tailseal._support.text import escape

# A colon before a space starts no link and no emoji, and is left so that the source can be read.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~#@!$]|:(?! )")


def literal(text: str) -> str:
    """Entities, unlike backslashes, are also safe from a table's cell splitting."""
    return _MARKUP.sub(lambda mark: f"&#{ord(mark[0])};", escape(text))


def fenced(text: str, language: str = "text") -> str:
    text = escape(text, multiline=True)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
