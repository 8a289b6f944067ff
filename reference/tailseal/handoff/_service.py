"""`Handoff`: all that `tailseal handoff` does in a project, and when it holds the project's lock."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from tailseal._support.clock import now, valid_seconds
from tailseal._support.errors import Notices, UsageError, describe_error
from tailseal._support.files import StrPath
from tailseal._support.ids import valid_id
from tailseal.agents import hooks_of, vendor_named
from tailseal.agents.hook_command import PartOptions
from tailseal.agents.hooks import HookResult, SettingsResult
from tailseal.envelope import TailsealError
from tailseal.handoff import _hook
from tailseal.handoff._evidence import accept_tokens, shows_an_abandoned_delivery
from tailseal.handoff._fetch import read_part, start_again
from tailseal.handoff._links import Link, Links, source_warnings
from tailseal.handoff._pair import Pair, kept_parts_warning, pending_pairs
from tailseal.handoff._parts import tokens_in
from tailseal.handoff._prepare import pair_status, prepare
from tailseal.handoff._project import Project
from tailseal.handoff._relink import relink
from tailseal.handoff._results import (
    AckResult,
    LaunchResult,
    LinkResult,
    PrepareResult,
    ReadResult,
    StatusResult,
)

_SECONDS_BETWEEN_LOOKS = 0.2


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

    def prepare(self, source: str, target: str, *, max_bytes: int | None = None) -> PrepareResult:
        """Seal what `target` has not seen of `source`, in parts that fit it. No mark moves."""
        notices = Notices(self._on_notice)
        with self._project.lock():
            pair = Pair(self._project, source, target, notices)
            unseen = prepare(pair, notices, self._now(), max_bytes)
            warnings = pair.warnings_about_source()
        return {
            "state": unseen.state,
            "messages": len(unseen.changes),
            "parts": [str(path) for path in pair.delivery.part_files()],
            "warnings": [*warnings, *(problem.text for problem in unseen.problems)],
            "notices": notices.texts,
        }

    def launch(
        self,
        source: str | None = None,
        target: str | None = None,
        *,
        command: Sequence[str] = (),
        stdout: int | None = None,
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
            pair = _launch.choose_pair(project, source, target, notices)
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
        self, target: str, source: str | None = None, *, part: int = 1, max_bytes: int | None = None
    ) -> ReadResult:
        """Return one part of what `target` has not seen of `source`, or of whoever's delivery is pending.

        Reading the first part prepares the delivery. No mark moves.
        """
        notices = Notices(self._on_notice)
        with self._project.lock():
            return read_part(self._project, source, target, part, max_bytes, notices, self._now())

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
