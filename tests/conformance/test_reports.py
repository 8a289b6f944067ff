import json
import os
import re
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from support import DATA, TAILSEAL, conformance, need, one_line_error

HOSTILE = "</dd><script>document.title='run'</script><img src=x> ``` | [a](b) **c**"
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(autouse=True)
def merged(scratch_folder):
    commands = {
        "good": [*TAILSEAL, "open"],
        HOSTILE: ["sh", "-c", 'echo "$0"; printf "\\n\\`\\`\\`\\n%s" "$0" >&2', HOSTILE],
    }
    for number, (name, command) in enumerate(commands.items()):
        done = conformance(
            "run",
            "--role",
            "open",
            "--only",
            "truncated-in-*",
            "--name",
            name,
            "--json",
            "--",
            *command,
        )
        Path(f"{number}.json").write_bytes(done.stdout)
    assert (
        conformance(
            "report", "0.json", "1.json", "--html", "r.html", "--markdown", "r.md"
        ).returncode
        == 1
    )


def test_markdown_keeps_an_implementations_output_as_text():
    tokens = MarkdownIt("commonmark").enable("table").parse(Path("r.md").read_text())
    inline = [child for token in tokens for child in token.children or []]
    assert not {"html_block", "html_inline", "link_open", "image"} & {
        token.type for token in tokens + inline
    }
    assert HOSTILE in [token.content for token in inline]
    assert sum(token.type == "td_open" for token in tokens) == 10
    assert all(token.content.count(HOSTILE) >= 2 for token in tokens if token.type == "fence")


@pytest.mark.slow
def test_the_page_leads_from_a_requirement_to_the_failing_input():
    browser = next(filter(shutil.which, ["google-chrome", "chromium-browser"]), "chromium")
    need(browser)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(
            executable_path=shutil.which(browser), args=OFFLINE
        ).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(Path("r.html").absolute().as_uri())
        assert page.locator("#requirements thead th").all_inner_texts() == [
            "requirement",
            "good",
            HOSTILE,
        ]
        assert page.locator("h1").inner_text().endswith("cases failed, in a partial run")
        assert page.locator("h2").all_inner_texts()[:2] == ["Scores", "What is wrong"]
        assert page.locator("#scores tbody th").all_inner_texts() == ["good", HOSTILE]
        assert HOSTILE in page.locator(".cause").first.inner_text()
        row = page.locator("#requirements tr", has_text="ENV-FRAME")
        assert row.locator("td.pass").inner_text() == "1 passed"
        assert row.locator("td.fail summary").inner_text() == "1 failed"
        row.locator("td.fail summary").click()
        row.get_by_text("open/truncated-in-body").click()
        shown = page.locator("article:target").inner_text()
        assert r'"TAILSEAL/1 BEGIN bytes=16\n\nDo not"' in shown
        assert HOSTILE in shown
        assert (page.title(), page.locator("script, img").count(), len(requests)) == (
            "Tailseal conformance",
            0,
            1,
        )
        page.evaluate("document.querySelectorAll('details').forEach(one => { one.open = true; })")
        for width in (320, 800):
            page.set_viewport_size({"width": width, "height": 600})
            assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_two_runs_with_one_name_stay_apart_and_the_roles_of_one_stay_together():
    good, bad = (json.loads(Path(f"{number}.json").read_text()) for number in (0, 1))
    bad["runs"][0]["implementation"] = "good"
    good["runs"].append({**good["runs"][0], "role": "verify"})
    for name, report in {"0.json": good, "1.json": bad}.items():
        Path(name).write_text(json.dumps(report))
    files = ["--html", "r.html", "--markdown", "r.md", "--junit", "r.xml"]
    done = conformance("report", "0.json", "1.json", *files)
    for text in (done.stdout.decode(), *(Path(name).read_text() for name in files[1::2])):
        assert set(re.findall(r"good \(run (\d)\)", text)) == {"1", "2"}
    row = Path("r.html").read_text().partition("<summary>ENV-FRAME")[2].partition("<tr>")[0]
    assert re.findall(r"\d+ (?:passed|failed)", row) == ["2 passed", "1 failed"]
    summary = Path("r.md").read_text()
    assert summary.index("| implementation |") < summary.index("###")


def test_a_file_that_is_no_report():
    Path("bad.json").write_text("{}")
    one_line_error(
        conformance("report", "bad.json", "--html", "none.html"), "bad.json", "schema", code=2
    )
    assert not os.path.exists("none.html")


def test_a_report_of_the_release_still_opens_and_is_not_taken_for_a_whole_run():
    old = DATA / "after-0.1/report-of-0.1.json"
    done = conformance("report", old, "--markdown", "r.md", "--html", "r.html", "--junit", "r.xml")
    assert (done.returncode, done.stderr) == (1, b"")
    for text in (done.stdout.decode(), Path("r.md").read_text(), Path("r.html").read_text()):
        assert "verify/truncated-empty" in text
        assert "does not record its selection" in text
