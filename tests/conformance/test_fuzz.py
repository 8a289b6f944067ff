import os
import sys

import pytest

from support import TAILSEAL, conformance, ok, one_line_error
from tailseal_conformance._recipes.book import Book
from tailseal_conformance._table import verdict_of
from tailseal_conformance._wrong import WRONG


def test_a_right_reader_agrees_and_nothing_is_left_behind():
    assert b"No disagreement in 25 different inputs" in ok(
        conformance("fuzz", "--role", "open", "--inputs", 25, "--", *TAILSEAL, "open")
    )
    assert os.listdir() == []


@pytest.mark.parametrize("name", ["calls-empty-unsealed", "rejects-empty-body"])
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
