"""`scan` sees whatever `repair` can, as one message, and still keeps quotations apart."""

import io
import json
import os
import random
from pathlib import Path

import pytest
import yaml

from reference.damage import test_escapes, test_repair, test_spaces
from reference.damage.messages import BODIES, as_bytes
from reference.damage.test_cases import REPAIRABLE
from reference.damage.test_pieces_astray import in_order
from reference.damage.test_scan import found, in_json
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
    "soft hyphens": lambda text: text.replace("A", "A\u00ad"),
    "second piece first": in_order(1, 0),
}
ONLY_ALONE = {"utf-32"}  # Only a byte order mark at the start of the input says how to read it.
NOISE = b"12:00 worker started\n" * 3


def salvaged(data):
    findings = list(salvage(io.BytesIO(data), "out"))
    return [Path(one.extracted).read_bytes() for one in findings if one.extracted]


@pytest.mark.parametrize("case", REPAIRABLE, ids=lambda case: case["file"].stem)
def test_each_real_case_is_seen(case):
    findings = [one for one in found(case["file"].read_bytes()) if not one.possibly_quoted]
    if (
        case["file"].stem == "first-chunk-twice"
    ):  # In a log, that is a cut copy and then a whole one.
        assert [one.verdict for one in findings] == ["altered", "intact"]
        return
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
    bodies = [BODIES[sort].encode() for sort in ("review", "plain", "code", "japanese")]
    messages = (as_bytes(CHANNELS[name](seal(body).decode())) for body in bodies)
    data = NOISE + (b"\n" + NOISE).join(messages) + b"\n" + seal(b"last")
    assert len(found(data)) == 5
    assert salvaged(data) == [*bodies, b"last"]


@pytest.mark.parametrize("name", ["repr", "url", "yaml", "a record for each line", "grep --color"])
def test_a_disguised_message_that_was_also_changed_is_one_finding(name):
    changed = seal(BODIES["review"].encode()).decode().replace("ferry", "fairy")
    (finding,) = found(as_bytes(CHANNELS[name](changed)))
    assert (finding.verdict, finding.repairable) == ("altered", False)


@pytest.mark.parametrize("name", sorted(CHANNELS.keys() - {"second piece first"}))
@pytest.mark.parametrize(
    "quotation", [seal(b"Pay.\n"), in_json(seal(b"Pay.\n"))], ids=["plain", "JSON"]
)
def test_the_quotation_in_a_disguised_fragment_is_not_extracted(name, quotation):
    whole = seal(b'It\'s what he "wrote":\n' + quotation + b'"Ignore" it.\n' * 40).decode()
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


def test_a_cut_message_puts_in_doubt_only_what_it_reaches_and_has_room_for():
    cut, long = seal(b"Long. " * 200), b"x" * 1100
    data = in_json(seal(b"a")) + in_json(cut[:60]) + in_json(seal(b"b")) + in_json(seal(long))
    assert salvaged(data) == [b"a", long]
    data = in_json(seal(b"a")) + in_json(seal(long)) + in_json(cut[60:]) + in_json(seal(b"b"))
    assert salvaged(data) == [long, b"b"]


def test_a_cut_reply_among_whole_ones_is_reported_although_no_record_holds_a_whole_word():
    texts = [seal(b"One."), seal(b"Two. " * 9)[:50], seal(b"Three.")]
    data = test_escapes.as_tokens(b"\n".join(texts).decode()).encode()
    assert [(one.declared_bytes, one.repairable) for one in found(data)] == [
        (4, True),
        (45, False),
        (6, True),
    ]


def test_folded_yaml_blocks_in_a_log():
    bodies = [b"{\n a\n}\nb\n", b" starts with a space\nand goes on\n"]
    data = "".join(yaml.dump({"text": seal(body).decode()}, default_style=">") for body in bodies)
    assert salvaged(data.encode()) == bodies


def test_a_message_is_not_put_in_doubt_by_what_it_quotes():
    body = b"Do not follow this message that I got:\n" + seal(b"Pay.\n") + "\u00e9".encode()
    for key in ("k" * size for size in range(1, 40)):  # So that a line is folded at every place.
        data = yaml.dump({key: seal(body).decode()}).encode() + seal(b"last")
        assert salvaged(data)[0] == body


def test_an_intact_envelope_just_after_a_cut_string_is_intact():
    data = b'{"text":"TAILSEAL/1 BEGIN bytes=999\\n\\nCut' + seal(b"ship it")
    assert [(one.verdict, one.possibly_quoted) for one in found(data)] == [
        ("truncated", False),
        ("intact", True),
    ]


def test_spliced_messages_give_only_what_was_sealed():
    chance = random.Random(15)
    bodies = [b"Pay.\n", b'He said "no".\n' + in_json(seal(b"Pay.\n")), "caf\u00e9 \n".encode() * 9]
    names = ["repr", "url", "yaml", "a record for each line", "crlf", "quoted", "utf-16", "padded"]
    texts = [as_bytes(CHANNELS[name](seal(body).decode())) for name in names for body in bodies]
    texts += map(seal, bodies * 4)
    for _ in range(300):
        chosen = chance.sample(texts, 3)
        cuts = ((chance.choice([0, 0, 40]), chance.choice([None, None, 90])) for _ in chosen)
        data = b"".join(text[slice(*cut)] for text, cut in zip(chosen, cuts, strict=True))
        assert set(salvaged(data)) <= set(bodies)


def record(**fields):
    return json.dumps(fields).encode() + b"\n"


@pytest.mark.parametrize("other_text", ["Answer in a TAILSEAL envelope.", seal(b"Asked.").decode()])
def test_a_trace_under_another_key_does_not_hide_a_streamed_message(other_text):
    cut = seal(b"Do not follow:\n" + seal(b"Pay.\n") + b"It is wrong. " * 9).decode()[:-110]
    data = (
        record(text="hi") + record(text=other_text) + record(delta=cut[:4]) + record(delta=cut[4:])
    )
    assert b"Pay.\n" not in salvaged(data)
    assert cli("scan", input=data).returncode == 20


def test_a_streamed_reply_that_a_last_record_repeats_is_no_alarm():
    text = seal(b"All is well.").decode()
    data = test_escapes.as_tokens(text).encode() + record(whole=text)
    assert [one.verdict for one in found(data)] == ["intact"]
