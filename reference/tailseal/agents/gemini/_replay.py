"""Matches the copies that a replay wrote to the entries that they stand for.

A replay keeps the end of the history, so matching goes backwards. It can make one entry of
neighbouring prompts, and can leave some out:

    originals   "Fix it"   "Fixed"   "Publish"   "No, wait"   "Waiting"
    copies                 "Fixed"   "Publish No, wait"       "Waiting"   "Test it"
    stand for              1         2 and 3                  4           nothing: it is new
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

Words = tuple[str, bytes]  # A role and a text. An entry that says nothing has an empty text.


def is_summary(words: Words) -> bool:
    """A user who only asks about the tag does not close it."""
    role, text = words
    return role == "user" and (b"</state_snapshot>" in text or b"<state_snapshot/>" in text)


def originals_of(copies: Sequence[Words], originals: Sequence[Words]) -> list[range]:
    """Return, for each copy, the places of the originals that it stands for."""
    places = defaultdict(list)
    for place, words in enumerate(originals):
        places[words].append(place)
    runs, stop = [], len(originals)
    for copy in reversed(copies):
        run = _run_that_ends_at(stop, copy, originals)
        # A prompt at the very end may be new, though the same was said long before.
        if not run and (copy[0] == "assistant" or stop < len(originals)):
            same = places[copy]
            while same and same[-1] >= stop:
                same.pop()
            if same:
                run = range(same[-1], same[-1] + 1)
        runs.append(run)
        stop = run.start
    return runs[::-1]


def _run_that_ends_at(stop: int, copy: Words, originals: Sequence[Words]) -> range:
    role, text = copy
    end = len(text)
    for place in reversed(range(stop)):
        original_role, original = originals[place]
        if original and not (original_role == role and text.endswith(original, 0, end)):
            break
        end -= len(original)
        while text[end - 1 : end].isspace():
            end -= 1
        if end == 0:
            return range(place, stop)
    return range(stop, stop)
