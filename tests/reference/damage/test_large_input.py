"""However large and awkward a damaged message is, looking for its cause takes little, and says so."""

import io
import json
import random
import re
from pathlib import Path

import pytest

from support import TAILSEAL, cli, ok, peak_memory
from tailseal import mailbox, seal
from tailseal.damage import diagnose, repair
from tailseal.damage._undos import base
from tailseal.damage._undos.strings import ESCAPE, unescape
from tailseal.damage.scanning.hits import Hit, HitList

# Some of these seal a damaged envelope on purpose.
pytestmark = pytest.mark.filterwarnings("ignore::tailseal.FragmentWarning")


def changed(body):
    return seal(b"x" + body).replace(b"\n\nx", b"\n\ny", 1)


AWKWARD = {
    "quoted short lines": lambda n: b"> " + seal(b"a\n" * (n // 4)).replace(b"\n", b"\n> ")[:-2],
    "trailing spaces": lambda n: seal(b"a\n" * (n // 3)).replace(b"\n", b" \n"),
    "escapes with no space": lambda n: json.dumps(changed(b"\n" * (n // 2)).decode()).encode(),
    "entities with no space": lambda n: changed(b"&lt;" * (n // 4)),
    "runs of NULs": lambda n: changed((bytes(8) + b"a") * (n // 9)),
    "mail escapes": lambda n: changed(b"\n>From \xf0\x9f\x98\x80" * (n // 11)),
    "short records": lambda n: b"".join(
        json.dumps({"log": line.decode()}).encode() + b"\n"
        for line in changed("\u00e9&amp;\n".encode() * (n // 25)).splitlines(True)
    ),
    "a literal": lambda n: repr(changed(b'"\xe9\n' * (n // 7))).encode(),
    "percent escapes": lambda n: changed(b"\n" * (n // 3)).replace(b"\n", b"%0A"),
    "colour codes": lambda n: changed(b"\x1b[0ma" * (n // 5)),
    "invisible characters": lambda n: changed("a\u200b\u00a0\u00ad".encode() * (n // 8)),
    "two copies": lambda n: changed("\n>From caf\u00e9 &amp; words".encode() * (n // 48)) * 2,
    "lines that may be wrapped": lambda n: changed((b"word " * 5 + b"end\n") * (n // 29)),
    "false lines": lambda n: changed(
        b"".join(b"TAILSEAL/1 BEGIN bytes=%d\n" % k for k in range(n // 30))
    ),
}


@pytest.mark.parametrize(
    "mebibytes",
    [
        1,
        pytest.param(3, marks=pytest.mark.slow),
        pytest.param(7, marks=pytest.mark.slow),
        pytest.param(24, marks=pytest.mark.slow),
    ],
)
@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.slow
def test_verify_stays_within_50_mib_and_six_times_its_input(name, mebibytes):
    size = Path("in").write_bytes(AWKWARD[name]((mebibytes << 20) - 1000))
    done, peak = peak_memory([*TAILSEAL, "verify", "in"])
    assert done.returncode in (20, 21)
    assert peak < 50 + 6 * size / (1 << 20)


def test_a_search_that_runs_out_says_so_and_repair_goes_further():
    data = AWKWARD["quoted short lines"](6 << 20)
    found = diagnose(data)
    assert (found.cause, found.repairable, found.diagnosed) == ("line-prefix", False, False)
    printed = cli("verify", input=data).stdout
    assert b"stopped at its limit" in printed
    assert b"`tailseal repair`, which searches further" in printed
    assert repair(data).envelope == seal(b"a\n" * (6 << 18))


@pytest.mark.parametrize("channel", [bytes, lambda data: data.replace(b"\n", b"\r\n")])
def test_a_large_message_that_was_cut_is_still_known_for_that(channel):
    found = diagnose(channel(seal(b"a line\n" * (2 << 20)))[: 9 << 20])
    assert (found.cause, found.diagnosed) == ("tail-lost", True)


def test_check_says_when_it_stopped_looking():
    pool = mailbox.Pool.create(".")
    mailbox.register(pool, "bob")
    mailbox.send(pool, "bob", "bob", "> \u00e9&amp;\n>From ".encode() * 200_000)
    (path,) = Path(".agentchute/loop/inbox/bob").iterdir()
    path.write_bytes(path.read_bytes().replace(b"From", b"Fram", 1))
    assert b"stopped at its limit" in ok(cli("mail", "check", "--as", "bob"))


def test_working_in_slices_changes_no_result(monkeypatch):
    monkeypatch.setattr(base, "_SLICE", 100)
    chance = random.Random(0)
    units = [b"\\\\", b"\\n", b"\\ud83d\\ude00", b"\\u00e9", b"a", b"words " * 9, b"\n", b"\n> "]
    for _ in range(300):
        data = b"".join(chance.choices(units, k=200))
        assert base.replace_each(ESCAPE, unescape, data) == re.sub(
            ESCAPE, lambda m: unescape(m[0]), data
        )
        assert (
            base.sub_in_lines(rb"\n> ", b"\n", data) == (b"\n" + data).replace(b"\n> ", b"\n")[1:]
        )


def test_hits_that_wait_in_a_file_behave_as_a_list():
    rng, hits, plain = random.Random(1), HitList(io.BytesIO()), []
    for offset in range(20_000):
        plain.append(Hit(offset, 1, "altered"))
        hits.append(plain[-1])
        if rng.random() < 0.002:
            since = offset - rng.choice([0, 3, 255, 256, 700])
            assert hits.pop_since(since) == [hit for hit in plain if hit.offset >= since]
            plain = [hit for hit in plain if hit.offset < since]
    assert len(plain) > 2000
    assert list(hits) == plain
