"""Puts events into a log's input topic, at full speed or at a pace."""

from collections.abc import Callable, Iterator

import numpy as np

from swaywatch.consumers.base.arrays import Floats
from swaywatch.consumers.base.clock import SYSTEM_CLOCK, Clock
from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.base.times import EARLIEST, NO_TIME, SECOND
from swaywatch.consumers.events.batch import Batch, Events
from swaywatch.consumers.events.canonical_json import records_of
from swaywatch.consumers.events.event import Kind
from swaywatch.consumers.log.protocol import Entry, Log
from swaywatch.daemon.delivery.topics import Topics, ensure_output, rejection_entry
from swaywatch.daemon.engine.outcomes import Outcomes
from swaywatch.state.resolve.resolver import posts_quoted_by

_ROWS_AT_A_TIME = 5000
# At a pace, events that are due within so long go together.
_SHORTEST_PAUSE_S = 0.02


class Feeder:
    """Creates the topics when it first needs them. `speed` is in event seconds per second."""

    def __init__(
        self,
        log: Log,
        topics: Topics,
        partitions: int = 1,
        speed: float | None = None,
        clock: Clock = SYSTEM_CLOCK,
    ) -> None:
        self._log = log
        self._rejected = topics.of("rejected")
        self._partitions = partitions
        self._speed = speed
        self._clock = clock
        self._made: set[str] = set()
        self._began: tuple[int, float] | None = None
        """The first event's time, and when it was sent."""
        self._latest_time = NO_TIME
        self.topic = topics.of("events")
        self.outcomes = Outcomes(clock)

    def report(self, batch: Batch) -> None:
        """Count what a batch could not use, and send its bad records to the rejected topic."""
        self.outcomes.count_unusable(batch)
        if not batch.rejections:
            return
        if self._rejected not in self._made:
            ensure_output(self._log, self._rejected)
            self._made.add(self._rejected)
        self._log.append(rejection_entry(self._rejected, each, {}) for each in batch.rejections)

    def send(self, events: Events, on_progress: Callable[[int], None] = lambda _: None) -> None:
        """Send events that have kept their JSON, keyed by actor. At full speed, in one append."""
        if not len(events):
            return
        if ((events.time != NO_TIME) & (events.time < EARLIEST)).any():
            raise UsageError(
                "These times count from zero, and the daemon takes only dates from 1990 on: "
                "use `replay`, or add a start date to them."
            )
        if self.topic not in self._made:
            self._log.ensure_topic(self.topic, self._partitions)
            self._made.add(self.topic)
        self._latest_time = max(self._latest_time, int(events.time.max()))
        for rows in self._stretches(events):
            self._log.append(self._entries(events, rows, on_progress))
            self.outcomes.count({"accepted": len(rows)})

    def _stretches(self, events: Events) -> Iterator[range]:
        """Yield the rows in order, each stretch once its time has come."""
        due_s = self._due_s(events)
        start = 0
        while start < len(events):
            wait_s = due_s[start] - self._clock.monotonic_s()
            if wait_s > 0:
                self._clock.sleep(max(wait_s, _SHORTEST_PAUSE_S))
            stop = int(np.searchsorted(due_s, self._clock.monotonic_s(), side="right"))
            if stop > start:
                yield range(start, stop)
                start = stop

    def _due_s(self, events: Events) -> Floats:
        dated = events.time[events.time != NO_TIME]
        if not self._speed or not len(dated):
            return np.full(len(events), -np.inf)
        if self._began is None:
            self._began = int(dated[0]), self._clock.monotonic_s()
        first_time, began_s = self._began
        passed = np.maximum.accumulate(events.time) - first_time
        due_s: Floats = began_s + passed / SECOND / self._speed
        return due_s

    def _entries(
        self, events: Events, rows: range, on_progress: Callable[[int], None]
    ) -> Iterator[Entry]:
        # A delete with no time is kept for as long as the events around it.
        fallback = self._clock.now() if self._latest_time == NO_TIME else self._latest_time
        for start in rows[::_ROWS_AT_A_TIME]:
            part = events.take(np.arange(start, min(start + _ROWS_AT_A_TIME, rows.stop)))
            times = np.where(part.time == NO_TIME, fallback, part.time)
            deleted = np.where(part.kind == Kind.DELETE, part.ref, 0)
            columns = zip(
                records_of(part),
                part.actor.cells(),
                times.tolist(),
                posts_quoted_by(part).view(np.int64).tolist(),
                deleted.view(np.int64).tolist(),
                strict=True,
            )
            for value, key, time, post, deletes in columns:
                yield Entry(self.topic, value, key or None, (), time, post or None, deletes or None)
            on_progress(len(part))
