"""Standing follows: who followed whom before the stream began, and has not unfollowed since."""

import numpy as np

from swaywatch.consumers.base.arrays import Hashes, Ints, locate, starts_run
from swaywatch.state.window.pane import Acts


class Follows:
    """The standing follows, kept by hashes of the handles. Repeats and self-follows are dropped."""

    def __init__(self, followed: Hashes, followers: Hashes) -> None:
        proper = followed != followers
        keys = _pair_keys(followed, followers)[proper]
        followers = followers[proper]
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
        """End the follows that these unfollows name, for good. Other unfollows are ignored."""
        keys = _pair_keys(unfollows.influencer.handle_hashes(), unfollows.listener.handle_hashes())
        self.withdraw_pairs(np.unique(keys))

    def withdrawn(self) -> Hashes:
        """Return the keys of the follows that have ended, which is all that a save needs."""
        keys: Hashes = self._pairs[~self._stands]
        return keys

    def withdraw_pairs(self, distinct: Hashes) -> None:
        """End the follows with these keys, as `withdrawn` gives them. No key may repeat."""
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
        places = places[found]
        counts = np.zeros(len(keys), np.int64)
        counts[order[found]] = self._counts[self._follower_of_pair[places]] * self._stands[places]
        self.were_met |= bool(found.any())
        return counts


def _pair_keys(followed: Hashes, followers: Hashes) -> Hashes:
    mixed = followed * np.uint64(0xD6E8FEB86659FD93)
    keys: Hashes = (mixed ^ (mixed >> np.uint64(32))) + followers
    return keys
