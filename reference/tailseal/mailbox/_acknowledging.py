"""`ack`: commit exactly what one `check` showed, and nothing that its reader has not seen."""

from __future__ import annotations

from tailseal.mailbox import _receipts
from tailseal.mailbox._context import Context
from tailseal.mailbox._names import Name
from tailseal.mailbox._outline import is_untouched
from tailseal.mailbox._progress import Page, Progress
from tailseal.mailbox._stores.protocol import Inbox

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tailseal.mailbox._results import AckResult


def ack(context: Context, agent: str, receipt: str) -> AckResult:
    digits, inbox = _receipts.receipt_digits(receipt), context.store.inbox(agent)
    finished: list[Name] = []
    unfinished: list[Name] = []
    with inbox.reader_turn():
        shown = _receipts.look_up(context, agent, digits)
        for name, digest in shown.whole:
            is_finished = not _has_changed(inbox, name, digest)
            (finished if is_finished else unfinished).append(name)
        if shown.page:
            is_finished = _acknowledge_page(context, agent, inbox, shown.page)
            (finished if is_finished else unfinished).append(shown.page.name)
        archived = inbox.archive(finished, context.now())
        _receipts.forget_progress(context, agent, archived)
    archived_now = {name.file for name in archived}
    return {
        "committed": [name.reference(agent) for name in archived],
        "already_committed": [
            name.reference(agent) for name in finished if name.file not in archived_now
        ],
        "unfinished": [name.reference(agent) for name in unfinished],
    }


def _has_changed(inbox: Inbox, name: Name, digest: str) -> bool:
    """A message that has changed since it was shown holds something that nobody has seen."""
    try:
        message = inbox.read(name, claimed=True)
    except ValueError:
        return True
    return message is not None and _receipts.message_digest(message) != digest


def _acknowledge_page(context: Context, agent: str, inbox: Inbox, page: Page) -> bool:
    """Move past an acknowledged page. Return whether that leaves nothing of its message."""
    if inbox.revision(page.name, claimed=True) is None:
        return True  # It has been committed before.
    progress = _receipts.load_progress(context, agent, page.name)
    if progress.digest != page.digest:
        progress = Progress(page.digest)  # Its record was lost, so only a first page can follow.
    is_vouched_for = not page.is_last and is_untouched(inbox, page.name, progress.outline)
    if not is_vouched_for and _has_changed(inbox, page.name, page.digest):
        if progress.outline:  # It describes bytes that are no longer there.
            _receipts.forget_progress(context, agent, [page.name])
        return False
    if not progress.is_next(page):
        return False  # This receipt has been used before.
    if not page.is_last:
        after = progress.after_acknowledging(page, context.now())
        _receipts.save_progress(context, agent, page.name, after)
    return page.is_last
