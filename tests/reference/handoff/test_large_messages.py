"""One very long message takes at most 50 MiB and six times its size, and comes out unchanged."""

import json
import random
from pathlib import Path

import pytest

from support import TAILSEAL, peak_memory
from tailseal._support import text as text_module
from tailseal.agents._long_lines import parse_long_line
from tailseal.agents.transcript import Transcript
from tailseal.handoff import Handoff
from tailseal_conformance._recipes.transcripts import DIALECTS, jsonl

TEXTS = {
    "short lines": "a\n" * 4_000_000,
    "controls": "\x7f" * 12_000_000,
    "an emoji": "a few words\n" * 2_000_000 + "\U0001f600\n",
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


def test_the_way_for_long_lines_gives_what_the_usual_way_does():
    chance = random.Random(0)
    units = [
        "a",
        "\u00e9",
        "\\u00e9",
        "\\\\u00e9",
        "\U0001f600",
        "\\ud83d\\ude00",
        "\\ud83d",
        "\\n",
        '\\"',
    ]
    for _ in range(500):
        text = "".join(chance.choices(units, k=6)).encode() + chance.choice([b"", b"\xff", b"\xc3"])
        line = b'{"a": ["x%b", 1], "b": "\\ud83d\\ude00"}' % text
        usual, long = (
            json.loads(line.decode("utf-8", "replace")),
            parse_long_line(bytearray(line), trim=False),
        )
        said = [Transcript().say("key", "user", record["a"][0]).text for record in (usual, long)]
        assert (said[0], usual["b"]) == (said[1], long["b"]), line


def test_working_in_pieces_changes_no_result(monkeypatch):
    monkeypatch.setattr(text_module, "_PIECE", 3)
    chance = random.Random(0)
    for _ in range(500):
        text = "".join(chance.choices("ab\n\n\x1b\U0001f600", k=chance.randrange(12)))
        lines = text.replace("\x1b", "\\x1b").removesuffix("\n").split("\n")
        assert text_module.quote_lines(text) == "\n".join(f"| {line}".rstrip(" ") for line in lines)
        value = {"list": [{"text": text, "n": None}], "empty": []}
        assert "".join(text_module.json_pieces(value)) == json.dumps(value)
