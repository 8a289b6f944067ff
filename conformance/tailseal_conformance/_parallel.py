"""Run many commands at once, with progress on a terminal."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from tailseal_conformance._process import ending_all

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def in_parallel(
    job: Callable[[_Item], _Result],
    items: Sequence[_Item],
    jobs: int | None = None,
    label: str | None = None,
) -> list[_Result]:
    """Return the results in the order of `items`. A `label` asks for a progress bar."""
    pool = ThreadPoolExecutor(jobs or (os.cpu_count() or 1) + 1)
    try:
        results: Iterable[_Result] = pool.map(job, items)
        if label and sys.stderr and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import track

            results = track(
                results, label, len(items), console=Console(stderr=True), transient=True
            )
        return list(results)
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)
        with ending_all():
            pool.shutdown()
        raise
    finally:
        pool.shutdown()
