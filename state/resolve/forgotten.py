"""The accounts that asked to be forgotten. All that is kept of each is a keyed hash."""

import secrets
from collections.abc import Collection
from dataclasses import replace
from hashlib import blake2b
from itertools import compress

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Hashes, Ints, locate
from swaywatch.consumers.base.strings import SEPARATOR, Strings, pack
from swaywatch.consumers.events.batch import Events
from swaywatch.state.store.codec import Tree

# Stands for any of them in rows that must stay. No id holds this byte, as it is not UTF-8.
_NOBODY = b"\xfe"
# A few bits of the plain hash spare nearly every other account the keyed one.
_SIEVE_SIZE = 2**20


class Forgotten:
    """A set of accounts that can be asked about one, but cannot list them."""

    def __init__(self) -> None:
        self._key = secrets.token_bytes(32)
        self._digests: Hashes = np.empty(0, np.uint64)
        self._sieve = np.zeros(_SIEVE_SIZE, np.bool_)

    def __bool__(self) -> bool:
        return len(self._digests) > 0

    def saved(self) -> Tree:
        """Return the state, as the store keeps it."""
        return {"key": self._key.hex(), "digests": self._digests, "sieve": np.packbits(self._sieve)}

    def restore(self, saved: Tree) -> None:
        """Go on from what `saved` gave."""
        self._key, self._digests = bytes.fromhex(saved["key"]), saved["digests"]
        self._sieve = np.unpackbits(saved["sieve"]).astype(np.bool_)

    def add(self, users: Strings) -> None:
        """Count these accounts as forgotten, for good."""
        hashes = Strings.concat([users, Strings.of([_NOBODY])]).hashes()
        self._sieve[hashes % _SIEVE_SIZE] = True
        digests = np.sort(self._keyed(np.unique(hashes)))
        places, known = locate(self._digests, digests)
        self._digests = np.insert(self._digests, places[~known], digests[~known])

    def include(self, key: bytes, digests: Hashes, sieved: Ints) -> None:
        """Add the accounts of a later copy of this set. `sieved` are its sieve's set places."""
        if not self:
            self._key = key
        if key == self._key:
            self._digests = np.union1d(self._digests, digests)
            self._sieve[sieved] = True

    def holds(self, users: Strings) -> Bools:
        """Mark the accounts that are forgotten."""
        if not self:
            return np.zeros(len(users), np.bool_)
        hashes = users.hashes()
        marks: Bools = self._sieve[hashes % _SIEVE_SIZE]
        suspects, rows = np.unique(hashes[marks], return_inverse=True)
        marks[marks] = locate(self._digests, self._keyed(suspects))[1][rows]
        return marks

    def among(self, users: Collection[str]) -> set[str]:
        """Return those of the accounts that are forgotten."""
        return set(compress(users, self.holds(Strings.encoded(users))))

    def named_in(self, events: Events) -> Bools:
        """Mark the events that have a forgotten account in any field."""
        marks = self.holds(events.actor) | self.holds(events.target)
        for lists, items_per_user in ((events.mentions, 1), (events.names, 2)):
            rows, items = lists.unpack()
            marks[rows[::items_per_user][self.holds(items)[::items_per_user]]] = True
        return marks

    def hidden(self, events: Events) -> Events:
        """Return the same rows with no forgotten id or name in them."""
        if not self:
            return events
        return replace(
            events,
            actor=blotted(events.actor, self.holds(events.actor)),
            target=blotted(events.target, self.holds(events.target)),
            mentions=self._left_out(events.mentions, items_per_user=1),
            names=self._left_out(events.names, items_per_user=2),
        )

    def _left_out(self, lists: Strings, items_per_user: int) -> Strings:
        rows, items = lists.unpack()
        gone = np.repeat(self.holds(items)[::items_per_user], items_per_user)
        changed = np.unique(rows[gone])
        mended = []
        for row, first in zip(changed, np.searchsorted(rows, changed), strict=True):
            own = lists.cell(row).split(SEPARATOR)[:-1]
            mended.append(pack([item for at, item in enumerate(own, first) if not gone[at]]))
        return lists.replace(changed, Strings.of(mended))

    def _keyed(self, hashes: Hashes) -> Hashes:
        digests = (
            blake2b(each.to_bytes(8), digest_size=8, key=self._key).digest()
            for each in hashes.tolist()
        )
        return np.frombuffer(b"".join(digests), "<u8").astype(np.uint64)


def blotted(users: Strings, marks: Bools) -> Strings:
    """Return the ids, with nobody in place of those that are marked."""
    rows = np.flatnonzero(marks)
    return users.replace(rows, Strings.of([_NOBODY] * len(rows)))
