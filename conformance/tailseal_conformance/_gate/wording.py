"""What a reviewer needs to see of two wordings of a passage."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from enum import IntEnum

from tailseal_conformance._spec import KEY_WORD

_SHOWN_WHOLE = 80  # In words.
_CONTEXT = 12
# The word after a key word is taken too, since "MUST reject" reverses "MUST accept".
_DEMAND = re.compile(rf"{KEY_WORD}(?: NOT\b| not\b)?(?: be\b)?(?: [^\s.,:;]+)?")
# "May" mostly says what is possible, so it counts only after a word such as "reader".
_DEMAND_IN_LOWER_CASE = re.compile(
    r"\b(?:[Mm]ust|[Ss]hall|[Ss]hould|required|ha(?:s|ve) to|\w+ers? may)\b(?: not\b)?(?: \w+)?"
)
_GRAMMAR = re.compile(r"(?ms)^ *(?:`{3,}|~{3,}) *abnf\b.*?^ *(?:`{3,}|~{3,})")
_NUMBER = re.compile(
    r"(?i)\d+(?:[,.^]\d+)*(?: [KMG]i?B\b)?|\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten"
    r"|sixteen|hundred|thousand|once|twice|first|second|last|at most|at least|exactly|more|fewer|less)\b"
)
_NEGATION = re.compile(
    r"(?i)\b(?:not?|never|none|nothing|nobody|neither|nor|cannot|without|unless|unlike|except|only"
    r"|otherwise|instead)\b|n't\b"
)
_LIST_NUMBER = re.compile(r"(?m)^\s*\d+\. ")


class Urgency(IntEnum):
    """Why a reviewer has to look at a change. The lowest comes first."""

    GRAMMAR = 1
    NUMBER = 2
    NEGATION = 3
    DEMAND = 4
    NO_VECTOR = 5
    NONE = 6


def excerpts(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Yield the old and the new words: all of a short passage, and of a long one what differs."""
    was, now = _words(old), _words(new)
    if not was or not now or max(len(was), len(now)) <= _SHOWN_WHOLE:
        yield " ".join(was), " ".join(now)
        return
    for group in SequenceMatcher(None, was, now).get_grouped_opcodes(_CONTEXT):
        (_, was_start, _, now_start, _), (_, _, was_stop, _, now_stop) = group[0], group[-1]
        yield _excerpt(was, was_start, was_stop), _excerpt(now, now_start, now_stop)


def small_edits(old: str, new: str) -> str:
    """Name the words that changed, if they are so few that they are hard to find."""
    was, now = _words(old), _words(new)
    edits = [
        (" ".join(was[was_start:was_stop]), " ".join(now[now_start:now_stop]))
        for tag, was_start, was_stop, now_start, now_stop in SequenceMatcher(
            None, was, now
        ).get_opcodes()
        if tag != "equal"
    ]
    if not (was and now) or sum(len(f"{one} {other}".split()) for one, other in edits) > _CONTEXT:
        return ""
    return "; ".join(_described(*edit) for edit in edits)


def _described(old: str, new: str) -> str:
    if old and new:
        return f'"{old}" became "{new}"'
    return f'"{new}" was added' if new else f'"{old}" was removed'


def has_same_words(old: str, new: str) -> bool:
    return old.split() == new.split()


def call_outs(old: str, new: str, *, is_grammar: bool) -> Iterator[tuple[Urgency, str]]:
    """Yield a sentence for each change that may alter what the spec demands."""
    if is_grammar or _GRAMMAR.findall(old) != _GRAMMAR.findall(new):
        yield Urgency.GRAMMAR, "a grammar changed"
    if old and new:
        was, now = (_LIST_NUMBER.sub("", _GRAMMAR.sub("", text)) for text in (old, new))
        for urgency, pattern in (Urgency.NUMBER, _NUMBER), (Urgency.NEGATION, _NEGATION):
            if any(edit := _lost_and_gained(pattern, was, now)):
                yield urgency, f"a {urgency.name.lower()} changed: {_became(*edit)}"
    yield from ((Urgency.DEMAND, text) for text in _changed_demands(old, new))


def _became(lost: str, gained: str) -> str:
    if lost and gained:
        return f"{lost} became {gained}"
    return f"{gained} was added" if gained else f"{lost} was removed"


def _changed_demands(old: str, new: str) -> Iterator[str]:
    lost, gained = _lost_and_gained(_DEMAND, old, new)
    if lost and gained:
        yield f"a key word, or what it demands, changed: {lost} became {gained}"
    elif lost:
        yield f"a key word is gone: {lost}"
    elif gained and old:
        yield f"a key word was added: {gained}"
    if informal := _lost_and_gained(_DEMAND_IN_LOWER_CASE, old, new)[1]:
        yield f"{informal} reads as a rule, but has no key word in capitals, and so no vector"


def _lost_and_gained(pattern: re.Pattern[str], old: str, new: str) -> tuple[str, str]:
    was, now = (Counter(pattern.findall(" ".join(text.split()))) for text in (old, new))
    return _quoted(was - now), _quoted(now - was)


def _quoted(phrases: Counter[str]) -> str:
    return ", ".join(f'"{phrase}"' for phrase in phrases)


def _words(text: str) -> list[str]:
    return re.findall("[^ \n]+", text)


def _excerpt(words: list[str], start: int, stop: int) -> str:
    before, after = ["..."] if start else [], ["..."] if stop < len(words) else []
    return " ".join([*before, *words[start:stop], *after])
