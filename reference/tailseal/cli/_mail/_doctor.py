from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import say
from tailseal._support.text import to_json
from tailseal.cli._mail import mail_parser
from tailseal.mailbox import Pool
from tailseal.mailbox._doctor import examine


def parser() -> Parser:
    return mail_parser(
        "doctor",
        "Report what is wrong with the pool, or weakens its guarantees. Exits 1 if something cannot\n"
        "be read; all else is a warning.",
        "tailseal mail doctor",
    )


def run(args: Namespace) -> int:
    findings = [
        {"kind": kind, "agent": agent, "text": text}
        for kind, agent, text in examine(Pool(args.pool))
    ]
    lines = [
        f"{'error' if f['kind'] == 'unreadable' else 'warning'}: {f['agent'] or 'pool'}: {f['text']}"
        for f in findings
    ]
    say(to_json({"findings": findings}) if args.json else "\n".join(lines) or "Nothing is wrong.")
    return 1 if any(finding["kind"] == "unreadable" for finding in findings) else 0
