"""Wrong readers, receivers and writers of streams. Each replaces a step of `plain_stream.py`."""

import re
import sys

from conformance.wrong_profiles.listing import lister
from conformance.wrong_profiles.plain_stream import (
    ALTERED,
    BOM,
    FAILED,
    INTACT,
    TRUNCATED,
    PipeReader,
    Receiver,
    Writer,
)
from tailseal import verify

FAULTS = {}
caught_by = lister(FAULTS)


def run(fault, arguments):
    role, _, *arguments = arguments
    implementation = fault or {"open": PipeReader, "join": Receiver, "seal": Writer}[role]
    return implementation().main(arguments)


# Readers that say `intact` of a stream that is not.


@caught_by("truncated-no-last")
class EndOfInputIsTheEnd(PipeReader):
    """It takes an input that ends between frames for a finished stream."""

    def verdict(self):
        return INTACT if self.released == len(self.read) > 0 else super().verdict()


@caught_by("truncated-empty")
class EmptyIsIntact(PipeReader):
    """It starts with zero for the last number, and so finds an empty input whole."""

    def is_whole(self):
        return self.released == (self.last or 0)


@caught_by("truncated-no-middle")
class LastIsEnough(PipeReader):
    """It calls a stream whole once it has seen the last frame."""

    def is_whole(self):
        return self.last is not None


@caught_by("truncated-repeat-for-gap")
class CountsRepeats(PipeReader):
    """It counts the frames that came, repeats too, up to the last number."""

    repeats = 0

    def drop(self, frame):
        self.repeats += 1
        return True

    def is_whole(self):
        return self.last is not None and len(self.read) + self.repeats >= self.last


@caught_by("truncated-data-says-last")
class SearchesForLast(PipeReader):
    """It looks for the word `last` in all of the body."""

    def take(self, frame):
        super().take(frame._replace(is_last=frame.is_last or b" last" in frame.data))


@caught_by("truncated-repeat-gains-last")
class RepeatCanClose(PipeReader):
    """It notes `last` before it asks whether the number is read."""

    def drop(self, frame):
        self.last = frame.number if frame.is_last else self.last
        return True


@caught_by("truncated-number-past-32-bits")
class NumberInThirtyTwoBits(PipeReader):
    """It keeps a number in 32 bits."""

    def offer(self, frame):
        return super().offer(frame and frame._replace(number=frame.number % 2**32))


@caught_by("altered-text-after-whole")
class StopsAtTheLastFrame(PipeReader):
    """It does not read on once the stream is whole."""

    def on_envelope(self, body):
        return super().on_envelope(body) or (INTACT if self.is_whole() else None)


@caught_by("altered-data-changed")
class SkipsLaterDigests(PipeReader):
    """It checks the digest of the first frame only."""

    def body_of(self, envelope):
        found = re.fullmatch(rb"(?s) .*?\n\n(.*)\nTAILSEAL/1 END \S+ sha256=\w{64}", envelope)
        return found[1] if found and self.id else super().body_of(envelope)


@caught_by("altered-changed-then-resent")
class SearchesOnAfterDamage(PipeReader):
    """It skips to the next begin line after damage."""

    def on_damage(self):
        self.fill(sys.maxsize)
        _, begin, rest = self.waiting[1:].partition(b"TAILSEAL/1 BEGIN")
        self.waiting = begin + rest
        return None if begin else ALTERED


@caught_by("altered-envelope-between")
class SkipsPlainEnvelopes(PipeReader):
    """It passes over an intact envelope that is no frame."""

    def on_envelope(self, body):
        return super().on_envelope(body) if self.parse(body) else None


@caught_by("altered-other-id-first-digit")
class IdInThirtyTwoBits(PipeReader):
    """It compares the ids' last eight digits."""

    def is_ours(self, frame):
        return self.id is None or self.id[8:] == frame.id[8:]


@caught_by("altered-other-id-last-digit")
class IdAsDouble(PipeReader):
    """It keeps the id in a floating-point number."""

    def is_ours(self, frame):
        return self.id is None or float(int(self.id, 16)) == float(int(frame.id, 16))


@caught_by("altered-other-id-after-zeros")
class ZeroMeansNoId(PipeReader):
    """It takes an id of zero to mean that none is fixed yet."""

    def is_ours(self, frame):
        return self.id == b"0" * 16 or super().is_ours(frame)


@caught_by("altered-other-id-number-is-read")
class RepeatBeforeId(PipeReader):
    """It drops a number that is read before it compares the id."""

    def is_ours(self, frame):
        return frame.number in self.read or super().is_ours(frame)


@caught_by("altered-other-id-after-held")
class OnlyFrameOneFixesTheId(PipeReader):
    """It compares no id until frame 1 has come."""

    def is_ours(self, frame):
        return not self.released or super().is_ours(frame)


@caught_by("altered-conflict-above-last")
class TakesFramesAboveTheLast(PipeReader):
    """It does not compare a number with that of the last frame."""

    def is_above_last(self, frame):
        return False


@caught_by("altered-conflict-last-below-held")
class ForgetsHeldNumbers(PipeReader):
    """It does not compare a last frame with the frames that it holds."""

    def is_last_too_early(self, frame):
        return False


@caught_by("altered-bom-between")
class BomBeforeEachFrame(PipeReader):
    """It gives each envelope to a plain reader, which accepts a BOM."""

    pad = PipeReader.pad + BOM


@caught_by("altered-form-feed-between")
class PadsAsIsspace(PipeReader):
    """It skips what C's isspace accepts."""

    pad = PipeReader.pad + b"\v\f"


@caught_by("altered-header-id-upper-case")
class IdInEitherCase(PipeReader):
    """It reads the id as it reads a digest."""

    id_digits = rb"[0-9a-fA-F]{16}"

    def offer(self, frame):
        return super().offer(frame and frame._replace(id=frame.id.lower()))


@caught_by("altered-header-number-leading-zero")
class AnyDigits(PipeReader):
    """It takes any digits for a number."""

    ordinal = rb"[0-9]+"


@caught_by("altered-header-version-10")
class AnyVersion(PipeReader):
    """It looks only at the version's first digit."""

    version = rb"1[0-9]*"


@caught_by("altered-header-extra-field")
class IgnoresUnknownFields(PipeReader):
    """It passes over the rest of the header's line."""

    end_of_header = rb"[^\n]*\n\n"


# Readers that release the wrong data, or release it late.


@caught_by("intact-swapped")
class ReleasesAsTheyCome(PipeReader):
    """It checks that all numbers came, but releases in the order of arrival."""

    def release(self):
        self.released = len(self.read)
        self.write(list(self.read.values())[-1])


@caught_by("intact-reversed")
class ReleasesOneHeldFrame(PipeReader):
    """When a gap is filled, it releases only one of the frames that waited."""

    def release(self):
        for _ in range(2):
            if self.released + 1 in self.read:
                self.released += 1
                self.write(self.read[self.released])


@caught_by("truncated-no-middle")
class EmptiesItsHoldAtTheEnd(PipeReader):
    """At the end it releases the frames after a gap too."""

    def verdict(self):
        self.write(b"".join(data for n, data in sorted(self.read.items()) if n > self.released))
        return super().verdict()


@caught_by("intact-repeat-of-held-differs")
class RepeatReplacesHeld(PipeReader):
    """A repeat takes the place of a frame that it holds."""

    def drop(self, frame):
        self.read[frame.number] = frame.data
        return True


@caught_by("intact-data-starts-with-lf")
class SkipsAllBlankLines(PipeReader):
    """It skips every LF after the header."""

    end_of_header = rb"\n\n+"


@caught_by("intact-prompt-each")
class DoesNotFlush(PipeReader):
    """Its output stays in a buffer."""

    def write(self, data):
        self.unflushed = getattr(self, "unflushed", b"") + data

    def main(self, arguments):
        exit_code = super().main(arguments)
        super().write(getattr(self, "unflushed", b""))
        return exit_code


@caught_by("intact-prompt-before-lf")
class WaitsForTheLf(PipeReader):
    """It reads the end line as a line."""

    def next_envelope(self):
        envelope = super().next_envelope()
        self.fill(len(envelope) + 1)
        return envelope


# Readers that raise a false alarm, or give the wrong verdict on damage.


@caught_by("intact-data-holds-end-line")
class FramesByEndLine(PipeReader):
    """It ends an envelope at the first end line, and not by its length."""

    def next_envelope(self):
        envelope = super().next_envelope()
        end = re.search(rb"\nTAILSEAL/1 END bytes=\d+ sha256=\w{64}", envelope)
        return envelope[: end.end()] if end else envelope


@caught_by("intact-swapped")
class WantsThemInOrder(PipeReader):
    """It holds no frame."""

    def offer(self, frame):
        return frame and frame.number <= self.released + 1 and super().offer(frame)


@caught_by("intact-repeat-differs")
class ComparesRepeats(PipeReader):
    """It refuses a repeat that differs."""

    def drop(self, frame):
        return self.read[frame.number] == frame.data


@caught_by("intact-heartbeats")
class EmptyFrameCloses(PipeReader):
    """It takes a frame with no data for the last."""

    def take(self, frame):
        super().take(frame._replace(is_last=frame.is_last or not frame.data))


@caught_by("intact-frame-of-2-mib")
class HoldsWritersToTheirLimit(PipeReader):
    """It refuses a frame with more than 1 MiB of data."""

    def offer(self, frame):
        return frame and len(frame.data) <= 1 << 20 and super().offer(frame)


@caught_by("truncated-cut-huge-length")
class LimitsTheDeclaredLength(PipeReader):
    """It counts a declared length against its limit."""

    def on_cut(self):
        is_large = (verify(self.waiting).declared_bytes or 0) > 16 << 20
        return FAILED if is_large else super().on_cut()


@caught_by("intact-held-twice")
class NeverFreesItsHold(PipeReader):
    """A held frame still counts against the limit when it has been released."""

    held_bytes = 0

    def on_envelope(self, body):
        frame = self.parse(body)
        if frame and frame.number > self.released + 1 and frame.number not in self.read:
            self.held_bytes += len(body)
        return FAILED if self.held_bytes > 16 << 20 else super().on_envelope(body)


@caught_by("altered-cut-letter-after-whole")
class CutIsAlwaysTruncated(PipeReader):
    """It says `truncated` of a cut envelope after a whole stream."""

    def on_cut(self):
        return TRUNCATED


@caught_by("truncated-cut-at-data")
class CutIsAltered(PipeReader):
    """It says `altered` of any later envelope that is not intact."""

    def on_cut(self):
        return ALTERED


@caught_by("altered-text-later")
class LaterTextIsUnsealed(PipeReader):
    """It gives a later envelope the verdict that it would get alone."""

    def on_damage(self):
        return self.on_first_not_intact()


@caught_by("altered-long-text-first")
class JudgesTheFirstByItsStart(PipeReader):
    """It calls an input unsealed without reading on for a trace of an envelope."""

    def on_first_not_intact(self):
        return verify(self.waiting[:4096]).verdict.exit_code


# Receivers.


@caught_by("messages-changed-then-resent")
class FaultIsForGood(Receiver):
    """One faulty message makes the stream altered."""

    def receive(self, message):
        self.has_conflict = not super().receive(message) or self.has_conflict


@caught_by("messages-conflict-after-whole")
class ConflictIsOnlyAFault(Receiver):
    """It reports a conflict, and goes on as after any fault."""

    def receive(self, message):
        super().receive(message)
        self.has_conflict = False


@caught_by("messages-conflict-for-good")
class ReleasesAfterAConflict(Receiver):
    """It remembers a conflict for its verdict, but goes on releasing."""

    had_conflict = False

    def receive(self, message):
        super().receive(message)
        self.had_conflict, self.has_conflict = self.had_conflict or self.has_conflict, False

    def verdict(self):
        return ALTERED if self.had_conflict else super().verdict()


@caught_by("messages-damaged-fixes-no-id")
class DamageFixesTheId(Receiver):
    """It takes the id from a message before it has verified that."""

    def receive(self, message):
        if self.id is None and (claim := re.search(rb"id=(\w{16})", message)):
            self.id = claim[1]
        super().receive(message)


@caught_by("messages-id-never-comes")
class IgnoresTheIdGiven(Receiver):
    """It accepts an id to expect, and does not use it."""

    def expect(self, stream_id):
        pass


@caught_by("messages-other-id-above-last")
class ConflictBeforeId(Receiver):
    """A frame of another stream can make a conflict."""

    def offer(self, frame):
        self.has_conflict = self.has_conflict or bool(frame and self.is_above_last(frame))
        return super().offer(frame)


@caught_by("messages-text-after")
class IgnoresWhatFollows(Receiver):
    """It stops reading a message at the end of its envelope."""

    def body_of(self, envelope):
        end = re.search(rb"sha256=\w{64}", envelope)
        return super().body_of(envelope[: end.end()] if end else envelope)


# Writers.


@caught_by("seal-awkward")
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
