"""What outlives the process: named parts of the state, and the history of results."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from swaywatch.consumers.base.sqlite import DamageError, ask_for_sweep, pragma, sweep
from swaywatch.state.store.codec import Tree, decode, digest_of, encode
from swaywatch.state.store.database import STORE_FILE, connected
from swaywatch.state.store.layout import FORMAT, PARTS
from swaywatch.state.store.migrations import Parts, migrate
from swaywatch.state.store.shapes import check


class Result(NamedTuple):
    """A published message, as the history holds it."""

    kind: str
    key: str
    end: int
    tag: str
    """Tells apart those of one kind, key and window."""
    message: str


class Store:
    """A state folder's `state.db`. Call its methods, but for `sweep`, inside `transaction`."""

    def __init__(self, database: sqlite3.Connection, folder: Path) -> None:
        self._database = database
        self.folder = folder
        self._migrated: Parts | None = None
        """While the file is of an earlier format, its parts in today's."""

    @contextmanager
    def transaction(self, writing: bool = False) -> Iterator[None]:
        """All that is read is of one moment. All that is written is kept, or none of it."""
        with STORE_FILE.failures(self.folder), self._database:
            self._database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            self._migrate(writing)
            try:
                yield
            finally:
                self._migrated = None

    def load(self, name: str) -> Tree | None:
        """Return a part in today's format, or None if it was never saved."""
        return self._read(name) if self._migrated is None else self._migrated.get(name)

    def require(self, name: str) -> Tree:
        """Like `load`, for a part whose absence means damage."""
        tree = self.load(name)
        if tree is None:
            raise DamageError(f"its {name} is missing")
        return tree

    def save(self, name: str, tree: Tree) -> None:
        """Replace a part. Only the chunks that have changed are written."""
        check(tree, PARTS[name], name)
        root, chunks = encode(tree)
        held = set(self._column("SELECT digest FROM chunks WHERE part = ?", name))
        # The old go first, so that the new can take their room.
        self._database.executemany(
            "DELETE FROM chunks WHERE part = ? AND digest = ?",
            ((name, digest) for digest in held - chunks.keys()),
        )
        self._database.executemany(
            "INSERT INTO chunks VALUES (?, ?, ?)",
            ((name, digest, data) for digest, data in chunks.items() if digest not in held),
        )
        self._database.execute("REPLACE INTO parts VALUES (?, ?)", (name, root))

    def check(self) -> None:
        """Look for damage in the pages that no checksum covers."""
        if (verdicts := self._column("PRAGMA quick_check(1)")) != ["ok"]:
            raise DamageError(verdicts[0].splitlines()[-1])

    def add_results(self, results: Collection[Result], most_per_key: int) -> None:
        """Add to the history, and keep only so many windows of each kind and key."""
        rows = ((*each, digest_of(each.message.encode())) for each in results)
        self._database.executemany("REPLACE INTO history VALUES (?, ?, ?, ?, ?, ?)", rows)
        self._database.executemany(
            """DELETE FROM history WHERE kind = ?1 AND key = ?2 AND end < (SELECT min(end) FROM (
                SELECT DISTINCT end FROM history WHERE kind = ?1 AND key = ?2
                ORDER BY end DESC LIMIT ?3))""",
            {(each.kind, each.key, most_per_key) for each in results},
        )

    def last_ends(self) -> dict[tuple[str, str], int]:
        """Return the end of the last window in the history, by kind and key."""
        rows = self._database.execute("SELECT kind, key, max(end) FROM history GROUP BY kind, key")
        return {(kind, key): end for kind, key, end in rows}

    def results(self, kind: str) -> list[str]:
        """Return the history's messages of one kind, oldest first."""
        query = "SELECT message, digest FROM history WHERE kind = ? ORDER BY end, rowid"
        return [_checked(*row) for row in self._database.execute(query, [kind])]

    def last_results(self, kind: str) -> list[str]:
        """Return the latest message of each key."""
        query = "SELECT message, digest, max(end) FROM history WHERE kind = ? GROUP BY key"
        return [_checked(*row[:2]) for row in self._database.execute(query, [kind])]

    def rewrite_results(self, naming: Iterable[str], rewrite: Callable[[str], str | None]) -> None:
        """Change or drop the messages that hold one of these strings as a value."""
        ask_for_sweep(self._database)
        rows = self._database.execute(
            """SELECT rowid, message, digest FROM history WHERE EXISTS (
                SELECT 1 FROM json_tree(message) WHERE atom IN (SELECT value FROM json_each(?)))""",
            [json.dumps(list(naming))],
        )
        for row, message, digest in rows.fetchall():
            if (text := rewrite(_checked(message, digest))) is None:
                self._database.execute("DELETE FROM history WHERE rowid = ?", [row])
            else:
                query = "UPDATE history SET message = ?, digest = ? WHERE rowid = ?"
                self._database.execute(query, [text, digest_of(text.encode()), row])

    def sweep(self) -> None:
        """After a rewrite, even one that a crash followed, clear the file of all that is gone."""
        with STORE_FILE.failures(self.folder):
            sweep(self._database)

    def _migrate(self, writing: bool) -> None:
        found = pragma(self._database, "user_version")
        if found == FORMAT:
            return
        names = self._column("SELECT name FROM parts UNION SELECT part FROM chunks")
        parts = {name: tree for name in names if (tree := self._read(name)) is not None}
        migrate(parts, found)
        if not writing:
            self._migrated = parts
            return
        for name in set(names) - parts.keys():
            self._database.execute("DELETE FROM parts WHERE name = ?", [name])
            self._database.execute("DELETE FROM chunks WHERE part = ?", [name])
        for name, tree in parts.items():
            self.save(name, tree)
        self._database.execute(f"PRAGMA user_version = {FORMAT}")

    def _read(self, name: str) -> Tree | None:
        def chunk(digest: str) -> bytes:
            rows = self._column(
                "SELECT CAST(data AS BLOB) FROM chunks WHERE part = ? AND digest = ?", name, digest
            )
            if list(map(digest_of, rows)) != [digest]:
                raise DamageError(f"a checksum of its {name} is wrong")
            return bytes(rows[0])

        if roots := self._column("SELECT root FROM parts WHERE name = ?", name):
            return decode(roots[0], chunk)
        if self._column("SELECT 1 FROM chunks WHERE part = ? LIMIT 1", name):
            raise DamageError(f"the entry of its {name} is missing")
        return None

    def _column(self, query: str, *values: object) -> list[Any]:
        return [value for (value,) in self._database.execute(query, values)]


def _checked(message: object, digest: str) -> str:
    if not isinstance(message, str) or digest_of(message.encode()) != digest:
        raise DamageError("a checksum of its history is wrong")
    return message


@contextmanager
def opened(folder: Path, writing: bool) -> Iterator[Store]:
    """Open a folder's store. `writing` makes it if need be, and keeps other daemons out."""
    with connected(folder, writing) as database:
        yield Store(database, folder)
