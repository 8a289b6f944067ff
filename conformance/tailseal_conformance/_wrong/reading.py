"""Faults in getting the bytes in."""

from __future__ import annotations

import unicodedata

from tailseal_conformance._wrong.plain import Plain


class ReadsInTextMode(Plain):
    """convert line ends; open the input in binary mode"""

    rule = "ENV-RAW"
    roles = ("verify", "open", "seal")

    def read(self, data: bytes) -> bytes:
        return super().read(data.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))


class ConvertsCrlf(Plain):
    """convert line ends; open the input in binary mode"""

    rule = "ENV-RAW"
    roles = ("verify", "open", "seal")

    def read(self, data: bytes) -> bytes:
        return super().read(data.replace(b"\r\n", b"\n"))


class StripsCarriageReturns(Plain):
    """convert line ends; open the input in binary mode"""

    rule = "ENV-RAW"
    roles = ("verify", "open", "seal")

    def read(self, data: bytes) -> bytes:
        return super().read(data.replace(b"\r", b""))


class DecodesStrictly(Plain):
    """fail on input that is not UTF-8; work on bytes, and never decode"""

    rule = "ENV-RAW"
    roles = ("verify", "open", "seal")

    def read(self, data: bytes) -> bytes:
        return super().read(data.decode().encode())


class DecodesLossily(Plain):
    """replace bytes that are not UTF-8; work on bytes, and never decode"""

    rule = "ENV-RAW"
    roles = ("verify", "open", "seal")

    def read(self, data: bytes) -> bytes:
        return super().read(data.decode("utf-8", "replace").encode())


class NormalisesUnicode(Plain):
    """normalise Unicode; take the bytes as they came"""

    rule = "ENV-RAW"
    roles = ("verify", "open", "seal")

    def read(self, data: bytes) -> bytes:
        text = unicodedata.normalize("NFC", data.decode("utf-8", "surrogateescape"))
        return super().read(text.encode("utf-8", "surrogateescape"))


class StopsAtNul(Plain):
    """stop at a NUL; carry lengths, not C strings"""

    rule = "ENV-RAW"
    roles = ("verify", "open", "seal")

    def read(self, data: bytes) -> bytes:
        return super().read(data.partition(b"\0")[0])


class DropsNuls(Plain):
    """drop NUL bytes, as a shell variable does; keep every byte"""

    rule = "ENV-RAW"
    roles = ("verify", "open", "seal")

    def read(self, data: bytes) -> bytes:
        return super().read(data.replace(b"\0", b""))


class StopsAtFf(Plain):
    """take the byte 0xFF for the end of the input; keep what getchar returns in an int"""

    rule = "ENV-RAW"
    roles = ("verify", "open", "seal")

    def read(self, data: bytes) -> bytes:
        return super().read(data.partition(b"\xff")[0])


class EncodesTwice(Plain):
    """encode each byte above 127 as UTF-8 before hashing; hash the bytes, and keep any pipe binary"""

    rule = "ENV-RAW"
    roles = ("verify", "open", "seal")

    def digest(self, body: bytes) -> bytes:
        return super().digest(body.decode("latin-1").encode())


class ReadsOnce(Plain):
    """read only the start of a long input; read until the input ends"""

    rule = "ENV-ANY-SIZE"
    roles = ("verify", "open", "seal")

    def read(self, data: bytes) -> bytes:
        return super().read(data[:65536])


class TrimsTheInput(Plain):
    """trim the input before reading it; white space in a cut message still counts"""

    rule = "ENV-RAW"

    def read(self, data: bytes) -> bytes:
        return super().read(data.strip())


class ChompsTheInput(Plain):
    """drop the input's last newline; in a cut message that byte still counts"""

    rule = "ENV-RAW"

    def read(self, data: bytes) -> bytes:
        return super().read(data.removesuffix(b"\n"))


class ReadsByLines(Plain):
    """read by lines, and so add a last newline that never arrived; read the bytes as they are"""

    rule = "ENV-RAW"

    def read(self, data: bytes) -> bytes:
        return super().read(data and data.removesuffix(b"\n") + b"\n")
