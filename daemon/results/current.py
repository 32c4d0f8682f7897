"""The results as they stand. The engine writes them; tables, metrics and the page only read."""

from collections.abc import Mapping, Sequence

from swaywatch.consumers.base.clock import SYSTEM_CLOCK, Clock
from swaywatch.daemon.backtest.scores import Score
from swaywatch.daemon.config.options import EngineOptions
from swaywatch.daemon.config.windows import windowing_for
from swaywatch.daemon.results.messages import SeedSet, Shift
from swaywatch.daemon.shifts.alerts import Alerts
from swaywatch.daemon.shifts.recent_results import RecentResults
from swaywatch.state.snapshot import Snapshot


class Results:
    """Mappings are replaced, never changed, so readers in other threads need no lock."""

    def __init__(
        self, options: EngineOptions, live: bool = False, clock: Clock = SYSTEM_CLOCK
    ) -> None:
        """Only the shifts of a `live` run can page."""
        windowing = windowing_for(options)
        self.campaigns = options.campaign_names()
        self.keys = options.set_keys()
        self.hop = windowing.hop
        self.latest: Mapping[str, SeedSet] = {}
        self.recent = RecentResults()
        self.alerts = Alerts(self.campaigns, options.scenarios, windowing, live, clock)
        self.snapshots: Mapping[str, Snapshot] = {}
        """The newest of each campaign."""
        self.reached: Mapping[tuple[str, str, str], tuple[int, int]] = {}
        """By campaign, selector and scenario: the people reached, and the leaderboard's."""
        self.linked: set[str] = set()
        """The campaigns that have had a link."""

    def show(self, *snapshots: Snapshot) -> None:
        """Take these as their campaigns' newest windows."""
        self.snapshots = {**self.snapshots, **{each.campaign: each for each in snapshots}}

    def note_published(self, sets: Sequence[SeedSet], shifts: Sequence[Shift]) -> None:
        """Take in what this run has just published."""
        self.alerts.count(shifts)
        self.recall(sets, shifts)

    def recall(self, sets: Sequence[SeedSet], shifts: Sequence[Shift]) -> None:
        """Take in an earlier run's messages. It may have died unscraped, so its shifts page too."""
        self.recent.note(sets, shifts)
        self.alerts.hold(shifts)
        self.latest = {**self.latest, **{seed_set.key: seed_set for seed_set in sets}}
        self.linked.update(each.campaign for each in sets if each.graph.links)

    def note_scores(self, scores: Sequence[Score]) -> None:
        """Add to the totals of the live backtest."""
        totals = dict(self.reached)
        for each, reached, leaderboard, _ in scores:
            key = each.campaign, each.selector, each.scenario
            ours, theirs = totals.get(key, (0, 0))
            totals[key] = ours + reached, theirs + leaderboard
        self.reached = totals

    def forget(self, users: set[str]) -> None:
        """Leave these accounts out. The snapshots go whole, until the engine shows new ones."""
        self.latest = {key: each.without(users) for key, each in self.latest.items()}
        self.snapshots = {}
        self.recent.forget(users)
        self.alerts.forget(users)
