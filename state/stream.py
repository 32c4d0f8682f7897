"""The state of a whole stream: events go in, and a snapshot comes out as each window closes."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from swaywatch.consumers.base.threads import side_by_side
from swaywatch.consumers.base.times import END_OF_TIME, NO_TIME, SECOND
from swaywatch.consumers.events.batch import Events, Origin
from swaywatch.consumers.events.campaigns import Campaign
from swaywatch.state.methods import Measure, OpinionModel
from swaywatch.state.resolve.accounts import listed
from swaywatch.state.resolve.forgotten import Forgotten
from swaywatch.state.resolve.membership import Membership
from swaywatch.state.resolve.resolver import Resolver
from swaywatch.state.snapshot import Snapshot
from swaywatch.state.store.codec import Tree
from swaywatch.state.time.coverage import Coverage
from swaywatch.state.time.intake import Intake
from swaywatch.state.time.watermarks import Watermarks
from swaywatch.state.time.windowing import Windowing
from swaywatch.state.window.follows import Follows
from swaywatch.state.window.window import Window


class Stream:
    """The windows of all campaigns, and all that events pass through on their way there."""

    def __init__(
        self,
        windowing: Windowing,
        campaigns: Sequence[Campaign],
        measure: Measure = Measure.ATTENTION,
        opinion: OpinionModel = OpinionModel.BELIEF,
        follows: Follows | None = None,
        on_forget: Callable[[set[str]], None] = lambda _: None,
    ) -> None:
        """`on_forget` hears of forgotten accounts between windows. No later output names them."""
        self._windowing = windowing
        self._measure = measure
        self._opinion = opinion
        self._campaigns = campaigns
        self._follows = follows
        self._on_forget = on_forget
        self._windows = [Window(windowing) for _ in campaigns]
        self.forgotten = Forgotten()
        self._resolver = Resolver(windowing, Membership(campaigns), self.forgotten)
        self.coverage = Coverage(windowing)
        self.watermarks = Watermarks(windowing)
        self.intake = Intake(windowing)

    def saved(self) -> Tree:
        """Return the state but for the forgets, which are saved apart and outlive a rebuild."""
        return {
            "intake": self.intake.saved(self.forgotten.hidden),
            "watermarks": self.watermarks.saved(),
            "coverage": self.coverage.saved(),
            "resolver": self._resolver.saved(),
            "windows": [window.saved() for window in self._windows],
            "unfollowed": self._follows.withdrawn() if self._follows else None,
        }

    def restore(self, saved: Tree) -> None:
        """Go on from what `saved` gave."""
        self.intake.restore(saved["intake"])
        self.watermarks.restore(saved["watermarks"])
        self.coverage.restore(saved["coverage"])
        self._resolver.restore(saved["resolver"])
        for window, own in zip(self._windows, saved["windows"], strict=True):
            window.restore(own)
        if self._follows and saved["unfollowed"] is not None:
            self._follows.withdraw_pairs(saved["unfollowed"])

    def saved_forgets(self) -> Tree:
        """Return who is forgotten, and the `forget` events that wait."""
        return {"done": self.forgotten.saved(), "waiting": self.intake.requests.saved()}

    def restore_forgets(self, saved: Tree, rebuilding: bool = False) -> None:
        """Undo `saved_forgets`. A rebuild may never reread those that wait, so they act at once."""
        self.forgotten.restore(saved["done"])
        self.intake.requests.restore(saved["waiting"], at_once=rebuilding)

    def accept(self, origin: Origin, events: Events, now_s: float) -> dict[str, int]:
        """Take in a partition's next events, and return how many had each outcome."""
        times, watermarks = self.watermarks.observe(origin, events.time, now_s)
        self.coverage.arrive(origin, times)
        return self.intake.accept(replace(events, time=times), watermarks)

    def excuse_idle(self, drained: Collection[Origin], asked_at_s: float, wall_time: int) -> None:
        """Let time pass on the partitions that are silent and read to their end."""
        self.watermarks.excuse_idle(drained, asked_at_s, wall_time)
        if self.watermarks.all_among(drained):
            self.coverage.caught_up()
            # Time may stand still for good, and a forget cannot wait for that.
            self.intake.requests.hasten(asked_at_s, self._windowing.idle / SECOND)

    def close_due(self, stopped: Callable[[], bool] = lambda: False) -> Iterator[Snapshot]:
        """Close each window that every partition has passed."""
        return self._close_before(self.watermarks.overall() // self._windowing.hop, stopped)

    def needed_from(self) -> int:
        """Return the time of the oldest event that rebuilding the last window would need."""
        oldest_pane = self._windowing.oldest_pane(self.intake.first_open_pane - 1)
        return oldest_pane * self._windowing.hop - self._windowing.post_memory

    def can_forget(self) -> bool:
        """Say whether `forget_early` has anything to do."""
        return self.intake.requests.any_up_to(self.intake.first_open_pane)

    def forget_early(self) -> None:
        """Act on the forgets of the next hop. They come before all else in it, so need not wait."""
        self._forget(self.intake.first_open_pane)

    def close_whole(self, stopped: Callable[[], bool] = lambda: False) -> Iterator[Snapshot]:
        """At the end of finite input, close the windows before the one with the last event."""
        if (last := self._last_pane()) is not None:
            yield from self._close_before(last, stopped)
        if not stopped():
            self.coverage.caught_up()
            self._forget(END_OF_TIME)

    def close_partial(self) -> Iterator[Snapshot]:
        """Close that last one too. No events can be taken in afterwards, so save before."""
        if (last := self._last_pane()) is not None:
            yield from self._close(last, partial=True)

    def current(self) -> list[Snapshot]:
        """Return the windows that closed last, unless they were empty."""
        filled = [index for index, window in enumerate(self._windows) if window.events]
        return [self._snapshot(index, partial=False) for index in filled]

    def _last_pane(self) -> int | None:
        """Events that lie a window past all that followed them are strays, and end nothing."""
        waiting = self.intake.waiting_panes()
        if (newest := self.watermarks.newest()) != NO_TIME:
            limit = (newest + self._windowing.window) // self._windowing.hop
            waiting = [pane for pane in waiting if pane <= max(limit, self.intake.first_open_pane)]
        return max(waiting, default=None)

    def _close_before(self, limit: int, stopped: Callable[[], bool]) -> Iterator[Snapshot]:
        while self.intake.first_open_pane < limit and not stopped():
            if any(window.events for window in self._windows):
                pane = self.intake.first_open_pane
            else:
                # Empty windows have nothing to say, however many there are.
                pane = min(self.intake.waiting_panes(), default=limit)
                if pane >= limit:
                    return
            yield from self._close(pane, partial=False)

    def _close(self, number: int, partial: bool) -> Iterator[Snapshot]:
        self._forget(number)
        pane = self._resolver.settle(number, self.intake.close(number))
        self.coverage.settle(pane.tally.time[pane.tally.time >= number * self._windowing.hop])
        if self._follows:
            self._follows.withdraw(pane.unfollows)
        for index, window in enumerate(self._windows):
            had_events = window.events > 0
            window.slide(pane.for_campaign(index))
            if had_events or window.events:
                yield self._snapshot(index, partial)

    def _forget(self, last_pane: int) -> None:
        users = self.intake.requests.take(last_pane)
        if len(users):
            self.forgotten.add(users)
            self._resolver.forget(users)
            for window in self._windows:
                window.forget(users)
            self._on_forget(set(users.decode()))

    def _snapshot(self, index: int, partial: bool) -> Snapshot:
        campaign, window = self._campaigns[index], self._windows[index]
        activity, names = window.activity(partial), self._resolver.names.frozen()
        (graph, indicators), (opinions, linked_users) = side_by_side(
            lambda: window.graph(self._measure, self._follows),
            lambda: (window.opinions(self._measure, self._opinion), window.linked_users()),
            window.events,
        )
        return Snapshot(
            campaign.name,
            activity.start,
            activity.end,
            warming_up=activity.start < self.coverage.whole_from,
            partial=partial,
            measure=self._measure,
            ids=window.ids,
            graph=graph,
            indicators=indicators,
            opinions=opinions,
            messages=window.messages,
            activity=activity,
            linked_users=linked_users,
            events=window.events,
            names=names,
            barred=listed(campaign.exclude_accounts, window.ids, names),
            watched=listed(campaign.watch_accounts, window.ids, names),
        )
