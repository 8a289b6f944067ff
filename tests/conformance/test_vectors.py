import json
from pathlib import Path

import pytest

from support import ROOT, TAILSEAL, conformance, git, ok, scratch_clone, validate
from tailseal_conformance import load_vectors
from tailseal_conformance._catalog import decode_bytes
from tailseal_conformance._parts_table import join
from tailseal_conformance._stream_table import read_pipe, receive
from tailseal_conformance._suites import SUITES


@pytest.mark.slow
@pytest.mark.parametrize("suite", ["envelope", "parts", "stream"])
def test_the_reference_passes_the_deep_cases(suite):
    """The gate scores it on all the others."""
    options = "--suite", suite, "--deep", "--only", "deep-*", "--timeout", 30, "--json"
    report = json.loads(ok(conformance("run", *options, timeout=900)))
    assert tuple(run["role"] for run in report["runs"]) == SUITES[suite].roles


@pytest.mark.slow
@pytest.mark.parametrize("suite", SUITES)
def test_it_also_passes_when_it_is_started_for_each_case_and_not_forked(suite):
    kinds = {(vector.family, vector.roles): vector.id for vector in load_vectors(suite)}
    sample = [word for name in kinds.values() for word in ("--only", name)]
    ok(conformance("run", "--suite", suite, "--role", "all", *sample, "--", *TAILSEAL, "{role}"))


@pytest.mark.slow
def test_generating_again_gives_the_committed_bytes():
    ok(conformance("generate", "-o", "again"))
    files = [path for path in Path("again").rglob("*") if path.is_file()]
    assert len(files) > 150
    for path in files:
        assert path.read_bytes() == (ROOT / "vectors" / path.relative_to("again")).read_bytes(), (
            path
        )
        if path.name == "manifest.json":
            validate(json.loads(path.read_bytes()), "manifest")


@pytest.mark.parametrize("setting", ["true", "input"])
@pytest.mark.slow
def test_git_leaves_their_line_ends_alone(tmp_path, setting):
    origin = scratch_clone(tmp_path / "origin")
    git("-c", f"core.autocrlf={setting}", "clone", "-q", origin, "clone", cwd=tmp_path)
    assert [v.data for v in load_vectors(folder=tmp_path / "clone/vectors")] == [
        v.data for v in load_vectors()
    ]


def test_the_families_and_the_four_first_faults():
    vectors = {vector.id: vector for vector in load_vectors()}
    families = {
        "intact",
        "truncated",
        "altered",
        "crlf",
        "uppercase-hash",
        "unsealed",
        "unsupported",
    }
    assert {vector.family for vector in vectors.values()} == families
    whole, cut = vectors["intact-4769-bytes"].data, vectors["truncated-4769-to-4085"].data
    assert (len(whole), whole[:4085], cut[-1:]) == (4769, cut, b".")
    assert {
        "intact-awkward-body",
        "crlf-hashed-lf-wrote-crlf",
        "uppercase-hash-all",
    } <= vectors.keys()


@pytest.mark.slow
def test_the_stream_vectors_agree_with_the_rules_as_the_suite_states_them():
    """A recipe gives its result by hand, and the fuzzer takes its own from the table."""
    readers = [vector for vector in load_vectors("stream") if "seal-stream" not in vector.roles]
    for vector in readers:
        content = json.loads(vector.data)
        if "messages" in content:
            found = receive(map(decode_bytes, content["messages"]), content.get("id"))
        else:
            found = read_pipe(decode_bytes(content["input"]))
        wanted = (
            vector.expected["verdict"],
            decode_bytes(content["released"]),
            content.get("missing"),
        )
        assert found == wanted, vector.id
    assert len(readers) > 150


def test_the_vectors_of_parts_agree_with_the_rules_as_the_suite_states_them():
    joins = [vector for vector in load_vectors("parts") if "join" in vector.roles]
    for vector in joins:
        content = json.loads(vector.data)
        wanted = vector.expected["verdict"], decode_bytes(content["whole"])
        assert join(list(map(decode_bytes, content["parts"]))) == wanted, vector.id
    assert len(joins) > 150


def test_no_envelope_vector_holds_a_part_or_a_frame():
    assert [vector.id for vector in load_vectors() if b"TAILSEAL-" in vector.data] == []
