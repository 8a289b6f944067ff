"""Reads a transcript of Gemini CLI's.

The file is not the history itself, but a log of operations on it, which this reader plays back:

    {"id": "a", "type": "user", "content": ...}     add an *entry*, or revise the one with this id
    {"$rewindTo": "a"}                              drop that entry, and all after it
    {"$patch": {"updates": ..., "removeIds": ...}}  revise, remove and reorder entries
    {"$set": {"messages": [...]}}                   a *snapshot*: replace the whole history

To compact or tidy its history, the program *replays* it: it writes what it keeps again under new
ids, and then removes the old ids by a patch or a snapshot. Such copies are matched to the earlier
messages by their text. Then nothing is handed over twice, and a later rewind to one of the new ids
still withdraws the right message.
"""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterable

from tailseal.agents._json_lines import Record, RecordReader
from tailseal.agents.gemini._calls import take_calls
from tailseal.agents.gemini._entries import (
    ROLES,
    Entries,
    Words,
    is_rewritten_reply,
    is_summary,
    originals_of,
    words_in,
)
from tailseal.agents.transcript import TranscriptMessage, as_id, fingerprint

_AFTER_SUMMARY = "assistant", b"Got it. Thanks for the additional context!"

# What the program shows its user when an answer has been stopped.
_STOPPED = re.compile(r"Request cancelled\.|\W*Response truncated due to token limits")

Entry = int  # The hash of an entry's id: there can be millions, and an id takes far more memory.


class Reader(RecordReader):
    def __init__(self) -> None:
        super().__init__()
        self._entries = Entries(self.transcript)
        self._history = array("q")  # The entries in order. Some may since have been removed.
        self._said: dict[
            Entry, list[TranscriptMessage]
        ] = {}  # For those in the history that say something.
        self._silent_replies: set[Entry] = set()
        self._has_new_summary = False

    def take(self, record: Record) -> None:
        if "$rewindTo" in record:
            self._rewind_to(hash(str(record["$rewindTo"])))
        elif "$patch" in record:
            self._take_patch(record["$patch"])
        elif "id" in record and "content" in record:
            self.recognised |= record["type"] in (*ROLES, "info") and "parentId" not in record
            self._take_entry(self._id_of(record), record)
        elif (snapshot := record.get("$set", record).get("messages")) is not None:
            self._take_snapshot(snapshot)
        self.recognised |= bool(record.keys() & {"projectHash", "$set"})

    def _id_of(self, record: Record) -> str:
        """Return an entry's id. One that has none gets a new key, so that it revises no other."""
        entry_id = as_id(record["id"])
        return entry_id or self.transcript.key_by_text(record["type"], record.get("content"))

    def _take_entry(self, entry_id: str, record: Record) -> None:
        """Add an entry to the history, or revise it. Compaction's summary is dropped."""
        if is_rewritten_reply(record) and words_in(record) == _AFTER_SUMMARY:
            # Compaction writes its summary as the user's words, and then this canned reply.
            if self._history:
                self._take_summary(self._entries.words_of(self._said.get(self._history[-1], ())))
                self._entries.unsay(self._said.pop(self._history[-1], ()))
            self._has_new_summary = True
            self._add_to_history(hash(entry_id), [])
            return
        is_silent_reply = record["type"] == "gemini" and record["content"] == ""
        messages = self._messages_of(entry_id, record)
        self._add_to_history(hash(entry_id), messages, is_silent_reply=is_silent_reply)
        self._take_work(record)

    def _take_work(self, record: Record) -> None:
        """Read an entry's calls, its summary, or that an answer was stopped."""
        last = self._said[next(reversed(self._said))][0] if self._said else None
        if "toolCalls" in record:
            take_calls(self.transcript.audit, record, last)
        elif record["type"] == "info" and _STOPPED.match(str(record["content"])):
            said = (one for entry in reversed(self._said) for one in self._said[entry] if one.text)
            if (answer := next(said, None)) and answer.role == "assistant":
                answer.unfinished = True

    def _take_summary(self, words: Words) -> None:
        if is_summary(words):
            text = words[1].decode("utf-8", "replace")
            self.transcript.audit.summary(fingerprint(text), text, None)

    def _messages_of(self, entry_id: str, record: Record) -> list[TranscriptMessage]:
        """Add or revise an entry's messages, and return them."""
        earlier = self._said.get(hash(entry_id), [])
        speech = self._entries.speech_among(earlier)
        is_merged = len(speech) > 1  # Its text is no revision of any one of those messages.
        if record["type"] not in ROLES or is_merged:
            return earlier
        # If a replay gave this id to an earlier message, that message keeps its key.
        is_same_speaker = speech and speech[0].role == ROLES[record["type"]]
        key = speech[0].key if is_same_speaker else entry_id
        if key != entry_id and words_in(record) == self._entries.words_of(speech):
            return earlier
        messages = list(dict.fromkeys([*self._entries.take(key, record), *earlier]))
        for message in messages:
            message.withdrawn = False
        return messages

    def _add_to_history(
        self, entry: Entry, messages: list[TranscriptMessage], *, is_silent_reply: bool = False
    ) -> None:
        """Append an entry unless it is there, and record its messages."""
        if entry not in self._said and entry not in self._silent_replies:
            self._history.append(entry)
            if is_silent_reply:
                self._silent_replies.add(entry)
                if not messages and (stand_in := self.transcript.note_reply()):
                    messages = [stand_in]
        if messages:
            self._said[entry] = messages

    def _rewind_to(self, target: Entry) -> None:
        """Withdraw an entry and all after it. As in Gemini CLI, an unknown id drops the whole history."""
        while self._history:
            entry = self._history.pop()
            self._silent_replies.discard(entry)
            for message in self._said.pop(entry, ()):
                message.withdrawn = True
            if entry == target:
                break

    def _revise(self, entry_id: str, record: Record) -> list[TranscriptMessage]:
        """Take the program's own change to an entry, and return its messages.

        What the program adds or changes is handed over, but does not show what the model got.
        """
        known = self.transcript.messages
        before = {known[key]: known[key].recorded for key in _keys_of(entry_id) if key in known}
        before |= {message: message.recorded for message in self._said.get(hash(entry_id), ())}
        messages = self._messages_of(entry_id, record)
        for message in messages:
            message.doubtful |= before.get(message) != message.recorded
        return messages

    def _take_patch(self, patch: Record) -> None:
        """Apply a `$patch`: revise, remove and reorder entries."""
        for update in [patch, *(patch.get("updates") or ())]:
            if "id" in update and update.get("content") is not None:
                self._take_update(as_id(update["id"]), update)
        if removed := {hash(as_id(entry_id)) for entry_id in patch.get("removeIds") or ()}:
            if not self._merge_replay(removed):
                self._withdraw_end(removed)
            self._forget(removed)
        # Each goes to the end. A rewind stops at the last place that an entry has.
        for entry in (hash(as_id(entry_id)) for entry_id in patch.get("orderIds") or ()):
            self._history.append(entry)
            if entry in self._said:
                self._said[entry] = self._said.pop(entry)

    def _take_update(self, entry_id: str, update: Record) -> None:
        """Revise one entry that a patch names."""
        entry = hash(entry_id)
        role, _ = self._entries.words_of(self._said.get(entry, ()))
        is_reply = role == "assistant" or entry in self._silent_replies
        record = {**update, "type": "gemini" if is_reply else "user"}
        if (role or is_reply) and (messages := self._revise(entry_id, record)):
            self._said[entry] = messages

    def _withdraw_end(self, removed: set[Entry]) -> None:
        """Withdraw the removed entries at the history's end, as after a refused turn.

        Dropping old ones withdraws nothing.
        """
        while self._said and next(reversed(self._said)) in removed:
            for message in self._said.popitem()[1]:
                message.withdrawn = True

    def _forget(self, removed: Iterable[Entry]) -> None:
        """Drop removed entries. Their messages no longer show what the model has."""
        for entry in removed:
            for message in self._said.pop(entry, ()):
                message.doubtful = True

    def _merge_replay(self, removed: set[Entry]) -> bool:
        """If the entries that outlast `removed` are a replay, give them the original messages.

        Return whether they are.
        """
        has_summary, self._has_new_summary = self._has_new_summary, False
        if not (has_summary or (self._said and next(iter(self._said)) in removed)):
            return False
        old = [entry for entry in self._said if entry in removed]
        fresh = list(self._said)[len(old) :]
        if removed.intersection(fresh):
            return has_summary
        fresh = [entry for entry in fresh if self._words_of(entry)[1]]
        if fresh and is_summary(self._words_of(fresh[0])):
            self._take_summary(self._words_of(fresh[0]))
            has_canned_reply = len(fresh) > 1 and self._words_of(fresh[1])[0] == "assistant"
            for _ in range(2 if has_canned_reply else 1):
                self._entries.unsay(self._said.pop(fresh.pop(0)))
            has_summary = True
        # Otherwise only the oldest turns were dropped, and what is alike was said twice.
        if not (has_summary or any(self._is_copied_reply(entry) for entry in fresh)):
            return False
        runs = originals_of([*map(self._words_of, fresh)], [*map(self._words_of, old)])
        for entry, run in zip(fresh, runs, strict=True):
            if run:
                self._entries.unsay(self._said[entry])
                self._said[entry] = [said for place in run for said in self._said.pop(old[place])]
        return True

    def _words_of(self, entry: Entry) -> Words:
        return self._entries.words_of(self._said[entry])

    def _is_copied_reply(self, entry: Entry) -> bool:
        first = self._said[entry][0]
        return first.role == "assistant" and first.doubtful

    def _take_snapshot(self, records: Iterable[Record]) -> None:
        """Replace the whole history, and match old words under new ids to their messages."""
        ids = [self._id_of(record) for record in records]
        self._merge_replay(self._said.keys() - map(hash, ids))
        unmatched: dict[Words, list[list[TranscriptMessage]]] = {}
        for entry, messages in self._said.items():
            unmatched.setdefault(self._words_of(entry), []).append(messages)
        words = [words_in(record) for record in records]
        was_said = [self._entries.was_said(said) for said in words]
        by_position: dict[int, list[TranscriptMessage]] = {}
        for position, record in enumerate(records):
            entry_id = ids[position]
            is_known = entry_id in self.transcript.messages or hash(entry_id) in self._said
            if is_known or not (was_said[position] or _is_compaction(words, position)):
                by_position[position] = self._revise(entry_id, record)
                take_calls(self.transcript.audit, record, next(iter(by_position[position]), None))
            else:
                self._take_summary(words[position])
        # The others are old words under new ids. Compaction keeps the latest turns, so where the
        # same words were said twice, matching goes from the end.
        for position in reversed(range(len(ids))):
            if position not in by_position and (candidates := unmatched.get(words[position])):
                by_position[position] = candidates.pop()
        kept = {message for messages in by_position.values() for message in messages}
        for messages in self._said.values():
            for message in messages:
                message.doubtful |= message not in kept
        self._history = array("q", map(hash, ids))
        self._said = {hash(ids[at]): said for at, said in sorted(by_position.items()) if said}


def _keys_of(entry_id: str) -> tuple[str, str]:
    """Return the keys of an entry's speech and of its context."""
    return entry_id, f"{entry_id}/context"


def _is_compaction(words: list[Words], position: int) -> bool:
    """Whether this is the summary that compaction makes up, or the canned reply to it."""
    is_reply = words[position][0] == "assistant" and position > 0
    return is_summary(words[position - 1] if is_reply else words[position])
