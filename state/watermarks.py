"""How far event time has surely come, on each partition and on all of them."""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from swaywatch.consumers.arrays import Ints
from swaywatch.consumers.batch import Origin
from swaywatch.consumers.times import END_OF_TIME, NO_TIME, SECOND
from swaywatch.state.windowing import Windowing

# A partition's time is the median of its last five events, so two strays move nothing.
_RECENT = 5
_WITNESSES = _RECENT // 2
# A producer's batches reach their partitions moments apart, so a partition that looks
# drained may be about to get its share of a burst.
_SETTLE_S = 2.0


@dataclass
class _Partition:
    heard_s: float
    recent: Ints = field(default_factory=lambda: np.full(_RECENT - 1, NO_TIME))
    confirmed: int = NO_TIME
    excused: int = NO_TIME
    """The time up to which this partition was idle, and so holds nothing back."""

    def claims(self, grace: int) -> list[int]:
        """Return the times past `confirmed` that no later event has contradicted."""
        claims, ceiling = [], END_OF_TIME
        for time in reversed(self.recent.tolist()):
            if self.confirmed < time <= ceiling:
                claims.append(time)
            ceiling = min(ceiling, time + grace)
        return claims


class Watermarks:
    """Clock readings are passed in, as monotonic seconds."""

    def __init__(self, windowing: Windowing) -> None:
        self._windowing = windowing
        self._idle_s = windowing.idle / SECOND
        self._partitions: dict[Origin, _Partition] = {}
        self._fronts: deque[tuple[float, int]] = deque()
        self._all_idle = False

    def track(self, origins: Collection[Origin], now_s: float) -> None:
        """Wait for exactly these partitions from now on."""
        known = self._partitions
        self._partitions = {origin: known.get(origin) or _Partition(now_s) for origin in origins}

    def observe(self, origin: Origin, times: Ints, now_s: float) -> tuple[Ints, Ints]:
        """Take in a partition's next events.

        Return their times, where an undated event takes the time before it, and the
        partition's own watermark just before each.
        """
        partition = self._partitions.setdefault(origin, _Partition(now_s))
        partition.heard_s = now_s
        if self._all_idle:
            # The topic is waking up: give every partition time to show its share.
            self._all_idle = False
            for other in self._partitions.values():
                other.heard_s = now_s

        dated = times != NO_TIME
        history = np.concatenate([partition.recent, times[dated]])
        medians = np.empty(0, np.int64)
        if len(history) >= _RECENT:
            medians = np.sort(sliding_window_view(history, _RECENT))[:, _WITNESSES]
        confirmed = np.maximum.accumulate(np.concatenate([[partition.confirmed], medians]))
        partition.recent = history[1 - _RECENT :].copy()
        partition.confirmed = int(confirmed[-1])

        count = np.cumsum(dated)
        return history[count + _RECENT - 2], confirmed[count - dated] - self._windowing.grace

    def excuse_idle(self, drained: Collection[Origin], asked_at_s: float, wall_time: int) -> None:
        """Let time pass on the silent partitions that the broker says are read to their end."""
        self._fronts.append((asked_at_s, self._front()))
        settled_s = asked_at_s - min(_SETTLE_S, self._idle_s)
        while len(self._fronts) > 1 and self._fronts[1][0] <= settled_s:
            self._fronts.popleft()
        idle = [
            partition
            for origin, partition in self._partitions.items()
            if origin in drained and asked_at_s - partition.heard_s >= self._idle_s
        ]
        if not idle:
            return
        if len(idle) == len(self._partitions):
            self._all_idle = True
            silence_s = asked_at_s - max(partition.heard_s for partition in idle)
            time = self._time_by_the_clock(round(silence_s * SECOND), wall_time)
        else:
            time = self._fronts[0][1] if self._fronts[0][0] <= settled_s else NO_TIME
        for partition in idle:
            partition.excused = max(partition.excused, time)

    def overall(self) -> int:
        """Return the time that every partition has passed."""
        return min(self._reached().values(), default=NO_TIME) - self._windowing.grace

    def ahead(self) -> list[Origin]:
        """Return the partitions that are more than a hop past the slowest."""
        reached = self._reached()
        limit = min(reached.values(), default=NO_TIME) + self._windowing.hop + self._windowing.grace
        return [origin for origin, own in self._partitions.items() if own.confirmed > limit]

    def _reached(self) -> dict[Origin, int]:
        # A sparse partition need not wait for its own next events: the others bear it out.
        front, grace = self._front(), self._windowing.grace
        return {
            origin: max(own.confirmed, own.excused, *(min(t, front) for t in own.claims(grace)))
            for origin, own in self._partitions.items()
        }

    def _claims(self) -> list[int]:
        grace = self._windowing.grace
        return sorted(time for own in self._partitions.values() for time in own.claims(grace))

    def _front(self) -> int:
        """Return the latest time that is borne out anywhere."""
        borne_out = self._claims()[:-_WITNESSES]
        return max([NO_TIME, *borne_out, *(own.confirmed for own in self._partitions.values())])

    def _time_by_the_clock(self, silence: int, wall_time: int) -> int:
        """Run on from the newest event, but only far enough to close the hop that holds it."""
        window, hop = self._windowing.window, self._windowing.hop
        *others, last = [NO_TIME, *self._claims()]
        newest = max([self._front(), *others])
        # Nothing follows the last event, so only its nearness can show that it is no stray.
        was_live = wall_time - silence - last <= window
        if newest == NO_TIME or last - newest <= window or was_live:
            newest = max(newest, last)
        if newest == NO_TIME:
            return NO_TIME
        return min(newest + silence, self._windowing.end(newest // hop) + self._windowing.grace)
