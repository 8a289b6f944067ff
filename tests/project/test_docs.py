"""The examples in the README and in docs/ run, and print what they show.

In a `console` block, `...` is any text, and `[exit N]` a command's exit code where it is not 0.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from support import ROOT, ok, run, scratch_clone
from tailseal_conformance import load_vectors
from tailseal_conformance._wrong import WRONG

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Where each command of an `sh` block is run instead, since it installs, recurses or needs a vendor.
RUN_ELSEWHERE = {
    "conformance/run": "test_install.py",
    "tests/run": ".ci/run",
    "pip install": "test_install.py",
    "tailseal-conformance matrix": "test_ports.py",
    "tailseal handoff launch": "test_delivery.py",
    "tailseal handoff hook install": "test_delivery.py",
}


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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path_factory):
    text = page.read_text("utf-8")
    clone = scratch_clone(tmp_path_factory.mktemp("clone")) if "$CLONE" in text else ""
    env = {
        **os.environ,
        "CLONE": str(clone),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    for block in (token for token in MarkdownIt().parse(text) if token.type == "fence"):
        if block.info == "console":
            play_console(block.content, env)
        elif block.info == "pycon":
            example = doctest.DocTestParser().get_doctest(
                block.content, {}, page.name, str(page), block.map[0]
            )
            assert doctest.DocTestRunner().run(example).failed == 0
        elif block.info == "python":
            Path("test_example.py").write_text(block.content)
            ok(run([sys.executable, "-m", "pytest", "-q", "test_example.py"]))
        else:
            assert block.info == "text" or all(
                line.startswith(tuple(RUN_ELSEWHERE)) for line in block.content.splitlines()
            )


def test_links_lead_somewhere():
    pages = [
        *PAGES,
        *(ROOT / "spec").glob("*.md"),
        *(ROOT / "conformance/ports").glob("*/README.md"),
    ]
    links = [
        (page, link)
        for page in pages
        for link in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    ]
    assert len(links) > 20
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_the_counts_in_the_readme_are_true():
    text = " ".join((ROOT / "README.md").read_text("utf-8").split())
    assert f"{len(load_vectors())} envelope vectors" in text
    assert f"each of {len(WRONG)} deliberately wrong" in text
