"""The roles open-stream, verify-stream, seal-stream and join-stream."""

from __future__ import annotations

import json
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tailseal._support.text import is_utf8
from tailseal_conformance._catalog import Vector, decode_bytes
from tailseal_conformance._process import Adapter, Outcome, Pause
from tailseal_conformance._quoting import quote_bytes
from tailseal_conformance._recipes.frames import frame as written_frame
from tailseal_conformance._stream_table import Frame, envelopes_in, frame_of
from tailseal_conformance._suites import Case, Mismatch, compare, scenario_cases
from tailseal_conformance._table import BOM, EXIT_CODES, verdict_of

_MOST_DATA = 1 << 20
_REFUSED = EXIT_CODES["altered"]
_FRAME_START = re.compile(
    rb"[^T]*TAILSEAL/1 BEGIN bytes=[0-9]+\n\nTAILSEAL-STREAM/1 id=([0-9a-f]{16}) "
)


def cases(vectors: list[Vector], role: str) -> list[Case]:
    return [replace(case, shown=_what_is_fed) for case in scenario_cases(vectors, role)]


def _what_is_fed(vector_file: bytes) -> bytes:
    vector = json.loads(vector_file)
    if "messages" in vector:
        return b"[next message]".join(map(decode_bytes, vector["messages"]))
    return decode_bytes(vector["input"] if "input" in vector else vector["data"])


def check(case: Case, role: str, adapter: Adapter) -> Mismatch | None:
    vector = json.loads(case.data)
    if role == "seal-stream":
        return _check_writer(vector, adapter)
    released = decode_bytes(vector["released"])
    if role == "join-stream":
        messages = [decode_bytes(message) for message in vector["messages"]]
        return compare(run_receiver(adapter, messages, vector.get("id")), case.exit_code, released)
    data = decode_bytes(vector["input"])
    if role == "verify-stream":
        return compare(adapter.run(data), case.exit_code, None)
    outcome = adapter.run(_with_pauses(data, vector, bytes), wanted_bytes=len(released))
    return _still_waiting(outcome, vector, bytes) or compare(outcome, case.exit_code, released)


def run_receiver(adapter: Adapter, messages: Sequence[bytes], stream_id: str | None) -> Outcome:
    """Give a command the messages. One that will not choose between streams is told which to take."""
    outcome = _run_on_files(adapter, messages, stream_id)
    if stream_id or outcome.exit_code != _REFUSED or outcome.stdout or len(_ids(messages)) < 2:
        return outcome
    first = next(filter(None, map(frame_of, messages)), None)
    return _run_on_files(adapter, messages, first.id if first else min(_ids(messages)))


def _ids(messages: Sequence[bytes]) -> set[str]:
    """Return the ids of the frames, whole or cut, that the messages start with."""
    return {
        start[1].decode()
        for message in messages
        if (start := _FRAME_START.match(message))
        and (envelopes_in(message.removeprefix(BOM))[0] or verdict_of(message) == "truncated")
    }


def _run_on_files(adapter: Adapter, messages: Sequence[bytes], stream_id: str | None) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="tailseal-") as folder:
        # The names fall as the messages go on, so that a receiver gains nothing by sorting them.
        paths = [Path(folder, f"message-{n:03}") for n in range(len(messages), 0, -1)]
        for path, message in zip(paths, messages, strict=True):
            path.write_bytes(message)
        arguments = [*(["--id", stream_id] if stream_id else []), *map(str, paths)]
        return adapter.run(b"", arguments, wanted_bytes=sum(map(len, messages)))


def _with_pauses(
    data: bytes, vector: dict[str, Any], handed_on: Callable[[bytes], bytes]
) -> Iterator[bytes | Pause]:
    """`handed_on` finds the stream's data in the command's output."""

    def until(wanted: bytes) -> Pause:
        return Pause(lambda output: len(handed_on(output)) >= len(wanted))

    start = 0
    for pause in vector.get("pauses", []):
        yield data[start : pause["at"]]
        yield until(decode_bytes(pause["until"]))
        start = pause["at"]
    yield data[start:]


def _still_waiting(
    outcome: Outcome, vector: dict[str, Any], handed_on: Callable[[bytes], bytes]
) -> Mismatch | None:
    """Say what a time-out was about, if it came in a pause."""
    if not (outcome.fault or "").startswith("a time-out"):
        return None
    got = handed_on(outcome.stdout)
    for pause in vector.get("pauses", []):
        if len(got) < len(wanted := decode_bytes(pause["until"])):
            return Mismatch(
                f"only {quote_bytes(got)} while the input stayed open; is the output flushed?",
                f"{quote_bytes(wanted)} after {pause['at']:,} bytes of input, with no wait for more",
                outcome,
            )
    return None


def _check_writer(vector: dict[str, Any], adapter: Adapter) -> Mismatch | None:
    data, ids = decode_bytes(vector["data"]), set()
    for _ in range(2):
        outcome = adapter.run(_with_pauses(data, vector, _data_in), wanted_bytes=len(data))
        if failed := _still_waiting(outcome, vector, _data_in) or compare(
            outcome, 0, None, verdicts=False
        ):
            return failed
        frames = _frames_in(outcome.stdout)
        if fault := _fault_in_stream(outcome.stdout, frames, data):
            return Mismatch(fault, "a whole stream of the data", outcome)
        ids.add(frames[0].id)
    return None if len(ids) == 2 else Mismatch("the same id in two runs", "a new id", outcome)


def _frames_in(output: bytes) -> list[Frame]:
    return [frame for frame in map(frame_of, envelopes_in(output)[0]) if frame]


def _data_in(output: bytes) -> bytes:
    return b"".join(frame.data for frame in _frames_in(output))


def _fault_in_stream(output: bytes, frames: list[Frame], data: bytes) -> str | None:
    exact = b"".join(written_frame(f.number, f.data, last=f.is_last, id=f.id) for f in frames)
    if not frames or output != exact:
        return f"output that is not just frames, each with its final LF: {quote_bytes(output)}"
    numbers = [frame.number for frame in frames]
    if numbers != list(range(1, len(frames) + 1)):
        return f"frames numbered {numbers[:20]}"
    if len({frame.id for frame in frames}) > 1:
        return "frames of more than one id"
    if (marked := [frame.number for frame in frames if frame.is_last]) != numbers[-1:]:
        return f"{len(frames)} frames, of which these are marked last: {marked[:20]}"
    if b"".join(frame.data for frame in frames) != data:
        return "frames whose data is not the input"
    if (largest := max(len(frame.data) for frame in frames)) > _MOST_DATA:
        return f"a frame with {largest:,} bytes of data"
    if is_utf8(data) and not all(is_utf8(frame.data) for frame in frames):
        return "a cut inside a character"
    return None
