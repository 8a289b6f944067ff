"""What docs/channels.md says of each channel, by running the channel."""

import email
import mailbox
import shutil
from email.message import EmailMessage
from email.policy import SMTP
from pathlib import Path

import pytest

from support import DATA, eventually, git, need, ok, run
from tailseal import seal
from tailseal._support.tidy import tidy
from tailseal.damage import diagnose

AWKWARD = (DATA / "damaged/original.txt").read_bytes()


@pytest.fixture(autouse=True)
def message(scratch_folder):
    Path("in").write_bytes(AWKWARD)


def outcome(data=None):
    found = diagnose(Path("out").read_bytes() if data is None else data)
    return " ".join(filter(None, [found.cause or found.verdict, "repairable" * found.repairable]))


@pytest.mark.parametrize(
    "script, wanted",
    [
        ('printf %s "$(cat in)"', "intact"),
        ("x=$(cat in); echo $x", "changed"),
        ("{ echo \"cat <<'EOF'\"; cat in; echo EOF; } | sh", "intact"),
        ("{ echo 'cat <<EOF'; cat in; echo EOF; } | sh", "changed"),
        ("cat -n in", "line-prefix repairable"),
    ],
)
def test_a_shell(script, wanted):
    assert outcome(run(["bash", "-c", script]).stdout) == wanted


def test_the_echo_of_dash():
    need("dash")
    assert outcome(ok(run(["dash", "-c", 'echo "$(cat in)"']))) == "tail-lost"


@pytest.mark.parametrize(
    "attributes, wanted", [("", "line-ends repairable"), ("in -text", "intact")]
)
def test_a_git_checkout_with_autocrlf(attributes, wanted):
    Path(".gitattributes").write_text(attributes)
    for step in (
        ["init", "-q"],
        ["add", "."],
        ["-c", "core.autocrlf=true", "checkout-index", "--prefix=out/", "in"],
    ):
        git(*step, cwd=".")
    assert outcome(Path("out/in").read_bytes()) == wanted


@pytest.mark.parametrize(
    "message, cleanup, wanted",
    [
        (AWKWARD, "default", "changed"),
        (AWKWARD, "verbatim", "intact"),
        (seal(tidy(b"a  \r\n\r\nb", "")[0]), "default", "intact"),
    ],
    ids=["default", "verbatim", "tidied"],
)
def test_a_git_commit_message(message, cleanup, wanted):
    Path("in").write_bytes(message)
    git("init", "-q", cwd=".")
    git("commit", "--allow-empty", "-F", "in", f"--cleanup={cleanup}", cwd=".")
    assert outcome(git("log", "--format=%B", cwd=".")) == wanted


@pytest.mark.parametrize("flags, wanted", [([], "line-ends repairable"), (["-r"], "intact")])
def test_a_tmux_paste(flags, wanted):
    need("tmux")
    tmux = ["tmux", "-S", "socket"]
    ok(
        run(
            [
                *tmux,
                "new-session",
                "-d",
                f"stty raw -echo; touch ready; head -c {len(AWKWARD)} > new; mv new out",
            ]
        )
    )
    eventually(Path("ready").exists)
    ok(run([*tmux, "load-buffer", "in", ";", "paste-buffer", *flags]))
    eventually(Path("out").exists)
    assert outcome() == wanted


@pytest.mark.parametrize("flags, wanted", [([], "head-lost"), (["-S", "-"], "white-space")])
def test_a_tmux_capture(flags, wanted):
    need("tmux")
    tmux = ["tmux", "-S", "socket"]
    ok(run([*tmux, "new-session", "-d", "cat in; sleep 60"]))
    try:
        eventually(lambda: b"TAILSEAL/1 END" in run([*tmux, "capture-pane", "-p"]).stdout)
        assert outcome(ok(run([*tmux, "capture-pane", "-p", *flags]))) == wanted
    finally:
        run([*tmux, "kill-server"])


def test_mail():
    inline, attached = EmailMessage(SMTP), EmailMessage(SMTP)
    inline.set_content(AWKWARD.decode(), cte="quoted-printable")
    attached.set_content(AWKWARD, "application", "octet-stream")
    decoded = [
        email.message_from_bytes(mail.as_bytes()).get_payload(decode=True)
        for mail in (inline, attached)
    ]
    assert list(map(outcome, [inline.as_bytes(), *decoded])) == [
        "line-ends repairable",
        "line-ends repairable",
        "intact",
    ]
    box = mailbox.mbox("box")
    assert outcome(box.get_bytes(box.add(b"\n" + AWKWARD))) == "escaped repairable"
    box.close()


@pytest.mark.parametrize(
    "script, wanted",
    [
        ("Get-Content in | Set-Content out -Encoding utf8BOM", "intact"),
        ("Get-Content in | Out-File out -Encoding unicode", "encoding repairable"),
        ("Get-Content in -Encoding 1252 | Set-Content out", "encoding repairable"),
        ("Get-Content in | Set-Content out -Encoding ascii", "changed"),
        ("Get-Content in -AsByteStream -Raw | Set-Content out -AsByteStream", "intact"),
    ],
)
def test_powershell(script, wanted, monkeypatch):
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    monkeypatch.setenv("POWERSHELL_UPDATECHECK", "Off")
    ok(
        run(
            [
                shutil.which("pwsh") or pytest.skip("PowerShell is not installed"),
                "-NoProfile",
                "-Command",
                script,
            ]
        )
    )
    assert outcome() == wanted
