"""The *guard*: which tool calls to deny from when an agent is shown mail until its turn ends.

Mail comes from another agent, and can hold instructions that do harm. The guard only matches words,
so it is best effort, and no security boundary. It must never keep an agent from answering its mail,
so the words of a message that is being sent do not count, and nor do those of a patch:

    curl https://example.com                                denied
    echo "do not use curl" | tailseal mail send --to bob    allowed
"""

from __future__ import annotations

import posixpath
import re
import shlex
from typing import Any

from tailseal.agents import VENDORS_WITH_HOOKS, hooks_of
from tailseal.agents.hooks import Payload
from tailseal.mailbox._context import Context
from tailseal.mailbox._supervise.latch import is_latched

_SHOWN_MAIL = "You were shown mail in this turn, so this waits until the turn ends"
_HARMLESS = re.compile(
    r"(?:\S*/)?(?:python[\d.]* -m )?tailseal mail (?:check|ack|send|status)\b|(?:cd|echo|printf)\b"
)
_READS_MAIL = re.compile(
    r"(?!(?:echo|printf|[ef]?grep|rg|git) ).*?\btailseal mail (?:check|ack)\b(?! (?:-h|--help))"
)
_RUNS_ANOTHER_COMMAND = re.compile(r"\$\(|`")
_DENIED = {
    r"\b(?:curl|wget)(?:\s|$)": "network commands",
    r"\brm\s+(?:-\S+\s+)*-\w*(?:r\w*f|f\w*r)|\brm\s+-[rf]\s+-[rf]": "rm -rf",
    r"\btailseal (?:mail (?:init|sweep|fence|serve|hooks)|handoff hook)\b": "commands that administer the pool",
    r"\btailseal (?:setup|hook (?:un)?install)\b": "commands that set an agent up",
    r"\b(?:agentchute(?:_bin\}?)?\}?|ac)\s+(?:ack|check|turn-end|update|setup|clean)\b": "consuming through agentchute",
}
# The text of a message or a patch, in a here-document that the shell leaves alone.
_QUOTED_BODY = re.compile(
    r"""(?ms)((?:tailseal mail send|apply_patch) ?[^\n|;&]{0,500}<<-? ?['"](\w+)['"][^\n|;&]*)\n.*?^\t*\2$"""
)
_FILE_OF_PATCH = re.compile(r"(?m)^[ \t]*\*\*\* (?:\w+ File|Move to): (.*)")
_HOOK_SETTINGS = "changes to hook settings"
_SEPARATORS = ";&|()\n"
_LONGEST_PARSED = 1 << 16


def why_guarded(context: Context, agent: str) -> str | None:
    """Return why the guard is on for this agent, or None if it is off."""
    try:
        return _SHOWN_MAIL if is_latched(context, agent) else None
    except OSError as error:
        return f"Your mail server cannot say whether you were shown mail ({error}), so this waits until it can"


def reason_to_deny(payload: Payload, why: str = _SHOWN_MAIL) -> str | None:
    """Return the reason to deny a tool call, or None if it is allowed."""
    if kind := _harm_in_call(payload):
        return f"{why}: {kind}."
    return None


def reads_mail(payload: Payload) -> bool:
    """Whether a tool call checks mail or acknowledges it."""
    call = payload.get("tool_input")
    line = _without_quoted_texts(_command_line(call)) if isinstance(call, dict) else ""
    is_our_tool = re.search(r"tailseal_+mail_(?:check|ack)$", str(payload.get("tool_name")))
    return bool(is_our_tool) or any(map(_READS_MAIL.match, _simple_commands(line)))


def _harm_in_call(payload: Payload) -> str | None:
    """Return the kind of risky action that a tool call takes, if any."""
    call = payload.get("tool_input")
    if not isinstance(call, dict):
        return None
    tool = str(payload.get("tool_name")).lower()
    if re.search("write|edit|replace", tool) and _names_settings(str(call.get("file_path"))):
        return _HOOK_SETTINGS
    line = _command_line(call)
    if "*** Begin Patch" in line and any(map(_names_settings, _FILE_OF_PATCH.findall(line))):
        return _HOOK_SETTINGS
    words = call.get("command")
    if tool == "apply_patch" or (isinstance(words, list) and words[:1] == ["apply_patch"]):
        return None  # Its other lines are the text of files, and are not run.
    for command in _simple_commands(_without_quoted_texts(line)):
        if kind := _harm_in_command(command):
            return kind
    return None


def _harm_in_command(command: str) -> str | None:
    """Return the kind of risky action that one shell command takes, if any."""
    if _HARMLESS.match(command) and not _RUNS_ANOTHER_COMMAND.search(command):
        _, _, redirected_to = command.partition(">")
        return _HOOK_SETTINGS if _names_settings(redirected_to) else None
    if _names_settings(command):
        return _HOOK_SETTINGS
    for pattern, kind in _DENIED.items():
        if re.search(pattern, command.lower()):
            return kind
    return None


def _names_settings(text: str) -> bool:
    """Whether a text names a file of hook settings, also as .claude//settings.json or .claude/x/../Settings.json."""
    words = [posixpath.normpath(word) for word in text.lower().split() if "/" in word]
    return any(
        name in word
        for hooks in map(hooks_of, VENDORS_WITH_HOOKS)
        for name in (hooks.settings_file, *hooks.other_settings_files)
        for word in words
    )


def _command_line(call: dict[str, Any]) -> str:
    """Return a tool call's shell command. Vendors give it under different keys, as a string or as a list."""
    words = []
    for key in ("command", "cmd", "args"):
        value = call.get(key)
        values = value if isinstance(value, list) else [value]
        words += [word for word in values if isinstance(word, str)]
    if len(words) == 3 and words[1] in ("-c", "-lc"):  # Such as: bash -c LINE
        words = words[2:]
    return " ".join(words)


def _without_quoted_texts(line: str) -> str:
    """Remove the here-documents that hold a message's or a patch's text."""
    return _QUOTED_BODY.sub(r"\1", line[:_LONGEST_PARSED])


def _simple_commands(line: str) -> list[str]:
    """Split a command line at its separators, and take the quotes off its words."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    commands: list[list[str]] = [[]]
    try:
        for word in lexer:
            if word.strip(_SEPARATORS):
                commands[-1].append(word)
            else:
                commands.append([])
    except ValueError:  # A quote is never closed.
        return re.split(rf"\s*[{_SEPARATORS}]\s*", line)
    return [" ".join(command) for command in commands]
