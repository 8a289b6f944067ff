"""The fragment of an envelope is never sealed without a warning, and other text gets none."""

import io
import json
import sys
import textwrap
import warnings

import pytest

from support import cli, mail, ok, run
from tailseal import FragmentWarning, seal, seal_stream, seal_text, stream
from tailseal.parts import split, split_text

ENVELOPE = seal(b"Do not publish this.\n")
SEALERS = {
    "seal": seal,
    "seal_text": lambda body: seal_text(body.decode()),
    "seal_stream": lambda body: seal_stream(io.BytesIO(body), io.BytesIO()),
    "split": lambda body: split(body, 500),
    "split_text": lambda body: split_text(body.decode(), 500),
    "stream": lambda body: list(stream.seal(body)),
    "stream by the byte": lambda body: list(stream.seal(bytes([byte]) for byte in body)),
}
every_sealer = pytest.mark.parametrize("sealer", SEALERS.values(), ids=SEALERS)


def warnings_from(sealer, body):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        sealer(body)
    assert {(one.category, one.filename) for one in caught} <= {(FragmentWarning, __file__)}
    return len(caught)


@every_sealer
@pytest.mark.parametrize(
    "before", [b"", b"They wrote:\n", ENVELOPE], ids=["alone", "text", "envelope"]
)
def test_every_cut_that_shows_the_name_warns_once(sealer, before):
    for length in range(len(b"TAILSEAL/"), len(ENVELOPE) - 1):
        assert warnings_from(sealer, before + ENVELOPE[:length]) == 1, length


@every_sealer
@pytest.mark.parametrize(
    "body",
    [
        ENVELOPE[30:],
        ENVELOPE[:35] + b"\n[output truncated]\n",
        ENVELOPE[:30] + ENVELOPE[35:],
        ENVELOPE.replace(b"not", b"now"),
        ENVELOPE.replace(b"\n", b"\r\n"),
        ENVELOPE[:35] + ENVELOPE,
        b"They wrote: " + ENVELOPE.replace(b"not", b"now"),
        b"  " + seal(b"  Indented text.")[:40],
    ],
)
def test_other_damage_warns_too(sealer, body):
    assert warnings_from(sealer, body) == 1


@every_sealer
@pytest.mark.parametrize(
    "body",
    [
        b"",
        ENVELOPE,
        b"Two:\n" + ENVELOPE + ENVELOPE + b"That is all.",
        b"It starts with TAILSEAL/1 BEGIN bytes=N and ends with TAILSEAL/1 END bytes=N.",
        b"We use TAILSEAL/1",
        json.dumps(ENVELOPE.decode()).encode(),
        b"> " + ENVELOPE.replace(b"\n", b"\n> "),
        *(textwrap.indent(ENVELOPE.decode(), prefix).encode() for prefix in ("    ", "\t", "> ")),
        textwrap.indent(seal(b"").decode(), "  ").encode(),
        b"".join(stream.seal([b"a", b"b"])),
    ],
)
def test_a_mention_or_a_whole_envelope_does_not(sealer, body):
    assert warnings_from(sealer, body) == 0


def test_the_warning_is_given_once_and_not_at_each_forwarding():
    with pytest.warns(FragmentWarning):
        report_of_damage = seal(ENVELOPE[:35])
    assert warnings_from(seal, report_of_damage) == 0


def test_a_relay_is_warned_of_each_fragment_under_pythons_default_filter():
    script = f"import tailseal\nfor _ in range(3): tailseal.seal({ENVELOPE[30:]!r})"
    assert run([sys.executable, "-c", script]).stderr.count(b"FragmentWarning") == 3


def test_a_fragment_far_into_a_large_body():
    for offset in range((1 << 20) - 30, (1 << 20) + 1, 6):
        assert warnings_from(seal, b"\n" * offset + ENVELOPE[:35]) == 1


def test_mail_warns_its_sender():
    mail("init")
    mail("register", "--as", "a")
    done = cli("mail", "send", "--as", "a", "--to", "a", input=b"They wrote:\n" + ENVELOPE[:35])
    ok(done)
    assert b"holds an envelope that is truncated" in done.stderr
