"""Standing follows: who followed whom before the stream began, and has not unfollowed since."""

import numpy as np

from swaywatch.consumers.base.arrays import Hashes, Ints, locate, starts_run
from swaywatch.state.window.pane import Acts


class Follows:
    def __init__(self, followed: Hashes, followers: Hashes) -> None:
        proper = followed != followers
        keys, followers = _pair_keys(followed, followers)[proper], followers[proper]
        order = np.argsort(keys)
        order = order[starts_run(keys[order])]
        self._pairs = keys[order]
        self.were_met = False
        """Whether any of them has been on a link."""
        self._stands = np.ones(len(order), np.bool_)
        _, self._follower_of_pair, self._counts = np.unique(
            followers[order], return_inverse=True, return_counts=True
        )

    def withdraw(self, unfollows: Acts) -> None:
        keys = _pair_keys(unfollows.influencer.handle_hashes(), unfollows.listener.handle_hashes())
        self.withdraw_pairs(np.unique(keys))

    def withdrawn(self) -> Hashes:
        keys: Hashes = self._pairs[~self._stands]
        return keys

    def withdraw_pairs(self, distinct: Hashes) -> None:
        places, found = locate(self._pairs, distinct)
        places = places[found]
        places = places[self._stands[places]]
        self._stands[places] = False
        np.subtract.at(self._counts, self._follower_of_pair[places], 1)

    def followed_by_listener(self, influencers: Hashes, listeners: Hashes) -> Ints:
        """Return for each link how many accounts its listener follows, or 0 if not this one."""
        keys = _pair_keys(influencers, listeners)
        order = np.argsort(keys)  # Sorted searches stay in the cache.
        places, found = locate(self._pairs, keys[order])
        places, counts = places[found], np.zeros(len(keys), np.int64)
        counts[order[found]] = self._counts[self._follower_of_pair[places]] * self._stands[places]
        self.were_met |= bool(found.any())
        return counts


def _pair_keys(followed: Hashes, followers: Hashes) -> Hashes:
    mixed = followed * np.uint64(0xD6E8FEB86659FD93)
    keys: Hashes = (mixed ^ (mixed >> np.uint64(32))) + followers
    return keys
