"""The store's file, and the lock that lets only one daemon have a state folder."""

import fcntl
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from swaywatch.consumers.base.errors import SwaywatchError, UsageError
from swaywatch.consumers.base.sqlite import FileKind
from swaywatch.state.store.layout import FORMAT, TABLES

STORE_FILE = FileKind(
    name="state.db",
    application_id=b"sway",
    format=FORMAT,
    page_bytes=32768,
    schema=TABLES,
    if_damaged=(
        "Put a backup in its place, or rename that one file and keep the rest of the folder: "
        "`run` then rebuilds from the topics, and publishes nothing twice."
    ),
)

_WAIT_FOR_OTHERS_S = 120


def has_store(folder: Path) -> bool:
    """Say whether a daemon has ever started on this folder."""
    path = folder / STORE_FILE.name
    with STORE_FILE.failures(folder):
        return path.is_file() and path.stat().st_size > 0


@contextmanager
def connected(folder: Path, writing: bool) -> Iterator[sqlite3.Connection]:
    """Open the store's file. Any number may read, also beside the one that writes."""
    with ExitStack() as stack:
        with STORE_FILE.failures(folder):
            if writing:
                stack.enter_context(locked(folder))
            elif not has_store(folder):
                raise UsageError(f"There is no state in {folder}: name that of `run` with --state.")
            database = stack.enter_context(closing(STORE_FILE.connect(folder, _WAIT_FOR_OTHERS_S)))
            STORE_FILE.format_of(database, folder)
        yield database


def check_unlocked(folder: Path, besides: str) -> None:
    """Raise if a daemon has the folder, and add that other complaint."""
    try:
        if has_store(folder):
            with locked(folder):
                pass
    except SwaywatchError as error:
        raise SwaywatchError(f"{error} {besides}") from None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Have the folder as its only daemon, or raise."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    with (folder / "lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SwaywatchError(
                f"Another daemon is using {folder}: stop it, or give this one its own --state."
            ) from None
        yield
