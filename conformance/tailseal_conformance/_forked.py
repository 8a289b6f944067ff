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
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from typing import NoReturn

import tailseal
from tailseal.envelope import write_all
from tailseal_conformance._adapter import Ask
from tailseal_conformance._process import Call, Outcome, watchdog


@contextmanager
def forked_reference(jobs: int | None) -> Iterator[Ask]:
    """Yield a function that runs the reference once. Many threads can call it at a time."""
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
        yield lambda words, stdin, call: workers.submit(_run, words, stdin, call).result()
    finally:
        workers.shutdown(cancel_futures=True)
        for pid in pids:
            guard.release(pid)


def _prepare_worker() -> None:
    # The runner reports an interrupt, and then ends its workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for module in pkgutil.walk_packages(tailseal.__path__, "tailseal.", lambda name: None):
        with suppress(Exception):  # The command that needs this module will fail its vectors.
            if not module.name.endswith("__main__"):
                __import__(module.name)


def _run(words: Sequence[str], stdin: bytes, call: Call) -> Outcome:
    # Output goes to files, which never fill, so the input can all be written before any is read.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        reading_end, writing_end = os.pipe()
        if not (child := os.fork()):
            os.close(writing_end)
            signal.alarm(math.ceil(call.seconds))
            _become_command([reading_end, stdout.fileno(), stderr.fileno()], words, call.env)
        os.close(reading_end)
        with suppress(BrokenPipeError), open(writing_end, "wb", 0) as pipe:
            write_all(pipe, stdin)
        exit_code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        stdout.seek(0)
        stderr.seek(0)
        fault = f"a crash by signal {-exit_code}" if exit_code < 0 else None
        fault = call.time_out if exit_code == -signal.SIGALRM else fault
        return Outcome(exit_code, stdout.read(), stderr.read(), fault)


def _become_command(
    descriptors: list[int], words: Sequence[str], env: Mapping[str, str] | None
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
        sys.argv = ["tailseal", *words]
        runpy.run_module("tailseal", run_name="__main__")
    except SystemExit as end:
        exit_code = int(end.code or 0)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(exit_code)
