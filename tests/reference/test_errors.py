"""An error can cross from one process to another, as from a worker of a pool."""

import importlib
import json
import pickle
import pkgutil
from pathlib import Path

import pytest

import tailseal
import tailseal_conformance
from tailseal import TailsealError, Verdict, stream, verify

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
