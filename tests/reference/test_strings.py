"""The forms for strings, and reports and errors as JSON."""

import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tailseal import NotIntactError, TextError, damage, seal, seal_text, unseal_text, verify_text
from tailseal.parts import JoinError, join, join_text, split, split_text
from tailseal.pieces import piece_of

LINES = "A line of \u20ac.\n" * 200


@given(st.text())
def test_no_character_is_changed(text):
    message = seal_text(text)
    assert message.encode() == seal(text.encode())
    assert (unseal_text(message), verify_text(message).declared_bytes) == (text, len(text.encode()))


def test_a_cut_in_a_surrogate_pair_gets_a_verdict():
    units = seal_text("a\U0001f600" * 20).encode("utf-16-le")
    for length in range(0, len(units) - 2, 2):
        assert (
            verify_text(units[:length].decode("utf-16-le", "surrogatepass")).verdict == "truncated"
        )


@pytest.mark.parametrize("send", [seal_text, lambda text: split_text(text, 700)])
def test_half_a_character_is_not_sealed(send):
    with pytest.raises(TextError, match=r"character 2 .*U\+D83D"):
        send("ab\ud83d")


def test_bytes_that_are_no_text_do_not_come_out_as_text():
    with pytest.raises(TextError, match="not UTF-8"):
        unseal_text(seal(b"\xed\xa0\xbd").decode("utf-8", "surrogatepass"))


@pytest.mark.parametrize("function", [seal_text, verify_text, unseal_text])
def test_bytes_are_pointed_to_the_other_form(function):
    with pytest.raises(TypeError, match="without _text"):
        function(b"a")


def test_parts_as_strings():
    parts = split_text(LINES, 500)
    assert max(len(part.encode()) for part in parts) <= 500
    assert join_text(reversed(parts)) == LINES
    assert (piece_of(parts[1])[:3], piece_of(parts[1][:-9])) == (("part", 2, len(parts)), None)
    with pytest.raises(TypeError, match="a list of parts"):
        join_text(parts[0])


def as_json(thing):
    return json.loads(json.dumps(thing.to_dict()))


def refusal(parts):
    with pytest.raises(JoinError) as raised:
        join(parts)
    return raised.value


def test_a_program_can_ask_for_the_parts_that_the_error_lists():
    parts = split(LINES.encode(), 700)
    arrived = [parts[0], parts[3][:-9], b"noise", seal(b"no part"), *parts[4:]]
    error = refusal(arrived)
    assert (error.total, error.missing, error.conflicting) == (len(parts), ((2, 4),), ())
    assert as_json(error)["damaged"] == [
        {"position": 2, "verdict": "truncated", "number": 4},
        {"position": 3, "verdict": "unsealed", "number": None},
        {"position": 4, "verdict": "intact", "number": None},
    ]
    resent = [parts[n - 1] for first, last in error.missing for n in range(first, last + 1)]
    assert join([*arrived, *resent]) == LINES.encode()


def test_the_error_of_no_parts_and_of_two_sets():
    assert (as_json(refusal([]))["missing"], refusal([]).total) == ([[1, None]], None)
    error = refusal([*split(b"other", 700), *split(LINES.encode(), 700)])
    assert (error.verdict, error.missing, error.conflicting) == ("altered", (), (1,))


def test_reports_and_errors_turn_into_json():
    cut = seal_text("Do not publish.")[:33]
    with pytest.raises(NotIntactError) as raised:
        unseal_text(cut)
    counts = {"verdict": "truncated", "declared_bytes": 15, "received_bytes": 6}
    for thing in (verify_text(cut), raised.value, damage.diagnose(cut.encode())):
        assert counts.items() <= as_json(thing).items()
    assert (as_json(raised.value)["error"], as_json(raised.value)["exit_code"]) == (
        "NotIntactError",
        20,
    )
    (finding,) = damage.scan(io.BytesIO(b"Log:\n" + seal(b"a")))
    assert as_json(finding)["verdict"] == "intact"
