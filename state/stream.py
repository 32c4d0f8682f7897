"""The state of a whole stream: events go in, and a snapshot comes out as each window closes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from swaywatch.consumers.batch import Events, Origin
from swaywatch.consumers.campaigns import Campaign
from swaywatch.consumers.times import END_OF_TIME
from swaywatch.state.accounts import listed
from swaywatch.state.follows import Follows
from swaywatch.state.intake import Intake
from swaywatch.state.membership import Membership
from swaywatch.state.methods import Measure, OpinionModel
from swaywatch.state.resolver import Resolver
from swaywatch.state.snapshot import Snapshot
from swaywatch.state.watermarks import Watermarks
from swaywatch.state.window import Window
from swaywatch.state.windowing import Windowing


class Stream:
    def __init__(
        self,
        windowing: Windowing,
        campaigns: Sequence[Campaign],
        measure: Measure = Measure.ATTENTION,
        opinion: OpinionModel = OpinionModel.BELIEF,
        follows: Follows | None = None,
    ) -> None:
        self._windowing = windowing
        self._measure = measure
        self._opinion = opinion
        self._resolver = Resolver(windowing, Membership(campaigns))
        self._campaigns = campaigns
        self._follows = follows
        self._windows = [Window(windowing) for _ in campaigns]
        self._first_time = END_OF_TIME
        self.watermarks = Watermarks(windowing)
        self.intake = Intake(windowing)

    def accept(self, origin: Origin, events: Events, now_s: float) -> dict[str, int]:
        """Take in a partition's next events, and return how many had each outcome."""
        times, watermarks = self.watermarks.observe(origin, events.time, now_s)
        return self.intake.accept(replace(events, time=times), watermarks)

    def close_due(self) -> Iterator[Snapshot]:
        """Close each window that every partition has passed."""
        return self._close_before(self.watermarks.overall() // self._windowing.hop)

    def finish(self) -> Iterator[Snapshot]:
        """Close the remaining windows, up to the partial one that holds the last event."""
        if waiting := self.intake.waiting_panes():
            yield from self._close_before(waiting[-1])
            yield from self._close(waiting[-1], partial=True)

    def _close_before(self, limit: int) -> Iterator[Snapshot]:
        while self.intake.first_open_pane < limit:
            if any(window.events for window in self._windows):
                pane = self.intake.first_open_pane
            else:
                # Empty windows have nothing to say, however many there are.
                pane = min(self.intake.waiting_panes(), default=limit)
                if pane >= limit:
                    return
            yield from self._close(pane, partial=False)

    def _close(self, number: int, partial: bool) -> Iterator[Snapshot]:
        pane = self._resolver.settle(number, self.intake.close(number))
        self._first_time = int(pane.tally.time.min(initial=self._first_time))
        end = self._windowing.end(number)
        start = end - self._windowing.window
        names = self._resolver.names.frozen()
        if self._follows:
            self._follows.withdraw(pane.unfollows)
        for index, (campaign, window) in enumerate(
            zip(self._campaigns, self._windows, strict=True)
        ):
            had_events = window.events > 0
            window.slide(pane.for_campaign(index))
            if had_events or window.events:
                yield Snapshot(
                    campaign.name,
                    start,
                    end,
                    warming_up=start < self._first_time,
                    partial=partial,
                    measure=self._measure,
                    ids=window.ids,
                    graph=window.graph(self._measure, self._follows),
                    opinions=window.opinions(self._measure, self._opinion),
                    activity=window.activity(partial),
                    linked_users=window.linked_users(),
                    events=window.events,
                    names=names,
                    barred=listed(campaign.exclude_accounts, window.ids, names),
                    watched=listed(campaign.watch_accounts, window.ids, names),
                    forgotten=pane.forgotten,
                )
