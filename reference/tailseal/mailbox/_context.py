"""What every rule works with: a store, a clock and the caller's lease token."""

from __future__ import annotations

import json

from tailseal._support.errors import Notices
from tailseal._support.text import to_json
from tailseal.envelope import TailsealError
from tailseal.mailbox._errors import damaged
from tailseal.mailbox._stores.protocol import Edit, Key, Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any


class Context:
    """It lasts for one operation. No rule reads the environment or the system's clock itself."""

    def __init__(
        self, store: Store, now: Callable[[], int], token: str | None, notices: Notices
    ) -> None:
        self.store = store
        self.now = now
        self.token = token  # None unless the caller runs under `serve`.
        self.notices = notices

    def read_json(self, key: Key) -> dict[str, Any] | None:
        """Return None if the record is absent or empty."""
        try:
            data = self.store.read(key)
            value = json.loads(data) if data and data.strip() else None
        except (ValueError, RecursionError) as error:
            raise self.damaged(key, error) from None
        if value is not None and not isinstance(value, dict):
            raise self.damaged(key, "it is not a JSON object")
        return value

    def write_json(self, key: Key, value: Mapping[str, object]) -> None:
        """Write a record whatever it held before."""
        self.store.update(key, lambda: Edit(as_json(value)))

    def remove(self, key: Key) -> None:
        self.store.update(key, lambda: Edit(None))

    def damaged(self, key: Key, cause: object) -> TailsealError:
        return damaged(self.store.describe(key), cause)


def as_json(value: Mapping[str, object]) -> bytes:
    return to_json(value, indent=2).encode() + b"\n"
