import os
import sys

from claude_mix import SOURCE, Writer
from measure import TAILSEAL, command, compare, mebibytes

from tailseal_conformance._recipes.transcripts import DIALECTS, jsonl

SIZES = (2000, 5000, 10_000, 20_000, 50_000)
PARSE_ALL = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"


def _write(vendor, path, size):
    """Each turn is a prompt, 20 tool results of source code, and an answer."""
    dialect, number = DIALECTS[vendor], 1
    with open(path, "wb") as file:
        file.write(jsonl(dialect.header))
        while file.tell() < size:
            outputs = [
                dialect.tool(number + 1 + n, SOURCE[n * 997 :][: SIZES[n % 5]]) for n in range(20)
            ]
            file.write(
                jsonl(
                    dialect.say(number, "user", "Go on. " * 10),
                    *outputs,
                    dialect.say(number + 21, "assistant", "Done. " * 80),
                )
            )
            number += 22
    os.sync()
    return TAILSEAL, "handoff", "delta", "--vendor", vendor, path, "--json"


def bench_delta_on_the_mix_of_real_transcripts():
    with open("mix", "wb") as file:
        Writer(file).write_up_to(200_000_000)
    os.sync()
    ours = TAILSEAL, "handoff", "delta", "--vendor", "claude", "mix", "--json"
    compare(
        f"`handoff delta`, claude, 200 MB of the real mix, in {mebibytes(*ours)}",
        "`json.loads` of each line",
        command(*ours),
        command(sys.executable, "-c", PARSE_ALL, "mix"),
        "1.6, in 50 MiB and its text",
    )


def bench_delta():
    for vendor in DIALECTS:
        ours = _write(vendor, "small", 200_000_000)
        work = f"`handoff delta`, {vendor}, 200 MB of large results, in {mebibytes(*ours)}"
        compare(
            work,
            "`json.loads` of each line",
            command(*ours),
            command(sys.executable, "-c", PARSE_ALL, "small"),
            "1.6, in 50 MiB",
        )


def bench_delta_large():
    small, large = _write("claude", "small", 200_000_000), _write("claude", "large", 2_000_000_000)
    compare(
        f"`handoff delta`, claude, 2 GB, in {mebibytes(*large)}",
        "200 MB",
        command(*large),
        command(*small),
        "10",
        3,
    )
