"""The one call for a program that is sent a sealed text: it gets all of it, proved, or an error."""

from __future__ import annotations

import io
import json
from contextlib import suppress
from itertools import pairwise

from tailseal import whole
from tailseal._support.sealing import bytes_received, text_of
from tailseal.damage.diagnosis import diagnose
from tailseal.damage.explaining import explain, explain_whole
from tailseal.damage.repairing import Repair, repair
from tailseal.damage.scanning import find_hits
from tailseal.damage.scanning.judge import Bodies
from tailseal.envelope import Bytes, NotIntactError, Report, Verdict
from tailseal.pieces import WholeReport, piece_of

_SURROUNDED = (
    "altered (surrounded)\n  A whole message has other text around it, which nothing proves. It may be only "
    "a quotation.\n  Ask the sender to resend it alone; or, if your channel is known to add text, pass "
    "drop_surrounding=True."
)


class ReceiveError(NotIntactError):
    """What arrived is not the whole proved text. `cause` can be None; `remedy` says what to do."""

    def __init__(self, report: Report, cause: str | None, explanation: str) -> None:
        super().__init__(report)
        self.args = report, cause, explanation
        self.verdict, self.cause, self._explanation = report.verdict, cause, explanation
        lines = [line.strip() for line in explanation.splitlines()]
        # A line about git can follow the remedy.
        self.remedy = next((line for line in lines if "Ask the sender" in line), lines[-1])

    def __str__(self) -> str:
        return self._explanation


def receive(text: str | Bytes, *, drop_surrounding: bool = False) -> str:
    """Return the text that was sealed, after undoing what its digest proves, or raise ReceiveError.

    `text` is one envelope, or all the parts or frames of a message.
    """
    data = bytes_received(text) if isinstance(text, str) else bytes(memoryview(text))
    if report := whole.verify(data):
        return text_of(whole.unseal(data))
    repairs = _repair_pieces(data) or _repair_each([data])
    if repairs is None:
        raise _error(data, report)
    restored = b"".join(one.envelope for one in repairs)
    if not (restored_report := whole.verify(restored)):
        raise _error(restored, restored_report)
    if not drop_surrounding and any(one.dropped_before or one.dropped_after for one in repairs):
        raise ReceiveError(Report(Verdict.ALTERED, None, 0, None), "surrounded", _SURROUNDED)
    return text_of(whole.unseal(restored))


def _repair_each(texts: list[bytes]) -> list[Repair] | None:
    with suppress(NotIntactError):
        return list(map(repair, texts))
    return None


def _repair_pieces(data: bytes) -> list[Repair] | None:
    """Repair each of several parts or frames, if that is what `data` holds."""
    if data.lstrip().startswith(b'"'):
        with suppress(ValueError):
            data = bytes_received(json.loads(data))
    hits = find_hits(io.BytesIO(data), Bodies(io.BytesIO(), only_pieces=True))
    starts = sorted({data.rfind(b"\n", 0, hit.offset) + 1 for hit in hits})
    if len(starts) < 2:
        return None
    repairs = _repair_each([data[a:b] for a, b in pairwise([0, *starts[1:], len(data)])])
    return repairs if repairs and all(piece_of(one.envelope) for one in repairs) else None


def _error(data: bytes, report: Report) -> ReceiveError:
    if isinstance(report, WholeReport):
        return ReceiveError(report, None, explain_whole(report))
    found = diagnose(data)
    return ReceiveError(report, found.cause, explain(found))
