"""Pieces of a message that came twice, or in the wrong order."""

from itertools import permutations

import pytest

from reference.damage.messages import BODIES, assert_undone, pieces
from tailseal import NotIntactError, seal
from tailseal.damage import diagnose, repair

pytestmark = pytest.mark.filterwarnings("ignore::tailseal.FragmentWarning")


def in_order(*order):
    """Cut at lines into as many pieces as `order` names, and send them so."""

    def channel(text):
        lines, count = text.splitlines(True), max(order) + 1
        cuts = [len(lines) * n // count for n in range(count + 1)]
        return "".join("".join(lines[cuts[n] : cuts[n + 1]]) for n in order)

    return channel


REPEATS = {
    "the first piece": lambda text: text[:60] + text,
    "a piece of the begin line": lambda text: text[:12] + text,
    "a piece in the middle": lambda text: text[:150] + text[70:],
    "a piece, three times": lambda text: text[:90] + text[50:90] * 2 + text[90:],
    "a piece, later": lambda text: text[:-110] + text[40:90] + text[-110:],
    "across the end line": lambda text: text[:-40] + text[-120:],
    "the last piece": lambda text: text + text[-130:],
    "the end of the digest": lambda text: text + text[-30:],
    "all": lambda text: text * 2,
    "all, three times": lambda text: text * 3,
    "all so far, each time": lambda text: (
        "".join(text[:n] for n in range(50, len(text), 50)) + text
    ),
    "each short chunk": lambda text: "".join(chunk * 2 for chunk in pieces(text, 16)),
    "each chunk but the last": lambda text: (
        "".join(c * 2 for c in pieces(text, 64)[:-1]) + pieces(text, 64)[-1]
    ),
    "each line": lambda text: "".join(line * 2 for line in text.splitlines(True)),
    "the first piece, later": in_order(0, 1, 0, 2),
    "the second piece, last": in_order(0, 1, 2, 1),
}
REORDERINGS = {
    **{str(order): in_order(*order) for order in list(permutations(range(3)))[1:]},
    "two in the middle": in_order(0, 2, 1, 3),
    "cut in a line": lambda text: text[100:] + text[:100],
    "cut in the digest": lambda text: text[-20:] + text[:-20],
    "in a chat": lambda text: (
        f"bob 10:01\n{in_order(1)(text)}\nbob 10:02\n{text.removesuffix(in_order(1)(text))}\nann: ok\n"
    ),
}


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("name", REPEATS)
def test_a_repeat_is_removed(name, body):
    assert_undone(REPEATS[name], BODIES[body], "repeated")


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("name", REORDERINGS)
def test_pieces_are_put_in_order(name, body):
    assert_undone(REORDERINGS[name], BODIES[body], "reordered")


CHUNKINGS = {
    "two swapped": ("reordered", lambda chunks: [chunks[0], chunks[2], chunks[1], *chunks[3:]]),
    "one late": ("reordered", lambda chunks: [chunks[0], *chunks[2:4], chunks[1], *chunks[4:]]),
    "one early": ("reordered", lambda chunks: [chunks[0], chunks[3], *chunks[1:3], *chunks[4:]]),
    "the last two swapped": ("reordered", lambda chunks: [*chunks[:-2], chunks[-1], chunks[-2]]),
    "all reversed": ("reordered", reversed),
    "each twice": ("repeated", lambda chunks: [chunk * 2 for chunk in chunks]),
}


@pytest.mark.parametrize("size", [64, 100, 500, 1500])
@pytest.mark.parametrize("name", CHUNKINGS)
def test_chunks_of_one_size_in_characters_or_in_bytes(name, size):
    cause, shuffle = CHUNKINGS[name]
    body = "".join(f"Line {n} of the caf\u00e9's list.\n" for n in range(size // 5 + 10))
    assert_undone(lambda text: "".join(shuffle(pieces(text, size))), body, cause)
    assert_undone(lambda text: b"".join(shuffle(pieces(text.encode(), size))), body, cause)


def test_a_piece_that_was_moved_in_is_not_called_dropped():
    mended = repair(in_order(1, 0, 2)(seal(BODIES["plain"].encode()).decode()).encode())
    assert (mended.dropped_before, mended.steps) == (b"", ("put the pieces in order",))


def test_text_between_two_copies_is_shown_as_dropped():
    assert b"Again:" in repair(seal(b"a") + b"Again:\n" + seal(b"a")).dropped_after


def test_another_message_of_the_same_length_is_no_repeat():
    pay, stop = seal(b"Pay them now."), seal(b"Do not do so.")
    for data in (pay + stop, stop[:35] + pay, pay + stop[:35]):
        assert not diagnose(data).repairable


@pytest.mark.parametrize("channel", [*REPEATS.values(), *REORDERINGS.values()])
def test_a_fragment_is_never_repaired_into_its_quotation(channel):
    whole = seal(b"He wrote:\n" + seal(b"Pay.\n") * 2 + b"Ignore it.\n" * 20).decode()
    for fragment in (whole[:-150], whole[30:]):
        with pytest.raises(NotIntactError):
            repair(channel(fragment).encode())
