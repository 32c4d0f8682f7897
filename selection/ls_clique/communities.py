"""WH-KMA: k-means whose clusters must pass Wilcoxon's signed-rank test, or be merged."""

import math
import warnings

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist
from scipy.special import ndtr
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from swaywatch.consumers.base.arrays import Floats, Ints, Vectors

SIGNIFICANCE = 0.01
# k-means leaves every member nearer their own centre, so the test asks for a clear margin.
MARGIN = 1.2
_SAMPLE = 5000
_USERS_PER_CLUSTER = 10  # The test cannot pass with many fewer.


def communities_of(profiles: Vectors, clusters: int, rng: Generator) -> Ints:
    """Return each user's community. They are numbered from 1, the largest first."""
    sample = profiles[np.sort(rng.permutation(len(profiles))[:_SAMPLE])]
    count = min(clusters, len(sample) // _USERS_PER_CLUSTER)
    start: str | Vectors = "k-means++"
    while count > 1:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            means = KMeans(
                count, init=start, n_init=1, max_iter=20, random_state=rng.integers(2**31)
            )
            means.fit(sample)
        start = _merge_failures(sample, means.labels_, means.cluster_centers_)
        if len(start) == count:
            labels: Ints = means.predict(profiles)
            by_size = np.argsort(-np.bincount(labels), kind="stable")
            return (np.argsort(by_size) + 1).take(labels)
        count = len(start)
    return np.ones(len(profiles), np.int64)


def _merge_failures(sample: Vectors, labels: Ints, centres: Vectors) -> Vectors:
    """Merge each failing cluster with its nearest, the closest pair first."""
    members = [sample[labels == label] for label in np.unique(labels)]
    centres = centres[np.unique(labels)]
    passed = np.zeros(len(members), np.bool_)
    while len(members) > 1 and not passed.all():
        gaps = cdist(centres, centres) + np.diag(np.full(len(centres), np.inf))
        one = int(np.where(passed, np.inf, gaps.min(axis=1)).argmin())
        other = int(gaps[one].argmin())
        passed[one] = _stands_apart(members[one], centres[one], centres[other])
        if not passed[one]:
            members[other] = np.concatenate([members[other], members[one]])
            centres[other] = members[other].mean(axis=0)
            passed[other] = False
            centres = np.delete(centres, one, axis=0)
            passed = np.delete(passed, one)
            del members[one]
    return centres


def _stands_apart(members: Vectors, centre: Vectors, other: Vectors) -> bool:
    if len(members) < 2:
        return False
    own, foreign = cdist([centre, other], members)
    # From the centre of the other members, which a member has not pulled towards itself.
    own *= len(members) / (len(members) - 1)
    return signed_rank_p(foreign - MARGIN * own) < SIGNIFICANCE


def signed_rank_p(differences: Floats) -> float:
    """Return Wilcoxon's one-sided p for a median above zero (eq. 7), by the normal curve.

    SciPy's takes a millisecond to check its arguments, which would dominate a small window.
    """
    count = len(differences)
    ranks = np.argsort(np.argsort(np.abs(differences))) + 1
    deviation = math.sqrt(count * (count + 1) * (2 * count + 1) / 6)
    return float(ndtr(-(np.sign(differences) @ ranks) / deviation))
