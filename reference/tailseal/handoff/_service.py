"""`Handoff`: all that `tailseal handoff` does in a project, and when it holds the project's lock."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypedDict

from tailseal._support.clock import now, valid_seconds
from tailseal._support.errors import Notices, UsageError, describe_error
from tailseal._support.files import StrPath
from tailseal._support.ids import valid_id
from tailseal.agents import hooks_of, vendor_named
from tailseal.agents.hook_command import PartOptions
from tailseal.agents.hooks import HookResult, SettingsResult
from tailseal.envelope import TailsealError
from tailseal.handoff import _hook
from tailseal.handoff._content import Options
from tailseal.handoff._evidence import (
    accept_tokens,
    look_in_transcripts,
    shows_an_abandoned_delivery,
)
from tailseal.handoff._fetch import read_part, start_again
from tailseal.handoff._links import Link, Links, source_warnings
from tailseal.handoff._listing import find_session, list_sessions
from tailseal.handoff._pair import Pair, choose_pair, kept_parts_warning, pending_pairs
from tailseal.handoff._parts import tokens_in
from tailseal.handoff._prepare import content_for, pair_status, prepare, tell_of_content
from tailseal.handoff._project import Project
from tailseal.handoff._relink import follow, relink
from tailseal.handoff._results import (
    AckResult,
    CancelResult,
    LaunchResult,
    LinkResult,
    PrepareResult,
    PreviewResult,
    ReadResult,
    SessionInfo,
    StatusResult,
)
from tailseal.handoff._states import State

if TYPE_CHECKING:
    from typing import Unpack

_SECONDS_BETWEEN_LOOKS = 0.2


class Asked(TypedDict, total=False):
    """What `prepare`, `preview` and `launch` can be asked for. docs/handoff.md has each."""

    budget: int
    skipped: bool
    send_secrets: bool
    sessions: Sequence[StrPath]


class Handoff:
    """The handoffs between the agents of one project.

    `project` is its folder. By default, that is the nearest project, here or above, or else the
    current folder. `clock` returns the time in microseconds since 1970. A result that
    can have `notices` lists them, and `on_notice` is also called with each as it arises.
    """

    def __init__(
        self,
        project: StrPath | None = None,
        *,
        clock: Callable[[], int] | None = None,
        on_notice: Callable[[str], object] | None = None,
    ) -> None:
        self._folder = project and os.path.abspath(project)
        self._now = clock or now
        self._on_notice = on_notice

    @cached_property
    def _project(self) -> Project:
        """Find the project, at first use, so that `answer_hook` can report a missing one to the agent."""
        return Project(self._folder)

    def link(
        self,
        vendor: str,
        session: StrPath | None = None,
        *,
        agent: str | None = None,
        wait: float = 0,
    ) -> LinkResult:
        """Tie an agent to a session, which need not exist yet, or to the vendor's newest here.

        The agent's id is the vendor's name by default. `wait` is how many seconds to wait for the
        session to exist.
        """
        project, deadline = self._project, time.monotonic() + valid_seconds("wait", wait)
        identify = vendor_named(vendor).identify
        session_id = identify(os.fspath(session)) if session else None
        link = Link(valid_id(agent or vendor), vendor, session_id)
        notices = Notices(self._on_notice)
        project.create()
        with project.lock():
            link = relink(project, link, notices)
        while not link.exists and time.monotonic() < deadline:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            with project.lock():
                link = Links(project).of(link.agent)
        return {**link.status(), "notices": notices.texts}

    def sessions(self, agent: str) -> list[SessionInfo]:
        """List the newest sessions here that could be an agent's."""
        with self._project.lock():
            return list_sessions(Links(self._project), agent)

    def _pair(self, source: str, target: str, notices: Notices, asked: Asked) -> Pair:
        """Return the pair, with what was asked of its delivery. Hold the project's lock."""
        links = Links(self._project)
        named = [find_session(links, source, os.fspath(one)) for one in asked.get("sessions", ())]
        given: dict[str, Any] = {**asked, "sessions": named}
        options = Options(**given)
        pair = Pair(self._project, source, target, notices, options)
        if not named and follow(self._project, source, notices, is_source=True):
            pair = Pair(self._project, source, target, notices, options)
        return pair

    def prepare(
        self, source: str, target: str, *, max_bytes: int | None = None, **asked: Unpack[Asked]
    ) -> PrepareResult:
        """Seal what `target` has not seen of `source`, in parts that fit it. No mark moves."""
        notices = Notices(self._on_notice)
        with self._project.lock():
            pair = self._pair(source, target, notices, asked)
            unseen, delivery = prepare(pair, notices, self._now(), max_bytes), pair.delivery
            if delivery.is_pending and (delivery.record.hook_files or delivery.record.launches):
                delivery.offer()
            warnings = pair.warnings_about_source()
        return {
            "state": unseen.state,
            "messages": len(unseen.changes),
            "skipped": delivery.record.skipped if delivery.is_pending else 0,
            "masked": delivery.record.masked if delivery.is_pending else 0,
            "parts": [str(path) for path in delivery.part_files()],
            "warnings": [*warnings, *(problem.text for problem in unseen.problems)],
            "notices": notices.texts,
        }

    def preview(self, source: str, target: str, **asked: Unpack[Asked]) -> PreviewResult:
        """Return the text that `prepare` would seal. Nothing becomes pending."""
        notices = Notices(self._on_notice)
        with self._project.lock():
            pair = self._pair(source, target, notices, asked)
            look_in_transcripts(pair)
            unseen = pair.unseen()
            if content := content_for(pair, unseen, notices):
                tell_of_content(pair, content, notices)
            return {
                "state": unseen.state,
                "messages": len(unseen.changes),
                "skipped": content.skipped if content else 0,
                "masked": content.masked if content else 0,
                "text": "".join(content.text) if content else "",
                "warnings": [*pair.warnings_about_source(), *(one.text for one in unseen.problems)],
                "notices": notices.texts,
            }

    def cancel(self, source: str | None = None, target: str | None = None) -> CancelResult:
        """Drop a pending delivery. Its messages stay unseen. An id can be left out where only one delivery fits."""
        notices = Notices(self._on_notice)
        with self._project.lock():
            pair = choose_pair(self._project, source, target, notices)
            look_in_transcripts(pair)
            if pair.delivery.state is State.DELIVERED:
                raise TailsealError(f"it has already reached {pair.target}")
            if not pair.delivery.is_pending:
                raise UsageError(f"no delivery from {pair.source} to {pair.target} is pending")
            if warning := pair.keep_parts_if_only_copy():
                notices.add(warning)
            pair.delivery.abandon()
        return {"from": pair.source, "to": pair.target, "notices": notices.texts}

    def launch(
        self,
        source: str | None = None,
        target: str | None = None,
        *,
        command: Sequence[str] = (),
        stdout: int | None = None,
        **asked: Unpack[Asked],
    ) -> LaunchResult:
        """Run the target with the pending delivery as its prompt, and then look for evidence.

        A delivery is prepared if need be. `command` replaces the vendor's own, and `stdout` is the
        file descriptor for what it prints.
        """
        from tailseal.handoff import _launch  # Only this needs subprocess, which is slow to import.

        if isinstance(command, str):
            raise UsageError("give the command as a list of its words")
        project, notices = self._project, Notices(self._on_notice)
        with project.lock():
            pair = choose_pair(project, source, target, notices)
            if asked or not pair.delivery.is_pending:
                pair = self._pair(pair.source, pair.target, notices, asked)
            if not command:
                _launch.refuse_if_open_unseen(pair)
            parts, unseen = _launch.begin_launch(pair, notices, self._now())
            for warning in pair.warnings_about_source():
                notices.add(warning)
            result: LaunchResult = {
                "from": pair.source,
                "to": pair.target,
                "delivered": False,
                "pending": pair.delivery.is_pending,
                "exit_code": None,
                "command": [],
                "skipped": None,
                "notices": notices.texts,
            }
            if not parts:
                result["skipped"] = unseen.state
                return result
            launch = _launch.Launch(pair, parts, notices)
        outcome = launch.send(command, stdout)
        result["command"], result["exit_code"] = outcome.command, outcome.exit_code
        result["delivered"], result["pending"] = outcome.delivered, outcome.pending
        return result

    def read(
        self,
        target: str,
        source: str | None = None,
        *,
        part: int = 1,
        max_bytes: int | None = None,
        skipped: bool = False,
    ) -> ReadResult:
        """Return one part of what `target` has not seen of `source`, or of whoever's delivery is pending.

        Reading the first part prepares the delivery, with `skipped` also of what earlier ones left out. No mark moves.
        """
        notices = Notices(self._on_notice)
        with self._project.lock():
            return read_part(
                self._project,
                source,
                target,
                part,
                max_bytes,
                notices,
                self._now(),
                skipped=skipped,
            )

    def start_again(self, source: str, target: str) -> None:
        """Forget what `target` has been told of `source`, so that the next delivery holds it all."""
        with self._project.lock():
            start_again(self._project, source, target, Notices(self._on_notice))

    def ack(self, tokens: str | Iterable[str]) -> AckResult:
        """Advance a mark, given the token of every part. Raise TokenError if one is amiss."""
        return self._ack(tokens, None)

    def ack_as(self, target: str, tokens: str | Iterable[str]) -> AckResult:
        """As `ack`, but only a delivery to `target` can be proved."""
        return self._ack(tokens, valid_id(target))

    def _ack(self, tokens: str | Iterable[str], target: str | None) -> AckResult:
        tokens = tokens_in(tokens)
        if not tokens:
            raise UsageError("give a token")
        notices = Notices(self._on_notice)
        with self._project.lock():
            pending = pending_pairs(self._project, notices)
            proved = accept_tokens(
                [pair for pair in pending if target in (None, pair.target)], tokens
            )
        return {
            "delivered": [{"from": pair.source, "to": pair.target} for pair in proved],
            "notices": notices.texts,
        }

    def status(self) -> StatusResult:
        """Look for evidence of what is pending, and say what is left."""
        project, notices = self._project, Notices(self._on_notice)
        with project.lock():
            pairs = [
                pair_status(Pair(project, source, target, notices), notices, self._now())
                for source, target in project.pairs_with("mark", "pending")
            ]
            stored = Links(project)
            links, warnings = [], []
            for agent in project.linked_agents():
                try:
                    links.append(stored.of(agent))
                except TailsealError as error:
                    if any(agent in (pair["from"], pair["to"]) for pair in pairs):
                        raise
                    warnings.append(str(error))  # It is in no handoff, and may be no link at all.
            sources = {pair["from"] for pair in pairs}
            for link in links:
                warnings += stored.newer_session_warnings(link)
                if link.agent in sources:
                    warnings += source_warnings(link)
            warnings += map(kept_parts_warning, project.kept_parts())
        return {
            "links": [link.status() for link in links],
            "handoffs": pairs,
            "warnings": warnings,
            "notices": notices.texts,
        }

    def install_hook(
        self,
        vendor: str,
        *,
        agent: str | None = None,
        settings: StrPath | None = None,
        dry_run: bool = False,
    ) -> SettingsResult:
        """Add the handoff's part to the hooks in the file `settings`, by default the project's."""
        from tailseal.agents.installer import install

        root = self._project.root
        options = PartOptions(valid_id(agent) if agent else None, str(root))
        return install(vendor, "handoff", options, settings, dry_run=dry_run, project=self._folder)

    def uninstall_hook(
        self,
        vendor: str,
        *,
        agent: str | None = None,
        settings: StrPath | None = None,
        dry_run: bool = False,
    ) -> SettingsResult:
        """Take the handoff's part out of the hooks. With `agent`, refuse if it is another agent's."""
        from tailseal.agents.installer import uninstall

        root = self._project.root
        return uninstall(vendor, "handoff", settings, dry_run=dry_run, project=root, only_of=agent)

    def answer_hook(
        self, vendor: str, payload: Mapping[str, Any], *, agent: str | None = None, taken: int = 0
    ) -> HookResult:
        """Answer what a vendor sent to the hook, with one pending part if there is any.

        `taken` is how many bytes of the same answer the hook's other parts have filled.
        Trouble is told to the agent and not raised, since a hook that fails can block the prompt.
        """
        hooks, notices = hooks_of(vendor), Notices(self._on_notice)
        event, context = hooks.event_of(payload), None
        if event is None or event not in hooks.events_with_context:
            return {"answer": None, "notices": []}
        is_idle = False
        try:
            project = self._project
            is_idle, name = not project.pairs_with("pending"), hooks.session_named(payload)
            if not is_idle or shows_an_abandoned_delivery(project, vendor_named(vendor), name):
                room = hooks.longest_context - taken if taken and hooks.longest_context else None
                occasion = _hook.Occasion(event, name, hooks.prompt_of(payload), room)
                with project.lock(_hook.LOCK_WAIT_SECONDS):
                    context = _hook.next_part(
                        project, vendor, agent, occasion, notices, self._now()
                    )
        except (TailsealError, OSError) as error:
            context = (
                "Context from another agent is pending, but could not be given to you: "
                f"{describe_error(error)}"
            )
            if is_idle:  # It was only looking whether an old delivery still stands.
                context = None
            notices.add(context or describe_error(error))
        answer = hooks.add_context(event, context) if context else None
        return {"answer": answer, "notices": notices.texts}
