"""For the suites whose wrong implementations wrap the reference's command.

Such a fault changes the command's files or arguments before it runs, or its result afterwards. It
knows only what the spec says, so tidying the reference cannot break it.
"""

import json
import subprocess
import sys
from contextlib import contextmanager


class Around:
    """One call of the command. `code` and `result` are what it will answer."""

    command = ()

    def __init__(self, arguments):
        self.arguments = arguments
        self.code, self.result = 0, None

    def option(self, name):
        return self.arguments[self.arguments.index(name) + 1] if name in self.arguments else None

    def reference(self, *arguments, **options):
        """Run the reference, and return its exit code and what it printed."""
        words = [sys.executable, "-m", "tailseal", *self.command, *arguments]
        done = subprocess.run(words, stdout=subprocess.PIPE, **options)
        return done.returncode, json.loads(done.stdout or "null")

    def call(self):
        self.code, self.result = self.reference(*self.arguments)

    def main(self):
        self.call()
        if self.result is not None:
            print(json.dumps(self.result))
        return self.code


@contextmanager
def rewritten(paths, change):
    """Let the files read as `change` has them, and restore them afterwards. None hides a file."""
    changed = {}
    for path in paths:
        if path.is_file() and (new := change(old := path.read_bytes())) != old:
            changed[path] = old
            path.unlink() if new is None else path.write_bytes(new)
    try:
        yield
    finally:
        for path, old in changed.items():
            path.write_bytes(old)


@contextmanager
def notes(path):
    """Yield a dictionary that a fault keeps from one call to the next."""
    kept = json.loads(path.read_text()) if path.exists() else {}
    yield kept
    path.write_text(json.dumps(kept))
