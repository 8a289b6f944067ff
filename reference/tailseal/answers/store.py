"""Where a repository's recent answers are, and the quick look for one of them in a text.

    .tailseal/answers/TIME-RANDOM.sealed    the envelope of the answer, with its credentials masked
    .tailseal/answers/TIME-RANDOM.json      whose it is, and a few words from each of its ends
    .tailseal/answers/TIME-RANDOM.due       while a parent has yet to hear that its subagent was stopped
    .tailseal/answers/turn-GROUP-SESSION    while a turn goes on (`pipes.py`)

TIME is in microseconds since 1970. Each file is written once, so no lock is needed.
"""

from __future__ import annotations

import json
import os
import re

from tailseal._support import clock
from tailseal._support.repository import is_private, shared_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

SMALLEST_PIECE = 500  # In bytes.
KEPT_SECONDS = 24 * 3600
_NAME = r"([0-9]{16})-[0-9a-f]{8}\.json"
_ESCAPED_CHARACTER = r"\\+u([0-9a-fA-F]{4})"
_LAYOUT = r"\x1b\[[0-9;]*[A-Za-z]|\\+[nrtbf]|&(?:amp;)?#?\w{2,6};|[^\w\\&\x1b]+|[\\&\x1b_\U00010000-\U0010ffff]"


def letters_of(text: str) -> str:
    """Return only the letters and digits, which indenting, wrapping, quoting and escaping leave alone."""
    if "\\u" in text:
        text = re.sub(_ESCAPED_CHARACTER, lambda found: chr(int(found[1], 16)), text)
    return re.sub(_LAYOUT, "", text)


def session_key(vendor: str, payload: Mapping[str, Any]) -> str:
    """Return what tells the session that sent a hook's payload from any other. A subagent is another."""
    return json.dumps([vendor, str(payload.get("session_id")), str(payload.get("agent_id") or "")])


def folder_for(start: object = None) -> str:
    """Return the answers' folder for a working directory. It need not exist."""
    return shared_folder("answers", start)


def recent(folder: str) -> list[dict[str, Any]]:
    """Return the record of each answer that has not expired, the newest first, with its `path` added."""
    names = sorted(os.listdir(folder), reverse=True) if is_private(folder) else []
    oldest, records = clock.now() - KEPT_SECONDS * clock.SECOND, []
    for name in names:
        if (found := re.fullmatch(_NAME, name)) and int(found[1]) >= oldest:
            stem = os.path.join(folder, name.removesuffix(".json"))
            try:
                with open(f"{stem}.json", "rb") as file:
                    record = json.load(file)
                is_sound = record["version"] == 1 and all(map(str.isalnum, record["anchors"]))
            except (OSError, ValueError, LookupError, TypeError):
                continue  # It has just been pruned, or was damaged.
            if is_sound:
                is_due = name.replace(".json", ".due") in names
                records.append(record | {"path": stem, "is_due": is_due})
    return records


def may_matter(vendor: str, payload: Mapping[str, Any], raw: bytes) -> bool:
    """Whether a hook's payload may hold a piece of another session's answer, or its session has news due."""
    session = session_key(vendor, payload)
    others = [
        one for one in recent(folder_for(payload.get("cwd"))) if one.get("session") != session
    ]
    if any(one["is_due"] and one.get("parent") == session for one in others):
        return True
    letters = letters_of(raw.decode("utf-8", "replace")) if others else ""
    return any(anchor in letters for one in others for anchor in one["anchors"])
