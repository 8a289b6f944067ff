"""An implementation of all three formats whose input and output can be wrong in one way.

Run it as `plumbing.py FAULT ROLE [ARGUMENT...]`, where the fault `none` is the right one. As a
reader it releases nothing until its input has ended, so it is not one to score on promptness.
"""

import os
import select
import signal
import sys
from contextlib import suppress
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[2])

from conformance.wrong_profiles.listing import lister
from conformance.wrong_profiles.plain_parts import Splitter
from conformance.wrong_profiles.plain_stream import Writer
from tailseal_conformance._cases import Trial
from tailseal_conformance._wrong import with_faults

FAULTS = {}
caught_by = lister(FAULTS)


class Plumbing:
    def read(self):
        """Return the next piece of standard input, or nothing at its end."""
        select.select([0], [], [])
        return os.read(0, 1 << 16)

    def read_all(self):
        return b"".join(iter(self.read, b""))

    def read_file(self, path):
        return Path(path).read_bytes()

    def write(self, data, descriptor=1):
        data = memoryview(data)
        while data:
            data = data[self.write_some(descriptor, data) :]

    def write_some(self, descriptor, data):
        select.select([], [descriptor], [])
        return os.write(descriptor, data)

    def write_file(self, path, data):
        with open(path, "wb", 0) as file:
            self.write(data, file.fileno())

    def model(self, role):
        return with_faults([], role)

    def writer(self):
        return Writer()

    def main(self, role, *arguments):
        if arguments[:1] == ("--stream",):
            role, arguments = f"{role}-stream", arguments[1:]
        if role == "seal-stream":
            writer = self.writer()
            writer.read, writer.write = self.read, self.write
            return writer.main(arguments)
        if role == "split":
            splitter = Splitter()
            splitter.read, splitter.write = self.read_all, self.write_file
            return splitter.main(arguments)
        stream_id, paths = (
            (arguments[1], arguments[2:]) if "--id" in arguments else (None, arguments)
        )
        trial = Trial(self.read_all(), files=list(map(self.read_file, paths)), stream_id=stream_id)
        exit_code, output = self.model(role).run(role, trial)
        if not role.startswith("verify"):
            self.write(output)
        return exit_code


@caught_by("read-error-at-end")
class ReadErrorIsTheEnd(Plumbing):
    """It takes a read error for the end of the input."""

    def read(self):
        with suppress(OSError):
            return super().read()
        return b""


@caught_by("unreadable-*")
class UnreadableIsDamaged(Plumbing):
    """It takes a file that it cannot read for an empty one."""

    def read_file(self, path):
        with suppress(OSError):
            return super().read_file(path)
        return b""


@caught_by("unreadable-read-error-*")
class ChecksOnlyTheOpening(Plumbing):
    """It checks that a file opens, and not that it can be read."""

    def read_file(self, path):
        with open(path, "rb") as file, suppress(OSError):
            return file.read()
        return b""


@caught_by("write-error-*")
class IgnoresAFailedWrite(Plumbing):
    """It goes on after a write that failed."""

    def write(self, data, descriptor=1):
        with suppress(OSError):
            super().write(data, descriptor)


@caught_by("write-error-last-byte write-error-end-of-part")
class IgnoresAShortWrite(Plumbing):
    """It does not look at how much a write took."""

    def write(self, data, descriptor=1):
        os.write(descriptor, data)


@caught_by("stopped-sigterm")
class FinishesWhenStopped(Plumbing):
    """It takes SIGTERM for the end of the input."""

    def read(self):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            return super().read()
        return b""


@caught_by("seal-stream/stopped-sigint seal-stream/read-error-at-end")
class LastFrameInAFinally(Plumbing):
    """It writes the last frame however it ends."""

    def writer(self):
        class Closing(Writer):
            def main(self, arguments):
                try:
                    return super().main(arguments)
                except BaseException:
                    self.finish(b"")
                    raise

        return Closing()


@caught_by("slow-*-by-7")
class ShortReadIsTheEnd(Plumbing):
    """A read that does not fill its buffer is taken for the last."""

    has_ended = False

    def read(self):
        data = b"" if self.has_ended else super().read()
        self.has_ended = len(data) < 1 << 16
        return data


@caught_by("non-blocking-input")
class DoesNotWaitForInput(Plumbing):
    """It does not wait on an empty non-blocking input."""

    def read(self):
        return os.read(0, 1 << 16)


@caught_by("non-blocking-output")
class DoesNotWaitForRoom(Plumbing):
    """It does not wait on a full non-blocking output."""

    def write_some(self, descriptor, data):
        return os.write(descriptor, data)


@caught_by("join/large-parts join-stream/large-stream")
class ReadsAFileOnce(Plumbing):
    """It reads each file into a buffer of 64 KiB."""

    def read_file(self, path):
        return super().read_file(path)[: 1 << 16]


@caught_by("many-held")
class ReleasesByRecursion(Plumbing):
    """It releases held frames by recursion."""

    def model(self, role):
        class Recursive(type(super().model(role))):
            def release(self):
                if self.released + 1 in self.read:
                    self.released += 1
                    self.output.append(self.read[self.released])
                    self.release()

        sys.setrecursionlimit(10_000)  # About what Ruby and Node allow.
        return Recursive()


if __name__ == "__main__":
    try:
        sys.exit((Plumbing if sys.argv[1] == "none" else FAULTS[sys.argv[1]])().main(*sys.argv[2:]))
    except OSError as error:
        sys.exit(str(error))
