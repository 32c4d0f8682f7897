"""Canonical JSON events, one to a record."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from swaywatch.consumers.arrays import Ints
from swaywatch.consumers.batch import (
    UNSCORED,
    WHOLE_SHARE,
    Batch,
    Events,
    Origin,
    Rejection,
    implausible,
    why_implausible,
)
from swaywatch.consumers.event import MAX_RECORD_BYTES, Event, parse_event
from swaywatch.consumers.hashtags import topics_of
from swaywatch.consumers.strings import Strings, pack
from swaywatch.consumers.times import NO_TIME


class Scorer(Protocol):
    def __call__(self, text: str, lang: str | None, /) -> tuple[float, float] | None:
        """Return the positive and negative share of a text, or None if it cannot be read."""


def read_canonical(
    records: Sequence[bytes],
    origin: Origin,
    numbers: Sequence[int],
    written: Ints,
    scorer: Scorer | None,
    passing_limit: int = MAX_RECORD_BYTES,
) -> Batch:
    """Turn records into columns. A bad record costs only itself.

    `numbers` and `written` give each record's line or offset, and when it was written.
    Without a scorer the events are only passing through, and keep their records, which may
    be no larger than `passing_limit`.
    """
    parsed: list[Event] = []
    causes: dict[int, str] = {}
    blank = []
    for index, record in enumerate(records):
        try:
            parsed.append(parse_event(record))
        except ValueError as error:
            if record.strip():
                causes[index] = str(error)
            else:
                blank.append(index)
    indices = np.delete(np.arange(len(records)), [*causes, *blank])

    events = _tabulate(parsed, scorer, [] if scorer else [records[i] for i in indices.tolist()])
    written = written[indices]
    events = replace(events, deadline=np.where(events.time == NO_TIME, written, 0))
    misdated, too_large = implausible(events.time, written), events.record.lengths() > passing_limit
    for row in np.flatnonzero(misdated | too_large):
        causes[int(indices[row])] = (
            why_implausible(int(events.time[row]), int(written[row]))
            if misdated[row]
            else f"the record is larger than the {passing_limit:,} bytes that the topic takes"
        )

    rejections = [Rejection.of(origin, numbers[i], causes[i], records[i]) for i in sorted(causes)]
    return Batch(events.where(~(misdated | too_large)), rejections, +Counter(blank=len(blank)))


def _tabulate(parsed: list[Event], scorer: Scorer | None, records: list[bytes]) -> Events:
    rows: list[Any] = parsed
    present: set[str] = set().union(*rows)

    def strings(field: str) -> Strings:
        if field not in present:
            return Strings.blank(len(rows))
        return Strings.of([row.get(field) or b"" for row in rows])

    columns: dict[str, Any] = {}
    if "mentions" in present:
        columns["mentions"] = Strings.of([pack(row.get("mentions")) for row in rows])
    if "names" in present:
        columns["names"] = Strings.of([_pack_names(row) for row in rows])
    if scorer is None:
        columns["record"] = Strings.of(records)
    elif present & {"text", "sentiment"}:
        shares = np.array([_shares(row, scorer) or (np.nan, np.nan) for row in rows]).T
        whole = np.nan_to_num(np.rint(shares * WHOLE_SHARE), nan=UNSCORED)
        columns["positive"], columns["negative"] = whole.astype(np.int32, order="C")
        if "text" in present:
            columns["topics"] = np.array([topics_of(row.get("text")) for row in rows], np.uint64)

    times = [NO_TIME if (time := row.get("time")) is None else time for row in rows]
    return Events.of(
        np.array(times, np.int64),
        np.array([row["kind"] for row in rows], np.uint8),
        strings("actor"),
        target=strings("target"),
        id=strings("id").hashes(),
        ref=strings("ref").hashes(),
        **columns,
    )


def _pack_names(event: Event) -> bytes:
    names = event.get("names") or {}
    return pack([part for user, name in names.items() if user and name for part in (user, name)])


def _shares(event: Event, scorer: Scorer) -> tuple[float, float] | None:
    if (sentiment := event.get("sentiment")) is not None:
        return max(sentiment, 0.0), max(-sentiment, 0.0)
    text = event.get("text")
    return scorer(text, event.get("lang")) if text else None
