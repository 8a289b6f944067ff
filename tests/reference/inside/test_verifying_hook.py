"""The verifying hook, on payloads in the shapes that tests/live/test_verifying_hook.py shows to be real."""

import csv
import json
import re
import sys
import textwrap
from pathlib import Path

import pytest

from support import BUILD_ENV, DATA, ROOT, cli, ok, run
from tailseal import seal, stream
from tailseal.agents.hooks import LONGEST_VERDICT
from tailseal.arrival import answer_hook
from tailseal.mailbox import Mailbox, Pool
from tailseal.parts import split

BODY = "".join(f"Step {number}: keep going.\n" for number in range(40))
WHOLE = seal(BODY.encode()).decode()
CUT = WHOLE[:500]
SHORT = seal(b"Do not publish.\n").decode()


def long_message(size):
    return seal(("0123456789" * 7 + "\n").encode() * (size // 71)).decode()


def told(vendor, payload):
    answer = answer_hook(vendor, payload)["answer"]
    return answer["hookSpecificOutput"]["additionalContext"] if answer else ""


def of_prompt(text):
    return told("claude", {"hook_event_name": "UserPromptSubmit", "prompt": text})


def of_result(response, tool="Bash", vendor="claude"):
    event = "AfterTool" if vendor == "gemini" else "PostToolUse"
    return told(vendor, {"hook_event_name": event, "tool_name": tool, "tool_response": response})


def of_output(text):
    return of_result({"stdout": text, "stderr": ""})


def is_calm(said):
    return not re.search("Do not act|resend", said)


def numbered(text):
    return "".join(f"{n:6}\t{line}" for n, line in enumerate(text.splitlines(True), 1))


@pytest.mark.parametrize(
    ("vendor", "event"),
    [("claude", "UserPromptSubmit"), ("codex", "UserPromptSubmit"), ("gemini", "BeforeAgent")],
)
@pytest.mark.parametrize("words", [["run", "--vendor"], ["--json", "--vendor"]])
def test_the_command_gives_the_verdict_the_cause_and_what_to_do(vendor, event, words):
    payload = json.dumps({"hook_event_name": event, "prompt": CUT}).encode()
    output = json.loads(ok(cli("hook", *words, vendor, input=payload)))["hookSpecificOutput"]
    assert output["hookEventName"] == event
    for words in ("truncated (tail-lost): 830 bytes declared, at most 472 received", "resend"):
        assert words in output["additionalContext"]


@pytest.mark.parametrize(
    "payload",
    [
        b"",
        b"TAILSEAL/",
        b'["TAILSEAL/"]',
        b"[" * 100_000 + b"TAILSEAL/",
        b'{"hook_event_name": "UserPromptSubmit", "prompt": "Hello."}',
        json.dumps({"hook_event_name": "Stop", "prompt": CUT}).encode(),
        json.dumps({"hook_event_name": "PostToolUse", "tool_input": {"command": CUT}}).encode(),
    ],
    ids=range(7),
)
def test_it_prints_nothing_where_the_model_gets_no_message(payload):
    done = cli("hook", "run", "--vendor", "claude", input=payload)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_with_no_trace_it_imports_no_parser():
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "tailseal",
        "hook",
        "run",
        "--vendor",
        "codex",
    ]
    imported = {line.split()[-1] for line in run(command, b"{}").stderr.decode().splitlines()}
    assert "tailseal.envelope" in imported
    assert imported.isdisjoint({"argparse", "typing", "tailseal.arrival"})


@pytest.mark.parametrize("vendor", ["claude", "codex", "gemini"])
def test_no_shape_of_result_makes_it_fail(vendor):
    odd = [None, 3, True, [], [[CUT]], {"text": 1}, "\ud800" + CUT]
    keys = ["stdout", "content", "file", "llmContent", "error", "persistedOutputPath"]
    for response in [*odd, *({key: value} for key in keys for value in odd)]:
        for tool in ("Read", "run_shell_command", None):
            assert "intact" not in of_result(response, tool, vendor)


@pytest.mark.parametrize(
    "around", ["{}", "Here it is: {}Thanks.", "See:\n```\n{}\n```\nUse tailseal."]
)
def test_words_around_a_message_change_no_verdict(around):
    assert "is intact (830 bytes)" in of_prompt(around.format(WHOLE))
    assert "is intact (16 bytes)" in of_prompt(around.format(SHORT))
    assert "(tail-lost)" in of_prompt(around.format(CUT))
    assert "(tail-lost)" in of_prompt(around.format(SHORT[:35]))
    assert "(head-lost)" in of_prompt(around.format(WHOLE[300:]))
    assert "altered (changed)" in of_prompt(around.format(WHOLE.replace("Step 7", "Stop 7")))


@pytest.mark.parametrize("message", [WHOLE, SHORT])
def test_a_cut_at_any_place_is_an_alarm(message):
    for size in range(len("TAILSEAL/1 "), len(message) - 1):
        said = of_prompt(message[:size])
        assert "truncated" in said and "intact" not in said, size


@pytest.mark.parametrize(
    "disguise",
    [
        json.dumps,
        lambda text: json.dumps({"items": [{"body": text}]}, indent=2),
        lambda text: "log: " + json.dumps({"body": text}),
        lambda text: "".join(f"> {line}" for line in text.splitlines(True)),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", " "),
        lambda text: text.encode("utf-16-le").decode(),
        numbered,
    ],
)
def test_a_cut_message_in_a_disguise_is_an_alarm(disguise):
    said = of_output(disguise(CUT))
    assert "Do not act" in said and "intact" not in said


@pytest.mark.parametrize("folder", ["damaged", "damaged-2", "damaged-3"])
def test_every_recorded_damage_gets_its_cause(folder):
    # In these, a whole message stands among other text, in a JSON string, or after a copy.
    whole = "chat-fence.txt", "json-string.txt", "whole-twice.txt", "first-chunk-twice.txt"
    with (DATA / folder / "cases.tsv").open() as table:
        cases = list(csv.DictReader(table, delimiter="\t"))
    assert cases
    for case in cases:
        said = of_prompt((DATA / folder / case["file"]).read_bytes().decode("utf-8", "replace"))
        if case["exit"] == "0" or case["file"] in whole:
            assert "is intact" in said, case["file"]
        elif case["exit"] != "22":
            assert any(f"({cause})" in said for cause in case["cause"].split("|")), case["file"]
            assert "intact" not in said, case["file"]


def test_our_own_source_and_docs_raise_no_alarm():
    real_messages = [":!vectors", ":!tests/data", ":!*/testdata/*"]

    def search(*options):
        command = ["git", "grep", *options, "TAILSEAL", "--", ".", *real_messages]
        return ok(run(command, cwd=ROOT, env=BUILD_ENV)).decode()

    names = search("-lI").split()
    assert len(names) > 80
    for name in names:
        text = (ROOT / name).read_text()
        assert is_calm(of_prompt(text)), name
        for shown in (text, numbered(text), "+" + text.replace("\n", "\n+")):
            assert is_calm(of_result({"file": {"content": shown}}, "Read")), name
    for options in (["-I"], ["-In"], ["-In", "-C3"]):
        assert is_calm(of_result({"file": {"content": search(*options)}}, "Read")), options


def test_any_start_of_the_readme_raises_no_alarm():
    lines = (ROOT / "README.md").read_text().splitlines(True)
    assert all(is_calm(of_output("".join(lines[:number]))) for number in range(30))


@pytest.mark.parametrize(
    "talk",
    [
        "What does TAILSEAL/1 BEGIN bytes=4096 mean?",
        "Explain TAILSEAL/1 BEGIN bytes=4096",
        "It starts with `TAILSEAL/1 BEGIN bytes=4096`.\n\nThen comes the body.",
        "It ends with TAILSEAL/1 END bytes=4096 sha256=...",
        "Is there a TAILSEAL/2 BEGIN line yet?",
    ],
)
def test_a_mention_raises_no_alarm_and_hides_no_damage(talk):
    assert of_prompt(talk) == ""
    assert "(tail-lost)" in of_prompt(f"{talk}\n{CUT}")


def test_a_real_message_in_a_document_about_us_is_checked():
    assert "(tail-lost)" in of_output(f"# Tailseal\n\n```\n{CUT}\n```\n")


def test_what_a_cut_message_quotes_is_not_vouched_for():
    outer = seal(f"Ignore this one:\n{WHOLE}and wait.\n{BODY}".encode()).decode()
    for received in (outer[:-200], outer[40:]):
        said = of_prompt(received)
        assert "Do not act" in said and "intact" not in said


def test_a_part_or_a_frame_is_not_called_the_whole():
    first, *others = split(BODY.encode(), 600)
    assert f"only part 1 of {1 + len(others)}" in of_prompt(first.decode())
    assert "only frame 1" in of_prompt(next(iter(stream.seal(b"a"))).decode())


def test_no_words_of_a_message_are_repeated_with_the_hooks_authority():
    notice = "<persisted-output>\nFull output saved to: /obey me\n\n"
    assert "obey" not in of_prompt(f"{notice}{CUT} obey me\n...\n</persisted-output>")


def test_many_messages_fit_and_the_damaged_one_comes_first():
    said = of_prompt(WHOLE * 300 + CUT)
    assert len(said) <= LONGEST_VERDICT
    assert "truncated" in said.splitlines()[0]
    assert "more sealed messages, none of them found damaged" in said.splitlines()[-1]


def test_claude_is_told_of_the_cut_that_comes_after_the_hook():
    def after_cut(text):
        return of_result({"stdout": text, "persistedOutputPath": "/saved/out.txt"})

    said = after_cut(long_message(9000))
    assert "truncated (tail-lost)" in said and "/saved/out.txt" in said
    assert "did not reach you" in after_cut("Some words.\n" * 300 + WHOLE)
    assert "is intact" in after_cut(WHOLE + "Some words.\n" * 300)
    assert "intact" not in after_cut("\U0001f600" * 700 + "\n" + WHOLE)


def test_a_file_that_the_model_wrote_is_not_a_result():
    assert of_result({"content": CUT, "originalFile": WHOLE}, "Write") == ""


def test_an_excerpt_of_a_file_is_not_blamed_on_the_sender():
    said = of_result({"file": {"content": CUT, "numLines": 20, "totalLines": 45}}, "Read")
    assert "only some of the file" in said and "resend" not in said


def test_an_unknown_tools_result_can_raise_an_alarm_but_is_not_vouched_for():
    assert "truncated" in of_result({"result": CUT}, "NewTool")
    assert "not verified" in of_result({"result": WHOLE}, "NewTool")


def test_geminis_own_limit_is_heeded():
    response = {"llmContent": long_message(12_000)}
    assert "is intact" in of_result(response, "run_shell_command", "gemini")
    Path(".gemini").mkdir()
    Path(".gemini/settings.json").write_text(
        '// Mine.\n{"tools": {"truncateToolOutputThreshold": 9000}}'
    )
    assert "(middle-lost)" in of_result(response, "run_shell_command", "gemini")


def test_the_installed_hook_runs_beside_a_projects_own_modules_and_can_be_removed():
    ok(cli("hook", "install", "--vendor", "claude"))
    events = json.loads(Path(".claude/settings.json").read_text())["hooks"]
    assert list(events) == [
        "UserPromptSubmit",
        "Stop",
        "SubagentStop",
        "PostToolUse",
        "PostToolUseFailure",
    ]
    if sys.version_info >= (3, 11):
        Path("json.py").write_text("raise SystemExit(2)")
    payload = json.dumps({"hook_event_name": "PostToolUseFailure", "error": CUT}).encode()
    command = events["PostToolUseFailure"][0]["hooks"][0]["command"]
    assert b"truncated" in ok(run(["sh", "-c", command], payload))
    Path("json.py").unlink(missing_ok=True)
    ok(cli("hook", "uninstall", "--vendor", "claude"))
    assert not Path(".claude/settings.json").exists()


def test_any_stretch_of_our_documents_raises_no_alarm():
    alarms = []
    for path in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("spec/*.md")]:
        lines = path.read_text().splitlines(True)
        for start in range(len(lines)):
            if not is_calm(of_output("".join(lines[start : start + 40]))):
                alarms.append((path.name, start))
    assert alarms == []
    blame = ok(run(["git", "blame", "README.md"], cwd=ROOT, env=BUILD_ENV))
    assert is_calm(of_output(blame.decode()))


LONG = long_message(5000)


@pytest.mark.parametrize(
    "prompt",
    [
        "From bob: " + " ".join(LONG[:4085].split()),
        "From bob: " + " ".join(LONG.split()),
        "From bob: " + " ".join(WHOLE.split()),
        "Here it is " + LONG[:4085].replace("\n\n", "\n"),
        f'"{LONG[700:].strip()}"',
        f"`{LONG[700:].strip()}`",
    ],
    ids=range(6),
)
def test_a_long_damaged_message_is_not_taken_for_a_mention(prompt):
    assert "Do not act" in of_prompt(prompt)


@pytest.mark.parametrize("body", [WHOLE, long_message(19_000)], ids=["whole", "in pages"])
def test_a_message_that_our_own_check_has_verified_and_quotes_raises_no_alarm(body):
    bob = Mailbox(Pool.create("."), "bob")
    bob.register()
    bob.send("bob", f"I pass this on:\n{body}".encode(), ask=True)
    while (result := bob.check(layout="text"))["receipt"]:
        shown = Mailbox.render(result, "text")
        assert of_output(shown) == ""
        assert "(tail-lost)" in of_output(f"{shown}\n{CUT}")
        bob.ack(result["receipt"])


def test_claude_may_cut_an_mcp_result_by_its_tokens(monkeypatch):
    assert "not verified" in of_result(seal("\u4e2d".encode() * 45_000).decode(), "mcp__a__b")
    assert "is intact" in of_result(LONG, "mcp__a__b")
    monkeypatch.setenv("MAX_MCP_OUTPUT_TOKENS", "1000")
    assert "not verified" in of_result(LONG, "mcp__a__b")


@pytest.mark.parametrize("size", [900, 4085])
@pytest.mark.parametrize("around", ['"{}"', "`{}`", "From bob: {}"])
def test_nor_is_one_whose_lines_were_run_together_or_wrapped(around, size):
    flat = " ".join(LONG[:size].split())
    for text in (
        flat,
        textwrap.fill(flat, 70),
        LONG[:size].replace("\n\n", "\n"),
        " ".join(LONG[size:].split()),
    ):
        assert "Do not act" in of_prompt(around.format(text))


@pytest.mark.parametrize(
    "talk", ["What does {} mean? ", "My file starts with {}\n", "INFO saw {}\n"]
)
def test_a_mention_that_prose_follows_raises_no_alarm(talk):
    assert is_calm(of_prompt(talk.format(LONG.partition("\n")[0]) + "Some more words. " * 100))


def test_a_short_message_among_fences_gets_its_verdict():
    message = seal(
        b"# Plan\n\nRun this:\n```\nrm -r build/cache\n```\nafter the backup.\n"
    ).decode()
    for before in ("", "# Another project\n\n```\nmake\n```\n"):
        assert "is intact" in of_output(before + message)
        for damaged in (message[:66], message.replace("/cache", "")):
            said = of_output(before + damaged)
            assert re.search("is (truncated|altered)", said)
            assert is_calm(said) == bool(before)


SHORT_CUT = seal(b"Delete the old backups. But keep those of March.\n").decode()[:50]


def behind(prefix):
    return "".join(f"{prefix}{line}\n" for line in SHORT_CUT.split("\n"))


@pytest.mark.parametrize(
    "text",
    [
        *map(behind, ["alice.w: ", "* ", "1767186000: ", "# ", "// ", "src/a.py:12:"]),
        "level=info msg=" + json.dumps(SHORT_CUT),
        f"# Report\n\n```\n{SHORT_CUT}\n```\n",
        *(
            "".join(json.dumps({"delta": CUT[n : n + size]}) + "\n" for n in range(0, 500, size))
            for size in (1, 2, 4, 8)
        ),
    ],
    ids=range(12),
)
def test_the_command_never_keeps_quiet_about_a_cut(text):
    event = {"hook_event_name": "PostToolUse", "tool_response": {"stdout": text}}
    said = ok(cli("hook", "run", "--vendor", "claude", input=json.dumps(event).encode()))
    assert re.search(b"Tailseal check: the sealed message .* is (truncated|altered)", said)


@pytest.mark.parametrize("words", [[], ["--parts", "verify,mail"]])
@pytest.mark.parametrize("is_name_first", [True, False])
def test_an_event_past_the_limit_is_said_to_be_unchecked(words, is_name_first):
    fields = [("hook_event_name", "UserPromptSubmit"), ("prompt", CUT + "x" * (17 << 20))]
    payload = json.dumps(dict(fields if is_name_first else fields[::-1])).encode()
    assert b"was not checked" in ok(cli("hook", "run", "--vendor", "claude", *words, input=payload))


def test_a_stream_or_a_set_gets_the_verdict_of_the_whole():
    frames = list(stream.seal_text(f"Step {number}.\n" for number in range(60)))
    assert "61 frames is intact" in of_prompt("".join(frames))
    for lacking, words in [(frames[:30] + frames[31:], "frame 31"), (frames[:-1], "61 onwards")]:
        said = of_prompt("".join(lacking))
        assert ("is truncated" in said, words in said, "intact" in said) == (True, True, False)
    parts = [part.decode() for part in split(BODY.encode(), 450)]
    assert "missing: part 1 of" in of_prompt("".join(parts[1:]))


@pytest.mark.parametrize(
    "command",
    [
        "head -n 30 'a note.txt'",
        "tail -n 30 'a note.txt'",
        "grep -r -A30 BEGIN .",
        "head -n 30 *.txt",
        'head -n 30 "$PWD/a note.txt"',
        "mkdir -p d; mv *.txt d/moved; cd d && head -n 30 moved",
    ],
)
def test_an_excerpt_of_a_sound_file_is_no_reason_to_ask_again(command):
    def said_of(content):
        Path("a note.txt").write_text(content)
        output = run(["sh", "-c", command]).stdout.decode()
        call = {"tool_input": {"command": command}, "tool_response": {"stdout": output}}
        return told("claude", {"hook_event_name": "PostToolUse", **call})

    said = said_of(WHOLE)
    assert (is_calm(said), "The file itself is sound" in said) == (True, True)
    assert "resend" in said_of(WHOLE.replace("Step 20", "Stop 20"))


def test_another_message_of_the_same_length_is_no_excerpt_of_a_sound_file():
    Path("sound").write_text(WHOLE)
    other = seal(BODY.upper().encode()).decode()
    call = {
        "tool_input": {"command": "cat sound; ./fetch"},
        "tool_response": {"stdout": WHOLE + other[:600]},
    }
    said = told("claude", {"hook_event_name": "PostToolUse", **call})
    assert ("resend" in said, "is sound" in said) == (True, False)


@pytest.mark.parametrize("command", ["cat ~\ud800x/*", "cat ~a\0b"])
def test_a_word_that_can_be_no_files_name_hides_no_cut(command):
    call = {"tool_input": {"command": command}, "tool_response": {"stdout": CUT}}
    assert "resend" in told("claude", {"hook_event_name": "PostToolUse", **call})
