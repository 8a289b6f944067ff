"""Which pool a command means, when it is not told: as in agentchute, the first of these.

1. the variable AGENTCHUTE_CONTROL_REPO, which `serve` sets
2. a *pointer* file, here or above, by which a project names a pool that is somewhere else
3. a pool's own folder, here or above
"""

from __future__ import annotations

import os
import re

from tailseal._support.reading import read_regular
from tailseal._support.text import decode_saved, escape
from tailseal.envelope import TailsealError
from tailseal.mailbox._stores.files.root import MARKER

ADDRESS_VARIABLE = "AGENTCHUTE_CONTROL_REPO"
NO_SSH = "agentchute's ssh:// is not supported; across machines, use nats://HOST:PORT/NAME"
_LIKE_A_URL = (
    r"^\s*[A-Za-z][\w+.-]+:/",  # It starts with a scheme,
    r"(?i)\b(?:nats|tls):/",  # or has one of ours, as in quotes,
    r"@[\w.\[\]:-]+:[0-9]+(?![\w.:-])",  # or has LOGIN@HOST:PORT,
    r"^(?:\w*//)?[^/]*:.*@[^/]+/",  # or is USER:PASSWORD@HOST/NAME,
    r"^[^/]+:[0-9]{4,5}/[^/]+$",  # or HOST:PORT/NAME.
)
_POINTER = ".agentchute-control-repo"
_LARGEST_POINTER = 1 << 16


def is_url(address: str) -> bool:
    """Even one that is mistyped counts, since as a path it would be printed, password and all."""
    looks_like_one = ":" in address and any(re.search(sign, address) for sign in _LIKE_A_URL)
    return looks_like_one and not os.path.isdir(address)


def whole_address(given: str | None) -> str:
    """Return a pool's address in a form that means the same from any folder.

    With none given, that is the server that the environment or a pointer names, or else this folder.
    """
    address = given or address_from(os.curdir) or ""
    return address if is_url(address) else os.path.abspath(given or os.curdir)


def find_address() -> str:
    if address := address_from(os.curdir):
        return address
    raise TailsealError(
        "there is no pool here or above; give --pool DIR, or run `tailseal mail init`"
    )


def address_from(folder: str) -> str | None:
    if address := os.environ.get(ADDRESS_VARIABLE):
        return address
    if project := _nearest_folder_with(_POINTER, folder):
        target = _read_pointer(os.path.join(project, _POINTER))
        return target if is_url(target) else os.path.join(project, target)
    return _nearest_folder_with(MARKER, folder)


def project_folder(pool_folder: str | None) -> str:
    """Return the folder of the project that uses the pool, which is where its agents start.

    That is the nearest of the pool's own folder and one with a pointer, if we are inside either.
    """
    here, candidates = os.getcwd(), [_nearest_folder_with(_POINTER)]
    if pool_folder:
        real = os.path.realpath(pool_folder)
        if os.path.commonpath([here, real]) == real:
            candidates.append(real)
    return max(filter(None, candidates), key=len, default=here)


def _nearest_folder_with(name: str, start: str = os.curdir) -> str | None:
    folder = os.path.abspath(start)
    while not os.path.exists(os.path.join(folder, name)):
        if os.path.dirname(folder) == folder:
            return None
        folder = os.path.dirname(folder)
    return folder


def _read_pointer(path: str) -> str:
    try:
        data = read_regular(path, _LARGEST_POINTER)
    except ValueError as cause:
        raise TailsealError(f"{escape(path)} is no pointer to a pool: {cause}") from None
    text = decode_saved(data, escape(path))
    lines = (line.strip() for line in text.splitlines())
    targets = [line for line in lines if line and not line.startswith("#")]
    if len(targets) != 1:
        raise TailsealError(f"{escape(path)} has to hold one line: the path or address of a pool")
    if targets[0].startswith("ssh://"):
        raise TailsealError(f"{escape(path)} has to name a local pool, or one on NATS: {NO_SSH}")
    return targets[0]
