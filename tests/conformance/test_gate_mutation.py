"""Edit, move and delete each paragraph, row and line of spec/ in turn. The gate has to notice."""

import json
import random
import re
import textwrap

import pytest

from support import ROOT
from tailseal_conformance._gate.ledger import LEDGER, Difference, Ledger, differences, digests_of
from tailseal_conformance._gate.passages import passages_of

FILES = sorted(
    path.relative_to(ROOT).as_posix() for path in (ROOT / "spec").rglob("*") if path.is_file()
)
ENVELOPE = "spec/envelope.md"
ACKNOWLEDGED = Ledger((ROOT / LEDGER).read_bytes())


def text_of(file):
    return (ROOT / file).read_text("utf-8")


def digests(file, text):
    return digests_of(passages_of(file, text.encode()))


def noticed(file, text):
    return differences(ACKNOWLEDGED.digests(file), digests(file, text))


def pieces_of(file):
    """Cut without the gate's help: at blank lines, items, rows and headings, and at lines of code."""
    pieces, in_code = [], not file.endswith(".md")
    for line in text_of(file).splitlines(keepends=True):
        starts_one = in_code or re.match(r" *(\||#|- |\d+\. |```)", line)
        if not pieces or (line.strip() and (starts_one or pieces[-1].endswith("\n\n"))):
            pieces.append("")
        pieces[-1] += line
        in_code ^= line.lstrip().startswith("```")
    return pieces


def mutations(pieces, chance):
    for at, piece in enumerate(pieces):
        before, after = pieces[:at], pieces[at + 1 :]
        letter = chance.choice([found.start() for found in re.finditer(r"\S", piece)])
        other = "y" if piece[letter] == "x" else "x"
        yield "edit", at, [*before, piece[:letter] + other + piece[letter + 1 :], *after]
        yield "delete", at, [*before, *after]
        yield "swap with the next", at, [*before, *after[:1], piece, *after[1:]]
        others, to = [*before, *after], chance.randrange(len(pieces))
        yield f"move to {to}", at, [*others[:to], piece, *others[to:]]


@pytest.mark.slow
@pytest.mark.parametrize("file", FILES)
def test_every_mutation_is_noticed(file):
    pieces, tried = pieces_of(file), 0
    assert not noticed(file, "".join(pieces))
    for kind, at, mutated in mutations(pieces, random.Random(0)):
        if "".join(mutated).split() != "".join(pieces).split():  # Two lines can be alike.
            assert noticed(file, "".join(mutated)), (kind, pieces[at])
            tried += 1
    assert tried >= 3 * len(pieces) > 0


@pytest.mark.parametrize(
    "old, new",
    [
        ("| `intact` | 0 | all of the body arrived, unchanged |", "\\g<0> or changed |"),
        ("## Writers\n", "## Writers\n\n[hidden]: http://example.org\n"),
        ("## Writers\n", "## Writers\n\n<!-- Not in force. -->\n"),
        ("## Writers\n", "### Writers\n"),
        ("## Writers\n", "## Writers\n\n---\n"),
        ("- [ENV-WRITE-RAW]", "  - [ENV-WRITE-RAW]"),
        ("- [ENV-CANONICALISE]", "> - [ENV-CANONICALISE]"),
        ("3. [ENV-UNSUPPORTED]", "4. [ENV-UNSUPPORTED]"),
        ("A body of 10^15", "    A body of 10^15"),
        ("A body of 10^15 bytes", "A body of 10^15\u00a0bytes"),
        ("has no encoding.", "has no encoding.\u00a0"),
        ("has no encoding.", "has  \nno encoding."),
        ("has no encoding.", "has\n\nno encoding."),
        ("`Do not publish.`", "`Do not  publish.`"),
        ("| `unsealed` | 22 |", "\n\\g<0>"),
        ("```text examples", "```text"),
        ('truncated    ""', 'truncated   ""'),
        ("# The Tailseal envelope", "\ufeff\\g<0>"),
        ("# The Tailseal envelope", "Withdrawn.\n\n\\g<0>"),
    ],
)
def test_what_a_parser_would_drop_is_noticed(old, new):
    text, changes = re.subn(re.escape(old), new, text_of(ENVELOPE), count=1)
    assert changes == 1
    assert noticed(ENVELOPE, text)


def rewrapped(piece, width):
    if not re.match(r" *(- |\d+\. )?[\w\[*`]", piece) or piece.lstrip().startswith("```"):
        return piece
    indent, marker = re.match(r"( *)(- |\d+\. |)", piece).groups()
    # A line that starts with a marker would start a new block, which is a change.
    words = re.sub(r" (?=[-+*#>|<=]|\d+[.)])", "\0", " ".join(piece.split()))
    lines = textwrap.fill(
        words,
        width,
        initial_indent=indent,
        subsequent_indent=indent + " " * len(marker),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return lines.replace("\0", " ") + piece[len(piece.rstrip("\n")) :]


@pytest.mark.parametrize("width", [30, 72, 5000])
@pytest.mark.parametrize("file", [file for file in FILES if file.endswith(".md")])
def test_wrapping_markdown_again_is_free(file, width):
    in_code, text = False, ""
    for piece in pieces_of(file):
        text += piece if in_code else rewrapped(piece, width)
        in_code ^= piece.lstrip().startswith("```")
    assert text != text_of(file)
    assert not noticed(file, text)
    assert not noticed(file, text.replace("\n", "\r\n"))


def test_wrapping_a_schema_again_is_free_but_not_inside_its_strings():
    file = "spec/schema/verify.json"
    assert not noticed(file, json.dumps(json.loads(text_of(file)), separators=(",", ":")))
    assert noticed(file, text_of(file).replace("Null if", "Null  if"))


def test_a_rule_that_goes_under_the_next_heading_is_what_moved():
    old = "# A\n\n[X-ONE] One.\n\n[X-TWO] Two.\n\n# B\n\n[X-THREE] Three.\n"
    new = "# A\n\n[X-ONE] One.\n\n# B\n\n[X-TWO] Two.\n\n[X-THREE] Three.\n"
    found = differences(digests(ENVELOPE, old), digests(ENVELOPE, new))
    assert found == {"X-TWO": Difference.MOVED}


def test_acknowledging_what_is_named_settles_it_in_any_order():
    chance = random.Random(0)
    for _ in range(300):
        ledger = Ledger(None)
        for reason in ("", "Second.", "Third."):
            present = {name: chance.choice("aab") for name in chance.sample("ABCDEFGH", 6)}
            for _ in range(12):
                if named := list(differences(ledger.digests("f"), present)):
                    some = chance.sample(named, chance.randint(1, len(named)))
                    ledger.record("f", dict.fromkeys(some, reason), present)
                    ledger = Ledger(ledger.to_bytes())
            assert list(ledger.digests("f").items()) == list(present.items())


def test_acknowledging_all_that_is_named_settles_it_at_once():
    chance, ledger = random.Random(0), Ledger(None)
    for _ in range(2000):
        present = {name: chance.choice("aaab") for name in chance.sample("ABCDEFGH", 7)}
        ledger.record(
            "f", dict.fromkeys(differences(ledger.digests("f"), present), "Why."), present
        )
        assert list(ledger.digests("f").items()) == list(present.items())
