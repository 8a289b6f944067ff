"""The reference agrees with every vector.

Starting Python for each of some 1,400 commands would take most of a minute. So each is a fork of
a worker that has already imported the reference, and runs it as `python -m tailseal` does.
"""

from __future__ import annotations

import multiprocessing
import os
import pkgutil
import runpy
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import NoReturn

import tailseal
from tailseal_conformance._gate import Problem
from tailseal_conformance._process import Adapter, Outcome, in_role, watchdog
from tailseal_conformance._runner import REFERENCE, choose
from tailseal_conformance._suites import Case, Mismatch, suite_named

_SHOWN = 5


def problems() -> Iterator[Problem]:
    with _workers() as workers:
        for batch in choose("all", "all"):
            jobs = [(batch.suite, batch.role, case) for case in batch.cases]
            tried = zip(batch.cases, workers.map(_check, jobs, chunksize=8), strict=True)
            failed = [(case, mismatch) for case, mismatch in tried if mismatch]
            for case, mismatch in failed[:_SHOWN]:
                fault = f"the reference disagrees with {batch.role}/{case.id}: got {mismatch.got}; wanted {mismatch.wanted}"
                remedy = f"correct reference/ or the recipe; `conformance/run --suite {batch.suite}` shows all {len(failed)}"
                yield Problem(f"vectors/{batch.suite}", fault, remedy)


@contextmanager
def _workers() -> Iterator[ProcessPoolExecutor]:
    context = multiprocessing.get_context("spawn")
    workers, guard = (
        ProcessPoolExecutor(mp_context=context, initializer=_import_reference),
        watchdog(),
    )
    pids: list[int] = []
    try:
        # Each is started by the first job that finds the others busy.
        for _ in range(os.cpu_count() or 1):
            workers.submit(time.sleep, 0)
        pids = [child.pid for child in multiprocessing.active_children() if child.pid]
        for pid in pids:
            guard.watch(pid)
        yield workers
    finally:
        workers.shutdown(cancel_futures=True)
        for pid in pids:
            guard.release(pid)


def _import_reference() -> None:
    for module in pkgutil.walk_packages(tailseal.__path__, "tailseal.", lambda name: None):
        with suppress(Exception):  # The command that needs this module will fail its vectors.
            if not module.name.endswith("__main__"):
                __import__(module.name)


def _check(job: tuple[str, str, Case]) -> Mismatch | None:
    suite, role, case = job
    adapter = _Forked([role]) if hasattr(os, "fork") else Adapter(in_role(REFERENCE, role))
    return suite_named(suite).check(case, role, adapter)


class _Forked(Adapter):
    def run(
        self,
        stdin: bytes | Iterable[bytes] = b"",
        arguments: Sequence[str] = (),
        *,
        env: Mapping[str, str] | None = None,
        wanted_bytes: int = 0,
        patience: float = 1,
    ) -> Outcome:
        with ExitStack() as stack:
            files = [stack.enter_context(tempfile.TemporaryFile(buffering=0)) for _ in range(3)]
            files[0].writelines([stdin] if isinstance(stdin, bytes) else stdin)
            files[0].seek(0)
            if not (child := os.fork()):
                self._become_command([file.fileno() for file in files], arguments, env)
            exit_code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            for file in files:
                file.seek(0)
            fault = f"a crash or a time-out (signal {-exit_code})" if exit_code < 0 else None
            return Outcome(exit_code, files[1].read(), files[2].read(), fault)

    def _become_command(
        self, descriptors: list[int], arguments: Sequence[str], env: Mapping[str, str] | None
    ) -> NoReturn:
        exit_code = 1
        try:
            for standard, descriptor in enumerate(descriptors):
                os.dup2(descriptor, standard)
            sys.stdin = open(0)  # noqa: SIM115 (a worker's own is not descriptor 0)
            if env is not None:
                os.environ.clear()
                os.environ.update(env)
            sys.argv = ["tailseal", *self.command, *arguments]
            signal.alarm(round(self.timeout))
            runpy.run_module("tailseal", run_name="__main__")
        except SystemExit as end:
            exit_code = int(end.code or 0)
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(exit_code)
