"""What the SQLite files of a state folder share: their opening, and what can go wrong with them.

Both keep SQLite's default journal, which goes at each commit. A write-ahead log would hold on to
old pages, and with them to accounts that are forgotten.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from swaywatch.consumers.base.errors import SwaywatchError


class DamageError(Exception):
    """The file is a database, but does not hold what was written."""


@dataclass(frozen=True)
class FileKind:
    """One of the files in a state folder."""

    name: str
    application_id: bytes
    format: int
    page_bytes: int
    schema: str
    if_damaged: str
    """The way out, as a sentence."""

    def connect(self, folder: Path, wait_s: float) -> sqlite3.Connection:
        """Open the file, and make it if it is missing. Only its owner may read it."""
        path = folder / self.name
        if not path.exists():
            folder.mkdir(0o700, parents=True, exist_ok=True)
            path.touch(0o600)
        # Never read-only: even a reader may have to roll back what a crash left half written.
        database = sqlite3.connect(path, wait_s, isolation_level=None)
        # Zeroing misses the copies that moved rows leave behind, so `sweep` is needed anyway.
        database.execute("PRAGMA secure_delete = OFF")
        return database

    def format_of(self, database: sqlite3.Connection, folder: Path) -> int:
        """Return the file's format, once it is sure to be readable. A new file gets its tables."""
        path = folder / self.name
        application_id = int.from_bytes(self.application_id)
        if not pragma(database, "page_count") and not path.stat().st_size:
            with database:
                database.executescript(f"""
                    PRAGMA page_size = {self.page_bytes};
                    BEGIN EXCLUSIVE;
                    PRAGMA application_id = {application_id};
                    PRAGMA user_version = {self.format};
                    CREATE TABLE IF NOT EXISTS chores (name TEXT PRIMARY KEY);
                    {self.schema}
                """)
        found = pragma(database, "user_version")
        if pragma(database, "application_id") != application_id or found < 1:
            raise DamageError("swaywatch has not written it")
        if found > self.format:
            raise SwaywatchError(
                f"{path} is from a newer swaywatch (format {found}; this one reads up to "
                f"{self.format}), and is left as it is: upgrade, or choose another folder with "
                "--state."
            )
        return found

    @contextmanager
    def failures(self, folder: Path) -> Iterator[None]:
        """Turn what goes wrong with the file into a message with the way out."""
        path = folder / self.name
        try:
            yield
        except OSError as error:
            raise _unwritable(folder, error.strerror) from None
        except (sqlite3.DatabaseError, DamageError, UnicodeDecodeError) as error:
            if is_locked(error):
                raise SwaywatchError(
                    f"Another program keeps {path} locked: close that one."
                ) from None
            if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_READONLY_DBMOVED:
                raise SwaywatchError(
                    f"{path} was removed while in use, and the last write is lost. After "
                    "`swaywatch move`, start again with --bootstrap."
                ) from None
            if _code_of(error) in _CANNOT_WRITE:
                raise _unwritable(folder, str(error)) from None
            raise SwaywatchError(
                f"{path} is damaged ({error}), and is left as it is. {self.if_damaged}"
            ) from None


_CANNOT_WRITE = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
)


def is_locked(error: Exception) -> bool:
    """Say whether the error only means that another connection has the file."""
    return _code_of(error) == sqlite3.SQLITE_BUSY


def pragma(database: sqlite3.Connection, name: str) -> int:
    """Return one of SQLite's numbers about the file."""
    return int(database.execute(f"PRAGMA {name}").fetchone()[0])


def ask_for_sweep(database: sqlite3.Connection) -> None:
    """Note, in the open transaction, that what it removes must not linger in the file."""
    database.execute("REPLACE INTO chores VALUES ('sweep')")


def sweep(database: sqlite3.Connection) -> None:
    """Rewrite the file without its free space, if that was asked for, even before a crash."""
    if database.execute("SELECT 1 FROM chores WHERE name = 'sweep'").fetchall():
        database.execute("VACUUM")
        database.execute("DELETE FROM chores WHERE name = 'sweep'")


def _code_of(error: Exception) -> int:
    """Return SQLite's primary result code, which is the low byte of the extended one."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _unwritable(folder: Path, cause: str | None) -> SwaywatchError:
    return SwaywatchError(
        f"Cannot keep state in {folder} ({cause}). What was saved before is intact: free some "
        "space, grant access, or move the whole folder and name its new place with --state. Then "
        "start again."
    )
