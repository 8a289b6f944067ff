"""What a store has to do. It keeps bytes, and knows none of the mailbox's rules.

A store holds two kinds of thing:

    records     small values, each under a key: an agent's row, its lease, a receipt
    inboxes     each agent's messages, which go from unread to claimed to archived

Many processes use a store at once, and over a network a lock is slow and can outlive its holder. So
no rule says "lock, read, write". It hands `update` a function that reads, and returns what to write:

    def take_the_lease():
        if store.read(key) is None:
            return Edit(b"mine")
        return None

    store.update(key, take_the_lease)

The file store calls that function once, under a lock. A network store notes the record's revision,
calls it, writes only if the revision is still the same, and otherwise starts again. Either way, two
processes cannot both find the lease free.

Only the record that is written has to be guarded. A decision also reads others, and the rules
can bear it if those change just before the write:

    a lease is taken as the row is swept      the next heartbeat writes the row again
    a lease is taken as another registers     the row is refreshed once more than was allowed
    a lease ends as its holder sends          that one message, begun while it was held, arrives
    a row is swept as a message is delivered  the message waits in the inbox, and `status` shows it

A store raises OSError or TailsealError when it fails. It never answers "nothing" for "I do not know".
"""

from __future__ import annotations

import enum
import time
from abc import ABC, abstractmethod
from contextlib import nullcontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Sequence
    from contextlib import AbstractContextManager

    from tailseal.mailbox._names import Name
    from tailseal.mailbox._results import Finding

LARGEST_MESSAGE = 4 << 20


class Kind(enum.Enum):
    """The kinds of record. spec/mailbox.md defines these terms."""

    SETUP = enum.auto()  # The pool's own, so its key has no agent. Of two writes, either can win.
    ROW = enum.auto()
    SWEPT = enum.auto()  # When an agent was last seen, kept once its row has gone.
    LEASE = enum.auto()
    FLOOR = enum.auto()
    LEDGER = enum.auto()
    LATCH = enum.auto()
    TURN = enum.auto()
    ATTENDANTS = enum.auto()
    SESSION = enum.auto()
    # An agent has many of these two, so their keys have names. Only the reader whose turn it is
    # changes them.
    RECEIPT = enum.auto()
    PROGRESS = enum.auto()  # How far a message has been read in pages.


class Key:
    """Names one record.

    Its agent and its name hold only letters, digits and `._-`. A name has up to 255 bytes.

    Records are a few hundred bytes, except that a ledger can have 4 MiB, and a receipt has about
    130 bytes for each message that it lists.
    """

    def __init__(self, kind: Kind, agent: str = "", name: str = "") -> None:
        self.kind = kind
        self.agent = agent
        self.name = name


class Edit:
    """A record's new value, or None to remove it.

    With `quarantine_old_at`, a time, the old value is first put in quarantine. That can be a step
    of its own.
    """

    def __init__(self, value: bytes | None, *, quarantine_old_at: int | None = None) -> None:
        self.value = value
        self.quarantine_old_at = quarantine_old_at


class Revision:
    """One version of a record or a message. `tag` differs after every write, even of the same value."""

    def __init__(self, tag: object, written_at: int, size: int) -> None:
        self.tag = tag
        self.written_at = written_at
        self.size = size


class Stray:
    """Something in an inbox that cannot be a message, and why not."""

    def __init__(self, file: str, cause: str, *, claimed: bool) -> None:
        self.file = file
        self.cause = cause
        self.claimed = claimed


class Listing:
    """An inbox's messages, sorted by `Name.order`, and how many more came while it was listed."""

    def __init__(
        self,
        unread: Collection[Name],
        claimed: Collection[Name],
        strays: Sequence[Stray] = (),
        just_arriving: int = 0,
    ) -> None:
        self.unread = unread
        self.claimed = claimed
        self.strays = strays
        self.just_arriving = just_arriving


class Overtaken(Exception):
    """A slow reader has lost its turn, and another has taken the mail that it meant to claim."""


class Inbox(ABC):
    """One agent's messages. Whatever a method changes is durable when it returns."""

    @abstractmethod
    def create(self, now: int) -> None:
        """Make it ready for mail, if it is not."""

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def deliver(self, name: Name, message: bytes, now: int, require: Callable[[], None]) -> bool:
        """Add a message, whole or not at all. Return False if its name is taken.

        Call `require` as late as possible before that. It raises if the delivery must not happen.
        """

    @abstractmethod
    def listing(self) -> Listing:
        """Look, and change nothing. An inbox that does not exist is an error."""

    @abstractmethod
    def revision(self, name: Name, *, claimed: bool) -> Revision | None:
        """Return None if the message is not there. Its `written_at` is when it was delivered."""

    def is_by_clock(self, revision: Revision, now: int) -> bool:
        """Whether `written_at` is by the clock that gave `now`, which a caller can have replaced."""
        return True

    def watch(
        self, seconds_between_looks: float
    ) -> AbstractContextManager[Callable[[float], bool]]:
        """Give a function that waits up to so many seconds, and says whether to look again.

        A store that cannot be woken by a change says so at this interval.
        """

        def after_a_pause(seconds: float) -> bool:
            time.sleep(min(seconds, seconds_between_looks))
            return True

        return nullcontext(after_a_pause)

    @abstractmethod
    def reader_turn(self) -> AbstractContextManager[None]:
        """Keep other readers of this inbox out, but no sender. The methods below need it.

        It has to end if its holder dies, so a network store gives it an expiry. Should a slow
        reader overrun that, mail or a page is shown twice, which is allowed. None is lost, since
        only a receipt for those very bytes commits any.
        """

    @abstractmethod
    def queue(self, now: int) -> Listing:
        """List the messages for a reader, who may take only the first few of very many.

        No name is both unread and claimed, and none is listed without all that its sender
        delivered before it. Mail with a stamp in the future takes its place by when it arrived.
        """

    @abstractmethod
    def read(self, name: Name, *, claimed: bool) -> bytes | None:
        """Return None if it has moved on. Raise ValueError, with the cause, if it cannot be mail."""

    @abstractmethod
    def read_range(self, name: Name, start: int, stop: int) -> bytes:
        """Return some of a claimed message, or less if it does not have that much."""

    @abstractmethod
    def claim(self, names: Sequence[Name]) -> None:
        """Claim all of these, or raise OSError or Overtaken."""

    @abstractmethod
    def unclaim(self, names: Sequence[Name]) -> None:
        """Make unread again those that are still claimed."""

    @abstractmethod
    def archive(self, names: Sequence[Name], now: int) -> list[Name]:
        """Archive those that are still claimed, and return them."""

    @abstractmethod
    def quarantine(self, stray: Stray, now: int) -> str | None:
        """Move it out of the inbox, and say where it is now. Return None if it had gone."""


class Store(ABC):
    """Where a pool keeps its records and inboxes. Times are microseconds since 1970."""

    address: str  # What a user gives as --pool, without any credential.
    folder: str | None = None  # The pool's own, if it is on this machine.
    # A supervisor can be cut off from a server and not know it. So there, another has to wait this
    # long after the last renewal before it takes the lease, and the first stops before that.
    lease_is_held_for: int | None = None

    @abstractmethod
    def now(self) -> int:
        """Return the time by which all users of the pool judge ages and leases."""

    # Records.

    @abstractmethod
    def read(self, key: Key) -> bytes | None:
        """Return None if it is absent. Raise ValueError, with the cause, if it cannot be a record."""

    @abstractmethod
    def update(self, key: Key, decide: Callable[[], Edit | None]) -> bool:
        """Make the edit that `decide` returns, with no other write to `key` in between.

        Return whether there was an edit. `decide` may be called again, so it only reads. If it
        raises, nothing is written.
        """

    @abstractmethod
    def revision(self, key: Key) -> Revision | None: ...

    @abstractmethod
    def agents_with(self, kind: Kind) -> list[str]:
        """Return, sorted, the agents that have a record of this kind."""

    @abstractmethod
    def names(self, kind: Kind, agent: str) -> list[str]:
        """Return the names of an agent's records of this kind."""

    @abstractmethod
    def describe(self, key: Key) -> str:
        """Say where a record is, so that a user can mend it."""

    # Messages.

    @abstractmethod
    def inbox(self, agent: str) -> Inbox: ...

    @abstractmethod
    def agents_with_inbox(self) -> list[str]: ...

    @abstractmethod
    def count_quarantined(self) -> int: ...

    @abstractmethod
    def prune_archive(self, archived_by: int) -> int:
        """Delete the messages that were archived no later than that time. Return how many."""

    @abstractmethod
    def spool_folder(self, sender: str) -> str:
        """Return the folder for the text of the sender's undelivered mail, creating it if need be.

        It is on this machine, since a send can fail for lack of the network.
        """

    # What only some stores need.

    def local_paths(self, agent: str) -> list[str]:
        """Return the file of an agent's row and then the folders of its mail, if they are on this machine."""
        return []

    def remember_server(self) -> None:  # noqa: B027
        """If the user named the pool's server, let this project's hooks log in to it from now on."""

    def require_pool(self) -> None:  # noqa: B027
        """Raise unless the pool is there, if opening the store has not shown that."""

    def reading_ahead(self, *kinds: Kind) -> AbstractContextManager[None]:
        """Fetch records in advance, where that saves round trips.

        All records of these kinds are about to be read, so they can be fetched at once.

        Within the block they may be as they were at its start, except to an `update`.
        """
        return nullcontext()

    def count_roughly(self, kind: Kind, agent: str) -> int:
        """Return about as many as `names` would list, where that is much quicker."""
        return len(self.names(kind, agent))

    def advice_for_hooks(self) -> str | None:
        """Say what the user has to do so that a hook, which is given only `address`, gets in."""
        return None

    def examine(
        self, agents: Sequence[str], shown_to: Callable[[str], set[str]], now: int
    ) -> Iterable[Finding]:
        """Return faults that only this kind of store can have, in the pool and for `agents`.

        `shown_to` names the messages that `check` is known to have shown to an agent.
        """
        return ()

    def blank_setup(self) -> dict[str, object]:
        """Return the fields that other tools expect in a new SETUP record."""
        return {}

    def tidy(self, now: int) -> None:  # noqa: B027
        """Remove what crashed processes have left half-written."""

    def environment(self) -> dict[str, str]:
        """Return the variables that a child process needs beside the pool's address."""
        return {}
