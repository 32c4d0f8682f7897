"""All that the daemon needs of a log. Kafka and the embedded log both keep this contract.

A log holds topics, and a topic holds partitions. In a partition, records are numbered by offsets
that ascend, perhaps with gaps. Any method may raise `LogError`. If that is an `OutageError`, the
same call may succeed later.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol, Self

from swaywatch.consumers.base.times import NO_TIME

POLL_S = 0.1
"""How long a reader waits for records."""
TRANSACTION_TIMEOUT_S = 60
"""How long the open transaction of a writer that died may hide the records after it."""

Headers = Sequence[tuple[str, bytes]]


class Partition(NamedTuple):
    """One ordered sequence of records."""

    topic: str
    partition: int


Offsets = dict[Partition, int]


class Topic(NamedTuple):
    """A topic as the log describes it."""

    id: str
    """Tells a topic from an earlier one of the same name."""
    partitions: list[Partition]


class Entry(NamedTuple):
    """A record on its way into the log. Entries with the same key stay in order.

    The last three fields say what it is about. A log that tidies itself goes by them.
    """

    topic: str
    value: bytes
    key: bytes | None = None
    headers: Headers = ()
    time: int = NO_TIME
    """The event's time, or the end of a message's window."""
    post: int | None = None
    """The hashed id of the post whose text it may hold."""
    deletes: int | None = None
    """The hashed id of the post that it withdraws."""


class Record(NamedTuple):
    """A record as it is read back."""

    offset: int
    timestamp: int
    """When it was written, in milliseconds since 1970."""
    value: bytes
    key: bytes | None
    headers: Headers


class Reader(Protocol):
    """Reads committed records, in order within each partition."""

    positions: Offsets
    """All before these offsets has been handed over. Replaced, never changed."""

    def add(self, starts: Offsets) -> None:
        """Also read these partitions, from these offsets on."""

    def poll(self, wanted: Collection[Partition]) -> dict[Partition, list[Record]]:
        """Return the next records of the wanted partitions, or none after `POLL_S`.

        Raises `DroppedError` if a position lies before its partition's first offset.
        """

    def close(self) -> None:
        """Let go of the log."""


class Writer(Protocol):
    """Publishes under a name that only one writer may have."""

    def commit(self, entries: Sequence[Entry]) -> None:
        """Append all of the entries or none, and return once they are safe.

        Raises `FencedError` if a later writer has taken the name. After an `OutageError` the
        entries may or may not be in the log, and this writer is of no more use.
        """

    def close(self) -> None:
        """Let go of the log. What is not committed is dropped."""


class Log(Protocol):
    """One connection, for one thread."""

    @property
    def place(self) -> str:
        """Where the log is, to follow a topic's name in a message: `on HOST:PORT`."""

    @property
    def outage(self) -> str:
        """What to tell people while the log does not answer."""

    def reopened(self) -> Self:
        """Return another connection to the same log. Call it in the thread that will use it."""

    def close(self) -> None:
        """Let go of the log."""

    def topics(self, names: Iterable[str]) -> dict[str, Topic]:
        """Describe those of the topics that exist."""

    def ensure_topic(self, name: str, partitions: int = 1, compacted: bool = False) -> Topic:
        """Create the topic unless it exists, with at most so many partitions.

        A compacted topic keeps the latest record of each key for good.
        """

    def largest_record(self, topic: str) -> int:
        """Return how many bytes a value of this topic may have."""

    def first_offsets(self, partitions: Iterable[Partition]) -> Offsets:
        """Return where each partition begins, now that old records have been dropped."""

    def end_offsets(self, partitions: Iterable[Partition], committed: bool) -> Offsets:
        """Return the offset past each partition's last record.

        With `committed`, a partition ends where its first open transaction starts.
        """

    def append(self, entries: Iterable[Entry]) -> None:
        """Add entries to topics that exist, and return once all are safe."""

    def reader(self, values_only: bool = False) -> Reader:
        """Return a reader with no partitions yet. `values_only` spares it keys and headers."""

    def writer(self, name: str) -> Writer:
        """Fence every earlier writer of this name, and return the new one."""

    def report_progress(self, group: str, positions: Mapping[Partition, int]) -> None:
        """Tell the log's own monitors, if it has any, how far the input has been read."""
