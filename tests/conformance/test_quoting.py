"""A failure shows bytes, so that an implementer can tell exactly what went in and came out."""

import ast
import random

from support import conformance
from tailseal_conformance._quoting import quote_bytes


def test_the_bytes_can_be_read_back_from_what_is_shown():
    chance = random.Random(0)
    look_alikes = [rb"\n", rb"\x85", b"\xc2\x85", b"\xc3\xbf"]
    pieces = [bytes([byte]) for byte in range(256)] + look_alikes * 30
    for _ in range(500):
        data = b"".join(chance.choices(pieces, k=8))
        shown = quote_bytes(data)
        assert shown.isascii() and shown.isprintable()
        assert ast.literal_eval('b"' + shown[1:-1].replace('"', r"\"") + '"') == data


def test_a_character_is_told_from_the_byte_with_its_number():
    done = conformance("run", "--only", "altered-after-*next-line", "--verbose", "--", "true")
    inputs = [line for line in done.stdout.decode().splitlines() if line.startswith("  input")]
    assert sorted(line.rpartition(r"\n")[2] for line in inputs) == [r'\x85"', r'\xc2\x85"']
    assert rb"\xHH is one byte" in done.stdout
