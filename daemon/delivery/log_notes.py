"""What a daemon notes in its embedded log, for the day that only one of the two files is restored.

Tidying removes the records from which a store could learn who is forgotten, so the log keeps the
same keyed hashes. The offsets show whether the store is of the same moment as the log.
"""

import json
from typing import Any

import numpy as np

from swaywatch.consumers.log.embedded.database import Database
from swaywatch.consumers.log.protocol import Offsets
from swaywatch.daemon.delivery.recovery import offsets_from, rows_of
from swaywatch.state.resolve.forgotten import Forgotten


class LogNotes:
    """Around each save, the store's positions lie between `tidied` and `saving`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        with database.reading() as connection:
            rows = connection.execute("SELECT name, value FROM notes").fetchall()
        self._notes: dict[str, Any] = {name: json.loads(value) for name, value in rows}

    def began(self) -> Offsets:
        """Return where the first start began to read, if a daemon has started on this log."""
        return self._offsets("began")

    def is_in_step_with(self, positions: Offsets) -> bool:
        """Say whether a store with these positions is the one that was saved beside this log."""
        tidied, saving = self._offsets("tidied"), self._offsets("saving")
        return all(
            tidied.get(partition, 0) <= position <= saving.get(partition, 0)
            for partition, position in positions.items()
        )

    def add_forgotten_to(self, forgotten: Forgotten) -> None:
        """Make up for the forgets that a lost or older store lacks."""
        if noted := self._notes.get("forgotten"):
            digests = np.array(noted["digests"], np.uint64)
            forgotten.include(bytes.fromhex(noted["key"]), digests, np.array(noted["sieve"]))

    def before_save(self, began: Offsets, positions: Offsets) -> None:
        """Note how far the store is about to have read."""
        self._write(began=rows_of(began), saving=rows_of(positions))

    def before_tidying(self, positions: Offsets, forgotten: Forgotten) -> None:
        """Note that records before these positions may be gone, and who is forgotten."""
        noted = None
        if forgotten:
            saved = forgotten.saved()
            sieve = np.flatnonzero(np.unpackbits(saved["sieve"])).tolist()
            noted = {"key": saved["key"], "digests": saved["digests"].tolist(), "sieve": sieve}
        self._write(tidied=rows_of(positions), forgotten=noted)

    def _offsets(self, name: str) -> Offsets:
        return offsets_from(self._notes.get(name, []))

    def _write(self, **notes: Any) -> None:
        changed = {name: value for name, value in notes.items() if self._notes.get(name) != value}
        if changed:
            with self._database.writing() as connection:
                rows = [(name, json.dumps(value)) for name, value in changed.items()]
                connection.executemany("REPLACE INTO notes VALUES (?, ?)", rows)
            self._notes |= changed
