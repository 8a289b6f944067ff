"""Faults in getting the bytes in and out."""

from __future__ import annotations

import unicodedata

from tailseal_conformance._wrong.plain import Plain


class ReadsInTextMode(Plain):
    """convert line ends; open the input in binary mode"""

    roles = ("verify", "open", "seal")

    def read(self, data: bytes) -> bytes:
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


class ConvertsCrlf(Plain):
    """convert line ends; open the input in binary mode"""

    roles = ("verify", "open", "seal")

    def read(self, data: bytes) -> bytes:
        return data.replace(b"\r\n", b"\n")


class StripsCarriageReturns(Plain):
    """convert line ends; open the input in binary mode"""

    roles = ("verify", "open", "seal")

    def read(self, data: bytes) -> bytes:
        return data.replace(b"\r", b"")


class DecodesStrictly(Plain):
    """fail on input that is not UTF-8; work on bytes, and never decode"""

    roles = ("verify", "open", "seal")

    def read(self, data: bytes) -> bytes:
        return data.decode().encode()


class DecodesLossily(Plain):
    """replace bytes that are not UTF-8; work on bytes, and never decode"""

    roles = ("verify", "open", "seal")

    def read(self, data: bytes) -> bytes:
        return data.decode("utf-8", "replace").encode()


class NormalisesUnicode(Plain):
    """normalise Unicode; take the bytes as they came"""

    roles = ("verify", "open", "seal")

    def read(self, data: bytes) -> bytes:
        text = unicodedata.normalize("NFC", data.decode("utf-8", "surrogateescape"))
        return text.encode("utf-8", "surrogateescape")


class StopsAtNul(Plain):
    """stop at a NUL; carry lengths, not C strings"""

    roles = ("verify", "open", "seal")

    def read(self, data: bytes) -> bytes:
        return data.partition(b"\0")[0]


class DropsNuls(Plain):
    """drop NUL bytes, as a shell variable does; keep every byte"""

    roles = ("verify", "open", "seal")

    def read(self, data: bytes) -> bytes:
        return data.replace(b"\0", b"")


class StopsAtFf(Plain):
    """take the byte 0xFF for the end of the input; keep what getchar returns in an int"""

    roles = ("verify", "open", "seal")

    def read(self, data: bytes) -> bytes:
        return data.partition(b"\xff")[0]


class ReadsOnce(Plain):
    """read only the start of a long input; read until the input ends"""

    roles = ("verify", "open", "seal")

    def read(self, data: bytes) -> bytes:
        return data[:65536]


class TrimsTheInput(Plain):
    """trim the input before reading it; white space in a cut message still counts"""

    def read(self, data: bytes) -> bytes:
        return data.strip()


class ChompsTheInput(Plain):
    """drop the input's last newline; in a cut message that byte still counts"""

    def read(self, data: bytes) -> bytes:
        return data.removesuffix(b"\n")


class ReleasesBytesEarly(Plain):
    """print the body before its verdict; hold it back until the input has ended intact"""

    roles = ("open",)

    def release(self, verdict: str, body: bytes) -> bytes:
        return body


class ReleasesWithNewline(Plain):
    """add a newline to the body; write exactly its bytes"""

    roles = ("open",)

    def release(self, verdict: str, body: bytes) -> bytes:
        return body + b"\n" if verdict == "intact" else b""


class ReleasesTrimmed(Plain):
    """trim the body that it prints; write exactly its bytes"""

    roles = ("open",)

    def release(self, verdict: str, body: bytes) -> bytes:
        return super().release(verdict, body).strip()


class ReleasesInTextMode(Plain):
    """convert line ends on output; write in binary mode"""

    roles = ("open",)

    def release(self, verdict: str, body: bytes) -> bytes:
        return super().release(verdict, body).replace(b"\n", b"\r\n")


class PrintsTheVerdict(Plain):
    """print a message on standard output; send messages to standard error"""

    roles = ("open",)

    def release(self, verdict: str, body: bytes) -> bytes:
        return body if verdict == "intact" else f"{verdict}\n".encode()
