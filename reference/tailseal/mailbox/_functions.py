"""The common operations as plain functions. Each takes its lease token from the environment."""

from __future__ import annotations

import os

from tailseal.envelope import as_view
from tailseal.mailbox._pool import Pool
from tailseal.mailbox._service import DEFAULT_BUDGET, Mailbox
from tailseal.sessions.register import TOKEN_VARIABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tailseal.envelope import Bytes
    from tailseal.mailbox import _results as results


def _mailbox(pool: Pool, agent: str) -> Mailbox:
    return Mailbox(pool, agent, token=os.environ.get(TOKEN_VARIABLE) or None)


def register(pool: Pool, agent: str, *, vendor: str | None = None) -> results.RegisterResult:
    """Say that `agent` is reachable now, and sweep a few rows that are stale."""
    return _mailbox(pool, agent).register(vendor=vendor)


def send(
    pool: Pool,
    sender: str,
    to: str,
    body: Bytes,
    *,
    ask: bool = False,
    reply_to: str | None = None,
    reply_by: float | None = None,
) -> results.SendResult:
    """Deliver `body`. A failure, other than of size or usage, keeps it and says where."""
    mailbox = _mailbox(pool, sender)
    return mailbox.send(to, as_view(body), ask=ask, reply_to=reply_to, reply_by=reply_by)


def check(
    pool: Pool,
    agent: str,
    *,
    max_bytes: int = DEFAULT_BUDGET,
    wait: float = 0,
    require_sealed: bool = False,
) -> results.CheckResult:
    """Claim the mail that fits `max_bytes` of JSON, `notices` aside. `ack` commits it."""
    mailbox = _mailbox(pool, agent)
    return mailbox.check(max_bytes=max_bytes, wait=wait, require_sealed=require_sealed)


def ack(pool: Pool, agent: str, receipt: str) -> results.AckResult:
    """Commit what the `check` that gave `receipt` showed, or raise ReceiptError."""
    return _mailbox(pool, agent).ack(receipt)


def status(pool: Pool) -> results.StatusResult:
    """Describe every agent that has a row or an inbox. What could not be read is in `errors`."""
    return Mailbox(pool).status()


def sweep(pool: Pool) -> results.SweepResult:
    """Remove every stale row, and what crashed senders left half-written. Mail stays."""
    return Mailbox(pool).sweep()
