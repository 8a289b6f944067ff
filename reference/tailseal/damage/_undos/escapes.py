"""The escapes of mail and the web, which no quotes enclose."""

from __future__ import annotations

import binascii
import re
from functools import lru_cache
from itertools import islice

from tailseal.damage._disguises import QUOTED_PRINTABLE_BEGIN
from tailseal.damage._frame import Frame
from tailseal.damage._undos.choices import MOST_PLACES, Edit, edited, some_of
from tailseal.damage._undos.kinds import Bodies, Proposals
from tailseal.damage._undos.slices import replace_each, sub_in_lines


def quoted_printable(data: bytes) -> Proposals:
    if QUOTED_PRINTABLE_BEGIN in data:
        yield "decoded quoted-printable", binascii.a2b_qp(data)


def entities(data: bytes) -> Proposals:
    entity = rb"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});"
    if re.search(entity, data):
        yield "decoded entities", replace_each(entity, _entity_text, data)
        if b"&#" in data:
            yield (
                "decoded numeric entities",
                replace_each(rb"&#[0-9a-fA-FxX]{1,7};", _entity_text, data),
            )
        yield "decoded &lt; and &gt;", data.replace(b"&lt;", b"<").replace(b"&gt;", b">")


@lru_cache(maxsize=4096)
def _entity_text(entity: bytes) -> bytes:
    from html.entities import html5

    name = entity[1:].decode()
    try:
        if name[0] != "#":
            return html5[name].encode()
        return chr(int(name[2:-1], 16) if name[1] in "xX" else int(name[1:-1])).encode()
    except (KeyError, ValueError):
        return entity


def mail_escapes(body: bytes) -> Proposals:
    lines = b"\n" + body
    if b">From " in lines:
        yield "removed '>' before 'From '", lines.replace(b"\n>From ", b"\nFrom ")[1:]
        yield "removed one '>' before '>From '", sub_in_lines(rb"\n>(?=>*From )", b"\n", body)
    if b"\n.." in lines:
        yield "removed doubled dots", lines.replace(b"\n..", b"\n.")[1:]


def some_from_lines(frame: Frame) -> Bodies:
    """mbox writes 'From ' as '>From ' and leaves '>From ' alone, so try which was which."""
    lines = islice(re.finditer(rb"\n>From ", b"\n" + frame.body), MOST_PLACES)
    marks = [Edit(line.start(), line.start() + 1, b"") for line in lines]
    for chosen in some_of(marks, frame.excess):
        yield edited(frame.body, chosen)
