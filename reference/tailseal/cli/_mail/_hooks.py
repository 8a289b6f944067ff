from __future__ import annotations

import shlex
from argparse import Namespace
from typing import Any

from tailseal._command.arguments import Parser
from tailseal._command.console import say, warn
from tailseal._hooks import (
    PROMPT_EVENT,
    add_hook_options,
    change_settings,
    print_context,
    read_payload,
)
from tailseal._support.clock import describe_seconds
from tailseal._support.errors import describe_error
from tailseal._support.text import count, to_json
from tailseal.cli._mail import identity, mail_parser, named_agent
from tailseal.envelope import TailsealError
from tailseal.mailbox import Pool, register
from tailseal.mailbox._latch import clear_latch
from tailseal.mailbox._status import agent_status


def parser() -> Parser:
    parser = mail_parser(
        "hooks",
        "Merge hooks into an agent's settings, or take them out again. They keep the agent\n"
        "reachable, tell it when mail waits, and never commit any. Without --as, they act only\n"
        "under serve.",
        "tailseal mail hooks install --vendor claude --dry-run\ntailseal mail hooks uninstall --vendor claude",
    )
    add_hook_options(parser, "answers the event on standard input")
    return parser


def run(args: Namespace) -> int:
    if args.action == "run":
        _answer(args, read_payload())
        return 0
    pool = Pool(args.pool)
    options = [
        "--vendor",
        args.vendor,
        *(["--as", identity(args), "--pool", pool.root] if args.agent else []),
    ]
    events = [
        "SessionStart",
        PROMPT_EVENT[args.vendor],
        *([] if args.vendor == "gemini" else ["Stop"]),
    ]
    commands = {event: ["hooks", "run", *options] for event in events}
    commands["BeforeTool" if args.vendor == "gemini" else "PreToolUse"] = ["guard", *options]
    change_settings(args, pool.root, "mail", commands)
    return 0


def _answer(args: Namespace, payload: dict[str, Any]) -> None:
    event = payload.get("hook_event_name")
    if named_agent(args) is None or event not in (
        "SessionStart",
        "Stop",
        PROMPT_EVENT[args.vendor],
    ):
        return
    try:
        pool, agent = Pool(args.pool), identity(args)
        register(pool, agent)
        news = _news(agent_status(pool, agent), args)
        # Asking once is enough: a second refusal to stop could go on for ever.
        goes_on = event == "Stop" and news and not payload.get("stop_hook_active")
        if event != "SessionStart" and not goes_on:
            clear_latch(pool, agent)
    except (TailsealError, OSError) as error:
        news, goes_on = (
            f"Your mailbox could not be read, so mail may be waiting: {describe_error(error)}",
            False,
        )
        warn(f"tailseal: {news}")
    if goes_on:
        say(to_json({"decision": "block", "reason": news}))
    elif news and event != "Stop":
        print_context(str(event), news)


def _news(agent: dict[str, Any], args: Namespace) -> str:
    if agent["unread"] is None:
        raise TailsealError(agent["errors"][0])
    if agent["oldest_age_seconds"] is None:
        return ""
    options = shlex.join(["--as", agent["id"], *(["--pool", args.pool] if args.pool else [])])
    waiting = count(agent["unread"] + agent["claimed"], "message")
    return (
        f"Mail: {waiting} waiting, the oldest for {describe_seconds(agent['oldest_age_seconds'])}. "
        f"Run `tailseal mail check {options}`, handle it, and ack its receipt."
    )
