import fcntl
import functools
import json
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

from support import BUILD_ENV, ROOT, conformance, need, ok, peak_memory, run
from tailseal import seal
from tailseal_conformance._suites import SUITES

pytestmark = pytest.mark.slow

PORTS = ROOT / "conformance" / "ports"
# The command's name: its folder, its make target, and what building and linting need.
BUILDS = {
    "js": ("javascript", "build", ["node"], ["npm"]),
    "go": ("go", "build", ["go"], ["gofmt"]),
    "rust": ("rust", "build", ["cargo"], ["cargo-clippy", "rustfmt"]),
    "c": ("c", "build", ["cc"], ["clang-tidy"]),
    "c-sanitized": ("c", "sanitized", ["cc"], []),
    "java": ("java", "build", ["javac", "jar", "java"], ["mvn"]),
}
FIVE = [name for name in BUILDS if name != "c-sanitized"]
WITH_PARTS_AND_STREAMS = ["js", "go", "rust"]
PACKAGING_TOOLS = {"js": ["npm"], "c": ["cmake", "pkg-config", "c++", "jq"], "java": ["mvn"]}


def side_by_side(names):
    """Give each port's tests to one worker, so that the ports are tested at the same time."""
    return [pytest.param(name, marks=pytest.mark.xdist_group(BUILDS[name][0])) for name in names]


@pytest.fixture(autouse=True)
def lock_the_ports_in_use(request):
    """A test with no port of its own uses them all, and none may be rebuilt meanwhile."""
    group = request.node.get_closest_marker("xdist_group")
    with ExitStack() as stack:
        for folder in group.args if group else sorted({build[0] for build in BUILDS.values()}):
            fcntl.flock(stack.enter_context(open(PORTS / folder / "Makefile")), fcntl.LOCK_EX)
        yield


@functools.cache
def built(name):
    folder, target, tools, _ = BUILDS[name]
    need("make", *tools)
    if folder == "c" and run(["cc", "-E", "-"], b"#include <openssl/evp.h>\n").returncode:
        need("libcrypto's headers")
    ok(run(["make", "-C", PORTS / folder, target], env=BUILD_ENV))
    return PORTS / "bin" / f"tailseal-{name}"


@pytest.mark.parametrize("name", side_by_side(FIVE))
def test_its_linter_and_its_own_tests(name):
    folder, _, _, tools = BUILDS[name]
    built(name)
    need(*tools)
    ok(run(["make", "-C", PORTS / folder, "lint", "test"], env=BUILD_ENV))


@pytest.mark.parametrize("name", side_by_side(FIVE))
def test_its_package_from_a_project_outside_the_checkout(name):
    built(name)
    need(*PACKAGING_TOOLS.get(name, []))
    ok(run(["make", "-C", PORTS / BUILDS[name][0], "package-test"], env=BUILD_ENV))


@pytest.mark.xdist_group("javascript")
def test_the_page_in_a_browser():
    need("make", "npm", "google-chrome" if shutil.which("google-chrome") else "chromium")
    ok(run(["make", "-C", PORTS / "javascript", "page-check", "page-test"], env=BUILD_ENV))


def of_each_suite(names):
    return [
        pytest.param(name, suite, marks=pytest.mark.xdist_group(BUILDS[name][0]))
        for name in names
        for suite in ["envelope", *(["parts", "stream"] * (name in WITH_PARTS_AND_STREAMS))]
    ]


def scored(name, suite, *options):
    options = ["--suite", suite, "--role", "all", "--timeout", 30, "--json", *options]
    report = json.loads(ok(conformance("run", *options, "--", built(name), "{role}", timeout=2400)))
    assert tuple(run["role"] for run in report["runs"]) == SUITES[suite].roles
    assert not any(run["counts"]["not-run"] for run in report["runs"])
    return report


@pytest.mark.parametrize("name, suite", of_each_suite(BUILDS))
def test_every_role_in_depth(name, suite):
    assert not scored(
        name, suite, "--deep", "--adapter", shlex.join([str(built(name)), "adapter"])
    )["partial"]


@pytest.mark.parametrize("name, suite", of_each_suite(FIVE))
def test_the_vectors_with_a_process_for_each(name, suite):
    """The test above has run them all, and has started the command for these families already.

    Node and Java start slowly, so they get the cases whose ids end in a t, which are of every role.
    """
    families = ["slow", "non-blocking", "stopped", "read-error", "write-error"]
    sample = ["--only", "*t"] * (name in ("js", "java"))
    scored(
        name, suite, *sample, *(word for family in families for word in ("--skip", f"{family}-*"))
    )


@pytest.mark.parametrize("name", side_by_side(FIVE))
def test_verifies_in_constant_memory(name):
    done, mebibytes = peak_memory(
        [built(name), "verify"], input=seal(bytes(300 << 20)), stdout=subprocess.DEVNULL
    )
    assert done.returncode == 0
    assert mebibytes < 150


@pytest.mark.parametrize("name", side_by_side(["go", "rust", "c-sanitized"]))
def test_a_short_fuzz(name):
    assert b"No disagreement" in ok(
        conformance("fuzz", "--role", "open", "--inputs", 300, "--", built(name), "open")
    )


@pytest.mark.parametrize("role", ["open", "join"])
@pytest.mark.parametrize("name", side_by_side(["go", "rust"]))
def test_a_short_fuzz_of_streams(name, role):
    options = ["--suite", "stream", "--role", role, "--inputs", 200]
    assert b"No disagreement" in ok(conformance("fuzz", *options, "--", built(name), "{role}"))


@pytest.mark.parametrize("suite", ["parts", "stream"])
def test_the_matrix_of_parts_and_of_streams_with_one_that_does_nothing(suite):
    for name in WITH_PARTS_AND_STREAMS:
        built(name)
    done = conformance("matrix", "--suite", suite, "--timeout", 30, "--", "true", cwd=ROOT)
    rows = [line.split() for line in done.stdout.decode().splitlines()[-6:-1]]
    assert [row[0] for row in rows] == ["reference", *WITH_PARTS_AND_STREAMS, "yours"]
    # Doing nothing is right for one body, the empty one.
    assert [row[1:] for row in rows] == [["20/20"] * 4 + ["1/20"]] * 4 + [["0/20"] * 4 + ["1/20"]]
    assert done.returncode == 1


def test_the_matrix_and_one_that_agrees_only_with_itself():
    for name in FIVE:
        built(name)
    # Its writer turns LF into CRLF, and its reader hides that by turning it back.
    script = (
        "import sys, tailseal; data = sys.stdin.buffer.read();"
        "sys.stdout.buffer.write(tailseal.seal(data.replace(b'\\n', b'\\r\\n')) if sys.argv[1] == 'seal'"
        " else tailseal.unseal(data).replace(b'\\r\\n', b'\\n'))"
    )
    done = conformance("matrix", "--timeout", 30, "--", sys.executable, "-c", script, cwd=ROOT)
    rows = [line.split() for line in done.stdout.decode().splitlines()[-8:-1]]
    assert [row[0] for row in rows] == ["reference", *FIVE, "yours"]
    assert [[cell == "20/20" for cell in row[1:]] for row in rows] == [[True] * 6 + [False]] * 6 + [
        [False] * 6 + [True]
    ]
    assert done.returncode == 1
