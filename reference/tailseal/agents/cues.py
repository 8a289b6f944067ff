"""The words by which we tell an agent of its mail.

A vendor records them as if the user had typed them, so the handoff has to know them too.
"""

from __future__ import annotations

import re

CUE = "[tailseal] mail waits: run tailseal mail check"

# Release 0.1 could type the cue straight after half a word of the user's. After a space or a quote,
# it is the user who is quoting it.
_OURS = re.compile(
    rb"(?m)(?<![ \t\"'`:])%b\r?$|^Mail: [\d,]+ messages? waiting, the oldest for [\w ,]{1,40}\. "
    rb"Run `tailseal mail check --as [^`\n]{1,5000}`, handle it, and ack its receipt\.$"
    % re.escape(CUE.encode())
)


def waiting_notice(messages: str, age: str, options: str) -> str:
    """What a hook says. `options` start with --as."""
    return (
        f"Mail: {messages} waiting, the oldest for {age}. "
        f"Run `tailseal mail check {options}`, handle it, and ack its receipt."
    )


def without_cues(text: bytes) -> bytes:
    if b"tailseal mail check" not in text:
        return text
    return _OURS.sub(b"", text).strip()
