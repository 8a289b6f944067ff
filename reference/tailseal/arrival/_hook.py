"""The one hook process: it takes an event once, asks each installed part, and merges their answers.

A part is imported only when it has work to do, since the hook runs at every prompt and tool call.
"""

from __future__ import annotations

from collections.abc import Callable

from tailseal._support.errors import Notices
from tailseal._support.files import StrPath
from tailseal.agents import hooks_of
from tailseal.agents.hook_command import EVENTS_OF_PART, PartOptions, Parts
from tailseal.agents.hooks import Answer, Event, HookResult, Hooks, Payload, SettingsResult, Shown
from tailseal.agents.shown import has_trace

_SEPARATOR = "\n\n"


def answer_event(
    vendor: str, payload: Payload, parts: Parts, on_notice: Callable[[str], object] | None = None
) -> HookResult:
    """Answer what an agent sent to its hook, for all of these parts at once."""
    hooks, notices = hooks_of(vendor), Notices(on_notice)
    event = hooks.event_of(payload)
    if event is None:
        return {"answer": None, "notices": []}
    asked = {name: options for name, options in parts.items() if event in EVENTS_OF_PART[name]}
    answers = []
    if "verify" in asked:
        answers.append(_verify(hooks, event, payload))
    if "mail" in asked:
        answers.append(_ask_mail(vendor, event, payload, asked["mail"], notices))
    if "handoff" in asked:
        # It goes last, since it can wait for the next prompt if the others have left no room.
        taken = sum(len(f"{hooks.context_in(one)}{_SEPARATOR}".encode()) for one in answers if one)
        answers.append(_ask_handoff(vendor, payload, asked["handoff"], taken, notices))
    given = [answer for answer in answers if answer]
    if len(given) > 1:  # Only at a session's start or a prompt, where each answer is context.
        given = [hooks.add_context(event, _SEPARATOR.join(map(hooks.context_in, given)))]
    return {"answer": given[0] if given else None, "notices": notices.texts}


def answer_hook(vendor: str, payload: Payload) -> HookResult:
    """Verify the sealed messages in a prompt or a tool's result. With none, there is no answer."""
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
    """Take the verifying part out of the hooks again."""
    from tailseal.agents.installer import uninstall

    return uninstall(vendor, "verify", settings, dry_run=dry_run)


def _verify(hooks: Hooks, event: Event, payload: Payload) -> Answer | None:
    """Return the answer that gives the verdict of each sealed message in a prompt or a result."""
    is_prompt = event is Event.PROMPT
    shown = Shown(hooks.prompt_of(payload)) if is_prompt else hooks.shown_of_result(payload)
    if not (has_trace(shown.text) or has_trace(shown.uncut or "")):
        return None
    from tailseal.arrival._verdicts import verdict_on

    verdict = verdict_on(shown, is_prompt=is_prompt)
    if verdict.is_alarm and not is_prompt:
        return hooks.warn_of_result(event, payload, verdict.text)
    return hooks.add_context(event, verdict.text) if verdict.text else None


def _ask_mail(
    vendor: str, event: Event, payload: Payload, options: PartOptions, notices: Notices
) -> Answer | None:
    """Return the mailbox's answer: that mail waits, or that a tool call is denied."""
    from tailseal.mailbox import Mailbox, ProjectAddress

    pool = ProjectAddress(options.place)  # A project's settings gave it, and not the user.
    mailbox = Mailbox.from_environment(pool, options.agent, on_notice=notices.add)
    ask = mailbox.guard if event is Event.TOOL_CALL else mailbox.answer_hook
    return ask(vendor, payload)["answer"]


def _ask_handoff(
    vendor: str, payload: Payload, options: PartOptions, taken: int, notices: Notices
) -> Answer | None:
    """Return the answer that gives the agent one part of a pending handoff."""
    from tailseal.handoff import Handoff

    handoff = Handoff(options.place, on_notice=notices.add)
    return handoff.answer_hook(vendor, payload, agent=options.agent, taken=taken)["answer"]
