"""Spreads work that releases the GIL over the cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(work: Callable[..., Result], *arguments: Iterable[Any]) -> list[Result]:
    """Like `map`."""
    rows = list(zip(*arguments, strict=True))
    if len(rows) < 2:
        return [work(*row) for row in rows]
    with ThreadPoolExecutor(min(CORES, len(rows))) as threads:
        return list(threads.map(lambda row: work(*row), rows))
