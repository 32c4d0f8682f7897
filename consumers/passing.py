"""Events as canonical JSON, for those who pass them on."""

from collections.abc import Iterator

from swaywatch.consumers.batch import Events
from swaywatch.consumers.event import Kind, dump_event, parse_event
from swaywatch.consumers.times import NO_TIME


def records_of(events: Events) -> Iterator[bytes]:
    """Yield each event's JSON. Those of edge lists have none yet."""
    columns = events.actor.cells(), events.target.cells(), events.record.cells()
    for time, kind, actor, target, record in zip(
        events.time.tolist(), events.kind.tolist(), *columns, strict=True
    ):
        if not record:
            record = dump_event({"time": time, "kind": kind, "actor": actor, "target": target})
        elif kind == Kind.DELETE and time != NO_TIME:
            # An undated delete took its time from its place in the file, which is lost here.
            record = dump_event({**parse_event(record), "time": time})
        yield record.strip()
