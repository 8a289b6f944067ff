"""One very long line stays within the bound of docs/handoff.md, and its message comes out unchanged."""

import json
import random
from pathlib import Path

import pytest

from support import TAILSEAL, peak_memory
from tailseal._support import text as text_module
from tailseal._support.utf8 import trimmed
from tailseal.handoff import Handoff, delta
from tailseal_conformance._recipes.transcripts import DIALECTS, jsonl

WIDE = "\u2014\U0001f600\n"  # Python widens a str once for each of these.
TEXTS = {
    "short lines": "a\n" * 4_000_000,
    "controls": "\x7f" * 12_000_000,
    "an emoji": "a few words\n" * 2_000_000 + WIDE,
}


@pytest.mark.slow
@pytest.mark.parametrize("command", ["delta", "json", "prepare"])
@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("vendor", ["claude", "gemini"])
def test_memory(vendor, name, command):
    dialect = DIALECTS[vendor]
    row = json.dumps(dialect.say(1, "user", TEXTS[name]), ensure_ascii=False).encode() + b"\n"
    size = Path("t").write_bytes(jsonl(dialect.header, row))
    words = ["delta", "--vendor", vendor, "t", *["--json"] * (command == "json")]
    if command == "prepare":
        Handoff(".").link(vendor, "t", agent="a")
        Handoff(".").link("gemini", "absent", agent="b")
        words = ["prepare", "--from", "a", "--to", "b", "--max-bytes", "500000"]
    done, mebibytes = peak_memory([*TAILSEAL, "handoff", *words])
    assert done.returncode == 0
    assert mebibytes < 50 + 40 * size / (1 << 20)
    assert (
        command != "json" or json.loads(done.stdout)["messages"][0]["text"] == TEXTS[name].strip()
    )


def _blocks(*texts):
    return [{"type": "text", "text": text} for text in texts]


def _claude(content):
    return [{"type": "user", "uuid": "u", "message": {"content": content}}]


def _gemini(content):
    return [{"id": "u", "type": "user", "content": content}]


# Each makes records from a text of 12 MB.
SHAPES = {
    "claude, after a tag": lambda text: _claude(f"<system-reminder>x</system-reminder> {text * 2}"),
    "claude, a command": lambda text: _claude(
        f"<command-name>/a</command-name><command-args> {text * 2}</command-args> and more"
    ),
    "claude, two blocks": lambda text: _claude(_blocks(text, text)),
    "claude, tiny blocks": lambda _: _claude(_blocks(*map(str, range(500_000)), WIDE)),
    "claude, a wide object": lambda _: [
        {**{f"k{number}": [number] for number in range(700_000)}, **_claude(WIDE)[0]}
    ],
    "gemini, between contexts": lambda text: _gemini(
        f"<hook_context>a</hook_context>{text * 2}<hook_context>b</hook_context>"
    ),
    "gemini, tiny parts": lambda _: _gemini([*({"text": "ab"} for _ in range(700_000)), WIDE]),
    "gemini, a snapshot": lambda text: [{"$set": {"messages": _gemini([text, text])}}],
    "grok, chunks": lambda text: [
        DIALECTS["grok"].say(number, "assistant", text[-100_000:]) for number in range(1, 240)
    ],
    "antigravity, wrapped": lambda text: [DIALECTS["antigravity"].say(1, "user", text * 2)],
    "codex, one item": lambda text: [DIALECTS["codex"].say(1, "user", text * 2)],
    "pi, one block": lambda text: [DIALECTS["pi"].say(1, "user", text * 2)],
}


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
def test_memory_whatever_the_shape(shape):
    vendor = shape.partition(",")[0]
    records = SHAPES[shape]("a few words\n" * 1_000_000 + WIDE)
    rows = (json.dumps(record, ensure_ascii=False).encode() + b"\n" for record in records)
    size = Path("t").write_bytes(jsonl(DIALECTS[vendor].header, *rows))
    done, mebibytes = peak_memory([*TAILSEAL, "handoff", "delta", "--vendor", vendor, "t"])
    assert (done.returncode, WIDE.strip().encode() in done.stdout) == (0, True)
    assert mebibytes < 50 + 40 * size / (1 << 20)


@pytest.mark.slow
def test_memory_of_dropping_a_large_delivery():
    size = Path("t").write_bytes(jsonl(*_claude(TEXTS["an emoji"])))
    Handoff(".").link("claude", "t", agent="a")
    Handoff(".").link("gemini", "absent", agent="b")
    Handoff(".").prepare("a", "b", max_bytes=500_000)
    done, mebibytes = peak_memory([*TAILSEAL, "handoff", "link", "--vendor", "pi", "--as", "b"])
    assert (done.returncode, list(Path().glob(".tailseal/*/*.kept-*"))) == (0, [])
    assert mebibytes < 50 + 40 * size / (1 << 20)


@pytest.mark.parametrize("vendor", DIALECTS)
@pytest.mark.slow
def test_each_reader_takes_a_long_text_whole(vendor):
    dialect, text = DIALECTS[vendor], "\u3000 caf\u00e0 \ud83d " * 100_000 + WIDE
    rows = dialect.say(1, "user", text), dialect.tool(2, text), dialect.say(3, "assistant", text)
    Path("t").write_bytes(jsonl(dialect.header, *rows))
    wanted = text.replace("\ud83d ", "\ufffd ").strip()
    assert [said.text == wanted for said in delta(vendor, "t").changes] == [True, True]


def test_trimming_bytes_takes_what_trimming_a_str_does():
    chance = random.Random(0)
    units = ["a", "\u00e0", "\u00a0", "\x85", "\x1c", "\u3000" * 100, " " * 255, "\U0001f600"]
    for _ in range(2000):
        text = "".join(chance.choices(units, k=chance.randrange(8)))
        assert trimmed(text.encode()) == text.strip().encode()


def test_working_in_pieces_changes_no_result(monkeypatch):
    monkeypatch.setattr(text_module, "_PIECE", 3)
    chance = random.Random(0)
    for _ in range(500):
        text = "".join(chance.choices("ab\n\n\x1b\U0001f600", k=chance.randrange(12)))
        lines = text.replace("\x1b", "\\x1b").removesuffix("\n").split("\n")
        assert text_module.quote_lines(text) == "\n".join(f"| {line}".rstrip(" ") for line in lines)
        assert text_module.quote_lines(text.encode()) == text_module.quote_lines(text)
        assert "".join(text_module.json_pieces([text.encode()])) == json.dumps([text])
        value = {"list": [{"text": text, "n": None}], "empty": []}
        assert "".join(text_module.json_pieces(value)) == json.dumps(value)
