"""Reading input whose size nobody has vouched for."""

from tailseal.envelope import Source, TailsealError, read_chunks


def read_limited(source: Source, limit: int, too_large: str) -> bytes:
    """Read all of `source`, or fail with the words `too_large` as soon as it passes `limit`."""
    chunks, size = [], 0
    for chunk in read_chunks(source):
        size += len(chunk)
        if size > limit:
            raise TailsealError(too_large)
        chunks.append(chunk)
    return b"".join(chunks)
