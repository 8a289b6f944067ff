"""Every path that a user names for output: what is there is kept for what it is."""

import gzip
import os
import stat
import sys
import threading
from pathlib import Path

import pytest

from support import DATA, IS_WINDOWS, TAILSEAL, cli, limited, needs_posix, ok, one_line_error, run
from tailseal import seal, stream, verify
from tailseal.handoff import delta
from tailseal.parts import split

BODY = b"a line\n" * 20
NOBODY = 65534
DELTA = ["handoff", "delta", "--vendor", "claude", DATA / "claude-session.jsonl"]
# Each command, the name that it writes to, and words that its output holds.
WRITERS = {
    "open": (["open", "in", "-o", "out"], "out", BODY),
    "seal": (["seal", "in", "-o", "out"], "out", BODY),
    "repair": (["repair", "in", "-o", "out"], "out", BODY),
    "join": (["join", "part", "-o", "out"], "out", BODY),
    "split": (["split", "in", "--max-bytes", 4000, "-o", "."], None, BODY),
    "scan": (["scan", "in", "--extract", "."], None, BODY),
    "mark": ([*DELTA, "--write-mark", "out"], "out", b'"kind": "mark"'),
    "settings": (
        ["handoff", "hook", "install", "--vendor", "claude", "--settings", "out"],
        "out",
        b"hooks",
    ),
}
as_root = pytest.mark.skipif(
    IS_WINDOWS or os.geteuid() != 0, reason="only root can give a file away"
)


@pytest.fixture(params=WRITERS)
def writer(request):
    arguments, name, words = WRITERS[request.param]
    Path("in").write_bytes(seal(BODY))
    Path("part").write_bytes(split(BODY, 4000)[0])
    if name is None:  # It chooses the name, so a first run shows which.
        ok(cli(*arguments))
        (name,) = set(os.listdir()) - {"in", "part"}
        os.unlink(name)
    return arguments, Path(name), words


@as_root
@needs_posix
def test_owner_and_mode_are_kept(writer):
    arguments, out, words = writer
    out.write_text("{}")
    os.chown(out, NOBODY, NOBODY)
    out.chmod(0o6750)
    ok(cli(*arguments))
    facts = out.stat()
    assert (facts.st_uid, facts.st_gid, stat.S_IMODE(facts.st_mode)) == (NOBODY, NOBODY, 0o6750)
    assert words in out.read_bytes()


@pytest.mark.parametrize("link", [os.link, os.symlink])
@needs_posix
def test_links_stay_links(writer, link):
    arguments, out, words = writer
    Path("twin").write_text("{}" + " " * 5000)
    link("twin", out)
    ok(cli(*arguments))
    assert out.samefile("twin")
    assert words in Path("twin").read_bytes()
    # Settings are merged with, so their spaces stay. Any other output replaces all that was there.
    assert Path("twin").read_bytes().endswith(b"  ") == ("install" in arguments)


@needs_posix
def test_a_named_pipe_is_written_to(writer):
    arguments, out, words = writer
    os.mkfifo(out)
    received = []
    reader = threading.Thread(target=lambda: received.append(out.read_bytes()), daemon=True)
    reader.start()
    ok(cli(*arguments, timeout=30))
    reader.join(30)
    assert out.is_fifo()
    assert words in received[0]


@as_root
@needs_posix
def test_a_device_is_written_to(writer):
    arguments, out, _ = writer
    try:
        os.mknod(out, stat.S_IFCHR | 0o666, os.stat(os.devnull).st_rdev)
        out.write_bytes(b"")
    except PermissionError:
        pytest.skip("no device can be made here")
    ok(cli(*arguments))
    assert out.is_char_device()


@pytest.mark.parametrize("stream", ["stdout", "stderr", "pass_fds"])
@needs_posix
def test_the_file_behind_a_descriptor_is_added_to(writer, stream):
    arguments, out, words = writer
    with open("log" if stream == "pass_fds" else out, "ab+") as log:
        log.write(b"keep\n")
        log.flush()
        if stream == "pass_fds":
            out.symlink_to(f"/dev/fd/{log.fileno()}")
        done = cli(*arguments, **{stream: [log.fileno()] if stream == "pass_fds" else log})
        log.seek(0)
        held = log.read()
        assert (done.returncode, os.fstat(log.fileno()).st_nlink) == (0, 1)
    assert held.startswith(b"keep\n")
    assert words in held


@needs_posix
def test_a_loop_of_links_is_named(writer):
    arguments, out, _ = writer
    out.symlink_to(out.name)
    done = cli(*arguments)
    assert (done.returncode, b"symbolic links" in done.stderr, out.is_symlink()) == (1, True, True)


@as_root
@pytest.mark.parametrize("mode, kept", [(0o666, (0, 0o666)), (0o6755, (NOBODY, 0o755))])
def test_a_user_who_cannot_give_the_file_back(mode, kept):
    Path("out").write_text("old")
    Path("out").chmod(mode)
    Path().chmod(0o777)
    script = (
        "import os; from tailseal._support.output import write_user_output;"
        f"os.setgid({NOBODY}); os.setuid({NOBODY}); write_user_output('out', b'new')"
    )
    ok(run([sys.executable, "-c", script]))
    facts = os.stat("out")
    assert ((facts.st_uid, stat.S_IMODE(facts.st_mode)), Path("out").read_text()) == (kept, "new")


def test_a_full_disk_keeps_a_file_that_has_another_link():
    Path("out").write_bytes(b"old")
    os.link("out", "twin")
    one_line_error(cli("seal", "-o", "out", input=BODY * 99, preexec_fn=limited(FSIZE=1000)))
    assert (sorted(os.listdir()), Path("twin").read_bytes()) == (["out", "twin"], b"old")


@pytest.mark.parametrize(
    "source", ["cat log", "tail -n 30 log", "tail -n 24 log", "cat - log", "sed s/$/\\\\r/ log"]
)
@needs_posix
def test_repair_through_a_pipe_drops_no_text_in_place(source):
    text = b"Keep this.\n" * 40 + seal(BODY)
    Path("log").write_bytes(text)
    done = run(["sh", "-c", f'{source} | "$@" repair -o log', "sh", *TAILSEAL], b"more\n")
    one_line_error(done, "would lose the text")
    assert Path("log").read_bytes() == text


@pytest.mark.parametrize(
    "old", [b"notes", seal(b"an earlier result"), seal(BODY).replace(b"\n", b"\r\n")]
)
def test_repair_through_a_pipe_replaces_a_file_with_no_text_around_an_envelope(old):
    Path("out").write_bytes(old)
    ok(cli("repair", "-o", "out", input=seal(BODY).replace(b"\n", b"\r\n")))
    assert Path("out").read_bytes() == seal(BODY)


PARTS, FRAMES = split(BODY * 40, 400), list(stream.seal([BODY]))
WITH_OTHER_TEXT = {
    "repair": (b"Keep this.\n" + seal(BODY), seal(BODY)),
    "join": (b"bob:\n".join([b"", *PARTS]), BODY * 40),
}


@pytest.mark.parametrize("command", WITH_OTHER_TEXT)
@pytest.mark.parametrize(
    "line",
    [
        "{} log -o log",
        "{} < log -o log",
        "{} log -o link",
        "cat log | {} -o log",
        "cat log | {} -o old",
    ],
)
@needs_posix
def test_text_outside_the_message_is_lost_only_with_force(command, line):
    text, result = WITH_OTHER_TEXT[command]
    Path("log").write_bytes(text)
    Path("old").write_bytes(gzip.compress(text))
    os.symlink("log", "link")
    output, line = Path(line.split()[-1]), line.format(f'"$@" {command}')
    before = output.read_bytes()
    one_line_error(run(["sh", "-c", line, "sh", *TAILSEAL]), "would lose the text", "--force")
    assert output.read_bytes() == before
    ok(run(["sh", "-c", f"{line} --force", "sh", *TAILSEAL]))
    assert output.read_bytes() == result


@pytest.mark.parametrize("command", WITH_OTHER_TEXT)
def test_no_force_is_needed_where_nothing_can_be_lost(command):
    text, result = WITH_OTHER_TEXT[command]
    Path("log").write_bytes(text)
    Path("old").write_bytes(b"old")
    Path("empty").touch()
    ok(cli(command, "log", "-o", "old"))
    ok(cli(command, "-o", "empty", input=text))
    Path("pure").write_bytes(b"".join(PARTS) if command == "join" else seal(BODY))
    ok(cli(command, "pure", "-o", "pure"))
    assert {Path(name).read_bytes() for name in ("old", "empty", "pure")} == {result}


@pytest.mark.parametrize("options, pieces", [([], PARTS), (["--stream"], FRAMES)])
def test_an_input_that_join_did_not_use_is_not_replaced(options, pieces):
    os.mkdir("in")
    for number, piece in enumerate([*pieces, b"My notes."]):
        Path(f"in/{number}").write_bytes(piece)
    done = cli("join", *options, "in", "-o", f"in/{number}")
    assert (done.returncode, Path(f"in/{number}").read_bytes()) == (1, b"My notes.")


@pytest.mark.parametrize(
    "line",
    [
        "seal plain -o out",
        "seal --stream plain -o out",
        "seal -o out < plain",
        "open sealed -o out",
        "open frames -o out",
        "open --stream frames -o out",
        "repair sealed -o out",
        "split plain --max-bytes 400 -o out",
        "join parts -o out",
        "scan sealed --extract out",
        "scan parts --extract out",
    ],
)
@pytest.mark.parametrize("mode, wanted", [(0o600, 0o600), (0o640, 0o640), (0o755, 0o644)])
@needs_posix
def test_a_new_copy_has_its_inputs_mode(line, mode, wanted):
    inputs = {
        "plain": BODY,
        "sealed": seal(BODY),
        "frames": b"".join(FRAMES),
        "parts": b"".join(PARTS),
    }
    for name, data in inputs.items():
        Path(name).write_bytes(data)
        os.chmod(name, mode)
    ok(run(["sh", "-c", f'umask 022; "$@" {line}', "sh", *TAILSEAL]))
    copies = list(Path("out").iterdir()) if os.path.isdir("out") else [Path("out")]
    assert {stat.S_IMODE(copy.stat().st_mode) for copy in copies} == {wanted}


@as_root
def test_a_copy_in_another_group_is_not_opened_to_that_group():
    Path("plain").write_bytes(BODY)
    os.chown("plain", 0, 12345)
    os.chmod("plain", 0o640)
    ok(cli("seal", "plain", "-o", "out"))
    assert stat.S_IMODE(os.stat("out").st_mode) == 0o600


@pytest.mark.parametrize(
    "precious",
    [
        seal(b"precious"),
        seal(b"precious")[:-20],
        b"TAIL",
        seal(b'{"kind": "link", "version": 1}'),
        seal(b'{"kind": "mark", "version": 2}'),
        seal(b'{"kind": "mark", "version": 1, "vendor": "pi", "messages": {}, "notices": []}'),
    ],
)
def test_a_mark_keeps_a_copy_of_whatever_else_it_replaces(precious, monkeypatch):
    monkeypatch.setenv("TAILSEAL_NOW", "2026-01-01T00:00:00Z")
    for _ in range(2):
        Path("note").write_bytes(precious)
        assert b"note was no mark, so it is kept as" in cli(*DELTA, "--write-mark", "note").stderr
    ok(cli(*DELTA, "--write-mark", "note"))
    assert [path.read_bytes() for path in Path().glob("note.*")] == [precious] * 2
    assert verify(Path("note").read_bytes())


@pytest.mark.parametrize("content", [b"", (DATA / "claude-session.jsonl").read_bytes()])
def test_a_mark_never_replaces_a_transcript(content):
    Path("session").write_bytes(content)
    Path("other").write_bytes(b"")
    for read in ["session", "other"] if content else ["session"]:
        with pytest.raises(ValueError, match="overwrite the transcript"):
            delta("pi", read).write_mark("session")
    assert Path("session").read_bytes() == content


@needs_posix
def test_a_mark_can_come_through_a_pipe_and_an_endless_one_is_damaged():
    ok(cli(*DELTA, "--write-mark", "mark"))
    assert cli(*DELTA, "--since", "/dev/stdin", input=Path("mark").read_bytes()).returncode == 40
    assert b"/dev/zero is damaged" in ok(cli(*DELTA, "--since", "/dev/zero"))


@pytest.mark.parametrize(
    "command, message",
    [
        ("repair", seal(BODY)),
        ("open", seal(BODY)),
        ("join", b"".join(PARTS)),
        ("open --stream", b"".join(FRAMES)),
    ],
    ids=range(4),
)
@pytest.mark.parametrize("pack, reader", [(bytes, "cat"), (gzip.compress, "gzip -dc")])
@needs_posix
def test_text_that_a_pipe_left_out_is_lost_only_with_force(command, message, pack, reader):
    Path("log").write_bytes(log := pack(b"Keep this.\n" + message))
    line = f'{reader} < log | tail -n +2 | "$@" {command} -o log'
    one_line_error(run(["sh", "-c", line, "sh", *TAILSEAL]), "would lose the text", "--force")
    assert Path("log").read_bytes() == log
    ok(run(["sh", "-c", f"{line} --force", "sh", *TAILSEAL]))
    assert BODY in Path("log").read_bytes()


@pytest.mark.filterwarnings("ignore::tailseal.FragmentWarning")
@pytest.mark.parametrize("body", [b"It said:\n" + seal(BODY), gzip.compress(BODY)], ids=len)
def test_opening_a_piped_message_again_needs_no_force(body):
    for _ in range(2):
        ok(cli("open", "-o", "body", input=seal(body)))
    assert Path("body").read_bytes() == body


@pytest.mark.parametrize(
    "pack, body, line",
    [
        (bytes, BODY, '(read skipped; "$@" open -o log) < log'),
        (gzip.compress, gzip.compress(BODY), 'gzip -dc < log | tail -n +2 | "$@" open -o log'),
    ],
    ids=["half read", "a packed body"],
)
@needs_posix
def test_a_log_is_kept_however_its_message_was_picked_out(pack, body, line):
    Path("log").write_bytes(log := pack(b"Keep this.\n" + seal(body)))
    one_line_error(run(["sh", "-c", line, "sh", *TAILSEAL]), "would lose the text")
    assert Path("log").read_bytes() == log


def test_a_file_that_only_names_the_format_is_replaced():
    Path("doc").write_bytes(b"Set TAILSEAL_NOW first.")
    ok(cli("open", "-o", "doc", input=seal(BODY)))
