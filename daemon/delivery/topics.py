"""The output topics: how they are made, and how a rejected record is sent."""

from collections.abc import Mapping
from typing import Any

from swaywatch.consumers.base.times import DAY
from swaywatch.consumers.events.batch import Rejection
from swaywatch.consumers.log.kafka.broker import Admin
from swaywatch.daemon.config.settings import Settings

TRANSACTION_TIMEOUT_S = 60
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
