"""Ten times the work, against the work. Each should take about ten times as long, and at most 15."""

import itertools
import json
import os
import re
import statistics
from datetime import date, timedelta
from pathlib import Path
from uuid import UUID

from bench_mailbox import filled_pool
from measure import TAILSEAL, command, compare, mebibytes, row, seconds

from tailseal import mailbox, seal
from tailseal.handoff import Handoff, delta
from tailseal_conformance._recipes.transcripts import DIALECTS, claude, jsonl

_folders = (f"folder-{number}" for number in itertools.count())


def _growth(work, against, size, prepare):
    """`prepare` sets the work up for a size, and returns the job to time."""
    times = [(seconds(prepare(10 * size)), seconds(prepare(size))) for _ in range(3)]
    row(work, against, *map(statistics.median, zip(*times, strict=True)), "15")


def _drain(folder):
    bob = mailbox.Mailbox(folder, "bob")

    def job():
        while receipt := bob.check()["receipt"]:
            bob.ack(receipt)

    return job


def bench_drain():
    _growth(
        "drain 10,000 messages at the default budget",
        "1,000",
        1000,
        lambda messages: _drain(filled_pool(next(_folders), messages)),
    )


def bench_pages():
    def prepare(size):
        folder = filled_pool(next(_folders), 0)
        mailbox.Mailbox(folder, "alice").send("bob", (b"the quick brown fox\n" * size)[:size])
        return _drain(folder)

    _growth("read a message of 4 MiB in pages", "0.4 MiB", 419_000, prepare)


def _project(text, target="codex"):
    os.mkdir(folder := next(_folders))
    Path(folder, "a").write_bytes(jsonl(claude(1, "user", text)))
    handoff = Handoff(folder)
    handoff.link("claude", f"{folder}/a", agent="a")
    handoff.link(target, f"{folder}/b", agent="b")
    return folder, handoff


def bench_evidence():
    def pending(parts):
        folder, handoff = _project("x" * 300 * parts)
        paths = handoff.prepare("a", "b", max_bytes=1153, budget=0)["parts"]
        assert 0.9 < len(paths) / parts < 1.1, len(paths)
        return folder, handoff, "".join(Path(path).read_text() for path in paths)

    def by_tokens(parts):
        _, handoff, text = pending(parts)
        tokens = re.findall(r"(?m)^token \w+: (\w+)$", text)
        return lambda: handoff.ack(tokens)

    def by_transcript(parts):
        folder, handoff, text = pending(parts)
        codex = DIALECTS["codex"]
        Path(folder, "b").write_bytes(
            jsonl(codex.header, codex.say(1, "user", text), codex.say(2, "assistant", "ok"))
        )
        return handoff.status

    _growth("`Handoff.ack`, 1,400 parts", "140", 140, by_tokens)
    _growth("find 1,400 parts in a transcript", "140", 140, by_transcript)


def _reading(vendor, *rows):
    Path(path := next(_folders)).write_bytes(jsonl(DIALECTS[vendor].header, *rows))
    return lambda: delta(vendor, path)


def bench_snapshots():
    def rows(messages):
        for number in range(1, messages + 1):
            yield (said := DIALECTS["gemini"].say(number, "user", f"message {number}"))
            if number % 100 == 0:
                yield {"$set": {"messages": [said]}}

    work = "`delta`, 50,000 Gemini messages, a snapshot for each 100"
    _growth(work, "5,000", 5000, lambda messages: _reading("gemini", *rows(messages)))


def bench_tags():
    tags = {"claude": "system-reminder", "gemini": "session_context"}
    for vendor, tag in tags.items():

        def prepare(times, vendor=vendor, tag=tag):
            return _reading(
                vendor, DIALECTS[vendor].say(1, "user", f"<{tag}>x</{tag}> " * times + "hi")
            )

        _growth(f"`delta`, {vendor}, 50,000 tags in one message", "5,000", 5000, prepare)


def bench_sessions():
    def with_sessions(count):
        """The target is in the oldest session, and there are ten a day. It has had a delivery."""
        folder, handoff = _project("hello")
        header = {"type": "session_meta", "payload": {"id": "x", "cwd": os.path.abspath(folder)}}
        paths = []
        for number in range(count):
            day = date(2026, 1, 1) + timedelta(number // 10)
            name = f"{day:%Y/%m/%d}/rollout-{day}T00-00-00-{UUID(int=number)}.jsonl"
            paths.append(path := Path(folder, "home/sessions", name))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(jsonl(header))
            os.utime(path, (0, 0))
        handoff.link("codex", paths[0], agent="b")
        (part,) = handoff.prepare("a", "b")["parts"]
        handoff.ack(re.findall(r"(?m)^token \w+: (\w+)$", Path(part).read_text()))
        with open(Path(folder, "a"), "ab") as source:
            source.write(jsonl(claude(2, "user", "more")))
        start = "env", f"CODEX_HOME={folder}/home", TAILSEAL, "handoff"
        event = {"hook_event_name": "UserPromptSubmit", "transcript_path": str(paths[0].absolute())}
        Path(payload := f"{folder}/event").write_text(json.dumps(event))
        hook = command(*start, "hook", "--project", folder, "--vendor", "codex", stdin=payload)
        return hook, command(*start, "prepare", "--project", folder, "--from", "a", "--to", "b")

    (hook, prepare), (hook_among_few, prepare_among_few) = with_sessions(3000), with_sessions(3)
    compare(
        "the hook, nothing pending, 3,000 sessions", "3 sessions", hook, hook_among_few, "1.1", 21
    )
    compare("`handoff prepare`, 3,000 sessions", "3 sessions", prepare, prepare_among_few, "none")
    compare("the hook, a part pending, 3,000 sessions", "3 sessions", hook, hook_among_few, "none")


def bench_memory():
    def verify(lines):
        data = b"> " + seal(b"a\n" * lines).replace(b"\n", b"\n> ")[:-2]
        Path(path := next(_folders)).write_bytes(data)
        return TAILSEAL, "verify", path

    def read(lines):
        Path(path := next(_folders)).write_bytes(jsonl(claude(1, "user", "a\n" * lines)))
        return TAILSEAL, "handoff", "delta", "--vendor", "claude", path

    large, small = verify(15_500_000), verify(1_550_000)
    work = f"`verify`, 62 MB of quoted short lines, in {mebibytes(*large)}"
    compare(
        work,
        "6.2 MB",
        command(*large, exit_code=21),
        command(*small, exit_code=21),
        "15, in 404 MiB",
        3,
    )
    large, small = read(16_000_000), read(1_600_000)
    work = f"`handoff delta`, one message of 48 MB, in {mebibytes(*large)}"
    compare(work, "4.8 MB", command(*large), command(*small), "15", 3)
