"""Rows looked up by a hashed id, each kept until its pane expires."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Hashes, Ints, among, locate, starts_run
from swaywatch.consumers.base.table import Table
from swaywatch.consumers.base.times import NO_TIME
from swaywatch.state.store.codec import Tree

# Merging stops at this size, so that no hop stalls on rewriting the whole ledger.
_LARGEST_MERGE = 500_000
# Below this size a merge costs less than searching one more run.
_SMALL_RUN = 4096


@dataclass(frozen=True, eq=False)
class Entries(Table):
    """A ledger's rows: a hashed id, and the pane that it expires with. Subclasses add columns."""

    key: Hashes
    pane: Ints


Rows = TypeVar("Rows", bound=Entries)


class Ledger(Generic[Rows]):
    """A map from hashed ids to rows that expire. For each key, the row added last stands.

    It is held as a few sorted runs, oldest first. The key 0 means no id, and is never found.
    """

    def __init__(self, runs: tuple[tuple[Rows, int], ...] = (), oldest_pane: int = NO_TIME) -> None:
        self._runs = runs
        self._oldest_pane = oldest_pane

    @classmethod
    def restored(cls, saved: Tree, kind: type[Rows]) -> "Ledger[Rows]":
        """Rebuild a ledger from what `saved` returned, with rows of the class `kind`."""
        runs = tuple((kind(**columns), newest) for columns, newest in saved["runs"])
        return cls(runs, saved["oldest_pane"])

    def saved(self) -> Tree:
        """Return the runs and the oldest live pane, for the store. No row is copied."""
        return {"runs": self._runs, "oldest_pane": self._oldest_pane}

    def __len__(self) -> int:
        return sum(len(run) for run, _ in self._runs)

    def frozen(self) -> "Ledger[Rows]":
        """Return a ledger that later changes to this one do not reach. No row is copied."""
        return Ledger(self._runs, self._oldest_pane)

    def add(self, rows: Rows) -> None:
        """Add rows, each overriding any earlier row of its key. Small runs are merged."""
        if not len(rows):
            return
        runs = list(self._runs)
        parts = [rows]
        size = len(rows)
        while runs and len(runs[-1][0]) < min(max(2 * size, _SMALL_RUN), _LARGEST_MERGE - size):
            parts.insert(0, runs.pop()[0])
            size += len(parts[0])
        rows = type(rows).concat(parts)
        order = np.argsort(rows.key, kind="stable")[::-1]
        order = order[starts_run(rows.key[order])][::-1]
        rows = rows.take(order[rows.pane[order] >= self._oldest_pane])
        self._runs = (*runs, (rows, int(rows.pane.max(initial=NO_TIME))))

    def prolong(self, rows: Rows) -> None:
        """Like `add`, but for each key the row with the latest pane stands."""
        rows = rows.take(np.argsort(rows.pane, kind="stable"))
        lasts_longer = np.ones(len(rows), np.bool_)
        if found := self.find(rows.key):
            positions, held = found
            lasts_longer[positions] = rows.pane[positions] > held.pane
        self.add(rows.where(lasts_longer))

    def expire(self, oldest_pane: int) -> None:
        """Stop finding rows of panes before this one, and free the runs that hold no others."""
        self._oldest_pane = oldest_pane
        self._runs = tuple((run, newest) for run, newest in self._runs if newest >= oldest_pane)

    def rewrite(self, change: Callable[[Rows], Rows]) -> None:
        """Change or drop rows, also those that no longer stand. Their order must stay."""
        self._runs = tuple((change(run), newest) for run, newest in self._runs)

    def remove(self, keys: Hashes) -> None:
        """Drop every row of these keys, including those that a later row has overridden."""
        self.rewrite(lambda run: run.where(~among(run.key, keys)))

    def holds(self, keys: Hashes) -> Bools:
        """Mark the keys that have a row which has not expired."""
        held = np.zeros(len(keys), np.bool_)
        for asked, _, _ in self._search(keys):
            held[asked] = True
        return held

    def find(self, keys: Hashes) -> tuple[Ints, Rows] | None:
        """Return the positions of the keys that are held, and their rows. None if none is."""
        hits = self._search(keys)
        if not hits:
            return None
        rows = [run.take(places) for _, run, places in hits]
        return np.concatenate([asked for asked, _, _ in hits]), type(rows[0]).concat(rows)

    def _search(self, keys: Hashes) -> list[tuple[Ints, Rows, Ints]]:
        if not self._runs:
            return []
        asked = np.flatnonzero(keys)
        asked = asked[np.argsort(keys[asked])]  # Sorted searches stay in the cache.
        wanted = keys[asked]
        hits = []
        for run, _ in reversed(self._runs):
            places, found = locate(run.key, wanted)
            if found.any():
                live = np.flatnonzero(found)
                live = live[run.pane[places[live]] >= self._oldest_pane]
                if len(live):
                    hits.append((asked[live], run, places[live]))
                asked, wanted = asked[~found], wanted[~found]
        return hits
