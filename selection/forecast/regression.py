"""Poisson regression that learns from one window at a time."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from swaywatch.consumers.base.arrays import Floats, Vectors

_MEMORY = 0.97  # What is left of earlier lessons after a full new one...
_FULL_LESSON = 100  # ...which has this many events. A quiet hop replaces less.
_PULL_TO_PRIOR = 6.0
_NEWTON_STEPS = 3
_LONGEST_STEP = 0.7  # In the log of a typical rate.
_BURST = 5.0  # Counts above this vary more than Poisson's, and weigh less (negative binomial).


@dataclass(frozen=True, eq=False)
class Regression:
    """A Gaussian belief about the weights, which each lesson updates by Newton's method."""

    prior: Floats
    weights: Floats
    precision: Floats
    level: Floats
    """The intercept. It is fitted to each lesson afresh, so swings in volume teach nothing."""

    @classmethod
    def starting_from(cls, prior: Floats, level: float) -> Regression:
        """Return a regression that has learned nothing yet, with `prior` as its weights."""
        return cls(prior, prior, np.zeros((len(prior), len(prior))), np.array(level))

    def rates(self, features: Vectors) -> Floats:
        """Return the expected count for each row of features."""
        rates: Floats = np.exp(np.minimum(features @ self.weights + self.level, 30))
        return rates

    def after(self, lesson: Vectors, counts: Floats) -> Regression:
        """Return the regression updated by rows of features and the count that followed each.

        If all counts are zero, nothing is learned.
        """
        if not counts.any():
            return self
        features = lesson.astype(np.float64)
        weights = self.weights
        earlier = _MEMORY ** min(counts.sum() / _FULL_LESSON, 1) * self.precision
        ridge = _PULL_TO_PRIOR * np.eye(len(weights))
        for _ in range(_NEWTON_STEPS):
            expected = np.exp(features @ weights + _level(features @ weights, counts))
            trust = 1 / (1 + expected / _BURST)
            mass = trust * expected
            centred = features - mass @ features / mass.sum()
            curvature = (centred.T * mass) @ centred
            slope = (trust * (counts - expected)) @ centred
            slope -= earlier @ (weights - self.weights) + ridge @ (weights - self.prior)
            step = np.linalg.solve(curvature + earlier + ridge, slope)
            length = np.sqrt(max(step @ curvature @ step, 0) / mass.sum())
            weights = weights + step / max(length / _LONGEST_STEP, 1)
        level = np.array(_level(features @ weights, counts))
        return replace(self, weights=weights, precision=earlier + curvature, level=level)


def _level(scores: Floats, counts: Floats) -> float:
    """Return the intercept at which the expected counts add up to the real ones."""
    return float(np.log(counts.sum() / np.exp(scores - scores.max()).sum()) - scores.max())
