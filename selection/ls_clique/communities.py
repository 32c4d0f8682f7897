"""WH-KMA: k-means whose clusters must pass Wilcoxon's signed-rank test, or be merged."""

import warnings

import numpy as np
from numpy.random import Generator
from scipy.stats import wilcoxon
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from swaywatch.consumers.arrays import Ints, Vectors

SIGNIFICANCE = 0.01
# k-means leaves every member nearer their own centre, so the test asks for a clear margin.
MARGIN = 1.25
_SAMPLE = 5000
_USERS_PER_CLUSTER = 10  # The test cannot pass with many fewer.


def communities_of(profiles: Vectors, clusters: int, chance: Generator) -> Ints:
    """Return each user's community. They are numbered from 1, the largest first."""
    sample = profiles[np.sort(chance.permutation(len(profiles))[:_SAMPLE])]
    count = min(clusters, len(sample) // _USERS_PER_CLUSTER)
    start: str | Vectors = "k-means++"
    while count > 1:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            means = KMeans(
                count, init=start, n_init=1, max_iter=20, random_state=chance.integers(2**31)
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
    """Merge failing clusters with their nearest, the closest pairs first and each only once."""
    sizes = np.bincount(labels, minlength=len(centres))
    if not sizes.all():
        return centres[sizes > 0]
    gaps = np.linalg.norm(centres[:, np.newaxis] - centres, axis=2)
    np.fill_diagonal(gaps, np.inf)
    nearest = gaps.argmin(axis=1)
    merged, untouched = [], np.ones(len(centres), np.bool_)
    for one in np.argsort(gaps.min(axis=1), kind="stable"):
        both = [one, nearest[one]]
        if untouched[both].all() and not _stands_apart(sample[labels == one], *centres[both]):
            merged.append(np.average(centres[both], axis=0, weights=sizes[both]))
            untouched[both] = False
    return np.array([*centres[untouched], *merged], np.float32)


def _stands_apart(members: Vectors, centre: Vectors, other: Vectors) -> bool:
    if len(members) < 2:
        return False
    # From the centre of the other members, which a member has not pulled towards itself.
    own = np.linalg.norm(members - centre, axis=1) * len(members) / (len(members) - 1)
    margins = np.linalg.norm(members - other, axis=1) - MARGIN * own
    if not margins.any():
        return False
    return bool(wilcoxon(margins, alternative="greater", method="approx").pvalue < SIGNIFICANCE)
