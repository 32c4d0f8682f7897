"""The one loop behind `run`, `replay`, `backtest` and `demo`. Only source and sink differ."""

import time
from collections.abc import Iterable, Sequence
from threading import Event
from typing import Protocol

from swaywatch.consumers.batch import Rejection
from swaywatch.consumers.errors import SwaywatchError
from swaywatch.consumers.source import Poll, Source
from swaywatch.consumers.times import format_time, now
from swaywatch.daemon.messages import SeedSet
from swaywatch.daemon.scheduler import Scheduler
from swaywatch.daemon.scores import Scorekeeper
from swaywatch.daemon.settings import Settings
from swaywatch.daemon.status import Status
from swaywatch.daemon.windows import windowing_for
from swaywatch.state.follows import Follows
from swaywatch.state.snapshot import Snapshot
from swaywatch.state.stream import Stream

# Pausing a partition stalls its fetches, so it waits until memory is at stake.
_ROWS_WAITING_BEFORE_PAUSE = 500_000


class Sink(Protocol):
    def publish(self, sets: Sequence[SeedSet]) -> None:
        """Deliver one selector's sets for one window, all or none. Return once they are safe."""

    def reject(self, rejections: Sequence[Rejection]) -> None:
        """Keep the records that could not be read."""


class Engine:
    def __init__(
        self,
        settings: Settings,
        sink: Sink,
        status: Status,
        *,
        stop: Event | None = None,
        live: bool = False,
        scorekeeper: Scorekeeper | None = None,
        follows: Follows | None = None,
    ) -> None:
        self._max_links = settings.max_links
        self._sink = sink
        self._scorekeeper = scorekeeper
        self._status = status
        self._stop = stop or Event()
        self._stream = Stream(
            windowing_for(settings), settings.campaign, settings.measure, settings.opinion, follows
        )
        self._scheduler = Scheduler(settings, status, live)

    def close(self) -> None:
        self._scheduler.close()

    def resume(self, published: Sequence[SeedSet]) -> None:
        """Go on from an earlier run's last sets. The windows up to them are only rebuilt."""
        self._scheduler.resume(published)
        asked = self._scheduler.keys()
        self._status.note_published([each for each in published if each.key in asked])

    def run(self, source: Source) -> None:
        """Work until the source ends or `stop` is set. A stop lets only quick selectors finish."""
        stream = self._stream
        while not self._stop.is_set():
            crowded = stream.intake.rows_waiting > _ROWS_WAITING_BEFORE_PAUSE
            poll = source.poll(stream.watermarks.ahead() if crowded else ())
            if poll is None:
                self._select(stream.finish())
                self._publish(self._scheduler.drain(self._stop))
                return
            self._take_in(poll)
            self._select(stream.close_due())
            self._publish(self._scheduler.finished())

    def _take_in(self, poll: Poll) -> None:
        stream, now_s = self._stream, time.monotonic()
        stream.watermarks.track(poll.partitions, now_s)
        for origin, batch in poll.batches.items():
            if batch.rejections:
                self._sink.reject(batch.rejections)
            self._status.count_unusable(batch)
            if len(batch.events):
                self._status.count(stream.accept(origin, batch.events, now_s))
        if poll.drained is not None:
            stream.watermarks.excuse_idle(poll.drained, poll.asked_at_s, now())

    def _select(self, snapshots: Iterable[Snapshot]) -> None:
        for snapshot in snapshots:
            self._publish(self._scheduler.drain(self._stop))
            if self._stop.is_set():
                return
            if snapshot.graph.links > self._max_links:
                raise SwaywatchError(
                    f"The window ending {format_time(snapshot.end)} has {snapshot.graph.links:,} "
                    f"links, more than --max-links ({self._max_links:,}): raise that limit if "
                    "memory allows, or shorten --window."
                )
            self._publish(self._scheduler.select(snapshot))
            if self._scorekeeper:
                self._scorekeeper.advance(snapshot)

    def _publish(self, transactions: Iterable[Sequence[SeedSet]]) -> None:
        for sets in transactions:
            self._sink.publish(sets)
            self._status.note_published(sets)
            if self._scorekeeper:
                self._scorekeeper.note(sets)
