"""Faults of writers."""

from __future__ import annotations

from tailseal_conformance._wrong.plain import Plain


class WritesInTextMode(Plain):
    """convert line ends on output; write in binary mode"""

    roles = ("seal",)

    def seal(self, body: bytes) -> bytes:
        return super().seal(body).replace(b"\n", b"\r\n")


class WritesUpperCase(Plain):
    """write the digest in upper case; writers use lower case"""

    roles = ("seal",)

    def digest(self, body: bytes) -> bytes:
        return super().digest(body).upper()


class DropsLeadingZeros(Plain):
    """print the digest as a number; pad it to 64 digits"""

    roles = ("seal",)

    def digest(self, body: bytes) -> bytes:
        return super().digest(body).lstrip(b"0")


class WritesCharacterCount(Plain):
    """count characters; the length is in bytes"""

    roles = ("seal",)

    def seal(self, body: bytes) -> bytes:
        return self.frame(body, len(body.decode("utf-8", "replace")), self.digest(body))


class OmitsTheFinalLf(Plain):
    """leave out the LF after the end line"""

    roles = ("seal",)

    def seal(self, body: bytes) -> bytes:
        return super().seal(body)[:-1]


class SharesTheLastLf(Plain):
    """leave out the LF before the end line when the body ends in one; always write it"""

    roles = ("seal",)

    def seal(self, body: bytes) -> bytes:
        return self.frame(body.removesuffix(b"\n"), len(body), self.digest(body))


class TrimsBeforeSealing(Plain):
    """trim the body; seal exactly the bytes given"""

    roles = ("seal",)

    def seal(self, body: bytes) -> bytes:
        return super().seal(body.strip())


class AddsAFinalNewline(Plain):
    """add a final newline to the body; seal exactly the bytes given"""

    roles = ("seal",)

    def seal(self, body: bytes) -> bytes:
        return super().seal(body.removesuffix(b"\n") + b"\n")
