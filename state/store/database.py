"""The SQLite file of a state folder: its format, its lock, and what can go wrong with it."""

import fcntl
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from swaywatch.consumers.base.errors import SwaywatchError, UsageError

FORMAT = 1
FILE_NAME = "state.db"

_APPLICATION_ID = int.from_bytes(b"sway")
_WAIT_FOR_OTHERS_S = 120
_SCHEMA = f"""
PRAGMA page_size = 32768;
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE chunks (part TEXT, digest TEXT, data BLOB NOT NULL, PRIMARY KEY (part, digest));
CREATE TABLE parts (name TEXT PRIMARY KEY, root TEXT NOT NULL);
CREATE TABLE chores (name TEXT PRIMARY KEY);
CREATE TABLE history (
    kind TEXT, key TEXT, end INTEGER, tag TEXT, message TEXT NOT NULL, digest TEXT NOT NULL,
    PRIMARY KEY (kind, key, end, tag)
);
COMMIT;
"""


class DamageError(Exception):
    """The file is a database, but does not hold what was written."""


@contextmanager
def connected(folder: Path, writing: bool) -> Iterator[sqlite3.Connection]:
    """Any number may read, also beside the one that writes."""
    path = folder / FILE_NAME
    with ExitStack() as stack:
        with failures(path):
            if writing:
                stack.enter_context(_locked(folder))
                if not path.exists():
                    path.touch(0o600)
            elif not path.is_file() or not path.stat().st_size:
                raise UsageError(f"There is no state in {folder}: name that of `run` with --state.")
            # Even a reader may have to roll back what a crash left half written.
            database = sqlite3.connect(path, _WAIT_FOR_OTHERS_S, isolation_level=None)
            stack.enter_context(closing(database))
            # Zeroing misses the copies that moved rows leave behind, so erasure sweeps instead.
            # The default journal goes at each commit; a write-ahead log would keep old pages.
            database.execute("PRAGMA secure_delete = OFF")
            _check_format(database, path)
        yield database


@contextmanager
def failures(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _unwritable(path, error.strerror) from None
    except (sqlite3.DatabaseError, DamageError, UnicodeDecodeError) as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith("SQLITE_BUSY"):
            raise SwaywatchError(f"Another program keeps {path} locked: close that one.") from None
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")):
            raise _unwritable(path, str(error)) from None
        raise SwaywatchError(
            f"{path} is damaged ({error}), and is left as it is. Put a backup in its place, or "
            "move it away: `run` then rebuilds from the topics, and publishes nothing twice."
        ) from None


def _unwritable(path: Path, cause: str | None) -> SwaywatchError:
    return SwaywatchError(
        f"Cannot keep state in {path.parent} ({cause}). What was saved before is intact: free some "
        "space or grant access, or choose another folder with --state, and start again."
    )


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(0o700, parents=True, exist_ok=True)
    with (folder / "lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SwaywatchError(
                f"Another daemon is using {folder}: stop it, or give this one its own --state."
            ) from None
        yield


def _check_format(database: sqlite3.Connection, path: Path) -> None:
    def pragma(name: str) -> int:
        return int(database.execute(f"PRAGMA {name}").fetchone()[0])

    if not pragma("page_count") and not path.stat().st_size:
        database.executescript(_SCHEMA)
    if pragma("application_id") != _APPLICATION_ID:
        raise DamageError("it is not a swaywatch store")
    if (found := pragma("user_version")) > FORMAT:
        raise SwaywatchError(
            f"{path} is from a newer swaywatch (format {found}; this one reads up to {FORMAT}), "
            "and is left as it is: upgrade, or choose another folder with --state."
        )
