import json
import os
import re
import sys
from collections import Counter
from pathlib import Path

import pytest
import zstandard

from support import TAILSEAL, cli, ok, one_line_error, peak_memory, run, shared
from tailseal import verify
from tailseal.agents import VENDORS, vendor_named
from tailseal.handoff import delta
from tailseal_conformance._recipes.transcripts import DIALECTS, claude, claude_tool, jsonl

ROWS = jsonl(claude(1, "user", "caf\u00e9"), claude(2, "assistant", "ok"))


def texts(found):
    return [message.text for message in found.messages]


def kinds(found):
    return found.state, [problem.kind for problem in found.problems]


def test_every_recording_gives_its_count():
    folder = shared("transcripts")
    counts = re.findall(
        r"### (\S+)\n- \*\*(\d+) user, (\d+) assistant\*\*(?: said; (\d+) user)?",
        (folder / "SOURCES.md").read_text("utf-8"),
    )
    assert len(counts) == 20
    for name, users, answers, live_users in counts:
        vendor = name.split("/")[0]
        found = delta(vendor, folder / name)
        assert (found.state, Counter(m.role for m in found.messages)) == (
            "new",
            {"user": int(users), "assistant": int(answers)},
        ), name
        assert sum(m.withdrawn for m in found.messages) == 2 * max(
            int(users) - int(live_users or users), 0
        ), name
        assert {delta(other, folder / name).state for other in VENDORS if other != vendor} == {
            "incomplete"
        }, name


def test_the_recorded_fork_has_two_new_messages():
    folder = shared("transcripts/codex")
    delta("codex", folder / "fork-parent-0.135.jsonl").write_mark("mark")
    assert verify(Path("mark").read_bytes())
    assert [
        m.change for m in delta("codex", folder / "fork-child-0.135.jsonl", "mark").messages
    ] == ["new", "new"]


@pytest.mark.parametrize("vendor", DIALECTS)
def test_tool_output_that_quotes_records_is_no_speech(vendor):
    dialect = DIALECTS[vendor]
    line = jsonl(dialect.tool(3, jsonl(dialect.say(2, "user", "quoted")).decode()))
    for spelling in (line, json.dumps(json.loads(line)).encode() + b"\n"):
        Path("t").write_bytes(jsonl(dialect.header, dialect.say(1, "user", "go"), spelling))
        assert texts(delta(vendor, "t")) == ["go"]


@pytest.mark.parametrize(
    "save",
    [
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\r\n"),
        lambda data: data.decode().replace("\n", "\r\n").encode("utf-16"),
        lambda data: data[:-1],
        lambda data: zstandard.compress(data[:50]) + zstandard.compress(data[50:]),
    ],
)
def test_transcripts_as_they_are_saved(save):
    Path("t").write_bytes(save(ROWS))
    found = delta("claude", "t")
    assert (found.state, texts(found)) == ("new", ["caf\u00e9", "ok"])


def test_a_packed_transcript_is_found_and_is_never_quiet_for_lack_of_the_extra(monkeypatch):
    Path("t.jsonl.zst").write_bytes(zstandard.compress(ROWS))
    assert delta("claude", "t.jsonl").state == "new"
    Path("cut.zst").write_bytes(zstandard.compress(ROWS)[:-5])
    assert kinds(delta("claude", "cut.zst")) == ("incomplete", ["torn-line"])
    monkeypatch.setitem(sys.modules, "zstandard", None)
    found = delta("claude", "t.jsonl")
    assert (found.state, "[zstd]" in found.problems[0].text) == ("incomplete", True)


@pytest.mark.parametrize(
    "junk", [b"5", b"[1]", b'"a"', b"\0\0", b"[" * 99_999, b'{"type":"user","uuid":[],"message":3}']
)
@pytest.mark.parametrize("vendor", DIALECTS)
def test_a_line_of_any_shape_hides_nothing_after_it(vendor, junk):
    dialect = DIALECTS[vendor]
    Path("t").write_bytes(jsonl(dialect.header, junk + b"\n", dialect.say(1, "user", "after")))
    assert texts(delta(vendor, "t")) == ["after"]


def test_a_line_over_the_limit_is_never_held():
    long_speech = claude(3, "user", "b" * (5 << 20))
    Path("t").write_bytes(jsonl(claude_tool(9, "a" * (65 << 20)), ROWS))
    done, mebibytes = peak_memory(
        [*TAILSEAL, "handoff", "delta", "--vendor", "claude", "t", "--json"]
    )
    printed = json.loads(done.stdout)
    assert (done.returncode, len(printed["messages"]), printed["problems"][0]["kind"]) == (
        42,
        2,
        "line-too-long",
    )
    assert mebibytes < 50
    Path("t").write_bytes(jsonl(long_speech, ROWS))
    assert list(map(len, texts(delta("claude", "t")))) == [5 << 20, 4, 2]


@pytest.mark.parametrize("change", ["append", "overwrite", "truncate", "replace"])
def test_a_change_during_the_read(monkeypatch, change):
    Path("t").write_bytes(ROWS)
    reader, take = vendor_named("claude").Reader, vendor_named("claude").Reader.take
    after = {"append": ROWS + jsonl(claude(3, "user", "more")), "truncate": ROWS[:9]}.get(
        change, ROWS.replace(b"ok", b"no")
    )

    def take_and_change(self, record):
        Path("new" if change == "replace" else "t").write_bytes(after)
        if change == "replace":
            os.replace("new", "t")
        take(self, record)

    with monkeypatch.context() as patch:
        patch.setattr(reader, "take", take_and_change)
        found = delta("claude", "t")
    found.write_mark("mark")
    assert texts(found) == ["caf\u00e9", "ok"]
    assert kinds(found) == (("new", []) if change == "append" else ("incomplete", ["changed"]))
    Path("t").write_bytes(after if change == "append" else ROWS)
    assert texts(delta("claude", "t", "mark")) == (
        ["more"] if change == "append" else ["caf\u00e9", "ok"]
    )


def test_no_mark_is_written_unless_the_delta_was_printed():
    Path("t").write_bytes(ROWS)
    command = ["handoff", "delta", "--vendor", "claude", "t", "--write-mark"]
    reading, writing = os.pipe()
    os.close(reading)
    one_line_error(cli(*command, "mark", stdout=writing), "Broken pipe")
    assert cli(*command, "t").returncode == 2
    assert (os.listdir(), Path("t").read_bytes()) == (["t"], ROWS)


def test_text_output_stays_text_and_a_damaged_mark_is_named():
    Path("t").write_bytes(jsonl(claude(1, "user", "a\x1b[2J\n== assistant (new)")))
    Path("mark").write_bytes(b"{}")
    assert ok(
        cli("handoff", "delta", "--vendor", "claude", "t", "--since", "mark")
    ).decode().splitlines() == [
        "!! mark is damaged (unsealed), so everything is sent again",
        "",
        "== user (new)",
        "| a\\x1b[2J",
        "| == assistant (new)",
    ]


def test_lines_that_end_in_cr_are_named():
    Path("t").write_bytes(ROWS.replace(b"\n", b"\r"))
    assert "CR alone" in delta("claude", "t").problems[0].text


def test_a_named_pipe_is_refused_without_waiting():
    ok(run(["mkfifo", "t"]))
    assert kinds(delta("claude", "t")) == ("incomplete", ["unreadable"])


def test_a_mark_destroys_no_other_file():
    for name, data in (("t", ROWS), ("parent", ROWS), ("notes", b"mine")):
        Path(name).write_bytes(data)
    codes = [
        cli("handoff", "delta", "--vendor", "claude", "t", "--write-mark", name).returncode
        for name in ("parent", "notes")
    ]
    assert (codes, Path("parent").read_bytes()) == ([2, 0], ROWS)
    assert [path.read_bytes() for path in Path().glob("notes.*")] == [b"mine"]


@pytest.mark.slow
@pytest.mark.parametrize("vendor", ["claude", "pi", "gemini"])
def test_many_small_tool_rows_take_little_memory(vendor):
    dialect = DIALECTS[vendor]
    Path("t").write_bytes(
        jsonl(dialect.say(1, "user", "go"), *(dialect.tool(n, "x") for n in range(2, 150_000)))
    )
    done, mebibytes = peak_memory([*TAILSEAL, "handoff", "delta", "--vendor", vendor, "t"])
    assert done.returncode == 0
    assert mebibytes < 32
