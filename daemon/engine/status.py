"""What the program has done so far. One thread writes it, and any may read it."""

import logging
import math
import re
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Protocol

import prometheus_client
from prometheus_client import Histogram, Summary

from swaywatch.consumers.base.errors import counted
from swaywatch.consumers.base.times import NO_TIME
from swaywatch.consumers.events.batch import Batch
from swaywatch.daemon.backtest.scores import Score
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.results.messages import SeedSet, Shift
from swaywatch.daemon.shifts.alerts import Alerts
from swaywatch.daemon.shifts.recent_results import RecentResults
from swaywatch.state.snapshot import Snapshot

log = logging.getLogger(__name__)

OUTCOMES = ("accepted", "late", "duplicate", "skipped", "rejected")
_LOGGED_REJECTIONS_PER_MINUTE = 20
_CAUSES = 10
_PARTICULARS = re.compile(r""" ('.*'|".*"|\(.*\))|[:,;].*""")


class Connection(Protocol):
    @property
    def broker_up(self) -> bool: ...

    @property
    def lag(self) -> int: ...


class Status:
    """Mappings are replaced, never changed, so readers need no lock."""

    def __init__(self) -> None:
        self.outcomes: Mapping[str, int] = dict.fromkeys(OUTCOMES, 0)
        self.latest: Mapping[str, SeedSet] = {}
        self.recent = RecentResults()
        self.snapshots: Mapping[str, Snapshot] = {}
        """The newest of each campaign."""
        self.settings = Settings()
        self.alerts = Alerts(self.settings, live=False)
        self.reached: Mapping[tuple[str, str, str], tuple[int, int]] = {}
        """By campaign, selector and scenario: the people reached, and the leaderboard's."""
        self.connection: Connection | None = None
        self.watermark = NO_TIME
        self.started = False
        self.heard_at_s = time.monotonic()
        self.durations = Histogram(
            "swaywatch_selection_duration_seconds",
            "Time that a selector took for all scenarios of one window.",
            ["selector"],
            buckets=(0.001, 0.01, 0.05, 0.25, 1, 5, 30, 120, 600),
            registry=None,
        )
        self.skips = prometheus_client.Counter(
            "swaywatch_selections_skipped",
            "Windows for which a slow selector published nothing.",
            ["selector"],
            registry=None,
        )
        self.saves = Summary(
            "swaywatch_state_save_seconds", "Time spent on saving the state.", registry=None
        )
        self._warned_at_s: dict[str, float] = {}
        self.skipped: Counter[str] = Counter()
        self.causes: Counter[str] = Counter()
        """Of rejections, without the values that they quote."""
        self.linked: set[str] = set()
        """The campaigns that have had a link."""
        self._minute = (time.monotonic(), 0)

    def expect(self, settings: Settings, live: bool) -> None:
        self.settings, self.alerts = settings, Alerts(settings, live)

    def count(self, outcomes: Mapping[str, int]) -> None:
        self.outcomes = {name: self.outcomes[name] + outcomes.get(name, 0) for name in OUTCOMES}
        self.heard_at_s = time.monotonic()

    def count_unusable(self, batch: Batch) -> None:
        """Count a batch's skips and rejections, and log the rejections unless they flood."""
        self.skipped += batch.skipped
        self.count({"skipped": batch.skipped.total(), "rejected": len(batch.rejections)})
        for rejection in batch.rejections:
            cause = _PARTICULARS.sub("", rejection.cause)
            self.causes[
                cause if cause in self.causes or len(self.causes) < _CAUSES else "other"
            ] += 1
        since_s, logged = self._minute
        if time.monotonic() - since_s >= 60:
            since_s, logged = time.monotonic(), 0
        for rejection in batch.rejections[: max(_LOGGED_REJECTIONS_PER_MINUTE - logged, 0)]:
            log.warning("Rejected %s.", rejection)
        if logged <= _LOGGED_REJECTIONS_PER_MINUTE < logged + len(batch.rejections):
            log.warning("More records are rejected; for a minute they are only counted.")
        self._minute = since_s, logged + len(batch.rejections)

    def note_skip(self, selector: str, reason: str | None, windows: int = 1) -> None:
        """Count a skipped window, and give the reason once a minute at most."""
        self.skips.labels(selector).inc(windows)
        if reason and self._may_warn_of(selector):
            log.warning("%s skips ahead: %s.", selector, reason)

    def note_too_late(self) -> None:
        if self._may_warn_of("late events"):
            log.warning(
                "Some events are over a window older than those before them, and count in none. "
                "For an earlier time, use `replay`, or `feed` and `run` with another --prefix."
            )

    def _may_warn_of(self, subject: str) -> bool:
        if is_due := time.monotonic() - self._warned_at_s.get(subject, -math.inf) >= 60:
            self._warned_at_s[subject] = time.monotonic()
        return is_due

    def show(self, *snapshots: Snapshot) -> None:
        self.snapshots = {**self.snapshots, **{each.campaign: each for each in snapshots}}

    def note_published(self, sets: Sequence[SeedSet], shifts: Sequence[Shift]) -> None:
        self.alerts.count(shifts)
        self.recall(sets, shifts)

    def recall(self, sets: Sequence[SeedSet], shifts: Sequence[Shift]) -> None:
        """An earlier run may have died before its last shifts were scraped, so they page too."""
        self.recent.note(sets, shifts)
        self.alerts.hold(shifts)
        self.latest = {**self.latest, **{seed_set.key: seed_set for seed_set in sets}}
        self.linked.update(each.campaign for each in sets if each.graph.links)

    def forget(self, users: set[str]) -> None:
        self.latest = {key: each.without(users) for key, each in self.latest.items()}
        self.snapshots = {}
        self.recent.forget(users)
        self.alerts.forget(users)

    def note_scores(self, scores: Sequence[Score]) -> None:
        totals = dict(self.reached)
        for each, reached, leaderboard, _ in scores:
            key = each.campaign, each.selector, each.scenario
            ours, theirs = totals.get(key, (0, 0))
            totals[key] = ours + reached, theirs + leaderboard
        self.reached = totals

    def why_not_ready(self) -> str | None:
        if not self.started:
            return "starting"
        if self.connection and not self.connection.broker_up:
            return "the Kafka broker does not answer"
        return None

    def summary(self) -> str:
        parts = {name: f"{count:,} {name}" for name, count in self.outcomes.items() if count}
        if self.skipped:
            parts["skipped"] += (
                f" ({', '.join(reason for reason, _ in self.skipped.most_common())})"
            )
        if not (total := sum(self.outcomes.values())):
            return "Read no records."
        return f"Read {counted(total, 'record')}: {', '.join(parts.values())}."
