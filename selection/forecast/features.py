"""What foretells an audience: features of users, and of pairs who are in touch."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from swaywatch.consumers.base.arrays import Floats, Ints, Vectors, locate, starts_run, sums_by
from swaywatch.consumers.events.event import ACTION_KINDS
from swaywatch.selection.inputs.history import IN_A_HOP, PLAIN, History, Tallies, decayed
from swaywatch.state.window import pairs

HABIT_HALF_LIVES = np.array([8.0, 32.0, 8.0, 32.0])[:, np.newaxis]
"""In hops: two for a user's audience, and two for the accounts they act on."""

# Before any lesson, a rate follows these features: for a user, much as the leaderboard does.
USER_PRIOR = {IN_A_HOP: 0.2, PLAIN: 0.8}
PAIR_PRIOR = {2: 0.5, 3: 0.5}


@dataclass(frozen=True, eq=False)
class Features:
    """One window's counts, from which the inputs of both regressions are built."""

    history: History
    tallies: Tallies
    newcomers: Floats
    """Each user's listeners, decayed from their first act."""
    acts: Floats
    """What each user did, posts included."""

    @classmethod
    def of(cls, history: History) -> "Features":
        """Sum a history by link and by user, at each half-life."""
        tallies = Tallies.of(history)
        newcomers = history.per_user(pairs.firsts(tallies.link), decayed(tallies.oldest))
        acts = history.per_user(pairs.seconds(tallies.link), tallies.worth) + history.posts()
        return cls(history, tallies, newcomers, acts)

    def habits(self, earlier: Floats, hops_since: float) -> Floats:
        """Return the slow counts, which reach back past the window, brought up to date.

        `earlier` holds them as they were `hops_since` hops ago: a row for each of
        `HABIT_HALF_LIVES`, and a column for each user.
        """
        link, newest = self.tallies.link, self.tallies.newest
        fresh = newest <= hops_since
        worths = np.exp2(-newest[fresh] / HABIT_HALF_LIVES[:2])
        as_influencer = self.history.per_user(pairs.firsts(link[fresh]), worths)
        as_listener = self.history.per_user(pairs.seconds(link[fresh]), worths)
        added = np.concatenate([as_influencer, as_listener])
        habits: Floats = earlier * np.exp2(-hops_since / HABIT_HALF_LIVES) + added
        return habits

    def of_users(self, users: Ints, habits: Floats) -> Vectors:
        """Return a row of features for each of these users, to predict their next audience."""
        history, tallies = self.history, self.tallies
        influencer, listener = pairs.firsts(tallies.link), pairs.seconds(tallies.link)
        recent = np.exp2(-tallies.newest)
        counts = [
            *self.newcomers,
            *history.per_user(influencer, tallies.worth),
            *self.acts,
            *habits,
            *self._by_kind(pairs.firsts(history.link)),
            *self._by_kind(pairs.seconds(history.link)),
            # Listeners who are loyal; accounts newly approached; and how popular those are.
            sums_by(influencer, recent / self.acts[PLAIN, listener], history.users),
            sums_by(listener, np.exp2(-tallies.oldest), history.users),
            sums_by(listener, recent * self.newcomers[IN_A_HOP, influencer], history.users),
        ]
        heard, acted = np.full((2, history.users), history.age.max())
        known_for = np.zeros(history.users)
        for latest, end in ((heard, influencer), (acted, listener)):
            np.minimum.at(latest, end, tallies.newest)
            np.maximum.at(known_for, end, tallies.oldest)
        core = _log(np.array([*self.newcomers[1:, users], self.acts[IN_A_HOP, users]]))
        columns = [
            *(_log(count[users]) for count in counts),
            *(np.log(ages[users] + 0.02) / 2 for ages in (heard, acted, known_for)),
            *(one * other / 4 for one, other in combinations_with_replacement(core, 2)),
        ]
        return np.array(columns, np.float32).T

    def pairs_of(self, users: Ints) -> Ints:
        """Return the links from these users to all who are in touch with them, either way."""
        chosen = np.zeros(self.history.users, np.bool_)
        chosen[users] = True
        links = np.concatenate([self.tallies.link, pairs.turned(self.tallies.link)])
        links = np.sort(links[chosen[pairs.firsts(links)]])
        return links[starts_run(links)]

    def of_pairs(self, links: Ints) -> Vectors:
        """Return a row of features for each link: the acts each way, and both ends' counts."""
        columns: list[Floats] = []
        for way in (links, pairs.turned(links)):
            places, found = locate(self.tallies.link, way)
            worths = self.tallies.worth.take(places, 1, mode="clip") * found
            columns.extend(np.log(worths + 0.1))
            columns.append(found.astype(np.float64))
        for end in (pairs.firsts(links), pairs.seconds(links)):
            columns.extend(_log(self.newcomers[1:, end]))
            columns.extend(_log(self.acts[1:, end]))
        return np.array(columns, np.float32).T

    def _by_kind(self, users: Ints) -> Floats:
        history = self.history
        cells = history.kind.astype(np.int64) * history.users + users
        sums = sums_by(cells, np.exp2(-history.age), ACTION_KINDS * history.users)
        return sums.reshape(ACTION_KINDS, history.users)


def _log(counts: Floats) -> Floats:
    logs: Floats = np.log(counts + 0.3)
    return logs
