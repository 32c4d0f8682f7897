"""What only the embedded log can do: drop and change records that it holds."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

from swaywatch.consumers.base.errors import SwaywatchError
from swaywatch.consumers.base.sqlite import ask_for_sweep, pragma
from swaywatch.consumers.log.embedded.database import LOG_FILE, Database, table_of

# Dropping goes in steps, so that others get their turn and the journal needs little room.
_OFFSETS_PER_STEP = 50_000
_MOST_PARTS_SOUGHT = 12
_FREE_BYTES_WORTH_RETURNING = 8 * 2**20

Changes = Mapping[int, bytes | None]
"""By offset, a record's new value, or None to drop it."""


def drop_older(log: Database, topic: str, offsets: range, time: int) -> None:
    """Drop the records at these offsets that are about a moment before `time`."""
    table = table_of(topic)
    find = f"SELECT min(offset) FROM {table} WHERE offset >= ? AND offset < ? AND time < ?"
    drop = f"DELETE FROM {table} WHERE offset >= ? AND offset < ? AND time < ?"
    start = offsets.start
    while True:
        with log.reading() as database:
            [(start,)] = database.execute(find, [start, offsets.stop, time]).fetchall()
        if start is None:
            return
        stop = min(start + _OFFSETS_PER_STEP, offsets.stop)
        _drop(log, topic, drop, [[start, stop, time]], stop)
        start = stop


def keep_latest_times(log: Database, topic: str, count: int) -> None:
    """Keep, for each key, only the records of its `count` latest times."""
    table = table_of(topic)
    with log.writing() as database:
        index = table_of(f"{topic} by key")
        database.execute(f"CREATE INDEX IF NOT EXISTS {index} ON {table} (key, time)")
        outdated = database.execute(
            f"""SELECT offset FROM (
                SELECT offset, dense_rank() OVER (PARTITION BY key ORDER BY time DESC) AS age
                FROM {table}
            ) WHERE age > ?""",
            [count],
        ).fetchall()
    if outdated:
        _drop(log, topic, f"DELETE FROM {table} WHERE offset = ?", outdated, max(outdated)[0] + 1)


def keep_latest_records(log: Database, topic: str, count: int) -> None:
    """Keep only the last `count` records."""
    table = table_of(topic)
    with log.reading() as database:
        query = f"SELECT offset FROM {table} ORDER BY offset DESC LIMIT 1 OFFSET ?"
        newest_outdated = database.execute(query, [count]).fetchall()
    if newest_outdated:
        [(last,)] = newest_outdated
        _drop(log, topic, f"DELETE FROM {table} WHERE offset <= ?", [[last]], last + 1)


def values_at(log: Database, topic: str, offsets: Iterable[int]) -> dict[int, bytes]:
    """Return the values of those of these records that are still there."""
    query = f"SELECT offset, value FROM {table_of(topic)} WHERE offset = ?"
    with log.reading() as database:
        return dict(row for offset in offsets for row in database.execute(query, [offset]))


def values_holding(
    log: Database, topic: str, offsets: range, parts: Collection[str]
) -> Iterator[tuple[int, bytes]]:
    """Yield, with their offsets, at least the values that hold one of the parts in any case.

    In a part, `%` stands for anything.
    """
    tests = ["CAST(value AS TEXT) LIKE ?"] * len(parts)
    patterns = [f"%{part}%" for part in parts]
    if len(parts) > _MOST_PARTS_SOUGHT:  # Then it is quicker for the caller to look at each.
        tests, patterns = ["true"], []
    query = f"""SELECT offset, value FROM {table_of(topic)}
        WHERE offset >= ? AND ({" OR ".join(tests)}) AND offset < ? ORDER BY offset LIMIT 5000"""
    start = offsets.start
    while True:
        with log.reading() as database:
            rows = database.execute(query, [start, *patterns, offsets.stop]).fetchall()
        if not rows:
            return
        yield from rows
        start = rows[-1][0] + 1


def withdrawn_records(log: Database, topic: str, end: int) -> dict[int, bytes]:
    """Return, by offset, the values before `end` that may still hold a deleted post's text."""
    table = table_of(topic)
    with log.reading() as database:
        deleted = f"SELECT deletes FROM {table} WHERE deletes NOTNULL"
        if not database.execute(f"{deleted} LIMIT 1").fetchall():
            return {}
        rows = database.execute(
            f"""SELECT offset, value FROM {table}
            WHERE offset < ? AND post IN ({deleted}) AND instr(value, CAST('"text"' AS BLOB))""",
            [end],
        )
        return dict(rows)


def rewrite(log: Database, changes: Mapping[str, Changes]) -> None:
    """Change or drop records of several topics at once. `sweep` clears what zeroing misses."""
    if not any(changes.values()):
        return
    with log.writing() as database, _zeroing(database):
        for topic, own in changes.items():
            for offset, value in own.items():
                if value is None:
                    database.execute(f"DELETE FROM {table_of(topic)} WHERE offset = ?", [offset])
                else:
                    update = f"UPDATE {table_of(topic)} SET value = ? WHERE offset = ?"
                    database.execute(update, [value, offset])
        ask_for_sweep(database)


def return_free_space(log: Database) -> None:
    """Shrink a file that is mostly free, as after a backlog. Else new records reuse the space."""
    with log.reading() as database:
        free, pages = pragma(database, "freelist_count"), pragma(database, "page_count")
    if 2 * free > pages and free * LOG_FILE.page_bytes > _FREE_BYTES_WORTH_RETURNING:
        # It takes room for a copy of what stays. If that is lacking, nothing else need stop.
        with suppress(SwaywatchError):
            log.vacuum()


@contextmanager
def _zeroing(database: sqlite3.Connection) -> Iterator[None]:
    database.execute("PRAGMA secure_delete = ON")
    try:
        yield
    finally:
        database.execute("PRAGMA secure_delete = OFF")


def _drop(log: Database, topic: str, statement: str, rows: Iterable[list[int]], end: int) -> None:
    with log.writing() as database:
        database.executemany(statement, rows)
        database.execute(
            f"""UPDATE topics
            SET first_offset = coalesce((SELECT min(offset) FROM {table_of(topic)}), end_offset),
                dropped_until = max(dropped_until, ?)
            WHERE name = ?""",
            [end, topic],
        )
