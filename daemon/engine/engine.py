"""The one loop behind `run`, `replay`, `backtest` and `demo`. Only source and sink differ."""

from collections.abc import Iterable, Sequence
from threading import Event
from typing import Protocol

from swaywatch.consumers.base.clock import SYSTEM_CLOCK, Clock
from swaywatch.consumers.base.errors import SwaywatchError
from swaywatch.consumers.base.times import format_time
from swaywatch.consumers.events.batch import Rejection
from swaywatch.consumers.sources.source import Poll, Source
from swaywatch.daemon.backtest.scores import Scorekeeper
from swaywatch.daemon.config.options import EngineOptions
from swaywatch.daemon.config.windows import windowing_for
from swaywatch.daemon.engine.checkpointer import Checkpointer, result_of
from swaywatch.daemon.engine.scheduler import Ready, Scheduler
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.results.current import Results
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
    """Where the results go."""

    def publish(self, sets: Sequence[SeedSet], shifts: Sequence[Shift]) -> None:
        """Deliver what one selector found in one window, all or none. Return once it is safe."""

    def reject(self, rejections: Sequence[Rejection]) -> None:
        """Keep the records that could not be read."""

    def forget(self, users: set[str]) -> None:
        """Leave these accounts out of what is held for later output."""


def check_size(snapshot: Snapshot, max_links: int) -> None:
    """Stop the program if the window has more links than --max-links allows."""
    if snapshot.graph.links <= max_links:
        return
    if snapshot.whole:
        window, way_out = "The whole period", "give a duration as --window"
    else:
        window, way_out = f"The window ending {format_time(snapshot.end)}", "shorten --window"
    raise SwaywatchError(
        f"{window} has {snapshot.graph.links:,} links, more than --max-links ({max_links:,}): "
        f"raise that limit if memory allows, or {way_out}."
    )


class Engine:
    """Takes events from a source, closes windows, selects, and gives the results to a sink."""

    def __init__(
        self,
        options: EngineOptions,
        sink: Sink,
        results: Results,
        status: Status,
        *,
        clock: Clock = SYSTEM_CLOCK,
        stop: Event | None = None,
        live: bool = False,
        scorekeeper: Scorekeeper | None = None,
        follows: Follows | None = None,
        checkpointer: Checkpointer | None = None,
        finds_shifts: bool = True,
    ) -> None:
        self._max_links = options.max_links
        self._sink = sink
        self._results = results
        self._status = status
        self._clock = clock
        self._stop = stop or Event()
        self._scorekeeper = scorekeeper
        self._checkpointer = checkpointer
        self._finds_shifts = finds_shifts
        windowing = windowing_for(options)
        self.stream = Stream(
            windowing, options.campaign, options.measure, options.opinion, follows, self._forget
        )
        self._scheduler = Scheduler(options, results.recent, status, live)
        self._detector = ShiftDetector(
            windowing, options.campaign_names(), options.selectors[0], results.recent
        )

    def close(self) -> None:
        """End the workers and threads."""
        self._scheduler.close()
        self._detector.close()

    def restore(self, store: Store, with_windows: bool, losses: Losses) -> None:
        """Go on from the store. Without its windows, only the forgotten accounts are kept."""
        self.stream.coverage.expect(losses)
        with store.transaction():
            if forgotten := store.load("forgotten"):
                self.stream.restore_forgets(forgotten, rebuilding=not with_windows)
            if with_windows:
                self.stream.restore(store.require("stream"))
                self._scheduler.restore(store.require("models"))
                self._detector.restore(store.require("baselines"))

    def resume(self, published: Iterable[Message]) -> None:
        """Go on from an earlier run's last messages. The windows up to them are only rebuilt."""
        messages = list(published)
        named = {user for each in messages for user in each.users()}
        forgotten = self.stream.forgotten.among(named)
        messages = [rest for each in messages if (rest := each.without(forgotten))]
        whole = [each for each in messages if isinstance(each, SeedSet) and not each.partial]
        self._scheduler.resume(whole)
        asked = set(self._results.keys)
        self._results.recall(
            [each for each in whole if each.key in asked],
            [each for each in messages if isinstance(each, Shift) and each.key in asked],
        )
        if self._checkpointer:
            self._checkpointer.note_results(map(result_of, messages))

    def run(self, source: Source) -> None:
        """Work until the source ends or `stop` is set. A stop lets only quick selectors finish."""
        self.begin()
        while not self._stop.is_set():
            if not self.step(source):
                self._finish()
                return
        self.checkpoint()

    def begin(self) -> None:
        """Show the restored windows, and run any selector that has not published them yet."""
        self._select(self.stream.current(), again=True)

    def step(self, source: Source) -> bool:
        """Take in one poll, and do all that has become due. Return False at the source's end."""
        stream = self.stream
        crowded = stream.intake.rows_waiting > _ROWS_WAITING_BEFORE_PAUSE
        poll = source.poll(stream.watermarks.ahead() if crowded else ())
        if poll is None:
            return False
        self._take_in(poll)
        self._select(stream.close_due(self._stop.is_set))
        self._publish(self._scheduler.finished())
        self._status.watermark = stream.watermarks.overall()
        if self._checkpointer and self._checkpointer.is_due(stream.can_forget()):
            self.checkpoint()
        return True

    def checkpoint(self) -> None:
        """Act on the forgets that need not wait any longer, and then save."""
        if not self._checkpointer or not self._settle():
            return
        if self.stream.can_forget():
            self.stream.forget_early()
            self._results.show(*self.stream.current())
        self._checkpointer.save(self._saved)

    def _saved(self) -> dict[str, Tree]:
        return {
            "forgotten": self.stream.saved_forgets(),
            "stream": self.stream.saved(),
            "models": self._scheduler.saved(),
            "baselines": self._detector.saved(),
        }

    def _finish(self) -> None:
        self._select(self.stream.close_whole(self._stop.is_set))
        self.checkpoint()
        if not self._stop.is_set():
            self._select(self.stream.close_partial())
            self._settle()
            if self._checkpointer:
                self._checkpointer.save_results()

    def _take_in(self, poll: Poll) -> None:
        stream, outcomes = self.stream, self._status.outcomes
        now_s = self._clock.monotonic_s()
        stream.watermarks.track(poll.partitions, now_s)
        too_late = stream.intake.rows_too_late
        for origin, batch in poll.batches.items():
            if batch.rejections:
                self._sink.reject(batch.rejections)
            outcomes.count_unusable(batch)
            if len(batch.events):
                outcomes.count(stream.accept(origin, batch.events, now_s))
            if self._checkpointer:
                self._checkpointer.note_events()
        if stream.intake.rows_too_late > too_late:
            self._status.note_too_late()
        if poll.drained is not None:
            stream.watermarks.expect_events(poll.up_since_s)
            stream.excuse_idle(poll.drained, poll.asked_at_s, self._clock.now())

    def _select(self, snapshots: Iterable[Snapshot], again: bool = False) -> None:
        for snapshot in snapshots:
            if not self._settle():
                return
            check_size(snapshot, self._max_links)
            if self._finds_shifts:
                self._detector.observe(snapshot)
            self._results.show(snapshot)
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
        self._results.forget(users)
        self._sink.forget(users)
        if self._checkpointer:
            self._checkpointer.forget(users)

    def _publish(self, transactions: Iterable[Ready]) -> None:
        for snapshot, sets in transactions:
            shifts = self._detector.shifts(snapshot, sets) if self._finds_shifts else []
            self._sink.publish(sets, shifts)
            self._results.note_published(sets, shifts)
            if self._scorekeeper:
                self._scorekeeper.note(sets)
