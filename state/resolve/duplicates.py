"""Events that repeat an id. Which copy stands depends on who asks."""

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Bytes, Hashes, Int32s, Ints, starts_run
from swaywatch.consumers.events.batch import Events
from swaywatch.state.resolve.ledger import Entries, Ledger


def first_copies(events: Events) -> Events:
    """Keep the first row of each id, however far apart they are. This is for a whole file."""
    rows, is_first = _by_id(events.id, in_row_order=True)
    keep = np.ones(len(events), np.bool_)
    keep[rows] = is_first
    return events.where(keep)


def repeats_on_arrival(ids: Hashes, panes: Ints, arrived: Ledger[Entries], near: int) -> Bools:
    """Mark the ids that came before, less than `near` panes apart, and note the others.

    This only keeps the counters current, because arrival order differs from run to run.
    """
    repeated = np.zeros(len(ids), np.bool_)
    rows, is_first = _by_id(ids, in_row_order=True)
    if not len(rows):
        return repeated
    ids, panes = ids[rows], panes[rows]
    again = ~is_first & (np.abs(np.diff(panes, prepend=0)) < near)
    if found := arrived.find(ids):
        positions, earlier = found
        again[positions] |= np.abs(panes[positions] - earlier.pane) < near
    arrived.add(Entries(ids[~again], panes[~again]))
    repeated[rows] = again
    return repeated


def standing_copies(events: Events, seen: Ledger[Entries], hop: int) -> Events:
    """Keep the earliest copy of each id that is not yet `seen`, and note it there.

    Ties go by content, so the order of the rows does not matter. This decides what counts.
    """
    rows, is_first = _by_id(events.id, in_row_order=False)
    if not len(rows):
        return events
    keep = ~seen.holds(events.id)
    if not is_first.all():
        is_alone = is_first & np.roll(is_first, -1)
        rivals = rows[~is_alone]
        copies = events.take(rivals)
        rivals = rivals[np.lexsort((*_content(copies), copies.time, copies.id))]
        keep[rivals[~starts_run(events.id[rivals])]] = False
    rows = rows[keep[rows]]
    seen.add(Entries(events.id[rows], events.time[rows] // hop))
    return events.where(keep)


def _by_id(ids: Hashes, in_row_order: bool) -> tuple[Ints, Bools]:
    """Return the rows that have an id, sorted by it, and which of them is the first with its id."""
    rows = np.flatnonzero(ids)
    rows = rows[np.argsort(ids[rows], stable=in_row_order)]
    return rows, starts_run(ids[rows])


def _content(events: Events) -> list[Hashes | Int32s | Bytes]:
    strings = (events.actor, events.target, events.mentions, events.names)
    numbers = (events.kind, events.ref, events.positive, events.negative, events.topics)
    # Campaigns decide last, so that one's windows do not depend on which others there are.
    return [events.campaigns, *(column.hashes() for column in strings), *numbers]
