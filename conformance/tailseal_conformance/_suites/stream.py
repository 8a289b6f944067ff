"""The roles open-stream, verify-stream, seal-stream and join-stream."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence

from tailseal_conformance._cases import Case, Mismatch, Trial, compare, has_declined
from tailseal_conformance._catalog import Vector, decode_bytes
from tailseal_conformance._conditions import Conditions, Pause
from tailseal_conformance._process import Command, Outcome
from tailseal_conformance._quoting import quote_bytes
from tailseal_conformance._recipes.book import sealed
from tailseal_conformance._stream_table import Frame, envelopes_in, frame_of
from tailseal_conformance._suites import as_files
from tailseal_conformance._suites.parts import Flaw, cut_in_a_character
from tailseal_conformance._table import BOM, EXIT_CODES, FAILED, body_of, verdict_of

_MOST_DATA = 1 << 20
_REFUSED = EXIT_CODES["altered"]
_FRAME_START = re.compile(
    rb"[^T]*TAILSEAL/1 BEGIN bytes=[0-9]+\n\nTAILSEAL-STREAM/1 id=([0-9a-f]{16}) "
)


def trial_of(vector: Vector, role: str) -> Trial:
    content = json.loads(vector.data)
    pauses = (Pause(one["at"], decode_bytes(one["until"])) for one in content.get("pauses", []))
    conditions = Conditions(tuple(pauses))
    if role == "seal-stream":
        return Trial(decode_bytes(content["data"]), conditions=conditions)
    released = None if role == "verify-stream" else decode_bytes(content["released"])
    if role == "join-stream":
        messages = list(map(decode_bytes, content["messages"]))
        return Trial(stdout=released, files=messages, stream_id=content.get("id"))
    return Trial(decode_bytes(content["input"]), released, conditions=conditions)


def judge(case: Case, role: str, command: Command) -> Mismatch | None:
    trial = case.trial()
    if role == "seal-stream":
        return _judge_writer(case, trial, command)
    if role == "join-stream":
        outcome = run_receiver(command, trial, case.patience)
    else:
        outcome = command.run(
            trial.feed() if trial.feed else trial.stdin,
            conditions=trial.conditions,
            wanted_bytes=len(trial.stdout or b""),
            patience=case.patience,
        )
    # A reader that fails need not have released all that it could.
    exit_code = FAILED if has_declined(case, outcome) else case.exit_code
    is_enough = exit_code == FAILED and (trial.stdout or b"").startswith(outcome.stdout)
    wanted = None if is_enough else trial.stdout
    return _lateness(outcome, bytes, "STREAM-RELEASE") or compare(outcome, exit_code, wanted)


def run_receiver(command: Command, trial: Trial, patience: float = 1) -> Outcome:
    """Give a command the messages. One that will not choose between streams is told which to take."""
    messages = [file for file in trial.files if isinstance(file, bytes)]
    with as_files(trial.files) as paths:

        def run(stream_id: str | None) -> Outcome:
            return command.run(
                b"",
                ["--id", stream_id, *paths] if stream_id else paths,
                conditions=trial.conditions,
                wanted_bytes=trial.size,
                patience=patience,
            )

        outcome = run(trial.stream_id)
        has_refused = outcome.exit_code == _REFUSED and not (trial.stream_id or outcome.stdout)
        if not has_refused or len(_ids(messages)) < 2:
            return outcome
        first = next(filter(None, map(frame_of, messages)), None)
        return run(first.id if first else min(_ids(messages)))


def _ids(messages: Sequence[bytes]) -> set[str]:
    """Return the ids of the frames, whole or cut, that the messages start with."""
    return {
        start[1].decode()
        for message in messages
        if (start := _FRAME_START.match(message))
        and (envelopes_in(message.removeprefix(BOM))[0] or verdict_of(message) == "truncated")
    }


def _lateness(outcome: Outcome, handed_on: Callable[[bytes], bytes], rule: str) -> Mismatch | None:
    """Say what a time-out was about, if the command had read its input and output was due."""
    if not (pause := outcome.unmet):
        return None
    return Mismatch(
        f"only {quote_bytes(handed_on(outcome.stdout))} while the input stayed open, until {outcome.fault}",
        f"{quote_bytes(pause.until)} after {pause.at:,} bytes of input, with no wait for more",
        outcome,
        rule,
        "wait for more input before it hands on what is due; look at its reads, its flushes and what it holds back",
    )


def _judge_writer(case: Case, trial: Trial, command: Command) -> Mismatch | None:
    ids = []
    runs = 2 if case.is_vector and not trial.conditions else 1
    for _ in range(runs):
        outcome = command.run(
            trial.stdin,
            conditions=trial.conditions,
            handed_on=_data_in,
            wanted_bytes=2 * len(trial.stdin),
            patience=case.patience,
        )
        frames = _frames_in(outcome.stdout)
        if case.control and any(frame.is_last for frame in frames):
            return Mismatch(
                "a last frame, so the stream passes for whole", "no last frame", outcome
            )
        if outcome.unmet and (flaw := _flaw_in_frames(outcome.stdout, is_finished=False)):
            # Its output came in time, and was not recognised.
            return Mismatch(flaw.got, "frames", Outcome(0), flaw.rule, flaw.hint)
        if late := _lateness(outcome, _data_in, "STREAM-PROMPT"):
            return late
        if mismatch := compare(outcome, case.exit_code, None, verdicts=False):
            mismatch.rule = None if case.hint else "STREAM-NUMBERS"
            return mismatch
        if case.control:
            return None
        if flaw := _flaw_in_frames(outcome.stdout) or _flaw_in_stream(frames, trial.stdin):
            return Mismatch(flaw.got, "a whole stream of the data", outcome, flaw.rule, flaw.hint)
        ids.append(frames[0].id)
    # By chance, half of two ids is the same once in billions of runs.
    if runs == 2 and (ids[0][:8] == ids[1][:8] or ids[0][8:] == ids[1][8:]):
        hint = "repeat its id, or half of it; draw all 8 bytes from the system's random source"
        got = "the same id in two runs" if ids[0] == ids[1] else f"the ids {ids[0]} and {ids[1]}"
        return Mismatch(got, "a new random id", outcome, "STREAM-ID", hint)
    return None


def _frames_in(output: bytes) -> list[Frame]:
    return [frame for frame in map(frame_of, envelopes_in(output)[0]) if frame]


def _data_in(output: bytes) -> bytes:
    return b"".join(frame.data for frame in _frames_in(output))


def _flaw_in_frames(output: bytes, *, is_finished: bool = True) -> Flaw | None:
    """Find output that is not a frame, written exactly."""
    envelopes, rest = envelopes_in(output)
    bodies = [body_of(envelope) or b"" for envelope in envelopes]
    exact = b"".join(map(sealed, bodies))
    if (output != exact) if is_finished else (rest and verdict_of(rest) != "truncated"):
        got = f"output that is not just frames, each with its final LF: {quote_bytes(output, 400)}"
        return Flaw(got, "ENV-WRITE")
    for envelope, body in zip(envelopes, bodies, strict=True):
        if frame_of(envelope):
            continue
        got = f"a body that starts with no frame's header: {quote_bytes(body[:80])}"
        if re.match(rb"TAILSEAL-STREAM/1 id=(?![0-9a-f]{16} )", body):
            hint = "write an id that is not 16 hexadecimal digits in lower case; keep its leading zeros"
            return Flaw(got, "STREAM-ID", hint)
        if re.match(rb"\S+ \S+ number=0\s", body):
            return Flaw(got, "STREAM-NUMBERS", "number its frames from 0, and not from 1")
        return Flaw(got, "STREAM-FRAME")
    return None


def _flaw_in_stream(frames: list[Frame], data: bytes) -> Flaw | None:
    numbers = [frame.number for frame in frames]
    if not frames:
        return Flaw("no frame", "STREAM-LAST", None if data else "write no last frame for no data")
    if numbers != list(range(1, len(frames) + 1)):
        return Flaw(f"frames numbered {numbers[:20]}", "STREAM-NUMBERS")
    if len({frame.id for frame in frames}) > 1:
        return Flaw("frames of more than one id", "STREAM-ID", "draw a new id for each frame")
    if (marked := [frame.number for frame in frames if frame.is_last]) != numbers[-1:]:
        got = f"{len(frames)} frames, of which these are marked last: {marked[:20]}"
        return Flaw(got, "STREAM-LAST")
    if (sent := b"".join(frame.data for frame in frames)) != data:
        hint = "change or lose bytes of its input, such as those that it held back"
        return Flaw(
            f"frames whose data is not the input: {quote_bytes(sent)}", "STREAM-NUMBERS", hint
        )
    if (largest := max(len(frame.data) for frame in frames)) > _MOST_DATA:
        hint = "put over 1 MiB in a frame; what it held back counts too"
        return Flaw(f"a frame with {largest:,} bytes of data", "STREAM-SIZE", hint)
    if cut := cut_in_a_character([frame.data for frame in frames]):
        hint = "cut inside a character; its start is held back, for as many reads as it takes"
        return Flaw(cut, "STREAM-CHARACTERS", hint)
    return None
