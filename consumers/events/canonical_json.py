"""Events as canonical JSON, for those who pass them on."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from pydantic_core import to_json

from swaywatch.consumers.base.times import DAY, NO_TIME, format_time
from swaywatch.consumers.events.batch import Events
from swaywatch.consumers.events.event import KIND_NAMES, Kind, parse_event

_DUMPED = "id time kind actor target ref mentions text lang sentiment names".split()
# Times outside this are absent, or about to be rejected.
_WRITABLE = range(2_900_000 * DAY)


def dump_events(fields: Mapping[str, Any]) -> list[bytes]:
    """Write columns as JSON, without the fields that are empty. Ids hold their platform already."""
    columns: dict[str, Iterable[Any]] = {name: fields[name] for name in _DUMPED if name in fields}
    times = np.asarray(fields["time"], np.int64).tolist()
    texts = {time: format_time(time) for time in set(times) if time in _WRITABLE}
    columns["time"] = map(texts.get, times)
    columns["kind"] = map(KIND_NAMES.__getitem__, fields["kind"])
    if "names" in columns:
        columns["names"] = (
            {user: name for user, name in names.items() if user and name} if names else None
            for names in fields["names"]
        )
    return [
        to_json(
            {name: value for name, value in zip(columns, row, strict=True) if value or value == 0}
        )
        for row in zip(*columns.values(), strict=True)
    ]


def amended(record: bytes, **changes: object) -> bytes:
    """Return a canonical record with these fields changed. None removes a field.

    Ids in `changes` must hold their platform already.
    """
    fields = {**parse_event(record), **changes}
    given = {name: [value] for name, value in fields.items() if value is not None}
    return dump_events({"time": [NO_TIME], **given})[0]


def records_of(events: Events) -> list[bytes]:
    """Return each event's JSON."""
    records = list(map(bytes.strip, events.record.cells()))
    is_edge = events.record.lengths() == 0  # Those of edge lists have no JSON yet.
    edges = events.where(is_edge)
    dumped = dump_events(
        {
            "time": edges.time,
            "kind": edges.kind.tolist(),
            "actor": edges.actor.cells(),
            "target": edges.target.cells(),
        }
    )
    for row, record in zip(np.flatnonzero(is_edge).tolist(), dumped, strict=True):
        records[row] = record
    # An undated delete took its time from its place in the file, which is lost here.
    for row in np.flatnonzero((events.kind == Kind.DELETE) & (events.time != NO_TIME)).tolist():
        records[row] = amended(records[row], time=events.time[row])
    return records
