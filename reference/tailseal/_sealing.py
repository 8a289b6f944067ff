"""Sealing as users call it: with a warning when the body holds the fragment of an envelope.

A fresh seal around a cut message makes it look whole (ENV-NO-RESEAL). It can be meant, as in a
report of the damage, so it is no error.
"""

from __future__ import annotations

from tailseal import envelope
from tailseal.envelope import NAME, Bytes, Sink, Source, as_view, read_chunks


def seal(body: Bytes) -> bytes:
    """Return the envelope of `body`."""
    sealed = envelope.seal(body)
    # An envelope names its format twice. Few bodies name it too, so most calls end here.
    if sealed.count(NAME) > 2:
        from tailseal._support.fragments import FragmentWatch

        watch = FragmentWatch()
        watch.feed(as_view(body))
        watch.finish()
    return sealed


def seal_stream(source: Source, sink: Sink) -> None:
    """Write the envelope of all of `source` to `sink`. A large body waits in a temporary file."""
    from tailseal._support.fragments import watched
    from tailseal._support.producers import to_the_end

    envelope.seal_chunks(watched(to_the_end(source, read_chunks(source))), sink)
