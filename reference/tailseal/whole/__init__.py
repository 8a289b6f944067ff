"""Verify and unseal as users call them: a part or a frame gets the verdict of its whole message.

`tailseal.envelope` has functions of the same names that judge the envelope alone.
"""

from __future__ import annotations

import io

from tailseal import envelope
from tailseal._support.head import HEADER_START, Peeked, may_be_piece
from tailseal._support.sealing import bytes_received, text_of
from tailseal.envelope import Bytes, Report, Sink, Source, as_view, refuse_text


def verify(data: Bytes) -> Report:
    """Give the message in `data` its verdict. It is one envelope, a stream, or a set of parts."""
    report = envelope.verify(data)
    if (start := report.body_offset) is None:
        return report
    view = data if type(data) is bytes else as_view(data)
    if view[start : start + len(HEADER_START)] != HEADER_START:
        return report
    return verify_stream(io.BytesIO(data))


def unseal(data: Bytes) -> bytes:
    """Return the whole message in `data`, or raise NotIntactError."""
    if not may_be_piece(data):
        return envelope.unseal(data)
    whole = io.BytesIO()
    unseal_stream(io.BytesIO(data), whole)
    return whole.getvalue()


def verify_text(message: str) -> Report:
    """As `verify`, for a string. The report counts bytes, not characters."""
    return verify(bytes_received(message))


def unseal_text(message: str) -> str:
    """As `unseal`, for a string."""
    return text_of(unseal(bytes_received(message)))


def verify_stream(source: Source) -> Report:
    """As `verify`, for a binary file. It takes one pass; parts wait in a temporary file."""
    peeked = Peeked(source)
    if not may_be_piece(peeked.head):
        return envelope.verify_stream(peeked)
    from tailseal.whole.inputs import Inputs

    with Inputs(keeps_data=False) as inputs:
        return inputs.add("the input", peeked).report


def unseal_stream(source: Source, sink: Sink) -> Report:
    """Write the whole message in `source` to `sink`, or write nothing and raise NotIntactError."""
    refuse_text(sink)
    peeked = Peeked(source)
    if not may_be_piece(peeked.head):
        return envelope.unseal_stream(peeked, sink)
    from tailseal.whole.inputs import Inputs

    with Inputs(keeps_data=True) as inputs:
        found = inputs.add("the input", peeked)
        inputs.release([found], sink)
        return found.report
