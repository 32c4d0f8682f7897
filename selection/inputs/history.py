"""A window's acts by age, and what the hop after it showed.

A selector that looks ahead keeps its last window in its model. Once the next hop is known, the
two make a lesson. So it learns only from the past, and skipping a window costs only a lesson.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from swaywatch.consumers.base.arrays import (
    Bytes,
    Floats,
    Hashes,
    Ints,
    positions_in,
    starts_run,
    sums_by,
)
from swaywatch.state.window import pairs
from swaywatch.state.window.activity import Activity

STRANGER = -1
HALF_LIVES = np.array([1 / 16, 1 / 4, 1, 4, np.inf])
"""In hops. Counts are decayed at each of these rates, and the last is the plain count."""
IN_A_HOP, PLAIN = 2, 4


@dataclass(frozen=True, eq=False)
class History:
    """A window's acts and posts, each with its age in hops before the window's end."""

    key: Hashes
    """The hash of each user's id."""
    link: Ints
    """One row for each act, sorted."""
    kind: Bytes
    age: Floats
    poster: Ints
    post_age: Floats

    @classmethod
    def of(cls, keys: Hashes, activity: Activity) -> History:
        """Build it from a window's rows. Posts by authors who are not in `keys` are left out."""
        actions = activity.actions
        posts = activity.remarks.where(activity.remarks.is_post)
        posters, known = positions_in(keys, posts.author)
        ages = (activity.end - actions.time) / activity.hop
        post_ages = (activity.end - posts.time) / activity.hop
        return cls(keys, actions.link, actions.kind, ages, posters[known], post_ages[known])

    @property
    def users(self) -> int:
        """The number of users in the window."""
        return len(self.key)

    def before(self, hops: int) -> History:
        """Return the same window without its last hops."""
        acts, posts = self.age > hops, self.post_age > hops
        return History(
            key=self.key,
            link=self.link[acts],
            kind=self.kind[acts],
            age=self.age[acts] - hops,
            poster=self.poster[posts],
            post_age=self.post_age[posts] - hops,
        )

    def per_user(self, users: Ints, rows: Floats) -> Floats:
        """Sum each row of values by user."""
        return np.array([sums_by(users, row, self.users) for row in rows], np.float64)

    def posts(self) -> Floats:
        """Count each user's posts, decayed by age: a row per half-life, a column per user."""
        return self.per_user(self.poster, decayed(self.post_age))


class Tallies(NamedTuple):
    """A history's acts, summed by link."""

    link: Ints
    worth: Floats
    """A row for each half-life."""
    newest: Floats
    oldest: Floats
    layers: Bytes
    """A bit for each kind of action."""

    @classmethod
    def of(cls, history: History) -> Tallies:
        """Give each distinct link its decayed counts, and the ages of its last and first act."""
        starts = np.flatnonzero(starts_run(history.link))
        return cls(
            history.link[starts],
            np.add.reduceat(decayed(history.age), starts, axis=1),
            np.minimum.reduceat(history.age, starts),
            np.maximum.reduceat(history.age, starts),
            np.bitwise_or.reduceat(np.uint8(1) << history.kind, starts),
        )


class NextHop(NamedTuple):
    """The distinct acts on a window's users in the hop after it, by that window's numbers."""

    influencer: Ints
    listener: Ints
    """`STRANGER` for one who was not in the window."""
    person: Ints
    """Tells all listeners apart."""

    def links(self) -> Ints:
        """Return the acts as links. A stranger's is negative, and so equals no real one."""
        return pairs.pair(self.influencer, self.listener)


def next_hop_of(keys: Hashes, end: int, later_keys: Hashes, later: Activity) -> NextHop | None:
    """Return who acted on an earlier window's users in the hop from its `end`.

    `keys` are the hashed ids of the earlier window, and `later_keys` those of the later one. Return
    None unless the later window holds that whole hop.
    """
    whole_until = later.end - later.hop if later.partial else later.end
    if end < later.start or end + later.hop > whole_until:
        return None
    numbers, known = positions_in(keys, later_keys)
    numbers[~known] = STRANGER
    links = later.links_in_hop(end)
    links = links[known[pairs.firsts(links)]]
    people = pairs.seconds(links)
    return NextHop(numbers[pairs.firsts(links)], numbers[people], people)


def decayed(ages: Floats) -> Floats:
    """Return a row of worths for each half-life."""
    # Capped, because numbers too small for a float are slow to make.
    worths: Floats = np.maximum(np.outer(-1 / HALF_LIVES, ages), -60)
    return np.exp2(worths, out=worths)
