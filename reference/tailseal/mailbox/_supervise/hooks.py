"""The hooks that keep an agent reachable and tell it of mail. They never commit any.

event           the agent is told that mail waits      the latch
session start   as context, where that is safe         stays
prompt          as context                             is cleared: a new turn begins
turn end        by being kept going, once              is cleared, unless the turn goes on
"""

from __future__ import annotations

import shlex

from tailseal._support.clock import describe_seconds
from tailseal._support.errors import describe_error
from tailseal._support.text import count
from tailseal.agents import hooks_of
from tailseal.agents.hooks import Answer, Event, Hooks, Payload
from tailseal.agents.tools import waiting_notice
from tailseal.envelope import TailsealError
from tailseal.mailbox._context import Context
from tailseal.mailbox._status import agent_status
from tailseal.mailbox._supervise.latch import clear_latch
from tailseal.mailbox._supervise.turns import note_event

EVENTS = (Event.SESSION_START, Event.PROMPT, Event.TURN_END)


def answer(
    context: Context, agent: str, vendor: str, event: Event, payload: Payload, pool: str | None
) -> Answer | None:
    """Record a hook's event, and return the answer that tells of waiting mail.

    `pool` is what the agent has to give as --pool, if anything.
    """
    hooks = hooks_of(vendor)
    if event is not Event.TURN_END:
        note_event(context, agent, vendor, event, payload)
    news = _news(context, agent, pool)
    # Asking once is enough: a second refusal to stop could go on for ever.
    if event is Event.TURN_END and news and not hooks.was_kept_going(payload):
        return hooks.keep_going(news)
    if event is not Event.SESSION_START:
        clear_latch(context, agent)
    if event is Event.TURN_END:
        note_event(context, agent, vendor, event, payload)
    return as_context(hooks, event, news)


def as_context(hooks: Hooks, event: Event, text: str | None) -> Answer | None:
    """Return the answer that gives the model this text, if the event allows one."""
    if text and event in hooks.events_with_context:
        return hooks.add_context(event, text)
    return None


def describe_trouble(error: TailsealError | OSError) -> str:
    """Return what the agent is told if its mailbox cannot be read."""
    return f"Your mailbox could not be read, so mail may be waiting: {describe_error(error)}"


def _news(context: Context, agent: str, pool: str | None) -> str | None:
    """Return the notice that mail waits, or None if none does."""
    status = agent_status(context, agent)
    if status["unread"] is None or status["claimed"] is None:
        raise TailsealError(status["errors"][0])
    if status["oldest_age_seconds"] is None:
        return None
    options = ["--as", agent, "--pool", pool] if pool else ["--as", agent]
    return waiting_notice(
        count(status["unread"] + status["claimed"], "message"),
        describe_seconds(status["oldest_age_seconds"]),
        shlex.join(options),
    )
