"""The hook's part in `tailseal.answers`: it keeps each answer, and looks for pieces in what arrives."""

from __future__ import annotations

import re

from tailseal._support.ids import is_valid_id
from tailseal.agents import VENDORS_THAT_PRINT_FIRST
from tailseal.agents.hooks import Event, Hooks, Payload, texts_of_call
from tailseal.answers.pipes import end_turn, mark_turn, others_in_pipeline, wait_for
from tailseal.answers.store import folder_for, recent, session_key

# These show a proved text a page or a part at a time, and say so themselves.
_OUR_TOOLS = r"tailseal\S{0,2}_(?:mail_check|open\b|handoff)"
_OUR_COMMANDS = r"tailseal['\"]? (?:mail check|handoff|open)\b"
_OUR_FILES = r"\.tailseal/(?:answers|handoff)/"
# A here-document, or quoted words that no shell is given to run.
_PROSE = r"""(?s)<<.*|(?P<run>sh -l?c )?(?:'[^']*'|"(?:\\.|[^"\\])*")"""
_LONGEST_CALL = 4096
_SENDER_DIED = (
    "an agent in the same pipeline ended before it had finished its answer. If this prompt is that "
    "answer, it lacks its end, which was never kept."
)
_HANDOFF_PART = "TAILSEAL-HANDOFF/1 id="


def keep_answer(
    vendor: str, hooks: Hooks, event: Event, payload: Payload, agent: str | None
) -> None:
    """Keep the answer with which a turn, or a subagent, has ended."""
    from tailseal.answers.keeping import keep

    author = f"{agent} ({vendor})" if agent and is_valid_id(agent) else f"a session of {vendor}"
    text, was_stopped = hooks.answer_of(payload)
    is_subagent = event is Event.SUBAGENT_END
    keep(
        folder_for(payload.get("cwd")),
        text,
        session=session_key(vendor, payload),
        vendor=vendor,
        agent=None if is_subagent else agent,
        author=f"a subagent of {author}" if is_subagent else author,
        parent=session_key(vendor, {**payload, "agent_id": ""})
        if is_subagent and was_stopped
        else None,
        was_stopped=was_stopped and not is_subagent,
    )

    if not is_subagent:
        end_turn(vendor, payload)


def notes_on_answers(vendor: str, payload: Payload, text: str, place: str) -> list[str]:
    """Return a sentence for each piece of an answer in `text`, and for each subagent that a limit stopped."""
    folder, session = folder_for(payload.get("cwd")), session_key(vendor, payload)
    if "prompt" in payload and vendor in VENDORS_THAT_PRINT_FIRST:
        mark_turn(vendor, payload)
    notes = [_SENDER_DIED] * wait_for(others_in_pipeline(vendor, payload))
    if not (records := recent(folder)):
        return notes
    from tailseal.answers.matching import news_for, notes_on

    notes += news_for(session, records)
    if _calls_our_reader(payload) or _HANDOFF_PART in text:
        return notes
    return notes + notes_on(text, records, lambda record: record["session"] == session, place)


def _calls_our_reader(payload: Payload) -> bool:
    call = payload.get("tool_input")
    command = str(call.get("command") if isinstance(call, dict) else call)[:_LONGEST_CALL]
    command = re.sub(_PROSE, lambda one: one[0] * bool(one["run"] or " " not in one[0]), command)
    return bool(
        re.search(_OUR_TOOLS, str(payload.get("tool_name")))
        or re.search(_OUR_COMMANDS, command)
        or any(re.search(_OUR_FILES, text[:_LONGEST_CALL]) for text in texts_of_call(payload))
    )
