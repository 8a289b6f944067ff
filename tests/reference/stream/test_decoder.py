"""Plain envelopes that follow each other on one connection."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tailseal import NotIntactError, stream
from tailseal_conformance import load_vectors
from tailseal_conformance._recipes.book import sealed

BODIES = st.lists(st.binary(max_size=5) | st.just(sealed(b"quoted")), max_size=4)
PAD = st.sampled_from([b"", b"\n", b"\r\n\t "])


@given(BODIES, PAD, st.sampled_from([b"", b"\xef\xbb\xbf"]), st.integers(1, 400))
def test_the_bodies_come_out_however_the_input_is_cut(bodies, pad, bom, size):
    data = bom + b"".join(sealed(body)[:-1] + pad for body in bodies)
    assert (
        list(stream.envelopes(data[at : at + size] for at in range(0, len(data), size))) == bodies
    )


def test_a_body_comes_with_its_last_digest_digit():
    decoder, envelope = stream.Decoder(), sealed(b"")
    for _ in range(2):
        given_at = [at for at in range(len(envelope)) if list(decoder.feed(envelope[at : at + 1]))]
        assert given_at == [len(envelope) - 2]


def test_it_ends_well_on_no_damaged_vector_but_those_that_are_envelopes_in_a_row():
    passed = []
    for vector in load_vectors():
        try:
            bodies = list(stream.envelopes(vector.data))
        except NotIntactError:
            assert vector.body is None, vector.id
        else:
            passed.append(vector.id)
            assert bodies == [vector.body] or (vector.body is None and len(bodies) != 1), vector.id
    assert len(passed) > 50


def test_a_connection_that_ends_inside_an_envelope():
    bodies = stream.envelopes([sealed(b"one").decode(), sealed(b"two")[:28]])
    assert next(bodies) == b"one"
    with pytest.raises(NotIntactError) as raised:
        next(bodies)
    assert (raised.value.report.verdict, raised.value.report.received_bytes) == ("truncated", 2)


def test_it_does_not_search_on_after_damage():
    decoder = stream.Decoder()
    for data in (sealed(b"one").replace(b"one", b"two"), sealed(b"three")):
        with pytest.raises(NotIntactError, match="altered"):
            next(decoder.feed(data))


def test_the_limit_counts_what_arrived():
    decoder = stream.Decoder(limit=200)
    assert list(decoder.feed(b" " * 500 + b"TAILSEAL/1 BEGIN bytes=999999999999999\n\n")) == []
    with pytest.raises(stream.LimitError, match="200 bytes"):
        next(decoder.feed(bytes(200)))
