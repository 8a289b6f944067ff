"""The one hook process: it takes an event once, asks each installed part, and merges their answers.

A part is imported only when it has work to do, since the hook runs at every prompt and tool call.
"""

from __future__ import annotations

from collections.abc import Callable

from tailseal._support.errors import Notices, describe_error
from tailseal._support.files import StrPath
from tailseal._support.payloads import LARGEST_PAYLOAD, TOO_LARGE
from tailseal.agents import hooks_of, started_in
from tailseal.agents.hook_command import EVENTS_OF_PART, PartOptions, Parts
from tailseal.agents.hooks import (
    START,
    Answer,
    Event,
    HookResult,
    Hooks,
    Payload,
    SettingsResult,
    Shown,
)
from tailseal.agents.shown import has_trace
from tailseal.arrival._answers import keep_answer, notes_on_answers

_SEPARATOR = "\n\n"
_ENDS = (Event.TURN_END, Event.SUBAGENT_END)
_MOST_NOTES = 3
_NOT_CHECKED = (
    f"{START}this is over {LARGEST_PAYLOAD >> 20} MiB, so it was not checked, and a message in it may be "
    "cut. Verify any such message in a file."
)


def answer_event(
    vendor: str, payload: Payload, parts: Parts, on_notice: Callable[[str], object] | None = None
) -> HookResult:
    """Answer what an agent sent to its hook, for all of these parts at once."""
    hooks, notices = hooks_of(vendor), Notices(on_notice)
    event = hooks.event_of(payload)
    if event is None:
        return {"answer": None, "notices": []}
    served = [name for name in parts if name in hooks.parts and event in EVENTS_OF_PART[name]]
    if payload.get(TOO_LARGE):  # Nothing of it was kept but its kind.
        is_told = "verify" in served and event not in _ENDS
        return {
            "answer": hooks.add_context(event, _NOT_CHECKED) if is_told else None,
            "notices": [],
        }
    answers, agent = [], parts.get("mail", PartOptions()).agent
    base, project = agent, parts.get("handoff", PartOptions()).place
    if "verify" in served and event not in _ENDS:
        answers.append(_verify(vendor, hooks, event, payload))
    if "mail" in served:
        answer, agent = _ask_mail(vendor, event, payload, parts["mail"], project, notices)
        answers.append(answer)
    if "verify" in served and event in _ENDS:
        try:
            keep_answer(vendor, hooks, event, payload, agent or base)
        except OSError as error:
            notices.add(f"the answer could not be kept: {describe_error(error)}")
    if "handoff" in served:
        # It goes last, since it can wait for the next prompt if the others have left no room.
        taken = sum(len(f"{hooks.context_in(one)}{_SEPARATOR}".encode()) for one in answers if one)
        own = parts["handoff"]
        own = own._replace(agent=agent) if agent and own.agent == base else own
        answers.append(_ask_handoff(vendor, payload, own, taken, notices))
    return {"answer": _merged(hooks, event, list(filter(None, answers))), "notices": notices.texts}


def _merged(hooks: Hooks, event: Event, answers: list[Answer]) -> Answer | None:
    """Return one answer that says what all of these do."""
    if len(answers) < 2:
        return next(iter(answers), None)
    if replacing := next((one for one in answers if "reason" in one), None):
        # It takes the place of a tool's result, which it ends with.
        before = [hooks.context_in(one) for one in answers if one is not replacing]
        return replacing | {"reason": _SEPARATOR.join([*before, replacing["reason"]])}
    return hooks.add_context(event, _SEPARATOR.join(map(hooks.context_in, answers)))


def answer_hook(vendor: str, payload: Payload) -> HookResult:
    """Check a prompt or a tool's result, or keep the answer of a turn. Mostly there is nothing to say."""
    return answer_event(vendor, payload, {"verify": PartOptions()})


def install_hook(
    vendor: str, *, settings: StrPath | None = None, dry_run: bool = False
) -> SettingsResult:
    """Add the verifying part to the hooks in the file `settings`, by default the project's."""
    from tailseal.agents.installer import install

    return install(vendor, "verify", PartOptions(), settings, dry_run=dry_run)


def uninstall_hook(
    vendor: str, *, settings: StrPath | None = None, dry_run: bool = False
) -> SettingsResult:
    """Take the verifying part out of the hooks again, and delete the answers that it has kept."""
    from tailseal.agents.installer import uninstall
    from tailseal.answers.keeping import prune
    from tailseal.answers.store import folder_for

    result = uninstall(vendor, "verify", settings, dry_run=dry_run)
    if not dry_run:
        prune(folder_for(), without=vendor)
    return result


def _verify(vendor: str, hooks: Hooks, event: Event, payload: Payload) -> Answer | None:
    """Return the answer that says what in a prompt or a result is whole, and what is only a piece."""
    is_prompt = event is Event.PROMPT
    shown = Shown(hooks.prompt_of(payload)) if is_prompt else hooks.shown_of_result(payload)
    place = "this prompt" if is_prompt else "this result"
    notes = notes_on_answers(vendor, payload, shown.text, place)[:_MOST_NOTES]
    lines, must_arrive = [START + note for note in notes], bool(notes)
    if has_trace(shown.text) or has_trace(shown.uncut or ""):
        from tailseal.arrival._verdicts import verdict_on

        verdict = verdict_on(shown, place, payload)
        lines, must_arrive = [verdict.text, *lines], must_arrive or verdict.is_alarm
    if not (text := "\n".join(filter(None, lines))):
        return None
    if must_arrive and not is_prompt:
        return hooks.warn_of_result(event, payload, text)
    return hooks.add_context(event, text)


def _ask_mail(
    vendor: str,
    event: Event,
    payload: Payload,
    options: PartOptions,
    project: str | None,
    notices: Notices,
) -> tuple[Answer | None, str | None]:
    """Return the mailbox's answer, that mail waits or that a tool call is denied, and the session's id."""
    from tailseal.mailbox import Mailbox, ProjectAddress
    from tailseal.mailbox.sessions import Sessions

    pool = ProjectAddress(options.place)  # A project's settings gave it, and not the user.
    mailbox = Mailbox.from_environment(pool, options.agent, on_notice=notices.add)
    if event is Event.TOOL_CALL:
        return mailbox.guard(vendor, payload)["answer"], None
    start = project or started_in(vendor, payload.get("cwd"))
    result, session = Sessions(mailbox, vendor, start).answer_hook(payload)
    return result["answer"], session.id if session else None


def _ask_handoff(
    vendor: str, payload: Payload, options: PartOptions, taken: int, notices: Notices
) -> Answer | None:
    """Return the answer that gives the agent one part of a pending handoff."""
    from tailseal.handoff import Handoff

    handoff = Handoff(options.place, on_notice=notices.add)
    return handoff.answer_hook(vendor, payload, agent=options.agent, taken=taken)["answer"]
