"""A log's input topics as a source."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Protocol

import numpy as np

from swaywatch.consumers.base.clock import Clock
from swaywatch.consumers.events.batch import Batch, Origin
from swaywatch.consumers.formats.readers.json_records import JsonReader
from swaywatch.consumers.log.probe import Probe, Reading
from swaywatch.consumers.log.protocol import Log, Offsets, Partition, Record
from swaywatch.consumers.log.reading import check_same_topics
from swaywatch.consumers.sources.source import Poll


class Fetcher(Protocol):
    """Turns the next records of the input into batches."""

    positions: Offsets
    """All before these offsets has been handed over. Replaced, never changed."""

    def add(self, starts: Offsets) -> None:
        """Also read these partitions, from these offsets on."""

    def fetch(self, wanted: Collection[Partition]) -> dict[Origin, Batch]:
        """Return a batch for each wanted partition that has new records."""

    def close(self) -> None:
        """Let go of the log."""


class LogSource:
    """Reads every partition itself, because a window needs them all."""

    def __init__(
        self,
        topic_ids: Mapping[str, str],
        fetcher: Fetcher,
        probe: Probe,
        ends: Offsets | None,
        on_batch: Callable[[Origin, Batch], None] | None = None,
    ) -> None:
        """With `ends`, the source is finite and stops before those offsets."""
        self._topic_ids = topic_ids
        self._fetcher = fetcher
        self._probe = probe
        self._ends = ends
        self._on_batch = on_batch
        self._used: Reading | None = None

    @property
    def outage(self) -> str | None:
        """What is wrong, while the log does not answer."""
        return self._probe.outage

    @property
    def lag(self) -> int:
        """The records that are yet to be read. Safe to ask from any thread."""
        reading, positions = self._probe.latest, self._fetcher.positions
        ends = self._ends or (reading.ends if reading else {})
        return sum(max(end - positions.get(partition, 0), 0) for partition, end in ends.items())

    def poll(self, ahead: Collection[Origin]) -> Poll | None:
        """Return what has arrived, or None once a finite source is read to its end."""
        reading = self._new_reading()
        unfinished = [
            partition
            for partition, position in self._fetcher.positions.items()
            if self._ends is None or position < self._ends[partition]
        ]
        if not unfinished:
            return None
        batches = self._fetcher.fetch({each for each in unfinished if Origin(*each) not in ahead})
        if self._on_batch:
            for origin, batch in batches.items():
                self._on_batch(origin, batch)
        positions = self._fetcher.positions
        self._probe.positions = positions
        partitions = [Origin(*partition) for partition in unfinished]
        if reading is None or self._ends is not None:
            return Poll(partitions, batches)
        drained = {Origin(*each) for each, end in reading.ends.items() if positions[each] >= end}
        return Poll(partitions, batches, drained, reading.asked_at_s, reading.up_since_s)

    def _new_reading(self) -> Reading | None:
        """Return the probe's reading if it is unused, and take on any new partitions."""
        reading = self._probe.latest
        if reading is None or reading is self._used:
            return None
        self._used = reading
        check_same_topics(self._topic_ids, reading.topics)
        added = reading.ends.keys() - self._fetcher.positions.keys()
        if added and self._ends is None:
            self._fetcher.add(dict.fromkeys(added, 0))
        return reading


class RawFetcher:
    """Parses and scores the records in this process."""

    def __init__(self, log: Log, parser: JsonReader, ends: Offsets | None, clock: Clock) -> None:
        self._reader = log.reader(values_only=True)
        self._parser = parser
        self._ends = ends
        self._clock = clock
        self.positions: Offsets = {}

    def close(self) -> None:
        """Let go of the log."""
        self._reader.close()

    def add(self, starts: Offsets) -> None:
        """Also read these partitions, from these offsets on."""
        self._reader.add(starts)
        self.positions = {**self.positions, **starts}

    def fetch(self, wanted: Collection[Partition]) -> dict[Origin, Batch]:
        """Return a batch for each wanted partition that has new records."""
        polled = self._reader.poll(wanted)
        reached = self._reader.positions
        # A fetch can run past the end, and a later run must read those records.
        ends = self._ends or reached
        self.positions = {each: min(offset, ends[each]) for each, offset in reached.items()}
        batches = {}
        for partition, records in polled.items():
            while records and records[-1].offset >= ends[partition]:
                records.pop()
            batches[Origin(*partition)] = parse(self._parser, partition, records, self._clock)
        return batches


def parse(
    parser: JsonReader, partition: Partition, records: Sequence[Record], clock: Clock
) -> Batch:
    """Return what the records give. One with no timestamp counts as written just now."""
    written = np.array([record.timestamp for record in records], np.int64) * 1000
    written[written <= 0] = clock.now()
    values = [record.value or b"" for record in records]
    offsets = [record.offset for record in records]
    return parser.read(values, Origin(*partition), offsets, written)
