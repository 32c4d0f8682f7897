"""The one loop behind `run`, `replay`, `backtest` and `demo`. Only source and sink differ."""

import time
from collections.abc import Iterable, Sequence
from threading import Event
from typing import Protocol

from swaywatch.consumers.base.errors import SwaywatchError
from swaywatch.consumers.base.times import format_time, now
from swaywatch.consumers.events.batch import Rejection
from swaywatch.consumers.sources.source import Poll, Source
from swaywatch.daemon.backtest.scores import Scorekeeper
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.config.windows import windowing_for
from swaywatch.daemon.engine.checkpointer import Checkpointer, saved_settings
from swaywatch.daemon.engine.scheduler import Ready, Scheduler
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.results.messages import Message, SeedSet, Shift
from swaywatch.daemon.shifts.detector import ShiftDetector
from swaywatch.state.snapshot import Snapshot
from swaywatch.state.store.codec import Tree
from swaywatch.state.store.store import Store
from swaywatch.state.stream import Stream
from swaywatch.state.time.coverage import Losses
from swaywatch.state.window.follows import Follows

# Pausing a partition stalls its fetches, so it waits until memory is at stake.
_ROWS_WAITING_BEFORE_PAUSE = 500_000


class Sink(Protocol):
    def publish(self, sets: Sequence[SeedSet], shifts: Sequence[Shift]) -> None:
        """Deliver what one selector found in one window, all or none. Return once it is safe."""

    def reject(self, rejections: Sequence[Rejection]) -> None:
        """Keep the records that could not be read."""

    def forget(self, users: set[str]) -> None:
        """Leave these accounts out of what is held for later output."""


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
        checkpointer: Checkpointer | None = None,
        finds_shifts: bool = True,
    ) -> None:
        self._settings = settings
        self._sink = sink
        self._scorekeeper = scorekeeper
        self._checkpointer = checkpointer
        self._finds_shifts = finds_shifts
        self._status = status
        self._stop = stop or Event()
        methods = settings.measure, settings.opinion
        self._stream = Stream(
            windowing_for(settings), settings.campaign, *methods, follows, self._forget
        )
        self._scheduler = Scheduler(settings, status, live)
        self._detector = ShiftDetector(settings, status.recent)
        status.expect(settings, live)

    def close(self) -> None:
        self._scheduler.close()
        self._detector.close()

    def restore(self, store: Store, with_windows: bool, losses: Losses) -> None:
        self._stream.coverage.expect(losses)
        with store.transaction():
            if forgotten := store.load("forgotten"):
                self._stream.restore_forgets(forgotten, rebuilding=not with_windows)
            if with_windows:
                self._stream.restore(store.require("stream"))
                self._scheduler.restore(store.require("models"))
                self._detector.restore(store.require("usual"))

    def resume(self, published: Iterable[Message]) -> None:
        """Go on from an earlier run's last messages. The windows up to them are only rebuilt."""
        messages = list(published)
        forgotten = self._stream.forgotten.among({u for each in messages for u in each.users()})
        messages = [rest for each in messages if (rest := each.without(forgotten))]
        whole = [each for each in messages if isinstance(each, SeedSet) and not each.partial]
        self._scheduler.resume(whole)
        asked = set(self._settings.set_keys())
        self._status.recall(
            [each for each in whole if each.key in asked],
            [each for each in messages if isinstance(each, Shift) and each.key in asked],
        )
        if self._checkpointer:
            self._checkpointer.note_results(messages)

    def run(self, source: Source) -> None:
        """Work until the source ends or `stop` is set. A stop lets only quick selectors finish."""
        stream, stopped = self._stream, self._stop.is_set
        self._select(stream.current(), again=True)
        while not stopped():
            crowded = stream.intake.rows_waiting > _ROWS_WAITING_BEFORE_PAUSE
            poll = source.poll(stream.watermarks.ahead() if crowded else ())
            if poll is None:
                return self._finish()
            self._take_in(poll)
            self._select(stream.close_due(stopped))
            self._publish(self._scheduler.finished())
            self._status.watermark = stream.watermarks.overall()
            if self._checkpointer and self._checkpointer.is_due(stream.can_forget()):
                self.save()
        return self.save()

    def save(self) -> None:
        if self._checkpointer and self._settle():
            self._checkpointer.save(self._saved)

    def _saved(self) -> dict[str, Tree]:
        if self._stream.can_forget():
            self._stream.forget_early()
            self._status.show(*self._stream.current())
        return {
            "forgotten": self._stream.saved_forgets(),
            "stream": self._stream.saved(),
            "models": self._scheduler.saved(),
            "usual": self._detector.saved(),
            "settings": saved_settings(self._settings),
        }

    def _finish(self) -> None:
        self._select(self._stream.close_whole(self._stop.is_set))
        self.save()
        if not self._stop.is_set():
            self._select(self._stream.close_partial())
            self._settle()
            if self._checkpointer:
                self._checkpointer.save_results()

    def _take_in(self, poll: Poll) -> None:
        stream, now_s = self._stream, time.monotonic()
        stream.watermarks.track(poll.partitions, now_s)
        too_late = stream.intake.rows_too_late
        for origin, batch in poll.batches.items():
            if batch.rejections:
                self._sink.reject(batch.rejections)
            self._status.count_unusable(batch)
            if len(batch.events):
                self._status.count(stream.accept(origin, batch.events, now_s))
            if self._checkpointer:
                self._checkpointer.note_events()
        if stream.intake.rows_too_late > too_late:
            self._status.note_too_late()
        if poll.drained is not None:
            stream.watermarks.expect_events(poll.up_since_s)
            stream.excuse_idle(poll.drained, poll.asked_at_s, now())

    def _select(self, snapshots: Iterable[Snapshot], again: bool = False) -> None:
        for snapshot in snapshots:
            if not self._settle():
                return
            if snapshot.graph.links > (most := self._settings.max_links):
                raise SwaywatchError(
                    f"The window ending {format_time(snapshot.end)} has {snapshot.graph.links:,} "
                    f"links, more than --max-links ({most:,}): raise that limit if "
                    "memory allows, or shorten --window."
                )
            if self._finds_shifts:
                self._detector.observe(snapshot)
            self._status.show(snapshot)
            self._publish(self._scheduler.select(snapshot, again))
            if self._scorekeeper:
                self._scorekeeper.advance(snapshot)

    def _settle(self) -> bool:
        """On finite input, wait for the slow selectors. Return False if a stop cut that short."""
        self._publish(self._scheduler.drain(self._stop))
        return self._scheduler.is_settled()

    def _forget(self, users: set[str]) -> None:
        self._settle()
        self._scheduler.forget(users)
        self._detector.forget(users)
        self._status.forget(users)
        self._sink.forget(users)
        if self._checkpointer:
            self._checkpointer.forget(users)

    def _publish(self, transactions: Iterable[Ready]) -> None:
        for snapshot, sets in transactions:
            shifts = self._detector.shifts(snapshot, sets) if self._finds_shifts else []
            self._sink.publish(sets, shifts)
            self._status.note_published(sets, shifts)
            if self._scorekeeper:
                self._scorekeeper.note(sets)
            if self._checkpointer:
                self._checkpointer.note_results([*sets, *shifts])
