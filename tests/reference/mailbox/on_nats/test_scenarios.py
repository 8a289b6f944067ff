"""The mailbox's vectors, played on NATS.

A vector sets its pool up by writing files, and looks at files afterwards. Here another member
makes each of those writes on the server, and copies the pool back into files after each command.
"""

import json
import shutil
from pathlib import Path

import pytest

from nats_member import Member, entry_place
from support import ROOT, TAILSEAL
from tailseal import mailbox
from tailseal_conformance._catalog import decode_bytes
from tailseal_conformance._conditions import USUAL
from tailseal_conformance._process import Command
from tailseal_conformance._recipes.mail import LOOP
from tailseal_conformance._suites.mailbox import _MailScenario
from tailseal_conformance._suites.scenario import Failed

VECTORS = {path.stem: path for path in sorted((ROOT / "vectors/mailbox").glob("*-*.json"))}
RECORDS = {"send.floor": "floor", "owed.json": "ledger", "serve.claim": "lease"}
# Each of these does something that only a file allows. The test shows that it does.
DEPEND_ON_FILES = {
    "presence-shared-id",  # agentchute moves a file into the archive.
    "quarantine-name-taken",
    "quarantine-passed-over",
    "read-inbox-is-a-file",
    "send-inbox-is-a-link",
}


class NeedsFiles(Exception):
    pass


class OnNats(_MailScenario):
    def __init__(self, member, address):
        super().__init__(Command([*TAILSEAL, "mail"], 120), Path("copy").absolute(), USUAL)
        self.member, self._saved["dir"] = member, address

    def play(self, step):
        for path, content in step.get("write", {}).items():
            if path != "AGENTCHUTE.md":
                self.write(path.removeprefix(f"{LOOP}/"), content)
        super().play({**step, "write": {}})

    def write(self, path, content):
        if isinstance(content, dict) and "link" in content:
            raise NeedsFiles("a link")
        data = None if content is None else decode_bytes(content)
        match path.split("/"):
            case ["agents", row]:
                self.write_record(f"{row.removesuffix('.md')}.record.row", data)
            case ["state", "setup.json"]:
                self.write_record("_pool.record.setup", data)
            case ["state", agent, file] if file in RECORDS:
                self.write_record(f"{agent}.record.{RECORDS[file]}", data)
            case ["inbox", agent, ".keep"]:
                self.member.create_inbox(agent)
            case ["inbox", agent] if data is None:
                self.member.delete(f"{agent}.inbox.>")
            case ["inbox", agent, name] if data is None:
                self.member.delete(entry_place(agent, name))
            case ["inbox", agent, name] if not name.startswith("."):
                self.member.deliver(agent, {name: data})
            case ["inbox", agent, ".claimed", name] if data is not None:
                self.write_claimed(agent, name, data)
            case _:
                raise NeedsFiles(path)

    def write_record(self, place, data):
        if data is None:
            self.member.delete(place)
        else:
            self.member.write(place, data)

    def write_claimed(self, agent, name, data):
        (number,) = self.member.deliver(agent, {name: data})
        state = json.loads(self.member.read(f"{agent}.inbox.state")[1])
        earlier = (
            self.member.read(place)[0] for place in self.member.places(f"{agent}.inbox.from.>")
        )
        state["unread"] += [n for n in earlier if state["through"] < n < number]
        state |= {"through": number, "claimed": [*state["claimed"], number]}
        self.member.write(f"{agent}.inbox.state", json.dumps(state).encode())

    def run(self, step):
        try:
            return super().run(step)
        finally:
            self.copy_into_files()

    def copy_into_files(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        files = {}
        for place in self.member.places("*.record.row"):
            if row := self.member.read(place):
                files[f"agents/{place.partition('.')[0]}.md"] = row[1]
        for agent in (place.partition(".")[0] for place in self.member.places("*.inbox.state")):
            folders = {
                "unread": f"inbox/{agent}/",
                "claimed": f"inbox/{agent}/.claimed/",
                "archived": f"archive/WHEN_to-{agent}_",
                "quarantined": f"malformed/WHEN_to-{agent}_",
            }
            files |= {folders[where] + name: data for name, where, data in self.member.mail(agent)}
        for kept in Path.home().glob(f".local/state/tailseal/spool/{self.member.pool}/*/*"):
            files[f"state/{kept.parent.name}/spool/{kept.name}"] = kept.read_bytes()
        for name, data in files.items():
            (self.folder / LOOP / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / LOOP / name).write_bytes(data)


def play(name, address):
    mailbox.Pool.create(address)
    with Member(address) as member:
        scenario = OnNats(member, address)
        for number, step in enumerate(json.loads(VECTORS[name].read_bytes())["steps"], 1):
            try:
                scenario.play(step)
            except Failed as failure:
                pytest.fail(f"step {number}: got {failure.got}, wanted {failure.wanted}")


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(VECTORS.keys() - DEPEND_ON_FILES))
def test_a_scenario(name, nats_address):
    play(name, nats_address)


@pytest.mark.parametrize("name", sorted(DEPEND_ON_FILES))
def test_a_scenario_that_is_left_out_depends_on_files(name, nats_address):
    with pytest.raises(NeedsFiles):
        play(name, nats_address)
