"""Wrong mailboxes. Each behaves as if it had one mistake against spec/mailbox.md."""

import json
import os
import re
import sys
from datetime import datetime
from pathlib import Path

from conformance.wrong_profiles.around import Around, notes, rewritten
from conformance.wrong_profiles.listing import lister
from tailseal.envelope import BOM, seal, unseal

FAULTS = {}
caught_by = lister(FAULTS)
LARGEST_FILE = 4 << 20


def run(fault, arguments):
    return (fault or Mailbox)(arguments[1:]).main()


class Mailbox(Around):
    """The right mailbox. A fault overrides a command, or one of the steps of `check`."""

    command = ("mail",)

    def call(self):
        self.loop = Path(self.option("--pool"), ".agentchute/loop")
        self.inbox = self.loop / "inbox" / (self.option("--as") or "")
        self.claimed = self.inbox / ".claimed"
        self.archived = self.loop / "archive"
        self.row = self.loop / "agents" / f"{self.option('--to')}.md"
        getattr(self, self.arguments[0], self.as_it_should)()

    def as_it_should(self):
        super().call()

    def also(self, command, *arguments):
        """Run another command as the same agent, and return its result."""
        options = "--pool", self.option("--pool"), "--as", self.option("--as"), "--json"
        return self.reference(command, *options, *arguments)[1]

    def check(self):
        self.as_it_should()
        for message in self.result["messages"] if self.result else ():
            self.shown(message, self.file_of(message["ref"]))

    def shown(self, message, file):
        """Change what is shown of a message, or act on it."""

    def file_of(self, reference):
        sender, identity = reference.split("_", 2)[1:]
        return self.claimed / (
            identity.replace("_r", f"_{sender}_r") + ".md"
            if "_r" in identity
            else f"{sender}_{identity}.md"
        )

    def archive(self, reference):
        file = self.file_of(reference)
        self.archived.mkdir(exist_ok=True)
        file.rename(self.archived / file.name)
        self.result["committed"].append(reference)

    def owed(self):
        agents = self.also("status")["agents"]
        return [
            ask for agent in agents if agent["id"] == self.option("--as") for ask in agent["owed"]
        ]


# Damage that is shown as mail.


class Misjudges(Mailbox):
    """It gives the verdict `verdict` to each message that `is_missed`."""

    verdict = "intact"

    def shown(self, message, file):
        data = file.read_bytes()
        fields, _, body = (
            data.partition(b"\n---\n\n") if data.startswith(b"---\n") else (b"", b"", data)
        )
        if self.is_missed(message, fields, body):
            message.update(verdict=self.verdict, body=body.decode("utf-8", "replace"))
            message.pop("cause", None)


class MisjudgesFields(Misjudges):
    """It misses that the sealed header contradicts the rest, where only `field` shows that."""

    def is_missed(self, message, fields, body):
        outside, inside = (
            re.findall(rb"(?m)^%b: (.*)" % self.field, text) for text in (fields, body)
        )
        return message.get("cause") == "fields-differ" and outside != inside


class TakesForPlain(Misjudges):
    """It takes a damaged message for plain mail if its body matches `pattern`."""

    verdict, is_keyed = "unsealed", False

    def is_missed(self, message, fields, body):
        is_like_it = (b"tailseal:" in fields) == self.is_keyed and re.match(self.pattern, body)
        return message["body"] is None and is_like_it


@caught_by("damaged-renamed")
class TrustsTheHeader(Misjudges):
    """It does not compare the sealed header with the file's name, inbox and frontmatter."""

    def is_missed(self, message, fields, body):
        return message.get("cause") == "fields-differ"


@caught_by("damaged-wrong-inbox")
class AnyRecipient(Misjudges):
    """It takes the recipient from the header, so mail in the wrong inbox is intact."""

    def is_missed(self, message, fields, body):
        return (
            message.get("cause") == "fields-differ"
            and f"\nto: {self.inbox.name}\n".encode() not in body
        )


@caught_by("damaged-ask-removed")
class AskOutsideTheSeal(MisjudgesFields):
    """It believes the frontmatter's `reply_required`, whatever the header says."""

    field = b"reply_required"


@caught_by("damaged-reply-added")
class ReplyOutsideTheSeal(MisjudgesFields):
    """It believes the frontmatter's `in_reply_to` when the header has none."""

    field = b"in_reply_to"


@caught_by("damaged-from-changed")
class SenderOutsideTheSeal(MisjudgesFields):
    """It does not compare the frontmatter's `from` with the sender in the name."""

    field = b"from"


@caught_by("damaged-cut-after-frontmatter")
class KeyAloneDoesNotSeal(TakesForPlain):
    """It judges by the body alone whether a file was meant to be sealed."""

    is_keyed, pattern = True, rb"(?s)(?!.*TAILSEAL/)"


@caught_by("damaged-ends-as-envelope")
class EndLineDoesNotSeal(TakesForPlain):
    """It takes a body that has lost its begin line for plain mail."""

    pattern = rb"(?s)(?!.*BEGIN).*sha256=\w+\s*\Z"


@caught_by("damaged-both-ends-lost")
class TraceDoesNotSeal(TakesForPlain):
    """It takes a fragment with no frontmatter for plain mail, although it holds a trace."""

    pattern = rb"(?s)(?!\s*TAILSEAL/)(?!.*sha256=\w{64}\s*\Z)"


@caught_by("damaged-begins-after-bom")
class BomHidesTheSeal(TakesForPlain):
    """It does not skip a BOM when it looks for a begin line."""

    pattern = BOM


@caught_by("damaged-two-dashes")
class OnlyEmptyIsCut(TakesForPlain):
    """It takes a file that was cut inside its first `---` for plain mail."""

    pattern = rb"-{1,3}\Z"


@caught_by("damaged-other-version")
class AnyVersion(Misjudges):
    """It does not look at the value of the key `tailseal`."""

    def is_missed(self, message, fields, body):
        return message["verdict"] == "unsupported" and body.startswith(b"TAILSEAL/1 ")


@caught_by("read-bare-envelope")
class BareEnvelopeIsIntact(Mailbox):
    """It says `intact` for a bare envelope, whose fields nothing seals."""

    def shown(self, message, file):
        message["verdict"] = message["verdict"].removeprefix("body-")


@caught_by("damaged-resealed")
class KeyNeedsNoHeader(Misjudges):
    """It takes a file with the key `tailseal` and no header for a bare envelope."""

    verdict = "body-intact"

    def is_missed(self, message, fields, body):
        return message.get("cause") == "fields-differ" and b"TAILSEAL-MAIL/" not in body


@caught_by("quarantine-repeated-key")
class RepeatedKeyWins(Mailbox):
    """It lets a repeated key of the frontmatter replace the first."""

    def check(self):
        for file in self.inbox.glob("*.md"):
            fields, mark, body = file.read_bytes().partition(b"\n---\n")
            by_key = {line.partition(b":")[0]: line for line in fields.split(b"\n")}
            if mark:
                file.write_bytes(b"\n".join(by_key.values()) + mark + body)
        super().check()


# Mail that is filed as read although nobody saw it.


@caught_by("ack-exactly")
class AcksAllClaimed(Mailbox):
    """Its `ack` archives all that is claimed, and not only what the receipt stands for."""

    def ack(self):
        self.as_it_should()
        for file in self.claimed.glob("*.md") if self.code == 0 else ():
            file.rename(self.archived / file.name)


class AcksTooEarly(Mailbox):
    """Its `ack` archives each unfinished message that `seems_finished`."""

    def shown(self, message, file):
        with notes(self.loop.parent / "notes") as kept:
            kept[message["ref"]] = {"size": file.stat().st_size, "is_paged": "page" in message}

    def ack(self):
        self.as_it_should()
        with notes(self.loop.parent / "notes") as kept:
            for reference in list(self.result["unfinished"]) if self.result else ():
                if self.seems_finished(self.file_of(reference), **kept[reference]):
                    self.result["unfinished"].remove(reference)
                    self.archive(reference)


@caught_by("ack-changed-since")
class AcksAChangedFile(AcksTooEarly):
    """Its `ack` archives a file that has changed since it was shown."""

    def seems_finished(self, file, size, is_paged):
        return not is_paged


@caught_by("ack-changed-same-size")
class ChangeBySize(AcksTooEarly):
    """It tells that a claimed file has changed only by its size."""

    def seems_finished(self, file, size, is_paged):
        return not is_paged and file.stat().st_size == size


@caught_by("budget-page-repeats")
class AcksAtFirstPage(AcksTooEarly):
    """Its `ack` archives a long message with its first page."""

    def seems_finished(self, file, size, is_paged):
        return is_paged


@caught_by("ack-exactly")
class NeverRedelivers(Mailbox):
    """It does not show again what is claimed and not acknowledged."""

    def check(self):
        with rewritten(self.claimed.glob("*.md"), lambda data: None):
            super().check()


@caught_by("budget-default")
class ClaimsPastTheBudget(Mailbox):
    """It claims all unread mail, also what it has no room to show."""

    def check(self):
        super().check()
        for file in self.inbox.glob("*.md"):
            file.rename(self.claimed / file.name)


@caught_by("budget-pages-of-text")
class BudgetBeforeEscaping(Mailbox):
    """It measures a text before it is escaped for JSON, and so prints more than the budget."""

    def check(self):
        data = b"".join(file.read_bytes() for file in self.inbox.rglob("*.md")) or b"none"
        growth = len(json.dumps(data.decode("utf-8", "replace"))) / len(data)
        self.arguments += [
            "--max-bytes",
            str(int(int(self.option("--max-bytes") or 8000) * growth)),
        ]
        super().check()


@caught_by("budget-keeps-order")
class SmallMailOvertakes(Mailbox):
    """It fills the budget with later mail, past a message that does not fit."""

    def check(self):
        super().check()
        if (
            self.result
            and self.result["messages"]
            and (waiting := sorted(self.inbox.glob("*.md"))[:1])
        ):
            for message in self.result["messages"]:
                file = self.file_of(message["ref"])
                file.rename(self.inbox / file.name)
            with rewritten(waiting, lambda data: None):
                super().check()
            self.result["waiting"] += 1


@caught_by("read-order")
class OldNamesLast(Mailbox):
    """It sorts by file name alone, which puts old names after new ones."""

    def check(self):
        super().check()
        self.result["messages"].sort(key=lambda message: self.file_of(message["ref"]).name)


@caught_by("read-inbox-is-gone")
class MissingInboxIsEmpty(Mailbox):
    """It reports no mail when the inbox is not there."""

    def check(self):
        self.inbox.mkdir(parents=True, exist_ok=True)
        super().check()


@caught_by("quarantine-name-taken")
class QuarantineOverwrites(Mailbox):
    """It moves a file aside without looking whether the new name is free."""

    def check(self):
        for stray in self.inbox.iterdir():
            for taken in self.loop.glob(f"malformed/*{stray.name}"):
                taken.unlink()
        super().check()


@caught_by("send-inbox-is-a-link")
class FollowsLinkedFolders(Mailbox):
    """It follows a symbolic link that stands in place of a folder."""

    def send(self):
        inbox = self.loop / "inbox" / self.option("--to")
        if not inbox.is_symlink():
            return self.as_it_should()
        target = inbox.resolve()
        inbox.unlink()
        target.rename(inbox)
        self.as_it_should()
        inbox.rename(target)
        return inbox.symlink_to(target)


# Mail that is sent to nobody, or out of order.


class MisreadsLastSeen(Mailbox):
    """It takes the time in the recipient's row to be what `last_seen` returns."""

    def send(self):
        def misread(found):
            return f"last_seen: {self.last_seen(found[1].decode(), os.environ['TAILSEAL_NOW'])}".encode()

        with rewritten([self.row], lambda row: re.sub(rb'last_seen: "?([^"\n]*)"?', misread, row)):
            self.as_it_should()


@caught_by("send-stale")
class SendsToTheStale(MisreadsLastSeen):
    """It sends to any agent that has a row, however old."""

    def last_seen(self, time, now):
        return now


@caught_by("presence-future-unreachable")
class FutureRowIsFresh(MisreadsLastSeen):
    """It takes a row from far in the future for a fresh one."""

    def last_seen(self, time, now):
        return min(time, now)


@caught_by("send-stale-in-another-zone")
class IgnoresTheZone(MisreadsLastSeen):
    """It reads every time as UTC, whatever its zone."""

    def last_seen(self, time, now):
        return re.sub(r"[-+]\d\d:\d\d$", "Z", time)


@caught_by("send-stale-after")
class IgnoresStaleAfter(Mailbox):
    """It holds a row fresh for an hour, whatever `setup.json` says."""

    def send(self):
        with rewritten(self.loop.rglob("setup.json"), lambda data: None):
            self.as_it_should()


@caught_by("send-unknown")
class DropsUnsentText(Mailbox):
    """It does not keep the text of a send that failed."""

    def send(self):
        self.as_it_should()
        for file in self.loop.glob("state/*/spool/*"):
            file.unlink()


@caught_by("send-clock-steps-back")
class StampFromTheClock(Mailbox):
    """It stamps mail with the clock's time, even if that is before the sender's floor."""

    def send(self):
        for floor in self.loop.glob("state/*/send.floor"):
            floor.unlink()
        self.as_it_should()


@caught_by("send-too-large")
class LimitsTheText(Mailbox):
    """It applies the size limit to the text, and not to the whole file."""

    def send(self):
        text = sys.stdin.buffer.read()
        self.code, self.result = self.reference(
            *self.arguments, input=text if len(text) > LARGEST_FILE else b""
        )
        if self.code == 0:  # It has sent an empty text, which now gets the real one.
            file = self.loop / "inbox" / self.option("--to") / self.file_of(self.result["ref"]).name
            fields, mark, sealed = file.read_bytes().partition(b"\n---\n\n")
            file.write_bytes(fields + mark + seal(unseal(sealed) + text))


@caught_by("lease-fenced-send")
class SendsWhenFenced(Mailbox):
    """It sends although its token is no longer the lease's."""

    def send(self):
        os.environ.pop("AGENTCHUTE_SERVE_TOKEN", None)
        self.as_it_should()


@caught_by("presence-soft-state")
class CheckRefreshesTheRow(Mailbox):
    """Its `check` refreshes the agent's row."""

    def check(self):
        super().check()
        self.also("register")


@caught_by("lease-protects-row")
class SweepsTheServed(Mailbox):
    """It sweeps a stale row although its agent has a live lease."""

    def sweep(self):
        with rewritten(self.loop.glob("state/*/serve.claim"), lambda data: None):
            self.as_it_should()


# Waiting that nobody can see.


@caught_by("presence-sweep")
class StatusOmitsTheGone(Mailbox):
    """Its `status` lists only the agents that have a row."""

    def status(self):
        self.as_it_should()
        self.result["agents"] = [one for one in self.result["agents"] if one["state"] != "gone"]


@caught_by("presence-claimed-waits")
class ClaimedMailHasNoAge(Mailbox):
    """Its `status` takes the oldest age from unread mail alone."""

    def status(self):
        with rewritten(self.loop.glob("inbox/*/.claimed/*.md"), lambda data: None):
            unread = self.reference(*self.arguments)[1]
        self.as_it_should()
        for agent, without in zip(self.result["agents"], unread["agents"], strict=True):
            agent["oldest_age_seconds"] = without["oldest_age_seconds"]


@caught_by("read-23-days")
class AgeFromTheFile(Mailbox):
    """It takes a message's age from its file, and not from its stamp."""

    def shown(self, message, file):
        now = datetime.fromisoformat(os.environ["TAILSEAL_NOW"].replace("Z", "+00:00"))
        message["age_seconds"] = max(int(now.timestamp() - file.stat().st_mtime), 0)
        message["old"] = message["age_seconds"] > 24 * 3600


class SettlesTooMuch(Mailbox):
    """It settles each ask that a message `answers`."""

    def shown(self, message, file):
        for ask in self.owed() if message["in_reply_to"] else ():
            if self.answers(message, ask):
                self.also("sweep", "--clear-owed", ask["ref"])


@caught_by("owed-third-agent")
class AnyoneSettles(SettlesTooMuch):
    """It lets a reply settle an ask, whoever sent that reply."""

    def answers(self, message, ask):
        return message["in_reply_to"] == ask["ref"] and "page" not in message


@caught_by("owed-other-ask")
class AnyReplySettles(SettlesTooMuch):
    """It lets a reply settle every ask to its sender."""

    def answers(self, message, ask):
        return message["from"] == ask["to"] and "page" not in message


@caught_by("owed-reply-in-pages")
class FirstPageSettles(SettlesTooMuch):
    """It settles an ask when it shows the first page of the reply."""

    def answers(self, message, ask):
        return (message["in_reply_to"], message["from"]) == (ask["ref"], ask["to"])


@caught_by("owed-not-yet-due")
class ClearsWhatIsNotDue(Mailbox):
    """Its `--clear-owed` also clears the obligations that have not expired."""

    def sweep(self):
        self.as_it_should()
        for ask in self.owed() if "--clear-owed" in self.arguments else ():
            self.result["cleared"] += self.also("sweep", "--clear-owed", ask["ref"])["cleared"]


# Commands that do less than they say.


@caught_by("presence-register")
class RegistersNobody(Mailbox):
    """Its `register` only refreshes a row, and makes none for a new id."""

    def register(self):
        if (self.loop / "agents" / f"{self.option('--as')}.md").exists():
            self.as_it_should()


@caught_by("presence-mixed-pool")
class MissesAMixedPool(Mailbox):
    """Its `doctor` does not look at the version of a row."""

    def doctor(self):
        self.as_it_should()
        self.result["findings"] = [f for f in self.result["findings"] if f["kind"] != "mixed-pool"]


@caught_by("send-same-stamp")
class SameStampIsDelivered(Mailbox):
    """It takes a waiting message with the stamp of now for this one, already delivered."""

    def send(self):
        stamp = re.sub("[-:Z]", "", os.environ["TAILSEAL_NOW"])
        if not any((self.loop / "inbox" / self.option("--to")).glob(f"{stamp}*")):
            self.as_it_should()


@caught_by("send-ask-and-reply")
class DropsTheReplysReference(Mailbox):
    """It leaves `in_reply_to` out of what it seals."""

    def send(self):
        if "--reply-to" in self.arguments:
            at = self.arguments.index("--reply-to")
            del self.arguments[at : at + 2]
        self.as_it_should()


@caught_by("damaged-unknown-sealed-field")
class PassesOverUnknownFields(Misjudges):
    """It reads the header as it does frontmatter, and ignores a field that it does not know."""

    def is_missed(self, message, fields, body):
        return b"\npriority: " in body


@caught_by("read-require-sealed")
class ShowsUnsealedMailAnyway(Mailbox):
    """It accepts --require-sealed, and does nothing with it."""

    def check(self):
        self.arguments = [word for word in self.arguments if word != "--require-sealed"]
        super().check()


@caught_by("lease-register")
class RegistersOverALease(Mailbox):
    """Its `register` does not look for a supervisor's lease."""

    def register(self):
        with rewritten(self.loop.glob("state/*/serve.claim"), lambda data: None):
            self.as_it_should()


@caught_by("lease-future")
class FutureLeaseIsLive(Mailbox):
    """It takes any lease that has not expired for live, even a dead process's from the future."""

    def register(self):
        self.as_it_should()
        for claim in self.loop.glob("state/*/serve.claim"):
            if json.loads(claim.read_bytes())["last_seen"] > os.environ["TAILSEAL_NOW"]:
                self.code = 32
