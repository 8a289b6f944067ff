"""Faults of a stream's reader or receiver."""

from __future__ import annotations

import re

from tailseal_conformance._table import BOM, FAILED
from tailseal_conformance._wrong.plain import opened
from tailseal_conformance._wrong.plain_joiner import ALTERED, INTACT, TRUNCATED
from tailseal_conformance._wrong.plain_stream import BEGIN, PIPE_ROLES, Frame, StreamReader

# Readers that say `intact` of a stream that is not.


class EndOfInputIsTheEnd(StreamReader):
    """take the end of the input for the end of the stream; only a last frame is"""

    rule = "STREAM-WHOLE"

    def verdict(self) -> int:
        return INTACT if self.released == len(self.read) > 0 else super().verdict()


class EmptyIsIntact(StreamReader):
    """find a stream whole when no frame has been released"""

    rule = "STREAM-WHOLE"

    def is_whole(self) -> bool:
        return self.released == (self.last or 0)


class LastIsEnough(StreamReader):
    """call a stream whole once it has the last frame; it needs all lower numbers too"""

    rule = "STREAM-WHOLE"

    def is_whole(self) -> bool:
        return self.last is not None


class CountsRepeatedFrames(StreamReader):
    """count the pieces that came, repeats too, and not their different numbers"""

    rule = "STREAM-WHOLE"

    repeats = 0

    def drop(self, frame: Frame) -> bool:
        self.repeats += 1
        return True

    def is_whole(self) -> bool:
        return self.last is not None and len(self.read) + self.repeats >= self.last


class SearchesForLast(StreamReader):
    """look for the word `last` in the data too; only the header can have it"""

    rule = "STREAM-FRAME"

    def take(self, frame: Frame) -> None:
        super().take(frame._replace(is_last=frame.is_last or b" last" in frame.data))


class RepeatCanClose(StreamReader):
    """note `last` from a repeat; drop a repeat before anything else is done with it"""

    rule = "STREAM-REPEAT"

    def drop(self, frame: Frame) -> bool:
        self.last = frame.number if frame.is_last else self.last
        return True


class NumberInThirtyTwoBits(StreamReader):
    """keep a frame's number in 32 bits; it has up to 15 digits"""

    rule = "STREAM-FRAME"

    def offer(self, frame: Frame | None) -> bool:
        return super().offer(frame and frame._replace(number=frame.number % 2**32))


class StopsAtTheLastFrame(StreamReader):
    """stop reading once the stream is whole; read on to the end of the input"""

    rule = "STREAM-END"
    roles = PIPE_ROLES

    def on_envelope(self, body: bytes) -> int | None:
        return super().on_envelope(body) or (INTACT if self.is_whole() else None)


class SkipsLaterDigests(StreamReader):
    """check the digest of the first frame only"""

    rule = "STREAM-DAMAGE"
    roles = PIPE_ROLES

    def body_of(self, envelope: bytes) -> bytes | None:
        found = re.fullmatch(rb"(?s) .*?\n\n(.*)\nTAILSEAL/1 END \S+ sha256=\w{64}", envelope)
        return found[1] if found and self.id else super().body_of(envelope)


class SearchesOnAfterDamage(StreamReader):
    """search on for a begin line after damage; stop, and say altered"""

    rule = "STREAM-DAMAGE"
    roles = PIPE_ROLES

    def on_damage(self) -> int | None:
        self.at = self.input.find(b"TAILSEAL/1 BEGIN", self.at + 1)
        return ALTERED if self.at < 0 else None


class SkipsPlainEnvelopes(StreamReader):
    """pass over an intact envelope that is no frame; that is damage"""

    rule = "STREAM-DAMAGE"
    roles = PIPE_ROLES

    def on_envelope(self, body: bytes) -> int | None:
        return super().on_envelope(body) if self.parse(body) else None


class IdInThirtyTwoBits(StreamReader):
    """compare only a part of the id; compare all 16 digits"""

    rule = "STREAM-ONE-ID"

    def is_ours(self, frame: Frame) -> bool:
        return self.id is None or self.id[8:] == frame.id[8:]


class IdAsDouble(StreamReader):
    """compare only a part of the id; compare all 16 digits"""

    rule = "STREAM-ONE-ID"

    def is_ours(self, frame: Frame) -> bool:
        return self.id is None or float(int(self.id, 16)) == float(int(frame.id, 16))


class ZeroMeansNoId(StreamReader):
    """take an id of zeros to mean that none is fixed yet"""

    rule = "STREAM-ONE-ID"

    def is_ours(self, frame: Frame) -> bool:
        return self.id == b"0" * 16 or super().is_ours(frame)


class RepeatBeforeId(StreamReader):
    """drop a repeat before it compares the id; the id comes first"""

    rule = "STREAM-ONE-ID"
    roles = PIPE_ROLES

    def is_ours(self, frame: Frame) -> bool:
        return frame.number in self.read or super().is_ours(frame)


class OnlyFrameOneFixesTheId(StreamReader):
    """compare no id until frame 1 has come; the first frame taken fixes it"""

    rule = "STREAM-ONE-ID"

    def is_ours(self, frame: Frame) -> bool:
        return not self.released or super().is_ours(frame)


class TakesFramesAboveTheLast(StreamReader):
    """take a frame whose number is above the last frame's; that is a conflict"""

    rule = "STREAM-CONFLICT"

    def is_above_last(self, frame: Frame) -> bool:
        return False


class ForgetsHeldNumbers(StreamReader):
    """take a last frame whose number is below a held one's; that is a conflict"""

    rule = "STREAM-CONFLICT"

    def is_last_too_early(self, frame: Frame) -> bool:
        return False


class BomBeforeEachFrame(StreamReader):
    """accept a byte order mark before any frame; it can stand only at offset 0"""

    rule = "STREAM-PIPE"
    roles = PIPE_ROLES

    pad = StreamReader.pad + BOM


class PadsAsIsspace(StreamReader):
    """skip form feed and vertical tab; padding is only space, tab, CR and LF"""

    rule = "STREAM-PIPE"
    roles = PIPE_ROLES

    pad = StreamReader.pad + b"\v\f"


class IdInEitherCase(StreamReader):
    """accept an id in upper case"""

    rule = "STREAM-FRAME"

    id_digits = rb"[0-9a-fA-F]{16}"

    def offer(self, frame: Frame | None) -> bool:
        return super().offer(frame and frame._replace(id=frame.id.lower()))


class AnyDigits(StreamReader):
    """take any digits for a number; it has 1 to 15, and no leading zero"""

    rule = "STREAM-FRAME"

    ordinal = rb"[0-9]+"


class AnyFrameVersion(StreamReader):
    """read a header of another version as one of version 1"""

    rule = "STREAM-FRAME"

    version = rb"1[0-9]*"


class IgnoresUnknownFields(StreamReader):
    """pass over the rest of the header's line"""

    rule = "STREAM-FRAME"

    end_of_header = rb"[^\n]*\n\n"


# Readers that release the wrong data.


class ReleasesAsTheyCome(StreamReader):
    """release data in the order of arrival, and not of the numbers"""

    rule = "STREAM-RELEASE"
    roles = ("open-stream", "join-stream")

    def release(self) -> None:
        self.released = len(self.read)
        self.output.append(list(self.read.values())[-1])


class ReleasesOneHeldFrame(StreamReader):
    """release only one held frame when a gap is filled; release all that follow"""

    rule = "STREAM-RELEASE"

    def release(self) -> None:
        for _ in range(2):
            if self.released + 1 in self.read:
                self.released += 1
                self.output.append(self.read[self.released])


class EmptiesItsHoldAtTheEnd(StreamReader):
    """release the frames after a gap when the input ends"""

    rule = "STREAM-RELEASE"
    roles = ("open-stream", "join-stream")

    def verdict(self) -> int:
        self.output.append(
            b"".join(data for n, data in sorted(self.read.items()) if n > self.released)
        )
        return super().verdict()


class RepeatReplacesHeld(StreamReader):
    """let a repeat replace a frame that it holds; the first copy stays"""

    rule = "STREAM-REPEAT"
    roles = ("open-stream", "join-stream")

    def drop(self, frame: Frame) -> bool:
        self.read[frame.number] = frame.data
        return True


class SkipsAllBlankLines(StreamReader):
    """skip every LF after the header; the header has exactly two"""

    rule = "STREAM-FRAME"
    roles = ("open-stream", "join-stream")

    end_of_header = rb"\n\n+"


# Readers that raise a false alarm, or give the wrong verdict on damage.


class FramesByEndLine(StreamReader):
    """end an envelope at the first end line; frame it by its length"""

    rule = "STREAM-PIPE"
    roles = PIPE_ROLES

    def next_envelope(self) -> bytes:
        envelope = super().next_envelope()
        end = re.search(rb"\nTAILSEAL/1 END bytes=\d+ sha256=\w{64}", envelope)
        return envelope[: end.end()] if end else envelope


class WantsThemInOrder(StreamReader):
    """refuse a frame that comes early; hold it"""

    rule = "STREAM-ORDER"

    def offer(self, frame: Frame | None) -> bool:
        return frame is not None and frame.number <= self.released + 1 and super().offer(frame)


class ComparesRepeats(StreamReader):
    """refuse a repeat that differs; drop it without comparing"""

    rule = "STREAM-REPEAT"
    roles = PIPE_ROLES

    def drop(self, frame: Frame) -> bool:
        return self.read[frame.number] == frame.data


class EmptyFrameCloses(StreamReader):
    """take a frame with no data for the last; it is a heartbeat"""

    rule = "STREAM-FRAME"

    def take(self, frame: Frame) -> None:
        super().take(frame._replace(is_last=frame.is_last or not frame.data))


class HoldsWritersToTheirLimit(StreamReader):
    """refuse a frame with over 1 MiB of data; a reader allows 16 MiB"""

    rule = "STREAM-LIMIT"

    def offer(self, frame: Frame | None) -> bool:
        return frame is not None and len(frame.data) <= 1 << 20 and super().offer(frame)


class LimitsTheDeclaredLength(StreamReader):
    """count a declared length against its limit; count the bytes that arrive"""

    rule = "STREAM-LIMIT"
    roles = PIPE_ROLES

    def on_cut(self) -> int:
        begin = BEGIN.match(self.input, self.at)
        return FAILED if begin and int(begin[1]) > 16 << 20 else super().on_cut()


class NeverFreesItsHold(StreamReader):
    """count a held frame against its limit after releasing it"""

    rule = "STREAM-LIMIT"
    roles = PIPE_ROLES

    held_bytes = 0

    def on_envelope(self, body: bytes) -> int | None:
        frame = self.parse(body)
        if frame and frame.number > self.released + 1 and frame.number not in self.read:
            self.held_bytes += len(body)
        return FAILED if self.held_bytes > 16 << 20 else super().on_envelope(body)


class CutIsAlwaysTruncated(StreamReader):
    """say truncated of a cut envelope after a whole stream; that is altered"""

    rule = "STREAM-CUT"
    roles = PIPE_ROLES

    def on_cut(self) -> int:
        return TRUNCATED


class CutIsAltered(StreamReader):
    """say altered of a later frame that is only cut; that is truncated"""

    rule = "STREAM-CUT"
    roles = PIPE_ROLES

    def on_cut(self) -> int:
        return ALTERED


class LaterTextIsUnsealed(StreamReader):
    """give a later envelope the verdict that it would get alone; after the first, damage is altered"""

    rule = "STREAM-DAMAGE"
    roles = PIPE_ROLES

    def on_damage(self) -> int | None:
        return self.on_first_not_intact()


class JudgesTheFirstByItsStart(StreamReader):
    """call an input unsealed without reading on for a trace"""

    rule = "STREAM-FIRST"
    roles = PIPE_ROLES

    def on_first_not_intact(self) -> int:
        return opened(self.input[:4096])[0]


# Receivers.


class FaultIsForGood(StreamReader):
    """call the stream altered after one bad message; report that, and go on"""

    rule = "STREAM-GO-ON"
    roles = ("join-stream",)

    def receive(self, message: bytes) -> bool:
        self.has_conflict = not super().receive(message) or self.has_conflict
        return True


class ConflictIsOnlyAFault(StreamReader):
    """go on after a conflict as after any bad message; it is for good"""

    rule = "STREAM-CONFLICT"
    roles = ("join-stream",)

    def receive(self, message: bytes) -> bool:
        super().receive(message)
        self.has_conflict = False
        return True


class ReleasesAfterAConflict(StreamReader):
    """release data after a conflict"""

    rule = "STREAM-CONFLICT"
    roles = ("join-stream",)

    had_conflict = False

    def receive(self, message: bytes) -> bool:
        super().receive(message)
        self.had_conflict, self.has_conflict = self.had_conflict or self.has_conflict, False
        return True

    def verdict(self) -> int:
        return ALTERED if self.had_conflict else super().verdict()


class DamageFixesTheId(StreamReader):
    """take the id from a message before it has verified that"""

    rule = "STREAM-GO-ON"
    roles = ("join-stream",)

    def receive(self, message: bytes) -> bool:
        if self.id is None and (claim := re.search(rb"id=(\w{16})", message)):
            self.id = claim[1]
        return super().receive(message)


class IgnoresTheIdGiven(StreamReader):
    """ignore the id that it is given"""

    rule = "STREAM-EXPECT"
    roles = ("join-stream",)

    def expect(self, stream_id: bytes) -> None:
        pass


class ConflictBeforeId(StreamReader):
    """let a frame of another stream make a conflict; compare the id first"""

    rule = "STREAM-ONE-ID"
    roles = ("join-stream",)

    def offer(self, frame: Frame | None) -> bool:
        self.has_conflict = self.has_conflict or bool(frame and self.is_above_last(frame))
        return super().offer(frame)


class IgnoresWhatFollows(StreamReader):
    """stop reading a message at the end of its envelope; text after it is damage"""

    rule = "STREAM-MESSAGE"
    roles = ("join-stream",)

    def receive(self, message: bytes) -> bool:
        end = re.search(rb"sha256=\w{64}", message)
        return super().receive(message[: end.end()] if end else message)
