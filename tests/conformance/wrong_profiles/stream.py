"""Wrong writers of streams. Each replaces one step of the right one in `plain_stream.py`."""

import sys

from conformance.wrong_profiles.listing import lister
from conformance.wrong_profiles.plain_stream import Writer

FAULTS = {}
caught_by = lister(FAULTS)


def run(fault, arguments):
    return (fault or Writer)().main(arguments[2:])


@caught_by("seal-prompt-no-line-end")
class ShortId(Writer):
    """It draws seven bytes for an id."""

    def new_id(self):
        return super().new_id()[2:]


@caught_by("seal-pauses-at-each-byte-of-3")
class HoldsBackOnce(Writer):
    """It holds the start of a character back over one pause, and sends it at the next."""

    has_held = False

    def read(self):
        self.may_hold = not self.has_held
        return super().read()

    def ready(self, data):
        size = super().ready(data) if self.may_hold else len(data)
        self.has_held = size < len(data)
        return size


@caught_by("seal-text")
class FixedId(Writer):
    """Its random numbers have no seed."""

    def new_id(self):
        return b"0123456789abcdef"


@caught_by("seal-awkward")
class CountsFromZero(Writer):
    """It numbers its frames from 0."""

    first_number = 0


@caught_by("seal-empty")
class NothingForNoInput(Writer):
    """It writes no frame if there was no data."""

    def finish(self, held_back):
        if self.number > 1 or held_back:
            super().finish(held_back)


@caught_by("seal-ends-in-character")
class LosesWhatItHeldBack(Writer):
    """At the end it drops the start of a character."""

    def finish(self, held_back):
        super().finish(b"")


@caught_by("seal-pause-at-byte-1-of-2")
class CutsCharacters(Writer):
    """It sends whatever a read gave."""

    longest_character = 1


@caught_by("seal-pause-at-byte-3-of-4")
class KnowsThreeByteCharacters(Writer):
    """It holds back at most two bytes."""

    longest_character = 3


@caught_by("seal-over-one-mib")
class OneByteTooMany(Writer):
    """It fills frames from a large read, with one byte more than 1 MiB."""

    most_data = (1 << 20) + 1

    def read(self):
        return sys.stdin.buffer.read()


@caught_by("seal-prompt-no-line-end")
class ReadsLines(Writer):
    """It waits for a line's end."""

    def read(self):
        return sys.stdin.buffer.readline()


@caught_by("seal-prompt-lines")
class LooksAheadForLast(Writer):
    """It holds each frame back until it knows whether that is the last."""

    previous = None

    def send(self, data, mark=b""):
        if self.previous is not None:
            super().send(self.previous)
        self.previous = data
        if mark:
            super().send(data, mark)
