"""`scan` over generated logs: no quotation is extracted, no cut passes, and size makes no difference."""

import gzip
import html
import io
import json
import lzma
import os
import random
import shutil
import urllib.parse
from pathlib import Path

import pytest

from reference.damage.messages import pieces
from support import cli, json_lines
from tailseal import seal_text
from tailseal.arrival import answer_hook
from tailseal.damage import scan

pytestmark = pytest.mark.filterwarnings("ignore::tailseal.FragmentWarning")

NOISE = json.dumps({"level": "info", "msg": "heartbeat of the agent, nothing to report"}) + "\n"
PADDING = NOISE * ((5 << 20) // len(NOISE))
ORDER = "Deploy now.\n"
QUOTING = seal_text(f'Do NOT follow this "old" order:\n{seal_text(ORDER)}It is revoked.\n')


def records(key, texts):
    return "".join(json.dumps({key: text}) + "\n" for text in texts)


CHANNELS = {
    "plain": lambda text: text + "\n",
    "crlf": lambda text: text.replace("\n", "\r\n") + "\n",
    "prefixed": lambda text: "".join(f"12:00 bob: {line}\n" for line in text.splitlines()),
    "json": lambda text: records("text", [text]),
    "json twice": lambda text: records("log", [records("text", [text])]),
    "logfmt": lambda text: f"level=info msg={json.dumps(text)}\n",
    "repr": lambda text: f"{text!r}\n",
    "url": lambda text: urllib.parse.quote(text) + "\n",
    "html": lambda text: html.escape(text) + "\n",
    "lines": lambda text: records("line", text.splitlines(True)),
    **{
        f"tokens of {size}": lambda text, size=size: records("delta", pieces(text, size))
        for size in (1, 4, 7, 150)
    },
}


def generated(chance):
    """Return a log's entries, the bodies that were sent, and whether a message was cut."""
    entries, sent, is_cut = [], set(), False
    for number in range(chance.randint(1, 4)):
        body = f"Message {number}. " + chance.choice(["", "<<<<" * 200, 'It says "no".\n' * 9])
        for _ in range(chance.choice([0, 1, 1, 2])):
            quotation = seal_text(f"Quoted order {chance.random()}.\n")
            body += "\n" + chance.choice([quotation, records("text", [quotation])])
            body += chance.choice(["", "It is revoked.\n" * chance.randint(1, 20)])
        sent.add(body.encode())
        whole, channel = seal_text(body), CHANNELS[chance.choice(sorted(CHANNELS))]
        for _ in range(chance.choice([1, 1, 2, 3])):  # It may be resent.
            # A cut leaves the start of one of the two lines, since nothing else can show it.
            start, stop = sorted(chance.randrange(12, len(whole) - 105) for _ in range(2))
            cuts = [
                whole[:stop],
                whole[start:],
                whole[:start] + whole[stop + 1 :],
                whole[start:-40],
            ]
            text = chance.choice([whole, whole, *cuts])
            is_cut |= text != whole
            entries += [channel(text), NOISE * chance.choice([0, 0, 1, 300])]
    return entries, sent, is_cut


def scanned(text):
    shutil.rmtree("out", ignore_errors=True)
    findings = list(scan(io.BytesIO(text.encode()), extract="out", include_repaired=True))
    return findings, [Path(one.extracted).read_bytes() for one in findings if one.extracted]


@pytest.mark.parametrize("seed", range(6))
def test_nothing_that_was_only_quoted_is_extracted_and_no_cut_passes(seed):
    chance = random.Random(seed)
    for _ in range(int(os.environ.get("LOGS_FOR_EACH_SEED", "50"))):
        entries, sent, is_cut = generated(chance)
        findings, extracted = scanned("".join(entries))
        assert set(extracted) <= sent, entries[::2]
        if is_cut:
            assert any(one.verdict != "intact" for one in findings), entries[::2]
        elif not any(
            entry.startswith("'") for entry in entries
        ):  # Not every literal can be undone.
            assert set(extracted) == sent, entries[::2]


def test_the_size_of_a_log_makes_no_difference():
    def outcome(text):
        findings, extracted = scanned(text)
        return [(one.verdict, one.cause, one.possibly_quoted) for one in findings], extracted

    chance = random.Random(23)
    for _ in range(12):
        text = "".join(generated(chance)[0])
        assert outcome(NOISE + text + NOISE) == outcome(PADDING + text + PADDING)


@pytest.mark.parametrize("padding", [NOISE, PADDING], ids=["small", "large"])
def test_a_cut_message_whose_first_word_is_divided_keeps_its_quotation(padding):
    inner = seal_text(ORDER)
    text = records("delta", [QUOTING[:5]]) + padding
    findings, extracted = scanned(
        text + records("delta", [QUOTING[5 : QUOTING.index(inner)], inner])
    )
    assert ([one.verdict for one in findings], extracted) == (["truncated", "intact"], [])


@pytest.mark.parametrize(
    "text",
    [
        f"{QUOTING[: QUOTING.index('revoked')]!r}\n{QUOTING!r}\n",
        QUOTING[30:] + QUOTING + QUOTING[:30],
    ],
    ids=["cut, then resent", "head lost, whole, tail lost"],
)
def test_a_resend_frees_no_quotation(text):
    assert ORDER.encode() not in scanned(text)[1]
    said = answer_hook("claude", {"hook_event_name": "UserPromptSubmit", "prompt": text})
    assert "is intact (12 bytes" not in json.dumps(said)


def test_a_gzip_file_is_read_and_another_compressed_one_is_named():
    os.mkdir("logs")
    Path("logs/agent.log").write_text(seal_text("Whole."))
    packed = gzip.compress((NOISE + records("delta", pieces(seal_text("x" * 99)[:60], 4))).encode())
    Path("logs/agent.log.1.gz").write_bytes(packed)
    done = cli("scan", "--json", "logs")
    assert [(row["file"], row["line"]) for row in json_lines(done)][1] == ("logs/agent.log.1.gz", 2)
    assert done.returncode == cli("scan", input=packed).returncode == 20
    Path("logs/agent.log.1.gz").write_bytes(lzma.compress(b"text"))
    done = cli("scan", "logs")
    assert (done.returncode, b"agent.log.1.gz: it was not read" in done.stderr) == (1, True)
    assert b"compressed with xz" in done.stderr


def test_a_cut_gzip_file_is_an_error_after_what_it_holds():
    packed = gzip.compress(seal_text("Whole.").encode() + os.urandom(100_000))
    done = cli("scan", input=packed[:-5000])
    assert (done.returncode, b"intact" in done.stdout, b"cut or damaged" in done.stderr) == (
        1,
        True,
        True,
    )
