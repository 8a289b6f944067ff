"""Run many commands at once, with progress on a terminal."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import nullcontext
from typing import TypeVar

from tailseal_conformance._process import ending_all

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def in_parallel(
    job: Callable[[_Item], _Result],
    items: Sequence[_Item],
    jobs: int | None = None,
    label: str | None = None,
    is_last: Callable[[_Item, _Result], bool] = lambda item, result: False,
) -> list[_Result]:
    """Return the results in the order of `items`, up to the first that `is_last`.

    A `label` asks for a progress bar.
    """
    pool = ThreadPoolExecutor(jobs or (os.cpu_count() or 1) + 1)
    kept: list[_Result] = []
    try:
        results: Iterable[_Result] = map(_result_of, [pool.submit(job, item) for item in items])
        if label and sys.stderr and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import track

            results = track(
                results, label, len(items), console=Console(stderr=True), transient=True
            )
        for item, result in zip(items, results, strict=True):
            kept.append(result)
            if is_last(item, result):
                break
        return kept
    finally:
        # After an early stop or an interrupt, some commands are still running.
        pool.shutdown(wait=False, cancel_futures=True)
        with nullcontext() if len(kept) == len(items) else ending_all():
            pool.shutdown()


def _result_of(future: Future[_Result]) -> _Result:
    """Wait in short steps, since a signal that comes just before a wait, or to another thread, does not end it."""
    while not future.done():
        wait([future], timeout=0.2)
    return future.result()
