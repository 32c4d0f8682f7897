"""Runs the engine on events that are all at hand, with no log."""

import logging
from collections.abc import Sequence
from contextlib import closing
from threading import Event
from typing import NamedTuple, Self

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.events.batch import UNSCORED, Events
from swaywatch.consumers.sources.memory import MemorySource
from swaywatch.daemon.backtest.scores import Scorekeeper
from swaywatch.daemon.config.options import EngineOptions, ReplayOptions
from swaywatch.daemon.config.windows import check_for_files, fitted_to, flags_of, windowing_for
from swaywatch.daemon.engine.engine import Engine, Sink, check_size
from swaywatch.daemon.engine.scheduler import Scheduler
from swaywatch.daemon.engine.shared_scorer import SharedScorer
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.offline.inputs import load, reader_for, standing_follows, total_size
from swaywatch.daemon.render.terminal import progress
from swaywatch.daemon.results.current import Results
from swaywatch.daemon.results.messages import SeedSet
from swaywatch.daemon.shifts.recent_results import RecentResults
from swaywatch.selection.choices import Scenario, SelectorName
from swaywatch.state.snapshot import Snapshot
from swaywatch.state.whole_period import WholePeriod
from swaywatch.state.window.follows import Follows

logger = logging.getLogger(__name__)


class Answer(NamedTuple):
    """One window of each campaign, and the sets that were chosen in it."""

    snapshots: list[Snapshot]
    sets: list[SeedSet]


class Replay:
    """Events that go through the windows, the whole period, or both in that order."""

    def __init__(
        self, events: Events, options: EngineOptions, follows: Follows | None, status: Status
    ) -> None:
        self._events = events
        self._options = options
        self._follows = follows
        self._status = status
        self._are_counted = False
        self._linked: set[str] = set()
        self.campaigns = options.campaign_names()

    @classmethod
    def of_files(cls, files: Sequence[str], options: ReplayOptions) -> Self:
        """Read the files. Wrong options and a missing file are named before a long read."""
        options = options.with_only()
        check_for_files(options)
        period = options.period()
        if options.follows:
            total_size([str(options.follows)])
        status = Status()
        reader = reader_for(options, files, SharedScorer())
        events = load(files, reader, status.outcomes.count_unusable, period)
        if (events.positive == UNSCORED).all() and set(options.scenarios) != {Scenario.ANY}:
            logger.info(
                "No event has English text or a sentiment, so no one is an advocate or detractor."
            )
        return cls(events, options, standing_follows(options.follows), status)

    def run_windows(
        self,
        sink: Sink,
        *,
        selectors: Sequence[SelectorName] | None = None,
        scorekeeper: Scorekeeper | None = None,
        finds_shifts: bool = True,
        shows_progress: bool = True,
    ) -> Answer:
        """Give each window's messages to the sink, and return each campaign's last window.

        If the options name no window, one is chosen to fit the events.
        """
        options = self._options
        if selectors:
            options = options.model_copy(update={"selectors": list(selectors)})
        if options.leaves_window_open():
            options = fitted_to(options, self._events.time)
            logger.info("Chose %s to fit the events.", flags_of(windowing_for(options)))
        results = Results(options)
        engine = Engine(
            options,
            sink,
            results,
            self._status,
            scorekeeper=scorekeeper,
            follows=self._follows,
            finds_shifts=finds_shifts,
        )
        with closing(engine), progress("Selecting", len(self._events), shows_progress) as advance:
            engine.run(MemorySource(self._events, advance))
        self._are_counted = True
        self._linked |= results.linked
        last = results.snapshots
        snapshots = [last[name] for name in self.campaigns if name in last]
        return Answer(snapshots, list(results.latest.values()))

    def run_whole_period(self) -> Answer:
        """Select on all the events at once. Nothing that was learned in the windows counts."""
        options, answer = self._options, Answer([], [])
        period = WholePeriod(options.campaign, options.measure, options.opinion, self._follows)
        scheduler = Scheduler(options, RecentResults(), self._status, live=False)
        with closing(scheduler), progress("Selecting for the whole period", None):
            outcomes = period.accept(self._events)
            for snapshot in period.close():
                check_size(snapshot, options.max_links)
                answer.snapshots.append(snapshot)
                for ready in [*scheduler.select(snapshot), *scheduler.drain(Event())]:
                    answer.sets.extend(ready.sets)
        if not self._are_counted:
            self._status.outcomes.count(outcomes)
            self._are_counted = True
        self._linked.update(each.campaign for each in answer.snapshots if each.graph.links)
        return answer

    def conclude(self) -> None:
        """Say what became of the records, and whether they gave nothing to rank."""
        logger.info(self._status.outcomes.summary())
        if self._follows and not self._follows.were_met:
            logger.warning(
                "No link had a follow from %s: check its ids and their order.",
                self._options.follows,
            )
        for campaign in self._options.campaign:
            if campaign.name in self._linked:
                continue
            if not campaign.terms:
                raise UsageError(
                    "No event links two accounts, so there are no seeds; see `inspect`."
                )
            logger.warning("No event of the campaign %s links two accounts.", campaign.name)
