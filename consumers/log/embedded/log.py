"""A SQLite file as a `Log`. Any number of processes may use it at once."""

import json
import sqlite3
import sys
import threading
import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby, repeat
from operator import add, attrgetter
from pathlib import Path
from typing import NamedTuple, Self

from swaywatch.consumers.base.clock import SYSTEM_CLOCK, Clock
from swaywatch.consumers.base.errors import DroppedError, FencedError, LogError
from swaywatch.consumers.events.validation import MAX_RECORD_BYTES
from swaywatch.consumers.log.embedded.database import TOPIC_COLUMNS, Database, LockedError, table_of
from swaywatch.consumers.log.protocol import (
    POLL_S,
    Entry,
    Headers,
    Offsets,
    Partition,
    Record,
    Topic,
)

_RECORDS_PER_POLL = 20_000
_BYTES_PER_POLL = 16 * 2**20
_LOOKS_PER_POLL = 5


class EmbeddedLog:
    """Keeps the contract of `Log`. Each topic has one partition, and no transaction stays open."""

    outage = "another program keeps the log locked, or it cannot be read"

    def __init__(
        self, folder: Path, stop: threading.Event | None = None, clock: Clock = SYSTEM_CLOCK
    ) -> None:
        """Makes the file if it is missing. Setting `stop` ends a long wait for another program."""
        self.database = Database(folder, stop or threading.Event())
        self.place = f"in {self.database.path}"
        self._clock = clock

    def reopened(self) -> Self:
        """Return another connection to the file."""
        return type(self)(self.database.folder, self.database.stop, self._clock)

    def close(self) -> None:
        """Let go of the file."""
        self.database.close()

    def topic_names(self) -> list[str]:
        """Return the names of all topics, under any prefix."""
        with self.database.reading() as database:
            return [name for (name,) in database.execute("SELECT name FROM topics ORDER BY name")]

    def topics(self, names: Iterable[str]) -> dict[str, Topic]:
        """Describe those of the topics that exist."""
        found = {}
        with self.database.reading() as database:
            for name in names:
                for (topic_id,) in database.execute("SELECT id FROM topics WHERE name = ?", [name]):
                    found[name] = Topic(topic_id, [Partition(name, 0)])
        return found

    def ensure_topic(self, name: str, partitions: int = 1, compacted: bool = False) -> Topic:
        """Create the topic unless it exists. It keeps all until the daemon tidies it."""
        if not self.topics([name]):
            with self.database.writing() as database:
                database.execute(f"CREATE TABLE IF NOT EXISTS {table_of(name)} ({TOPIC_COLUMNS})")
                database.execute(
                    f"CREATE INDEX IF NOT EXISTS {table_of(f'{name} deletes')} "
                    f"ON {table_of(name)} (deletes) WHERE deletes NOTNULL"
                )
                database.execute(
                    "INSERT OR IGNORE INTO topics VALUES (?, ?, 0, 0, 0)", [name, str(uuid.uuid4())]
                )
        return self.topics([name])[name]

    def largest_record(self, topic: str) -> int:
        """Return the size of the largest record that any reader takes."""
        return MAX_RECORD_BYTES

    def first_offsets(self, partitions: Iterable[Partition]) -> Offsets:
        """Return where each partition begins."""
        with self.database.reading() as database:
            return {each: _bounds(database, each.topic).first for each in partitions}

    def end_offsets(self, partitions: Iterable[Partition], committed: bool) -> Offsets:
        """Return where each partition ends."""
        with self.database.reading() as database:
            return {each: _bounds(database, each.topic).end for each in partitions}

    def append(self, entries: Iterable[Entry]) -> None:
        """Add all of the entries or none. Others wait while `entries` is being consumed."""
        with self.database.writing() as database:
            timestamp = self._clock.now() // 1000
            for topic, own in groupby(entries, attrgetter("topic")):
                end = _bounds(database, topic).end
                rows = (
                    (offset, timestamp, time, post, deletes, key, _packed(headers), value)
                    for offset, (_, value, key, headers, time, post, deletes) in enumerate(own, end)
                )
                insert = f"INSERT INTO {table_of(topic)} VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
                end += database.executemany(insert, rows).rowcount
                database.execute("UPDATE topics SET end_offset = ? WHERE name = ?", [end, topic])

    def reader(self, values_only: bool = False) -> "_Reader":
        """Return a reader with no partitions yet. It shares this connection."""
        return _Reader(self.database, values_only, self._clock)

    def writer(self, name: str) -> "_Writer":
        """Fence every earlier writer of this name, and return the new one."""
        with self.database.writing() as database:
            epoch = _epoch_of(database, name) + 1
            database.execute("REPLACE INTO writers VALUES (?, ?)", [name, epoch])
        return _Writer(self, name, epoch)

    def report_progress(self, group: str, positions: Mapping[Partition, int]) -> None:
        """Do nothing: only the daemon's own metrics tell the lag."""


class _Reader:
    def __init__(self, database: Database, values_only: bool, clock: Clock) -> None:
        self._database = database
        self._values_only = values_only
        self._clock = clock
        self._dropped_at_start: Offsets = {}
        self.positions: Offsets = {}

    def close(self) -> None:
        pass

    def add(self, starts: Offsets) -> None:
        self.positions = {**self.positions, **starts}
        with self._database.reading() as database:
            for each in starts:
                self._dropped_at_start[each] = _bounds(database, each.topic).dropped_until

    def poll(self, wanted: Collection[Partition]) -> dict[Partition, list[Record]]:
        before = self.positions
        for _ in range(_LOOKS_PER_POLL):
            try:
                with self._database.reading(waits=False) as database:
                    polled = {each: self._next_records(database, each) for each in wanted}
            except LockedError:
                break
            if self.positions != before:
                return {partition: records for partition, records in polled.items() if records}
            self._clock.sleep(POLL_S / _LOOKS_PER_POLL)
        return {}

    def _next_records(self, database: sqlite3.Connection, partition: Partition) -> list[Record]:
        start = self.positions[partition]
        first, end, dropped_until = _bounds(database, partition.topic)
        # Records also go from the middle, since each key keeps its own latest ones.
        if start < first or max(start, self._dropped_at_start[partition]) < dropped_until:
            raise DroppedError(f"Records of {partition.topic} were dropped before they were read.")
        if start >= end:
            return []
        table = table_of(partition.topic)
        stop = min(end, _end_of_poll(database, table, start))
        self.positions = {**self.positions, partition: stop}
        wanted = f"FROM {table} WHERE offset >= {start} AND offset < {stop} ORDER BY offset"
        if self._values_only:
            rows = database.execute(f"SELECT offset, timestamp, value {wanted}")
            # This is the path of every event, and it is quicker than calling `Record`.
            return list(map(tuple.__new__, repeat(Record), map(add, rows, repeat((None, ())))))
        rows = database.execute(f"SELECT offset, timestamp, value, key, headers {wanted}")
        return [
            Record(offset, timestamp, value, key, _unpacked(headers))
            for offset, timestamp, value, key, headers in rows
        ]


class _Writer:
    def __init__(self, log: EmbeddedLog, name: str, epoch: int) -> None:
        self._log = log
        self._name = name
        self._epoch = epoch

    def close(self) -> None:
        pass

    def commit(self, entries: Sequence[Entry]) -> None:
        with self._log.database.writing() as database:
            if _epoch_of(database, self._name) != self._epoch:
                raise FencedError(f"Another writer has taken over {self._name}.")
            self._log.append(entries)


class _Bounds(NamedTuple):
    first: int
    end: int
    dropped_until: int
    """The offset past the last record that was dropped for its age."""


def _bounds(database: sqlite3.Connection, topic: str) -> _Bounds:
    query = "SELECT first_offset, end_offset, dropped_until FROM topics WHERE name = ?"
    rows = database.execute(query, [topic]).fetchall()
    if not rows:
        raise LogError(f"The topic {topic} does not exist.")
    return _Bounds(*rows[0])


def _end_of_poll(database: sqlite3.Connection, table: str, start: int) -> int:
    """Return the offset past as many records from `start` on as one poll may take."""
    query = f"""SELECT max(offset), sum(size) FROM (
        SELECT offset, length(value) AS size FROM {table} WHERE offset >= ? ORDER BY offset LIMIT ?
    )"""
    count = _RECORDS_PER_POLL
    while True:
        [(last, size)] = database.execute(query, [start, count]).fetchall()
        if last is None:  # The rest has been dropped.
            return sys.maxsize
        if size <= _BYTES_PER_POLL or count == 1:
            return int(last) + 1
        count //= 2


def _epoch_of(database: sqlite3.Connection, writer: str) -> int:
    query = "SELECT coalesce(max(epoch), 0) FROM writers WHERE name = ?"
    return int(database.execute(query, [writer]).fetchone()[0])


def _packed(headers: Headers) -> str | None:
    """Headers hold UTF-8 text. They are kept as a JSON object, for people with `sqlite3`."""
    if not headers:
        return None
    return json.dumps({name: value.decode() for name, value in headers}, ensure_ascii=False)


def _unpacked(headers: str | None) -> Headers:
    if headers is None:
        return ()
    return [(name, value.encode()) for name, value in json.loads(headers).items()]
