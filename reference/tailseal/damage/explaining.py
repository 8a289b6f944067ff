"""A failed verdict, as an answer: what arrived, what happened to it, and what to do."""

from __future__ import annotations

from tailseal._support.reading import SEARCH_LIMIT
from tailseal._support.text import count, escape
from tailseal.damage.diagnosis import (
    STREAM_HINT,
    Diagnosis,
    diagnose,
    from_report,
    with_stream_hint,
)
from tailseal.envelope import Report, Verdict
from tailseal.pieces import Piece, WholeReport

_RESEND = "Do not act on it. Ask the sender to resend it"
_CUT = f"{_RESEND}; if the channel has a size cap, in parts made by `tailseal split`."
_AS_A_FILE = f"{_RESEND} as a file, and not by way of a screen or a clipboard."
_UPGRADE = "Upgrade tailseal, or ask the sender for version 1."
_CAUSES = {
    "tail-lost": ("The end of the message is missing.", _CUT),
    "head-lost": ("There is an end line, but no begin line.", _CUT),
    "middle-lost": ("Both ends arrived, but the middle was cut.", _CUT),
    "nul-fill": ("A run of NUL bytes stands in for content, or follows it.", f"{_RESEND}."),
    "line-ends": ("Its line ends were rewritten.", f"{_RESEND}."),
    "encoding": ("Its text was re-encoded.", f"{_RESEND}, as bytes or as UTF-8."),
    "line-prefix": ("Something was put before each line.", f"{_RESEND}."),
    "escaped": ("It was escaped on the way.", f"{_RESEND}."),
    "surrounded": (
        "The envelope is whole, with other text around it.",
        "That text holds a trace of another envelope, so run `tailseal scan` to see each one.",
    ),
    "repeated": ("A piece of it, or all of it, arrived twice.", f"{_RESEND}."),
    "reordered": (
        "Its pieces arrived in another order.",
        f"{_RESEND}, in parts made by `tailseal split`, which join in any order.",
    ),
    "inserted": ("Terminal codes or invisible characters were added.", _AS_A_FILE),
    "white-space": (
        "Its lines were wrapped, padded or dropped for being empty, or its spaces were changed.",
        _AS_A_FILE,
    ),
    "changed": ("It differs from what was sealed.", f"{_RESEND}."),
}
_VERDICTS = {
    Verdict.UNSEALED: "It holds no trace of an envelope, so nothing shows whether it is whole.\n"
    "If it should be sealed, ask the sender to resend it through `tailseal seal`.",
    Verdict.UNSUPPORTED: f"It is another version of the format than 1.\n{_UPGRADE}",
}
_GIT = "If git carried it, set `-text` for such files in .gitattributes."


def examine(report: Report, data: bytes | None, head: bytes = b"") -> Diagnosis:
    """Diagnose `data`, which is None if no more than its `head` could be had again."""
    if data is None:
        return with_stream_hint(from_report(report, diagnosed=False), head)
    return diagnose(data)


def explain(found: Diagnosis) -> str:
    """Put a diagnosis into words: the verdict, what happened, and what to do."""
    heading = f"{found.verdict}" + (f" ({found.cause})" if found.cause else "")
    if found.declared_bytes is not None:
        heading += f": {found.declared_bytes:,} bytes declared"
        if found.received_bytes is not None:
            heading += f", {found.received_bytes:,} received"
    return "\n  ".join([heading, *_details(found)])


def diagnose_whole(report: WholeReport, piece: Piece | None) -> Diagnosis:
    """Put the verdict of a set of parts or a stream in the form that one envelope's has."""
    hints = (report.problem,) if report.problem else ()
    counts = report.declared_bytes, report.received_bytes
    return Diagnosis(report.verdict, *counts, hints=hints, piece=piece)


def explain_whole(report: Report) -> str:
    """Return the verdict of a set of parts or a stream, and what to do."""
    if report:
        return str(report)
    if report.verdict is Verdict.TRUNCATED:
        return f"{report}\n  It is not the whole message, so do not act on it. Ask the sender for the rest."
    if report.verdict is Verdict.UNSUPPORTED:
        return f"{report}\n  {_UPGRADE}"
    return f"{report}\n  {_RESEND}."


def what_happened(verdict: Verdict, cause: str | None) -> str:
    """Return one sentence, or nothing where the verdict is all that is known."""
    if cause in _CAUSES:
        return _CAUSES[cause][0]
    return _VERDICTS.get(verdict, "").partition("\n")[0]


def _details(found: Diagnosis) -> list[str]:
    """Return the lines that follow the verdict."""
    if STREAM_HINT in found.hints and found.cause in (None, "surrounded") and not found.repairable:
        return [STREAM_HINT]  # A whole stream looks just so, and needs no remedy.
    if found.cause is None:
        if found.full_copy:
            return ["It holds no trace of an envelope.", *_hints(found), _use_copy(found.full_copy)]
        if found.verdict in _VERDICTS:
            what, remedy = _VERDICTS[found.verdict].splitlines()
            return [what, *_hints(found), remedy]
        reason = f"it is, or declares, over {SEARCH_LIMIT >> 20} MiB, or could not be read again"
        return [f"Tailseal did not look for a cause: {reason}.", _CUT]
    what, remedy = _CAUSES[found.cause]
    if found.cause == "changed" and found.verdict is Verdict.TRUNCATED:
        remedy = _CUT  # So much is missing that a cap is likelier than tidying.
    lines = [f"{what} {_size_difference(found)}".rstrip()]
    if found.last_words:
        lines.append(f'The last words that arrived: "{escape(found.last_words)}"')
    lines += _hints(found)
    if found.full_copy:
        remedy = _use_copy(found.full_copy)
    dropping = ", and drops the rest" if found.cause == "surrounded" else ""
    repair = f"Run `tailseal repair`: it restores the envelope exactly{dropping}."
    if not found.diagnosed:
        remedy = "Do not act on it yet. Run `tailseal repair`, which searches further."
    lines.append(repair if found.repairable else remedy)
    return [*lines, _GIT] if found.cause == "line-ends" else lines


def _hints(found: Diagnosis) -> list[str]:
    return [f"Hint: {escape(hint)}" for hint in found.hints]


def _use_copy(path: str) -> str:
    """Return the advice to verify the copy that a tool saved."""
    return f"Do not act on this copy. The tool says that it saved the full text, so verify that: {escape(path)}"


def _size_difference(found: Diagnosis) -> str:
    """Return a sentence on how the body's size differs from the declared one."""
    if found.repairable or found.declared_bytes is None or found.received_bytes is None:
        return ""
    extra = found.received_bytes - found.declared_bytes
    if found.cause == "changed":
        size = f"{count(abs(extra), 'byte')} {'longer' if extra > 0 else 'shorter'}"
        return f"The body is {size}." if extra else "The body has the declared size."
    if extra < 0 and found.cause in ("tail-lost", "head-lost", "middle-lost"):
        return (
            f"Missing from the body: {'at least ' if found.hints else ''}{count(-extra, 'byte')}."
        )
    return ""
