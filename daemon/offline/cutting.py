"""Cuts events down to the period that --from and --until name."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from swaywatch.consumers.base.arrays import Bools, among
from swaywatch.consumers.base.errors import UsageError, counted
from swaywatch.consumers.base.times import NO_TIME, format_time
from swaywatch.consumers.events.batch import Batch, Events
from swaywatch.consumers.events.event import ACTION_KINDS, Kind
from swaywatch.daemon.config.period import Period

logger = logging.getLogger(__name__)


def within(period: Period, events: Events, report: Callable[[Batch], None]) -> Events:
    """Return the period's events, and give `report` the others as skipped.

    What was withdrawn stays so, whenever that was asked for. So every `forget` is kept, and each
    `delete` of something that the period holds or refers to. They move to its first or last event.
    """
    dated = events.time != NO_TIME
    if not period or not dated.any():
        return events
    inside = dated & (events.time >= period.start) & (events.time < period.end)
    if not inside.any():
        times = events.time[dated]
        raise UsageError(
            f"There is no event {period}: they run from {format_time(int(times.min()))} to "
            f"{format_time(int(times.max()))}."
        )
    logger.info("Keeping to the events %s.", period)
    _note_lost_targets(events, inside)
    posts = np.concatenate([events.id[inside], events.ref[inside]])
    deletes = (events.kind == Kind.DELETE) & among(events.ref, posts)
    kept = events.where(inside | deletes | (events.kind == Kind.FORGET))
    if left_out := len(events) - len(kept):
        report(Batch(Events.empty(), skipped=Counter({"outside the period": left_out})))
    moved = np.clip(kept.time, events.time[inside].min(), events.time[inside].max())
    return replace(kept, time=np.where(kept.time == NO_TIME, NO_TIME, moved))


def _note_lost_targets(events: Events, inside: Bools) -> None:
    """Warn of the acts whose target only a post outside the period could have told."""
    by_ref = (events.kind < ACTION_KINDS) & (events.target.lengths() == 0) & (events.ref != 0)
    refs = events.ref[inside & by_ref]
    lost = among(refs, events.id[~inside]) & ~among(refs, events.id[inside])
    if lost.any():
        logger.warning(
            "The target of %s is unknown, because the post acted on is outside the period.",
            counted(int(lost.sum()), "action"),
        )
