"""Ways to read any log."""

from collections.abc import Iterator, Mapping
from contextlib import closing

from swaywatch.consumers.base.errors import LogError, OutageError
from swaywatch.consumers.log.protocol import POLL_S, Log, Offsets, Partition, Record, Topic

_PATIENCE_S = 10


def partitions_of(topics: Mapping[str, Topic]) -> list[Partition]:
    """Return the partitions of all these topics."""
    return [partition for topic in topics.values() for partition in topic.partitions]


def check_same_topics(expected_ids: Mapping[str, str], found: Mapping[str, Topic]) -> None:
    """Raise if a topic is gone. A reader would go on in a new one of the same name."""
    for name, topic_id in expected_ids.items():
        if name not in found or found[name].id != topic_id:
            raise LogError(f"The topic {name} was deleted while it was being read.")


def read(
    log: Log, starts: Offsets, ends: Offsets | None, patience_s: float = _PATIENCE_S
) -> Iterator[list[tuple[Partition, Record]]]:
    """Yield the records of each poll, perhaps none, up to `ends` or else for ever.

    Raises `OutageError` if the records before `ends` stop coming for `patience_s`.
    """
    with closing(log.reader()) as reader:
        reader.add(starts)
        silent_polls = 0
        while ends is None or any(reader.positions[each] < end for each, end in ends.items()):
            polled = reader.poll(starts)
            silent_polls = 0 if polled else silent_polls + 1
            if ends is not None and silent_polls * POLL_S > patience_s:
                raise OutageError(f"No record has come in {patience_s} s: {log.outage}.")
            yield [
                (partition, record)
                for partition, records in polled.items()
                for record in records
                if ends is None or record.offset < ends[partition]
            ]


def read_all(log: Log, topic: str) -> Iterator[Record]:
    """Yield every committed record that the topic holds now."""
    partitions = partitions_of(log.topics([topic]))
    starts = log.first_offsets(partitions)
    ends = log.end_offsets(partitions, committed=True)
    for polled in read(log, starts, ends):
        for _, record in polled:
            yield record
