"""The input topics of `run` and `enrich`."""

import logging
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self, get_args

from kafka.errors import RetriableError

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.events.campaigns import Matcher
from swaywatch.consumers.events.tabulation import Tabulator
from swaywatch.consumers.formats.readers.json_records import JsonReader
from swaywatch.consumers.log.kafka.broker import Admin, Offsets, Topic, partitions_of
from swaywatch.consumers.text.sentiment import TextScorer
from swaywatch.daemon.config.settings import JsonFormat, Settings
from swaywatch.daemon.delivery.topics import OUTPUTS
from swaywatch.daemon.engine.status import Status

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Input:
    topics: Mapping[str, Topic]
    firsts: Offsets
    ends: Offsets

    @classmethod
    def of(cls, admin: Admin, topics: Mapping[str, Topic]) -> Self:
        partitions = partitions_of(topics)
        firsts = admin.first_offsets(partitions)
        return cls(topics, firsts, admin.end_offsets(partitions, committed=True))

    @property
    def ids(self) -> dict[str, str]:
        return {name: topic.id for name, topic in self.topics.items()}


@dataclass
class _AwaitingInput:
    broker_up: bool = True
    lag: int = 0


def record_reader(settings: Settings, scorer: TextScorer) -> JsonReader:
    if settings.format not in (None, *get_args(JsonFormat)):
        raise UsageError(
            f"Topics hold JSON records, not {settings.format}: `feed` converts such files."
        )
    return JsonReader(Tabulator(scorer, Matcher(settings.campaign)), settings.format)


def existing_inputs(admin: Admin, settings: Settings) -> dict[str, Topic]:
    """Describe the inputs. Only the default topic of an endless run may be yet to come."""
    names = settings.topics or [settings.topic("events")]
    topics = admin.topics(names)
    for name in names:
        if name in map(settings.topic, (*OUTPUTS, "enriched")):
            raise UsageError(f"The topic {name} is an output, so it cannot be in --topics.")
        if name not in topics and (settings.topics or settings.until_end):
            raise UsageError(
                f"The topic {name} does not exist on {','.join(settings.bootstrap or ())}."
            )
    return topics


def await_input(
    admin: Admin, settings: Settings, status: Status, stop: threading.Event
) -> dict[str, Topic]:
    """Leave making the topic to whoever fills it: they know how many partitions it needs."""
    name = settings.topic("events")
    log.info("Waiting for the topic %s to be created.", name)
    status.connection = connection = _AwaitingInput()
    status.started = True
    while not stop.wait(0.2):
        try:
            topics = admin.topics([name])
            connection.broker_up = True
            if topics:
                admin.first_offsets(topics[name].partitions)  # Fails until each has a leader.
                return topics
        except RetriableError:
            connection.broker_up = False
    return {}
