"""Bodies of several sorts, and the one thing to assert of damage that can be undone."""

import subprocess

from support import DATA, need
from tailseal import seal, unseal
from tailseal.damage import diagnose, repair

BODIES = {
    "review": unseal((DATA / "damaged-2/original.txt").read_bytes()).decode(),
    "plain": "".join(
        f"Step {n}: it's done, and the figures for stop {n * 37} match what the harbour office "
        "sent over last week, give or take a crossing.\n\n"
        for n in range(12)
    ),
    "code": (
        'def greet(name):\n    """Say it\'s 100%25 done."""\n    print("Hi\\n" + name, end="")\n\n'
        '    path = "C:\\\\temp\\\\x41"  # \u00e9 \u2014 a comment\n    return {"a": [1, 2], "b": path}\n'
        "\n\nif __name__ == '__main__':\n    greet(input('Who is it that asks? '))"
    ),
    "japanese": "".join(
        f"{n}. \u65e5\u672c\u8a9e\u306e\u6587\u3067\u3059 \U0001f468\u200d\U0001f469 the {n}th line\n\n"
        for n in range(9)
    ),
}


def assert_undone(channel, body, cause):
    """`channel` takes the envelope as a string, and returns a string or bytes."""
    sealed = seal(body.encode())
    damaged = as_bytes(channel(sealed.decode()))
    found = diagnose(damaged)
    assert (found.cause, found.repairable) == (cause, True)
    assert repair(damaged).envelope == sealed


def as_bytes(text):
    return text.encode() if isinstance(text, str) else text


def program(*command):
    """Make a channel of a real program."""

    def channel(text):
        need(command[0])
        return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout

    return channel


def pieces(text, size):
    return [text[start : start + size] for start in range(0, len(text), size)]
