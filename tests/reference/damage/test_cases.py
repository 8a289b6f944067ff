"""What real channels made of one message."""

import csv
import io

import pytest

from support import DATA, cli, json_lines, validate

FOLDER = DATA / "damaged"
CASES = [
    {**case, "file": folder / case["file"]}
    for folder in (FOLDER, DATA / "damaged-2", DATA / "damaged-3")
    for case in csv.DictReader(io.StringIO((folder / "cases.tsv").read_text()), delimiter="\t")
]
REPAIRABLE = [case for case in CASES if case["repairable"] in ("yes", "may")]


def test_all_cases_were_found():
    assert (len(CASES), len(REPAIRABLE)) == (60, 34)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"].stem)
def test_verdict_cause_and_repair(case):
    verified = cli("verify", "--json", case["file"])
    (row,) = json_lines(verified)
    validate(row, "verify")
    assert verified.returncode == int(case["exit"])
    assert (row["cause"] or "-") in case["cause"].split("|")
    assert row["repairable"] == (case in REPAIRABLE)
    repaired = cli("repair", case["file"])
    if row["repairable"] or row["verdict"] == "intact":
        assert (repaired.returncode, repaired.stdout) == (
            0,
            case["file"].with_name("original.txt").read_bytes(),
        )
    else:
        assert (repaired.returncode, repaired.stdout) == (verified.returncode, b"")


@pytest.mark.parametrize(
    "command, name, words",
    [
        ("verify", "git-autocrlf", ["tailseal repair", "`-text`", ".gitattributes"]),
        ("verify", "cut-at-4085", ["951 bytes", 'write down"', "resend", "tailseal split"]),
        ("verify", "middle-tokens", ["Codex"]),
        ("verify", "git-commit-message", ["10 bytes shorter", "seal --text"]),
        ("repair", "chat-fence", ["Here is the note:", "Tell me what you think."]),
        (
            "repair",
            "smtp-quoted-printable",
            ["1. turned CRLF", "2. decoded quoted-printable", "3. removed '>'"],
        ),
    ],
)
def test_the_text_says_what_happened_and_what_to_do(command, name, words):
    done = cli(command, FOLDER / f"{name}.txt")
    said = (done.stdout if command == "verify" else done.stderr).decode()
    assert [word for word in words if word not in said] == []
