"""The examples in the README and in docs/ run, and print what they show.

In a `console` block, `...` is any text, and `[exit N]` a command's exit code where it is not 0.
A `python` block is a test, or with `file=NAME` a program for a later `console` block to run.
"""

import doctest
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from nats_servers import free_port
from reference.damage.test_cases import CASES, REPAIRABLE
from support import ROOT, need, ok, run, scratch_clone
from tailseal import seal, stream
from tailseal_conformance import load_vectors
from tailseal_conformance._wrong import WRONG

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The commands of `sh` blocks install, recurse or need a vendor, so each is run somewhere else: in
# this file, by these words.
RUN_ELSEWHERE = (
    "conformance/run",
    "tests/run",
    "pip install",
    "go install",
    "tailseal-conformance matrix",
    "tailseal-conformance gate",
    "tailseal-conformance run -- ./my-reader",
    "tailseal setup",
    "tailseal doctor",
    "tailseal handoff launch",
    "tailseal handoff hook install",
)


def with_our_commands():
    return {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def play_console(text, env):
    for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", text):
        if command == 'cd "$CLONE"':
            os.chdir(env["CLONE"])
            continue
        done = run(["sh", "-c", command], env=env, stderr=subprocess.STDOUT)
        printed = done.stdout.decode().replace("\r\n", "\n") + (
            f"[exit {done.returncode}]\n" if done.returncode else ""
        )
        assert re.fullmatch(".*".join(map(re.escape, shown.split("..."))), printed, re.DOTALL), (
            f"$ {command}\n{printed}"
        )
        assert ("[exit " in shown) == bool(done.returncode), command


def stop_server_of_example(pid_file):
    """An example that fails halfway leaves it running. Its folder shows that it is still ours."""
    with suppress(OSError):
        pid = int(pid_file.read_text())
        if Path(f"/proc/{pid}/cwd").resolve() == pid_file.parent.resolve():
            os.kill(pid, signal.SIGKILL)


def as_test_case(page):
    runs_a_whole_suite = page.name in ("changing-the-spec.md", "implementing.md")
    return pytest.param(page, id=page.name, marks=[pytest.mark.slow] if runs_a_whole_suite else [])


@pytest.mark.parametrize("page", [as_test_case(page) for page in PAGES])
def test_the_examples_run(page, tmp_path_factory, request):
    if page.name == "recipes.md":
        need("ssh-keygen")
    if page.name in ("recipes.md", "inside-an-agent.md") and sys.version_info < (3, 11):
        pytest.skip("the MCP SDK needs Python 3.11")
    text = page.read_text("utf-8")
    clone = scratch_clone(tmp_path_factory.mktemp("clone")) if "$CLONE" in text else ""
    env = {**with_our_commands(), "CLONE": str(clone)}
    if page.name == "across-machines.md":
        need("nats-server")
        # The usual port may be that of a server which is not ours.
        port, configuration = str(free_port()), clone / "docs/nats/server.conf"
        text = text.replace("4222", port)
        configuration.write_text(configuration.read_text().replace("4222", port))
        request.addfinalizer(partial(stop_server_of_example, Path("nats.pid").absolute()))
    for block in (token for token in MarkdownIt().parse(text) if token.type == "fence"):
        if block.info == "console":
            play_console(block.content, env)
        elif block.info == "pycon":
            example = doctest.DocTestParser().get_doctest(
                block.content, {}, page.name, str(page), block.map[0]
            )
            assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example).failed == 0
        elif block.info.startswith("python file="):
            Path(block.info.partition("=")[2]).write_text(block.content)
        elif block.info == "python":
            Path("test_example.py").write_text(block.content)
            ok(run([sys.executable, "-m", "pytest", "-q", "test_example.py"]))
        else:
            # tests/conformance/test_gate.py follows the guide to version 2.
            assert block.info in ("text", "markdown", "py", "yaml") or all(
                line.startswith(RUN_ELSEWHERE) for line in block.content.splitlines()
            )


def test_the_example_of_the_handoff_spec_runs():
    (example,) = re.findall(
        r"(?s)```console\n(.*?)```", (ROOT / "spec/handoff.md").read_text("utf-8")
    )
    transcript, commands = example.partition("\n")[2].split("END\n")
    Path("session.jsonl").write_text(transcript)
    play_console(f"{commands}[exit 40]\n", with_our_commands())


def test_the_files_that_the_architecture_names_exist():
    named = re.findall(
        r"`([\w./]+\.py|[\w./]+/)`", (ROOT / "docs/architecture.md").read_text("utf-8")
    )
    homes = (
        ROOT,
        ROOT / "reference/tailseal",
        ROOT / "conformance/tailseal_conformance",
        ROOT / "tests",
    )
    assert len(named) > 20
    assert [
        name
        for name in named
        if "NAME" not in name and not any((home / name).exists() for home in homes)
    ] == []


def test_links_lead_somewhere():
    pages = [
        *PAGES,
        *(ROOT / "spec").glob("*.md"),
        *(ROOT / "conformance/ports").glob("*/*.md"),
        *(ROOT / "conformance/ports").glob("*/docs/*.md"),
    ]
    links = [
        (page, link)
        for page in pages
        for link in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    ]
    assert len(links) > 20
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize(
    "page", [*PAGES, *(ROOT / "spec").glob("*.md")], ids=lambda page: page.name
)
def test_links_to_headings_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#([^)]+)", page.read_text("utf-8")):
        headings = re.findall(
            r"(?m)^#+ (.*)", (page.parent / (file or page.name)).read_text("utf-8")
        )
        assert anchor in [
            re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings
        ]


def test_the_counts_in_the_readme_are_true():
    text = " ".join((ROOT / "README.md").read_text("utf-8").split())
    assert f"{len(load_vectors())} envelope vectors" in text
    assert f"{len(load_vectors('stream'))} stream vectors" in text
    assert f"each of {len(WRONG)} deliberately wrong" in text
    assert f"Of {len(CASES)} messages" in text
    assert f"`repair` restores {len(REPAIRABLE)}." in text


def test_the_overhead_is_as_stated():
    text = (ROOT / "docs/streams.md").read_text("utf-8")
    token, end = stream.seal([b"word"])
    assert f"| {len(seal(b'')) - 2}, and 2 for each digit" in text
    assert f": {len(seal(bytes(10))) - 10} for a body of 10 to 99" in text
    assert f": {len(token) - 4} for a short token" in text
    assert f"of {len(end)} bytes or so" in text
