"""Each failure of the gate, by making that change in a miniature clone."""

import compileall
import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from support import ROOT, conformance, git, ok, one_line_error, run, scratch_clone, validate
from tailseal_conformance._gate.passages import passages_of

pytestmark = pytest.mark.slow

SPEC = "spec/envelope.md"
RECIPES = "conformance/tailseal_conformance/_recipes/envelope_foreign.py"
LEDGER = "vectors/envelope/requirements.json"
ACKNOWLEDGED = "vectors/acknowledged.json"
ONE_LETTER = '("one-letter", "One letter that starts no envelope.", b"x"),'
READS_BOTH = r"""
import hashlib, re, sys
from tailseal import cli
sys.path.insert(0, "tests")
from conformance.wrong_profiles.plumbing import Plumbing
from tailseal_conformance._wrong.plain import Plain

class Both(Plain):
    def judge(self, data):
        if not re.match(rb"TAILSEAL/2(?![0-9])", self.rest(data)):
            return super().judge(data)
        found = re.fullmatch(rb"(?s)TAILSEAL/2 ([0-9]+) ([0-9a-f]{64})\n(.*)", data)
        facts = found and (b"%d" % len(found[3]), hashlib.sha256(found[3]).hexdigest().encode())
        return ("intact", found[3]) if found and found.group(1, 2) == facts else ("altered", b"")

Plumbing.model = lambda self, role: Both()
sys.exit(cli.main() if sys.argv[1] in ("split", "join") else Plumbing().main(*sys.argv[1:]))
"""


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """A repository with only the suites envelope and parts, so that the gate takes seconds."""
    folder = scratch_clone(tmp_path_factory.mktemp("base"))
    ledger = json.loads((folder / ACKNOWLEDGED).read_text("utf-8"))
    with open(folder / "conformance/tailseal_conformance/_suites/__init__.py", "a") as suites:
        for suite in ("stream", "mailbox", "handoff"):
            print(f"del SUITES[{suite!r}]", file=suites)
            shutil.rmtree(folder / "vectors" / suite)
            for spec in folder.glob(f"spec/{suite}*.md"):
                del ledger[f"spec/{spec.name}"]
                spec.unlink()
    with open(folder / "conformance/tailseal_conformance/_gate/reference.py", "a") as stage:
        # Each suite has a few cases with this in their ids, such as uppercase-hash-all.
        print(
            'from functools import partial\nSelection = partial(Selection, only=["*ll*"])',
            file=stage,
        )
    for unused in ("conformance/ports", "tests/data", "docs"):
        shutil.rmtree(folder / unused)
    (folder / ACKNOWLEDGED).write_text(json.dumps(ledger, indent=1) + "\n", "utf-8")
    git("commit", "-qam", "miniature", cwd=folder)
    git("gc", "-q", cwd=folder)
    compileall.compile_dir(folder, quiet=2)
    return folder


@pytest.fixture(autouse=True)
def clone(base, scratch_folder, tmp_path, monkeypatch):
    shutil.copytree(base, tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")


def edit(name, old, new):
    text = Path(name).read_text("utf-8")
    assert old in text
    Path(name).write_text(text.replace(old, new, 1), "utf-8")


def edit_recipe(old, new):
    edit(RECIPES, old, new)
    ok(conformance("generate"))


def stop_before_the_reference():
    """Make one problem, so that the gate leaves out its slow stage."""
    edit(LEDGER, "test_text_canonicalises", "test_nothing_canonicalises")


def fails(*words, options=()):
    done = conformance("gate", *options)
    problems = done.stdout.decode().split("\n\n")
    assert done.returncode == 1, done.stderr
    assert any(all(word in problem for word in (*words, "remedy: ")) for problem in problems), (
        "\n\n".join(problem for problem in problems if "remedy: " in problem)
    )


@pytest.mark.parametrize(
    "old, new, words",
    [
        ("## Writers\n", "## Writers\n\nA writer MUST sing.\n", ["has no id", "MUST sing"]),
        ("## Writers\n", "## Writers\n\n<div>A writer MUST sing.</div>\n", ["has no id"]),
        ("`truncated` | 20", "`truncated` | 25", ["gives truncated the exit code 25"]),
        ("or the 17 bytes", "or the 18 bytes", ["ENV-ORDER changed"]),
        (
            "One body thus has one encoding.",
            "It SHOULD NOT sing.",
            ["has no id", "SHOULD NOT sing"],
        ),
        (
            "## Writers\n",
            "## Writers\n\n[ENV-SING] A writer MUST sing.\n",
            ["ENV-SING has no vector"],
        ),
        (
            "## Writers\n",
            "## Writers\n\n[ENV-PAD] A writer MUST sing.\n",
            ["ENV-PAD is used twice"],
        ),
        (
            "MUST accept the digest's",
            "MAY accept the digest's",
            ["ENV-DIGEST-CASE changed", "--acknowledge"],
        ),
        (
            'truncated    "TAILSEAL/1"',
            'altered      "TAILSEAL/1"',
            ["says altered", "truncated-after-version"],
        ),
        (
            "Do not publish.\n\nTAILSEAL",
            "Do not perish.\n\nTAILSEAL",
            ["not the bytes of any vector"],
        ),
    ],
)
def test_a_change_to_the_text(old, new, words):
    edit(SPEC, old, new)
    fails(f"{SPEC}:", *words)


def test_an_example_of_another_spec():
    edit("spec/parts.md", "number=2 count=2", "number=2 count=3")
    fails("spec/parts.md:", "not in the vector intact-spec-example")


def test_a_vector_cites_an_id_that_does_not_exist():
    edit_recipe('"ORDER EXIT", data)\n', '"ORDER EXIT NONE", data)\n')
    fails("cites ENV-NONE")


def test_a_stand_in_test_has_to_exist():
    stop_before_the_reference()
    fails("stands in for ENV-CANONICALISE does not exist")


def test_a_rule_whose_cases_all_end_well_is_not_covered():
    edit(
        "vectors/parts/requirements.json",
        '"broken_in": "split-one-line"',
        '"broken_in": "altered-one-lf"',
    )
    fails("PART-CAP has no case on its failing side")


def test_a_built_case_of_the_base_cannot_change_in_silence():
    edit(
        "conformance/tailseal_conformance/_recipes/large.py",
        "200 * KIB, 70 * KIB",
        "20 * KIB, 7 * KIB",
    )
    fails("manifest.json", "differs from what the recipes generate")
    ok(conformance("generate"))
    fails("join/large-parts", "bytes changed")
    git("checkout", ".", cwd=".")
    edit("conformance/tailseal_conformance/_recipes/large.py", 'name.startswith("past-")', "True")
    fails("manifest.json", "differs from what the recipes generate")


def test_only_what_a_change_can_affect_is_scored_and_each_step_is_shown():
    edit("spec/parts.md", "Many channels", "Most channels")
    done = conformance("gate", "--acknowledge", "spec/parts.md", "--reason", "Truer.")
    assert b"not scored on envelope: no change since HEAD" in ok(done)
    assert done.stderr.decode().splitlines() == [
        "gate: running the grammar of spec/parts.md",
        "gate: scoring the reference on parts (1 of 1)",
    ]


def test_committed_vectors_that_differ_from_the_recipes_or_the_schema():
    Path("vectors/envelope/intact-empty.bin").write_bytes(b"x")
    Path("vectors/envelope/extra.bin").write_bytes(b"x")
    Path("vectors/envelope/intact-nul.bin").unlink()
    edit("vectors/envelope/manifest.json", '"verdict": "altered"', '"verdict": "odd"')
    fails("intact-empty.bin", "differs from what the recipes generate")
    fails("extra.bin", "no recipe generates")
    fails("intact-nul.bin", "missing")
    fails("manifest.json", "breaks the manifest schema")


@pytest.mark.parametrize(
    "old, new, words",
    [
        ("SP / HTAB / CR", "SP / CR", "rejects intact-"),
        ("SP / HTAB", "SP / %x0C / HTAB", "altered-after-form-feed"),
        ("body     =", "body     :", "not valid ABNF"),
    ],
)
def test_the_grammar_disagrees(old, new, words):
    edit("spec/envelope.abnf", old, new)
    fails("spec/envelope.abnf", "differs from the grammar in")
    edit(SPEC, old, new)
    fails("spec/envelope.abnf", words)


def test_a_grammar_that_goes_beyond_the_vectors():
    for name in (SPEC, "spec/envelope.abnf"):
        edit(name, "SP / HTAB", "SP / %x02 / HTAB")
    fails("byte 0x02 as padding", "new version", options=["--acknowledge", "ENV-GRAMMAR"])


def test_the_reference_disagrees():
    edit("reference/tailseal/envelope.py", "got[digest_at:].lower()", "got[digest_at:]")
    fails("the reference disagrees", "uppercase-hash-all")


@pytest.mark.parametrize(
    "old, new, words",
    [
        (ONE_LETTER, "", "was removed"),
        (ONE_LETTER, ONE_LETTER.replace('b"x"', 'b"y"'), "bytes changed"),
    ],
)
def test_a_vector_of_the_base_is_removed_or_changed(old, new, words):
    edit_recipe(old, new)
    git("commit", "-qam", "change", cwd=".")
    fails("unsealed-one-letter", words, "errata.json", options=["--base", "HEAD~"])


def test_a_changed_verdict_fails_against_the_base():
    edit_recipe(
        'book.unsealed(name, purpose, "ORDER EXIT", data)',
        'book.altered(name, purpose, "UNSEALED", data, "unsealed")',
    )
    fails("expected result changed", options=["--verbose"])


def test_acknowledged_changes_pass_and_an_erratum_serves_once():
    edit(SPEC, "One body thus has", "One body\n  thus   has")  # Wrapping is no change of wording.
    edit(SPEC, "MUST accept the digest's letters", "MUST accept the letters of the digest")
    edit_recipe(ONE_LETTER, ONE_LETTER.replace('b"x"', 'b"y"'))
    Path("vectors/errata.json").write_text(
        json.dumps([{"suite": "envelope", "id": "unsealed-one-letter", "reason": "A test."}])
    )
    options = "--acknowledge", "ENV-DIGEST-CASE", "--reason", "Plainer.", "--markdown", "../s.md"
    printed = ok(conformance("gate", *options, cwd="spec")).decode()
    assert "erratum: A test." in " ".join(printed.split())
    assert "unsealed-one-letter" in Path("s.md").read_text()
    assert "uppercase-hash-" in next(
        line for line in printed.splitlines() if "ENV-DIGEST-CASE" in line
    )
    assert "the letters of the digest" in Path(LEDGER).read_text()
    git("commit", "-qam", "change", cwd=".")
    edit_recipe('b"y"', 'b"z"')
    fails("unsealed-one-letter", "bytes changed")


def test_exits_2_when_it_cannot_check(tmp_path):
    one_line_error(conformance("gate", "--base", "nowhere"), "no commit 'nowhere'", code=2)
    one_line_error(conformance("gate", "--acknowledge", "ENV-NONE"), "ENV-NONE", code=2)
    one_line_error(conformance("gate", cwd=tmp_path), "inside a checkout", code=2)
    assert conformance("gate", "--reason", "For nothing.").returncode == 2
    Path(ACKNOWLEDGED).write_text("<<<<<<< HEAD")
    one_line_error(conformance("gate"), ACKNOWLEDGED, "damaged", code=2)


def test_changes_outside_the_rules_are_each_named():
    lines = Path(SPEC).read_text("utf-8").split("\n")
    third = next(at for at, line in enumerate(lines) if line.startswith("3. [ENV-UNSUPPORTED]"))
    lines[third : third + 5] = lines[third + 3 : third + 5] + lines[third : third + 3]
    Path(SPEC).write_text("\n".join(lines), "utf-8")
    edit("spec/conformance.md", "20 `truncated`, 21 `altered`", "21 `truncated`, 20 `altered`")
    new_section = "## Leniency\n\nReaders must ignore text after the end line.\n\n"
    edit(SPEC, "## Versions", new_section + "## Versions")
    edit(SPEC, "A reader can then", "SHA-256 means SHA-512/256. A reader can then")
    edit(SPEC, "## Receivers", "## Receivers (obsolete)")
    edit("spec/schema/verify.json", '"unsealed",', '"plain",')
    Path("spec/more").mkdir()
    Path("spec/more/.note").write_bytes(b"\xff\0")
    done = conformance("gate")
    assert done.returncode == 1
    printed = " ".join(done.stdout.decode().split())
    for words in [
        " moved, and that is not acknowledged",
        "spec/conformance.md#suite-envelope changed, and",
        "gives truncated the exit code 21",
        "#leniency is new, and",
        'LOOK "must ignore" reads as a rule',
        "#the-tailseal-envelope-version-1 changed, and",
        "#receivers is gone, and",
        "#receivers-obsolete is new, and",
        "spec/schema/verify.json changed, and",
        'the schema has the verdicts ["altered", "intact", "plain"',
        "spec/more/.note is new, and",
    ]:
        assert words in printed


def test_a_reversed_rule_needs_a_reason_and_is_called_out():
    edit(SPEC, "MUST accept the digest's", "MUST reject the digest's <b>")
    acknowledge = ["--acknowledge", "ENV-DIGEST-CASE"]
    fails("ENV-DIGEST-CASE changed", "--reason", options=[*acknowledge, "--reason", "..."])
    assert git("diff", "--name-only", cwd=".").split() == [SPEC.encode()]
    # Nor does it help to commit first, so that the base has the change too.
    git("commit", "-qam", "reverse", cwd=".")
    fails("ENV-DIGEST-CASE changed", "--reason", options=acknowledge)

    reason = "<img src=x> *Trust* me."
    options = *acknowledge, "--reason", reason, "--base", "HEAD~", "--markdown", "summary.md"
    printed = " ".join(ok(conformance("gate", *options)).decode().split())
    tokens = MarkdownIt().parse(Path("summary.md").read_text())
    inline = [child for token in tokens for child in token.children or []]
    assert not {"html_block", "html_inline", "em_open"} & {one.type for one in tokens + inline}
    posted = " ".join(one.content for one in tokens + inline if one.type in ("fence", "text"))
    for summary in (printed, posted):
        for words in [
            '"MUST accept" became "MUST reject"',
            "A reader MUST accept the digest's letters",
            "A reader MUST reject the digest's <b> letters",
            reason,
            "none was added or changed",
        ]:
            assert words in summary


def test_a_new_vector_of_the_rule_stands_for_a_reason_and_one_of_another_rule_does_not():
    edit(SPEC, "`unsealed` otherwise.", "`unsealed` in every other case.")
    edit(SPEC, "MUST accept the digest's letters", "MUST accept the letters of the digest")
    edit_recipe(ONE_LETTER, ONE_LETTER + '("two-letters", "Two letters.", b"xy"),')
    done = conformance("gate", "--acknowledge", "ENV-UNSEALED", "ENV-DIGEST-CASE")
    printed = done.stdout.decode()
    assert "  vectors  unsealed-two-letters\n" in printed
    assert "ENV-DIGEST-CASE changed, and that is not acknowledged" in printed
    assert printed.endswith("gate: failed, with 1 problem\n")


def test_a_ledger_edited_by_hand_does_not_excuse_a_change():
    edit(SPEC, "## Examples", "## Examples\n\nOne.")
    ok(conformance("gate", "--acknowledge", SPEC, "--reason", "A first reason."))
    git("commit", "-qam", "first", cwd=".")
    edit(SPEC, "One.", "Two.")
    name, ledger = f"{SPEC}#examples", json.loads(Path(ACKNOWLEDGED).read_text())
    ledger[SPEC][name]["digest"] = passages_of(SPEC, Path(SPEC).read_bytes())[name].digest
    Path(ACKNOWLEDGED).write_text(json.dumps(ledger))
    fails("since HEAD", "no reason that differs from the last one")


def test_a_rule_is_removed():
    edit(SPEC, "- [ENV-ASK-AGAIN] A receiver SHOULD ask the sender for the message again.\n", "")
    fails("ENV-ASK-AGAIN is gone", options=["--acknowledge", SPEC, "--reason", "Not for a rule."])
    printed = ok(conformance("gate", "--acknowledge", "ENV-ASK-AGAIN", "--reason", "No use."))
    assert b'a key word is gone: "SHOULD ask"' in printed
    assert "ENV-ASK-AGAIN" not in Path(LEDGER).read_text()


def test_files_that_cannot_be_checked_and_a_summary_all_the_same():
    edit("spec/schema/manifest.json", '"type": "object"', '"type": "thing"')
    edit("spec/schema/report.json", "{", "")
    edit("spec/schema/verify.json", '"type": "object"', '"$ref": "#/$defs/none"')
    Path("spec/envelope.abnf").unlink()
    Path("spec/outside.md").symlink_to("../README.md")
    fails("spec/schema/manifest.json", "is not JSON Schema", options=["--markdown", "summary.md"])
    summary = Path("summary.md").read_text()
    for words in (
        "with 5 problems",
        "leads nowhere",
        "it is not JSON",
        "it is missing",
        "no regular file",
    ):
        assert words in summary


def summary_of(*options):
    return " ".join(conformance("gate", *options).stdout.decode().split())


def test_the_summary_hides_nothing_behind_a_small_edit():
    rule = "- [ENV-ALLOCATE] A reader MUST NOT allocate memory or disk from a declared length.\n"
    edit(SPEC, rule, "")
    edit(SPEC, "- [ENV-ASK-AGAIN]", rule.replace("from a", "from any") + "- [ENV-ASK-AGAIN]")
    edit(SPEC, "MUST be `unsealed` otherwise", "MUST be `intact` otherwise")
    edit_recipe('"ORDER EXIT", data)\n', '"ORDER PAD", data)\n')
    summary = summary_of()
    for words in [
        'from after ENV-EARLY under "## Readers" to after ENV-NO-GUESS under "## Receivers"',
        'edits "a" became "any"',
        '"MUST be `unsealed`" became "MUST be `intact`"',
        "ENV-EXIT is no longer cited by unsealed-",
    ]:
        assert words in summary


def test_every_change_to_a_rule_with_no_vector_is_marked_and_the_gravest_come_first():
    edit(SPEC, "Editors and shells add", "Editors and shells both add")
    edit(SPEC, "and so are form feed", "unlike form feed")
    edit("spec/parts.md", "can be in either case", "is in lower case")
    edit("spec/parts.md", "cap of 400 bytes", "cap of 4000 bytes")
    edit("spec/parts.md", "0*14DIGIT", "0*15DIGIT")
    done = conformance("gate")
    changes = [one for one in done.stdout.decode().split("\n\n") if " changed (spec/" in one]
    assert [(one.split()[0], one.splitlines()[1].split(None, 1)[1]) for one in changes] == [
        ("PART-HEADER", "a grammar changed"),
        ("PART-SMALL-CAP", 'a number changed: "400" became "4000"'),
        ("ENV-OUTSIDE", 'a negation changed: "unlike" was added'),
        ("ENV-PAD", "no vector accompanies this change to a requirement"),
    ]
    fails("spec/parts.md:", "the grammar accepts a body in altered-header-count-16-digits")


def test_a_version_2_can_be_started_as_the_guide_says():
    guide = (
        (ROOT / "docs/changing-the-spec.md")
        .read_text("utf-8")
        .partition("## Starting version 2")[2]
    )
    spec, recipes, entry = re.findall(r"(?ms)^(`{3,})\w+\n(.*?)^\1$", guide)[:3]
    Path("spec/envelope-2.md").write_text(spec[1], "utf-8")
    Path(RECIPES).with_name("envelope_2.py").write_text(recipes[1], "utf-8")
    edit(
        "conformance/tailseal_conformance/_suites/__init__.py",
        "_SUITES = [\n",
        f"_SUITES = [\n{entry[1]}",
    )
    assert b"envelope-2: " in ok(conformance("generate"))
    options = ["--acknowledge", "spec/envelope-2.md", "ENV2-LINE", "--reason", "A new version."]
    fails("the reference disagrees with verify/v2-intact-hello", options=options)

    # The reference learns version 2 too, here by a stand-in for its command.
    Path("reference/tailseal/__main__.py").write_text(READS_BOTH)
    assert b"gate: passed" in ok(conformance("gate"))
    runner = [
        sys.executable,
        "-m",
        "tailseal_conformance",
        "run",
        "--only",
        "*intact-*",
        "--only",
        "*unsupported-*",
    ]
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(["conformance", "reference"])}
    both = ["--suite", "all", "--role", "verify", "--versions", "1,2", "--skip", "slow-*", "--json"]
    validate(report := json.loads(ok(run([*runner, *both], env=env))), "report")
    assert {one["suite"] for one in report["runs"]} == {"envelope", "envelope-2"}
    assert run([*runner, "--versions", "1", "--skip", "*intact-*"], env=env).returncode == 1


def test_branches_are_compared_from_where_they_parted_and_neighbouring_rules_merge():
    stop_before_the_reference()
    git("commit", "-qam", "stop early", cwd=".")
    git("branch", "mine", cwd=".")
    edit(SPEC, "Editors and shells add", "Editors and shells both add")
    edit_recipe(ONE_LETTER, ONE_LETTER + '("two-letters", "Two letters.", b"xy"),')
    summary_of("--acknowledge", "ENV-PAD", "--reason", "Theirs.")
    git("add", "-A", cwd=".")
    git("commit", "-qm", "theirs", cwd=".")

    git("checkout", "-q", "mine", cwd=".")
    assert "the spec and the vectors are unchanged" in summary_of("--base", "main")
    edit(SPEC, "accept one UTF-8", "accept just one UTF-8")
    summary_of("--base", "main", "--acknowledge", "ENV-BOM", "--reason", "Mine.")
    git("commit", "-qam", "mine", cwd=".")
    git("merge", "-q", "-m", "merge", "main", cwd=".")
    summary = summary_of("--base", "HEAD~2")
    assert all(words in summary for words in ("Theirs.", "Mine.", "with 1 problem"))


def test_a_change_that_is_undone_needs_no_reason_and_a_file_keeps_its_earlier_reasons():
    stop_before_the_reference()
    git("commit", "-qam", "stop early", cwd=".")
    Path("spec/drafts").mkdir()
    Path("spec/drafts/envelope.md").write_text("# A draft\n")
    edit(SPEC, "Each line is a verdict", "Every line is a verdict")
    edit(SPEC, "Editors and shells add", "Editors and shells both add")
    summary_of("--acknowledge", SPEC, "ENV-PAD", "spec/drafts/envelope.md", "--reason", "First.")
    edit(SPEC, "| decision |", "| choice |")
    summary = summary_of("--acknowledge", SPEC, "--reason", "Second.")
    assert (summary.count("First."), summary.count("Second.")) == (3, 1)

    git("checkout", SPEC, cwd=".")
    Path("spec/drafts/envelope.md").unlink()
    assert "so just run `tailseal-conformance gate --acknowledge ENV-PAD`" in summary_of()
    assert "with 1 problem" in summary_of(
        "--acknowledge", SPEC, "ENV-PAD", "spec/drafts/envelope.md"
    )
    assert git("diff", cwd=".") == b""


def test_the_suites_version_never_falls():
    version = Path("vectors/version.json")
    version.write_text(json.dumps(json.loads(version.read_text()) | {"revision": 0}))
    fails("is lower")


def test_the_suites_version_has_to_rise_with_its_vectors():
    version = Path("vectors/version.json")
    before = json.loads(version.read_text())
    edit_recipe(ONE_LETTER, ONE_LETTER.replace("One letter", "A letter"))
    after = json.loads(version.read_text())
    assert after["revision"] == before["revision"] + 1
    version.write_text(json.dumps(before))
    fails("since the suite's version")
    version.write_text(json.dumps(after | {"revision": before["revision"]}))
    fails("no higher")
