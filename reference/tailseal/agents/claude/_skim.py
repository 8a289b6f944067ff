"""Tells, without parsing a line of Claude Code's, that it is one row and holds no speech.

Four kinds of row make up nearly all of a transcript: progress reports, calls, results and attachments.
Each is known by how it starts. Whatever else could put speech on such a line has a sign, and a line
with any sign is left to be parsed:

    a second record, after a torn write     its "parentUuid", or "queue-operation"
    a block of text beside the first        its "type"
    a refusal or an answer, as a result     its first words
    a call that asks the user               its tool's name

A quote inside a JSON string is escaped, so no text can hide a sign, or fake how a row starts.
"""

from __future__ import annotations

import re

from tailseal.agents._json_lines import lacks, record_start

# The group of `ROW_START` that each kind matches last. It has a report's own id, and a call's reply's.
PROGRESS, RESULT, CALL, ATTACHMENT = 2, 3, 4, 5

# Up to the row's first object, there are only plain fields. Group 1 is its parent.
ROW_START = re.compile(
    rb'\{"parentUuid": ?"([^"]+)", ?"isSidechain": ?false,[^{]*\{(?:'
    rb'(?<="type":"progress","data":\{)(?s:.*)"uuid":"([^"]+)"[^{]{0,400}\Z'
    rb'|"role": ?"user", ?"content": ?\[\{(?:"tool_use_id": ?"[^"]*", ?)?"type": ?"tool_result"()'
    rb'|(?<="message":\{)(?:"model":"[^"<]*",)?"id":"([^"]+)",[^[]*\[\{"type":'
    rb'(?:"thinking"|"tool_use","id":"[^"]*","name":"(?!ExitPlanMode|AskUserQuestion))'
    rb'|(?<="attachment":\{)"type":"(?!queued_command|hook_additional_context)())'
)
_RESULT_WITH_SPEECH = record_start(
    r',@"content":(?:\[\{"type":"text","text":)?"\s*(?:The user|User has|Your questions|Permission for)'
)
_UUID_AT_THE_END = re.compile(rb'"uuid":"([^"]+)"[^{]{0,400}\Z')
_UUID_AFTER_MESSAGE = re.compile(rb'\]\}, ?"uuid": ?"([^"]+)"')
_UUID_AFTER_ATTACHMENT = re.compile(rb'\},"type":"attachment","uuid":"([^"]+)"')
_BLOCK_TYPE = re.compile(rb'"type": ?"(text|tool_result|tool_use)"')

# These have no place in the tree: bookkeeping, and a subagent's rows.
OUTSIDE_THE_TREE = re.compile(
    rb'\{"type":"(?:file-history-snapshot|api-request(?:-\w+)?|ai-title|permission-mode)",'
    rb'|\{"type":"last-prompt",(?!.*"explicit")'
    rb'|\{"parentUuid":"[^"]+","isSidechain":true,'
)


def is_one_record(line: bytes, start: int) -> bool:
    return line.rfind(b'"parentUuid"', start) < 0 and line.rfind(b'"queue-operation"', start) < 0


def is_one_report(line: bytes) -> bool:
    """Most have only two braces, their own and that of their data, which is quick to see."""
    return line.rfind(b"{") == line.find(b"{", 1) or lacks(line, b'"parentUuid"', 2)


def id_of_attachment(line: bytes, start: int) -> bytes | None:
    found = _UUID_AFTER_ATTACHMENT.match(line, line.rfind(b'},"type":"attachment",'))
    return found[1] if found and is_one_record(line, start) else None


def id_of_result(line: bytes, start: int) -> bytes | None:
    found = _UUID_AFTER_MESSAGE.search(line, max(line.rfind(b'"uuid":') - 4, start))
    if not found or _RESULT_WITH_SPEECH.match(line, start):
        return None
    # Inside the message, only the result's own first block may have a type. It follows a bracket.
    typed_at = line.rfind(b'"type":', start, found.start())
    if typed_at >= 0 and (
        line[typed_at - 2 : typed_at] != b"[{" or _has_type(line, start, typed_at)
    ):
        return None
    is_refusal = not lacks(line, b'"userFeedback"', found.end())
    return found[1] if is_one_record(line, found.end()) and not is_refusal else None


def id_of_call(line: bytes, start: int) -> bytes | None:
    # With no brace after the last id, only a row can have joined this one, and a row has a parent.
    found = _UUID_AT_THE_END.match(line, line.rfind(b'"uuid":'))
    if not found or not lacks(line, b'"parentUuid"', start):
        return None
    has_second_object = line.rfind(b'},{"', start) >= 0
    return None if has_second_object and _BLOCK_TYPE.search(line, start) else found[1]


def _has_type(line: bytes, start: int, stop: int) -> bool:
    return line.rfind(b'"type":', start, stop) >= 0
