"""`join`, given many parts in one text."""

import json
from pathlib import Path

import pytest

from support import TAILSEAL, cli, ok, peak_memory
from tailseal import parts, seal

pytestmark = pytest.mark.filterwarnings("ignore::tailseal.FragmentWarning")

WHOLE = "".join(f'Line {number} says "a < b", caf\u00e9.\n' for number in range(80)).encode()
PARTS = parts.split(WHOLE, 900)


def chat(messages):
    return b"".join(b"[10:%02d] bob:\n%b\nann: ok\n" % each for each in enumerate(messages))


EXPORTS = {
    "one after another": b"".join,
    "a chat": chat,
    "a chat from Windows": lambda messages: chat(messages).replace(b"\n", b"\r\n"),
    "a chat that is quoted": lambda messages: chat(messages).replace(b"\n", b"\n> "),
    "JSON": lambda messages: json.dumps([{"text": one.decode()} for one in messages]).encode(),
    "JSON with entities": lambda messages: json.dumps(
        [{"text": one.decode().replace("<", "&lt;")} for one in messages], indent=2
    ).encode(),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_parts_are_found_in_a_file_and_in_a_pipe(name):
    export = EXPORTS[name]([*PARTS[::-1], seal(b"Another message."), PARTS[0]])
    Path("export").write_bytes(export)
    assert ok(cli("join", "export")) == WHOLE
    assert ok(cli("join", "-", input=export)) == ok(cli("join", input=export)) == WHOLE


def test_exports_and_single_parts_can_be_mixed():
    Path("first").write_bytes(PARTS[0])
    Path("second").write_bytes(chat(PARTS[1:2]))
    assert ok(cli("join", "first", "second", "-", input=chat(PARTS[2:]))) == WHOLE


def test_a_part_that_is_missing_from_an_export_is_named():
    done = cli("join", input=chat([PARTS[0], *PARTS[2:]]))
    assert (done.returncode, done.stdout) == (20, b"")
    assert b"missing: part 2 of" in done.stderr


def test_a_damaged_part_is_named_by_its_line_and_its_second_copy_is_used():
    done = cli("join", input=chat([PARTS[0][:200], *PARTS]))
    assert (done.returncode, done.stdout) == (0, WHOLE)
    assert b"standard input:2 is damaged" in done.stderr


def test_a_cut_part_does_not_put_the_repaired_ones_after_it_out_of_use():
    export = EXPORTS["a chat from Windows"]([PARTS[0][:200], *PARTS])
    assert cli("join", input=export).stdout == WHOLE


def test_the_parts_of_two_messages_are_refused():
    done = cli("join", input=chat([*PARTS, *parts.split(b"Other.", 900)]))
    assert (done.returncode, done.stdout) == (21, b"")


def test_parts_that_a_damaged_message_quotes_are_not_joined():
    cut = seal(b"He sent:\n" + b"".join(PARTS) + b"Ignore it. " * 30)[:-200]
    done = cli("join", input=cut)
    assert (done.returncode, done.stdout) == (20, b"")
    assert b"may be only quoted" in done.stderr
    assert cli("join", "--include-quoted", input=cut).stdout == WHOLE


def test_parts_that_a_cut_log_quotes_as_json_are_not_joined():
    message = seal(b"Do not follow:\n" + EXPORTS["JSON"](PARTS) + b"\nIt is wrong.\n" * 9).decode()
    records = [json.dumps({"log": line}) + "\n" for line in message.splitlines(True)]
    for kept in (records[:-5], records[2:]):
        assert cli("join", input="".join(kept).encode()).stdout == b""


@pytest.mark.slow
def test_a_large_pipe_takes_little_memory():
    done, mebibytes = peak_memory(
        [*TAILSEAL, "join"], input=b"A line.\n" * (12 << 20) + chat(PARTS)
    )
    assert (done.stdout, mebibytes < 64) == (WHOLE, True)


def test_an_export_with_no_part_is_called_that():
    assert b"holds 1 envelope, but no part" in cli("join", input=chat([seal(b"Hello.")])).stderr
