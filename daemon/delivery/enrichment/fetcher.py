"""Reads enriched records as if they were the raw ones: positions stay those of the raw topics."""

import logging
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from swaywatch.consumers.base.clock import Clock
from swaywatch.consumers.base.errors import LogError, OutageError, SwaywatchError, UsageError
from swaywatch.consumers.base.times import END_OF_TIME
from swaywatch.consumers.events.batch import Batch, Events, Origin
from swaywatch.consumers.log.kafka.cluster import KafkaLog
from swaywatch.consumers.log.protocol import Log, Offsets, Partition, Record
from swaywatch.daemon.config.campaigns import Campaign
from swaywatch.daemon.delivery.enrichment import enriched_record
from swaywatch.daemon.delivery.enrichment.enriched_record import Label
from swaywatch.daemon.delivery.topics import Topics

logger = logging.getLogger(__name__)

_PATIENCE_S = 5
_WAY_OUT = "Run without --enriched until the daemon has caught up"


class EnrichedFetcher:
    """A `Fetcher` that reads each raw partition's twin on the enriched topic."""

    def __init__(
        self,
        kafka: Log,
        topics: Topics,
        campaigns: Sequence[Campaign],
        topic_ids: Mapping[str, str],
        ends: Offsets | None,
        hints: dict[str, int],
        clock: Clock,
    ) -> None:
        """`hints` are kept current: by enriched topic id and partition, the first unseen offset."""
        if not isinstance(kafka, KafkaLog):
            raise UsageError("--enriched needs Kafka: name a broker with --bootstrap.")
        self._kafka = kafka
        self._clock = clock
        self._names = {raw: topics.enriched(raw) for raw in topic_ids}
        self._topic_ids = topic_ids
        self._campaigns = {
            bit: (each.name, each.signature()) for bit, each in enumerate(campaigns) if each.terms
        }
        self._ends = ends or {}
        self._group = topics.of("enrich")
        self._checked_at_s = clock.monotonic_s()
        self._was_behind = False
        self._reader = kafka.reader()
        self._hint_names: dict[Partition, str] = {}
        self.positions: Offsets = {}
        self._hints = hints

    def close(self) -> None:
        """Let go of the cluster."""
        self._reader.close()

    def add(self, starts: Offsets) -> None:
        """Also read the twins of these raw partitions, which are made if they are missing."""
        self.positions = {**self.positions, **starts}
        for raw in {each.topic for each in starts}:
            own = [each for each in starts if each.topic == raw]
            topic = self._kafka.ensure_partitions(self._names[raw], max(own).partition + 1)
            self._hint_names |= {each: f"{topic.id}/{each.partition}" for each in own}
        firsts = self._kafka.first_offsets(map(self._twin, starts))
        hints = {self._twin(each): self._hints.get(self._hint_names[each], 0) for each in starts}
        self._reader.add({twin: max(first, hints[twin]) for twin, first in firsts.items()})

    def fetch(self, wanted: Collection[Partition]) -> dict[Origin, Batch]:
        """Return a batch for each wanted raw partition whose twin has something new."""
        raws = {self._twin(each): each for each in wanted}
        batches = {}
        for twin, records in self._reader.poll(raws).items():
            if parts := [part for each in records if (part := self._take(raws[twin], each))]:
                batches[Origin(*raws[twin])] = Batch(
                    Events.concat([each.events for each in parts]),
                    [rejection for each in parts for rejection in each.rejections],
                    sum((each.skipped for each in parts), Counter()),
                )
        if batches:
            self._checked_at_s = self._clock.monotonic_s()
        elif self._clock.monotonic_s() - self._checked_at_s >= _PATIENCE_S:
            with suppress(OutageError):
                self._explain_silence(wanted)
            self._checked_at_s = self._clock.monotonic_s()
        return batches

    def _explain_silence(self, raws: Collection[Partition]) -> None:
        """Members commit after they send, so what they have committed and we lack is gone."""
        committed = self._kafka.committed(self._group)
        ends = self._kafka.end_offsets([*raws, *map(self._twin, raws)], committed=True)
        for raw in raws:
            twin, start, done = self._twin(raw), self.positions[raw], committed.get(raw, 0)
            if start < done and self._reader.positions[twin] >= ends[twin]:
                raise SwaywatchError(
                    f"{twin.topic} no longer holds offsets {start:,} to {done - 1:,} of partition "
                    f"{raw.partition} of {raw.topic}. {_WAY_OUT}."
                )
        is_behind = any(self.positions[raw] < ends[raw] for raw in raws)
        if is_behind and not self._was_behind:
            logger.warning("Windows wait for `enrich`: is a member of %s running?", self._group)
        self._was_behind = is_behind

    def _twin(self, raw: Partition) -> Partition:
        return Partition(self._names[raw.topic], raw.partition)

    def _take(self, raw: Partition, record: Record) -> Batch | None:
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
            place = Origin(*self._twin(raw)).place(record.offset)
            raise LogError(f"Cannot use {place}: {error}. {_WAY_OUT}.") from None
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
