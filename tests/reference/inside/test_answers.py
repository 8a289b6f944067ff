"""Answers that nobody sealed: they are kept at a turn's end, and a piece of one is known later."""

import html
import json
import os
import random
import re
import stat
import sys
import textwrap
from pathlib import Path

import pytest

from support import DATA, cli, git, ok, run
from tailseal import unseal
from tailseal.agents.project_files import ProjectFiles
from tailseal.arrival import answer_hook
from tailseal.mailbox import Mailbox, Pool

STORE = Path(".tailseal/answers")
KEY = "sk-" + "ant-api03-" + "a1B2" * 10


def prose(size, seed=0):
    chance = random.Random(seed)
    words = [
        'the "plan"',
        "caf\u00e9",
        "needs",
        "a\\b",
        "review;",
        "step",
        "<b>",
        "42",
        "\u65e5\u672c",
        "\n",
        "\n\n- ",
    ]
    text = " ".join(chance.choices(words, k=size)).encode()[: size - 4].decode(errors="ignore")
    return text + "x" * (size - 4 - len(text.encode())) + "end."


ANSWER = prose(4769)


@pytest.fixture(autouse=True)
def repository(scratch_folder):
    git("init", "-q", cwd=".")


def hook(name, session="b", vendor="claude", **fields):
    answer = answer_hook(vendor, {"hook_event_name": name, "session_id": session, **fields})[
        "answer"
    ]
    return answer["hookSpecificOutput"]["additionalContext"] if answer else ""


def answers(text=ANSWER, session="a", **fields):
    assert hook("Stop", session, last_assistant_message=text, **fields) == ""


def told(prompt, session="b", **fields):
    return hook("UserPromptSubmit", session, prompt=prompt, **fields)


def piece(start=None, stop=None, of=ANSWER):
    return of.encode()[start:stop].decode(errors="ignore")


@pytest.mark.parametrize(
    "vendor, end, field, start",
    [
        ("claude", "Stop", "last_assistant_message", "UserPromptSubmit"),
        ("codex", "Stop", "last_assistant_message", "UserPromptSubmit"),
        ("gemini", "AfterAgent", "prompt_response", "BeforeAgent"),
        ("pi", "Stop", "last_assistant_message", "UserPromptSubmit"),
        ("opencode", "Stop", "last_assistant_message", "UserPromptSubmit"),
    ],
)
def test_the_command_keeps_an_answer_in_silence_and_then_tells_of_its_piece(
    vendor, end, field, start
):
    def command(**payload):
        return ok(
            cli("hook", "run", "--vendor", vendor, input=json.dumps(payload).encode())
        ).decode()

    text = "".join(f"Step {number}: check.\n" for number in range(400))[:4769]
    assert command(hook_event_name=end, session_id="a", **{field: text}) == ""
    said = command(hook_event_name=start, session_id="b", prompt=f"Do this:\n{text[:4085]}")
    assert f"4,085 of the 4,769 bytes of an answer that a session of {vendor} gave" in said
    assert unseal(Path(re.search(r"is in (\S+\.sealed)", said)[1]).read_bytes()).decode() == text


def test_any_piece_of_500_bytes_is_counted_and_a_shorter_one_is_a_quotation():
    answers()
    for size in [*range(503, 4760, 97), 4760]:
        for one, end in ((piece(stop=size), "start"), (piece(-size), "end")):
            said = told(f"See:\n\n{one}\n\nThanks.")
            counted = int(re.search(r"holds ([\d,]+) of the 4,769", said)[1].replace(",", ""))
            assert (abs(counted - len(one.encode())) <= 3, f"its {end}," in said) == (True, True)
    assert (
        told(piece(stop=490) + " and so on. " * 99)
        == told(piece(-490))
        == told(piece(900, 3000))
        == ""
    )
    assert "its start and its end" in told(f"{piece(stop=1000)}\n[cut]\n{piece(-1000)}")


DISGUISES = {
    "indented": lambda text: textwrap.indent(text, "    "),
    "wrapped": lambda text: textwrap.fill(text, 37),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "json": lambda text: json.dumps({"result": text}),
    "json twice": lambda text: json.dumps(json.dumps(text, ensure_ascii=False)),
    "quoted": lambda text: textwrap.indent(text, "\u2502 > "),
    "html": lambda text: text.replace("<", "&lt;").replace('"', "&quot;"),
}


@pytest.mark.parametrize("name", DISGUISES)
def test_a_whole_copy_gets_no_line_in_a_disguise_and_a_piece_still_does(name):
    answers()
    assert told(DISGUISES[name](ANSWER)) == ""
    assert "of the 4,769 bytes" in told(DISGUISES[name](piece(stop=3000)))


def test_nor_does_one_with_numbered_lines_a_remark_inside_or_a_piece_beside_it():
    answers(text := "A long first line. " * 40 + f"\n{ANSWER}")
    assert told("".join(f"{n}\t{line}" for n, line in enumerate(text.splitlines(True)))) == ""
    assert told(f"{text[:2000]} (I doubt this, and wonder what you think.) {text[2000:]}") == ""
    assert told(f"{text[:900]}\n\nIn full:\n{text}") == ""


@pytest.mark.parametrize("text", ["x" * 4769, "Go on. " * 681 + "Go"])
def test_an_answer_that_repeats_itself(text):
    answers(text)
    assert told(text) == ""
    assert "holds 4,085 of the 4,769" in told(text[:4085])


def test_of_two_answers_that_start_alike_a_whole_one_is_not_taken_for_a_piece_of_the_other():
    answers(), answers(shorter := piece(stop=2000) + " That is all.")
    assert told(shorter) == ""
    assert told(piece(stop=3000)).count("Tailseal check") == 1


def test_only_another_session_of_this_repository_is_told():
    answers()
    cut = piece(stop=4085)
    assert told(cut, "a") == ""
    assert told(cut, "a", agent_id="helper") != ""
    Path("sub").mkdir()
    assert told(cut, cwd="sub") != ""
    git("commit", "-q", "--allow-empty", "-m", "First.", cwd=".")
    git("worktree", "add", "-q", "linked", cwd=".")
    path = re.search(r"is in (\S+\.sealed)", told(cut, cwd="linked"))[1]
    assert ProjectFiles("linked").open(path, 1, 9000).total == 1
    git("init", "-q", cwd="sub")
    assert told(cut, cwd="sub") == ""


def test_a_result_and_a_mail_are_looked_in_but_not_our_own_pages():
    answers(text := prose(30_000))
    result = {"tool_response": {"stdout": piece(stop=4000, of=text)}}
    assert "this result holds" in hook("PostToolUse", tool_input={"command": "cat plan"}, **result)
    assert hook("PostToolUse", tool_name="mcp__tailseal__mail_check", **result) == ""
    bob = Mailbox(Pool.create("."), "bob")
    bob.register()
    for body, is_told in ((text, False), (piece(stop=20_000, of=text), True)):
        bob.send("bob", body.encode())
        while (page := bob.check())["receipt"]:
            assert ("of the 30,000 bytes" in page["messages"][0].get("warning", "")) == is_told
            bob.ack(page["receipt"])


def test_the_store_is_private_ignored_and_bounded(monkeypatch):
    monkeypatch.setenv("TAILSEAL_NOW", "2026-01-01T00:00:00Z")
    answers(), answers("Short."), answers("x" * ((1 << 20) + 1))
    assert len(list(STORE.glob("*.sealed"))) == 1
    assert {stat.S_IMODE(path.stat().st_mode) for path in [STORE, *STORE.iterdir()]} == {
        0o700,
        0o600,
    }
    assert git("status", "--porcelain", cwd=".") == b""
    monkeypatch.setenv("TAILSEAL_NOW", "2026-01-02T00:00:01Z")
    assert told(piece(stop=4085)) == ""
    for number in range(52):
        monkeypatch.setenv("TAILSEAL_NOW", f"2026-01-02T01:00:{number:02}Z")
        answers(prose(900, number + 1))
    assert len(os.listdir(STORE)) == 2 * 50 + 1
    assert [bool(told(piece(stop=700, of=prose(900, seed)))) for seed in (2, 3, 52)] == [
        False,
        True,
        True,
    ]


def test_a_store_that_came_with_a_clone_is_neither_believed_nor_written_to():
    answers()
    STORE.chmod(0o755)
    before = os.listdir(STORE)
    answers(prose(900, 1))
    assert (told(piece(stop=4085)), os.listdir(STORE)) == ("", before)


@pytest.mark.parametrize("at", [0, 20, 2000, 4769])
def test_a_credential_is_in_no_file_and_changes_no_count(at):
    answers(text := f"{piece(stop=at)} {KEY} {piece(at)}")
    assert not any(b"a1B2a1B2" in path.read_bytes() for path in STORE.iterdir())
    assert told(text) == ""
    said, size = told(cut := piece(stop=4085, of=text)), len(text.encode())
    assert f"{len(cut.encode()):,} of the {size:,} bytes" in said
    assert "1 credential masked" in said


def test_a_parent_is_told_once_that_a_limit_stopped_its_subagent():
    records = [
        ("The job deletes the table. The next", "max_tokens"),
        (" thing is minor.", "end_turn"),
    ]
    lines = [
        {"message": {"stop_reason": why, "content": [{"text": text}]}} for text, why in records
    ]
    Path("agent.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    fields = {"agent_id": "x", "agent_transcript_path": "agent.jsonl"}
    assert hook("SubagentStop", "a", last_assistant_message=records[1][0], **fields) == ""
    assert told("Hello.", "b") == ""
    event = json.dumps({"hook_event_name": "PostToolUse", "session_id": "a"}).encode()
    said = ok(cli("hook", "run", "--vendor", "claude", input=event)).decode()
    assert "the output limit stopped a subagent" in said
    assert (
        b"table. The next thing is minor."
        in Path(re.search(r"is in (\S+\.sealed)", said)[1]).read_bytes()
    )
    assert told("Hello.", "a") == ""


def as_agents(script):
    """Run a script whose subshells stand for agents. A hook would look past those of `sh -c`."""
    Path("script").write_text(script)
    return ok(run(["sh", "script", sys.executable]))


@pytest.mark.parametrize(
    "ending, words", [("answer", "4,085 of the 4,769"), ("die", "ended before it had finished")]
)
def test_a_prompt_waits_for_a_sender_that_prints_before_its_hook_has_run(ending, words):
    text = "x" * 4769
    events = {
        "begin": {"hook_event_name": "BeforeAgent", "session_id": "a", "prompt": "Plan."},
        "answer": {"hook_event_name": "AfterAgent", "session_id": "a", "prompt_response": text},
        "receive": {
            "hook_event_name": "UserPromptSubmit",
            "session_id": "b",
            "prompt": text[:4085],
        },
    }
    for name, event in events.items():
        Path(name).write_text(json.dumps(event))
    run_hook = '"$1" -m tailseal hook run --vendor'
    last = f"{run_hook} gemini < answer" if ending == "answer" else "true"
    sender = f"sleep 0.3; {run_hook} gemini < begin; exec >&-; sleep 1; {last}; true"
    script = f"({sender}) | (cat; {run_hook} claude < receive; true)"
    assert words in as_agents(script).decode()
    assert list(STORE.glob("turn-*")) == []


@pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="there is no /proc")
def test_a_turn_that_an_earlier_command_of_a_script_left_is_not_blamed():
    Path("begin").write_text(json.dumps({"hook_event_name": "BeforeAgent", "prompt": "Plan."}))
    Path("next").write_text(json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": ANSWER}))
    run_hook = '"$1" -m tailseal hook run --vendor'
    script = f"({run_hook} gemini < begin; true); sleep 0.1; ({run_hook} claude < next; true); true"
    assert as_agents(script) == b""
    assert list(STORE.glob("turn-*")) == []


PLAN = "This is the plan that we agreed on for the whole of the release.\n\n## Risks\n\n" + "".join(
    f"Step {number} is to check the backups once more.\n\n\nOK\n" for number in range(30)
)


@pytest.mark.parametrize("prefix", ["docs/plan.md:{}:", "2026-12-31T10:00:00.000Z INFO worker-{} "])
def test_a_long_prefix_before_short_lines_hides_neither_a_whole_copy_nor_a_piece(prefix):
    answers(PLAN)
    lines = [prefix.format(n) + line for n, line in enumerate(PLAN.splitlines(True))]
    assert told("".join(lines)) == ""
    assert "its start, without the rest" in told("".join(lines[:-9]))


@pytest.mark.parametrize(
    "end, lost, after",
    [
        (f"The key is {KEY}", 40, ""),
        (f"The key is {KEY}", len(KEY), ""),
        ('{"steps": [{"last": "go"}]}', 4, ""),
        ("Do\nNOT\ndeploy.", 14, "Do not forget. NOT a test. Please deploy."),
    ],
)
def test_a_cut_of_the_very_end_is_told(end, lost, after):
    answers(text := PLAN + end)
    assert told(text) == told(f"{text}\n") == ""
    assert f"of the {len(text):,} bytes" in told(text[:-lost] + after)


def test_a_numbered_answer_with_short_lines_at_its_ends_is_whole_or_a_piece():
    answers(
        text
        := f"# Summary\n\nThis passes a conversation from one agent, the *source*, to another.\n{PLAN}"
    )
    lines = [f"{n:6}\t{line}" for n, line in enumerate(text.splitlines(True))]
    assert told("".join(lines)) == ""
    assert "its start, without the rest" in told("".join(lines[:90]))
    assert "its end, without the rest" in told("".join(lines[30:]))
    assert "its end, without the rest" in told("".join(lines[2:]))


def test_an_answer_about_html_is_whole_when_it_is_escaped():
    answers(
        text := f"{PLAN}Write `&lt;` for `<`, and `&#64;` for `@`, in each of the pages.\n{PLAN}"
    )
    assert told(html.escape(text)) == ""


def test_marks_that_a_terminal_does_not_show_are_no_loss():
    answers(f"{PLAN}**All done.**\n```\n---")
    assert told(f"{PLAN}**All done.") == ""


def test_an_answer_that_the_limit_stopped_is_not_called_whole():
    hook("Stop", "a", "opencode", last_assistant_message=PLAN, stopped_by_limit=True)
    for text in (PLAN, PLAN[:900]):
        said = told(text)
        assert ("so it is unfinished" in said, "whole answer" in said) == (True, False)


@pytest.mark.parametrize(
    "command, is_told",
    [
        ('claude -p "Review tailseal handoff design" | head -c 900', True),
        ("claude -p <<EOF | head\ntailseal handoff is new. Review it.\nEOF", True),
        ('bash -lc "uv run tailseal mail check"', False),
        (r'claude -p "say \"tailseal open x\" please" | head', True),
        ("cd app && python -m tailseal mail check", False),
        ("/usr/bin/tailseal open plan.sealed | head", False),
    ],
)
def test_only_a_call_of_our_readers_is_exempt_and_no_mention_of_them(command, is_told):
    answers(PLAN)
    said = hook(
        "PostToolUse", tool_input={"command": command}, tool_response={"stdout": PLAN[:900]}
    )
    assert bool(said) == is_told


def test_with_no_piece_to_find_the_command_imports_no_more():
    answers()
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "tailseal",
        "hook",
        "run",
        "--vendor",
        "claude",
    ]
    event = {"hook_event_name": "PostToolUse", "tool_response": {"stdout": "Other words. " * 900}}
    imported = run(command, json.dumps(event).encode()).stderr.decode().split()
    assert ("tailseal.answers.store" in imported, "tailseal.arrival" in imported) == (True, False)


@pytest.mark.parametrize("vendor", ["claude", "pi", "opencode"])
def test_uninstalling_leaves_nothing(vendor):
    ok(cli("hook", "install", "--vendor", vendor))
    assert len(list(Path().glob(".*/*/tailseal.js"))) == (vendor != "claude")
    answers(vendor=vendor)
    ok(cli("hook", "uninstall", "--vendor", vendor))
    assert [path for path in Path().rglob("*") if path.is_file() and ".git" not in path.parts] == []


def test_an_answer_that_was_stored_is_still_matched(monkeypatch):
    STORE.mkdir(0o700, parents=True)
    for path in (DATA / "release-0.2/answers").iterdir():
        (STORE / path.name).write_bytes(path.read_bytes())
    monkeypatch.setenv("TAILSEAL_NOW", "2026-01-01T01:00:00Z")
    text = "".join(f"Step {number}: check.\n" for number in range(60))
    assert "holds 600 of the 950 bytes of an answer that a session of claude" in told(text[:600])
