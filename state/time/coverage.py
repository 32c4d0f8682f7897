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
    """What the input's partitions dropped before it could be read."""

    truncated: Sequence[Origin] = ()
    """These partitions have lost their oldest records, each up to a time of its own."""
    emptied: bool = False
    """One has lost all that it had, which may have been as new as any other record."""


class Coverage:
    """Tracks the time before which events may be missing: the stream's start, or a loss."""

    def __init__(self, windowing: Windowing) -> None:
        self._stray_gap = _STRAY_WINDOWS * windowing.window
        self._first_times: list[int] = []
        self._truncated: set[Origin] = set()
        self._emptied = False
        self._lost_until = NO_TIME

    def saved(self) -> Tree:
        """Return the first times seen and what is known of losses, for the store."""
        return {
            "first_times": self._first_times,
            "truncated": [(each.name, each.partition) for each in self._truncated],
            "emptied": self._emptied,
            "lost_until": self._lost_until,
        }

    def restore(self, saved: Tree) -> None:
        """Replace the state with what `saved` returned."""
        self._first_times = saved["first_times"]
        self._lost_until = saved["lost_until"]
        self._truncated = {Origin(*each) for each in saved["truncated"]}
        self._emptied = saved["emptied"]

    @property
    def whole_from(self) -> int:
        """The event time from which nothing is missing. `END_OF_TIME` until an event is settled."""
        return max(min(self._first_times, default=END_OF_TIME), self._lost_until)

    def expect(self, losses: Losses) -> None:
        """Note which partitions lost records. `arrive` then finds out up to what time."""
        self._truncated = set(losses.truncated)
        self._emptied = losses.emptied

    def caught_up(self) -> None:
        """Note that all input is read, so an emptied partition's loss reaches no further."""
        self._emptied = False

    def arrive(self, origin: Origin, times: Ints) -> None:
        """Take in the times of a partition's next events, which show how far a loss reaches."""
        if origin in self._truncated:
            dated = times[times != NO_TIME]
            if len(dated):
                self._truncated.remove(origin)
                self._lost_until = max(self._lost_until, int(dated.min()))
        if self._emptied and len(times):
            latest = np.sort(times)[-_STRAYS - 1 :]  # All but the first of these may be strays.
            self._lost_until = max(self._lost_until, int(latest[0]))

    def settle(self, times: Ints) -> None:
        """Take in the times of a hop's events, which ascend. A late one must not be among them."""
        for time in times[: _STRAYS + 1].tolist():
            first = self._first_times
            if 0 < len(first) <= _STRAYS and time - first[-1] > self._stray_gap:
                first = []
            self._first_times = sorted([*first, time])[: _STRAYS + 1]
