import os
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import cli, limited, ok, one_line_error
from tailseal.envelope import TailsealError, unseal
from tailseal.parts import JoinError, join, split

WHOLE = b"".join(b"line %d\n" % number for number in range(200))


def split_to(folder, whole=WHOLE):
    return ok(cli("split", "--max-bytes", 500, "-o", folder, input=whole)).decode().split()


@given(
    st.binary() | st.text().map(str.encode),
    st.integers(1, 60),
    st.integers(330, 1200),
    st.randoms(),
)
def test_parts_fit_and_join_in_any_order_with_repeats(piece, times, cap, chance):
    whole = piece * times
    parts = split(whole, cap)
    assert max(map(len, parts)) <= cap
    arrived = [*parts, chance.choice(parts)]
    chance.shuffle(arrived)
    assert join(arrived) == whole
    lost = chance.choice(parts)
    with pytest.raises(JoinError) as caught:
        join(part for part in arrived if part != lost)
    assert caught.value.verdict == "truncated"


@given(st.text("a\u00e9\u65e5\U0001f600", min_size=30), st.integers(330, 500))
def test_text_is_cut_between_characters(text, cap):
    slices = [unseal(part).partition(b"\n\n")[2].decode() for part in split(text.encode() * 9, cap)]
    assert "".join(slices) == text * 9


@pytest.mark.parametrize("size", [0, 5, 5000, 1_000_000])
def test_the_refusal_names_the_smallest_cap_that_works(size):
    with pytest.raises(TailsealError) as caught:
        split(bytes(size), 100)
    smallest = int(re.search(r"is (\d+)$", str(caught.value))[1])
    assert max(map(len, split(bytes(size), smallest))) <= smallest
    with pytest.raises(TailsealError):
        split(bytes(size), smallest - 1)


def test_join_names_each_part_at_fault():
    ours, theirs = split_to("ours"), split_to("theirs", WHOLE.upper())
    Path(ours[1]).write_bytes(Path(ours[1]).read_bytes()[:100])
    done = cli("join", *ours[:2], *ours[3:-1], theirs[0], "-o", "whole")
    assert (done.returncode, os.path.exists("whole")) == (21, False)
    said = done.stderr.decode()
    assert f"missing: parts 2 to 3, {len(ours)} of {len(ours)}" in said
    assert f"{ours[1]} is damaged (truncated" in said
    assert f"{theirs[0]} is part 1 of {len(theirs)} from another message" in said


def test_open_does_not_take_a_part_for_the_whole():
    paths = split_to("parts")
    done = cli("open", paths[1])
    assert (done.returncode, done.stdout, b"missing: parts 1, 3" in done.stderr) == (20, b"", True)
    one_line_error(cli("open", "--envelope", paths[1]), f"part 2 of {len(paths)}", code=0)


def test_a_failed_split_leaves_no_part():
    one_line_error(
        cli(
            "split",
            "--max-bytes",
            500,
            "-o",
            "parts",
            input=b"a\n" + b"b" * 3000,
            preexec_fn=limited(FSIZE=400),
        ),
        "too large",
    )
    assert os.listdir("parts") == []


def test_join_takes_a_folder():
    first, *_ = split_to("parts")
    Path("parts/.hidden").write_text("no part")
    Path("parts/folder").mkdir()
    os.mkfifo("parts/pipe")
    done = cli("join", "parts")
    assert (done.returncode, done.stdout, done.stderr) == (0, WHOLE, b"")
    os.rename(first, "late")
    assert (cli("join", "parts").returncode, cli("join", "parts/folder").returncode) == (20, 20)
    assert ok(cli("join", "parts", "late")) == WHOLE
