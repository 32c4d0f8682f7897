"""Events as columns, and the account of the records that gave none."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Bytes, Hashes, Int32s, Ints
from swaywatch.consumers.base.strings import Strings
from swaywatch.consumers.base.table import Table
from swaywatch.consumers.base.times import CLOCK_SLACK, EARLIEST, NO_TIME, format_time

WHOLE_SHARE = 1_000_000
"""Opinion shares are whole millionths, so that their sums are exact in any order."""
UNSCORED = -1
KEPT_OF_REJECTED = 64 * 1024


@dataclass(frozen=True, eq=False)
class Events(Table):
    """One row per event. Text is already scored and gone; event and post ids are hashes."""

    time: Ints
    kind: Bytes
    actor: Strings
    target: Strings
    id: Hashes
    ref: Hashes
    mentions: Strings
    """Packed lists of ids."""
    names: Strings
    """Packed lists of id, name, id, name..."""
    positive: Int32s
    negative: Int32s
    topics: Hashes
    """A bit for each hashtag."""
    campaigns: Hashes
    """Bit `i` is for campaign `i`. Readers set those that the text matches."""
    deadline: Ints
    """For an undated delete, when its record was written: its target is no later. Else 0."""
    record: Strings
    """The JSON that the event came in, for those who pass it on."""

    @classmethod
    def of(cls, time: Ints, kind: Bytes, actor: Strings, **columns: Any) -> Events:
        """Build a table in which the columns left out are absent throughout."""
        rows = len(time)
        absent: dict[str, Any] = {
            **dict.fromkeys(("target", "mentions", "names", "record"), Strings.blank(rows)),
            **dict.fromkeys(("id", "ref", "topics", "campaigns"), np.zeros(rows, np.uint64)),
            **dict.fromkeys(("positive", "negative"), np.full(rows, UNSCORED, np.int32)),
            "deadline": np.zeros(rows, np.int64),
        }
        return cls(time, kind, actor, **absent | columns)

    @classmethod
    def empty(cls) -> Events:
        """Return a table with every column and no rows."""
        return cls.of(np.empty(0, np.int64), np.empty(0, np.uint8), Strings.blank(0))


@dataclass(frozen=True, slots=True)
class Origin:
    """A file or a partition, which numbers its records by line or by offset."""

    name: str
    partition: int | None = None
    unit: str = "line"

    def place(self, number: int) -> str:
        """Name a record's line or offset for a message, such as `posts.csv, line 3`."""
        if self.partition is None:
            return f"{self.name}, {self.unit} {number}"
        return f"{self.name}, partition {self.partition}, offset {number}"

    def __str__(self) -> str:
        return self.name if self.partition is None else f"{self.name}[{self.partition}]"


@dataclass(frozen=True, slots=True)
class Rejection:
    """A record that could not be used, and why.

    `number` is its line or offset, `head` its first 64 KiB, and `length` its whole size in bytes.
    """

    origin: Origin
    number: int
    cause: str
    head: bytes
    length: int

    @classmethod
    def of(cls, origin: Origin, number: int, cause: str, record: bytes) -> Rejection:
        """Describe a rejected record, keeping only the first 64 KiB of it."""
        return cls(origin, number, cause, record[:KEPT_OF_REJECTED], len(record))

    def __str__(self) -> str:
        return f"{self.origin.place(self.number)}: {self.cause}"


@dataclass(frozen=True)
class Batch:
    """What a stretch of records gave. Each record is an event, a rejection or a skip."""

    events: Events
    rejections: list[Rejection] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    formats: frozenset[str] = frozenset()
    numbers: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """For JSON records, each event's line or offset."""
    skips: list[tuple[int, str]] = field(default_factory=list)
    """Likewise, that of each skip, with its reason."""
    hints: Sequence[str] = ()
    """Sentences for `inspect`, on what else the file may hold."""


def implausible(times: Ints, written: Ints | int, earliest: int = EARLIEST) -> Bools:
    """Mark the times that are too old, or later than their record was written."""
    outside: Bools = (times < earliest) | (times > written + CLOCK_SLACK)
    outside[times == NO_TIME] = False
    return outside


def why_implausible(time: int, written: int) -> str:
    """Return the cause for rejecting a time that `implausible` has marked."""
    if time < EARLIEST:
        return "time is before 1990"
    return f"time is more than five minutes ahead of the record's own time ({format_time(written)})"
