from __future__ import annotations

import json
from argparse import Namespace
from pathlib import Path

from tailseal._command.arguments import Parser
from tailseal._command.console import say
from tailseal._support.output import write_user_output
from tailseal._support.text import count
from tailseal.envelope import TailsealError
from tailseal_conformance._catalog import read_json, schema_problems
from tailseal_conformance._checkout import find_checkout, rerun_with_its_code
from tailseal_conformance._recipes import generate
from tailseal_conformance._revision import advance_revision
from tailseal_conformance._suites import SUITES


def generate_parser() -> Parser:
    parser = Parser(
        "tailseal-conformance generate",
        "Write the vectors and their manifests from the recipes, byte for byte the same each time.",
        "tailseal-conformance generate",
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="default: this checkout's vectors/"
    )
    return parser


def run_generate(args: Namespace) -> int:
    folder = args.output
    if folder is None:
        root = find_checkout()
        if (code := rerun_with_its_code(root)) is not None:
            return code
        folder = root / "vectors"
    for suite in SUITES:
        files = generate(suite)
        if problems := schema_problems(json.loads(files["manifest.json"]), "manifest"):
            raise TailsealError(f"a recipe of the {suite} suite is wrong: {problems[0]}")
        changed = _write(folder / suite, files)
        say(f"{suite}: {count(len(files) - 1, 'vector')}, {count(changed, 'file')} changed")
    if args.output is None:
        advance_revision()
    return 0


def _write(folder: Path, files: dict[str, bytes]) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    manifest = folder / "manifest.json"
    # Only what an earlier run wrote is removed.
    listed = (
        {entry["file"] for entry in read_json(manifest)["vectors"]} if manifest.exists() else set()
    )
    stale = [path for path in folder.iterdir() if path.name in listed - files.keys()]
    for path in stale:
        path.unlink()
    changed = [
        name
        for name, data in files.items()
        if not (folder / name).exists() or (folder / name).read_bytes() != data
    ]
    for name in changed:
        write_user_output(folder / name, files[name])
    return len(stale) + len(changed)
