"""Faults in giving the verdict, or the body."""

from __future__ import annotations

from tailseal_conformance._wrong.plain import Plain


class ExitsOneToReject(Plain):
    """reject with a code that is no verdict; exit 20, 21, 22 or 23, as the table says"""

    rule = "ENV-EXIT"

    def exit_code(self, verdict: str) -> int:
        return 0 if verdict == "intact" else 1


class CallsEveryFaultAltered(Plain):
    """call everything altered that is not intact; there are five verdicts"""

    rule = "ENV-ORDER"

    def exit_code(self, verdict: str) -> int:
        return super().exit_code(verdict if verdict == "intact" else "altered")


class SwapsTruncatedAndAltered(Plain):
    """have two exit codes swapped; truncated is 20, and altered is 21"""

    rule = "ENV-EXIT"

    def exit_code(self, verdict: str) -> int:
        code = super().exit_code(verdict)
        return {20: 21, 21: 20}.get(code, code)


class SwapsUnsealedAndUnsupported(Plain):
    """have two exit codes swapped; unsealed is 22, and unsupported is 23"""

    rule = "ENV-EXIT"

    def exit_code(self, verdict: str) -> int:
        code = super().exit_code(verdict)
        return {22: 23, 23: 22}.get(code, code)


class NumbersTheTableRows(Plain):
    """number the verdicts in the order of the table; altered is 21, unsealed 22 and unsupported 23"""

    rule = "ENV-EXIT"

    def exit_code(self, verdict: str) -> int:
        code = super().exit_code(verdict)
        return {23: 21, 21: 22, 22: 23}.get(code, code)


class ReleasesBytesEarly(Plain):
    """print the body before its verdict; hold it back until the input has ended intact"""

    rule = "ENV-RELEASE"
    roles = ("open",)

    def release(self, verdict: str, body: bytes) -> bytes:
        return super().release("intact", body)


class ReleasesWithNewline(Plain):
    """add a newline to the body; write exactly its bytes"""

    rule = "ENV-RELEASE"
    roles = ("open",)

    def release(self, verdict: str, body: bytes) -> bytes:
        return super().release(verdict, body) + (b"\n" if verdict == "intact" else b"")


class ReleasesAsALine(Plain):
    """add a newline to a body that has none, as puts does; write exactly its bytes"""

    rule = "ENV-RELEASE"
    roles = ("open",)

    def release(self, verdict: str, body: bytes) -> bytes:
        released = super().release(verdict, body)
        return released.removesuffix(b"\n") + b"\n" if verdict == "intact" else released


class ReleasesTrimmed(Plain):
    """trim the body that it prints; write exactly its bytes"""

    rule = "ENV-RELEASE"
    roles = ("open",)

    def release(self, verdict: str, body: bytes) -> bytes:
        return super().release(verdict, body).strip()


class ReleasesInTextMode(Plain):
    """convert line ends on output; write in binary mode"""

    rule = "ENV-RELEASE"
    roles = ("open",)

    def release(self, verdict: str, body: bytes) -> bytes:
        return super().release(verdict, body).replace(b"\n", b"\r\n")


class EncodesWhatItReleases(Plain):
    """encode each byte above 127 as UTF-8 on output; write in binary mode"""

    rule = "ENV-RELEASE"
    roles = ("open",)

    def release(self, verdict: str, body: bytes) -> bytes:
        return super().release(verdict, body).decode("latin-1").encode()


class PrintsTheVerdict(Plain):
    """print a message on standard output; send messages to standard error"""

    rule = "ENV-RELEASE"
    roles = ("open",)

    def release(self, verdict: str, body: bytes) -> bytes:
        return super().release(verdict, body) if verdict == "intact" else f"{verdict}\n".encode()


class ReleasesNothing(Plain):
    """print no body; in the role open, write it to standard output and flush that"""

    rule = "ENV-RELEASE"
    roles = ("open",)

    def release(self, verdict: str, body: bytes) -> bytes:
        return b""
