"""A message that was left as a string literal: of JSON, of YAML, or of a programming language."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Callable
from functools import lru_cache

from tailseal.damage._lines import ESCAPED_BEGIN
from tailseal.damage._undos.base import Proposals, replace_each
from tailseal.envelope import BEGIN_KIND, DIGEST_PATTERN, LENGTH_KEY, NAME

ESCAPE = rb"\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[^\n])"
LONGEST_ESCAPE = 12


@lru_cache(maxsize=4096)
def unescape(token: bytes) -> bytes:
    """Return what one escape stands for, or the token itself if it is not valid."""
    try:
        return str(json.loads(b'"%b"' % token)).encode()
    except ValueError:
        return token


def blank_hidden_quotes(text: bytes) -> bytes:
    """Blank the two escapes that can hide a quote, so that each quote left opens or closes a string."""
    return text.replace(b"\\\\", b"__").replace(b'\\"', b"__")


# The escapes of Python, JavaScript, Go, Rust, Ruby, C, YAML and the shell's $'...' hardly conflict,
# so one pattern reads them all.
BACKSLASH_ESCAPE = (
    rb"\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}"
    rb"|u\{[0-9a-fA-F]{1,6}\}|U[0-9a-fA-F]{8}|x[0-9a-fA-F]{2}|[0-3][0-7]{2}|[^\r\n])"
)
_NAMED_ESCAPES = {
    "n": "\n",
    "r": "\r",
    "t": "\t",
    "a": "\a",
    "b": "\b",
    "f": "\f",
    "v": "\v",
    "0": "\0",
    "e": "\x1b",
    "E": "\x1b",
    "N": "\x85",
    "_": "\xa0",
    "L": "\u2028",
    "P": "\u2029",
}
# How a long literal goes on in the next line: after a backslash, as a second literal (which Python's
# pprint and Node's console.log write), or after a bare line end, which in YAML stands for a space.
_LINE_BREAK = rb"""\\\r?\n[ \t]{0,200}|['"`](?: \+)?\r?\n {0,200}b?['"`]|\r?\n[ \t]{0,200}"""
_LONGEST_TOKEN = 210
_BACKSLASH_IN_BEGIN = re.compile(NAME + rb"[^\n\\]{0,48}\\")
_REST_OF_END_LINE = re.compile(rb"(?s).{0,400}?%b(?:\\{1,16}[rn]){0,2}" % DIGEST_PATTERN)
# YAML writes one more line end than it means, so there are three after the begin line.
_FOLDED_BEGIN = re.compile(
    rb"%b/1\s{1,200}%b\s{1,200}%b[0-9]{1,15}\n *\n(?P<third> *\n)?"
    % (NAME, BEGIN_KIND, LENGTH_KEY.strip())
)
_FOLDED_BLOCK_HEADER = re.compile(rb">[-+1-9]{0,2}\n +\Z")


def json_string(data: bytes) -> Proposals:
    """Decode the JSON string that holds the message."""
    if not (begin := ESCAPED_BEGIN.search(data)):
        return
    before, rest = data[: begin.start()], data[begin.start() :]
    close = blank_hidden_quotes(rest).find(b'"')
    inside, after = (rest, b"") if close < 0 else (rest[:close], rest[close:])
    yield "decoded a JSON string", _unquoted(before, replace_each(ESCAPE, unescape, inside), after)


def backslash_escapes(data: bytes) -> Proposals:
    """Decode the string literal, of a language such as Python or a shell, that holds the message."""
    if not _BACKSLASH_IN_BEGIN.match(data, max(data.find(NAME), 0)):
        return
    before, inside, after = _around_message(data)

    def decoded(meaning: Callable[[bytes], bytes]) -> bytes:
        token = _LINE_BREAK + b"|" + BACKSLASH_ESCAPE
        return _unquoted(before, replace_each(token, meaning, inside, _LONGEST_TOKEN), after)

    yield "decoded backslash escapes", decoded(meaning_in_text)
    if b"\\x" in inside:
        yield "decoded backslash escapes of bytes", decoded(_meaning_in_bytes)


@lru_cache(maxsize=4096)
def meaning_in_text(token: bytes) -> bytes:
    """Return the UTF-8 bytes that one backslash escape stands for."""
    if b"\n" in token:
        return b" " if token.isspace() else b""
    kind, digits = chr(token[1]), token[2:].strip(b"{}")
    if not digits:
        # Before punctuation, a backslash only says to take it as it is.
        unknown = token if kind.isalnum() else token[1:]
        return _NAMED_ESCAPES[kind].encode() if kind in _NAMED_ESCAPES else unknown
    if kind.isdigit():
        return bytes([int(token[1:], 8)])
    if b"\\" in digits:
        return unescape(token)  # A surrogate pair.
    try:
        return chr(int(digits, 16)).encode("utf-8", "surrogateescape")
    except (ValueError, OverflowError):
        return token


@lru_cache(maxsize=4096)
def _meaning_in_bytes(token: bytes) -> bytes:
    is_byte = token.startswith(b"\\x") and token != b"\\x"
    return bytes([int(token[2:], 16)]) if is_byte else meaning_in_text(token)


def folded_yaml(data: bytes) -> Proposals:
    """Restore the line ends that YAML folded into spaces."""
    if not (begin := _FOLDED_BEGIN.match(data, max(data.find(NAME), 0))):
        return
    before, inside, after = _around_message(data)
    if _FOLDED_BLOCK_HEADER.search(before[-300:]):
        indent = len(before) - len(before.rstrip(b" "))
        yield "unfolded a YAML block", before + _unfolded(b" " * indent + inside, indent) + after
    elif begin["third"] and before.endswith(b"'"):
        text = _unfolded(inside, None).replace(b"''", b"'")
        yield "decoded a quoted YAML scalar", _unquoted(before, text, after)
    elif begin["third"] and before.endswith((b": ", b"- ")):
        yield "unfolded a YAML scalar", before + _unfolded(inside, None) + after


def _unfolded(text: bytes, block_indent: int | None) -> bytes:
    """Undo YAML's folding.

    Between two lines of text, one line end is a space, and of several the first is dropped.

    In a block, the line ends beside a line that is indented further stay as they are.
    """
    unfolded, line_ends, follows_text = bytearray(), 0, False
    for whole_line in io.BytesIO(text):
        line = whole_line.removesuffix(b"\n")
        line = line.strip(b" \t") if block_indent is None else line[block_indent:]
        if line:
            is_text = not line.startswith((b" ", b"\t"))
            is_fold = is_text and follows_text
            unfolded += (b"\n" * (line_ends - 1) or b" ") if is_fold else b"\n" * line_ends
            unfolded += line
            line_ends, follows_text = 0, is_text
        line_ends += 1
    return bytes(unfolded)


def _around_message(data: bytes) -> tuple[bytes, bytes, bytes]:
    """Cut at the first trace and after the last digest, which works whatever the quotes are."""
    start = data.find(NAME)
    end_line = _REST_OF_END_LINE.match(data, data.rfind(NAME))
    stop = end_line.end() if end_line else len(data)
    return data[:start], data[start:stop], data[stop:]


def _unquoted(before: bytes, inside: bytes, after: bytes) -> bytes:
    """Join the three pieces, without the literal's quotes.

    The literal's own quotes are no text around the message.
    """
    is_quote = after.strip() in (b'"', b"'", b"`")
    if is_quote and before.strip().lstrip(b"b$") == after.strip():
        return inside
    return before + inside + after
