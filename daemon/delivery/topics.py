"""The topics under one prefix, and what goes into them."""

from collections.abc import Mapping
from dataclasses import dataclass

from swaywatch.consumers.events.batch import Rejection
from swaywatch.consumers.log.protocol import Entry, Log

OUTPUT_KINDS = ("seeds", "shifts", "rejected")


@dataclass(frozen=True)
class Topics:
    """Names the topics and groups of one --prefix."""

    prefix: str

    def of(self, kind: str) -> str:
        """Return a name such as `swaywatch.seeds`."""
        return f"{self.prefix}.{kind}"

    def enriched(self, raw: str) -> str:
        """Return the topic on which `enrich` passes an input topic on."""
        name = self.of("enriched")
        return name if raw == self.of("events") else f"{name}.{raw}"


def kind_of(topic: str) -> str:
    """Return the last part of a topic's name, such as `seeds`."""
    return topic.rpartition(".")[2]


def ensure_output(log: Log, topic: str) -> None:
    """Create an output topic unless it exists. One partition keeps its messages in order."""
    log.ensure_topic(topic, compacted=kind_of(topic) == "seeds")


def rejection_entry(topic: str, rejection: Rejection, topic_ids: Mapping[str, str]) -> Entry:
    """Return the start of a rejected record, with its place and its cause as headers."""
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
    return Entry(topic, rejection.head, headers=headers)
