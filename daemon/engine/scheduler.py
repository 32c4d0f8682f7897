"""Decides which selector runs on which window, and in what order their sets go out."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from threading import Event
from typing import NamedTuple

from swaywatch.consumers.base.times import END_OF_TIME, NO_TIME
from swaywatch.daemon.config.options import EngineOptions
from swaywatch.daemon.engine.dask_workers import DaskWorkers
from swaywatch.daemon.engine.lanes import Done, Job, Lane, timed_selection
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.engine.workers import Worker
from swaywatch.daemon.results.messages import SeedSet
from swaywatch.daemon.results.seed_sets import seed_set_of
from swaywatch.daemon.shifts.recent_results import RecentResults
from swaywatch.selection.choices import Scenario, SelectorName, key_of
from swaywatch.selection.inputs.selector_input import SelectorInput
from swaywatch.selection.selectors import SELECTORS
from swaywatch.state.snapshot import Snapshot
from swaywatch.state.store.codec import Tree

logger = logging.getLogger(__name__)


class Ready(NamedTuple):
    """One selector's sets for one window."""

    snapshot: Snapshot
    sets: list[SeedSet]


class Scheduler:
    """Runs the quick selectors itself, and gives each slow one a lane for each campaign.

    Live, slow selectors publish when they are ready, and skip the windows they are late for.
    On finite input they skip none, and each window's sets go out in one fixed order.
    """

    def __init__(
        self, options: EngineOptions, recent: RecentResults, status: Status, live: bool
    ) -> None:
        self._scenarios = options.scenarios
        self._selection = options.for_selectors()
        self._recent = recent
        self._status = status
        self._live = live
        names = sorted(options.selectors, key=lambda name: name is not SelectorName.CELF)
        self._quick = [name for name in names if not SELECTORS[name].slow]
        slow = [name for name in names if SELECTORS[name].slow]
        workers = _workers_for(slow, len(options.campaign), options.dask, live)
        self._lanes = {
            (campaign.name, name): Lane(name, self._selection, worker, status, may_skip=live)
            for campaign in options.campaign
            for name, worker in workers.items()
        }
        for name in names:
            status.skips.labels(name)
        self._published_until: dict[str, int] = {}
        self._resumes_at: dict[str, int] = defaultdict(lambda: NO_TIME)

    def close(self) -> None:
        """End the workers, also those that are busy."""
        for lane in self._lanes.values():
            lane.close()

    def saved(self) -> Tree:
        """Return the slow selectors' models, as the store keeps them."""
        return {
            "lanes": [
                (campaign, name, self._tuning(name), dict(lane.model))
                for (campaign, name), lane in self._lanes.items()
            ]
        }

    def restore(self, saved: Tree) -> None:
        """Take back the models that were learned with the present options."""
        for campaign, name, tuning, model in saved["lanes"]:
            if lane := self._lanes.get((campaign, name)):
                if tuning == self._tuning(name):
                    lane.model = model
                else:
                    logger.warning("The settings of %s have changed, so it learns anew.", name)

    def resume(self, published: Sequence[SeedSet]) -> None:
        """Go on from the sets that an earlier run published last."""
        for seed_set in published:
            self._published_until[seed_set.key] = seed_set.end
            self._resumes_at[seed_set.campaign] = max(
                self._resumes_at[seed_set.campaign], seed_set.end
            )
        for campaign, name in self._lanes:
            sets = [each for each in published if each.campaign == campaign]
            last = max((each.end for each in sets if each.selector == name), default=END_OF_TIME)
            missed = {each.end for each in sets if last < each.end < self._resumes_at[campaign]}
            if missed:
                self._status.note_skip(name, "it was behind when the last run ended", len(missed))

    def forget(self, users: set[str]) -> None:
        """Hold back any set in the making that turns out to name one of these accounts."""
        for lane in self._lanes.values():
            lane.forget(users)

    def is_settled(self) -> bool:
        """Whether all is done that the state, if saved now, could not make up for."""
        return self._live or not any(lane.busy for lane in self._lanes.values())

    def select(self, snapshot: Snapshot, again: bool = False) -> Iterator[Ready]:
        """Yield the quick selectors' sets, CELF's first, and set the slow ones going.

        On finite input, `drain` comes first. With `again`, the models have seen this window.
        """
        for name in self._quick:
            if due := self._due(snapshot, name):
                outcome, seconds = timed_selection(
                    name, SelectorInput.of(snapshot, due), self._selection, {}
                )
                self._status.durations.labels(name).observe(seconds)
                yield self._sets(name, Done(snapshot, outcome))
        yield from self.finished()
        for (campaign, name), lane in self._lanes.items():
            if campaign != snapshot.campaign:
                continue
            due = self._due(snapshot, name)
            # A finite run learns from published windows too, to go on as an unbroken one would.
            if due or (SELECTORS[name].learns and not (self._live or again)):
                lane.offer(Job(snapshot, SelectorInput.of(snapshot, due)))

    def finished(self) -> Iterator[Ready]:
        """Yield what the slow selectors have ready. On finite input, that waits for `drain`."""
        if self._live:
            for (_, name), lane in self._lanes.items():
                yield from self._collect(name, lane, wait_s=0)

    def drain(self, stop: Event) -> Iterator[Ready]:
        """On finite input, wait for each slow selector in turn."""
        for (_, name), lane in self._lanes.items():
            while lane.busy and not (self._live or stop.is_set()):
                yield from self._collect(name, lane, wait_s=0.2)

    def _tuning(self, name: SelectorName) -> object:
        """Return the selector's own options, if it has any. They shape its model."""
        return self._selection.model_dump().get(name.replace("-", "_"))

    def _collect(self, name: SelectorName, lane: Lane, wait_s: float) -> Iterator[Ready]:
        if (done := lane.collect(wait_s)) and done.outcome.rankings:
            yield self._sets(name, done)

    def _due(self, snapshot: Snapshot, name: SelectorName) -> list[Scenario]:
        # The past is not filled in for a selector or scenario that is new in this run.
        if snapshot.end < self._resumes_at[snapshot.campaign]:
            return []
        return [
            scenario
            for scenario in self._scenarios
            if self._published_until.get(key_of(snapshot.campaign, name, scenario)) != snapshot.end
        ]

    def _sets(self, name: SelectorName, done: Done) -> Ready:
        sets = [
            seed_set_of(done.snapshot, name, scenario, ranking, self._recent)
            for scenario, ranking in done.outcome.rankings.items()
        ]
        return Ready(done.snapshot, sets)


def _workers_for(
    names: list[SelectorName], campaigns: int, dask: str | None, live: bool
) -> dict[SelectorName, Executor]:
    """A selector's own worker serves the campaigns in turn. A cluster serves all at once."""
    if dask and names:
        return dict.fromkeys(names, DaskWorkers(dask, len(names) * campaigns))
    return {name: Worker(yields=live) for name in names}
