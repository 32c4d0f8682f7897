"""The whole period of finite input, as one window in which nothing fades.

It is a stream with a single hop, which is longer than all time. So every act has age 0, a reference
finds its post however far apart they are, an id counts once, and every `forget` comes first.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from swaywatch.consumers.base.arrays import among, positions_in
from swaywatch.consumers.base.times import SECOND
from swaywatch.consumers.events.batch import Events, Origin
from swaywatch.consumers.events.campaigns import Campaign
from swaywatch.consumers.events.event import ACTION_KINDS, Kind
from swaywatch.state.methods import Measure, OpinionModel
from swaywatch.state.resolve.duplicates import first_copies
from swaywatch.state.resolve.resolver import are_posts
from swaywatch.state.snapshot import Snapshot
from swaywatch.state.stream import Stream
from swaywatch.state.time.windowing import Windowing
from swaywatch.state.window.follows import Follows

_ALL_TIME = 2**60
_ORIGIN = Origin("whole period")


class WholePeriod:
    """Takes all events at once, and gives one snapshot for each campaign."""

    def __init__(
        self,
        campaigns: Sequence[Campaign],
        measure: Measure = Measure.ATTENTION,
        opinion: OpinionModel = OpinionModel.BELIEF,
        follows: Follows | None = None,
    ) -> None:
        windowing = Windowing(window=_ALL_TIME, hop=_ALL_TIME)
        self._stream = Stream(windowing, campaigns, measure, opinion, follows)
        self._start = self._end = 0

    def accept(self, events: Events) -> dict[str, int]:
        """Take in all the events, dated and in time order. Return how many had each outcome."""
        self._start, self._end = _bounds(events)
        return self._stream.accept(_ORIGIN, _with_targets_of_deleted(events), now_s=0.0)

    def close(self) -> Iterator[Snapshot]:
        """Yield the snapshot of each campaign that has an event."""
        for snapshot in self._stream.close_partial():
            # The hop stays endless, so that the selectors that count ages in hops see none either.
            activity = replace(snapshot.activity, start=self._end - _ALL_TIME, end=self._end)
            yield replace(
                snapshot,
                start=self._start,
                end=self._end,
                activity=activity,
                warming_up=False,
                whole=True,
            )


def _with_targets_of_deleted(events: Events) -> Events:
    """Name the author on the acts that a post drew before it was deleted.

    Sliding windows keep those acts. In a single hop the delete comes first, and hides the author.
    """
    deletes = events.where(events.kind == Kind.DELETE)
    if not len(deletes):
        return events
    posts = first_copies(events.where(are_posts(events) & among(events.id, deletes.ref)))
    deletes = first_copies(replace(deletes, id=deletes.ref))
    by_ref = (events.kind < ACTION_KINDS) & (events.target.lengths() == 0)
    rows = np.flatnonzero(by_ref & among(events.ref, posts.id))
    own_delete, _ = positions_in(deletes.id, events.ref[rows])
    rows = rows[events.time[rows] <= deletes.time[own_delete]]
    own_post, _ = positions_in(posts.id, events.ref[rows])
    return replace(events, target=events.target.replace(rows, posts.actor.take(own_post)))


def _bounds(events: Events) -> tuple[int, int]:
    """Return the whole seconds around the events. A later delete or forget prolongs nothing."""
    times = events.time[events.kind < Kind.DELETE]
    if not len(times):
        times = events.time
    first_s, last_s = int(times[0]) // SECOND, int(times[-1]) // SECOND
    return first_s * SECOND, (last_s + 1) * SECOND
