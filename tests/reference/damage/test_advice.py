"""Advice follows the evidence: what it points at, whom it names, and what it says to do."""

import json

import pytest

from support import cli, json_lines, validate
from tailseal import seal
from tailseal.damage import diagnose

LINES = b"".join(b"Sentence number %d.\n" % number for number in range(4000))
GOOD = seal(LINES)
CHANNELS = ["Claude", "Codex", "Gemini", "Pi.", "OpenCode", "Node"]


def said(data):
    return cli("verify", input=data).stdout.decode()


def damaged(line, becomes):
    """Damage line 5 of the file, and so much else that nothing can be restored."""
    return seal(b"One.\nTwo.\n%b\nFour.\n" % line).replace(line, becomes).replace(b"Four", b"Five")


@pytest.mark.parametrize(
    "data, cause, clue",
    [
        (damaged("a \u2014 b".encode(), "a \ufffd\ufffd b".encode()), "encoding", "U+FFFD"),
        (damaged(b"key = abcd", b"key = ***"), "changed", '"***"'),
        (damaged(b"ghp_abcdefghijklm", b"ghp_************"), "changed", "masked secret"),
        (damaged(b"to abcdefghijkl", b"to [REDACTED]"), "changed", "[REDACTED]"),
        (damaged(b"sk-abcdefghijkl", b"sk-...ijkl"), "changed", "masked secret"),
        (damaged(b"red", b"\x1b[31mred"), "inserted", "terminal code"),
        (damaged(b"a b", "a\u200b b".encode()), "inserted", "invisible"),
    ],
)
def test_a_visible_clue_is_pointed_at(data, cause, clue):
    text = said(data)
    assert f"({cause})" in text
    assert "Line 5 has" in text
    assert clue in text
    assert "--text" not in text


@pytest.mark.parametrize(
    "own", [b"***", b"a ***bold*** word", "\U0001f468\u200d\U0001f469".encode()]
)
def test_what_texts_often_hold_is_no_clue(own):
    found = diagnose(damaged(own + b"\nx", own + b"\nyy"))
    assert (found.cause, found.hints) == ("changed", ())


@pytest.mark.parametrize(
    "data, is_offered",
    [
        (seal(b"a   \n" + LINES + b"b \n").replace(b"   \n", b"\n").replace(b" \n", b"\n"), True),
        (seal(b"a  \nb").replace(b"  \n", b"\n"), True),
        (seal(b"key = hunter2hunter2\n" + LINES).replace(b"hunter2hunter2", b"xxxx"), False),
        (seal(b"a -- b\n" + LINES).replace(b"--", b"-"), False),
        (damaged(b"a\tb", b"a     b"), False),
        (damaged(b"a b", b"a c"), False),
        (damaged(b"a b", b"a c").replace(b"\n", b"%0A"), False),
        (damaged(b"a long sentence went", b"a"), False),
    ],
)
def test_seal_text_is_offered_only_for_trimmed_lines(data, is_offered):
    assert ("seal --text" in said(data)) == is_offered


def test_a_repeat_is_not_called_a_lost_tail_even_if_there_is_other_damage():
    found = diagnose(GOOD[:60] + GOOD.replace(b"number 99.", b"number 66."))
    assert (found.cause, found.repairable) == ("repeated", False)


def test_a_cut_is_seen_under_a_disguise():
    for data in (
        repr(GOOD[:900]).encode(),
        GOOD[:900].replace(b"/", b"%2F").replace(b"\n", b"%0A"),
    ):
        assert diagnose(data).cause == "tail-lost"


def in_the_middle(marker):
    return GOOD[:900] + marker.encode() + GOOD[9000:]


CUT_LINE = seal(b"a" * 2030).replace(b"a" * 2030, b"a" * 2000 + b"... [truncated]")


@pytest.mark.parametrize(
    "data, cause, named",
    [
        (
            GOOD[:65_536] + b"\n... [Tool output truncated to conserve memory]",
            "tail-lost",
            "Gemini",
        ),
        (
            GOOD[:2048] + b"\n... [Tool output collapsed from previous turn: 9 bytes]",
            "tail-lost",
            "Gemini",
        ),
        (seal(b"It said Warning: truncated output\n" + LINES)[:300], "tail-lost", None),
        (GOOD[:65_536], "tail-lost", None),
        (GOOD[:51_200], "tail-lost", None),
        (in_the_middle("\u20268000 chars truncated\u2026"), "middle-lost", "Pi."),
        (in_the_middle("\u20262000 tokens truncated\u2026"), "middle-lost", "Codex"),
        (in_the_middle("... [8000 characters truncated] ..."), "middle-lost", "Claude"),
        (in_the_middle("... [8,000 characters omitted] ..."), "middle-lost", "Gemini"),
        (in_the_middle("... [truncated]"), "middle-lost", None),
        (CUT_LINE, "middle-lost", "Gemini"),
        (GOOD[:900] + b"\n[Showing lines 1-40 of 4004. Use offset=41]", "tail-lost", "Pi."),
        (GOOD[:900] + b"\n(Showing lines 1-40 of 4004.)", "tail-lost", "OpenCode"),
        (b"...output truncated...\n\n" + GOOD[900:], "head-lost", "OpenCode"),
        (GOOD[:900] + b"\n[Truncated: PARTIAL view]", "tail-lost", "Claude"),
        (seal("I saw \u20269 tokens truncated\u2026\n".encode() + LINES)[:9000], "tail-lost", None),
    ],
    ids=range(16),
)
def test_a_channel_is_named_only_by_its_own_marker(data, cause, named):
    found = diagnose(data)
    names = [name for name in CHANNELS if any(name in hint for hint in found.hints)]
    assert (found.cause, names) == (cause, [named] if named else [])


PATH = b"/tmp/tool results/a1.txt"
PREVIEW = f"<persisted-output>\nFull output saved to: {PATH.decode()}\n\nPreview (first 2KB):"


@pytest.mark.parametrize(
    "data",
    [
        b"<persisted-output>\nOutput too large. Full output saved to: %b\n\n" % PATH + GOOD[:2000],
        in_the_middle("\u20262000 tokens truncated\u2026")
        + b"\nFull hook output saved to: "
        + PATH,
        b"For full output see: %b\n" % PATH + in_the_middle("... [8,000 characters omitted] ..."),
        GOOD[:900]
        + b"\n... [Tool output truncated to conserve memory. For full output see: %b]" % PATH,
        GOOD[900:] + b"\n[Showing lines 40-99 of 99. Full output: %b]" % PATH,
        b"Error: result exceeds maximum allowed tokens. Output has been saved to %b.\n" % PATH,
        json.dumps(
            {"text": f"{PREVIEW}\n{GOOD[:2000].decode()}\n...\n</persisted-output>"}
        ).encode(),
    ],
    ids=range(7),
)
def test_a_full_copy_is_named_and_no_resend_is_asked_for(data):
    (row,) = json_lines(cli("verify", "--json", input=data))
    validate(row, "verify")
    assert row["full_copy"] == PATH.decode()
    text = said(data)
    assert PATH.decode() in text
    assert "resend" not in text


@pytest.mark.parametrize("kept", [slice(9000), slice(30, None)])
def test_a_path_that_the_sender_quotes_is_no_full_copy(kept):
    found = diagnose(seal(b"It said:\nFull output saved to: %b\n" % PATH + LINES)[kept])
    assert (found.cause[-5:], found.full_copy) == ("-lost", None)


@pytest.mark.parametrize(
    "own", ["\x1b[31mFAIL\x1b[0m", "\u3000\u3000indented", "a \ufffd\ufffd\ufffd b"]
)
def test_the_bodys_own_characters_are_not_blamed_for_another_change(own):
    assert diagnose(seal(f"{own}\npay 100\n".encode()).replace(b"100", b"2500")).cause == "changed"


def test_a_clue_is_seen_inside_a_json_string():
    masked = seal(b"a\ntoken=abcdef\n").replace(b"abcdef", b"***")
    assert "Line 4 of the message has" in said(json.dumps(masked.decode()).encode())


def test_a_windows_path_in_a_json_string_is_given_as_it_is_typed():
    text = (
        PREVIEW.replace(PATH.decode(), "C:\\nina\\out.txt")
        + f"\n{GOOD[:2000].decode()}\n...\n</persisted-output>"
    )
    assert diagnose(json.dumps(text).encode()).full_copy == "C:\\nina\\out.txt"
