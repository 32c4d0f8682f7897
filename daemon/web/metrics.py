"""Prometheus metrics, built from the latest results at each scrape so that no series goes stale."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from prometheus_client import CollectorRegistry, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from swaywatch.consumers.base.times import NO_TIME, SECOND
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.results.current import Results
from swaywatch.daemon.results.messages import SeedSet
from swaywatch.daemon.shifts.alerts import Alerts
from swaywatch.daemon.shifts.recent_results import TOP

_KEY = ("campaign", "selector", "scenario")


def registry_for(results: Results, status: Status) -> CollectorRegistry:
    """Return a registry of its own with all the metrics."""
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(status.durations)
    registry.register(status.skips)
    registry.register(status.saves)
    registry.register(_Collector(results, status))
    return registry


class _Collector(Collector):
    def __init__(self, results: Results, status: Status) -> None:
        self._results = results
        self._status = status

    def collect(self) -> Iterator[Metric]:
        sets = list(self._results.latest.values())
        yield from _input_metrics(self._status, self._results.hop)
        yield from _window_metrics(sets)
        yield from _seed_metrics(sets)
        yield from _shift_metrics(self._results.alerts)
        yield from _backtest_metrics(self._results.reached)


def _input_metrics(status: Status, hop: int) -> Iterator[Metric]:
    events = CounterMetricFamily("swaywatch_events", "Records read.", labels=["outcome"])
    for outcome, count in status.outcomes.counts.items():
        events.add_metric([outcome], count)
    yield events
    silence_s = status.outcomes.silence_s()
    yield _gauge("input_silence_seconds", "Time since the last record.", (), [((), silence_s)])
    hop_s = hop / SECOND
    yield _gauge("hop_seconds", "How often a window is meant to close.", (), [((), hop_s)])
    if status.watermark > NO_TIME:
        meaning = "The event time that every partition has passed."
        yield _gauge("watermark_timestamp_seconds", meaning, (), [((), status.watermark / SECOND)])
    if connection := status.connection:
        yield _gauge("broker_up", "Whether the log answers.", (), [((), not connection.outage)])
        yield _gauge("consumer_lag_records", "Records yet to be read.", (), [((), connection.lag)])


def _window_metrics(sets: list[SeedSet]) -> Iterator[Metric]:
    by_end = sorted(sets, key=lambda each: each.end)
    newest = {(each.campaign,): each for each in by_end}.items()
    yield _gauge(
        "window_end_timestamp_seconds",
        "End of the latest window, in event time.",
        ["campaign"],
        ((labels, each.end / SECOND) for labels, each in newest),
    )
    yield _gauge(
        "graph_users",
        "Users on the links of the latest window.",
        ["campaign"],
        ((labels, each.graph.users) for labels, each in newest),
    )
    yield _gauge(
        "graph_links",
        "Distinct directed links in the latest window.",
        ["campaign"],
        ((labels, each.graph.links) for labels, each in newest),
    )


def _seed_metrics(sets: list[SeedSet]) -> Iterator[Metric]:
    keyed = [((each.campaign, each.selector, each.scenario), each) for each in sets]
    yield _gauge(
        "spread",
        "Spread of the latest seed set.",
        _KEY,
        ((key, each.spread) for key, each in keyed),
    )
    yield _gauge(
        "seed_overlap",
        "Rank-biased overlap of the latest seed set with the one before.",
        _KEY,
        ((key, each.shift.overlap) for key, each in keyed if each.shift),
    )
    yield _gauge(
        "seed_gain",
        f"What each of the top {TOP} seeds adds to the spread.",
        (*_KEY, "rank", "user"),
        (
            ((*key, str(seed.rank), seed.user), seed.gain)
            for key, each in keyed
            for seed in each.seeds[:TOP]
        ),
    )
    tops = [(each.campaign, seed) for each in sets for seed in each.seeds[:TOP]]
    names = {(campaign, seed.user): seed.name or seed.user for campaign, seed in tops}
    yield _gauge(
        "seed_info",
        "The handle of each of those seeds, or else its id.",
        ("campaign", "user", "name"),
        (((*labels, name), 1) for labels, name in names.items()),
    )


def _shift_metrics(alerts: Alerts) -> Iterator[Metric]:
    labels = ("campaign", "scenario", "type")
    total = CounterMetricFamily("swaywatch_shifts", "Shifts published.", labels=labels)
    for values, count in alerts.counts.items():
        total.add_metric(values, count)
    yield total
    active = {
        (each.campaign, each.scenario, each.type, each.user or "", each.name or ""): 1
        for each in alerts.active()
    }
    yield _gauge(
        "shift_active",
        "1 for one hop after a shift, unless that was found in a backlog.",
        (*labels, "user", "name"),
        active.items(),
    )


def _backtest_metrics(totals: Mapping[tuple[str, str, str], tuple[int, int]]) -> Iterator[Metric]:
    meanings = {
        "reached": "Distinct people who acted on the seeds in the next hop, summed over windows.",
        "leaderboard_reached": "The same for the leaderboard, over the same windows.",
    }
    for side, (name, meaning) in enumerate(meanings.items()):
        counter = CounterMetricFamily(f"swaywatch_backtest_{name}", meaning, labels=_KEY)
        for key, counts in totals.items():
            counter.add_metric(key, counts[side])
        yield counter
    yield _gauge(
        "backtest_ratio",
        "People reached over the leaderboard's, since the start.",
        _KEY,
        ((key, ours / theirs) for key, (ours, theirs) in totals.items() if theirs),
    )


def _gauge(
    name: str, meaning: str, labels: Sequence[str], samples: Iterable[tuple[Sequence[str], float]]
) -> Metric:
    gauge = GaugeMetricFamily(f"swaywatch_{name}", meaning, labels=labels)
    for values, sample in samples:
        gauge.add_metric(values, sample)
    return gauge
