import pytest

from tailseal import seal
from tailseal.damage import diagnose

TEXT = b"".join(b"Sentence number %d.\n" % number for number in range(400))
GOOD = seal(TEXT)
OTHER = seal(TEXT.upper())
QUOTING = seal(b"He wrote:\n" + seal(b"quoted") + TEXT)
MARKER = "\u2026900 tokens truncated\u2026".encode()

CASES = {
    "empty": (b"", "tail-lost"),
    "cut in the begin line": (GOOD[:12], "tail-lost"),
    "cut in the end line": (GOOD[:-20], "tail-lost"),
    "cut, then a line end": (GOOD[:-20] + b"\n", "tail-lost"),
    "cut in the end line's length": (GOOD[:-75], "tail-lost"),
    "cut under CRLF": (GOOD.replace(b"\n", b"\r\n")[:900], "tail-lost"),
    "cut under UTF-16": (GOOD.decode().encode("utf-16")[:901], "tail-lost"),
    "cut in a chat": (b"Here:\n" + GOOD[:900], "tail-lost"),
    "cut after a quotation": (QUOTING[:900], "tail-lost"),
    "cut of binary zeros": (seal(b"\x01\x02" + bytes(900))[:500], "tail-lost"),
    "head lost in the begin line": (GOOD[5:], "head-lost"),
    "head lost before a quotation": (QUOTING[32:], "head-lost"),
    "middle cut at a marker": (GOOD[:900] + MARKER + GOOD[5000:], "middle-lost"),
    "middle cut under CRLF": (
        (GOOD[:900] + MARKER + GOOD[5000:]).replace(b"\n", b"\r\n"),
        "middle-lost",
    ),
    "middle cut at an unknown marker": (
        GOOD[:900] + b"[... 12 lines snipped ...]" + GOOD[5000:],
        "middle-lost",
    ),
    "middle cut with no evidence": (GOOD[:900] + GOOD[5000:], "changed"),
    "a marker that is only quoted": (
        seal(MARKER + b"..\n" + TEXT).replace(b"..\n", b"\n"),
        "changed",
    ),
    "NULs in the middle": (GOOD[:512] + bytes(512) + GOOD[1024:], "nul-fill"),
    "NULs in two places": (
        GOOD[:99] + bytes(512) + GOOD[611:999] + bytes(512) + GOOD[1511:],
        "nul-fill",
    ),
    "cut of a body with NULs": (seal(b"name" + bytes(100) + TEXT)[:600], "tail-lost"),
    "cut, then another of its length": (GOOD[:900] + b"\n" + OTHER, "tail-lost"),
    "middle cut at a plain marker": (
        GOOD[:900] + b"... 2000 characters truncated ..." + GOOD[2900:],
        "middle-lost",
    ),
    "middle cut at a tag": (GOOD[:900] + b"<truncated 2000 bytes>" + GOOD[2900:], "middle-lost"),
    "NULs for the head": (bytes(512) + GOOD[512:], "nul-fill"),
    "NULs for all": (bytes(512), "nul-fill"),
    "changed begin line": (GOOD.replace(b"BEGIN", b"BEGAN"), "changed"),
    "changed end line": (GOOD.replace(b"END", b"AND"), "changed"),
    "changed length": (GOOD.replace(b"bytes=8", b"bytes=9", 1), "changed"),
    "changed length in the end line": (GOOD.replace(b"END bytes=8", b"END bytes=9"), "changed"),
    "mixed line ends made one": (
        seal(b"a\r\nb\n").replace(b"\r", b"").replace(b"\n", b"\r\n"),
        "line-ends",
    ),
    "every byte, but no end line": (
        seal(b"ok\n")[42:84] + seal(b"ok\n")[:42] + seal(b"ok\n")[84:],
        "reordered",
    ),
    "indented, with a blank first line": (
        b"  " + seal(b"\nOne.\nTwo.").replace(b"\n", b"\n  ").replace(b"One", b"Ten"),
        "line-prefix",
    ),
    "every byte, but no begin line": (GOOD[16:32] + GOOD[:16] + GOOD[32:], "changed"),
    "two envelopes": (GOOD + seal(b"other"), "surrounded"),
    "plain text": (b"hello", None),
    "another version": (b"TAILSEAL/2", None),
}


@pytest.mark.parametrize("name", CASES)
def test_claims_no_more_than_the_bytes_show(name):
    data, cause = CASES[name]
    found = diagnose(data)
    assert (found.cause, found.repairable) == (cause, False)


def test_a_lost_tail_gives_the_count_the_last_words_and_a_known_limit():
    found = diagnose(GOOD[:4096])
    assert found.missing_bytes == len(TEXT) - (4096 - 29)
    assert GOOD[:4096].rstrip().endswith(found.last_words.encode())
    assert any("a chat message" in hint for hint in found.hints)
    assert diagnose(GOOD[:4097]).hints == ()


def test_the_last_words_are_the_senders_and_not_a_tools():
    found = diagnose(GOOD[:48] + b"\n[Message clipped]")
    assert found.last_words == "Sentence number 0."
    assert "Gmail" in found.hints[0]


def test_a_lost_tail_never_counts_what_is_not_body():
    assert diagnose(GOOD[:-80] + b"\n").received_bytes == len(TEXT)
    found = diagnose(GOOD[:48] + b"\n" + OTHER)
    assert (found.received_bytes, "scan" in found.hints[0]) == (19, True)


@pytest.mark.parametrize("line", [b"2026-03-09T08:14:02Z %b\n", b"> %b\n", b"%b\r\n"])
def test_what_is_missing_is_not_counted_from_lines_that_were_changed(line):
    tail = seal(b"A line of a report.\n" * 60).splitlines()[-25:]
    found = diagnose(b"".join(line % one for one in tail))
    assert (found.cause, found.missing_bytes) == ("head-lost", None)


@pytest.mark.parametrize(
    "notice",
    [
        b"<output too long - dropped 800 characters from the middle>",
        b"(800 bytes were removed here)",
    ],
)
def test_a_notice_that_counts_what_it_left_out_shows_a_cut_in_the_middle(notice):
    whole = seal(b"A line of a report.\n" * 60)
    assert diagnose(whole[:200] + b"\n%b\n" % notice + whole[1000:]).cause == "middle-lost"
