"""Reads enriched records as if they were the raw ones: positions stay those of the raw topics."""

import logging
import time
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import closing, suppress
from typing import Any

from kafka import TopicPartition
from kafka.errors import KafkaError

from swaywatch.consumers.base.errors import BrokerError, SwaywatchError
from swaywatch.consumers.base.times import END_OF_TIME
from swaywatch.consumers.events.batch import Batch, Events, Origin
from swaywatch.consumers.log.kafka.broker import Admin, Broker, Offsets
from swaywatch.consumers.log.kafka.cursor import Cursor
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.delivery.enrichment import enriched_record
from swaywatch.daemon.delivery.enrichment.enriched_record import Label

log = logging.getLogger(__name__)

_PATIENCE_S = 5
_WAY_OUT = "Run without --enriched until the daemon has caught up"


class EnrichedFetcher:
    def __init__(
        self,
        broker: Broker,
        settings: Settings,
        topic_ids: Mapping[str, str],
        ends: Offsets | None,
        hints: dict[str, int],
    ) -> None:
        """`hints` are kept current: by enriched topic id and partition, the first unseen offset."""
        self._broker = broker
        self._names = {raw: enriched_record.enriched_topic(settings, raw) for raw in topic_ids}
        self._topic_ids = topic_ids
        self._campaigns = {
            bit: (each.name, each.signature())
            for bit, each in enumerate(settings.campaign)
            if each.terms
        }
        self._ends = ends or {}
        self._group = settings.topic("enrich")
        self._checked_at_s, self._was_behind = time.monotonic(), False
        self._cursor = Cursor(broker)
        self._hint_names: dict[TopicPartition, str] = {}
        self.positions: Offsets = {}
        self._hints = hints

    def close(self) -> None:
        self._cursor.close()

    def add(self, starts: Offsets) -> None:
        self.positions = {**self.positions, **starts}
        with closing(self._broker.admin()) as admin, self._broker.failures("set up enrichment"):
            for raw in {each.topic for each in starts}:
                own = [each for each in starts if each.topic == raw]
                topic = admin.ensure_partitions(self._names[raw], max(own).partition + 1)
                self._hint_names |= {each: f"{topic.id}/{each.partition}" for each in own}
            firsts = admin.first_offsets(map(self._twin, starts))
        hints = {self._twin(each): self._hints.get(self._hint_names[each], 0) for each in starts}
        self._cursor.add({twin: max(first, hints[twin]) for twin, first in firsts.items()})

    def fetch(self, wanted: Collection[TopicPartition]) -> dict[Origin, Batch]:
        raws = {self._twin(each): each for each in wanted}
        batches = {}
        for twin, records in self._cursor.poll(raws).items():
            if parts := [part for each in records if (part := self._take(raws[twin], each))]:
                batches[Origin(*raws[twin])] = Batch(
                    Events.concat([each.events for each in parts]),
                    [rejection for each in parts for rejection in each.rejections],
                    sum((each.skipped for each in parts), Counter()),
                )
        if batches:
            self._checked_at_s = time.monotonic()
        elif time.monotonic() - self._checked_at_s >= _PATIENCE_S:
            with suppress(BrokerError, KafkaError), closing(self._broker.admin()) as admin:
                self._explain_silence(admin, wanted)
            self._checked_at_s = time.monotonic()
        return batches

    def _explain_silence(self, admin: Admin, raws: Collection[TopicPartition]) -> None:
        """Members commit after they send, so what they have committed and we lack is gone."""
        committed = admin.committed(self._group)
        ends = admin.end_offsets([*raws, *map(self._twin, raws)], committed=True)
        for raw in raws:
            twin, start, done = self._twin(raw), self.positions[raw], committed.get(raw, 0)
            if start < done and self._cursor.positions[twin] >= ends[twin]:
                raise SwaywatchError(
                    f"{twin.topic} no longer holds offsets {start:,} to {done - 1:,} of partition "
                    f"{raw.partition} of {raw.topic}. {_WAY_OUT}."
                )
        is_behind = any(self.positions[raw] < ends[raw] for raw in raws)
        if is_behind and not self._was_behind:
            log.warning("Windows wait for `enrich`: is a member of %s running?", self._group)
        self._was_behind = is_behind

    def _twin(self, raw: TopicPartition) -> TopicPartition:
        return TopicPartition(self._names[raw.topic], raw.partition)

    def _take(self, raw: TopicPartition, record: Any) -> Batch | None:
        """After a rebalance, a member sends again what another had not yet committed."""
        start, limit, batch = self.positions[raw], self._ends.get(raw, END_OF_TIME), None
        if start >= limit:
            return None
        try:
            label = Label.of(record)
            if label and label.topic_id == self._topic_ids[raw.topic] and label.end > start:
                batch = self._open(label, record.value, Origin(*raw), start, limit)
                self.positions = {**self.positions, raw: min(label.end, limit)}
        except (ValueError, TypeError, KeyError) as error:
            place = Origin(record.topic, record.partition).place(record.offset)
            raise BrokerError(f"Cannot use {place}: {error}. {_WAY_OUT}.") from None
        if not (batch and label and label.end > limit):  # Else a later run needs the rest of it.
            self._hints[self._hint_names[raw]] = record.offset + 1
        return batch

    def _open(self, label: Label, value: bytes, origin: Origin, start: int, end: int) -> Batch:
        if label.format != enriched_record.FORMAT:
            raise ValueError("another version of swaywatch has enriched it")
        if label.start > start:
            raise ValueError(f"raw offsets {start:,} to {label.start - 1:,} are missing before it")
        bits = {}
        for bit, (name, signature) in self._campaigns.items():
            if signature not in label.campaigns:
                raise ValueError(f"`enrich` did not have the present terms of the campaign {name}")
            bits[bit] = label.campaigns.index(signature)
        batch = enriched_record.unpacked(value, origin, start, end)
        return Batch(
            enriched_record.with_campaigns(batch.events, bits), batch.rejections, batch.skipped
        )
