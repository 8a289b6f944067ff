"""Takes back a delivery that was proved, once its target no longer has it.

A delivery can arrive on a branch that the session then leaves. The user may rewind to before it. Or
the session was open all along, never read what another process added, and goes on from where it was:

    user "Wait for news"
    └─ assistant "Waiting"
       ├─ user (the delivery)           proved at the time, and now withdrawn
       │  └─ assistant "Got it"
       └─ user "What do you have?"

The mark then forgets what that delivery brought, so those messages are unseen again.
"""

from __future__ import annotations

import re

from tailseal._support.errors import Notices
from tailseal.agents.transcript import Transcript
from tailseal.agents.vendor import Vendor
from tailseal.envelope import TailsealError
from tailseal.handoff._echo import SLICE_START
from tailseal.handoff._marks import delivery_ids, write_mark
from tailseal.handoff._pair import Pair
from tailseal.handoff._project import Project

_TITLE = re.compile(rb"\n%b id=(\w+) \S+ \S+ part (\d+) " % SLICE_START.encode())


def take_back_abandoned(pair: Pair, notices: Notices) -> bool:
    """Return whether there was any such delivery."""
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
    """A quick look for a hook, which runs at every prompt.

    It opens no link, since finding a linked session can mean listing thousands of others.
    """
    marks = [project.file("mark", *ids) for ids in project.pairs_with("mark")]
    if not (marks and session_name):
        return False
    withdrawn = _with_a_withdrawn_part(vendor.read_as_named(session_name))
    return bool(withdrawn) and any(withdrawn & delivery_ids(mark) for mark in marks)


def _with_a_withdrawn_part(transcript: Transcript | None) -> set[str]:
    withdrawn: set[tuple[bytes, bytes]] = set()  # Each is a delivery's id and a part's number.
    standing: set[tuple[bytes, bytes]] = set()
    for message in transcript.messages.values() if transcript else ():
        if message.role in ("user", "context"):
            (withdrawn if message.withdrawn else standing).update(_TITLE.findall(message.recorded))
    return {delivery.decode() for delivery, _ in withdrawn - standing}
