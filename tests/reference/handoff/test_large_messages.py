"""One very long message takes at most 50 MiB and six times its size, and comes out unchanged."""

import json
import random
from pathlib import Path

import pytest

from support import TAILSEAL, peak_memory
from tailseal._support import text as text_module
from tailseal._support.utf8 import as_utf8, trimmed
from tailseal.agents import _json_lines, _long_lines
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
    assert mebibytes < 50 + 6 * size / (1 << 20)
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
    assert mebibytes < 50 + 6 * size / (1 << 20)


@pytest.mark.slow
def test_memory_of_dropping_a_large_delivery():
    size = Path("t").write_bytes(jsonl(*_claude(TEXTS["an emoji"])))
    Handoff(".").link("claude", "t", agent="a")
    Handoff(".").link("gemini", "absent", agent="b")
    Handoff(".").prepare("a", "b", max_bytes=500_000)
    done, mebibytes = peak_memory([*TAILSEAL, "handoff", "link", "--vendor", "pi", "--as", "b"])
    assert (done.returncode, list(Path().glob(".tailseal/*/*.kept-*"))) == (0, [])
    assert mebibytes < 50 + 6 * size / (1 << 20)


def _random_json(chance, depth=0):
    units = [
        b"a",
        b"\xc3\xa9",
        b"\\u00e9",
        b"\\\\",
        b'\\"',
        b"\\ud83d\\ude00",
        b"\\ud83d",
        b"\xff",
        b"],",
    ]
    kind = chance.randrange(2 if depth > 3 else 4)
    if kind == 0:
        return chance.choice([b"1", b" null ", b"-2.5e3"])
    if kind == 1:
        return b'"%b"' % b"".join(chance.choices(units, k=chance.randrange(6)))
    items = [_random_json(chance, depth + 1) for _ in range(chance.randrange(5))]
    if kind == 2:
        return b"[ %b]" % b",".join(items)
    keys = [b'"k"', b'"l" ', b'"a key that is long"']
    return b"{%b}" % b", ".join(chance.choice(keys) + b":" + item for item in items)


def _outcome(parse, line):
    def plain(value):
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        if _long_lines.is_list(value):
            return list(map(plain, value))
        return as_utf8(value) if isinstance(value, str) else value

    try:
        return plain(parse(line))
    except ValueError:
        return "broken"


def test_the_way_for_long_lines_gives_what_the_usual_way_does(monkeypatch):
    chance, outcomes = random.Random(0), []
    for _ in range(5000):
        monkeypatch.setattr(_long_lines, "_LONG", chance.choice([1, 8, 30]))
        line = bytearray(_random_json(chance))
        if chance.random() < 0.5:
            place = chance.randrange(len(line))
            line[place : place + chance.randrange(2)] = chance.choice(
                [b"", *(b"%c" % c for c in b'[]{},:"\\1')]
            )
        usual = _outcome(lambda line: [json.loads(line.decode("utf-8", "replace"))], line)
        assert _outcome(lambda line: [*_long_lines.parse_long_line(line)], bytes(line)) == usual, (
            line
        )
        outcomes.append(usual)
    assert 500 < outcomes.count("broken") < 4500


@pytest.mark.parametrize("vendor", DIALECTS)
def test_each_reader_takes_long_values_as_it_takes_short_ones(vendor, monkeypatch):
    dialect, text = DIALECTS[vendor], "\u3000 caf\u00e0 \ud83d " * 300 + WIDE
    rows = dialect.say(1, "user", text), dialect.tool(2, text), dialect.say(3, "assistant", text)
    Path("t").write_bytes(jsonl(dialect.header, *rows))
    usual = delta(vendor, "t")
    monkeypatch.setattr(_json_lines, "_LONG_LINE", 0)
    monkeypatch.setattr(_long_lines, "_LONG", 200)
    long = delta(vendor, "t")
    assert (long.state, long.count, long.changes) == ("new", 2, usual.changes)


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
