"""Faults of writers."""

from __future__ import annotations

from tailseal_conformance._wrong.plain import Plain


class WritesInTextMode(Plain):
    """convert line ends on output; write in binary mode"""

    rule = "ENV-WRITE-RAW"
    roles = ("seal",)

    def seal(self, body: bytes) -> bytes:
        return super().seal(body).replace(b"\n", b"\r\n")


class EncodesWhatItWrites(Plain):
    """encode each byte above 127 as UTF-8 on output; write in binary mode"""

    rule = "ENV-WRITE-RAW"
    roles = ("seal",)

    def seal(self, body: bytes) -> bytes:
        return super().seal(body).decode("latin-1").encode()


class WritesUpperCase(Plain):
    """write the digest in upper case; writers use lower case"""

    rule = "ENV-WRITE"
    roles = ("seal",)

    def digest(self, body: bytes) -> bytes:
        return super().digest(body).upper()


class DropsLeadingZeros(Plain):
    """print the digest as a number; pad it to 64 digits"""

    rule = "ENV-WRITE"
    roles = ("seal",)

    def digest(self, body: bytes) -> bytes:
        return super().digest(body).lstrip(b"0")


class DropsEachBytesZero(Plain):
    """print each byte of the digest with %x; use %02x"""

    rule = "ENV-WRITE"
    roles = ("seal",)

    def digest(self, body: bytes) -> bytes:
        digest = super().digest(body)
        return b"".join(digest[at : at + 2].removeprefix(b"0") for at in range(0, 64, 2))


class WritesCharacterCount(Plain):
    """count characters; the length is in bytes"""

    rule = "ENV-WRITE-RAW"
    roles = ("seal",)

    def frame(self, body: bytes, length: int, digest: bytes) -> bytes:
        extra_bytes = len(body) - len(body.decode("utf-8", "surrogateescape"))
        return super().frame(body, length - extra_bytes, digest)


class OmitsTheFinalLf(Plain):
    """leave out the LF after the end line"""

    rule = "ENV-WRITE"
    roles = ("seal",)

    def seal(self, body: bytes) -> bytes:
        return super().seal(body)[:-1]


class WritesTwoFinalLfs(Plain):
    """write two LFs after the end line, as println after a newline does; write one"""

    rule = "ENV-WRITE"
    roles = ("seal",)

    def seal(self, body: bytes) -> bytes:
        return super().seal(body) + b"\n"


class OmitsTheBlankLine(Plain):
    """write one LF after the begin line; write two"""

    rule = "ENV-WRITE"
    roles = ("seal",)

    def frame(self, body: bytes, length: int, digest: bytes) -> bytes:
        return super().frame(body, length, digest).replace(b"\n", b"", 1)


class SharesTheLastLf(Plain):
    """leave out the LF before the end line when the body ends in one; always write it"""

    rule = "ENV-WRITE"
    roles = ("seal",)

    def frame(self, body: bytes, length: int, digest: bytes) -> bytes:
        return super().frame(body.removesuffix(b"\n"), length, digest)


class TrimsBeforeSealing(Plain):
    """trim the body; seal exactly the bytes given"""

    rule = "ENV-WRITE-RAW"
    roles = ("seal",)

    def seal(self, body: bytes) -> bytes:
        return super().seal(body.strip())


class AddsAFinalNewline(Plain):
    """add a final newline to the body; seal exactly the bytes given"""

    rule = "ENV-WRITE-RAW"
    roles = ("seal",)

    def seal(self, body: bytes) -> bytes:
        return super().seal(body.removesuffix(b"\n") + b"\n")


class DropsTheFinalNewline(Plain):
    """drop the body's final newline, as $(...) does; seal exactly the bytes given"""

    rule = "ENV-WRITE-RAW"
    roles = ("seal",)

    def seal(self, body: bytes) -> bytes:
        return super().seal(body.rstrip(b"\n"))
