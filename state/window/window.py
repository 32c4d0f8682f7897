"""One campaign's sliding window."""

from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Ints, among, starts_run
from swaywatch.consumers.base.strings import Strings
from swaywatch.consumers.base.threads import side_by_side
from swaywatch.state.measures.influence import LinkIndicators, influence
from swaywatch.state.measures.opinions import Messages, Opinions
from swaywatch.state.methods import Measure, OpinionModel
from swaywatch.state.snapshot import Graph
from swaywatch.state.store.codec import Tree
from swaywatch.state.time.windowing import Windowing
from swaywatch.state.window import pairs
from swaywatch.state.window.actions import Actions
from swaywatch.state.window.activity import Activity
from swaywatch.state.window.follows import Follows
from swaywatch.state.window.neighbours import Neighbours
from swaywatch.state.window.pane import Pane, Remarks
from swaywatch.state.window.users import GONE, number_of, renumber


class Window:
    """The acts, messages and remarks of one campaign's last hops.

    Sliding drops the rows that expire and merges one pane's in. All that is carried from hop to hop
    is whole numbers, so nothing drifts.
    """

    def __init__(self, windowing: Windowing) -> None:
        self._windowing = windowing
        self._actions = Actions.empty()
        self.messages = Messages.empty()
        self._remarks = Remarks.empty()
        self._neighbours = Neighbours()
        self._events_by_pane: Counter[int] = Counter()
        self._pane = 0
        self.ids = Strings.blank(0)

    def saved(self) -> Tree:
        """Return all rows and counts, for the store. The arrays are not copied."""
        return {
            "actions": self._actions,
            "messages": self.messages,
            "remarks": self._remarks,
            "neighbours": self._neighbours.saved(),
            "events_by_pane": list(self._events_by_pane.items()),
            "pane": self._pane,
            "ids": self.ids,
        }

    def restore(self, saved: Tree) -> None:
        """Replace the window's content with what `saved` returned."""
        self._actions = Actions(**saved["actions"])
        self.messages = Messages(**saved["messages"])
        self._remarks = Remarks(**saved["remarks"])
        self._neighbours.restore(saved["neighbours"])
        self._events_by_pane = Counter(dict(saved["events_by_pane"]))
        self._pane = saved["pane"]
        self.ids = saved["ids"]

    @property
    def events(self) -> int:
        """The number of events in the window. Deleting or forgetting does not lower it."""
        return self._events_by_pane.total()

    def slide(self, pane: Pane) -> None:
        """Move on to the window that closes with this pane."""
        self._pane = pane.number
        oldest = self._windowing.oldest_pane(pane.number)
        self._count_events(pane, oldest)

        start = oldest * self._windowing.hop
        actions, messages = self._actions, self.messages
        stale_actions = actions.time < start
        stale_messages = messages.time < start
        stale_remarks = self._remarks.time < start
        if len(pane.deleted):
            stale_remarks |= among(self._remarks.event, pane.deleted)
            stale_actions |= among(actions.event, pane.deleted)
            stale_messages |= among(messages.event, pane.deleted)
            stale_messages |= among(messages.post, pane.deleted)
        self._remarks = Remarks.concat([self._remarks.where(~stale_remarks), pane.remarks])
        self._drop(stale_actions, stale_messages)
        self._add(pane)
        if len(pane.unfollows):
            self._unfollow(pane)

    def forget(self, users: Strings) -> None:
        """Drop all that these users did or said, and every act on them."""
        self._remarks = self._remarks.where(~among(self._remarks.author, users.hashes()))
        numbers = number_of(self.ids, users)
        if (numbers != GONE).any():
            self._drop(self._actions.involving(numbers), np.isin(self.messages.author, numbers))
            self._renumber(Strings.blank(0))

    def graph(
        self, measure: Measure, follows: Follows | None
    ) -> tuple[Graph, Callable[[], LinkIndicators]]:
        """Return the weighted links, and a function that builds the indicators behind them.

        The indicators are large and seldom asked for again, so they are not kept.
        """
        users = len(self.ids)
        links = self._actions.link[starts_run(self._actions.link)]
        standing = None
        if follows:
            keys = self.ids.handle_hashes()
            standing = follows.followed_by_listener(
                keys[pairs.firsts(links)], keys[pairs.seconds(links)]
            )
        build_indicators = partial(
            LinkIndicators.of, self.activity(), users, self._neighbours.common(links), standing
        )
        indicators = build_indicators()
        weights = influence(indicators, measure)
        graph = Graph(pairs.row_offsets(links, users), indicators.listener, weights)
        return graph, build_indicators

    def opinions(self, measure: Measure, model: OpinionModel) -> Opinions:
        """Return the opinion of each user of `ids`, from their messages in the window."""
        return self.messages.opinions(len(self.ids), measure, model)

    def activity(self, is_partial: bool = False) -> Activity:
        """Return the window's bounds and rows, which later slides leave unchanged."""
        end, hop = self._windowing.end(self._pane), self._windowing.hop
        start = end - self._windowing.window
        return Activity(start, end, hop, is_partial, self._actions, self._remarks)

    def linked_users(self) -> int:
        """Count the users on a link. `ids` also holds those who only have an opinion."""
        return int(np.count_nonzero(self._neighbours.tied_users(len(self.ids))))

    def _count_events(self, pane: Pane, oldest: int) -> None:
        numbers, counts = np.unique(pane.tally.time // self._windowing.hop, return_counts=True)
        self._events_by_pane.update(dict(zip(numbers.tolist(), counts.tolist(), strict=True)))
        expired = [number for number in self._events_by_pane if number < oldest]
        for number in expired:
            del self._events_by_pane[number]

    def _drop(self, actions: Bools, messages: Bools) -> None:
        links = self._actions.link[actions]

        def drop_rows() -> None:
            self._actions = self._actions.where(~actions)
            self.messages = self.messages.where(~messages)

        side_by_side(drop_rows, lambda: self._neighbours.remove(links, len(self.ids)), self.events)

    def _add(self, pane: Pane) -> None:
        acts, said = pane.acts, pane.statements
        arrivals = self._renumber(Strings.concat([acts.influencer, acts.listener, said.author]))
        influencers, listeners, authors = np.split(arrivals, [len(acts), 2 * len(acts)])
        links = pairs.pair(influencers, listeners)

        def add_rows() -> None:
            self._actions = self._actions.merged(Actions(links, acts.kind, acts.time, acts.event))
            self.messages = self.messages.merged(Messages.of(said, authors))

        side_by_side(add_rows, lambda: self._neighbours.add(links, len(self.ids)), self.events)

    def _unfollow(self, pane: Pane) -> None:
        ends = Strings.concat([pane.unfollows.influencer, pane.unfollows.listener])
        influencers, listeners = np.split(number_of(self.ids, ends), 2)
        known = (influencers != GONE) & (listeners != GONE)
        links = pairs.pair(influencers[known], listeners[known])
        ended = self._actions.unfollowed(links, pane.unfollows.time[known])
        if ended.any():
            self._drop(ended, np.zeros(len(self.messages), np.bool_))
            self._renumber(Strings.blank(0))

    def _renumber(self, arrivals: Strings) -> Ints:
        """Let go of users with no row left, take in the arrivals, and return their numbers."""
        stays = self._neighbours.tied_users(len(self.ids))
        stays[self.messages.author] = True
        self.ids, numbers, arrived = renumber(self.ids, stays, arrivals)
        self._actions = self._actions.renumbered(numbers)
        self.messages = self.messages.renumbered(numbers)
        self._neighbours.renumber(numbers)
        return arrived
