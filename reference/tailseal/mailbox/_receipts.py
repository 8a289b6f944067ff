"""Receipts: `ack` commits exactly what one `check` showed."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from hashlib import sha256

from tailseal._support.clock import now
from tailseal._support.files import sync_folder
from tailseal._support.ids import valid_id
from tailseal.mailbox._errors import ReceiptError
from tailseal.mailbox._inbox import reader_lock
from tailseal.mailbox._names import Name, parse_name
from tailseal.mailbox._pages import forget_progress, load_progress, save_progress
from tailseal.mailbox._pool import (
    Pool,
    damaged,
    folder,
    list_folder,
    move_aside,
    read_file,
    read_json,
    state_file,
    write_json,
)
from tailseal.mailbox._rows import commit_log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_KEPT = 64
_LARGEST_RECEIPT = 1 << 30


def _folder(pool: Pool, agent: str) -> str:
    return folder(pool, "state", agent, "tailseal", "receipts")


def _path(pool: Pool, agent: str, digits: str, *, create: bool = False) -> str:
    # Listing the folder must not give away a half that the reader never saw.
    name = sha256(digits.encode()).hexdigest()[:32] + ".json"
    return state_file(pool, agent, "tailseal", "receipts", name, create=create)


def issue(pool: Pool, agent: str, files: dict[str, str], page: dict[str, Any] | None) -> str:
    """Record what is about to be shown: whole messages with their digests, and at most one page."""
    digits = os.urandom(8).hex()
    write_json(_path(pool, agent, digits, create=True), {"v": 1, "messages": files, "page": page})
    if len(kept := _all(pool, agent)) > 2 * _KEPT:
        for path in sorted(kept, key=os.path.getmtime)[:-_KEPT]:
            if path != _path(pool, agent, digits):
                os.unlink(path)
    return f"{digits[:8]}-{digits[8:]}"


def file_digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]


def _all(pool: Pool, agent: str) -> list[str]:
    home = _folder(pool, agent)
    return [os.path.join(home, name) for name in list_folder(home) if name.endswith(".json")]


def shown_files(pool: Pool, agent: str) -> set[str]:
    """Return the messages that a kept receipt lists."""
    receipts = filter(None, (_read(path) for path in _all(pool, agent)))
    return {name.file for names, page in receipts for name in [*names, *(page or ())[:1]]}


def _read(path: str) -> tuple[dict[Name, str], tuple[Name, dict[str, Any]] | None] | None:
    if (receipt := read_json(path, _LARGEST_RECEIPT)) is None:
        return None
    try:
        page = receipt["page"]
        if page and not all(isinstance(page[key], int) for key in ("start", "stop", "size")):
            raise ValueError("a page has no place")
        digests = {_name(file): digest for file, digest in receipt["messages"].items()}
        return digests, (_name(page["message"]), page) if page else None
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise damaged(path, error) from None


def _name(file: str) -> Name:
    if name := parse_name(file):
        return name
    raise ValueError("it lists a name that is not a message's")


def ack(pool: Pool, agent: str, receipt: str) -> dict[str, Any]:
    """Commit what the `check` that gave `receipt` showed, or raise ReceiptError."""
    digits = re.sub(r"[-\s]", "", receipt).lower()
    if not re.fullmatch("[0-9a-f]{16}", digits):
        raise ReceiptError(
            "that is not a whole receipt: it takes the halves on the first and the last line of "
            "`check`. If either is missing, the output was cut: check again with a smaller --max-bytes"
        )
    with reader_lock(pool, valid_id(agent)):
        shown = _read(_path(pool, agent, digits))
        if shown is None:
            raise ReceiptError(
                f"{agent} has no such receipt, so nothing was committed; run `check` again"
            )
        digests, page = shown
        claimed = folder(pool, "inbox", agent, ".claimed")
        done = {
            name: _is_as_shown(f"{claimed}/{name.file}", digest) for name, digest in digests.items()
        }
        if page:
            unchanged = _is_as_shown(f"{claimed}/{page[0].file}", page[1].get("digest"))
            done[page[0]] = unchanged and _turn_page(pool, agent, *page)
        names = [name for name, finished in done.items() if finished]
        committed = _archive(pool, agent, names)
    unfinished = [name.reference(agent) for name, finished in done.items() if not finished]
    references = {name.file: name.reference(agent) for name in names}
    already = [reference for file, reference in references.items() if file not in committed]
    return {
        "committed": [references[file] for file in committed],
        "already_committed": already,
        "unfinished": unfinished,
    }


def _is_as_shown(path: str, digest: object) -> bool:
    """A file that has changed since holds something that nobody has seen."""
    try:
        return file_digest(read_file(path)) == digest
    except FileNotFoundError:
        return True
    except ValueError:
        return False


def _turn_page(pool: Pool, agent: str, name: Name, page: dict[str, Any]) -> bool:
    """Move past an acknowledged page. Return whether that leaves nothing of its message."""
    if not os.path.lexists(os.path.join(folder(pool, "inbox", agent, ".claimed"), name.file)):
        return True
    progress = load_progress(pool, agent, name.file)
    if progress.digest != page.get("digest") or not page["start"] <= progress.offset < page["stop"]:
        return False
    if page["stop"] < page["size"]:
        if (page["start"], page.get("sizing")) != (progress.offset, progress.sizing):
            progress.sizing = ""  # This page was cut otherwise, so the count has to be made again.
        save_progress(
            pool,
            agent,
            name.file,
            progress.turned(page["stop"], now()),
        )
    return bool(page["stop"] == page["size"])


def _archive(pool: Pool, agent: str, names: list[Name]) -> dict[str, None]:
    if not names:
        return {}
    claimed, archive = (
        folder(pool, "inbox", agent, ".claimed"),
        folder(pool, "archive", create=True),
    )
    present = [name.file for name in names if os.path.lexists(f"{claimed}/{name.file}")]
    with open(
        commit_log(pool, agent),
        "a",
        opener=lambda path, flags: os.open(path, flags | os.O_NOFOLLOW),
    ) as log:
        log.writelines(f"{file}\n" for file in present)
    moment = now()
    for file in present:
        move_aside(f"{claimed}/{file}", archive, agent, moment)
    sync_folder(archive)
    with suppress(FileNotFoundError):
        sync_folder(claimed)
    for file in set(list_folder(folder(pool, "state", agent, "tailseal", "pages"))).intersection(
        present
    ):
        forget_progress(pool, agent, file)
    return dict.fromkeys(present)
