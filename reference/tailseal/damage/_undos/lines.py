"""What was done to the start or the end of every line."""

from __future__ import annotations

import re

from tailseal._support.text import excerpt
from tailseal.damage._disguises import LOOSE_BEGIN
from tailseal.damage._undos.kinds import Proposals
from tailseal.damage._undos.slices import sub_in_lines
from tailseal.envelope import BEGIN_KIND, END_KIND, VERSION_WORD

_LONGEST_PREFIX = 200


def carriage_returns(data: bytes) -> Proposals:
    if begin := re.search(LOOSE_BEGIN + rb"(\r+\n|\r)", data):
        if begin[1] == b"\r":
            yield "turned CR into LF", data.replace(b"\r", b"\n")
        else:
            yield "turned CRLF into LF", data.replace(b"\r\n", b"\n")


def lost_carriage_returns(body: bytes) -> Proposals:
    if b"\r\n" in body:
        yield "turned CRLF into LF", body.replace(b"\r\n", b"\n")
    elif b"\n" in body:
        yield "turned the body's LF into CRLF", body.replace(b"\n", b"\r\n")
        if b"\r" not in body:
            yield "turned the body's LF into CR", body.replace(b"\n", b"\r")


def line_prefix(data: bytes) -> Proposals:
    # The end line shows the prefix best: the begin line often follows a bullet or a prompt.
    at = data.rfind(VERSION_WORD + END_KIND + b" ")
    at = at if at >= 0 else data.find(VERSION_WORD + BEGIN_KIND + b" ")
    prefix = data[data.rfind(b"\n", 0, max(at, 0)) + 1 : max(at, 0)]
    if not 0 < len(prefix) <= _LONGEST_PREFIX:
        return
    step = f"removed a prefix like {excerpt(prefix, 40)} from each line"
    whole, bare = _prefix_pattern(prefix), _prefix_pattern(prefix.rstrip())
    # On an empty line, tools trim the prefix or put spaces in its place.
    yield step, sub_in_lines(rb"\n(?:%b|(?:%b| *)(?=\r?\n))" % (whole, bare), b"\n", data)
    # Others leave every line of white space alone.
    yield step, sub_in_lines(rb"\n(?![ \t]*\r?\n)%b" % whole, b"\n", data)
    if prefix.endswith(b"> "):
        # Mail puts no space between its ">" and one that starts the line.
        yield step, sub_in_lines(rb"\n%b(?: |(?=[>\r\n]))" % bare, b"\n", data)
    # Numbers that are aligned left, or words that vary, still take one width.
    yield step, sub_in_lines(rb"\n[^\n]{0,%d}" % len(prefix), b"\n", data)


def _prefix_pattern(prefix: bytes) -> bytes:
    """Match the same prefix with any other numbers in it, however they are aligned."""
    *literals, last = re.split(rb" *[0-9]+(?: *(?=[^ ]))?", prefix)
    # Look-aheads leave each run only one way to match, so that nothing backtracks.
    number, gap = rb" *[0-9]+(?![0-9])", rb" *(?! )"
    pattern = b"".join(re.escape(literal) + number + gap for literal in literals)
    # Spaces that end a prefix have to be counted exactly: any more belong to the line.
    return (pattern if last.strip(b" ") else pattern.removesuffix(gap)) + re.escape(last)
