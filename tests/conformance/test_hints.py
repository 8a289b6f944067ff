"""Failures are grouped by their cause, and a hint that is given is true."""

import functools
import json
import random
import sys

import pytest

from support import ROOT, conformance, need, validate
from tailseal_conformance import score
from tailseal_conformance._cases import compare
from tailseal_conformance._causes import causes_of
from tailseal_conformance._process import Outcome
from tailseal_conformance._selection import Selection, choose
from tailseal_conformance._table import EXIT_CODES, verdict_of
from tailseal_conformance._wrong import WRONG, faults_of, with_faults
from tailseal_conformance._wrong.plain import Plain

pytestmark = pytest.mark.slow

BATCHES = {b.role: b for b in choose(Selection("all", "all")) if faults_of(b.role)}
WORDING = {
    rule
    for file in ROOT.glob("vectors/*/requirements.json")
    for rule in json.loads(file.read_bytes())
}
ADAPTER = ROOT / "tests/conformance/adapter.py"
# The reference's file with faults put in, so that it shares no code with the wrong readers.
PATCHED = """
import io, os, sys
sys.path.insert(0, sys.argv[1])
import envelope
os.set_blocking(0, True)
data = sys.stdin.buffer.read()
{}
sys.exit(envelope.verify(data).verdict.exit_code)
"""
# As people first write them: on text, with no thought of bytes.
TEXT_MODE_READER = r"""
import hashlib, re, sys
text = open(0, encoding="utf-8").read()
rest = text.removeprefix("\ufeff").lstrip(" \t\r\n")
words = "TAILSEAL/1 BEGIN bytes="
if begin := re.match(words + r"(0|[1-9][0-9]{0,14})\n\n", rest):
    body, tail = rest[begin.end() :][: int(begin[1])], rest[begin.end() + int(begin[1]) :]
    end = f"\nTAILSEAL/1 END bytes={begin[1]} sha256="
    got = tail[: len(end)] + tail[len(end) :][:64].lower()
    end += hashlib.sha256(body.encode()).hexdigest()
    if not end.startswith(got) or tail[len(end) :].strip(" \t\r\n"):
        sys.exit(21)
    sys.exit(0 if got == end else 20)
if words.startswith(rest) or re.fullmatch(words + r"(0|[1-9][0-9]{0,14})\n?", rest):
    sys.exit(20)
if (version := re.match("TAILSEAL/([0-9]+)", rest)) and version[1] != "1":
    sys.exit(23)
sys.exit(21 if "TAILSEAL/" in text or "\0".join("TAILSEAL/") in text else 22)
"""
WRITER_WITH_NO_FINAL_LF = r"""
cat > "$$"; n=$(wc -c < "$$"); printf 'TAILSEAL/1 BEGIN bytes=%d\n\n' $n; cat "$$"
printf '\nTAILSEAL/1 END bytes=%d sha256=%s' $n "$(sha256sum < "$$" | cut -c-64)"
"""


def hints_for(names, role="verify"):
    kind = {"seal": "writer", "join": "joiner", "join-stream": "receiver"}.get(role, "reader")
    return {f"your {kind} seems to {WRONG[name].__doc__}." for name in names}


@functools.cache
def trials_of(role):
    vectors = [(case, case.trial()) for case in BATCHES[role].cases if case.is_vector]
    return [(case, trial) for case, trial in vectors if not trial.conditions]


def causes_for(play, role, largest=300_000):
    """`play` stands for a command: it takes the role and the trial."""
    batch = BATCHES[role]
    tried = [
        (case, compare(Outcome(*play(role, trial)), case.exit_code, trial.stdout))
        for case, trial in trials_of(role)
        if trial.size <= largest
    ]
    causes = causes_of(batch, tried)
    grouped = sorted(name for cause in causes for name in cause["cases"])
    assert grouped == sorted(case.id for case, mismatch in tried if mismatch)
    return causes


def of_io(causes):
    """Part the hints about failing and non-blocking I/O from the other causes."""
    rules = "ENV-READ-ERROR", "ENV-WRITE-ERROR"
    found = [c for c in causes if c["kind"] == "known-fault" and c["rule"] in rules]
    return found, [cause for cause in causes if cause not in found]


def hints_in(causes):
    return {cause["summary"] for cause in causes if cause["kind"] == "known-fault"}


@pytest.mark.parametrize("name", WRONG)
def test_a_fault_alone_is_one_group_with_its_hint_and_a_rule_that_exists(name):
    wrong = WRONG[name]
    role = wrong.roles[0]
    (cause,) = causes_for(wrong.run, role, 99 << 20 if wrong.rule == "STREAM-LIMIT" else 300_000)
    assert hints_in([cause]) == hints_for([name], role)
    assert cause["rule"] in WORDING


@pytest.mark.parametrize("role", BATCHES)
def test_most_of_three_faults_get_all_three_hints_and_none_a_false_one(role):
    chance, names = random.Random(0), faults_of(role)
    trials, whole = 20, 0
    for _ in range(trials):
        faults = chance.sample(names, 3)
        given = hints_in(causes_for(with_faults(faults, role).run, role))
        assert given <= hints_for(faults, role), faults
        whole += given == hints_for(faults, role)  # One fault can hide another altogether.
    assert whole > trials / 2


@pytest.mark.parametrize("seed", range(6))
def test_failures_at_random_get_no_hint(seed):
    chance = random.Random(seed)

    def play(role, trial):
        data = trial.stdin
        is_wrong = chance.random() < (0.02, 0.1, 0.5)[seed % 3]
        return [chance.choice([*EXIT_CODES.values()]) if is_wrong else EXIT_CODES[verdict_of(data)]]

    assert hints_in(causes_for(play, "verify")) == set()


def test_a_first_draft_gets_a_hint_for_each_of_its_faults():
    draft = ROOT.parent / "shared/first-draft.pl"
    if not draft.exists():
        pytest.skip("../shared/first-draft.pl is absent")
    need("perl")
    done = conformance("run", "--role", "all", "--json", "--", "perl", draft, "{role}")
    validate(report := json.loads(done.stdout), "report")
    faults = [
        "skips-all-white-space",
        "misses-partial-bom",
        "compares-version-as-number",
        "allows-leading-zeros",
        "allows-any-length",
        "trims-a-cut-end-line",
        "folds-the-whole-end-line",
        "compares-partial-digest-case",
        "misses-cut-in-the-length",
        "misses-utf16",
    ]
    for run in report["runs"][:2]:
        of_reads, others = of_io(run["causes"])
        assert {cause["summary"] for cause in others} == hints_for(faults)
        assert any("take a read error for the end" in cause["summary"] for cause in of_reads)
    # The two roles fail alike, so each cause is shown once, with one example and one rule.
    labels = [line.split()[0] for line in done.stderr.decode().splitlines() if line]
    assert {labels.count(label) for label in ("Likely", "FAIL", "input", "rule")} == {
        len({hint for run in report["runs"] for hint in run["hints"]})
    }


@pytest.mark.parametrize(
    "fault, names",
    [
        (
            "envelope.UTF16_TRACE = envelope.TRACE; data = data.strip()",
            ["misses-utf16", "trims-the-input"],
        ),
        ("data = data if len(data) % 7 else b'x'", []),
    ],
)
def test_known_faults_are_named_first_and_an_unknown_one_is_not(fault, names):
    reader = [sys.executable, "-S", "-c", PATCHED.format(fault), ROOT / "reference/tailseal"]
    done = conformance("run", "--json", "--", *reader)
    (run,) = json.loads(done.stdout)["runs"]
    assert (done.returncode, set(run["hints"])) == (1, hints_for(names))
    assert done.stderr.startswith(b"Likely cause") == bool(names)
    assert done.stderr.count(b"\nFAIL ") <= 6


def test_a_joiner_is_told_of_two_faults_and_sees_the_header_that_it_took():
    faults = ["numbers-in-any-spelling", "sorts-as-text"]
    adapter = [sys.executable, str(ADAPTER), "+".join(faults)]
    (run,) = score(adapter=adapter, suite="parts")["runs"]
    assert {cause["summary"] for cause in run["causes"]} == hints_for(faults, "join")
    shown = {result["id"]: result.get("failure") for result in run["results"]}
    assert "number=1 count=01 bytes=14" in shown["altered-header-count-leading-zero"]["input"]


@pytest.mark.parametrize("adapters_fault, is_named", [("", True), ("sorts-as-text", False)])
def test_a_fault_of_size_is_named_once_every_vector_passes(adapters_fault, is_named):
    (case,) = (case for case in BATCHES["join"].cases if case.id == "large-parts")
    model, batch = with_faults(filter(None, [adapters_fault]), "join"), BATCHES["join"]
    tried = [
        (one, compare(Outcome(*model.run("join", trial)), one.exit_code, trial.stdout))
        for one, trial in trials_of("join")
    ]
    causes = causes_of(batch, [*tried, (case, compare(Outcome(20), 0, None))])
    assert any("on a large input alone" in hint for hint in hints_in(causes)) == is_named


def test_a_reader_in_text_mode():
    (run,) = score([sys.executable, "-S", "-c", TEXT_MODE_READER])["runs"]
    faults = ["reads-in-text-mode", "decodes-strictly", "counts-characters"]
    (of_reads,), others = of_io(run["causes"])
    assert {cause["summary"] for cause in others} == hints_for(faults)
    assert "EAGAIN" in of_reads["summary"]


def test_a_reader_that_takes_offset_0_for_not_found():
    reader = TEXT_MODE_READER.replace('"TAILSEAL/" in text', 'text.find("TAILSEAL/") > 0')
    reader = reader.replace(
        '"\\0".join("TAILSEAL/") in text', 'text.find("\\0".join("TAILSEAL/")) > 0'
    )
    (run,) = score([sys.executable, "-S", "-c", reader])["runs"]
    assert hints_for(["misses-a-trace-at-the-start"]) <= set(run["hints"])


def test_a_writer_that_encodes_its_output():
    need("iconv")
    writer = f"{{ {WRITER_WITH_NO_FINAL_LF} echo; }} | iconv -f latin1 -t utf-8"
    # This script also mishandles failing input and output, which has hints of its own.
    others = ["non-blocking-*", "read-error-*"]
    (run,) = score(["sh", "-c", writer], role="seal", skip=others)["runs"]
    assert set(run["hints"]) == hints_for(["encodes-what-it-writes"], "seal")


def test_a_writer_without_the_final_lf():
    (run,) = score(["sh", "-c", WRITER_WITH_NO_FINAL_LF], role="seal")["runs"]
    assert set(run["hints"]) == hints_for(["omits-the-final-lf"], "seal")


def test_an_unknown_fault_shows_its_smallest_example_and_the_rule_that_decides_it():
    def play(role, trial):
        verdict = verdict_of(trial.stdin)
        return [EXIT_CODES["unsealed" if verdict == "unsupported" else verdict]]

    cause, *_ = causes_for(play, "verify")
    assert cause["summary"].startswith("unsealed where it should be unsupported")
    assert (cause["rule"], cause["cases"][0]) == ("ENV-UNSUPPORTED", "unsupported-bare-0")


@pytest.mark.parametrize("compared", [slice(28, 32), slice(0, 32, 4), slice(2, 30), slice(0, 3)])
def test_a_weak_comparison_that_is_not_known_gets_no_hint_of_a_narrower_one(compared):
    class Unknown(Plain):
        def is_same(self, stated, right):
            return stated[compared] == right[compared]

    (cause,) = causes_for(Unknown().run, "verify")
    assert (cause["kind"], cause["rule"]) == ("alike", "ENV-DIGEST")


def test_cases_that_were_never_run_are_no_evidence():
    def hints(fault, *options):
        reader = [sys.executable, "-S", "-c", PATCHED.format(fault), ROOT / "reference/tailseal"]
        done = conformance("run", "--json", *options, "--", *reader)
        return set(json.loads(done.stdout)["runs"][0]["hints"])

    accepts_all, misses_utf16 = "sys.exit(0)", "envelope.UTF16_TRACE = envelope.TRACE"
    assert hints(accepts_all, "--only", "altered-digest-bit-*") == set()
    assert hints(accepts_all, "--last-failed", "--only", "altered-digest-bit-in-digit-6*") == set()
    assert (
        hints(misses_utf16) == hints(misses_utf16, "--last-failed") == hints_for(["misses-utf16"])
    )
    assert hints("sys.exit(22)", "--last-failed") == set()
