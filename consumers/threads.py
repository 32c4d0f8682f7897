"""Spreads work that releases the GIL over the cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")

_WORTH_THREADS = 50_000
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(
    work: Callable[..., Result], *arguments: Iterable[Any], rows: int = _WORTH_THREADS
) -> list[Result]:
    """Like `map`. Work on only a few `rows` of data stays in this thread."""
    jobs = list(zip(*arguments, strict=True))
    if len(jobs) < 2 or rows < _WORTH_THREADS:
        return [work(*job) for job in jobs]
    with ThreadPoolExecutor(min(CORES, len(jobs))) as threads:
        return list(threads.map(lambda job: work(*job), jobs))
