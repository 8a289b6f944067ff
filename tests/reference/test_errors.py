"""An error can cross from one process to another, as from a worker of a pool."""

import errno
import fcntl
import importlib
import json
import os
import pickle
import pkgutil
import sys
from pathlib import Path

import pytest

import tailseal
import tailseal_conformance
from tailseal import TailsealError, Verdict, stream, verify
from tailseal._support.files import write_atomic

for package in (tailseal, tailseal_conformance):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if not module.name.endswith("__main__") and "._wrong" not in module.name:
            importlib.import_module(module.name)

ARGUMENTS = {
    "NotIntactError": [verify(b"")],
    "ReceiveError": [verify(b""), None, "unsealed\n  Ask the sender to seal it."],
    "UnfinishedError": ["length", "half a"],
    "JoinError": [Verdict.TRUNCATED, "part 2 is missing"],
    "StreamError": [stream.verify(b"")],
    "FrameError": ["conflict", "frame 4 is numbered above the last frame"],
    "DamagedError": [Path("a.link"), "it was cut"],
}


def with_subclasses(kind):
    return [kind, *(found for sub in kind.__subclasses__() for found in with_subclasses(sub))]


@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
@pytest.mark.parametrize("kind", with_subclasses(TailsealError), ids=lambda kind: kind.__name__)
def test_every_error_can_be_pickled(kind, protocol):
    error = kind(*ARGUMENTS.get(kind.__name__, ["words"]))
    copy = pickle.loads(pickle.dumps(error, protocol))
    assert (type(copy), str(copy), vars(copy)) == (kind, str(error), vars(error))


@pytest.mark.parametrize("kind", with_subclasses(TailsealError), ids=lambda kind: kind.__name__)
def test_every_error_turns_into_json(kind):
    error = kind(*ARGUMENTS.get(kind.__name__, ["words"]))
    fields = json.loads(json.dumps(error.to_dict()))
    assert (fields["error"], fields["message"]) == (kind.__name__, str(error))


def test_on_macos_a_file_is_synced_through_the_drives_cache(monkeypatch):
    """This is no Mac, so it shows only which call is made, and that a disk which lacks it is still synced."""
    calls = []

    def full_sync(_, command):
        calls.append(command)
        if len(calls) > 1:
            raise OSError(errno.ENOTSUP, "not supported")

    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", full_sync)
    monkeypatch.setattr(os, "fsync", lambda _: calls.append("fsync"))
    write_atomic("file", b"text")
    assert calls == [51, 51, "fsync"]
