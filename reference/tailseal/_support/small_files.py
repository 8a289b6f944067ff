"""Verify many small files on two cores, with the results in the order of the files.

Threads would not help: with small files, most of the time goes to Python and not to the hash. So a
forked helper takes some blocks of files, and sends one number for each through a pipe. It
never prints and never diagnoses. Whatever it cannot call intact, the caller looks at in full.
"""

from __future__ import annotations

import marshal
import os
import stat
from itertools import compress, cycle

from tailseal._support.head import HEADER_START
from tailseal.envelope import verify

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator, Sequence

LOOK_CLOSER = -1

_LARGEST_BYTES = 1 << 20
_BLOCK = 128
# Whose turn each block is. The helper takes more, since the caller also has all the printing to do.
_IS_HELPERS_TURN = (False, True) * 6 + (True,)
_FEWEST_FOR_A_HELPER = 4 * _BLOCK
_READ_BINARY = os.O_RDONLY | getattr(os, "O_BINARY", 0)


def body_size(path: str) -> int:
    """Return the size of the body of a small, intact, whole message. Otherwise, LOOK_CLOSER."""
    try:
        # Only a regular file can be read twice. Even opening a named pipe has an effect.
        facts = os.stat(path)
        if path == "-" or not stat.S_ISREG(facts.st_mode) or facts.st_size > _LARGEST_BYTES:
            return LOOK_CLOSER
        descriptor = os.open(path, _READ_BINARY)
        try:
            data = os.read(descriptor, facts.st_size + 1)
        finally:
            os.close(descriptor)
    except (OSError, ValueError):
        return LOOK_CLOSER
    report = verify(data)
    # A body that starts with a header is only a part or a frame, and needs the verdict of its whole.
    if (
        len(data) != facts.st_size
        or not report
        or data.startswith(HEADER_START, report.body_offset)
    ):
        return LOOK_CLOSER
    return report.received_bytes


def body_sizes(paths: Sequence[str]) -> Generator[tuple[Sequence[str], list[int]], None, None]:
    """Yield the paths in blocks, each with its `body_size`s. Close the generator to end the helper."""
    blocks = [paths[start : start + _BLOCK] for start in range(0, len(paths), _BLOCK)]
    helpers_blocks = list(compress(blocks, cycle(_IS_HELPERS_TURN)))
    helper = _Helper.start(helpers_blocks) if len(paths) >= _FEWEST_FOR_A_HELPER else None
    try:
        for block, is_helpers in zip(blocks, cycle(_IS_HELPERS_TURN)):
            sizes = helper.next_sizes() if helper and is_helpers else None
            yield block, sizes or [body_size(path) for path in block]
    finally:
        if helper:
            helper.end()


class _Helper:
    """A forked process that verifies some of the files."""

    def __init__(self, process_id: int, pipe: int) -> None:
        self._process_id = process_id
        self._results = open(pipe, "rb")  # noqa: SIM115 (`end` closes it)

    @classmethod
    def start(cls, blocks: list[Sequence[str]]) -> _Helper | None:
        """Return None where there can be no helper. The caller then does all the work."""
        if not hasattr(os, "fork") or _cores() < 2:
            return None
        try:
            read_end, write_end = os.pipe()
        except OSError:
            return None
        try:
            process_id = os.fork()
        except OSError:
            os.close(read_end)
            os.close(write_end)
            return None
        if process_id == 0:
            os.close(read_end)
            _work_and_exit(blocks, write_end)
        os.close(write_end)
        return cls(process_id, read_end)

    def next_sizes(self) -> list[int] | None:
        """Return the results for the helper's next block, or None if it has died."""
        try:
            return list(marshal.load(self._results))
        except EOFError:
            return None

    def end(self) -> None:
        import signal

        self._results.close()
        os.kill(self._process_id, signal.SIGKILL)
        os.waitpid(self._process_id, 0)


def _work_and_exit(blocks: list[Sequence[str]], pipe: int) -> None:
    """Verify each block of files and write the results to the pipe. This runs in the forked process."""
    try:
        for block in blocks:
            # So few bytes go into a pipe whole, or not at all.
            os.write(pipe, marshal.dumps([body_size(path) for path in block]))
    finally:
        os._exit(0)  # Whatever happens, the helper must not run on into the caller's code.


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
