from __future__ import annotations

import tempfile
from argparse import Namespace

from hypothesis.configuration import set_hypothesis_home_dir

from tailseal._command.arguments import Parser, seconds, whole_number
from tailseal._command.console import say
from tailseal._support.text import count
from tailseal_conformance._catalog import CannotScore
from tailseal_conformance._fuzz import Fuzzer, Subject, envelope, stream
from tailseal_conformance._process import Command, in_role
from tailseal_conformance._suites import full_role
from tailseal_conformance.cli._options import add_timeout, errors_are_not_failures

# By suite and role.
_SUBJECTS: dict[str, dict[str, Subject]] = {
    "envelope": {role: envelope.Envelopes(role) for role in ("verify", "open")},
    "stream": {
        **{role: stream.Pipes(role) for role in ("open-stream", "verify-stream")},
        "join-stream": stream.Messages(),
    },
}


def fuzz_parser() -> Parser:
    parser = Parser(
        "tailseal-conformance fuzz",
        "Try a reader on generated and damaged input. A disagreement with the right result is\n"
        "shrunk and printed as a recipe. Exits 0 if there is none, 1 if there is, and 2 on an error.",
        "tailseal-conformance fuzz --seconds 60 -- ./my-reader\n"
        "tailseal-conformance fuzz --suite stream --role join -- ./tailseal-mine {role}",
    )
    parser.add_command("the reader")
    parser.add_argument(
        "--suite", choices=list(_SUBJECTS), default="envelope", help="default: envelope"
    )
    parser.add_argument(
        "--role",
        choices=[*_SUBJECTS["envelope"], "join", *_SUBJECTS["stream"]],
        default="verify",
        help="default: verify; in the suite stream, open is open-stream, and so on",
    )
    parser.add_argument(
        "--seconds", type=seconds, default=30, help="how long to search (default: 30)"
    )
    parser.add_argument(
        "--inputs", type=whole_number, metavar="N", help="stop after N different inputs"
    )
    parser.add_argument("--seed", type=whole_number, default=0, metavar="N", help="default: 0")
    add_timeout(parser)
    return parser


def run_fuzz(args: Namespace) -> int:
    if not args.command:
        args.usage_error("give the reader's command after --")
    role = full_role(args.suite, args.role)
    if role not in _SUBJECTS[args.suite]:
        args.usage_error(f"--role {role} needs --suite stream")
    subject = _SUBJECTS[args.suite][role]
    command = Command(in_role(args.command, role), args.timeout)
    fuzzer = Fuzzer(command, subject, args.seconds, args.inputs)
    with errors_are_not_failures(), tempfile.TemporaryDirectory(prefix="tailseal-") as cache:
        set_hypothesis_home_dir(cache)  # Or it would leave a folder where the user stands.
        found = fuzzer.run(args.seed)
    if found:
        shown = subject.show(found.given).replace("\n", "\n" + " " * 10)
        say(
            f"The reader disagrees with {subject.authority} (seed {args.seed}).\n"
            f"  input   {shown}\n"
            f"  got     {found.mismatch.got}\n"
            f"  wanted  {found.mismatch.wanted}\n"
            "To keep it as a vector, add this to conformance/tailseal_conformance/_recipes/:\n"
            f"    {subject.recipe(found.given)}"
        )
        return 1
    if not fuzzer.agreed:
        raise CannotScore("no input was tried; raise --seconds or --inputs")
    say(f"No disagreement in {count(len(fuzzer.agreed), 'different input')} (seed {args.seed}).")
    return 0
