from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import print_result, say
from tailseal.cli._mail import mail_parser, service
from tailseal.mailbox import FATAL_FINDINGS


def parser() -> Parser:
    return mail_parser(
        "doctor",
        "Report what is wrong with the pool, or weakens its guarantees. Exits 1 if something cannot\n"
        "be read or written; all else is a warning.",
        "tailseal mail doctor",
    )


def run(args: Namespace) -> int:
    result = service(args).doctor()
    findings = result["findings"]
    if args.json:
        print_result(result)
    elif not findings:
        say("Nothing is wrong.")
    else:
        for finding in findings:
            level = "error" if finding["kind"] in FATAL_FINDINGS else "warning"
            say(f"{level}: {finding['agent'] or 'pool'}: {finding['text']}")
    return 1 if any(finding["kind"] in FATAL_FINDINGS for finding in findings) else 0
