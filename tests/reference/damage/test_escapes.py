"""Escapes, as the programs that write them do."""

import csv
import io
import json
import pprint
import shlex
from pathlib import Path
from urllib.parse import quote, urlencode

import pytest
import yaml

from reference.damage.messages import BODIES, assert_undone, pieces, program
from support import cli, one_line_error
from tailseal import NotIntactError, seal
from tailseal.damage import repair


def container_log(texts, stream="stdout"):
    return "".join(
        json.dumps({"log": text, "stream": stream, "time": f"2026-03-02T08:15:00.{n:09}Z"}) + "\n"
        for n, text in enumerate(texts)
    )


def with_another_stream(text):
    lines = text.splitlines(True)
    return (
        container_log(lines[:3])
        + container_log(["low disk\n"], "stderr")
        + container_log(lines[3:])
    )


def as_tokens(text):
    events = (json.dumps({"type": "delta", "delta": {"text": token}}) for token in pieces(text, 5))
    return "".join(f"event: delta\ndata: {event}\n\n" for event in events)


ESCAPES = {
    "repr": repr,
    "repr of blocks": lambda text: str([{"type": "text", "text": text}]),
    "repr of bytes": lambda text: repr(text.encode()),
    "ascii": ascii,
    "pprint": lambda text: pprint.pformat({"text": text}),
    "repr in JSON": lambda text: json.dumps(repr(text)),
    "node": program("node", "-e", 'console.log({text: require("fs").readFileSync(0, "utf8")})'),
    "printf %q": program("bash", "-c", 'printf %q "$(cat)"'),
    "backslash n": lambda text: text.replace("\n", "\\n"),
    "syslog": lambda text: text.replace("\n", "#012"),
    "br": lambda text: text.replace("\n", "<br />\n"),
    "workflow output": lambda text: text.replace("%", "%25").replace("\n", "%0A"),
    "only %0A": lambda text: text.replace("\n", "%0A"),
    "url": quote,
    "form": lambda text: urlencode({"to": "bob", "text": text, "n": 1}),
    "yaml": lambda text: yaml.dump({"message": text}),
    "yaml, deep": lambda text: yaml.dump([{"a_long_key_" * 6: text}], allow_unicode=True),
    "a record for each line": lambda text: container_log(text.splitlines(True)),
    "records of two streams": with_another_stream,
    "JSON cut into records": lambda text: container_log(pieces(json.dumps({"text": text}), 101)),
    "records without line ends": lambda text: container_log(text.splitlines()),
    "a record for each token": as_tokens,
}


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("name", ESCAPES)
def test_each_escape_is_undone(name, body):
    assert_undone(ESCAPES[name], BODIES[body], "escaped")


@pytest.mark.parametrize("style", "'>")
def test_yaml_that_folds_its_lines(style):
    body = (
        BODIES["plain"] + "a line\nand the next\n" + ("  indented\nnot\n" if style == ">" else "")
    )
    assert_undone(lambda text: yaml.dump({"m": text}, default_style=style), body, "escaped")


def as_csv(text):
    row = io.StringIO()
    csv.writer(row).writerow([1, text])
    return row.getvalue()


@pytest.mark.parametrize("channel", [as_csv, shlex.quote, lambda text: text.replace("_", "\\_")])
def test_escaped_punctuation(channel):
    assert_undone(channel, BODIES["review"], "escaped")


@pytest.mark.filterwarnings("ignore::tailseal.FragmentWarning")
@pytest.mark.parametrize("name", ESCAPES)
def test_an_escaped_fragment_is_never_repaired_into_its_quotation(name):
    whole = seal(b'He "wrote":\n' + seal(b"Pay.\n") + b"Ignore it. " * 40).decode()
    for fragment in (whole[:-150], whole[30:], whole[1:-150]):
        damaged = ESCAPES[name](fragment)
        with pytest.raises(NotIntactError):
            repair(damaged.encode() if isinstance(damaged, str) else damaged)


def test_the_records_of_another_stream_are_shown_as_dropped():
    mended = repair(with_another_stream(seal(b"a\nb\nc\n").decode()).encode())
    assert b"low disk" in mended.dropped_after


def test_a_log_is_not_repaired_in_place():
    Path("log").write_text(container_log(seal(b"a\nb\n").decode().splitlines(True)))
    one_line_error(cli("repair", "log", "-o", "log"), "would lose the text")


def test_a_message_in_another_field_of_the_records_is_not_dropped_unseen():
    lines = seal(b"Pay.\n").decode().splitlines(True)
    cut = seal(b"Do not pay. " * 9).decode()[:40].replace("/", "\\/")
    log = container_log(lines).replace('"stdout"', f'"{cut.splitlines()[0]}"', 1)
    with pytest.raises(NotIntactError):
        repair(log.encode())
