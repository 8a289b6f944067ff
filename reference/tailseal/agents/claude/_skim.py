"""Tells, without parsing a line of Claude Code's, that it is one row and holds no speech.

Four kinds of row make up nearly all of a transcript: progress reports, calls, results and attachments.
Each is known by how it starts. Whatever else could put speech on such a line has a sign, and a line
with any sign is left to be parsed:

    a second record, after a torn write     its "parentUuid", or "queue-operation"
    a block of text beside the first        its "type"
    a refusal or an answer, as a result     its first words

A quote inside a JSON string is escaped, so no text can hide a sign, or fake how a row starts.
"""

from __future__ import annotations

import re

from tailseal.agents._json_lines import lacks, record_start

PROGRESS, RESULT, CALL, ATTACHMENT = (
    2,
    3,
    4,
    5,
)  # The group of `ROW_START` that each kind matches last.

# Up to the row's first object, there are only plain fields.
ROW_START = re.compile(
    rb'\{"parentUuid": ?"([^"]+)", ?"isSidechain": ?false,[^{]*\{'
    rb'(?:(?<="type":"progress","data":\{)()'
    rb'|"role": ?"user", ?"content": ?\[\{(?:"tool_use_id": ?"[^"]*", ?)?"type": ?"tool_result"()'
    rb'|(?<="message":\{)(?:"model":"[^"<]*",)?"id":"([^"]+)",[^[]*\[\{"type":"(?:tool_use|thinking)"'
    rb'|(?<="attachment":\{)"type":"(?!queued_command|hook_additional_context)())'
)
_RESULT_WITH_SPEECH = record_start(
    r',@"content":(?:\[\{"type":"text","text":)?"\s*(?:The user|User has|Your questions|Permission for)'
)
_UUID = re.compile(rb'"uuid": ?"([^"]+)"')
_UUID_AFTER_MESSAGE = re.compile(rb'\]\}, ?"uuid": ?"([^"]+)"')
_UUID_AFTER_ATTACHMENT = re.compile(rb'\},"type":"attachment","uuid":"([^"]+)"')
_BLOCK_TYPE = re.compile(rb'"type": ?"(text|tool_result|tool_use)"')
_NEAR_THE_END = 120  # In bytes. A progress row has only its time after its id.

# These have no place in the tree: bookkeeping, and a subagent's rows.
OUTSIDE_THE_TREE = re.compile(
    rb'\{"type":"(?:file-history-snapshot|api-request(?:-\w+)?|last-prompt|ai-title|permission-mode)",'
    rb'|\{"parentUuid":"[^"]+","isSidechain":true,'
)


def is_one_record(line: bytes, start: int) -> bool:
    return line.rfind(b'"parentUuid"', start) < 0 and line.rfind(b'"queue-operation"', start) < 0


def id_of_progress(line: bytes, start: int) -> bytes | None:
    # A queue's record after it would be the line's end, and has no id. So that needs no search.
    found = _UUID.match(line, line.rfind(b'"uuid":', -_NEAR_THE_END))
    return found[1] if found and line.rfind(b'"parentUuid"', start) < 0 else None


def id_of_attachment(line: bytes, start: int) -> bytes | None:
    found = _UUID_AFTER_ATTACHMENT.match(line, line.rfind(b'},"type":"attachment",'))
    return found[1] if found and is_one_record(line, start) else None


def id_of_result(line: bytes, start: int) -> bytes | None:
    found = _UUID_AFTER_MESSAGE.search(line, max(line.find(b'"uuid":', start) - 4, start))
    if not found or _RESULT_WITH_SPEECH.match(line, start):
        return None
    if _has_second_block(line, start, found.start()) or not is_one_record(line, start):
        return None
    is_refusal = not lacks(line, b'"userFeedback"', found.end())
    return None if is_refusal else found[1]


def id_of_call(line: bytes, start: int) -> bytes | None:
    found = _UUID.match(line, line.rfind(b'"uuid":'))
    if not found or _has_second_block(line, start, found.start()):
        return None
    if not lacks(line, b'"ExitPlanMode"', start) or not lacks(line, b'"AskUserQuestion"', start):
        return None
    return found[1] if is_one_record(line, start) else None


def _has_second_block(line: bytes, start: int, stop: int) -> bool:
    while (stop := line.rfind(b'"type":', start, stop)) >= 0:
        # The first block inside a result follows a bracket; a block beside the result, a comma.
        if _BLOCK_TYPE.match(line, stop) and line[stop - 2 : stop] != b"[{":
            return True
    return False
