"""Which tool calls to deny while the latch is set. Best effort: it only matches words."""

from __future__ import annotations

import re
import shlex
from typing import Any

from tailseal._hooks import SETTINGS

_ALWAYS_ALLOWED = re.compile(
    r"(?:\S*/)?(?:python[\d.]* -m )?tailseal mail (?:check|ack|send|status)\b|(?:cd|echo|printf)\b"
)
_DENIED = {
    r"\b(?:curl|wget)(?:\s|$)": "network commands",
    r"\brm\s+(?:-\S+\s+)*-\w*(?:r\w*f|f\w*r)|\brm\s+-[rf]\s+-[rf]": "rm -rf",
    r"\btailseal (?:mail (?:init|sweep|fence|serve|hooks)|handoff hook)\b": "commands that administer the pool",
    r"\b(?:agentchute(?:_bin\}?)?\}?|ac)\s+(?:ack|check|turn-end|update|setup|clean)\b": "consuming through agentchute",
}
# The text of a message, in a here-document that the shell leaves alone.
_QUOTED_BODY = re.compile(
    r"""(?ms)(tailseal mail send [^\n|;&]{0,500}<<-? ?['"](\w+)['"][^\n|;&]*)\n.*?^\t*\2$"""
)
_HOOK_FILES = "changes to hook settings"
_LONGEST_PARSED = 1 << 16


def denial(payload: dict[str, Any]) -> str | None:
    """Return what kind of thing the call is, if it is to be denied."""
    call = payload.get("tool_input")
    if not isinstance(call, dict):
        return None
    is_write = re.search("write|edit|replace", str(payload.get("tool_name")).lower())
    if is_write and _names_settings(str(call.get("file_path"))):
        return _HOOK_FILES
    for command in _commands(call):
        if _ALWAYS_ALLOWED.match(command) and not re.search(r"\$\(|`", command):
            if _names_settings(command.partition(">")[2]):
                return _HOOK_FILES
            continue
        if _names_settings(command):
            return _HOOK_FILES
        for pattern, kind in _DENIED.items():
            if re.search(pattern, command.lower()):
                return kind
    return None


def _names_settings(text: str) -> bool:
    return any(path in text for path in SETTINGS.values())


def _commands(call: dict[str, Any]) -> list[str]:
    """Split the call's command line into simple commands, without quotes."""
    words = []
    for key in ("command", "cmd", "args"):
        value = call.get(key)
        words += [
            word
            for word in (value if isinstance(value, list) else [value])
            if isinstance(word, str)
        ]
    if len(words) == 3 and words[1] in ("-c", "-lc"):
        words = words[2:]
    line = _QUOTED_BODY.sub(r"\1", " ".join(words)[:_LONGEST_PARSED])
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|()\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    commands: list[list[str]] = [[]]
    try:
        for token in lexer:
            if token.strip(";&|()\n"):
                commands[-1].append(token)
            else:
                commands.append([])
    except ValueError:
        return re.split(r"\s*[;&|()\n]\s*", line)
    return [" ".join(command) for command in commands]
