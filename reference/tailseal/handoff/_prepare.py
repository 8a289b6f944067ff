"""`prepare`: make the pending delivery hold all that the target has not seen.

It first looks for evidence of the delivery before, so as not to repeat what has arrived. Then:

    the source's delta                      a pending delivery is
    is empty, and its read was whole        abandoned: it has nothing left to tell
    is empty, but its read fell short       kept
    has just what that delivery holds       kept: its parts may be on their way
    has other messages, or an untold gap    superseded by a new one

A transcript can be deleted or cut after a delivery was made from it. That delivery is then the only
copy of some messages, so it is never dropped: a new one starts with all of its text.

The mark does not move here.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import asdict
from hashlib import sha256
from itertools import chain
from typing import IO

from tailseal._support.clock import age_seconds
from tailseal._support.errors import Notices
from tailseal._support.masking import mask
from tailseal._support.text import count
from tailseal.agents.vendor import Vendor
from tailseal.envelope import TailsealError, spool
from tailseal.handoff._compare import Comparison
from tailseal.handoff._content import Composer, Content, Options
from tailseal.handoff._delivery import Delivery, Record
from tailseal.handoff._evidence import (
    Sighting,
    look_in_transcripts,
    most_shown,
    take_back_abandoned,
)
from tailseal.handoff._excerpts import Excerpts
from tailseal.handoff._links import Link
from tailseal.handoff._marks import Mark
from tailseal.handoff._pair import Pair
from tailseal.handoff._parts import Parts, text_of, token_digest
from tailseal.handoff._results import PairStatus, PendingStatus
from tailseal.handoff._states import State

_ID_BYTES = 6


def prepare(
    pair: Pair, notices: Notices, now: int, cap: int | None = None, *, new_tokens: bool = False
) -> Comparison:
    """Bring the pending delivery up to date, and return what is unseen.

    With `new_tokens`, make it again even if it is.
    """
    delivery = pair.delivery
    if delivery.state is State.NONE and (warning := pair.keep_parts_if_only_copy()):
        notices.add(warning)  # Their record was lost.
    look_in_transcripts(pair)
    take_back_abandoned(pair, notices)
    unseen, target = pair.unseen(), pair.links.of(pair.target)
    pair.links.note_use(pair.source)
    if content := content_for(pair, unseen, notices):
        if not cap:
            cap = delivery.record.cap if delivery.is_pending else target.vendor.cap
        with spool() as text:
            digest = _write(content.text, text)
            if new_tokens or not _already_holds(pair, content, digest, cap):
                _start_delivery(pair, target, content, text, digest, cap, now)
        tell_of_content(pair, content, notices)
    elif unseen.state == "quiet" or not delivery.is_pending:
        delivery.discard()
    elif new_tokens:
        raise TailsealError(
            f"the transcript of {pair.source} is {unseen.state}, so the delivery cannot be made again"
        )
    return unseen


def tell_of_problems(pair: Pair, unseen: Comparison, notices: Notices) -> None:
    """Add the source's problems to the notices.

    A gap is forgotten once the target has been told of it, so the user has to hear of it first.
    """
    for problem in unseen.problems:
        notices.add(f"{pair.source}: {problem.text}")


def tell_of_content(pair: Pair, content: Content, notices: Notices) -> None:
    """Tell the user what a delivery does not hold, and how to send that."""
    command = f"tailseal handoff prepare --from {pair.source} --to {pair.target}"
    if content.masked:
        notices.add(
            f"{count(content.masked, 'secret')} masked; the user can send them with `{command} --send-secrets`"
        )
    if content.skipped:
        notices.add(
            f"{count(content.skipped, 'message')} skipped, to fit {pair.options.budget:,} bytes; "
            f"once this is delivered, `{command} --skipped` sends more"
        )


def mask_if_need_be(pair: Pair, notices: Notices, now: int) -> None:
    """Make a delivery anew if release 0.1 prepared it, and it holds a secret."""
    delivery = pair.delivery
    is_old = delivery.is_pending and delivery.record.options is None and delivery.parts_are_intact()
    if is_old and mask("".join(text_of(delivery.parts()))).secrets:
        prepare(pair, notices, now, new_tokens=True)


def content_for(pair: Pair, unseen: Comparison, notices: Notices) -> Content | None:
    """Return what the delivery should hold, or None if there is nothing to tell. A brief alone is nothing."""
    delivery, reader = pair.delivery, pair.links.of(pair.target).vendor
    composer = Composer(pair.source, pair.target, reader, pair.project.root, pair.options)
    if pair.delivery_is_only_copy():
        if delivery.parts_are_intact():
            more = pair.unseen(besides=delivery.carries())
            return _continued(
                pair, reader, composer.compose(more, pair.transcript) if more.has_news else None
            )
        notices.add(
            f"some of what {pair.source} said is lost: its transcript no longer has it, and the "
            f"parts that held it for {pair.target} are damaged"
        )
    return (
        composer.compose(unseen, pair.transcript)
        if unseen.has_news or unseen.state == "new"
        else None
    )


def _continued(pair: Pair, reader: Vendor, more: Content | None) -> Content:
    """Return the pending delivery's own text, followed by what is new since."""
    delivery, excerpts = pair.delivery, Excerpts(sends_secrets=pair.options.send_secrets)
    record, text = delivery.record, text_of(delivery.parts())
    if record.options is None or delivery.options.send_secrets:
        text = iter([excerpts.whole("".join(text).encode()).decode()])
    kept = Content(
        map(reader.escape, text),  # Release 0.1 escaped less.
        record.messages,
        delivery.carries(),
        record.lengths,
        record.masked + excerpts.masked,
        record.skipped,
    )
    if more is None:
        return kept
    return Content(
        chain(kept.text, ["\n\n"], more.text),
        kept.messages + more.messages,
        Mark(more.carries.vendor).advanced_by(kept.carries).advanced_by(more.carries),
        {
            key: max(length, kept.lengths.get(key, 0))
            for key, length in (kept.lengths | more.lengths).items()
        },
        kept.masked + more.masked,
        kept.skipped + more.skipped,
    )


def _write(pieces: Iterable[str], file: IO[bytes]) -> str:
    """Write the text to a file, and return its digest."""
    digest = sha256()
    for piece in map(str.encode, pieces):
        digest.update(piece)
        file.write(piece)
    file.write(b"\n")
    return digest.hexdigest()[:32]


def _already_holds(pair: Pair, content: Content, digest: str, cap: int) -> bool:
    """Whether the pending delivery is intact, and has exactly this content."""
    delivery = pair.delivery
    if not (delivery.is_pending and delivery.record.cap == cap and delivery.parts_are_intact()):
        return False
    held, wanted = delivery.carries(), content.carries
    if delivery.record.options is not None or delivery.record.text_digest == digest:
        return (delivery.record.text_digest, held, delivery.options) == (
            digest,
            wanted,
            pair.options,
        )
    # One of release 0.1 lacks only the brief, and its tokens may be on their way.
    escape = pair.links.of(pair.target).vendor.escape
    return (
        (held.messages.keys(), held.gaps, pair.options)
        == (wanted.messages.keys(), wanted.gaps, Options())
        and all(told.fits(wanted.messages[key]) for key, told in held.messages.items())
        and not content.masked
        and all(escape(part) == part for part in delivery.parts())
    )


def _start_delivery(
    pair: Pair, target: Link, content: Content, text: IO[bytes], digest: str, cap: int, now: int
) -> None:
    """Seal the text as parts, and record them as the pending delivery."""
    delivery, delivery_id = pair.delivery, os.urandom(_ID_BYTES).hex()
    title = f"id={delivery_id} from={pair.source} to={pair.target}"
    folder = delivery.folder_of(delivery_id)
    if pair.project.folders == [
        pair.project.home
    ]:  # Otherwise its reader can be in another worktree.
        folder = folder.relative_to(pair.project.home)
    parts = Parts(text, title, str(folder), cap)
    record = Record(
        id=delivery_id,
        waiting_since=delivery.waiting_since(now) if delivery.is_pending else now,
        messages=content.messages,
        text_digest=digest,
        cap=cap,
        lengths=content.lengths,
        options=asdict(pair.options),
        masked=content.masked,
        skipped=content.skipped,
        carries=content.carries.to_stored(),
        token_digests=[token_digest(token) for token in parts.tokens],
        old_keys=_keys_and_turns_of(target),
        old_files=pair.links.possible_sessions(target),
    )
    delivery.prepare(record, parts.sealed())


def _keys_and_turns_of(target: Link) -> list[str]:
    """Return the keys of the messages and turns that the target has now, which cannot be evidence."""
    transcript = target.read_present()
    if transcript is None:
        return []
    turns = {message.turn for message in transcript.messages.values() if message.turn}
    keys = {message.key for message in transcript.messages.values() if message.key}
    return sorted(keys | turns)


# `status`, for one pair: what is unseen, and what is pending, for how long and why.

_HOW_IT_WAS_SENT = {
    State.LAUNCHED: "by launch",
    State.HOOKED: "by hook",
    State.PREPARED: "by hand",  # We sent nothing, yet the target has some of it.
}


def pair_status(pair: Pair, notices: Notices, now: int) -> PairStatus:
    """Look for evidence, and return what is unseen and pending for one pair."""
    if take_back_abandoned(pair, notices):
        prepare(pair, notices, now)
    shown = most_shown(look_in_transcripts(pair))
    unseen = pair.unseen()
    return {
        "from": pair.source,
        "to": pair.target,
        "state": unseen.state,
        "unseen": len(unseen.changes),
        "skipped": pair.count_skipped(),
        "problems": [{"kind": problem.kind, "text": problem.text} for problem in unseen.problems],
        "pending": _pending_status(pair.delivery, shown, now),
    }


def _pending_status(delivery: Delivery, shown: Sighting, now: int) -> PendingStatus | None:
    if not delivery.is_pending:
        return None
    return {
        "messages": delivery.record.messages,
        "parts": [str(path) for path in delivery.part_files()],
        "age_seconds": age_seconds(delivery.waiting_since(now), now),
        "reason": _why_pending(delivery, shown),
    }


def _why_pending(delivery: Delivery, shown: Sighting) -> str:
    """Return why a delivery is still pending, in words."""
    if not delivery.parts_are_intact():
        return "its parts are damaged; run `tailseal handoff prepare` again"
    if delivery.state is State.PREPARED and not shown.held:
        return "it has not been sent; run `tailseal handoff launch`, or install the hook"
    total = len(delivery.part_files())
    if len(shown.held) == total:
        lacking = "shows no reply by its model after that"
    else:
        lacking = f"shows {len(shown.held)} of {count(total, 'part')}"
    return (
        f"it was sent {_HOW_IT_WAS_SENT[delivery.state]}, but the target's transcript {lacking}, "
        "and no ack has come"
    )
