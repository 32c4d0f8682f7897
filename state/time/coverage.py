"""From when on the stream has been seen whole. Windows that start earlier are warming up."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from swaywatch.consumers.base.arrays import Ints
from swaywatch.consumers.base.times import END_OF_TIME, NO_TIME
from swaywatch.consumers.events.batch import Origin
from swaywatch.state.store.codec import Tree
from swaywatch.state.time.windowing import Windowing

# So few events, so many windows before all others, are strays and start nothing.
_STRAYS = 2
_STRAY_WINDOWS = 100


class Losses(NamedTuple):
    truncated: Sequence[Origin] = ()
    """These partitions have lost their oldest records, each up to a time of its own."""
    emptied: bool = False
    """One has lost all that it had, which may have been as new as any other record."""


class Coverage:
    def __init__(self, windowing: Windowing) -> None:
        self._stray_gap = _STRAY_WINDOWS * windowing.window
        self._first_times: list[int] = []
        self._truncated: set[Origin] = set()
        self._emptied = False
        self._lost_until = NO_TIME

    def saved(self) -> Tree:
        return {
            "first_times": self._first_times,
            "truncated": [(each.name, each.partition) for each in self._truncated],
            "emptied": self._emptied,
            "lost_until": self._lost_until,
        }

    def restore(self, saved: Tree) -> None:
        self._first_times, self._lost_until = saved["first_times"], saved["lost_until"]
        self._truncated = {Origin(*each) for each in saved["truncated"]}
        self._emptied = saved["emptied"]

    @property
    def whole_from(self) -> int:
        return max(min(self._first_times, default=END_OF_TIME), self._lost_until)

    def expect(self, losses: Losses) -> None:
        self._truncated, self._emptied = set(losses.truncated), losses.emptied

    def caught_up(self) -> None:
        self._emptied = False

    def arrive(self, origin: Origin, times: Ints) -> None:
        if origin in self._truncated and len(dated := times[times != NO_TIME]):
            self._truncated.remove(origin)
            self._lost_until = max(self._lost_until, int(dated.min()))
        if self._emptied and len(times):
            self._lost_until = max(self._lost_until, int(np.sort(times)[-_STRAYS - 1 :][0]))

    def settle(self, times: Ints) -> None:
        """Take in the times of a hop's events, which ascend. A late one must not be among them."""
        for time in times[: _STRAYS + 1].tolist():
            first = self._first_times
            if 0 < len(first) <= _STRAYS and time - first[-1] > self._stray_gap:
                first = []
            self._first_times = sorted([*first, time])[: _STRAYS + 1]
