"""The input topics of `run` and `enrich`."""

import logging
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self, get_args

from swaywatch.consumers.base.errors import OutageError, UsageError
from swaywatch.consumers.events.campaigns import Campaign, Matcher
from swaywatch.consumers.events.tabulation import Tabulator
from swaywatch.consumers.formats.readers.json_records import JsonReader
from swaywatch.consumers.log.protocol import Log, Offsets, Topic
from swaywatch.consumers.log.reading import partitions_of
from swaywatch.consumers.text.sentiment import TextScorer
from swaywatch.daemon.config.values import JsonFormat
from swaywatch.daemon.delivery.topics import OUTPUT_KINDS, Topics

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Input:
    """The input topics, and the offsets that they held at one moment."""

    topics: Mapping[str, Topic]
    firsts: Offsets
    ends: Offsets

    @classmethod
    def of(cls, log: Log, topics: Mapping[str, Topic]) -> Self:
        """Ask the log where these topics begin and end now."""
        partitions = partitions_of(topics)
        firsts = log.first_offsets(partitions)
        return cls(topics, firsts, log.end_offsets(partitions, committed=True))

    @property
    def ids(self) -> dict[str, str]:
        """Each topic's id, by its name."""
        return {name: topic.id for name, topic in self.topics.items()}


class AwaitedInput:
    """The default input topic, before it exists. Whoever fills it knows how to partition it."""

    lag = 0

    def __init__(self, log: Log, topics: Topics) -> None:
        self._log = log
        self._name = topics.of("events")
        self.outage: str | None = None

    def wait(self, stop: threading.Event) -> dict[str, Topic]:
        """Describe the topic once it is there, or nothing after a stop."""
        logger.info("Waiting for the topic %s to be created %s.", self._name, self._log.place)
        while not stop.wait(0.2):
            try:
                found = self._log.topics([self._name])
                self.outage = None
                if found:
                    self._log.first_offsets(partitions_of(found))  # Fails until each has a leader.
                    return found
            except OutageError:
                self.outage = self._log.outage
        return {}


def record_parser(
    format_name: str | None, campaigns: Sequence[Campaign], scorer: TextScorer
) -> JsonReader:
    """Return the reader of a topic's records."""
    if format_name not in (None, *get_args(JsonFormat)):
        raise UsageError(
            f"Topics hold JSON records, not {format_name}: `feed` converts such files."
        )
    return JsonReader(Tabulator(scorer, Matcher(campaigns)), format_name)


def existing_inputs(
    log: Log, topics: Topics, named: Sequence[str] | None, until_end: bool
) -> dict[str, Topic]:
    """Describe the inputs. Only the default topic of an endless run may be yet to come."""
    names = named or [topics.of("events")]
    found = log.topics(names)
    for name in names:
        if name in map(topics.of, (*OUTPUT_KINDS, "enriched")):
            raise UsageError(f"The topic {name} is an output, so it cannot be in --topics.")
        if name not in found and named:
            raise UsageError(f"The topic {name} does not exist {log.place}.")
        if name not in found and until_end:
            raise UsageError(f"The topic {name} does not exist {log.place}: `feed` it first.")
    return found
