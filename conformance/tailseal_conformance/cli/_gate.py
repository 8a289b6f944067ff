from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from tailseal._command.arguments import Parser
from tailseal._command.console import say
from tailseal._support.text import count, escape
from tailseal_conformance._catalog import CannotScore, Vector, load_vectors
from tailseal_conformance._checkout import find_checkout, rerun_with_its_code
from tailseal_conformance._gate import Problem, agreement, reference
from tailseal_conformance._gate.requirements import Coverage
from tailseal_conformance._gate.vectors import against_base, against_recipes
from tailseal_conformance._spec import Spec
from tailseal_conformance._suites import ROLES
from tailseal_conformance.cli._options import errors_are_not_failures

_SHOWN = 30


def parser() -> Parser:
    parser = Parser(
        "tailseal-conformance gate",
        "In a checkout, check that the spec, the vectors and the reference agree, and print which\n"
        "vectors cover each requirement. Exits 0 if they do, 1 if not, and 2 if it could not check.",
        "tailseal-conformance gate --base origin/main",
    )
    parser.add_argument(
        "--base",
        default="HEAD",
        metavar="REF",
        help="the commit whose vectors have to survive (default: HEAD)",
    )
    parser.add_argument(
        "--acknowledge",
        action="extend",
        nargs="+",
        default=[],
        metavar="ID",
        help="first record this requirement's new wording, or its removal",
    )
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="show every vector and every problem"
    )
    return parser


def run(args: Namespace) -> int:
    with errors_are_not_failures():
        root = find_checkout()
        if (code := rerun_with_its_code(root)) is not None:
            return code
        # Each stage relies on the one before, and the last is the slow one.
        problems = [problem for suite in ROLES for problem in against_recipes(root, suite)]
        if not problems:
            problems = _check_spec(root, {suite: load_vectors(suite) for suite in ROLES}, args)
        if not problems:
            problems = list(reference.problems())
    shown = problems if args.verbose else problems[:_SHOWN]
    for problem in shown:
        say(f"\n{problem}")
    more = "; see them all with --verbose" if len(shown) < len(problems) else ""
    say(
        f"\ngate: failed, with {count(len(problems), 'problem')}{more}"
        if problems
        else "\ngate: passed"
    )
    return 1 if problems else 0


def _check_spec(root: Path, suites: dict[str, list[Vector]], args: Namespace) -> list[Problem]:
    problems: list[Problem] = []
    unknown = set(args.acknowledge)
    for path in sorted((root / "spec").glob("*.md")):
        spec, vectors = Spec(path), suites.get(path.stem, [])
        coverage = Coverage(root, spec, vectors)
        unknown -= coverage.acknowledge(set(args.acknowledge))
        if coverage.requirements:
            heading = f"spec/{path.name}: {count(len(coverage.requirements), 'requirement')}, {count(len(vectors), 'vector')}"
            say("\n".join([heading, *coverage.rows(verbose=args.verbose)]))
        problems += [*coverage.problems(), *agreement.examples(spec, vectors)]
        if path.stem == "envelope":
            problems += agreement.grammar(spec, vectors)
    if unknown:
        raise CannotScore(f"--acknowledge: no spec has or had the id {escape(min(unknown))}")
    for suite in suites:
        if not (root / "spec" / f"{suite}.md").exists():
            problems.append(Problem(f"spec/{suite}.md", "a suite's spec is missing", "restore it"))
    return [*problems, *against_base(root, args.base, suites)]
