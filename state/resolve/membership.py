"""Which campaigns an event belongs to, beyond those that its own text matches."""

from collections.abc import Sequence

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Hashes, Ints, positions_in
from swaywatch.consumers.events.batch import Events
from swaywatch.consumers.events.campaigns import Campaign
from swaywatch.consumers.events.event import Kind
from swaywatch.state.resolve.ledger import Entries, Ledger
from swaywatch.state.store.codec import Tree


class Membership:
    """Works out events' campaigns from their threads and targets, as one bit per campaign."""

    def __init__(self, campaigns: Sequence[Campaign]) -> None:
        bits = {np.uint64(1 << index): each for index, each in enumerate(campaigns)}
        self._open_to_all = np.uint64(sum(bit for bit, each in bits.items() if not each.terms))
        # For each campaign with terms, the accounts that have acted or been acted on in it.
        self._accounts: dict[np.uint64, Ledger[Entries]] = {
            bit: Ledger() for bit, each in bits.items() if each.terms
        }

    def saved(self) -> Tree:
        """Return the accounts of each campaign with terms, by its bit, for the store."""
        return {str(bit): accounts.saved() for bit, accounts in self._accounts.items()}

    def restore(self, saved: Tree) -> None:
        """Take back what `saved` returned. The campaigns must be the same, in the same order."""
        self._accounts = {bit: Ledger.restored(saved[str(bit)], Entries) for bit in self._accounts}

    def forget(self, users: Hashes) -> None:
        """Remove the accounts with these hashed ids from every campaign."""
        for accounts in self._accounts.values():
            accounts.remove(users)

    @property
    def has_terms(self) -> bool:
        """Whether any campaign has terms to match. If none has, every event is in all of them."""
        return bool(self._accounts)

    def expire(self, oldest_pane: int) -> None:
        """Let go of the accounts that last took part before this pane."""
        for accounts in self._accounts.values():
            accounts.expire(oldest_pane)

    def of_threads(self, events: Events, from_earlier: Hashes, is_post: Bools) -> Hashes:
        """Add the campaigns of the post that each acts on, which may be of this same hop."""
        campaigns = events.campaigns | from_earlier | self._open_to_all
        if not self.has_terms:
            return campaigns
        posts = np.flatnonzero(is_post)
        places, found = positions_in(events.id[posts], events.ref)
        parent = np.arange(len(events))
        parent[found] = posts[places[found]]
        # Each round looks twice as far up a thread.
        for _ in range(len(events).bit_length()):
            campaigns |= campaigns[parent]
            parent = parent[parent]
        return campaigns

    def of_follows(self, events: Events, panes: Ints) -> Hashes:
        """Put each follow in the campaigns that its target is in by some other act."""
        campaigns = events.campaigns.copy()
        if not self.has_terms:
            return campaigns
        follows = (events.kind == Kind.FOLLOW) | (events.kind == Kind.UNFOLLOW)
        actors, targets = events.actor.hashes(), events.target.hashes()
        rows, named = events.mentions.unpack()
        everyone = np.concatenate([actors, targets, named.hashes()])
        all_rows = np.arange(len(events))
        rows = np.concatenate([all_rows, all_rows, rows])  # The event that each of them is from.
        for bit, accounts in self._accounts.items():
            takes_part = (events.campaigns[rows] & bit != 0) & ~follows[rows]
            accounts.prolong(Entries(everyone[takes_part], panes[rows[takes_part]]))
            campaigns[np.flatnonzero(follows)[accounts.holds(targets[follows])]] |= bit
        return campaigns
