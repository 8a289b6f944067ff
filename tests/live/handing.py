"""What the handoff tests share: a source to hand over from, and questions about the result."""

import random
import re
from pathlib import Path

from tailseal.envelope import verify
from tailseal_conformance._recipes.transcripts import claude, jsonl

_PART = re.compile(r"(?s)TAILSEAL/1 BEGIN.*?TAILSEAL/1 END[^\n]*?=[0-9a-f]{64}")


def long_text(size):
    """Its lines all differ, since Gemini CLI stops a model that repeats itself."""
    chance = random.Random(size)
    return "\n".join(f"if a < b: caf\u00e9 {chance.randbytes(30).hex()}" for _ in range(size // 77))


def source_says(world, text):
    """Write a transcript for the agent `source`, which is no real one, and link it."""
    path = world.project / "source.jsonl"
    number = path.read_bytes().count(b"\n") + 1 if path.exists() else 1
    with path.open("ab") as file:
        file.write(jsonl(claude(number, "user", text)))
    world.tailseal("handoff link --vendor claude --as source source.jsonl")


def prepare(world, target, *options, source="source"):
    prepared = world.tailseal(f"handoff prepare --from {source} --to {target}", *options)
    return [Path(path).read_text().strip() for path in prepared["parts"]]


def prepare_for(world, target, text="The codeword is heron.", *options):
    source_says(world, text)
    world.tailseal(f"handoff link --vendor {target}")
    return prepare(world, target, *options)


def launch(world, target, source="source"):
    """Return whether it says that it delivered."""
    return world.tailseal(f"handoff launch --from {source} --to {target}", check=False)["delivered"]


def is_delivered(world):
    (pair,) = world.tailseal("handoff status")["handoffs"]
    return not (pair["unseen"] or pair["pending"])


def parts_in(text):
    return [part for part in _PART.findall(text) if verify(part.encode())]


def ack_command(request):
    pieces = re.findall(r"(?m)^token \w+: (\w+)$", "\n".join(dict.fromkeys(parts_in(request.text))))
    return f"tailseal handoff ack {' '.join(pieces)}"
