"""Speech that is easy to miss or misread, and stored marks that lack it."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from support import DATA, shared
from tailseal.agents.tools import CUE, waiting_notice
from tailseal.handoff import delta
from tailseal_conformance._recipes.transcripts import claude, claude_tool, jsonl

CASES = DATA / "speech"
ROWS = [
    {**row, "folder": folder}
    for folder in (CASES, DATA / "speech-2")
    for row in csv.DictReader(
        (folder / "cases.tsv").read_text("utf-8").splitlines(),
        delimiter="\t",
        quoting=csv.QUOTE_NONE,
    )
]


@pytest.mark.parametrize("case", ROWS, ids=lambda case: case["file"])
def test_each_case_reads_as_it_is_labelled(case):
    found, wanted = (
        delta(case["vendor"], case["folder"] / case["file"]),
        json.loads(case["messages"]),
    )
    assert found.state == case["state"]
    for said, (role, text, withdrawn) in zip(found.messages + found.plans, wanted, strict=True):
        assert (said.role, said.withdrawn) == (role, withdrawn)
        assert text[1:] in said.text if text.startswith("~") else said.text == text


NEWLY_RECOGNISED = {
    "claude-rejection": ["Never drop it. Only empty the cache table."],
    "claude-queued": ["Do not touch the lock file."],
    "claude-hook-stop": [],
    "codex-ide": [],
    "gemini-at-file": [],
    "gemini-masking-replay": [],
    "grok-wrapped": [],
    "pi-skill": [],
}


@pytest.mark.parametrize("name", NEWLY_RECOGNISED)
def test_after_a_mark_of_the_release_only_newly_recognised_speech_is_sent(name):
    shutil.copy(CASES / "marks-of-0.1" / f"{name}.mark", "mark")
    found = delta(name.split("-")[0], CASES / f"{name}.jsonl", "mark")
    assert ([said.text for said in found.changes], found.problems) == (NEWLY_RECOGNISED[name], [])

    assert (CASES / "cases.tsv").read_bytes() == shared("transcripts/cases/cases.tsv").read_bytes()


def test_the_words_that_the_mailbox_really_uses_are_left_out():
    notice = waiting_notice("1,000 messages", "2 days", "--as bob --pool '/a b'")
    Path("t").write_bytes(jsonl(claude(1, "user", CUE), claude(2, "user", notice)))
    assert delta("claude", "t").state == "quiet"


@pytest.mark.parametrize("size", [10, 2 << 20])
def test_whole_records_on_one_line_are_all_read_and_a_broken_one_is_a_gap(size):
    rows = [claude_tool(1, "x" * size), claude(2, "user", "one"), claude(3, "user", "two")]
    line = jsonl(*rows).replace(b"\n", b"")
    for text, state, count in ((line, "new", 2), (line[:-9], "incomplete", 1)):
        Path("t").write_bytes(text + b"\n")
        found = delta("claude", "t")
        assert (found.state, [said.text for said in found.messages]) == (
            state,
            ["one", "two"][:count],
        )


@pytest.mark.slow
def test_a_lost_line_end_loses_no_speech_in_silence():
    """Each pair of neighbouring lines is tried as one line, whole and torn."""
    texts = [(case["vendor"], (case["folder"] / case["file"]).read_bytes()) for case in ROWS]
    for path in (DATA.parents[1] / "vectors/handoff").rglob("*.json"):
        for step in json.loads(path.read_bytes()).get("steps", [])[-1:]:
            if isinstance(text := step["write"].get("t.jsonl"), str):
                texts.append((step["args"][2], text.encode()))
    assert len(texts) > 80
    for vendor, text in texts:
        lines = text.splitlines(keepends=True)
        Path("t").write_bytes(text)
        whole = delta(vendor, "t")
        for place in range(len(lines) - 1):
            for lost in (1, 12):
                cut = lines[place][:-lost]
                Path("t").write_bytes(b"".join([*lines[:place], cut, *lines[place + 1 :]]))
                found = delta(vendor, "t")
                assert found.changes == whole.changes or found.state == "incomplete", (vendor, cut)
