"""Turns one entry of Gemini CLI's history into messages."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from tailseal.agents._json_lines import Record
from tailseal.agents.gemini import _speech
from tailseal.agents.tools import without_cues
from tailseal.agents.transcript import Transcript, TranscriptMessage, cleaned

# Matches the copies that a replay wrote to the entries that they stand for.
#
# A replay keeps the end of the history, so matching goes backwards. It can make one entry of
# neighbouring prompts, and can leave some out:
#
#     originals   "Fix it"   "Fixed"   "Publish"   "No, wait"   "Waiting"
#     copies                 "Fixed"   "Publish No, wait"       "Waiting"   "Test it"
#     stand for              1         2 and 3                  4           nothing: it is new

Words = tuple[str, bytes]  # A role and a text. An entry that says nothing has an empty text.


def is_summary(words: Words) -> bool:
    """Whether this is the summary that compaction writes. A user who only asks about its tag does not close it."""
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
    """Return the places of the originals, ending at `stop`, whose texts together make up the copy."""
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


ROLES = {"user": "user", "gemini": "assistant"}


class Entries:
    """An entry's messages are its speech, which comes first, and any hook context or answers."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        # By key, how each entry's speech reads in a copy, which does not say what was typed.
        self._words: dict[str, Words] = {}
        self._times_said: Counter[Words] = Counter()
        self._last_prompt: TranscriptMessage | None = None

    def speech_among(self, messages: Iterable[TranscriptMessage]) -> list[TranscriptMessage]:
        """Return those of the messages that are an entry's speech, and not its context or answers."""
        return [message for message in messages if message.key in self._words]

    def words_of(self, messages: Sequence[TranscriptMessage]) -> Words:
        """Return the role and the text that a copy of these messages would have."""
        speech = self.speech_among(messages)
        if len(speech) == 1:
            return self._words[speech[0].key]
        worded = [self._words[message.key] for message in speech]
        return worded[0][0] if worded else "", b"".join(text for _, text in worded)

    def was_said(self, words: Words) -> bool:
        """Whether some message has this role and text."""
        return self._times_said[words] > 0

    def take(self, key: str, record: Record) -> list[TranscriptMessage]:
        """Add or revise the messages of a record that has a role."""
        if record["type"] == "user":
            said = self._take_prompt(key, record)
        else:
            said = self._take_reply(key, record)
        return [message for message in said if message]

    def unsay(self, messages: Iterable[TranscriptMessage]) -> None:
        """Remove messages from the transcript, since they turned out to be copies or made up."""
        for message in messages:
            message.doubtful = True
            self._transcript.messages.pop(message.key, None)
            if words := self._words.pop(message.key, None):
                self._times_said[words] -= 1

    def _take_prompt(self, key: str, record: Record) -> list[TranscriptMessage | None]:
        """Add or revise a prompt, and its hook context."""
        prompt = _speech.read_prompt(record["content"])
        speech, recorded = self._transcript.messages.get(key), cleaned(prompt.recorded)
        # A patch or a snapshot can repeat an entry without repeating what was typed.
        if recorded and not (speech and speech.recorded == recorded):
            speech = self._transcript.say(key, "user", recorded, record.get("timestamp"))
            assert speech
            words = recorded if prompt.typed is prompt.recorded else cleaned(prompt.typed)
            speech.was_typed_as(self._typed(record, prompt, words))
            self._note_words(speech, words)
            if speech.text:
                self._last_prompt = speech
        context = self._transcript.say(f"{key}/context", "context", prompt.context)
        for message in filter(None, (speech, context)):
            message.doubtful |= not prompt.survives_resume
        return [speech, context]

    def _typed(self, record: Record, prompt: _speech.Prompt, words: bytes) -> bytes:
        """Return what the user typed. `displayContent` has that, where the model was given something else."""
        shown = cleaned(_speech.read_prompt(record.get("displayContent")).typed)
        if not shown or shown == words:
            return words
        # When a hook or the program itself keeps a turn going, its words are recorded with the
        # `displayContent` of the prompt that began the turn.
        last = self._last_prompt
        is_repeat = last and last.text == shown and words != self.words_of([last])[1]
        was_expanded = prompt.has_files or shown.startswith(b"/")
        if (is_repeat and not was_expanded) or not without_cues(words):
            return b""
        return shown

    def _take_reply(self, key: str, record: Record) -> list[TranscriptMessage | None]:
        """Add or revise a reply, and the user's answers to its questions."""
        is_new, time = key not in self._transcript.messages, record.get("timestamp")
        reply = self._transcript.say(key, "assistant", _speech.reply_in(record["content"]), time)
        if reply:
            self._note_words(reply, reply.text)
            reply.doubtful |= is_new and is_rewritten_reply(record)
        said = [reply]
        for call in record.get("toolCalls") or ():
            if call.get("name") in _speech.DIALOG_TOOLS:
                answer = _speech.said_in_dialog(call)
                name = f"{key}/answer/{call.get('id')}"
                said.append(self._transcript.say(name, "user", answer, time))
        return said

    def _note_words(self, message: TranscriptMessage, text: bytes) -> None:
        """Record a message's text, to match later copies against."""
        if earlier := self._words.get(message.key):
            self._times_said[earlier] -= 1
        self._words[message.key] = message.role, text
        self._times_said[message.role, text] += 1


def is_rewritten_reply(record: Record) -> bool:
    """Whether a reply was written again from the history. That has it as parts, while a new one is a string."""
    return record["type"] == "gemini" and not isinstance(record["content"], str)


def words_in(record: Record) -> Words:
    """Return a record's role and text."""
    role = ROLES.get(record["type"])
    if role == "user":
        return role, cleaned(_speech.read_prompt(record["content"]).typed)
    return (role, cleaned(_speech.reply_in(record["content"]))) if role else ("", b"")
