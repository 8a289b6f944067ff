"""Wrong readers of transcripts. Each behaves as if it had one mistake against spec/handoff.md."""

import json
import re
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from conformance.wrong_profiles.around import Around, notes, rewritten
from conformance.wrong_profiles.listing import lister
from tailseal.envelope import seal, unseal

FAULTS = {}
caught_by = lister(FAULTS)
EXIT_CODES = {"new": 0, "quiet": 40, "absent": 41, "incomplete": 42}
PART = r"(?s)TAILSEAL/1 BEGIN.*sha256=\w+"


def run(fault, arguments):
    return (fault or Reader)(arguments[1:]).main()


class Reader(Around):
    """The right reader. A fault overrides one of the steps."""

    command = ("handoff",)

    def file(self, data):
        """Return a transcript's bytes as the reader takes them."""
        return b"".join(map(self._line, data.splitlines(keepends=True)))

    def record(self, record):
        """Change an object in a record, at any depth."""

    def text(self, text):
        """Return a string in a record as the reader takes it."""
        return text

    def is_reported(self, message):
        return True

    def is_told(self, problem):
        return True

    def amend(self):
        """Change `result`."""

    def entries(self, old, new):
        """Return the mark's entries, given those that it had and those that it should have."""
        return new

    def call(self):
        self.transcript, self.mark = Path(self.arguments[3]), Path(self.option("--since") or "")
        self.old_mark = _read_mark(self.mark)
        with notes(self.transcript.with_name("notes")) as kept:
            self.delivered = kept.setdefault("delivered", [])
            with rewritten(self.transcript.parent.rglob("*.jsonl"), self.file):
                super().call()
            reported = self.result["messages"] = [
                m for m in self.result["messages"] if self.is_reported(m)
            ]
            self.result["problems"] = list(
                filter(self.is_told, problems := self.result["problems"])
            )
            if self.result["state"] in ("new", "quiet") or (
                problems and not self.result["problems"]
            ):
                self.result["state"] = "new" if reported or self.result["plans"] else "quiet"
            self.amend()
            self.delivered += reported
        self.code = EXIT_CODES[self.result["state"]]
        if self.old_mark and self.option("--write-mark"):
            mark = _read_mark(self.mark)
            mark["messages"] = self.entries(self.old_mark["messages"], mark["messages"])
            self.mark.write_bytes(seal(json.dumps(mark).encode()))

    def was_delivered(self, message, digest=str):
        return any(digest(old["text"]) == digest(message["text"]) for old in self.delivered)

    def _line(self, line):
        with suppress(ValueError):
            if (changed := self._value(json.loads(line))) != json.loads(line):
                return json.dumps(changed).encode() + b"\n"
        return line

    def _value(self, value):
        if isinstance(value, dict):
            self.record(value)
            return {key: self._value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._value(item) for item in value]
        return self.text(value) if isinstance(value, str) else value


def _read_mark(path):
    with suppress(Exception):
        return json.loads(unseal(path.read_bytes()))
    return None


# Marks that hide a change.


@caught_by("reading-revised-in-the-middle")
class MarkOfKeysAlone(Reader):
    """It takes a message for delivered if its key is in the mark, whatever its text."""

    def is_reported(self, message):
        return message["change"] != "revised"


@caught_by("reading-revised-in-the-middle")
class DigestOfTheStart(Reader):
    """It digests only the first 1,024 bytes of a message."""

    def is_reported(self, message):
        is_alike = self.was_delivered(message, lambda text: text.encode()[:1024])
        return not (message["change"] == "revised" and is_alike)


@caught_by("reading-revised-spacing")
class DigestIgnoresSpacing(Reader):
    """It digests a message without its white space, so a change of indentation goes unseen."""

    def is_reported(self, message):
        return not (message["change"] == "revised" and self.was_delivered(message, str.split))


@caught_by("claude-rewind")
class MarkIgnoresRewinds(Reader):
    """It does not notice that a delivered message has been withdrawn."""

    def is_reported(self, message):
        return not (message["withdrawn"] and self.was_delivered(message))


@caught_by("claude-rewind")
class WithdrawnForEver(Reader):
    """It does not notice that a withdrawn message is live again."""

    def is_reported(self, message):
        return not any(
            old["withdrawn"] and old["text"] == message["text"] for old in self.delivered
        )


@caught_by("claude-lateness")
class DropsLateMessages(Reader):
    """It sends no new message from before the last one that was delivered."""

    def is_reported(self, message):
        return message["change"] != "late"


@caught_by("claude-replay")
class SameWordsAreAReplay(Reader):
    """It takes a message for delivered if the mark has its text under any key."""

    def is_reported(self, message):
        return message["withdrawn"] or not self.was_delivered(message)


@caught_by("claude-rewind")
class MarkKeepsFirstDigest(Reader):
    """It never replaces a digest in the mark, so a change back to the first text goes unseen."""

    def entries(self, old, new):
        return new | old


@caught_by("reading-torn-last-line")
class MarkOfTheLastDelta(Reader):
    """It writes only the last delta into the mark, and forgets the earlier ones."""

    def entries(self, old, new):
        return {key: entry for key, entry in new.items() if old.get(key) != entry}


# Reads that fall short in silence.


@caught_by("claude-creation")
class AbsentIsQuiet(Reader):
    """It says `quiet` for a transcript that does not exist."""

    def amend(self):
        self.result["state"] = self.result["state"].replace("absent", "quiet")


@caught_by("reading-broken-line")
class NewsHidesTrouble(Reader):
    """It says `new` if it has messages, even when the read fell short."""

    def amend(self):
        if self.result["messages"]:
            self.result["state"] = "new"


@caught_by("reading-torn-last-line")
class TornLineIsQuiet(Reader):
    """It passes over an unfinished last line without a word."""

    def is_told(self, problem):
        return problem["kind"] != "torn-line"


@caught_by("reading-broken-line")
class SkipsBrokenLines(Reader):
    """It passes over a broken line in the middle without a word."""

    def is_told(self, problem):
        return problem["kind"] != "gap"


@caught_by("reading-broken-line")
class StopsAtABrokenLine(Reader):
    """It reports a broken line, and does not read on."""

    def file(self, data):
        read = b""
        for line in data.splitlines(keepends=True):
            read += line
            try:
                json.loads(line)
            except ValueError:
                break
        return read


@caught_by("reading-second-gap")
class OneNoticeForAllGaps(Reader):
    """Once it has told of one gap, it tells of no other."""

    def is_told(self, problem):
        return not (problem["kind"] == "gap" and self.old_mark and self.old_mark["notices"])


@caught_by("claude-other-dialect")
class ForeignFileIsQuiet(Reader):
    """It reads a file in an unknown dialect as a session in which nothing was said."""

    def is_told(self, problem):
        return problem["kind"] != "unknown-dialect"


@caught_by("codex-base-missing")
class MissingBaseIsQuiet(Reader):
    """It does not report a Codex base that cannot be found."""

    def is_told(self, problem):
        return not (problem["kind"] == "gap" and b"history_base" in self.transcript.read_bytes())


@caught_by("antigravity-vendor-cut")
class HidesTheVendorsCut(Reader):
    """It does not flag text that the vendor says it cut."""

    def record(self, record):
        record.pop("truncated_fields", None)


# Words that are lost, or put in the user's mouth.


@caught_by("antigravity-records-share-a-line")
class OneRecordALine(Reader):
    """It reads only the last of the records that share a line."""

    def file(self, data):
        return re.sub(rb"(?m)^.*\}(?=\{)", b"", data)


@caught_by("claude-quoted-tool-record")
class SkimsBySubstring(Reader):
    """It skips a prompt to Claude Code that quotes a tool's result, as if it were one."""

    def file(self, data):
        return re.sub(rb'(?m)^.*tool_result\\".*\n', b"", data)


@caught_by("reading-lone-surrogate")
class DropsBadBytes(Reader):
    """It drops a byte that is not UTF-8, and leaves no U+FFFD in its place."""

    def file(self, data):
        return data.decode("utf-8", "ignore").encode()


@caught_by("claude-several-blocks")
class FirstBlockOnly(Reader):
    """It reads only the first block of text in a message."""

    def record(self, record):
        if isinstance(blocks := record.get("content"), list):
            later = [block for block in blocks if block.get("type") == "text"][1:]
            record["content"] = [block for block in blocks if block not in later]


@caught_by("claude-typed-in-a-part")
class DropsUnverifiedParts(Reader):
    """It leaves a part out of the user's words without verifying it."""

    def text(self, text):
        return re.sub(PART, "", text)


@caught_by("reading-words-before-a-part")
class DropsWordsBeforeAPart(Reader):
    """It leaves out what the user typed before a part."""

    def text(self, text):
        return text[part.start() :] if (part := re.search(PART, text)) else text


@caught_by("claude-no-echo")
class DropsWordsAfterAPart(Reader):
    """It leaves out what the user typed after a part."""

    def text(self, text):
        return text[: part.end()] if (part := re.search(PART, text)) else text


@caught_by("reading-assistant-quotes-a-part")
class FiltersTheAssistant(Reader):
    """It leaves parts out of the assistant's messages too."""

    def amend(self):
        for message in self.result["messages"]:
            if message["role"] == "assistant":
                message["text"] = re.sub(PART, "", message["text"]).strip()


@caught_by("reading-cue-quoted")
class DropsAQuotedCue(Reader):
    """It leaves out the mailbox's cue even where the user quotes it."""

    def text(self, text):
        return text.replace("[tailseal] mail waits: run tailseal mail check", "")


@caught_by("claude-plan")
class DropsPlans(Reader):
    """It does not report plans."""

    def amend(self):
        self.result["plans"] = []


# Mistakes in the audit.


@caught_by("codex-audit")
class NoResultIsSuccess(Reader):
    """It takes a call that has no result for one that succeeded."""

    def amend(self):
        for entry in self.result["audit"]:
            entry["outcome"] = entry["outcome"].replace("unknown", "ok")


@caught_by("gemini-audit")
class GeminiSuccessIsSuccess(Reader):
    """It goes by a call's status, and not by the exit code in its output."""

    def text(self, text):
        return text.replace("\nExit Code: 3", "")


@caught_by("pi-audit-rewind")
class AuditIgnoresRewinds(Reader):
    """It does not report that a command was withdrawn."""

    def amend(self):
        self.result["audit"] = [one for one in self.result["audit"] if not one["withdrawn"]]


@caught_by("claude-audit-background")
class ClaudeBackgroundIsDone(Reader):
    """It takes the first result of a command in the background for its outcome."""

    def record(self, record):
        record.pop("backgroundTaskId", None)


@caught_by("claude-unfinished-by-limit")
class StoppedAnswerIsWhole(Reader):
    """It does not flag an answer that the output limit stopped."""

    def record(self, record):
        record.pop("stop_reason", None)


# Mistakes about one vendor.


@caught_by("claude-refusal")
class ClaudeResultsAreSilent(Reader):
    """It takes nothing in a tool's result for speech, not even the user's refusal."""

    def record(self, record):
        for key in ("toolUseResult", "userFeedback"):
            record.pop(key, None)
        if record.get("type") == "tool_result":
            record["content"] = ""


@caught_by("claude-noise")
class ClaudeMarkerHidesTheRest(Reader):
    """It drops all of a block that starts with one of the program's markers."""

    def text(self, text):
        return "" if re.match(r"<\w+[-_]", text) and "<command-args>" not in text else text


@caught_by("claude-side-threads")
class ClaudeTeammatesSpeak(Reader):
    """It reports the records of a side thread that is flagged `teamName`."""

    def record(self, record):
        record.pop("teamName", None)


@caught_by("claude-compaction")
class ClaudeCompactionWithdraws(Reader):
    """It takes a record with no parent for a rewind to the start."""

    def record(self, record):
        if record.get("parentUuid", "") is None:
            record["parentUuid"] = "root"


@caught_by("codex-legacy-closing-words")
class CodexSaysEachTextOnce(Reader):
    """It keys a message with no id without its occurrence, so a second `ok` is lost."""

    def amend(self):
        messages = self.result["messages"]
        said = [(message["role"], message["text"]) for message in [*self.delivered, *messages]]
        messages[:] = [
            message
            for place, message in enumerate(messages, len(self.delivered))
            if said.index(said[place]) == place
        ]


@caught_by("codex-item-id-reused")
class CodexKeyWithoutTurn(Reader):
    """It keys a message by its item's id alone, although each turn can use the same ids."""

    def record(self, record):
        if "turn_id" in record:
            record["turn_id"] = "any"


@caught_by("codex-legacy-rollback-of-two")
class CodexRollsBackOneTurn(Reader):
    """It withdraws one turn, however many were rolled back."""

    def record(self, record):
        if "num_turns" in record:
            record["num_turns"] = 1


@caught_by("codex-revert")
class CodexBaseEndInclusive(Reader):
    """It keeps the record at which a base's history ends."""

    def record(self, record):
        if "end_ordinal_exclusive" in record:
            record["end_ordinal_exclusive"] += 1


@caught_by("grok-id-reused")
class GrokKeyWithoutTime(Reader):
    """It keys a chunk by its `eventId` alone, although a resumed session uses those again."""

    def record(self, record):
        for key in ("agentTimestampMs", "timestamp"):
            record.pop(key, None)


@caught_by("grok-rewind")
class GrokKeepsTheNamedPrompt(Reader):
    """It withdraws what follows the prompt that a rewind names, and not that prompt."""

    def record(self, record):
        if "target_prompt_index" in record:
            record["target_prompt_index"] += 1


@caught_by("antigravity-other-conversation")
class AntigravityKeyWithoutTime(Reader):
    """It keys a step by its number alone, although every session has the same numbers."""

    def record(self, record):
        record.pop("created_at", None)


@caught_by("pi-branch-summary")
class PiIgnoresBranchSummaries(Reader):
    """It sees no rewind until something is said after it."""

    def text(self, text):
        return "other" if text == "branch_summary" else text


@caught_by("gemini-compaction")
class GeminiKeepsTheNamedRecord(Reader):
    """It withdraws what follows the record that `$rewindTo` names, and not that record."""

    def file(self, data):
        self.ids = []
        return super().file(data)

    def record(self, record):
        if "id" in record:
            self.ids.append(record["id"])
        elif record.get("$rewindTo") in self.ids[:-1]:
            record["$rewindTo"] = self.ids[self.ids.index(record["$rewindTo"]) + 1]


@caught_by("gemini-patch-drops-oldest")
class GeminiReplayByTextAlone(CodexSaysEachTextOnce):
    """It takes repeated words for a replay after any removal, with no sign that they are one."""

    def amend(self):
        if b"removeIds" in self.transcript.read_bytes():
            super().amend()


class DatabaseReader(Reader):
    """A reader of OpenCode's database that misses the rows which `statement` deletes."""

    def call(self):
        with rewritten(Path(self.arguments[3]).parent.glob("*.db"), self._without_rows):
            super().call()

    def _without_rows(self, data):
        with tempfile.TemporaryDirectory() as folder:
            (copy := Path(folder, "copy")).write_bytes(data)
            with closing(sqlite3.connect(copy)) as database:
                database.executescript(self.statement)
            return copy.read_bytes()


@caught_by("opencode-same-time")
class OpencodeKeyWithoutOccurrence(DatabaseReader):
    """It keys a message by its time and role alone, so two of one moment become one."""

    statement = """DELETE FROM message WHERE id NOT IN
        (SELECT max(id) FROM message GROUP BY time_created, data LIKE '%"user"%')"""


@caught_by("opencode-revert-unseen")
class OpencodeForgetsDeletedRows(DatabaseReader):
    """It does not look for removed messages in the table `event`."""

    statement = "DROP TABLE IF EXISTS event"


@caught_by("reading-read-only")
class NotesItsPlaceInTheTranscript(Reader):
    """It appends a blank line to the transcript, to know how far it has read."""

    def amend(self):
        if self.transcript.name == "t.jsonl":
            self.transcript.write_bytes(self.transcript.read_bytes() + b"\n")
