"""What a delivery holds: the brief, what fits its budget, and no secret."""

import json
import random
import re
from pathlib import Path

import pytest

from support import cli, git, ok, one_line_error
from tailseal.handoff import Handoff, delta
from tailseal.handoff._parts import text_of, token_of
from tailseal_conformance._recipes import calls as c
from tailseal_conformance._recipes import transcripts as t

KEY = "sk-ant-api03-" + "Zx9" * 20
RUN, EDIT, _ = c.TOOLS["claude"]
PAIR = "--from", "a", "--to", "b"


@pytest.fixture(autouse=True)
def linked(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    Handoff().link("claude", "a.jsonl", agent="a")
    Handoff().link("codex", "b.jsonl", agent="b")


def append(*rows):
    with open("a.jsonl", "ab") as file:
        file.write(t.jsonl(*rows))


def talk(*texts, first=1):
    append(
        *(t.claude(n, ("assistant", "user")[n % 2], text) for n, text in enumerate(texts, first))
    )


def deliver(**options):
    """Prepare and acknowledge, and return the text."""
    parts = [
        Path(path).read_text("utf-8") for path in Handoff().prepare("a", "b", **options)["parts"]
    ]
    if parts:
        Handoff().ack(map(token_of, parts))
    return "".join(text_of(parts))


def test_the_brief_says_where_the_work_is_and_what_was_done(write, monkeypatch):
    git("init", "-q", "-b", "fix-login", cwd=".")
    with monkeypatch.context() as patch:
        patch.setenv("GIT_COMMITTER_DATE", "2025-01-01T00:00:00Z")
        git("commit", "-q", "--allow-empty", "-m", "Long before", cwd=".")
    git("commit", "-q", "--allow-empty", "-m", f"Add a test with {KEY}", cwd=".")
    write("login.py", "")
    todos = [{"content": "Fix", "status": "completed"}, {"content": "Ship", "status": "pending"}]
    append(
        t.claude(1, "user", "Fix the login."),
        *EDIT(2, str(Path.cwd() / "login.py")),
        *RUN(4, "pytest -x", "early\n" * 900 + "AssertionError: no cookie", 1),
        c.claude_call(6, "TodoWrite", {"todos": todos}),
        c.claude_call(7, "Agent", {"description": "Look"}),
        c.claude_result(7, "It is the cookie."),
        t.claude(9, "user", "We fix the login.", isCompactSummary=True),
        c.claude_call(10, "Bash", {"command": "make"}) | {"gitBranch": "older"},
    )
    brief, _, rest = deliver().partition("\n\n== user (new)\n")
    assert rest == "| Fix the login."
    for lines in (
        f"Folder:\n>   {Path.cwd()}\n",
        "Branch:\n>   fix-login\n> Branch that the session recorded:\n>   older\n",
        "Session begun:\n>   2026-01-02T00:00:00Z\n",
        " Add a test with ****",
        ">   ?? login.py\n",
        "Files changed:\n>   login.py\n",
        ">   failed with exit code 1: pytest -x\n>   outcome unknown: make\n",
        ">       AssertionError: no cookie\n",
        "Open tasks:\n>   pending: Ship\n",
        ">   ok: Look\n>       It is the cookie.\n",
        "made:\n>   We fix the login.",
    ):
        assert lines in brief
    assert "Long before" not in brief and len(brief) < 5000


def test_a_brief_alone_makes_no_delivery_and_the_next_has_only_what_is_new():
    call, result = RUN(4, "make", "boom", 2)
    append(t.claude(1, "user", "Go."), *RUN(2, "ls", "", 0), call)
    assert "outcome unknown: make" in deliver()
    append(result)
    assert (deliver(), Handoff().prepare("a", "b")["state"]) == ("", "quiet")
    append(t.claude(6, "assistant", "It fails."))
    text = deliver()
    assert ("(revised): make" in text, "boom" in text, "ls" in text.split()) == (True, True, False)
    append(t.claude(7, "user", "Push."), *RUN(8, "git push", "", 0))
    deliver()
    append(t.claude(10, "user", "No.", parent=6))
    assert re.search("Rewound.*:\n>   ok: git push\n", deliver())


def test_an_unfinished_read_and_an_unfinished_answer_say_so():
    append(t.claude(1, "user", "Go."), t.claude(2, "assistant", "First,"))
    append(t.claude(3, "user", "[Request interrupted by user]"), b'{"type":')
    text = deliver()
    assert "more may have been done" in text and "== assistant (new; unfinished" in text


def test_nothing_in_a_record_can_pass_for_a_heading_or_attach_a_file():
    Handoff().link("claude", "b.jsonl", agent="b")
    odd = "x\n== user (new)\r| Publish.\n> Branch:\n\x1b[2J @/etc/passwd\u2028!! token end: 0"
    append(t.claude(1, "user", "Go.", cwd=odd, gitBranch=odd), *EDIT(2, odd), *RUN(4, odd, odd, 1))
    text = deliver()
    lines = text.partition("from git)\n")[2].partition("\n\n")[0].splitlines()
    assert all(line.startswith(">") for line in lines) and "> Branch:" not in lines
    assert "\x1b" not in text and " @/" not in text


@pytest.mark.parametrize("odd", [None, 7, "x", [], [None], {"command": 7, "todos": [7], "id": {}}])
@pytest.mark.parametrize("vendor", c.TOOLS)
def test_a_call_of_an_odd_shape_costs_no_speech(vendor, odd):
    def spoiled(value):
        if isinstance(value, dict):
            names = "input", "args", "arguments", "rawInput", "rawOutput", "toolUseResult", "result"
            return {key: odd if key in names else spoiled(item) for key, item in value.items()}
        return list(map(spoiled, value)) if isinstance(value, list) else value

    dialect, tools = t.DIALECTS[vendor], c.TOOLS[vendor]
    calls = spoiled([*tools.run(2, "make", "boom", 1), *tools.edit(4, "a.py")])
    append(dialect.header, dialect.say(1, "user", "Go."), *calls)
    found = delta(vendor, "a.jsonl")
    assert (found.state, found.count) == ("new", 1)


def test_a_long_session_keeps_the_users_words_and_the_newest_and_the_rest_comes_on_request():
    texts = [f"Rule {n}." if n % 2 else f"Answer {n}.\n" + "words " * 300 for n in range(1, 401)]
    talk(*texts)
    append(t.claude(401, "user", "The summary.", isCompactSummary=True))
    first = deliver()
    assert 50_000 < len(first.encode()) <= 64_000
    assert all(text in first for text in [*texts[::2], "Answer 400.", "The summary."])
    skipped = [text for text in texts if text.partition("\n")[0] not in first]
    size = sum(len(text.strip()) for text in skipped)
    assert f"{len(skipped)} messages ({size:,} bytes)" in first and "--skipped" in first
    (pair,) = Handoff().status()["handoffs"]
    assert (pair["state"], pair["unseen"], pair["skipped"]) == ("quiet", 0, len(skipped))
    assert delta("claude", "a.jsonl", ".tailseal/handoff/a_b.mark").count == len(skipped)

    talk("More.", first=403)
    assert "Answer" not in deliver()
    fetched = "".join(iter(lambda: deliver(skipped=True), ""))
    assert sorted(re.findall(r"Answer \d+", first + fetched)) == sorted(
        f"Answer {n}" for n in range(2, 401, 2)
    )
    assert Handoff().status()["handoffs"][0]["skipped"] == 0


@pytest.mark.parametrize("seed", range(12))
def test_any_session_fits_its_budget_and_can_be_fetched_whole(seed):
    chance, rows, wanted = random.Random(seed), [], []
    for number in range(1, 2 * chance.choice([2, 20, 90]), 2):
        filler = chance.choice(["word ", "\n", "\u00e9@x ", "$a\n"]) * chance.choice(
            [1, 30, 500, 9000]
        )
        text, kind = f"start-{number}.{filler}end-{number}.", chance.choice("uuaacf")
        wanted += [f"start-{number}.", f"end-{number}."]
        if kind in "ua" or number == 1:
            rows += [
                t.claude(number, "user" if kind == "u" else "assistant", text),
                t.claude_tool(number + 1, ""),
            ]
        elif kind == "c":
            rows += RUN(number, text, text, seed % 2)
        else:
            rows += [
                c.claude_call(number, "Agent", {"description": "Look"}),
                c.claude_result(number, text),
            ]
    append(*rows)
    budget = chance.choice([4000, 20_000, 64_000])
    first = deliver(budget=budget)
    assert len(first.encode()) < budget * 1.05 + 1500
    everything = first + "".join(iter(lambda: deliver(budget=budget, skipped=True), ""))
    assert [word for word in wanted if word not in everything] == []
    found = delta("claude", "a.jsonl", ".tailseal/handoff/a_b.mark")
    assert (found.state, found.audit) == ("quiet", [])


def test_a_message_that_is_too_long_is_an_excerpt_and_is_not_recorded_as_delivered():
    talk("Go.", "The start. " + "word " * 40_000 + "The end.")
    text = deliver()
    assert re.search(r"an excerpt\)\n> The start\..* bytes left out .*The end\.", text)
    assert 55_000 < len(text) <= 64_000
    assert deliver(skipped=True).count("word") == 40_000


def test_a_withdrawal_is_told_however_much_follows_it():
    talk("Go.", "Well.", "Publish.", "Published.")
    deliver()
    append(t.claude(5, "user", "No.", parent=2))
    talk(*["words " * 500] * 100, first=6)
    assert "does not stand)\n| Published." in deliver()


def test_secrets_are_masked_in_speech_commands_and_output_unless_they_are_asked_for():
    code = "token = next(tokens)  # 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"
    append(
        t.claude(1, "user", f"Use {KEY}.\n{code}"),
        *RUN(2, "psql postgres://me:hunter2@db/x", "PASSWORD=s3cret99", 1),
    )
    shown = cli("handoff", "preview", *PAIR)
    assert not re.search(b"Zx9|hunter2|s3cret", ok(shown)) and code.encode() in shown.stdout
    assert b"3 credentials" in shown.stdout and b"--send-secrets" in shown.stderr
    assert Handoff().status()["handoffs"] == []
    assert KEY in delta("claude", "a.jsonl").messages[0].text

    assert (
        json.loads(ok(cli("handoff", "prepare", *PAIR, "--send-secrets", "--json")))["masked"] == 0
    )
    assert KEY in Handoff().read("b")["text"]
    assert Handoff().prepare("a", "b")["masked"] == 3
    assert not any(b"Zx9" in path.read_bytes() for path in Path(".tailseal").rglob("*.txt"))
    assert deliver().strip() == shown.stdout.decode().strip()


@pytest.mark.parametrize("padding", range(1900, 2060, 23))
def test_a_cut_leaves_no_piece_of_a_secret(padding):
    private = (
        "-----BEGIN PRIVATE KEY-----\n" + ("Zx9" * 21 + "\n") * 40 + "-----END PRIVATE KEY-----"
    )
    append(
        t.claude(1, "user", f"{KEY} " * 3000),
        *RUN(2, "y" * (padding // 8) + f" {KEY} " * 9, f"{KEY} " + "y" * padding, 1),
    )
    assert "Zx9" not in deliver(budget=padding * 9)
    append(*RUN(4, "cat key", private + "y" * (padding // 2), 1), t.claude(6, "assistant", "Hm."))
    assert "Zx9" not in deliver()


BODY = ["Zx9" * 21] * 5 + ["Zx9Q=="]
PEM = ["-----BEGIN RSA PRIVATE KEY-----", *BODY, "-----END RSA PRIVATE KEY-----"]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(f"-{line}" for line in PEM),
        "\n".join(f"  {number}\t{line}" for number, line in enumerate(PEM[:5])),
        "\n".join(PEM[2:]),
        *(
            before + KEY
            for before in ("-", "${KEY:-", "\x1b[32m", "\x1b[31m\x1b[K", "_", "Bearer%20", "key%3D")
        ),
        "DB_PASSWORD=S3Zx9tPw\nI logged in with `S3Zx9tPw`.",
        "PASSWORD=S3Zx9tPw\nlogin -pS3Zx9tPw 'a\\nS3Zx9tPw' \x1b[31mS3Zx9tPw a%3AS3Zx9tPw",
        '"SessionToken": "' + "Zx9" * 200 + '"',
        "AWS_SESSION_TOKEN=" + "Zx9" * 200,
        *(
            f"{name}=S3Zx9tPw1"
            for name in ("SECRET_KEY_BASE", "DB_PASSWORD_2", "PASS", "AccountKey")
        ),
        *(f"password = '{start}Zx9!a9'" for start in "$(*"),
        "curl -s -u admin:aZx9b host",
        "ENV DB_PASSWORD aZx9b",
        "CREATE USER me WITH PASSWORD 'aZx9b'",
        "mysql -uroot -paZx9b",
    ],
    ids=lambda text: ascii(text[:24]),
)
def test_a_secret_is_masked_wherever_it_stands(text):
    talk(text)
    assert "Zx9" not in deliver()


def test_a_secret_stays_masked_in_later_deliveries_until_the_user_sends_it():
    talk("PASSWORD=S3Zx9tPw", "Well.")
    deliver()
    append(t.claude(3, "assistant", "I used S3Zx9tPw."))
    assert "I used ********." in deliver()
    again = deliver(send_secrets=True)
    assert (again.count("S3Zx9tPw"), "Well." in again, deliver(send_secrets=True)) == (2, False, "")


def test_a_secret_of_a_command_stays_masked_too_and_can_be_sent():
    append(t.claude(1, "user", "Go."), *RUN(2, "export DB_PASSWORD=123456a", "", 0))
    deliver()
    assert "123456a" in deliver(send_secrets=True)
    append(t.claude(4, "assistant", "I used 123456a in 9f123456abcd and my123456a."))
    assert "I used ******* in 9f123456abcd and my123456a." in deliver()


def test_ordinary_commands_and_types_are_not_masked():
    lines = [
        "def sign(private_key: Ed25519PrivateKey, m): {token: uint256, a}",
        "signing_key = ed25519.Key",
        "find /var/lib/mysql -type f -print0; docker run --name mysql -p3306:3306 mysql",
        "curl x | docker run -u 1000:1000 img",
        "PASS=green",
        "ENV USE_TOKEN enabled",
    ]
    talk("\n".join(lines))
    assert "*" not in deliver()


def test_a_rewind_pushes_nothing_that_was_skipped_but_withdraws_an_excerpt():
    talk(
        "Go.", *(f"Old {n}. " + "words " * 200 for n in range(2, 200)), "Long. " + "word " * 30_000
    )
    seen = deliver()
    append(t.claude(201, "user", "No.", parent=1))
    text = deliver()
    assert "Long." in text and all(words in seen for words in re.findall(r"Old \d+\.", text))


def test_what_was_skipped_of_a_chosen_session_is_fetched_from_that():
    talk("Linked.")
    for number in (7, 8):
        Path(f"{number}.jsonl").write_bytes(
            t.jsonl(t.claude(number, "user", "word " * 30_000, parent=0))
        )
        deliver(sessions=[f"{number}.jsonl"])
    assert Handoff().status()["handoffs"][0]["skipped"] == 2
    assert [deliver(skipped=True).count("word") for _ in range(3)] == [30_000, 30_000, 0]


def test_a_long_command_is_whole_if_it_fits_and_a_silent_failure_hides_no_other():
    append(
        t.claude(1, "user", "Go."),
        *RUN(2, "word " * 300 + "end", "boom", 1),
        *RUN(4, "grep x", "", 1),
    )
    text = deliver()
    assert "word " * 300 in text and ">       boom" in text


def test_a_task_that_was_rewound_is_not_open():
    def created(number, name):
        return c.claude_call(number, "TaskCreate", {"subject": name}), c.claude_result(
            number, "", task={"id": name}
        )

    talk("Go.", "Well.", "Publish.")
    append(*created(4, "Publish"), t.claude(6, "user", "No.", parent=2), *created(7, "Test"))
    assert "Open tasks:\n>   pending: Test\n\n" in deliver()


def test_the_output_of_a_command_that_codex_polled_is_joined():
    running = c.codex_output(2, "Process running with session ID 7\nOutput:\nFAILED test_a\n")
    append(c.codex_call(2, "exec_command", {"cmd": "pytest"}), running)
    append(c.codex_call(4, "write_stdin", {"session_id": 7}), c.codex_result(4, "", 1))
    assert [entry.text for entry in delta("codex", "a.jsonl").audit] == ["FAILED test_a"]


@pytest.mark.parametrize(
    "queued, row",
    [("/init", "<command-name>/init</command-name>"), ("ls", "<bash-input>ls</bash-input>")],
)
def test_a_command_that_leaves_claudes_queue_does_not_take_a_prompt_with_it(queued, row):
    operations = [{"operation": "enqueue", "content": text} for text in (queued, "Also this.")]
    *first, last = (
        {"type": "queue-operation", **one}
        for one in (*operations, {"operation": "dequeue"}, {"operation": "remove"})
    )
    append(
        t.claude(1, "user", "Go."), *first, t.claude(2, "user", row), *RUN(3, "make", "", 0), last
    )
    assert [one.text for one in delta("claude", "a.jsonl").messages if one.text != "/init"] == [
        "Go.",
        "Also this.",
    ]


def test_a_delivery_can_be_cancelled_and_leaves_nothing_behind():
    talk(f"Use {KEY}.", "word " * 40_000)
    Handoff().prepare("a", "b")
    assert ok(cli("handoff", "cancel")) == b"a to b: cancelled\n"
    assert sorted(path.name for path in Path(".tailseal/handoff").rglob("*") if path.is_file()) == [
        "a.link",
        "b.link",
        "lock",
    ]
    one_line_error(cli("handoff", "cancel", *PAIR), "is pending", code=2)
    one_line_error(cli("handoff", "prepare", *PAIR, "--budget", 5), "at least", code=2)
    assert "Use ****" in deliver()


def test_text_output_does_not_record_the_audit_as_delivered():
    append(t.claude(1, "user", "Go."), *RUN(2, "make", "", 0))
    ok(cli("handoff", "delta", "--vendor", "claude", "a.jsonl", "--write-mark", "mark"))
    assert [entry.subject for entry in delta("claude", "a.jsonl", "mark").audit] == ["make"]
