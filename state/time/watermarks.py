"""How far event time has surely come, on each partition and on all of them."""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from swaywatch.consumers.base.arrays import Ints
from swaywatch.consumers.base.kernels import kernel
from swaywatch.consumers.base.times import NO_TIME, SECOND
from swaywatch.consumers.events.batch import Origin
from swaywatch.state.store.codec import Tree
from swaywatch.state.time.windowing import Windowing

# A time counts once this many further events bear it out, so a stray sent twice moves nothing.
_WITNESSES = 2
# A producer's batches reach their partitions moments apart, so a partition that looks
# drained may be about to get its share of a burst.
_SETTLE_S = 2.0


@dataclass
class _Partition:
    heard_s: float
    times: Ints = field(default_factory=lambda: np.full(3, NO_TIME))
    """The confirmed time, then the last two times that were not behind it."""
    excused: int = NO_TIME
    """The time up to which this partition was idle, and so holds nothing back."""

    @property
    def confirmed(self) -> int:
        return int(self.times[0])

    @property
    def reached(self) -> int:
        return max(self.confirmed, self.excused)

    def claims(self, grace: int) -> list[int]:
        """Return the times past the confirmed one that no later event has contradicted."""
        confirmed, earlier, last = self.times.tolist()
        standing = [earlier, last] if earlier <= last + grace else [last]
        return [time for time in standing if time > confirmed]


class Watermarks:
    """Tracks each partition's event time, which says what is late and which windows may close.

    Clock readings are passed in, as monotonic seconds.
    """

    def __init__(self, windowing: Windowing) -> None:
        self._windowing = windowing
        self._idle_s = windowing.idle / SECOND
        self._partitions: dict[Origin, _Partition] = {}
        self._known: dict[Origin, _Partition] = {}
        """Also those that have ended, and may go on in a later run."""
        self._fronts: deque[tuple[float, int]] = deque()
        self._all_idle = False

    def saved(self) -> Tree:
        """Return the event times of every partition ever seen, for the store."""
        return {
            "partitions": [
                (origin.name, origin.partition, own.times.tolist(), own.excused)
                for origin, own in self._known.items()
            ]
        }

    def restore(self, saved: Tree) -> None:
        """Take back what `saved` returned. No partition is waited for until it is tracked."""
        self._known = {
            Origin(name, number): _Partition(0.0, np.array(times), excused)
            for name, number, times, excused in saved["partitions"]
        }

    def track(self, origins: Collection[Origin], now_s: float) -> None:
        """Wait for exactly these partitions from now on."""
        self._partitions = {origin: self._tracked(origin, now_s) for origin in origins}

    def all_among(self, origins: Collection[Origin]) -> bool:
        """Return whether every partition that is waited for is one of these."""
        return all(origin in origins for origin in self._partitions)

    def observe(self, origin: Origin, times: Ints, now_s: float) -> tuple[Ints, Ints]:
        """Take in a partition's next events.

        Return their times, where an undated event takes the time before it, and the
        partition's own watermark just before each.
        """
        partition = self._tracked(origin, now_s)
        if (times != NO_TIME).any():
            # When a topic wakes up, every partition gets time to show its share.
            heard = self._partitions.values() if self._all_idle else [partition]
            for each in heard:
                each.heard_s = now_s
            self._all_idle = False
        dated = times.copy()
        confirmed = np.empty_like(times)
        _advance(partition.times, dated, confirmed, self._windowing.window)
        return dated, confirmed - self._windowing.grace

    def expect_events(self, since_s: float) -> None:
        """Count silence only from `since_s`, an outage's end: producers need time to come back."""
        for partition in self._partitions.values():
            partition.heard_s = max(partition.heard_s, since_s)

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
            noted_s, front = self._fronts[0]
            time = front if noted_s <= settled_s else NO_TIME
        for partition in idle:
            partition.excused = max(partition.excused, time)

    def overall(self) -> int:
        """Return the time that every partition has passed."""
        return self._slowest() - self._windowing.grace

    def ahead(self) -> list[Origin]:
        """Return the partitions that are more than a hop past the slowest."""
        limit = self._slowest() + self._windowing.hop + self._windowing.grace
        return [origin for origin, own in self._partitions.items() if own.confirmed > limit]

    def newest(self) -> int:
        """Return the latest time that no later event of its partition has contradicted."""
        grace = self._windowing.grace
        times = (max([own.confirmed, *own.claims(grace)]) for own in self._known.values())
        return max(times, default=NO_TIME)

    def _tracked(self, origin: Origin, now_s: float) -> _Partition:
        if origin not in self._partitions:
            self._partitions[origin] = self._known.setdefault(origin, _Partition(now_s))
            self._partitions[origin].heard_s = now_s
        return self._partitions[origin]

    def _slowest(self) -> int:
        return min((own.reached for own in self._partitions.values()), default=NO_TIME)

    def _claims(self) -> list[int]:
        grace = self._windowing.grace
        return sorted(time for own in self._partitions.values() for time in own.claims(grace))

    def _front(self) -> int:
        """Return the latest time that is borne out anywhere, by events of any partition."""
        borne_out = self._claims()[:-_WITNESSES]
        confirmed = [own.confirmed for own in self._partitions.values()]
        return max([NO_TIME, *borne_out, *confirmed])

    def _time_by_the_clock(self, silence: int, wall_time: int) -> int:
        """Run on from the newest event, but only far enough to close the hop that holds it."""
        window, hop = self._windowing.window, self._windowing.hop
        newest = self._front()
        for time in self._claims():
            # Nothing follows the last events, so only their nearness shows that they are no strays.
            was_live = wall_time - silence - time <= window
            if newest == NO_TIME or time - newest <= window or was_live:
                newest = max(newest, time)
        if newest == NO_TIME:
            return NO_TIME
        return min(newest + silence, self._windowing.end(newest // hop) + self._windowing.grace)


@kernel
def _advance(state: Ints, times: Ints, confirmed_before: Ints, window: int) -> None:
    """Confirm the earliest of each three times in a row. Stragglers take no part."""
    confirmed, earlier, last = state[0], state[1], state[2]
    for row in range(len(times)):
        confirmed_before[row] = confirmed
        if times[row] == NO_TIME:
            maybe_stray = earlier != NO_TIME and last - earlier > window
            times[row] = earlier if maybe_stray else last
        elif times[row] >= confirmed:
            confirmed = max(confirmed, min(earlier, last, times[row]))
            earlier, last = last, times[row]
    state[0], state[1], state[2] = confirmed, earlier, last
