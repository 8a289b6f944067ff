"""`Sessions`: what a hook or an MCP server calls, to act under its own session's id."""

from __future__ import annotations

import os
import shlex
import time
from collections.abc import Callable
from contextlib import suppress

from tailseal._support.clock import describe_seconds
from tailseal._support.errors import Notices, UsageError, describe_error
from tailseal._support.ids import valid_id
from tailseal._support.text import count, escape
from tailseal.agents import hooks_of, vendor_named
from tailseal.agents.callers import caller_of, shows_a_user, was_started_headless
from tailseal.agents.hooks import Answer, Event, HookResult, Hooks, Payload
from tailseal.agents.shown import text_in
from tailseal.agents.tools import waiting_notice
from tailseal.envelope import TailsealError
from tailseal.mailbox._attendance import is_attended_elsewhere
from tailseal.mailbox._context import Context
from tailseal.mailbox._leases import may_be_served
from tailseal.mailbox._service import Mailbox
from tailseal.mailbox._sessions.record import MOST_WAKES, record_of, stored_record
from tailseal.mailbox._sessions.watching import waiting_for
from tailseal.mailbox._status import agent_status
from tailseal.mailbox._stores.address import ADDRESS_VARIABLE, ProjectAddress
from tailseal.mailbox._stores.protocol import Key, Kind
from tailseal.mailbox._supervise.latch import clear_latch
from tailseal.mailbox._supervise.turns import note_event
from tailseal.sessions.joining import Caller, Seat, join
from tailseal.sessions.register import AGENT_VARIABLE, Register, Session, left_behind, newest

_SECONDS_AFTER_STALL = 30  # For so long, no hook makes the agent wait for the pool again.
_RESULTS = (Event.TOOL_RESULT, Event.TOOL_FAILURE)
_EVENTS = (Event.SESSION_START, Event.SESSION_END, Event.PROMPT, Event.TURN_END, *_RESULTS)


class Sessions:
    """The sessions of one vendor's agent. `mailbox` has the id and the pool that its settings give."""

    def __init__(self, mailbox: Mailbox, vendor: str, project: object = None) -> None:
        self.vendor, self.register = vendor, Register(project)
        self._of_settings = self._of_serve = mailbox
        if mailbox._token and (agent := os.environ.get(AGENT_VARIABLE)):
            pool = os.environ.get(ADDRESS_VARIABLE) and ProjectAddress(None)
            self._of_serve = Mailbox(
                pool or mailbox._given_pool,
                agent,
                token=mailbox._token,
                on_notice=mailbox._on_notice,
            )

    @property
    def base(self) -> str:
        return self._of_serve._agent

    def has_seat(self, session: Session) -> bool:
        """Whether a session acts under this base, in this pool."""
        return (session.base, session.pool) == (self.base, self._of_serve._store.address)

    def join(self, caller: Caller, update: Callable[[Session], object] = bool) -> Session:
        """Return the caller's session, live and with an id. `update` can change it before it is saved."""
        token = self._of_serve._token
        served = (
            Seat(self._of_serve._agent, self._of_serve._store.address, token[:8]) if token else None
        )
        try:
            seat = Seat(self._of_settings._agent, self._of_settings._store.address)
        except TailsealError:
            if not served:
                raise
            seat = served._replace(lease="")
        with self.register.editing() as sessions:
            session = join(sessions, caller, seat, served, self._is_anothers)
            store = self._context(session).store
            session.row_file, *session.inbox_folders = store.local_paths(session.id) or [""]
            session.variable = vendor_named(self.vendor).session_variable if self.vendor else ""
            update(session)
        return session

    def _is_anothers(self, seat: Seat, agent: str) -> bool:
        """Whether an id is served, is a live session's elsewhere, or is numbered and some other agent's own."""
        context = self._in_pool(seat.pool)._context()
        with suppress(TailsealError, OSError):  # Whoever needs the pool next says what is wrong.
            record = stored_record(context, agent)
            if agent != seat.base and record.get("base") != seat.base:
                return bool(record) or context.store.inbox(agent).exists()
            is_ours = (record.get("host"), record.get("register")) == (
                os.uname().nodename,
                self.register.folder,
            )
            is_elsewhere = bool(record) and not is_ours and is_attended_elsewhere(context, agent)
            return is_elsewhere or may_be_served(context, agent)
        return False

    def _in_pool(self, pool: str) -> Mailbox:
        return self._of_serve if self._of_serve._store.address == pool else self._of_settings

    def mailbox(self, session: Session, agent: str | None = None) -> Mailbox:
        """Return the session's mailbox, or that of another id in its pool."""
        return self._in_pool(session.pool)._as(
            valid_id(agent or session.id), has_lease=bool(session.lease and not agent)
        )

    def _context(self, session: Session) -> Context:
        return self.mailbox(session)._context()

    def publish(self, session: Session) -> None:
        """Describe a session in the pool."""
        self._context(session).write_json(
            Key(Kind.SESSION, session.id), record_of(session, self.register)
        )

    def reader(self, session: Session, agent: str | None, *, is_subagent: bool) -> Mailbox:
        """Return the mailbox that a session reads: its own, or that of the ended session `agent`."""
        if agent not in (None, session.id, *self.ended_ids(session)):
            raise UsageError(
                f"{escape(str(agent)[:80])} is no ended session of {session.base}, so its mail is not yours"
            )
        mailbox = self.mailbox(session, None if agent == session.id else agent)
        mailbox._is_subagent, mailbox._other_ids = is_subagent, lambda: self.ended_ids(session)
        return mailbox

    def ended_ids(self, session: Session) -> list[str]:
        """Return the ids with the same base that no session has now, and whose mail this one may take."""
        context, ended = self._context(session), left_behind(self.register.read(), session)
        is_free = (one for one in ended if not may_be_served(context, one.id))
        return [one.id for one in is_free if not is_attended_elsewhere(context, one.id)]

    def mail_left_behind(self, session: Session) -> dict[str, list[str]]:
        """Return the names of the messages that wait for each ended session with the same base."""
        found = {
            agent: waiting_for(self._context(session), agent) for agent in self.ended_ids(session)
        }
        return {agent: names for agent, names in found.items() if names}

    # The hook. It never commits any mail.
    #
    #     event           the agent is told that mail waits                    the latch
    #     session start   as context, where that is safe                       stays
    #     prompt          as context                                           is cleared: a new turn begins
    #     tool result     as context, once for each message                    stays
    #     turn end        by being kept going, once, if it is interactive      is cleared, unless the turn goes on

    def answer_hook(self, payload: Payload) -> tuple[HookResult, Session | None]:
        """Answer what the vendor sent to the hook, and return the session too.

        Trouble is told to the agent and not raised, since a hook that fails can block the prompt.
        """
        hooks, notices = hooks_of(self.vendor), Notices(self._of_settings._on_notice)
        event, session, answer, began = hooks.event_of(payload), None, None, time.time()
        if self._of_serve._given_agent and event in _EVENTS and not payload.get("agent_id"):
            folder = os.path.realpath(text_in(payload.get("cwd")).replace("\0", ""))
            caller = caller_of(self.vendor, text_in(payload.get("session_id"))[:200] or "-", folder)
            try:
                if event is Event.SESSION_END:
                    self._end(caller)
                else:
                    session = self.join(
                        caller, lambda one: _note(one, hooks, event, payload, folder)
                    )
                    answer = self._answer(session, hooks, event, payload)
            except (TailsealError, OSError) as error:
                trouble = f"Your mailbox could not be read, so mail may be waiting: {describe_error(error)}"
                notices.add(trouble)
                if session:
                    self._note_trouble(session, event, has_waited=time.time() - began > 1)
                answer = (
                    hooks.add_context(event, trouble)
                    if event in hooks.events_with_context
                    else None
                )
        return {"answer": answer, "notices": notices.texts}, session

    def _note_trouble(self, session: Session, event: Event | None, *, has_waited: bool) -> None:
        with suppress(TailsealError, OSError), self.register.changing(session) as present:
            present.is_working &= event is not Event.TURN_END
            if has_waited:
                present.stalled_at = time.time()

    def _end(self, caller: Caller) -> None:
        """Record that a session has ended, unless it is also open in another process."""
        with self.register.editing() as sessions:
            named = (
                one for one in sessions if (one.vendor, one.name) == (caller.vendor, caller.name)
            )
            session = next(
                (one for one in named if one.process in caller.processes or not one.is_live), None
            )
            if session is None or session.has_ended:
                return
            session.has_ended, session.seen_at = True, time.time()
            if session.is_watched or any(one.id == session.id and one.is_live for one in sessions):
                return
        self.publish(session)

    def _answer(
        self, session: Session, hooks: Hooks, event: Event, payload: Payload
    ) -> Answer | None:
        """Return the answer that tells of waiting mail, and record that it was given."""
        if 0 <= time.time() - session.stalled_at < _SECONDS_AFTER_STALL:
            raise TailsealError("the pool did not answer a moment ago")
        mailbox = self.mailbox(session)
        context, agent = mailbox._context(), session.id
        mailbox.register(vendor=None if session.lease else self.vendor)
        if event in (Event.SESSION_START, Event.PROMPT):
            self._tell_serve(event, payload)
        news, names = self._news(session, only_new=event in _RESULTS)
        answer = None
        if news and event is Event.TURN_END:
            answer = _keep_going(session, hooks, payload, news)
        elif news and event in _RESULTS:
            answer = hooks.warn_of_result(event, payload, news)
        elif news and event in hooks.events_with_context:
            answer = hooks.add_context(event, news)
        is_over = event is Event.TURN_END and not answer
        if is_over or event is Event.PROMPT:
            clear_latch(context, agent)
        if is_over:
            self._tell_serve(event, payload)
        with self.register.changing(session) as session:
            # What a session is told as it starts is not read before its first prompt.
            if answer and event is not Event.SESSION_START:
                session.wakes += event is Event.TURN_END and not set(names) <= set(session.told)
                session.told = names
            if is_over:
                session.is_working, session.seen_at = False, time.time()
        if not session.is_watched:
            self.publish(session)
        return answer

    def _tell_serve(self, event: Event, payload: Payload) -> None:
        """Update the turn record. `serve` has to know of every session on its terminal, whatever its id."""
        note_event(self._of_serve._context(), self.base, self.vendor, event, payload)

    def _news(self, session: Session, *, only_new: bool) -> tuple[str, list[str]]:
        """Return the lines that say what mail waits, and the messages' names."""
        context, told = self._context(session), set(session.told)
        pool = self._in_pool(session.pool)._pool_option()
        options = ["--pool", pool] if pool else []
        status = agent_status(context, session.id)
        if status["unread"] is None or status["claimed"] is None:
            raise TailsealError(status["errors"][0])
        lines, names = (
            [],
            waiting_for(context, session.id) if status["unread"] or status["claimed"] else [],
        )
        if status["oldest_age_seconds"] is not None and not (only_new and told.issuperset(names)):
            messages = count(status["unread"] + status["claimed"], "message")
            age = describe_seconds(status["oldest_age_seconds"])
            lines.append(waiting_notice(messages, age, shlex.join(["--as", session.id, *options])))
        for agent, theirs in self.mail_left_behind(session).items():
            names = [*names, *newest(theirs)]
            if not told.issuperset(theirs):
                command = shlex.join(["tailseal", "mail", "check", "--as", agent, *options])
                lines.append(f"Mail: {left_behind_notice(agent)} In a shell, run `{command}`.")
        return "\n".join(lines), names


def left_behind_notice(agent: str) -> str:
    """Return the words that offer an ended session's mail to another."""
    return (
        f"{agent}, another session of yours, has ended with mail unread. That mail may answer "
        f'questions that you did not ask. To take it, call mail_check with of="{agent}".'
    )


def _note(session: Session, hooks: Hooks, event: Event, payload: Payload, folder: str) -> None:
    """Record what an event shows of its session."""
    session.folder = folder
    session.transcript = hooks.session_named(payload) or session.transcript
    if (
        payload.get("source") == "resume"
    ):  # It is another conversation than the one that it follows.
        session.transcript_before = ""
    session.address = text_in(payload.get("wake_address")) or session.address
    # A headless run can resume a session that is still open on a screen.
    session.is_interactive = _is_interactive(session, hooks, payload) or shows_a_user(session)
    if event is Event.PROMPT:
        session.begin_turn(hooks.prompt_of(payload), payload.get("permission_mode"))
    elif event in _RESULTS:
        session.is_working = True


def _is_interactive(session: Session, hooks: Hooks, payload: Payload) -> bool:
    """Whether the run that sent this event is known to have a person at it."""
    if was_started_headless(session.vendor):
        return False  # Its transcript would say how the session began, perhaps on a screen.
    said = hooks.is_interactive(payload)
    return shows_a_user(session) if said is None else said


def _keep_going(session: Session, hooks: Hooks, payload: Payload, news: str) -> Answer | None:
    """Return the answer that refuses to let a turn end, if that is allowed.

    A headless run would print the model's remark about its mail in place of its answer. Asking once is
    enough, since a second refusal could go on for ever.
    """
    is_allowed = _is_interactive(session, hooks, payload) and session.wakes < MOST_WAKES
    return hooks.keep_going(news) if is_allowed and not hooks.was_kept_going(payload) else None
