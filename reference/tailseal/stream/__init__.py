"""Streams: data sent as it is made, in numbered frames, so that a lost one shows (spec/stream.md).

                                no I/O      files, sockets and iterators
    write a stream              Framer      Writer, seal, seal_text
    read it from a pipe         Reader      unseal, unseal_text, verify
    read it from messages       Receiver
    read plain envelopes        Decoder     envelopes

`tailseal.stream.aio` has the right-hand column for asyncio. Every byte that a reader hands on is
proved, but only an end without StreamError says that it was all.
"""

from tailseal.stream._decoder import Decoder
from tailseal.stream._forms import envelopes, seal, seal_text, unseal, unseal_text, verify
from tailseal.stream._reader import Arrival, Reader, Receiver
from tailseal.stream._results import FrameError, LimitError, StreamError, StreamReport
from tailseal.stream._writer import Framer, Writer

__all__ = [
    "Arrival",
    "Decoder",
    "FrameError",
    "Framer",
    "LimitError",
    "Reader",
    "Receiver",
    "StreamError",
    "StreamReport",
    "Writer",
    "envelopes",
    "seal",
    "seal_text",
    "unseal",
    "unseal_text",
    "verify",
]
