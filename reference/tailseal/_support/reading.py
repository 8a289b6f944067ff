"""Size-limited reads of untrusted files, and the limits themselves."""

import errno
import os
import stat

from tailseal.envelope import Source, TailsealError, read_chunks

# Above this, a message gets its verdict, but no cause or repair is looked for.
SEARCH_LIMIT = 64 << 20
# Of what an agent sends to a hook.


def read_limited(source: Source, limit: int, too_large: str) -> bytes:
    """Read all of `source`, or fail with the words `too_large` as soon as it passes `limit`."""
    chunks, size = [], 0
    for chunk in read_chunks(source):
        size += len(chunk)
        if size > limit:
            raise TailsealError(too_large)
        chunks.append(chunk)
    return b"".join(chunks)


def open_regular(
    path: str, flags: int = os.O_RDONLY, *, follow_link: bool = True
) -> tuple[int, int]:
    """Return a descriptor and the file's size. Raise ValueError for any other kind of file."""
    # Without O_NONBLOCK, opening a named pipe would wait for ever.
    flags |= getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
    try:
        descriptor = os.open(path, flags if follow_link else flags | os.O_NOFOLLOW)
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise ValueError("it is a symbolic link") from None
        if error.errno in (errno.ENXIO, errno.EISDIR):
            raise ValueError("it is not a regular file") from None
        raise
    facts = os.fstat(descriptor)
    if not stat.S_ISREG(facts.st_mode):
        os.close(descriptor)
        raise ValueError("it is not a regular file")
    return descriptor, facts.st_size


def read_regular(path: str, limit: int, *, follow_link: bool = True) -> bytes:
    """Read a regular file. Raise ValueError, at once, for a larger or another kind of one."""
    descriptor, size = open_regular(path, follow_link=follow_link)
    try:
        if size > limit:
            raise ValueError(f"it has {size:,} bytes, over the limit of {limit:,}")
        data = os.read(descriptor, size)
        while len(data) < size and (more := os.read(descriptor, size - len(data))):
            data += more
        return data
    finally:
        os.close(descriptor)
