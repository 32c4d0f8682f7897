"""Unpacks Kafka's record batches in bulk. The client's own way costs more than parsing the events.

The client still fetches, checks, decompresses, drops aborted transactions and keeps positions.
It only sees each batch as a single record, whose value is the list of the real ones.
"""

from collections.abc import Iterator
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from kafka import KafkaConsumer
from kafka.consumer.fetcher import Fetcher
from kafka.errors import CorruptRecordError
from kafka.record.default_records import DefaultRecord, DefaultRecordBatch

from swaywatch.consumers.base.arrays import Bytes, Ints
from swaywatch.consumers.base.kernels import kernel
from swaywatch.consumers.log.protocol import Record


def read_values_only(consumer: KafkaConsumer) -> None:
    """Make the consumer's polls give `Record`s, which have no key or headers."""
    consumer._fetcher.PartitionRecords = _PartitionRecords


class _PartitionRecords(Fetcher.PartitionRecords):  # type: ignore[misc]
    def _unpack_records(self, partition: object, batches: Any, *deserializers: object) -> Any:
        for whole in super()._unpack_records(partition, _Batches(batches), *deserializers):
            # Formats from before Kafka 0.11 come one record at a time.
            for record in whole.value if type(whole.value) is list else [whole]:
                self.next_fetch_offset = record.offset + 1
                yield record


class _Batches(NamedTuple):
    fetched: Any

    def next_batch(self) -> Any:
        if type(batch := self.fetched.next_batch()) is DefaultRecordBatch:
            batch.__class__ = _Batch
        return batch


class _Batch(DefaultRecordBatch):  # type: ignore[misc]
    __slots__ = ()

    def __iter__(self) -> Iterator[DefaultRecord]:
        if records := self._records():
            yield DefaultRecord(0, records[-1].offset, 0, 0, None, records, [])

    def _records(self) -> list[Record]:
        self._maybe_uncompress()
        data = bytes(memoryview(self._buffer)[self._pos :])
        table = np.empty((4, min(max(self.records_count, 0), len(data))), np.int64)
        firsts = self.base_offset, self.first_timestamp
        if not _locate(np.frombuffer(data, np.uint8), *firsts, table):
            raise CorruptRecordError(f"The batch at offset {self.base_offset} is malformed")
        offsets, times, starts, ends = table.tolist()
        if self.timestamp_type == self.LOG_APPEND_TIME:
            times = [self.max_timestamp] * len(times)
        values = map(data.__getitem__, map(slice, starts, ends))
        rows = zip(offsets, times, values, repeat(None), repeat(()))
        return list(map(tuple.__new__, repeat(Record), rows))  # Quicker than calling `Record`.


@kernel
def _varint(data: Bytes, at: int) -> tuple[int, int]:
    """Return a zigzag number and where it ends, which is past the data if it is cut off."""
    bits = 0
    for shift in range(0, 70, 7):
        if not 0 <= at < len(data):
            break
        byte, at = np.int64(data[at]), at + 1
        bits |= int(byte & 127) << shift
        if byte < 128:
            return (bits >> 1 & 2**63 - 1) ^ -(bits & 1), at
    return 0, len(data) + 1


@kernel
def _locate(data: Bytes, first_offset: int, first_time: int, table: Ints) -> bool:
    """Fill in each record's offset, time, and the start and end of its value, if all is sound."""
    end = 0
    for row in range(table.shape[1]):
        length, at = _varint(data, end)
        end = at + length
        time, at = _varint(data, at + 1)  # Past the attributes.
        offset, at = _varint(data, at)
        key_length, at = _varint(data, at)
        value_length, at = _varint(data, at + max(key_length, 0))
        if not at <= at + max(value_length, 0) < end <= len(data):
            return False
        table[0, row], table[1, row] = first_offset + offset, first_time + time
        table[2, row], table[3, row] = at, at + max(value_length, 0)
    return end == len(data)
