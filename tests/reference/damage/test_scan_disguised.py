"""`scan` sees whatever `repair` can, as one message, and still keeps quotations apart."""

import io
import os
from pathlib import Path

import pytest

from reference.damage import test_escapes, test_repair, test_spaces
from reference.damage.messages import BODIES, as_bytes
from reference.damage.test_cases import REPAIRABLE
from reference.damage.test_pieces_astray import in_order
from reference.damage.test_scan import found
from support import cli, json_lines
from tailseal import seal
from tailseal.damage import salvage

pytestmark = pytest.mark.filterwarnings("ignore::tailseal.FragmentWarning")

CHANNELS = {
    **test_escapes.ESCAPES,
    **{name: channel for name, (_, channel) in test_spaces.CHANNELS.items()},
    **{
        name: lambda text, name=name: test_repair.through([name], text.encode())
        for name in ("crlf", "utf-16", "utf-16-be", "utf-32", "log", "quoted", "html", "qp")
    },
    "second piece first": in_order(1, 0),
}
# These break up the format's name itself, or can only be read from the start of a file.
ONLY_ALONE = {"a record for each token", "between all letters", "JSON cut into records", "utf-32"}
NOISE = b"12:00 worker started\n" * 3


def salvaged(data):
    findings = list(salvage(io.BytesIO(data), "out"))
    return [Path(one.extracted).read_bytes() for one in findings if one.extracted]


@pytest.mark.parametrize("case", REPAIRABLE, ids=lambda case: case["file"].stem)
def test_each_real_case_is_seen(case):
    findings = [one for one in found(case["file"].read_bytes()) if not one.possibly_quoted]
    assert len(findings) == (2 if case["file"].stem == "whole-twice" else 1)
    assert findings[0].verdict == "intact" or findings[0].cause in case["cause"].split("|")
    assert findings[0].verdict == "intact" or findings[0].repairable


@pytest.mark.parametrize("name", CHANNELS)
def test_a_disguised_message_alone_is_one_finding(name):
    body = BODIES["review"].encode()
    data = as_bytes(CHANNELS[name](seal(body).decode()))
    assert len(found(data)) == 1
    assert salvaged(data) == [body]


@pytest.mark.parametrize("name", sorted(CHANNELS.keys() - ONLY_ALONE))
def test_each_of_several_in_a_log_is_found(name):
    bodies = [BODIES[sort].encode() for sort in ("review", "plain", "code")]
    messages = (as_bytes(CHANNELS[name](seal(body).decode())) for body in bodies)
    data = NOISE + (b"\n" + NOISE).join(messages) + b"\n" + seal(b"last")
    assert len(found(data)) == 4
    assert salvaged(data) == [*bodies, b"last"]


@pytest.mark.parametrize("name", ["repr", "url", "yaml", "a record for each line", "grep --color"])
def test_a_disguised_message_that_was_also_changed_is_one_finding(name):
    changed = seal(BODIES["review"].encode()).decode().replace("ferry", "fairy")
    (finding,) = found(as_bytes(CHANNELS[name](changed)))
    assert (finding.verdict, finding.repairable) == ("altered", False)


# Entities leave this quotation intact and push it out of the declared span: a limit that the docs state.
@pytest.mark.parametrize("name", sorted(CHANNELS.keys() - {"second piece first", "html"}))
def test_the_quotation_in_a_disguised_fragment_is_not_extracted(name):
    whole = seal(b'It\'s what he "wrote":\n' + seal(b"Pay.\n") + b'"Ignore" it.\n' * 40).decode()
    for fragment in (whole[:-150], whole[30:]):
        assert salvaged(as_bytes(CHANNELS[name](fragment))) == []


def test_a_message_far_into_a_pipe_and_across_windows_is_still_repaired():
    body = b"A line.\n" * 80_000
    data = NOISE * 90_000 + seal(body).replace(b"\n", b"%0A") + b"\n" + NOISE * 9000
    assert [one.repairable for one in found(data)] == [True]


@pytest.mark.parametrize(
    "text", [b"TAILSEAL/", b"see TAILSEAL%2F1 and TAILSEAL/1%20BEGIN", "TAILSEAL/".encode("utf-16")]
)
def test_a_bare_trace_is_no_envelope(text):
    assert cli("scan", input=text).returncode == 22


def test_a_repaired_body_is_extracted_only_when_asked_for():
    data = seal(b"a b\n").replace(b"\n", b"%0A")
    done = cli("scan", "--extract", "out", input=data)
    assert (done.returncode, os.path.exists("out")) == (21, False)
    assert b"altered (escaped): 4 bytes declared, at byte 0, repairable" in done.stdout
    assert b"--include-repaired" in done.stderr
    (row,) = json_lines(cli("scan", "--json", "--extract", "out", "--include-repaired", input=data))
    assert (row["verdict"], Path(row["extracted"]).read_bytes()) == ("altered", b"a b\n")
    assert cli("scan", "--include-repaired", input=data).returncode == 2
