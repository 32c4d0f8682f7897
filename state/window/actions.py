"""Who acted on whom in the window."""

from dataclasses import dataclass, replace

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Bytes, Hashes, Ints, locate, starts_run
from swaywatch.consumers.base.table import Table
from swaywatch.consumers.events.event import Kind
from swaywatch.state.window import pairs


@dataclass(frozen=True, eq=False)
class Actions(Table):
    """One row per act, sorted by link. A link is the pair (influencer, listener)."""

    link: Ints
    kind: Bytes
    time: Ints
    event: Hashes

    @classmethod
    def empty(cls) -> "Actions":
        """Return a table with no rows."""
        no_ints = np.empty(0, np.int64)
        return cls(no_ints, np.empty(0, np.uint8), no_ints, np.empty(0, np.uint64))

    def merged(self, newer: "Actions") -> "Actions":
        """Add rows that are in time order, each after the rows that its link already has."""
        newer = newer.take(np.argsort(newer.link, kind="stable"))
        past_own_link, _ = locate(self.link, newer.link + 1)
        return self.insert(past_own_link, newer)

    def renumbered(self, numbers: Ints) -> "Actions":
        """Return the table with each user `u` replaced by `numbers[u]`."""
        return replace(self, link=pairs.renumbered(self.link, numbers))

    def involving(self, users: Ints) -> Bools:
        """Mark the acts that have one of these users at either end."""
        return np.isin(pairs.firsts(self.link), users) | np.isin(pairs.seconds(self.link), users)

    def unfollowed(self, links: Ints, times: Ints) -> Bools:
        """Mark the follows that are no later than an unfollow on their link."""
        order = np.lexsort((-times, links))
        latest = order[starts_run(links[order])]
        rows = np.flatnonzero(self.kind == Kind.FOLLOW)
        places, found = locate(links[latest], self.link[rows])
        rows, places = rows[found], places[found]
        marks = np.zeros(len(self), np.bool_)
        marks[rows] = self.time[rows] <= times[latest][places]
        return marks
