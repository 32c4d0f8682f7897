"""The two ways to divide users into roles."""

import math
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from swaywatch.consumers.base.arrays import Floats, Ints
from swaywatch.selection.options import RbneimOptions
from swaywatch.selection.rbneim.structure import Structure

LEADER, BRIDGE, ORDINARY = range(3)
_FACTORS = 3
_DECIMALS = 12  # Scores that differ by rounding alone are tied, and go by id.


class Roles(NamedTuple):
    """The role of each user on a link, as an index into `names`."""

    of_user: Ints
    names: Sequence[str]


def divide(structure: Structure, options: RbneimOptions, random_seed: int) -> Roles:
    """Give each user a role: leader, bridge or ordinary (`fine`), or a cluster (`coarse`)."""
    scores = structure.leader_scores(options.degree_share, options.local_share)
    if options.roles == "fine":
        return _fine(scores, structure.constraint, options)
    return _coarse(scores, structure, options.groups, random_seed)


def _fine(scores: Floats, constraint: Floats, options: RbneimOptions) -> Roles:
    """Algorithm 3: the highest scores lead, and the least constrained of the rest bridge."""
    leaders = math.ceil(round(options.leaders * len(scores), 6))
    bridges = math.ceil(round(options.bridges * len(scores), 6))
    roles = np.full(len(scores), ORDINARY)
    by_score = np.argsort(-scores.round(_DECIMALS), kind="stable")
    roles[by_score[:leaders]] = LEADER
    rest = np.flatnonzero(roles == ORDINARY)
    by_constraint = np.argsort(constraint[rest].round(_DECIMALS), kind="stable")
    roles[rest[by_constraint[:bridges]]] = BRIDGE
    return Roles(roles, ("leader", "bridge", "ordinary"))


def _coarse(scores: Floats, structure: Structure, groups: int, random_seed: int) -> Roles:
    """Algorithm 1: factorise the users' features and cluster them. Group 1 scores highest."""
    from sklearn.cluster import KMeans
    from sklearn.decomposition import NMF
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    users = len(scores)
    # Logarithms, or one hub would leave everyone else alike.
    features = np.stack(
        [
            np.log1p(structure.degree),
            np.log1p(structure.betweenness * users),
            structure.jaccard,
            structure.constraint,
        ],
        axis=1,
    )
    features /= np.maximum(features.max(axis=0), 1e-12)
    # Threads would add up in any order. Few distinct users make fewer groups, with a warning.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        factorisation = NMF(min(_FACTORS, users), init="random", random_state=random_seed)
        # NMF leaves each factor's scale free; weigh it by how much of the features it makes up.
        factors = factorisation.fit_transform(features)
        factors *= np.linalg.norm(factorisation.components_, axis=1)
        labels = KMeans(min(groups, users), n_init=4, random_state=random_seed).fit_predict(factors)
    _, labels = np.unique(labels, return_inverse=True)
    means = np.bincount(labels, scores) / np.bincount(labels)
    ranks = np.argsort(np.argsort(-means, kind="stable"))
    return Roles(ranks[labels], [f"group-{rank + 1}" for rank in range(len(ranks))])
