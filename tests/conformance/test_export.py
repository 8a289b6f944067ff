import csv
import json
import os
import re
import shutil
import tarfile
from pathlib import Path

import pytest

from support import ROOT, conformance, need, ok, run
from tailseal import __version__
from tailseal_conformance import load_vectors
from tailseal_conformance._suites import SUITES


@pytest.fixture
def unpacked():
    path = ok(conformance("export", "-o", "new/dist")).decode().strip()
    assert re.fullmatch(rf"new/dist/tailseal-vectors-{__version__}-[0-9a-f]{{12}}\.tar\.gz", path)
    ok(run(["tar", "-xzf", path]))
    return Path(Path(path).name.removesuffix(".tar.gz")).absolute()


def test_the_archive_has_every_suite_and_says_which_they_are(unpacked):
    about = json.loads((unpacked / "version.json").read_text())
    for suite in SUITES:
        exported = load_vectors(suite, unpacked / "vectors")
        assert [(v.id, v.data) for v in exported] == [(v.id, v.data) for v in load_vectors(suite)]
    for name in ("LICENSE", "spec/envelope.md", "spec/schema/manifest.json"):
        assert (unpacked / name).read_bytes() == (ROOT / name).read_bytes()
    done = conformance("run", "--vectors", unpacked / "vectors", "--only", "intact-empty", "--json")
    (scored, *_) = json.loads(ok(done))["runs"]
    assert about["suites"]["envelope"] == scored["suite_digest"]
    assert about["version"] == scored["suite_version"]


def test_it_is_the_same_each_time(unpacked):
    again = Path(ok(conformance("export")).decode().strip())
    assert again.read_bytes() == (Path("new/dist") / again).read_bytes()
    with tarfile.open(again) as archive:
        assert {(member.mtime, member.uid, member.uname) for member in archive} == {(0, 0, "")}


def test_the_index_says_what_the_manifest_does(unpacked):
    with open(unpacked / "vectors/envelope/index.tsv") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for row, vector in zip(rows, load_vectors(), strict=True):
        assert (row.pop("file"), row.pop("roles")) == (vector.path.name, ",".join(vector.roles))
        stated = {key: value for key, value in row.items() if value != "-"}
        assert stated == {key: str(value) for key, value in vector.expected.items()}


@pytest.mark.slow
def test_the_example_runs_the_archive_with_no_python_and_can_fail(unpacked):
    need("node")
    example = ROOT / "conformance/ports/javascript/examples/vectors.test.js"
    command = [shutil.which("node"), "--test", "--test-reporter=tap", example]
    env = {"HOME": os.environ["HOME"], "PATH": "", "TAILSEAL_VECTORS": str(unpacked / "vectors")}
    assert f"# pass {len(load_vectors())}\n" in ok(run(command, env=env)).decode()
    manifest = unpacked / "vectors/envelope/manifest.json"
    manifest.write_text(
        manifest.read_text().replace('"altered",\n    "exit', '"intact",\n    "exit', 1)
    )
    assert "# fail 1\n" in run(command, env=env).stdout.decode()
