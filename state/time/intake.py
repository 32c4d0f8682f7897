"""Where events wait for their hop to close, and where each is given its outcome."""

from collections.abc import Callable

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Ints, starts_run
from swaywatch.consumers.base.times import NO_TIME
from swaywatch.consumers.events.batch import Events
from swaywatch.consumers.events.event import Kind
from swaywatch.state.resolve.ledger import Entries, Ledger
from swaywatch.state.resolve.requests import Requests
from swaywatch.state.store.codec import Tree
from swaywatch.state.time.windowing import Windowing

# A trickle of tiny batches is stacked now and then, or their overhead would dwarf their rows.
_MOST_PARTS = 256


class Intake:
    def __init__(self, windowing: Windowing) -> None:
        self._windowing = windowing
        self._waiting: dict[int, list[Events]] = {}
        self._undated = Events.empty()
        self._arrived: Ledger[Entries] = Ledger()
        self.first_open_pane = NO_TIME // windowing.hop
        self.rows_waiting = 0
        self.rows_too_late = 0
        """Those of the late that count in no window."""
        self.requests = Requests()

    def saved(self) -> Tree:
        return {
            "waiting": [(pane, Events.concat(parts)) for pane, parts in self._waiting.items()],
            "undated": self._undated,
            "arrived": self._arrived.saved(),
            "first_open_pane": self.first_open_pane,
        }

    def restore(self, saved: Tree) -> None:
        self._waiting = {pane: [Events(**columns)] for pane, columns in saved["waiting"]}
        self._undated = Events(**saved["undated"])
        self._arrived = Ledger.restored(saved["arrived"], Entries)
        self.first_open_pane = saved["first_open_pane"]
        self.rows_waiting = sum(len(events) for [events] in self._waiting.values())

    def rewrite(self, change: Callable[[Events], Events]) -> None:
        self._undated = change(self._undated)
        for parts in self._waiting.values():
            parts[:] = [change(Events.concat(parts))]

    def accept(self, events: Events, watermarks: Ints) -> dict[str, int]:
        """Queue events, given their own partition's watermark just before each. Count outcomes.

        A late event waits in the first pane that its partition has not passed, so the
        windows it counts in do not depend on how partitions interleave.
        """
        undated = events.time == NO_TIME
        if undated.any():
            self._undated = Events.concat([self._undated, events.where(undated)])
            events, watermarks = events.where(~undated), watermarks[~undated]

        hop = self._windowing.hop
        own = events.time // hop
        due = np.maximum(np.maximum(own, watermarks // hop), self.first_open_pane)
        withdraws = events.kind >= Kind.DELETE
        if len(forgets := np.flatnonzero(events.kind == Kind.FORGET)):
            self.requests.add(events.actor.take(forgets), due[forgets])
        in_a_window = (due - own < self._windowing.panes) | withdraws
        repeated = self._repeats(events, own, in_a_window)
        late = int(np.count_nonzero((due > own) & ~withdraws & ~repeated))
        repeats = int(np.count_nonzero(repeated))

        rows = np.flatnonzero(in_a_window)
        rows = rows[np.argsort(due[rows], kind="stable")]
        for group in np.split(rows, np.flatnonzero(starts_run(due[rows]))[1:]) if len(rows) else ():
            parts = self._waiting.setdefault(int(due[group[0]]), [])
            parts.append(events if len(group) == len(events) else events.take(group))
            if len(parts) > _MOST_PARTS:
                parts[1:] = [Events.concat(parts[1:])]
                if len(parts[1]) >= len(parts[0]):
                    parts[:] = [Events.concat(parts)]
        self.rows_waiting += len(rows)
        self.rows_too_late += len(events) - len(rows)
        return {"accepted": len(undated) - late - repeats, "late": late, "duplicate": repeats}

    def waiting_panes(self) -> list[int]:
        return sorted(self._waiting)

    def close(self, pane: int) -> Events:
        """Hand over the rows that waited for this pane. Later arrivals for it are late."""
        parts = self._waiting.pop(pane, [])
        self.rows_waiting -= sum(map(len, parts))
        self.first_open_pane = pane + 1
        self._arrived.expire(self._windowing.oldest_pane(pane + 1))
        undated, self._undated = self._undated, Events.empty()
        undated.time.fill(pane * self._windowing.hop)
        return Events.concat([*parts, undated])

    def _repeats(self, events: Events, panes: Ints, in_a_window: Bools) -> Bools:
        """Mark the ids that arrived before, less than a window apart.

        This only keeps the counters current. Which copy stands is settled when the pane
        closes, by content, because arrival order differs from run to run.
        """
        repeated = np.zeros(len(events), np.bool_)
        rows = np.flatnonzero((events.id != 0) & in_a_window)
        if not len(rows):
            return repeated
        rows = rows[np.argsort(events.id[rows], kind="stable")]
        ids, panes = events.id[rows], panes[rows]
        near = self._windowing.panes
        again = ~starts_run(ids) & (np.abs(np.diff(panes, prepend=0)) < near)
        if found := self._arrived.find(ids):
            positions, earlier = found
            again[positions] |= np.abs(panes[positions] - earlier.pane) < near
        self._arrived.add(Entries(ids[~again], panes[~again]))
        repeated[rows] = again
        return repeated
