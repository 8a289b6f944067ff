"""`Mailbox`: all that `tailseal mail` does.

Each method imports its rules when it is called. An agent starts a process for every message, and
importing all of them would take longer than the work does.
"""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cached_property

from tailseal._support.clock import format_time, valid_seconds
from tailseal._support.errors import Notices, UsageError
from tailseal._support.ids import valid_id
from tailseal.envelope import TailsealError
from tailseal.mailbox._context import Context
from tailseal.mailbox._errors import NOT_FOR_SUBAGENTS, NotAllowedError, ReceiptError
from tailseal.mailbox._pool import Pool
from tailseal.mailbox._stores import open_store
from tailseal.mailbox._stores.address import folder_that_names_the_pool, is_given
from tailseal.mailbox._stores.protocol import Store
from tailseal.sessions.register import AGENT_VARIABLE, TOKEN_VARIABLE, Register, left_behind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from contextlib import AbstractContextManager
    from typing import Any

    from tailseal._support.files import StrPath
    from tailseal.agents.hooks import HookResult, SettingsResult
    from tailseal.envelope import Bytes, Source
    from tailseal.mailbox import _results as results

DEFAULT_BUDGET = 8000


class Mailbox:
    """One agent's use of one pool. A process can have many, for as many agents.

    `pool` is a `Pool`, or what `Pool` takes, which is then looked for at first use.
    `agent` is the caller's id, which `status`, `sweep`,
    `fence` and `doctor` do without. `token` is that of the agent's lease, if it runs under `serve`.
    `clock` returns the time in microseconds since 1970, and is the pool's by default. A result
    that can have `notices` lists them, and `on_notice` is also called with each as it arises.
    """

    def __init__(
        self,
        pool: Pool | StrPath | Store | None = None,
        agent: str | None = None,
        *,
        token: str | None = None,
        clock: Callable[[], int] | None = None,
        on_notice: Callable[[str], object] | None = None,
    ) -> None:
        self._given_pool = pool
        self._given_agent = agent
        self._token = token
        self._clock = clock
        self._on_notice = on_notice
        self._is_subagent = False
        # For a session: the id under which it sends, and the others that `ack` tries.
        self._own_id: str | None = None
        self._other_ids: Callable[[], list[str]] = list

    @classmethod
    def from_environment(
        cls,
        pool: Pool | StrPath | None = None,
        agent: str | None = None,
        *,
        on_notice: Callable[[str], object] | None = None,
    ) -> Mailbox:
        """Take the token, and the id if none is given, from the variables that `serve` sets."""
        if agent is None:
            agent = os.environ.get(AGENT_VARIABLE) or None
        token = os.environ.get(TOKEN_VARIABLE) or None
        return cls(pool, agent, token=token, on_notice=on_notice)

    @classmethod
    def of_this_session(
        cls,
        pool: Pool | StrPath | None = None,
        agent: str | None = None,
        *,
        on_notice: Callable[[str], object] | None = None,
    ) -> Mailbox:
        """As `from_environment`, but in an agent's shell the id is by default its session's.

        So it is if `agent` is that id's base. Given an ended session's id, it still sends under its own.
        """
        mailbox, register = cls.from_environment(pool, agent, on_notice=on_notice), Register()
        session = register.session_of_this_shell()
        if session is None or mailbox._store.address != session.pool:
            return mailbox
        ended = {one.id: one for one in left_behind(register.read(), session)}
        if agent not in (None, session.id, session.base, *ended):
            return mailbox
        from tailseal.agents import vendor_named

        is_taking = agent in ended and (agent != session.base or ended[agent].waiting_now())
        acting = str(agent) if is_taking else session.id
        mailbox = mailbox._as(acting, has_lease=bool(session.lease) and not is_taking)
        mailbox._own_id, mailbox._other_ids = session.id, lambda: [session.id, *ended]
        mailbox._is_subagent = vendor_named(session.vendor).is_subagents_shell()
        return mailbox

    def _as(self, agent: str, *, has_lease: bool) -> Mailbox:
        """Return another id's mailbox in the same pool."""
        token = self._token if has_lease else None
        return Mailbox(
            self._store, agent, token=token, clock=self._clock, on_notice=self._on_notice
        )

    # The pool and the id are checked at first use, so that a hook can tell its agent what is wrong.

    @cached_property
    def _store(self) -> Store:
        """Open the pool's store, at first use."""
        pool = self._given_pool
        if isinstance(pool, Store):
            return pool
        return pool._store if isinstance(pool, Pool) else open_store(pool)

    @property
    def _agent(self) -> str:
        """Return the caller's id. Raise if there is none, or it is not valid."""
        if self._given_agent is None:
            raise UsageError(f"say who you are with --as ID, or set {AGENT_VARIABLE}")
        return valid_id(self._given_agent)

    @property
    def _reader(self) -> str:
        """As `_agent`, for reading mail or committing it."""
        if self._is_subagent:
            raise TailsealError(NOT_FOR_SUBAGENTS)
        return self._agent

    def _context(self) -> Context:
        store = self._store
        return Context(store, self._clock or store.now, self._token, Notices(self._on_notice))

    # An agent's mail.

    def register(self, *, vendor: str | None = None) -> results.RegisterResult:
        """Say that the agent is reachable now, and sweep a few rows that are stale."""
        from tailseal.mailbox._leases import require_no_other_holder
        from tailseal.mailbox._presence import refresh
        from tailseal.mailbox._sessions.record import forget_if_ended
        from tailseal.mailbox._sweeping import sweep_in_passing

        context, agent = self._context(), self._agent
        seen = refresh(context, agent, vendor, lambda: require_no_other_holder(context, agent))
        forget_if_ended(context, agent)
        return {"id": agent, "last_seen": format_time(seen), "swept": sweep_in_passing(context)}

    def attend(self, *, vendor: str | None = None) -> AbstractContextManager[None]:
        """Keep the agent reachable during a `with` block, and end that with the block.

        It stays reachable for a reply that it has asked for. Trouble goes to `on_notice`.
        """
        from tailseal.mailbox._attendance import attend

        return attend(self._context, self._agent, vendor, self._on_notice or (lambda _: None))

    def send(
        self,
        to: str,
        body: Bytes | Source,
        *,
        ask: bool = False,
        reply_to: str | None = None,
        reply_by: float | None = None,
    ) -> results.SendResult:
        """Deliver `body`, which is bytes or a binary file, or raise UnreachableError.

        With `ask`, a reply is owed within `reply_by` seconds, or 30 minutes. A failure, other than
        of size or usage, keeps the body and says where.
        """
        from tailseal.mailbox._sending import send

        sender, to, context = self._own_id or self._agent, valid_id(to), self._context()
        return send(context, sender, to, body, ask=ask, reply_to=reply_to, reply_by=reply_by)

    def send_to_each(
        self,
        recipients: Iterable[str],
        body: Bytes | Source,
        *,
        ask: bool = False,
        reply_to: str | None = None,
        reply_by: float | None = None,
        show: Callable[[results.SendOutcome], object] | None = None,
    ) -> list[results.SendOutcome]:
        """As `send`, once to each recipient. A send that fails is an outcome, and is not raised.

        Wrong usage is raised before anything is sent. `show` gets each outcome as it comes.
        """
        from tailseal.mailbox._sending import send_to_each

        if isinstance(recipients, str):
            raise UsageError("give a list of recipients, and not one string")
        sender, ids = self._own_id or self._agent, dict.fromkeys(map(valid_id, recipients))
        outcomes = []
        for outcome in send_to_each(
            self._context(), sender, ids, body, ask=ask, reply_to=reply_to, reply_by=reply_by
        ):
            outcomes.append(outcome)
            if show:
                show(outcome)
        return outcomes

    def check(
        self,
        *,
        max_bytes: int = DEFAULT_BUDGET,
        wait: float = 0,
        require_sealed: bool = False,
        layout: str = "json",
        show: Callable[[results.CheckResult], object] | None = None,
    ) -> results.CheckResult:
        """Claim the mail that `render` prints within `max_bytes`, as `json` or as `text`.

        `wait` is how many seconds to wait for some. Nothing is committed until `ack`.

        A front end prints the result in `show`. If that fails, no reply counts as having come. If it
        raises OSError, to say that nothing at all was printed, the mail is also unread again.
        """
        from tailseal.mailbox._checking import CheckOptions, check
        from tailseal.mailbox._output import format_named

        agent, context = self._reader, self._context()
        if not isinstance(max_bytes, int) or max_bytes < 0:
            raise UsageError(f"max_bytes has to be a whole number, not {max_bytes!r}")
        options = CheckOptions(format_named(layout), max_bytes, require_sealed)
        return check(context, agent, options, valid_seconds("wait", wait), show)

    def wait_for_mail(
        self, seconds: float, *, each_second: Callable[[], object] | None = None
    ) -> bool:
        """Return whether mail waits within that time, and claim none. `each_second` can raise to end it."""
        from tailseal.mailbox._checking import wait_for_mail

        return wait_for_mail(self._store.inbox(self._agent), seconds, each_second=each_second)

    @staticmethod
    def render(result: results.CheckResult, layout: str = "json") -> str:
        """Return what `tailseal mail check` prints for this result."""
        from tailseal.mailbox._output import format_named

        return format_named(layout).render(result)

    def ack(self, receipt: str) -> results.AckResult:
        """Commit what the `check` that gave `receipt` showed, or raise ReceiptError."""
        from tailseal.mailbox._receipts import ack

        try:
            return ack(self._context(), self._reader, receipt)
        except ReceiptError:
            for agent in set(self._other_ids()) - {self._agent}:
                with suppress(ReceiptError):
                    return ack(self._as(agent, has_lease=False)._context(), agent, receipt)
            raise

    def clear_owed(self, reference: str | None = None) -> list[str]:
        """Give up on the reply to one ask, or on all that are overdue. Return their references."""
        from tailseal.mailbox._obligations import clear

        return clear(self._context(), self._agent, reference)

    # The whole pool.

    def status(self) -> results.StatusResult:
        """Describe every agent that has a row or an inbox. What could not be read is in `errors`."""
        from tailseal.mailbox._status import status

        return status(self._context())

    def sweep(
        self, *, prune_archive: str | None = None, clear_owed: str | None = None
    ) -> results.SweepResult:
        """Remove every stale row, and what crashed senders left half-written. Mail stays.

        Each option also does what the method of its name does. `clear_owed=""` clears all that are overdue.
        """
        from tailseal.mailbox._presence import parse_age
        from tailseal.mailbox._sweeping import sweep

        if prune_archive is not None:
            parse_age(prune_archive)
        result: results.SweepResult = {"swept": []}
        if clear_owed is not None:  # This comes first, since it can find its reference to be wrong.
            result["cleared"] = self.clear_owed(clear_owed)
        if prune_archive is not None:
            result["pruned"] = self.prune_archive(prune_archive)["pruned"]
        try:
            result["swept"] = sweep(self._context())
        except NotAllowedError:
            if clear_owed is None:  # An agent may clear what it is owed without leave to sweep.
                raise
        return result

    def prune_archive(self, older_than: str) -> results.PruneResult:
        """Delete the mail that was acknowledged at least that long ago, such as `30d` or `12h`."""
        from tailseal.mailbox._sweeping import prune_archive

        return {"pruned": prune_archive(self._context(), older_than)}

    def doctor(self) -> results.DoctorResult:
        """Say what is wrong with the pool, or weakens its guarantees."""
        from tailseal.mailbox._doctor import examine

        return {"findings": examine(self._context())}

    def fence(self, *, wait: float = 6) -> results.FenceResult:
        """End every lease, and watch for `wait` seconds whether any supervisor goes on."""
        from tailseal.mailbox._leases import fence

        return fence(self._context(), valid_seconds("wait", wait))

    # Around an agent.

    def serve(
        self, command: Sequence[str], *, vendor: str | None = None, cue: str = "auto"
    ) -> results.ServeResult:
        """Run the agent on this process's standard streams until it ends, and cue it for mail.

        `vendor` goes into its row, and says which agent it is if the command does not. `cue` is
        `auto` to cue only a known agent, `type` to type into any other program too, or `none`.
        Raise LeaseError if another process serves this id, or if the lease is ended meanwhile.
        """
        from tailseal.mailbox._supervise.serve import serve

        if not command or isinstance(command, str):
            raise UsageError("give the agent's command, as a list of its words")
        if cue not in ("auto", "type", "none"):
            raise UsageError(f"cue has to be auto, type or none, not {cue!r}")
        context = self._context()
        exit_code = serve(context, self._agent, command, vendor, cue)
        return {"exit_code": exit_code, "notices": context.notices.texts}

    def install_hooks(
        self, vendor: str, *, settings: StrPath | None = None, dry_run: bool = False
    ) -> SettingsResult:
        """Add mail's part to the hooks in the file `settings`, by default the project's.

        They act for this mailbox's agent. If it has none, they act only under `serve`.
        """
        from tailseal.agents.hook_command import PartOptions
        from tailseal.agents.installer import install
        from tailseal.mailbox.provisioning import address_in_files, is_same_pool

        address = self._store.address
        options = PartOptions(self._agent, address) if self._given_agent else PartOptions()
        result = install(
            vendor,
            "mail",
            options,
            settings,
            dry_run=dry_run,
            default_project=folder_that_names_the_pool(),
            is_found_from=lambda folder: (
                not options.place or is_same_pool(address_in_files(str(folder)) or folder, address)
            ),
        )
        if not dry_run:
            self._store.remember_server()
        if self._given_agent and (advice := self._store.advice_for_hooks()):
            result["next_step"] = "; ".join(filter(None, [result["next_step"], advice]))
        return result

    def uninstall_hooks(
        self, vendor: str, *, settings: StrPath | None = None, dry_run: bool = False
    ) -> SettingsResult:
        """Take mail's part out of the hooks. Refuse if it acts for another agent. No pool is needed."""
        from tailseal.agents.installer import uninstall

        agent = self._given_agent
        return uninstall(
            vendor,
            "mail",
            settings,
            dry_run=dry_run,
            default_project=folder_that_names_the_pool(),
            only_of=agent,
        )

    def answer_hook(self, vendor: str, payload: Mapping[str, Any]) -> HookResult:
        """Answer what a vendor sent to the hook: find its session, refresh that one's row, and say if mail waits.

        Trouble is told to the agent and not raised, since a hook that fails can block the prompt.
        """
        from tailseal.agents import started_in
        from tailseal.mailbox._sessions.service import Sessions

        return Sessions(self, vendor, started_in(vendor, payload.get("cwd"))).answer_hook(payload)[
            0
        ]

    def _pool_option(self) -> str | None:
        """Return what the agent has to give as --pool. It is shown, so it holds no credential."""
        pool = self._given_pool
        if isinstance(pool, (Pool, Store)):
            return self._store.address
        if pool is None or not is_given(pool):
            return None
        return os.fspath(pool) if self._store.folder else self._store.address

    def guard(self, vendor: str, payload: Mapping[str, Any]) -> HookResult:
        """Answer the hook before a tool call. Whatever cannot be read is allowed."""
        from tailseal.agents import hooks_of
        from tailseal.agents.hooks import Event
        from tailseal.mailbox._sessions.service import Sessions
        from tailseal.mailbox._supervise.guard import reads_mail, reason_to_deny, why_guarded
        from tailseal.mailbox._supervise.turns import note_event

        hooks, why = hooks_of(vendor), None
        with suppress(TailsealError, OSError):
            if hooks.is_own(payload) and self._token:
                served = Sessions(self, vendor)._of_serve
                context, agent = served._context(), served._agent
                why = why_guarded(context, agent)
                note_event(context, agent, vendor, Event.TOOL_CALL, payload)
        reason = reason_to_deny(payload, why) if why else None
        if payload.get("agent_id") and reads_mail(payload):
            reason = f"Tailseal: {NOT_FOR_SUBAGENTS}."
        return {"answer": hooks.deny_tool_call(reason) if reason else None, "notices": []}
