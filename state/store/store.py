"""What outlives the process: named parts of the state, and the history of results."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from swaywatch.state.store.codec import Tree, decode, digest_of, encode
from swaywatch.state.store.database import FILE_NAME, DamageError, connected, failures


class Result(NamedTuple):
    kind: str
    key: str
    end: int
    tag: str
    """Tells apart those of one kind, key and window."""
    message: str


class Store:
    """Call its methods, but for `sweep`, inside `transaction`."""

    def __init__(self, database: sqlite3.Connection, folder: Path) -> None:
        self._database = database
        self.folder = folder

    @contextmanager
    def transaction(self, writing: bool = False) -> Iterator[None]:
        """All that is read is of one moment. All that is written is kept, or none of it."""
        with failures(self.folder / FILE_NAME), self._database:
            self._database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            yield

    def load(self, name: str) -> Tree | None:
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

    def require(self, name: str) -> Tree:
        if (tree := self.load(name)) is None:
            raise DamageError(f"its {name} is missing")
        return tree

    def save(self, name: str, tree: Tree) -> None:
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
        rows = ((*each, digest_of(each.message.encode())) for each in results)
        self._database.executemany("REPLACE INTO history VALUES (?, ?, ?, ?, ?, ?)", rows)
        self._database.executemany(
            """DELETE FROM history WHERE kind = ?1 AND key = ?2 AND end < (SELECT min(end) FROM (
                SELECT DISTINCT end FROM history WHERE kind = ?1 AND key = ?2
                ORDER BY end DESC LIMIT ?3))""",
            {(each.kind, each.key, most_per_key) for each in results},
        )

    def last_ends(self) -> dict[tuple[str, str], int]:
        rows = self._database.execute("SELECT kind, key, max(end) FROM history GROUP BY kind, key")
        return {(kind, key): end for kind, key, end in rows}

    def results(self, kind: str) -> list[str]:
        query = "SELECT message, digest FROM history WHERE kind = ? ORDER BY end, rowid"
        return [_checked(*row) for row in self._database.execute(query, [kind])]

    def last_results(self, kind: str) -> list[str]:
        query = "SELECT message, digest, max(end) FROM history WHERE kind = ? GROUP BY key"
        return [_checked(*row[:2]) for row in self._database.execute(query, [kind])]

    def rewrite_results(self, naming: Iterable[str], rewrite: Callable[[str], str | None]) -> None:
        """Change or drop the messages that hold one of these strings as a value."""
        self._database.execute("REPLACE INTO chores VALUES ('sweep')")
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
        with failures(self.folder / FILE_NAME):
            if self._column("SELECT 1 FROM chores WHERE name = 'sweep'"):
                self._database.execute("VACUUM")
                self._database.execute("DELETE FROM chores WHERE name = 'sweep'")

    def _column(self, query: str, *values: object) -> list[Any]:
        return [value for (value,) in self._database.execute(query, values)]


def _checked(message: object, digest: str) -> str:
    if not isinstance(message, str) or digest_of(message.encode()) != digest:
        raise DamageError("a checksum of its history is wrong")
    return message


@contextmanager
def opened(folder: Path, writing: bool) -> Iterator[Store]:
    with connected(folder, writing) as database:
        yield Store(database, folder)
