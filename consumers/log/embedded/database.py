"""The embedded log's file: its format, and the turns that processes take with it."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from swaywatch.consumers.base.errors import LogError
from swaywatch.consumers.base.sqlite import FileKind, is_locked, sweep
from swaywatch.consumers.log.protocol import POLL_S

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

LOG_FILE = FileKind(
    name="log.db",
    application_id=b"swlg",
    format=1,
    page_bytes=16384,
    schema="""
        CREATE TABLE IF NOT EXISTS topics (
            name TEXT PRIMARY KEY COLLATE NOCASE,
            id TEXT NOT NULL,
            first_offset INTEGER NOT NULL,
            end_offset INTEGER NOT NULL,
            dropped_until INTEGER NOT NULL
        );
        CREATE TABLE IF NOT EXISTS writers (name TEXT PRIMARY KEY, epoch INTEGER NOT NULL);
        CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    """,
    if_damaged=(
        "It is the only copy of the input. Put a backup in its place, or rename that one file "
        "and feed the events again: the history in the rest of the folder stays."
    ),
)
TOPIC_COLUMNS = """
    offset INTEGER PRIMARY KEY,
    timestamp INTEGER NOT NULL,
    time INTEGER NOT NULL,
    post INTEGER,
    deletes INTEGER,
    key BLOB,
    headers TEXT,
    value BLOB NOT NULL
"""
"""Each topic has a table of its own. `Entry` and `Record` say what the columns mean."""

_QUIET_WAIT_S = 5


def table_of(topic: str) -> str:
    """Return the name of a topic's table, quoted for SQL."""
    return '"topic:' + topic.replace('"', '""') + '"'


class LockedError(Exception):
    """Another connection has the file, and the caller would rather not wait."""


class Database:
    """One connection. It waits for its turn however long that takes, or until `stop` is set."""

    def __init__(self, folder: Path, stop: threading.Event) -> None:
        self.folder = folder
        self.path = folder / LOG_FILE.name
        self.stop = stop
        with LOG_FILE.failures(folder):
            self._connection = LOG_FILE.connect(folder, POLL_S)
            try:
                self._in_turn(lambda: LOG_FILE.format_of(self._connection, folder))
            except BaseException:
                self._connection.close()
                raise

    def close(self) -> None:
        """Let go of the file."""
        # A write that found the disk full keeps its room until the next read rolls it back.
        with suppress(sqlite3.Error):
            self._connection.execute("SELECT count(*) FROM topics")
        self._connection.close()

    @contextmanager
    def reading(self, waits: bool = True) -> Iterator[sqlite3.Connection]:
        """See the log as it is at one moment. Keep it short, since writers wait meanwhile."""

        def begin() -> None:
            if not self._connection.in_transaction:
                self._connection.execute("BEGIN")
            self._connection.execute("SELECT count(*) FROM topics").fetchall()  # Takes the lock.

        with self._transaction(begin, waits):
            yield self._connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Change the log, wholly or not at all. All waiting is done before the first change."""
        with self._transaction(lambda: self._connection.execute("BEGIN EXCLUSIVE"), waits=True):
            yield self._connection

    def sweep(self) -> None:
        """Rewrite the file without its free space, if a transaction has asked for that."""
        with LOG_FILE.failures(self.folder):
            self._in_turn(lambda: sweep(self._connection))

    def vacuum(self) -> None:
        """Rewrite the file without its free space."""
        with LOG_FILE.failures(self.folder):
            self._in_turn(lambda: self._connection.execute("VACUUM"))

    @contextmanager
    def _transaction(self, begin: Callable[[], object], waits: bool) -> Iterator[None]:
        if self._connection.in_transaction:  # It is part of a larger one.
            yield
            return
        with LOG_FILE.failures(self.folder), self._connection:
            self._in_turn(begin, waits)
            yield

    def _in_turn(self, attempt: Callable[[], Result], waits: bool = True) -> Result:
        """SQLite's own wait is kept short, because it is silent and cannot be stopped."""
        began_s, has_warned = time.monotonic(), False
        while True:
            try:
                return attempt()
            except sqlite3.OperationalError as error:
                if not is_locked(error):
                    raise
            if not waits:
                raise LockedError
            if time.monotonic() - began_s < _QUIET_WAIT_S:
                continue
            if self.stop.is_set():
                raise LogError(f"Stopped while another program kept {self.path} locked.")
            if not has_warned:
                logger.warning("Waiting for another program to unlock %s.", self.path)
                has_warned = True
