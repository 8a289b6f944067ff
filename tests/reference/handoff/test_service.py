"""`Handoff` does all that the commands do, for a vendor whose sessions are not even files."""

import re
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from tailseal import agents, handoff
from tailseal._support.clock import HOUR
from tailseal.agents.transcript import Transcript
from tailseal.agents.vendor import Vendor
from tailseal.handoff import Handoff, TokenError
from tailseal.handoff._states import MOVES, PENDING, Move, State, state_after

RECORD_THE_PROMPT = """
import sqlite3, sys
with sqlite3.connect("toy.db") as database:
    database.execute("insert into said values (?, 'user', ?)", (sys.argv[1], sys.stdin.read()))
    database.execute("insert into said values (?, 'assistant', 'Fixed.')", (sys.argv[1],))
"""


def sql(statement, *values):
    with closing(sqlite3.connect("toy.db")) as database, database:
        return database.execute(statement, values).fetchall()


class Toy(Vendor):
    """All of its sessions are in one database."""

    def sessions(self, project):
        return [session for (session,) in sql("select distinct session from said")]

    def modified(self, session):
        return sql("select max(rowid) from said where session = ?", session)[0][0]

    def read(self, session):
        transcript = Transcript()
        for key, role, text in sql("select rowid, role, text from said where session = ?", session):
            transcript.say(key, role, text)
        transcript.mark_answered()
        return transcript if transcript.messages else None

    def resume_command(self, session):
        return [sys.executable, "-c", RECORD_THE_PROMPT, session or "ses_new"]


@pytest.fixture(autouse=True)
def toy(monkeypatch):
    monkeypatch.setitem(sys.modules, "tailseal.agents.toy", SimpleNamespace(VENDOR=Toy()))
    monkeypatch.setattr(agents, "VENDORS", (*agents.VENDORS, "toy"))
    sql("create table said (session, role, text)")
    sql("insert into said values ('ses_1', 'user', 'Fix the build.')")


def linked(**options):
    service = Handoff(**options)
    assert service.link("toy", agent="a") == {
        "id": "a",
        "vendor": "toy",
        "path": "ses_1",
        "exists": True,
        "notices": [],
    }
    assert service.link("toy", agent="b")["path"] is None
    return service


def test_a_round_trip_with_a_vendor_that_keeps_sessions_in_a_database(capfd):
    service = linked()
    assert service.launch("a", "b")["delivered"]
    assert [link["path"] for link in service.status()["links"]] == ["ses_1", "ses_new"]
    assert service.launch("a", "b")["skipped"] == "quiet"

    (part,) = service.prepare("b", "a")["parts"]
    text = Path(part).read_text()
    assert re.findall(r"(?m)^\| .*", text) == ["| Fixed."]
    with pytest.raises(TokenError):
        service.ack("000000-000000-000000")
    token = "-".join(re.findall(r"(?m)^token \w+: (\w+)", text))
    assert service.ack(token)["delivered"] == [{"from": "b", "to": "a"}]
    assert capfd.readouterr() == ("", "")


def test_notices_are_part_of_the_result_and_the_clock_is_an_argument(capfd):
    heard = []
    service = linked(clock=lambda: HOUR, on_notice=heard.append)
    Path(".tailseal/handoff/a_b.pending").write_text("cut")
    prepared = service.prepare("a", "b")
    assert prepared["notices"] == heard
    assert [notice.split()[1:3] for notice in heard] == [["is", "damaged;"]]
    status = Handoff(clock=lambda: 3 * HOUR).status()
    assert status["handoffs"][0]["pending"]["age_seconds"] == 7200
    assert capfd.readouterr() == ("", "")
    for name, result in {
        "PrepareResult": prepared,
        "StatusResult": status,
        "PairStatus": status["handoffs"][0],
        "LaunchResult": service.launch(),
    }.items():
        assert result.keys() == getattr(handoff, name).__required_keys__, name


def test_only_a_pending_delivery_can_be_proved_and_only_proof_delivers():
    assert MOVES.keys() == set(State)
    assert {state for state in State if Move.PROVE in MOVES[state]} == set(PENDING)
    moves = [(move, after) for row in MOVES.values() for move, after in row.items()]
    assert {move for move, after in moves if after is State.DELIVERED} == {Move.PROVE}
    with pytest.raises(RuntimeError, match="LAUNCHED cannot LAUNCH"):
        state_after(State.LAUNCHED, Move.LAUNCH)


@pytest.mark.parametrize("kind", ["link", "mark", "pending"])
@pytest.mark.parametrize("name", ["a_b_c", "X_b", "a (copy)", "_", "b_b", "a" * 70, ".#a_b"])
def test_a_stray_name_among_the_state_is_passed_over(name, kind):
    service = linked()
    Path(f".tailseal/handoff/{name}.{kind}").write_text("junk")
    assert service.launch("a", "b")["delivered"]
    service.link("toy", "ses_2", agent="b")
    assert [link["id"] for link in service.status()["links"]] == ["a", "b"]


def test_a_plan_is_the_assistants_own_and_is_no_evidence():
    service = linked()
    (part,) = service.prepare("a", "b")["parts"]
    sql("insert into said values ('ses_2', 'plan', ?)", Path(part).read_text())
    assert service.status()["handoffs"][0]["pending"]


def test_the_project_stays_the_one_that_was_named(monkeypatch, tmp_path_factory):
    service, project = Handoff("."), Path.cwd()
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    service.link("pi", "session.jsonl")
    assert (project / ".tailseal").exists()
