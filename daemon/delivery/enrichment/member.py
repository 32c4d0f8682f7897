"""One member of the group. It commits only what is safe on the enriched topic."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from typing import Any

from kafka import TopicPartition, errors

from swaywatch.consumers.events.batch import Batch, Events, Origin, Rejection
from swaywatch.consumers.events.validation import MAX_RECORD_BYTES
from swaywatch.consumers.formats.readers.json_records import JsonReader
from swaywatch.consumers.log.kafka.broker import (
    TIMEOUT_S,
    Admin,
    Broker,
    Offsets,
    abandon,
    check_same_topics,
    confirm,
    marks_of,
    poll_as_member,
)
from swaywatch.consumers.log.kafka.source import read_records
from swaywatch.consumers.log.kafka.unpacking import read_values_only
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.delivery.enrichment.enriched_record import Label, enriched_topic, packed
from swaywatch.daemon.engine.status import Status

# A dead member holds its partitions this long, and new partitions go unseen for the other.
_SESSION_MS = 10_000
_NOTICE_MS = 5000
_LABEL_BYTES = 2048


class Member:
    def __init__(
        self,
        broker: Broker,
        settings: Settings,
        topic_ids: Mapping[str, str],
        reader: JsonReader,
        status: Status,
    ) -> None:
        self._settings = settings
        self._topic_ids = topic_ids
        self._reader = reader
        self._status = status
        self._signatures = [each.signature() for each in settings.campaign]
        self._reached: Offsets = {}
        self._limits: dict[str, int] = {}
        with ExitStack() as clients:
            self._admin: Admin = clients.enter_context(closing(broker.admin()))
            self._producer = broker.producer(metadata_max_age_ms=_NOTICE_MS)
            clients.callback(abandon, self._producer)
            self._consumer = broker.consumer(
                group_id=settings.topic("enrich"),
                auto_offset_reset="earliest",  # Labels show `run` any gap that this leaves.
                session_timeout_ms=_SESSION_MS,
                heartbeat_interval_ms=_SESSION_MS // 10,
                metadata_max_age_ms=_NOTICE_MS,
            )
            clients.callback(self._consumer.close, autocommit=False, timeout_ms=2000)
            read_values_only(self._consumer)
            self._consumer.topics()  # Else it joins once before it knows the partitions.
            self._consumer.subscribe(list(topic_ids))
            self.close = clients.pop_all().close

    def step(self) -> bool:
        """Enrich what one poll gives. Return whether there was any."""
        polled, sent, reached = poll_as_member(self._consumer), [], {}
        for raw in polled.keys() | self._consumer.assignment():
            records = polled.get(raw, [])
            # With no record, the position may still have passed markers and aborted records.
            end = records[-1].offset + 1 if records else self._position(raw)
            start = self._start(raw, records[0].offset if records else end)
            if start < end:
                topic, reached[raw] = enriched_topic(self._settings, raw.topic), end
                for label, value in self._parcels(raw, records, start, end):
                    headers = label.headers()
                    sent.append(self._producer.send(topic, value, None, headers, raw.partition))
        if sent:
            check_same_topics(self._topic_ids, self._admin.topics(self._topic_ids))
            confirm(self._producer, sent)
            self._reached |= reached
            # If the partition has moved on, its new member sends these again, which does no harm.
            with suppress(errors.CommitFailedError, errors.RebalanceInProgressError):
                self._consumer.commit(marks_of(reached), TIMEOUT_S * 1000)
        return bool(sent)

    def group_has_reached(self, ends: Offsets) -> bool:
        return all(self._committed(raw) >= end for raw, end in ends.items())

    def _committed(self, raw: TopicPartition) -> int:
        return int(self._consumer.committed(raw, timeout_ms=TIMEOUT_S * 1000) or 0)

    def _position(self, raw: TopicPartition) -> int:
        with suppress(errors.IllegalStateError, KeyError, ValueError):  # It was just revoked.
            return int(self._consumer.position(raw, timeout_ms=0) or 0)
        return 0

    def _start(self, raw: TopicPartition, next_offset: int) -> int:
        """Return from where on nothing is missing before that offset."""
        if raw not in self._reached:
            topic = enriched_topic(self._settings, raw.topic)
            self._admin.ensure_partitions(topic, raw.partition + 1)
            self._limits[raw.topic] = min(self._admin.largest_record(topic), MAX_RECORD_BYTES)
            self._reached[raw] = self._committed(raw)
        if (reached := self._reached[raw]) >= next_offset:
            return next_offset
        reached = max(reached, self._committed(raw))  # Another member may have had it meanwhile.
        return min(max(reached, self._admin.first_offsets([raw])[raw]), next_offset)

    def _parcels(
        self, raw: TopicPartition, records: list[Any], start: int, end: int
    ) -> Iterator[tuple[Label, bytes]]:
        """Yield one record, or several if that would be too large."""
        batch = read_records(self._reader, raw, records)
        if len(value := packed(batch)) > self._limits[raw.topic] - _LABEL_BYTES:
            if half := len(records) // 2:
                middle = records[half].offset
                yield from self._parcels(raw, records[:half], start, middle)
                yield from self._parcels(raw, records[half:], middle, end)
                return
            [record], cause = records, "its events are too large for the enriched topic"
            rejection = Rejection.of(Origin(*raw), record.offset, cause, record.value)
            value = packed(batch := Batch(Events.empty(), [rejection]))
        self._status.count_unusable(batch)
        self._status.count({"accepted": len(batch.events)})
        yield Label(self._topic_ids[raw.topic], start, end, self._signatures), value
