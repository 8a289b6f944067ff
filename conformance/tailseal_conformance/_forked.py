"""Run the reference's command without starting Python each time.

Starting Python for each of some 2,000 commands would take most of a minute. So each is a fork of
a worker that has already imported the reference, and runs it as `python -m tailseal` does.
"""

from __future__ import annotations

import math
import multiprocessing
import os
import pkgutil
import runpy
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from typing import NoReturn

import tailseal
from tailseal_conformance._process import Adapter, Input, Outcome, feed, in_role, watchdog
from tailseal_conformance._suites import Case, Mismatch, suite_named

Check = Callable[[str, str, Case], Mismatch | None]  # It takes a suite, a role and a case.


@contextmanager
def forked_reference(timeout: float, jobs: int | None) -> Iterator[Check]:
    """Yield a function that tries one case on the reference. Many threads can call it at once."""
    count, guard = jobs or os.cpu_count() or 1, watchdog()
    workers = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _prepare_worker)
    pids: list[int] = []
    try:
        # Each is started by the first job that finds the others busy.
        for _ in range(count):
            workers.submit(time.sleep, 0)
        pids = [child.pid for child in multiprocessing.active_children() if child.pid]
        for pid in pids:
            guard.watch(pid)
        yield lambda suite, role, case: workers.submit(_check, suite, role, case, timeout).result()
    finally:
        workers.shutdown(cancel_futures=True)
        for pid in pids:
            guard.release(pid)


def _prepare_worker() -> None:
    signal.signal(
        signal.SIGINT, signal.SIG_IGN
    )  # The runner reports it, and then ends its workers.
    for module in pkgutil.walk_packages(tailseal.__path__, "tailseal.", lambda name: None):
        with suppress(Exception):  # The command that needs this module will fail its vectors.
            if not module.name.endswith("__main__"):
                __import__(module.name)


def _check(suite: str, role: str, case: Case, timeout: float) -> Mismatch | None:
    return suite_named(suite).check(case, role, _Forked(in_role(["{role}"], role), timeout))


def _feed_and_wait(child: int, pipe: int, stdin: Input, stdout: int) -> int:
    status = None

    def output_so_far() -> bytes | None:
        nonlocal status
        if status is None and (ended := os.waitpid(child, os.WNOHANG))[0]:
            status = ended[1]
        # The child shares this file's position, which pread leaves alone.
        return os.pread(stdout, os.fstat(stdout).st_size, 0) if status is None else None

    feed(open(pipe, "wb", 0), stdin, output_so_far)  # noqa: SIM115 (feed closes it)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1] if status is None else status)


class _Forked(Adapter):
    def run(
        self,
        stdin: Input = b"",
        arguments: Sequence[str] = (),
        *,
        env: Mapping[str, str] | None = None,
        wanted_bytes: int = 0,
        patience: float = 1,
    ) -> Outcome:
        seconds = self.timeout * patience
        # Output goes to files, which never fill, so the input can all be written before any is read.
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            reading_end, writing_end = os.pipe()
            if not (child := os.fork()):
                os.close(writing_end)
                signal.alarm(math.ceil(seconds))
                self._become_command(
                    [reading_end, stdout.fileno(), stderr.fileno()], arguments, env
                )
            os.close(reading_end)
            exit_code = _feed_and_wait(child, writing_end, stdin, stdout.fileno())
            stdout.seek(0)
            stderr.seek(0)
            fault = f"a crash by signal {-exit_code}" if exit_code < 0 else None
            if exit_code == -signal.SIGALRM:
                fault = f"a time-out after {seconds:g} s"
            return Outcome(exit_code, stdout.read(), stderr.read(), fault)

    def _become_command(
        self, descriptors: list[int], arguments: Sequence[str], env: Mapping[str, str] | None
    ) -> NoReturn:
        exit_code = 1
        try:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            for standard, descriptor in enumerate(descriptors):
                os.dup2(descriptor, standard)
            sys.stdin = open(0)  # noqa: SIM115 (a worker's own is not descriptor 0)
            if env is not None:
                os.environ.clear()
                os.environ.update(env)
            sys.argv = ["tailseal", *self.command, *arguments]
            runpy.run_module("tailseal", run_name="__main__")
        except SystemExit as end:
            exit_code = int(end.code or 0)
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(exit_code)
