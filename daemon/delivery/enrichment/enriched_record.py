"""An enriched record: a stretch of one raw partition, parsed and scored, as columns."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np

from swaywatch.consumers.base.strings import Strings
from swaywatch.consumers.events.batch import Batch, Events, Origin, Rejection
from swaywatch.consumers.log.protocol import Record
from swaywatch.state.store.codec import decode, digest_of, encode

FORMAT = 1
_HEADER = "swaywatch.enriched"


@dataclass(frozen=True)
class Label:
    """Says, in a header, what a record covers. So one that was seen before needs no decoding."""

    topic_id: str
    start: int
    end: int
    """The raw offsets from `start` up to `end` gave what the record holds, and nothing else."""
    campaigns: Sequence[str]
    """What each bit of an event's campaigns stands for."""
    format: int = FORMAT

    @classmethod
    def of(cls, record: Record) -> Self | None:
        """Return the label in a record's headers, or None if `enrich` did not write it."""
        header = dict(record.headers).get(_HEADER)
        return cls(**json.loads(header)) if header else None

    def headers(self) -> list[tuple[str, bytes]]:
        """Return the label as a record's headers."""
        return [(_HEADER, json.dumps(asdict(self)).encode())]


def packed(batch: Batch) -> bytes:
    """Return a batch as a record's value: a line of JSON, and then the arrays' bytes."""
    rejections = batch.rejections
    root, chunks = encode(
        {
            "events": batch.events,
            "numbers": batch.numbers,
            "skips": batch.skips,
            "rejections": [(each.number, each.cause, each.length) for each in rejections],
            "heads": Strings.of([each.head for each in rejections]),
        }
    )
    contents = [root, {digest: len(chunk) for digest, chunk in chunks.items()}]
    return b"".join([json.dumps(contents).encode(), b"\n", *chunks.values()])


def unpacked(value: bytes, origin: Origin, start: int, end: int) -> Batch:
    """Return what the raw offsets from `start` up to `end` gave."""
    at = value.index(b"\n") + 1
    root, sizes = json.loads(value[:at])
    chunks = {}
    for digest, size in sizes.items():
        chunks[digest], at = value[at : at + size], at + size
        if digest_of(chunks[digest]) != digest:
            raise ValueError("a checksum is wrong")
    tree = decode(root, chunks.__getitem__)
    rejections = zip(tree["rejections"], tree["heads"].cells(), strict=True)
    return Batch(
        Events(**tree["events"]).where((tree["numbers"] >= start) & (tree["numbers"] < end)),
        [
            Rejection(origin, number, cause, head, length)
            for (number, cause, length), head in rejections
            if start <= number < end
        ],
        Counter(reason for number, reason in tree["skips"] if start <= number < end),
    )


def with_campaigns(events: Events, bits: dict[int, int]) -> Events:
    """Keep the campaign bits that are the values, each at the place that is its key."""
    campaigns = np.zeros(len(events), np.uint64)
    for ours, theirs in bits.items():
        campaigns |= (events.campaigns >> theirs & 1) << ours
    return replace(events, campaigns=campaigns)
