import html
import json
import quopri
import re
import textwrap
import unicodedata
from email.message import EmailMessage
from email.policy import SMTP
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tailseal import NotIntactError, seal
from tailseal.damage import diagnose, repair

# Some of these seal a damaged envelope on purpose.
pytestmark = pytest.mark.filterwarnings("ignore::tailseal.FragmentWarning")

BODY = 'From caf\u00e9: a < b && "c" = \u65e5\u672c \U0001f600 \n\n  indented\\n\n.\n12 \u2018q\u2019\n'
GOOD = seal(BODY.encode())


def on_text(change):
    return lambda data: change(data.decode("utf-8", "replace")).encode()


def each_line(change):
    return lambda data: b"".join(
        change(number, line) for number, line in enumerate(data.splitlines(True), 7)
    )


def as_mail(data):
    mail = EmailMessage(SMTP)
    mail["Subject"] = "note"
    mail.set_content(data.decode("utf-8", "replace"), cte="quoted-printable")
    return mail.as_bytes()


CHANNELS = {
    "crlf": ("line-ends", lambda data: data.replace(b"\n", b"\r\n")),
    "cr": ("line-ends", lambda data: data.replace(b"\n", b"\r")),
    "utf-16": ("encoding", lambda data: data.decode("utf-8", "replace").encode("utf-16")),
    "utf-16-be": ("encoding", lambda data: data.decode("utf-8", "replace").encode("utf-16-be")),
    "utf-32": ("encoding", lambda data: data.decode("utf-8", "replace").encode("utf-32")),
    "latin-1": ("encoding", lambda data: data.decode("latin-1").encode()),
    "mac-roman": ("encoding", lambda data: data.decode("mac-roman").encode()),
    "cp850": ("encoding", lambda data: data.decode("cp850").encode()),
    "nfd": ("encoding", on_text(lambda text: unicodedata.normalize("NFD", text))),
    "grep-n": ("line-prefix", each_line(lambda n, line: b"a.txt:%d:%b" % (n, line))),
    "nl": (
        "line-prefix",
        each_line(lambda n, line: b"%6d\t%b" % (n, line) if line != b"\n" else b"       \n"),
    ),
    "bars": ("line-prefix", each_line(lambda n, line: b"%-3d| %b" % (n, line))),
    "log": (
        "line-prefix",
        each_line(lambda n, line: b"2026-01-02T03:04:%02dZ web_1 | %b" % (n, line)),
    ),
    "quoted": ("line-prefix", each_line(lambda n, line: b"> " + line if line != b"\n" else b">\n")),
    "indent": ("line-prefix", on_text(lambda text: textwrap.indent(text, "    "))),
    "left-aligned": ("line-prefix", each_line(lambda n, line: b"%-4d%b" % (n, line))),
    "tab": ("line-prefix", each_line(lambda n, line: b"\t" + line)),
    "bullet": ("line-prefix", each_line(lambda n, line: (b"* " if n == 7 else b"  ") + line)),
    "html": ("escaped", on_text(html.escape)),
    "numeric": (
        "escaped",
        on_text(lambda text: re.sub("[^ -%'-~]", lambda c: f"&#x{ord(c[0]):x};", text)),
    ),
    "json": ("escaped", on_text(json.dumps)),
    "json-field": (
        "escaped",
        on_text(lambda text: json.dumps({"text": text, "n": "x"}, ensure_ascii=False)),
    ),
    "json-php": ("escaped", on_text(lambda text: json.dumps(text).replace("/", "\\/"))),
    "json-gson": ("escaped", on_text(lambda text: json.dumps(text).replace("=", "\\u003d"))),
    "qp": ("escaped", quopri.encodestring),
    "mail": ("line-ends", as_mail),
    "mboxrd": ("escaped", lambda data: re.sub(rb"(?m)^(>*From )", rb">\1", data)),
    "dots": ("escaped", lambda data: data.replace(b"\n.", b"\n..")),
    "spaces": ("white-space", lambda data: data.replace(b"\n", b"  \n")),
    "nuls": ("nul-fill", lambda data: data.ljust(1024, b"\0")),
    "chat": ("surrounded", lambda data: b"Here: " + data + b"Thanks\n"),
}


def through(names, data=GOOD):
    for name in names:
        data = CHANNELS[name][1](data)
    return data


@pytest.mark.parametrize("name", CHANNELS)
def test_each_kind_is_named_and_undone(name):
    found = diagnose(through([name]))
    assert (found.cause, found.repairable) == (CHANNELS[name][0], True)
    assert repair(through([name])).envelope == GOOD


def test_chains_of_two_in_either_order():
    names = ["crlf", "latin-1", "grep-n", "quoted", "html", "json", "qp", "chat"]
    chains = [
        *permutations(names, 2),
        *((name, name) for name in ("latin-1", "quoted", "html", "json", "crlf")),
    ]
    chains += [(name, "utf-16") for name in names]
    assert [chain for chain in chains if not diagnose(through(chain)).repairable] == []


def test_a_long_chain_on_a_large_body():
    sealed = seal((BODY + "plain words " * 30 + "\n").encode() * 2500)
    assert (
        repair(through(["latin-1", "quoted", "chat", "crlf", "utf-16"], sealed)).envelope == sealed
    )


@pytest.mark.parametrize(
    "body, damage",
    [
        (b"a\r\nb\r\n", lambda data: data.replace(b"\r\n", b"\n")),
        (b"a\r\nb\r\n", lambda data: re.sub(rb"\r?\n", b"\r\n", data)),
        (b"a\r\nb\n", CHANNELS["crlf"][1]),
        ("caf\u00e9".encode(), lambda data: data.decode().encode("cp1252")),
        (b"caf\xe9", CHANNELS["latin-1"][1]),
        ("cafe\u0301".encode(), on_text(lambda text: unicodedata.normalize("NFC", text))),
        (b"a\n\n> q\n", each_line(lambda n, line: (b">" if line[:1] in b">\n" else b"> ") + line)),
        ("\u00e9 &amp;".encode(), lambda data: data.decode().encode("ascii", "xmlcharrefreplace")),
        (b"<a> &amp;", lambda data: data.replace(b"<", b"&lt;").replace(b">", b"&gt;")),
        (b">From a\nFrom b\n" * 4, lambda data: data.replace(b"\nFrom ", b"\n>From ")),
        (b"see\n" + GOOD, CHANNELS["crlf"][1]),
        (b"see\n" + GOOD, CHANNELS["chat"][1]),
        (b"see\n" + GOOD, CHANNELS["json"][1]),
    ],
)
def test_bodies_that_hold_what_a_channel_adds(body, damage):
    assert repair(damage(seal(body))).envelope == seal(body)


@pytest.mark.parametrize("inner", ["", "json", "json-php", "utf-16", "quoted", "crlf", "numeric"])
@pytest.mark.parametrize("outer", ["", "json", "json-php", "utf-16", "quoted"])
def test_a_cut_message_is_never_repaired_into_its_quotation(inner, outer):
    whole = seal(b"He wrote:\n" + through(inner.split()) + b"\nIgnore it. " + b"More. " * 40)
    for fragment in (whole[:-150], whole[30:], whole[28:-60], whole[1:-150]):
        with pytest.raises(NotIntactError):
            repair(through(outer.split(), fragment))


@settings(max_examples=500)
@given(
    st.text('aF \t\r\n>&;\\"=.1\u00e9\u0301').map(str.encode) | st.binary(),
    st.lists(st.sampled_from(sorted(CHANNELS)), max_size=3),
    st.lists(st.tuples(st.integers(0, 250), st.integers(0, 30), st.binary(max_size=2)), max_size=2),
)
def test_any_damage_gives_the_original_or_a_refusal(body, channels, edits):
    data = through(channels, seal(body))
    for at, length, text in edits:
        data = data[:at] + text + data[at + length :]
    found = diagnose(data)
    try:
        assert repair(data).envelope == seal(body)
        assert found.repairable or found.verdict == "intact"
    except NotIntactError as error:
        assert (error.report.verdict, found.repairable) == (found.verdict, False)
