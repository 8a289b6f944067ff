"""Folders, the count at the end, and the second process that many files get."""

import os
import threading
from pathlib import Path

import pytest

from support import cli, json_lines, needs_posix, one_line_error
from tailseal import parts, seal, stream
from tailseal._support import small_files

GOOD = seal(b"A line.\n")


def write(files):
    for name, data in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)


def verdicts(done):
    return [(row["file"], row["verdict"]) for row in json_lines(done)]


@needs_posix
def test_a_folder_stands_for_its_files_at_every_depth():
    write({"in/b": GOOD, "in/a/deep/c": GOOD[:40], "in/.hidden": b"x", "in/.git/d": b"x"})
    os.mkfifo("in/pipe")
    os.symlink(".", "in/circle")
    os.symlink("b", "in/link")
    wanted = [("in/a/deep/c", "truncated"), ("in/b", "intact"), ("in/link", "intact")]
    for command in ("verify", "scan"):
        done = cli(command, "--json", "in")
        assert (done.returncode, verdicts(done)) == (20, wanted)
        assert b"left out 4 entries" in done.stderr


@pytest.mark.parametrize("command", [["verify"], ["verify", "--stream"], ["scan"]])
@needs_posix
def test_what_is_absent_is_never_passed_over(command):
    os.mkdir("in")
    one_line_error(cli(*command, "in"), "in: The folder holds no file")
    write({"in/good": b"".join(stream.seal(b"a"))})
    os.symlink("gone", "in/broken")
    done = cli(*command, "in")
    assert (done.returncode, b"in/good" in done.stdout) == (1, True)
    assert b"in/broken: No such file" in done.stderr


def test_the_count_comes_only_after_several_files():
    write({"in/a": GOOD, "in/b": GOOD, "in/c": b"x"})
    assert cli("verify", "in").stderr == b"3 files: 2 intact, 1 unsealed\n"
    assert cli("verify", "in/a").stderr == cli("verify", "-q", "in").stderr == b""


def test_a_scan_of_several_files_needs_an_envelope_in_only_one():
    write({"a": b"text", "b": b"more text", "c": GOOD})
    assert cli("scan", "a", "b", "c").returncode == 0
    one_line_error(cli("scan", "a", "b"), "2 files: unsealed", code=22)


def test_many_files_give_what_each_gives_alone_and_in_order():
    odd = [
        GOOD[:40],
        GOOD.replace(b"line", b"lime"),
        b"x",
        parts.split(bytes(900), 500)[0],
        seal(bytes(2 << 20)),
    ]
    write({f"odd{number}": data for number, data in enumerate(odd)})
    write({f"good{size}": seal(bytes(size)) for size in range(50)})
    odd_names = [*(f"odd{number}" for number in range(len(odd))), "absent"]
    names = [odd_names[n // 41 % 6] if n % 41 == 40 else f"good{n % 50}" for n in range(1200)]
    different = sorted(set(names))
    alone = dict(zip(different, json_lines(cli("verify", "--json", *different)), strict=True))
    done = cli("verify", "--json", *names)
    assert (done.returncode, json_lines(done)) == (1, [alone[name] for name in names])


@needs_posix
def test_a_pipe_among_many_files_is_read_once():
    write({"good": GOOD, "-": b"not this file"})
    os.mkfifo("pipe")
    writer = threading.Thread(target=Path("pipe").write_bytes, args=[GOOD[:40]])
    writer.start()
    names = ["good"] * 130 + ["pipe", "-"] + ["good"] * 600  # The second block is the helper's.
    done = cli("verify", "--json", *names, input=GOOD)
    writer.join()
    assert verdicts(done)[130:132] == [("pipe", "truncated"), ("-", "intact")]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_work_of_a_helper_that_dies_is_done_by_its_caller(monkeypatch):
    write({"good": GOOD})
    monkeypatch.setattr(small_files, "_work_and_exit", lambda *_: os._exit(9))
    assert [size for _, sizes in small_files.body_sizes(["good"] * 600) for size in sizes] == [
        8
    ] * 600
