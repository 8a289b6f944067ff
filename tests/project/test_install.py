"""Installing as users do, outside the checkout. These reach the package index."""

import json
import re
import sys
from pathlib import Path

import pytest

from support import BUILD_ENV, git, ok, one_line_error, run, scratch_clone
from tailseal import __version__, seal
from tailseal_conformance._suites import SUITES

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("install")]
UV = Path(sys.executable).with_name("uv")
SAMPLE = ["intact-spec-example", "split-empty", "read-spec-example", "claude-creation"]
SAMPLE += ["seal-empty", "messages-in-order"]


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    return scratch_clone(tmp_path_factory.mktemp("caf\u00e9 clone"))


@pytest.fixture(scope="module")
def sources(clone, tmp_path_factory):
    dist = tmp_path_factory.mktemp("dist")
    # By default, build makes the sdist, and then the wheel from it.
    ok(run([sys.executable, "-m", "build", "--outdir", dist, clone], env=BUILD_ENV))
    return {
        "wheel": next(dist.glob("*.whl")).as_uri(),
        "git": clone.as_uri().replace("file://", "git+file://localhost"),
    }


@pytest.mark.parametrize(
    "tool, source", [("pip", "wheel"), ("pip", "git"), ("uv", "wheel"), ("uv", "git")]
)
def test_the_base_has_no_dependency_and_the_extra_scores_it(tool, source, sources):
    ok(run([sys.executable, "-m", "venv", "--without-pip", "env"]))
    python, program, suite = (
        Path("env/bin", name).absolute() for name in ("python", "tailseal", "tailseal-conformance")
    )
    install = (
        [UV, "pip", "install", "--python", python]
        if tool == "uv"
        else [sys.executable, "-m", "pip", "--python", python, "install"]
    )
    ok(run([*install, f"tailseal @ {sources[source]}"], env=BUILD_ENV))
    assert [path.name for path in Path("env").rglob("*.dist-info")] == [
        f"tailseal-{__version__}.dist-info"
    ]
    assert len(list(Path("env").rglob("tailseal*/py.typed"))) == 2
    assert ok(run([program, "seal"], b"text")) == seal(b"text")
    assert ok(run([python, "-m", "tailseal", "--version"])) == f"tailseal {__version__}\n".encode()
    one_line_error(run([suite, "run"]), "[conformance]", code=2)

    ok(run([*install, f"tailseal[conformance] @ {sources[source]}"], env=BUILD_ENV))
    only = [word for name in SAMPLE for word in ("--only", name)]
    report = json.loads(
        ok(run([suite, "run", "--suite", "all", *only, "--json", "--html", "report.html"]))
    )
    assert Path(ok(run([suite, "export"])).decode().strip()).is_file()
    assert [run["role"] for run in report["runs"]] == [
        role for one in SUITES.values() for role in one.roles
    ]


def test_the_first_command_of_the_readme_in_a_fresh_clone(clone):
    env = {**BUILD_ENV, "PYTHON": sys.executable}
    assert b"3 passed, 0 failed" in ok(
        run([clone / "conformance/run", "--only", "intact-empty"], env=env)
    )
    again = run([clone / "conformance/run", "--", "true"], env={**env, "LC_ALL": "C"})
    assert (again.returncode, again.stderr) == (1, b"")
    assert ok(run(["git", "status", "--porcelain"], cwd=clone)) == b""


def test_the_pre_commit_hook_refuses_a_cut_message(clone):
    commit = git("rev-parse", "HEAD", cwd=clone).decode().strip()
    shown = re.search(
        r"(?s)```text\n(repos:.*?)```", (clone / "docs/verifying.md").read_text("utf-8")
    )[1]
    settings = shown.replace("URL-OR-PATH-OF-THIS-REPOSITORY", str(clone)).replace(
        "A-COMMIT", f'"{commit}"'
    )
    Path("project").mkdir()
    Path("project/.pre-commit-config.yaml").write_text(settings, "utf-8")
    Path("project/notes.txt").write_text("Not sealed, and not checked.")
    git("init", "-q", cwd="project")

    def pre_commit(message):
        Path("project/note.sealed").write_bytes(message)
        git("add", ".", cwd="project")
        environment = {**BUILD_ENV, "PRE_COMMIT_HOME": str(Path("cache").absolute())}
        return run([sys.executable, "-m", "pre_commit", "run"], cwd="project", env=environment)

    assert b"Passed" in pre_commit(seal(b"Do not publish.")).stdout
    refused = pre_commit(seal(b"Do not publish.")[:33])
    assert (refused.returncode, b"note.sealed: truncated" in refused.stdout) == (1, True)
    git("config", "core.autocrlf", "input", cwd="project")
    assert b"note.sealed: altered" in pre_commit(seal(b"Do not\r\npublish.\r\n")).stdout
