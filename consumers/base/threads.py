"""Spreads work that releases the GIL over the cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from operator import call
from typing import Any, TypeVar

Result = TypeVar("Result")
Other = TypeVar("Other")

_WORTH_THREADS = 50_000
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_HELPERS = ThreadPoolExecutor(max(CORES - 1, 1), "helper")


def in_threads(
    work: Callable[..., Result], *arguments: Iterable[Any], rows: int = _WORTH_THREADS
) -> list[Result]:
    """Call `work` as `map` would, on several cores, and return the results in order.

    Work on only a few `rows` of data stays in this thread.
    """
    jobs = list(zip(*arguments, strict=True))
    if len(jobs) < 2 or rows < _WORTH_THREADS:
        return [work(*job) for job in jobs]
    futures = [_HELPERS.submit(work, *job) for job in jobs[1:]]
    try:
        # This thread does what no helper has begun, so a job that calls this again cannot starve.
        own = {0: work(*jobs[0])}
        for at, future in enumerate(futures, 1):
            if future.cancel():
                own[at] = work(*jobs[at])
    finally:
        for future in futures:
            future.cancel()
    return [own[at] if at in own else futures[at - 1].result() for at in range(len(jobs))]


def side_by_side(
    one: Callable[[], Result], other: Callable[[], Other], rows: int
) -> tuple[Result, Other]:
    """Return the results of both calls, which run at once if `rows` is worth a thread."""
    results: list[Any] = in_threads(call, (one, other), rows=rows)
    return results[0], results[1]
