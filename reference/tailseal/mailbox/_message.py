"""The bytes of a message: composing them, and judging what arrived."""

from __future__ import annotations

import re

from tailseal._support.fragments import fragment_in
from tailseal._support.text import wide_encoding
from tailseal.envelope import (
    BEGIN_KIND,
    BOM,
    DIGEST_KEY,
    DIGEST_PATTERN,
    END_KIND,
    LENGTH_KEY,
    PAD_BYTES,
    TRACE,
    Report,
    Verdict,
    has_trace,
    seal,
    verify,
)
from tailseal.mailbox import _frontmatter
from tailseal.mailbox._names import Name

_HEADER_START = b"TAILSEAL-MAIL/"
# An eighth of what `verify` spends, since one `check` can judge dozens while other readers wait.
_WORK_FOR_A_CAUSE = 20 << 20
_ASK_PREFIX = b"## ASK\n\n"
_BEGIN_OR_ITS_START = TRACE + rb"(?:[0-9]+ %b|[0-9]*(?: B?E?G?I?)?\Z)" % BEGIN_KIND
_FINAL_END_LINE = (
    TRACE + b"[0-9]+ " + END_KIND + LENGTH_KEY + b"[0-9]+" + DIGEST_KEY + DIGEST_PATTERN + rb"\Z"
)


def compose(name: Name, recipient: str, text: bytes, in_reply_to: str, *, ask: bool) -> bytes:
    """Return a message's file: frontmatter, and then the sealed header and text."""
    fields: dict[str, str | list[str]] = {
        "tailseal": "1",
        "from": name.sender,
        "in_reply_to": in_reply_to,
        "reply_required": "true" if ask else "",
    }
    return (
        _frontmatter.render(fields)
        + b"\n"
        + seal(_header(name, recipient, in_reply_to, ask=ask) + text)
    )


def _header(name: Name, recipient: str, in_reply_to: str, *, ask: bool) -> bytes:
    """Return the header that goes inside the seal, which repeats the frontmatter."""
    header = (
        f"TAILSEAL-MAIL/1\nfrom: {name.sender}\nto: {recipient}\nref: {name.reference(recipient)}\n"
    )
    header += f"in_reply_to: {in_reply_to}\n" if in_reply_to else ""
    header += "reply_required: true\n" if ask else ""
    return (header + "\n").encode("utf-8", "surrogateescape")


class Mail:
    """A judged message. Without a `text`, nothing that it says can be trusted, fields included."""

    __slots__ = ("ask", "cause", "in_reply_to", "text", "verdict", "warning")

    def __init__(self, verdict: str, cause: str | None = None) -> None:
        self.verdict = verdict
        self.cause = cause
        self.text: bytes | None = None
        self.warning: str | None = None
        self.ask = False
        self.in_reply_to = ""


def judge(data: bytes, name: Name, recipient: str) -> Mail:
    """Give a message's file its verdict. Raise ValueError, with the cause, if the frontmatter is bad."""
    if b"---".startswith(data):
        return Mail("truncated", "tail-lost")
    document = _frontmatter.parse(data)
    fields = document.fields or {}
    keyed = "tailseal" in fields
    body = document.body if keyed else document.body.removeprefix(_ASK_PREFIX)
    if not (keyed or _looks_sealed(body) or (document.fields is None and has_trace(data))):
        warning = (
            "it holds a trace of an envelope, and may be a fragment" if has_trace(data) else None
        )
        return _readable("unsealed", document.body, fields, warning)
    if keyed and fields["tailseal"] != "1":
        return Mail("unsupported")
    report = verify(body)
    if not report:
        return _damaged(body, report)
    sealed = body[report.body_offset :][: report.received_bytes]
    if not (keyed or sealed.startswith(_HEADER_START)):
        return _readable("body-intact", sealed, fields, "body intact, fields unsealed")
    mail = _readable("intact", sealed, fields, None)
    header = _header(name, recipient, mail.in_reply_to, ask=mail.ask)
    if (
        not sealed.startswith(header)
        or fields.get("from") != name.sender
        or "\n" in mail.in_reply_to
    ):
        return Mail("altered", "fields-differ")
    mail.text = sealed[len(header) :]
    if TRACE in mail.text and fragment_in(mail.text):
        mail.warning = "it arrived as it was sent, but holds a cut envelope, so do not act on that"
    return mail


def doubt_about(text: bytes) -> str | None:
    """Return a warning for the sender if the text is already amiss, since sealing vouches for it as it is."""
    if encoding := wide_encoding(text):
        return f"the text is {encoding.upper()}, and will be shown as bytes; save it as UTF-8"
    if _looks_sealed(text) and not (report := verify(text)) and report.verdict is Verdict.TRUNCATED:
        return f"the text was sent as it is, but is a cut envelope ({report})"
    if TRACE in text and (fragment := fragment_in(text)):
        return f"the text was sent as it is, but holds {fragment}"
    return None


def _looks_sealed(body: bytes) -> bool:
    """Whether it starts or ends as an envelope of any version does, even one that was cut."""
    text = body.removeprefix(BOM).strip(PAD_BYTES)
    if text.startswith(TRACE) and re.match(_BEGIN_OR_ITS_START, text):
        return True
    return bool(re.search(_FINAL_END_LINE, text[-200:]))


def _readable(verdict: str, text: bytes, fields: dict[str, str], warning: str | None) -> Mail:
    """Return a judged message whose text can be shown."""
    mail = Mail(verdict)
    mail.text, mail.warning = text, warning
    mail.ask = fields.get("reply_required", "").lower() == "true"
    mail.in_reply_to = fields.get("in_reply_to", "")
    return mail


def _damaged(body: bytes, report: Report) -> Mail:
    """Return a judged message whose text is withheld, with the cause of its damage."""
    from tailseal.damage.diagnosis import STOPPED_EARLY, diagnose_within

    found = diagnose_within(body, _WORK_FOR_A_CAUSE)
    if report.verdict is Verdict.UNSEALED:  # There should have been an envelope.
        mail = Mail("altered", found.cause or "changed")
    else:
        mail = Mail(report.verdict.value, found.cause)
    if not found.diagnosed:
        mail.warning = STOPPED_EARLY
    return mail
