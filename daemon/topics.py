"""The output topics: how they are made, and what is on them already."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any

from swaywatch.consumers.batch import Rejection
from swaywatch.consumers.broker import Admin, Broker
from swaywatch.consumers.times import DAY
from swaywatch.daemon.settings import Settings

OUTPUTS = {
    # Compaction keeps each key's latest set for good, and its lag keeps a week of history.
    "seeds": {"cleanup.policy": "compact", "min.compaction.lag.ms": str(7 * DAY // 1000)},
    "shifts": {},
    "rejected": {},
}


def ensure_outputs(admin: Admin, settings: Settings, *suffixes: str) -> None:
    """Create the named output topics, or all. One partition each keeps their messages in order."""
    for suffix in suffixes or OUTPUTS:
        admin.ensure_topic(settings.topic(suffix), 1, OUTPUTS[suffix])


def read_back(broker: Broker, topic: str, wait: bool) -> Iterator[tuple[Any, dict[str, bytes]]]:
    """Yield each committed record of a topic, with its headers.

    An open transaction hides all that follows its start, unless we `wait` for it to end.
    """
    with closing(broker.admin()) as admin, broker.failures(f"describe {topic}"):
        partitions = [p for found in admin.topics([topic]).values() for p in found.partitions]
        starts = admin.first_offsets(partitions)
        ends = admin.end_offsets(partitions, committed=not wait)
    if starts != ends:
        for records in broker.read(starts, ends):
            yield from ((record, dict(record.headers)) for record in records)


def send_rejection(
    producer: Any, topic: str, rejection: Rejection, topic_ids: Mapping[str, str]
) -> Any:
    origin = rejection.origin
    place: dict[str, object] = {"file": origin.name, "line": rejection.number}
    if origin.partition is not None:
        place = {
            "topic": origin.name,
            "topic_id": topic_ids[origin.name],
            "partition": origin.partition,
            "offset": rejection.number,
        }
    fields = {**place, "length": rejection.length, "cause": rejection.cause}
    headers = [(name, str(value).encode(errors="replace")) for name, value in fields.items()]
    return producer.send(topic, rejection.head, headers=headers)
