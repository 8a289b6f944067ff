import json
import os
import sys

import pytest

from support import TAILSEAL, conformance, ok, one_line_error
from tailseal_conformance._recipes.book import Book
from tailseal_conformance._recipes.frames import StreamBook
from tailseal_conformance._table import verdict_of
from tailseal_conformance._wrong import WRONG


@pytest.mark.slow
def test_a_right_reader_agrees_and_nothing_is_left_behind():
    assert b"No disagreement in 25 different inputs" in ok(
        conformance("fuzz", "--role", "open", "--inputs", 25, "--", *TAILSEAL, "open")
    )
    assert os.listdir() == []


@pytest.mark.parametrize("name", ["calls-empty-unsealed", "rejects-empty-body"])
@pytest.mark.slow
def test_a_disagreement_is_shrunk_and_printed_as_a_recipe(name):
    done = conformance(
        "fuzz", "--", sys.executable, "-m", "tailseal_conformance._wrong", name, "verify"
    )
    assert done.returncode == 1
    book = Book()
    exec(done.stdout.decode().splitlines()[-1].strip(), {"book": book})
    (draft,) = book.drafts
    assert len(draft.data) < 130
    assert verdict_of(draft.data) == draft.expected["verdict"]
    assert WRONG[name].play("verify", draft.data)[0] != draft.expected["exit_code"]


def test_a_reader_that_cannot_start_or_hangs():
    one_line_error(conformance("fuzz", "--", "./absent"), "cannot start", code=2)
    done = conformance("fuzz", "--timeout", "0.2", "--", "sleep", "600")
    assert (done.returncode, b"a time-out" in done.stdout) == (1, True)


@pytest.mark.parametrize("role", ["open", "verify", "join-stream"])
@pytest.mark.slow
def test_a_right_reader_of_streams_agrees(role):
    options = ["--suite", "stream", "--role", role, "--inputs", 15]
    assert b"No disagreement in 15" in ok(conformance("fuzz", *options, "--", *TAILSEAL, "{role}"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "role, name, verdict",
    [("open", "empty-frame-closes", "intact"), ("join", "ignores-the-id-given", "truncated")],
)
def test_a_wrong_reader_of_streams_gives_a_recipe(role, name, verdict):
    command = [sys.executable, "-m", "tailseal_conformance._wrong", name, "{role}"]
    done = conformance(
        "fuzz", "--suite", "stream", "--role", role, "--seconds", 300, "--", *command
    )
    assert done.returncode == 1
    book = Book()
    exec(done.stdout.decode().splitlines()[-1].strip(), {"book": book, "StreamBook": StreamBook})
    (draft,) = book.drafts
    assert (draft.expected["verdict"], len(draft.data) < 700) == (verdict, True)
    assert "released" in json.loads(draft.data)


def test_a_role_of_streams_needs_its_suite():
    done = conformance("fuzz", "--role", "join", "--", "true")
    assert (done.returncode, b"--suite stream" in done.stderr) == (2, True)
