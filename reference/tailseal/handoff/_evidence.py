"""When a delivery advances its mark: only on evidence that every part reached the target.

Only these two functions lead to `Delivery.prove`, and either is enough:

    look_in_transcripts     one session of the target shows every part, whole, in text that is
                            new and stands, and that its model has replied to
    accept_tokens           the target has quoted the token of every part

Say that a delivery has parts 1 and 2, and a hook has given both. The target's transcript shows 1
whole, but only a pointer to a file where 2 should be. That is no evidence, so the delivery stays
pending and the hook gives 2 again. Once the transcript shows that too, the mark moves.

A mark that moves wrongly loses work in silence, and one that stays only repeats some. So whatever
is in doubt is not evidence.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tailseal._support.errors import Notices
from tailseal._support.text import escape
from tailseal.agents.transcript import Transcript, TranscriptMessage, fingerprint
from tailseal.agents.vendor import SessionId, Vendor
from tailseal.envelope import TailsealError
from tailseal.handoff._delivery import Record
from tailseal.handoff._links import Link
from tailseal.handoff._marks import delivery_ids, write_mark
from tailseal.handoff._pair import Pair
from tailseal.handoff._parts import SLICE_START, intact_parts, pieces_of, token_digest, tokens_in
from tailseal.handoff._project import Project
from tailseal.handoff._relink import forget_marks


class TokenError(TailsealError):
    """`ack` was given a token that is wrong, or was not given all of them. No mark moved."""

    exit_code = 31


class Sighting(NamedTuple):
    """What one session shows of the pending delivery. Parts are counted from 0."""

    session: SessionId | None
    held: set[int]  # They are in its history, so they need not be sent again.
    answered: set[int]  # Those of them that the model has replied to.
    has_reply: bool = False  # The model has done or said anything at all there.


def look_in_transcripts(pair: Pair) -> list[Sighting]:
    """Prove the pending delivery if a session of the target has answered all of its parts."""
    delivery = pair.delivery
    if not (delivery.is_pending and delivery.parts_are_intact()):
        return []
    target = pair.links.of(pair.target)
    parts = [fingerprint(part.removesuffix("\n")) for part in delivery.parts()]
    sightings = []
    for session in _sessions_it_may_have_reached(pair, target):
        sightings.append(_sighting(session, target.vendor.read(session), parts, delivery.record))
        if len(sightings[-1].answered) == len(parts):
            if session != target.session:
                _follow_target(pair, target, session)
            _prove(pair)
            break
    return sightings


def most_shown(sightings: list[Sighting]) -> Sighting:
    """Return the sighting that has the most parts."""
    nothing = Sighting(None, set(), set())
    return max([nothing, *sightings], key=lambda seen: (len(seen.held), len(seen.answered)))


def _sessions_it_may_have_reached(pair: Pair, target: Link) -> Iterable[SessionId]:
    """Return the target's linked session, its new ones, and those in which a hook ran.

    A vendor can start a new session where it was asked to resume one.
    """
    record = pair.delivery.record
    linked = [target.session] if target.session else []
    new = set(pair.links.possible_sessions(target)).difference(record.old_files)
    created = pair.links.unclaimed(target, new)
    return dict.fromkeys([*linked, *created, *map(target.vendor.identify, record.hook_files)])


def _sighting(
    session: SessionId, transcript: Transcript | None, parts: list[str], record: Record
) -> Sighting:
    """Find which parts a session holds, and which of them its model has answered."""
    held, answered = set(), set()
    for message in _messages_given(transcript, set(record.old_keys)):
        text = message.recorded
        if record.id.encode() in text:
            found = {fingerprint(text[start:stop]) for start, stop in intact_parts(text)}
            held |= found
            if message.answered:
                answered |= found
    return Sighting(
        session,
        {index for index, part in enumerate(parts) if part in held},
        {index for index, part in enumerate(parts) if part in answered},
        transcript is not None and any(one.answered for one in transcript.messages.values()),
    )


def _messages_given(
    transcript: Transcript | None, old_keys: set[str]
) -> Iterator[TranscriptMessage]:
    """Yield what has surely been put before the model since the delivery was prepared."""
    if transcript is None:
        return
    if any(problem.kind in ("changed", "unknown-dialect") for problem in transcript.problems):
        return
    for message in transcript.messages.values():
        if message.role in ("user", "context") and not _is_in_doubt(message, old_keys):
            yield message


def _is_in_doubt(message: TranscriptMessage, old_keys: set[str]) -> bool:
    """Whether a message cannot be evidence: it is old, withdrawn, cut, or possibly a copy."""
    was_there_before = message.key in old_keys or message.turn in old_keys
    return was_there_before or message.withdrawn or message.doubtful or message.cut


def _follow_target(pair: Pair, target: Link, session: SessionId) -> None:
    """Move the target's link to the session that the delivery reached.

    The delivery reached the target in another session than the linked one.

    A fork copies the history, so earlier deliveries still count. Any other new session has seen
    none of them.
    """
    before, after = target.read_present(), target.vendor.read(session)
    is_fork = before and after and before.messages.keys() <= after.messages.keys()
    if not is_fork:
        forget_marks(pair.project, target.agent)
    pair.links.save(target.moved_to(session)._replace(has_existed=True, was_used=True))


def accept_tokens(pending: list[Pair], words: Iterable[str]) -> list[Pair]:
    """Prove each delivery of which every token is given, and return those.

    It is all or nothing. One token that is wrong or missing suggests that the model is guessing.
    """
    given = {token_digest(token): token for token in tokens_in(words)}
    named = [pair for pair in pending if given.keys() & set(pair.delivery.record.token_digests)]
    expected = {digest for pair in named for digest in pair.delivery.record.token_digests}
    for digest, token in given.items():
        if digest not in expected:
            raise TokenError(
                f"'{escape(token)}' is not the token of a pending part: it is mistyped, lacks a "
                "piece, or its delivery was superseded or is already proved. No mark moved"
            )
    for pair in named:
        numbered = enumerate(pair.delivery.record.token_digests, 1)
        if missing := [str(number) for number, digest in numbered if digest not in given]:
            raise TokenError(
                f"the token of part {', '.join(missing)} is missing; give them all at once. "
                "No mark moved"
            )
    for pair in named:
        _follow_acknowledger(pair, given[pair.delivery.record.token_digests[-1]])
        _prove(pair)
    return named


def _follow_acknowledger(pair: Pair, token: str) -> None:
    """Move the target's link to the session that quoted the tokens, if that is another.

    Tokens show that some session has the parts. The mark must be about that session.
    """
    try:
        target = pair.links.of(pair.target)
    except TailsealError:
        return  # It has to be linked again, and that forgets its marks.
    vendor, record = target.vendor, pair.delivery.record

    def modified(session: SessionId) -> int:
        return vendor.modified(session) or 0

    # The user may have gone back to any old session, too.
    prepared_at = record.waiting_since * 1000
    active = (s for s in pair.links.possible_sessions(target) if modified(s) > prepared_at)
    candidates = [
        *_sessions_it_may_have_reached(pair, target),
        *pair.links.unclaimed(target, active),
    ]
    if set(candidates) <= {target.session}:
        return
    newest_first = sorted(dict.fromkeys(candidates), key=modified, reverse=True)
    session = next((s for s in newest_first if vendor.mentions(s, pieces_of(token))), None)
    if session is None and record.hook_files and not record.launches:
        session = vendor.identify(record.hook_files[-1])  # Not all vendors record what a hook gave.
    if session and session != target.session:
        _follow_target(pair, target, session)


def _prove(pair: Pair) -> None:
    """Record the delivery as proved, and both links as used."""
    pair.links.note_use(pair.target)
    pair.links.note_use(pair.source, end_warnings=True)
    pair.delivery.prove()


# Takes back a delivery that was proved, once its target no longer has it.
#
# A delivery can arrive on a branch that the session then leaves. The user may rewind to before it. Or
# the session was open all along, never read what another process added, and goes on from where it was:
#
#     user "Wait for news"
#     └─ assistant "Waiting"
#        ├─ user (the delivery)           proved at the time, and now withdrawn
#        │  └─ assistant "Got it"
#        └─ user "What do you have?"
#
# The mark then forgets what that delivery brought, so those messages are unseen again.

_TITLE = re.compile(rb"\n%b id=(\w+) \S+ \S+ part (\d+) " % SLICE_START.encode())


def take_back_abandoned(pair: Pair, notices: Notices) -> bool:
    """Make the mark forget each delivery that its target has rewound away. Return whether there was any."""
    try:
        mark, _ = pair.mark()
        transcript = pair.links.of(pair.target).read_present() if mark.deliveries else None
    except TailsealError:
        return False  # A link is damaged or missing, which whoever needs it will say.
    abandoned = mark.deliveries.keys() & _with_a_withdrawn_part(transcript)
    if abandoned:
        write_mark(pair.delivery.mark_file, mark.without(abandoned))
        notices.add(
            f"the session of {pair.target} has left the branch on which it was given context "
            f"from {pair.source}, so that is pending again"
        )
    return bool(abandoned)


def shows_an_abandoned_delivery(project: Project, vendor: Vendor, session_name: str | None) -> bool:
    """Whether this session has rewound a proved delivery away.

    It is quick enough for every prompt, since it opens no link.
    """
    marks = [project.file("mark", *ids) for ids in project.pairs_with("mark")]
    if not (marks and session_name):
        return False
    withdrawn = _with_a_withdrawn_part(vendor.read_as_named(session_name))
    return bool(withdrawn) and any(withdrawn & delivery_ids(mark) for mark in marks)


def _with_a_withdrawn_part(transcript: Transcript | None) -> set[str]:
    """Return the ids of the deliveries of which a part is withdrawn, and stands nowhere else."""
    withdrawn: set[tuple[bytes, bytes]] = set()  # Each is a delivery's id and a part's number.
    standing: set[tuple[bytes, bytes]] = set()
    for message in transcript.messages.values() if transcript else ():
        if message.role in ("user", "context"):
            (withdrawn if message.withdrawn else standing).update(_TITLE.findall(message.recorded))
    return {delivery.decode() for delivery, _ in withdrawn - standing}
