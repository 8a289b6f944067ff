"""Each file of a release, used from outside the checkout; the action; and the workflows."""

import json
import os
import re
import sys
import tarfile
from pathlib import Path

import pytest
import yaml

from support import BUILD_ENV, ROOT, conformance, git, need, ok, one_line_error, run, scratch_clone
from tailseal import __version__, parts, seal
from tailseal.cli import GROUP
from tailseal.cli._completion import _commands

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("release")]
WORKFLOWS = sorted(ROOT.glob(".github/workflows/*.yml"))


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """The one that `.ci/run` has built, or else a new one."""
    if built := os.environ.get("RELEASE"):
        return Path(built)
    need("go")
    clone, folder = scratch_clone(tmp_path_factory.mktemp("clone")), tmp_path_factory.mktemp("dist")
    ok(run([sys.executable, clone / ".ci/release.py", folder], env=BUILD_ENV))
    return folder


def test_every_file_has_its_checksum(release):
    checked = ok(run(["sha256sum", "--check", "SHA256SUMS"], cwd=release)).decode()
    assert sorted(re.findall("(.*): OK", checked)) == sorted(
        set(os.listdir(release)) - {"SHA256SUMS"}
    )
    assert (release / "tailseal.html").read_bytes().startswith(b"<!doctype html>")
    starts = {path.name.split("-")[2]: path.read_bytes()[:4] for path in release.glob("*-verify-*")}
    assert starts == {"linux": b"\x7fELF", "macos": b"\xcf\xfa\xed\xfe", "windows": b"MZ\x90\0"}


@pytest.mark.parametrize(
    "name", [f"tailseal-{__version__}-py3-none-any.whl", f"tailseal-{__version__}.tar.gz"]
)
def test_the_wheel_and_the_sdist_install(release, name):
    ok(
        run(
            [
                Path(sys.executable).with_name("uv"),
                "pip",
                "install",
                "--target",
                "site",
                release / name,
            ],
            env=BUILD_ENV,
        )
    )
    env = {"PYTHONPATH": "site"}
    assert ok(run([sys.executable, "-S", "-m", "tailseal", "seal"], b"text", env=env)) == seal(
        b"text"
    )


def test_the_one_file_needs_only_python(release):
    pyz = [sys.executable, "-I", "-S", release / "tailseal.pyz"]
    assert ok(run([*pyz, "seal", "--exec", "--", "echo", "text"])) == seal(b"text\n")
    assert ok(run([*pyz, "repair"], seal(b"a\n").replace(b"\n", b"\r\n"))) == seal(b"a\n")
    ok(run([*pyz, "completion", "bash"]))  # It imports every command.
    for words in (["setup", "--as", "a"], ["hook", "install"]):
        one_line_error(run([*pyz, *words, "--vendor", "claude"]), "installed with pip")
    ok(conformance("run", "--only", "crlf-*", "--", *pyz, "verify"))


def test_the_static_verifier_passes_the_archives_vectors(release):
    (archive,) = release.glob("tailseal-vectors-*.tar.gz")
    with tarfile.open(archive) as packed:
        packed.extractall(filter="data")
    verifier = (
        release / f"tailseal-verify-linux-{'arm64' if os.uname().machine == 'aarch64' else 'amd64'}"
    )
    (vectors,) = Path().glob("*/vectors")
    assert not json.loads(ok(conformance("run", "--vectors", vectors, "--json", "--", verifier)))[
        "partial"
    ]
    assert b"ld-linux" not in verifier.read_bytes()
    assert ok(run([verifier, "--version"], env={})).split()[1].decode() == __version__
    assert run([verifier], parts.split(b"word " * 500, 900)[0], env={}).returncode == 20


def test_the_man_page_has_every_command_and_option(release):
    need("groff")
    done = run(["groff", "-man", "-Tascii", "-ww", "-P-cbou", "-rLL=200n", release / "tailseal.1"])
    shown = ok(done).decode()
    assert done.stderr == b""
    for command in _commands(GROUP):
        assert f"tailseal{command.path}" in shown
        flags = {flag for option in command.options for flag in option.flags}
        assert {flag for flag in flags if flag not in shown} <= {"--help", "--version"}


def test_a_release_is_not_built_into_a_folder_that_holds_something():
    need("go")
    Path("notes").touch()
    one_line_error(
        run([sys.executable, ROOT / ".ci/release.py", "."], env=BUILD_ENV), "not an empty folder"
    )


def test_the_action_fails_a_wrong_implementation_and_says_why():
    """GitHub is not here, so its one script is run as GitHub would run it."""
    action = yaml.safe_load((ROOT / "conformance/action.yml").read_text())
    Path("action").mkdir()
    env = BUILD_ENV | {
        "GITHUB_ACTION_PATH": str(scratch_clone(Path("action").absolute()) / "conformance"),
        "GITHUB_STEP_SUMMARY": "summary.md",
        "PYTHON": sys.executable,
        "COMMAND": "sh -c 'exit 0' 2>&1 | tee log",
        "OPTIONS": "--only crlf-* \\\n  --only \\ intact-empty\n",
        "REPORT": action["inputs"]["report"]["default"],
    }
    Path("crlf-decoy").touch()
    done = run(["bash", "-eo", "pipefail", "-c", action["runs"]["steps"][-1]["run"]], env=env)
    assert (done.returncode, b"FAIL verify/crlf-" in done.stdout) == (1, True)
    assert "crlf-" in Path("summary.md").read_text() and Path(env["REPORT"]).is_file()


def test_the_workflows_and_the_manuals_use_of_the_action():
    need("actionlint")
    shown = re.search(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/implementing.md").read_text("utf-8"))[
        1
    ]
    git("init", "-q", cwd=".")
    Path("conformance").mkdir()
    Path("conformance/action.yml").write_bytes((ROOT / "conformance/action.yml").read_bytes())
    Path(".github/workflows").mkdir(parents=True)
    for path in WORKFLOWS:
        Path(".github/workflows", path.name).write_bytes(path.read_bytes())
    Path(".github/workflows/shown.yml").write_text(
        re.sub(r"\S+/conformance@\S+", "./conformance", shown)
    )
    ok(run(["actionlint"]))
