"""What screens, clipboards and editors do: spaces, wrapping, and characters that cannot be seen."""

import re
import textwrap

import pytest

from reference.damage.messages import BODIES, assert_undone, program
from tailseal import NotIntactError, seal
from tailseal.damage import repair
from tailseal.parts import split


def wrapped(width, indent=""):
    def channel(text):
        short = (
            textwrap.wrap(line, width) if len(line) > width else [line]
            for line in text.splitlines()
        )
        return "".join(f"{indent}{line}\n" for lines in short for line in lines)

    return channel


def trimmed(text):
    return re.sub(r"(?m)[ \t]+$", "", text)


CHANNELS = {
    "zero-width spaces": ("inserted", lambda text: text.replace("e", "e\u200b\u200b")),
    "between all letters": ("inserted", "\u200b".join),
    "two kinds": ("inserted", lambda text: text.replace("t", "t\u00ad").replace("i", "i\u2060")),
    "grep --color": ("inserted", program("grep", "--color=always", "-aE", "[0-9]+|$")),
    "all in green": ("inserted", lambda text: f"\x1b[32m{text}\x1b[0m"),
    "links": (
        "inserted",
        lambda text: re.sub(r"\d+", f"\x1b]8;;file:///{'a' * 90}\x07\\g<0>\x1b]8;;\x07", text),
    ),
    "no-break spaces": ("white-space", lambda text: text.replace(" ", "\u00a0")),
    "narrow spaces": ("white-space", lambda text: re.sub(" (?=[a-z])", "\u202f", text)),
    "padded": ("white-space", lambda text: "".join(f"{line:190}\n" for line in text.splitlines())),
    "textwrap": ("white-space", wrapped(78, "  ")),
    "textwrap, narrow": ("white-space", wrapped(56)),
    "fold": ("white-space", program("fold", "-b", "-w", "80")),
    "fold -s": ("white-space", program("fold", "-s", "-w", "72")),
}


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("name", CHANNELS)
def test_each_kind_is_undone(name, body):
    cause, channel = CHANNELS[name]
    assert_undone(channel, BODIES[body], cause)


@pytest.mark.parametrize(
    "body, channel, cause",
    [
        ("a  \nb  \nc\n\n" + BODIES["plain"], trimmed, "white-space"),
        ("a \nb\nc  \n", trimmed, "white-space"),
        ("a\t\nb", trimmed, "white-space"),
        ("if a:\n    b\n    \n    c\n" * 30, trimmed, "white-space"),
        ("all:\n\tcc a.c\n\t\tmore\n    # spaces\n", program("expand"), "white-space"),
        ("name\trows\nOslo\t12\n", program("expand"), "white-space"),
        ("if a:\n\tb  # why\n", lambda text: text.replace("\t", "    "), "white-space"),
        ("if a:\n        b\n", program("unexpand"), "white-space"),
        ("It is 5\u00a0km, or so.", CHANNELS["no-break spaces"][1], "white-space"),
        ("own\u200bmark, here", lambda text: text.replace("here", "he\u200bre\u200b"), "inserted"),
        ("\x1b[1mown\x1b[0m colour", lambda text: text.replace("ur", "\x1b[2Kur"), "inserted"),
    ],
)
def test_what_a_small_search_finds(body, channel, cause):
    assert_undone(channel, body, cause)


@pytest.mark.parametrize("character", "\u00f8\u2014\u8a9e\U0001f6a2")
def test_a_character_that_was_decoded_in_two_pieces(character):
    size = len(character.encode())
    for cut in range(1, size):

        def channel(text, cut=cut):
            data = text.encode()
            at = data.index(character.encode()) + cut
            return data[:at].decode("utf-8", "replace") + data[at:].decode("utf-8", "replace")

        assert_undone(channel, f"Only one {character} is here.\n", "encoding")


def test_several_characters_that_were_decoded_in_two_pieces():
    def channel(text):
        return text.replace("\u672c", "\ufffd" * 3, 2).replace("\u3067", "\ufffd" * 2, 1)

    assert_undone(channel, BODIES["japanese"], "encoding")


@pytest.mark.parametrize("unseen", ["\u200b", "\x1b[0m"])
def test_a_begin_line_that_is_hidden_still_keeps_its_quotation_from_coming_out(unseen):
    cut = unseen.join("TAILSEAL/1 BEGIN bytes=900\n\n").encode() + seal(b"Pay.\n")
    with pytest.raises(NotIntactError):
        repair(cut)


@pytest.mark.parametrize(
    "body",
    [
        "",
        "No line end",
        "One line.\n",
        "\nOne.\n\n\nTwo.\n\n",
        *map(BODIES.get, ["plain", "code", "review"]),
    ],
    ids=len,
)
def test_empty_lines_that_a_chat_dropped_are_put_back(body):
    assert_undone(lambda text: re.sub("\n+", "\n", text), body, "white-space")


def test_a_part_whose_empty_lines_were_dropped_is_restored():
    for part in split(BODIES["review"].encode(), 900):
        assert repair(re.sub(b"\n+", b"\n", part)).envelope == part
