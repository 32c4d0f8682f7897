"""What each user said in the window, and the opinion masses that follow."""

from dataclasses import dataclass, replace

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Floats, Hashes, Int32s, Ints, locate, starts_run
from swaywatch.consumers.base.table import Table
from swaywatch.consumers.events.batch import WHOLE_SHARE
from swaywatch.state.measures.belief import dempster
from swaywatch.state.methods import Measure, OpinionModel
from swaywatch.state.window.pane import Statements

_SHARE_BITS = 20
_SHARE_MASK = 2**_SHARE_BITS - 1


@dataclass(frozen=True, eq=False)
class Opinions(Table):
    """Each user's masses on a positive and a negative opinion. What is left over is unknown."""

    positive: Floats
    negative: Floats
    messages: Ints

    @classmethod
    def unknown(cls, users: int) -> "Opinions":
        """Return the opinions of so many users who have said nothing."""
        return cls(np.zeros(users), np.zeros(users), np.zeros(users, np.int64))


@dataclass(frozen=True, eq=False)
class Messages(Table):
    """One row per statement, sorted by `key`. Rows with the same key are one message."""

    key: Hashes
    """The post and its author, or 0 for a message with no id."""
    author: Ints
    score: Ints
    """Packed so that the maximum is the version to believe: an original before any copy."""
    time: Ints
    post: Hashes
    event: Hashes

    @classmethod
    def empty(cls) -> "Messages":
        """Return a table with no rows."""
        no_ints, no_hashes = np.empty(0, np.int64), np.empty(0, np.uint64)
        return cls(no_hashes, no_ints, no_ints, no_ints, no_hashes, no_hashes)

    @classmethod
    def of(cls, said: Statements, authors: Ints) -> "Messages":
        """Make a row of each statement, given its author's number. `merged` sorts them."""
        key = np.where(said.post == 0, said.post, said.post + said.author.hashes() * np.uint64(3))
        score = _pack(said.is_copy, said.positive, said.negative)
        return cls(key, authors, score, said.time, said.post, said.event)

    def merged(self, newer: "Messages") -> "Messages":
        """Return the table with the newer rows, which may be in any order, sorted in."""
        if not len(newer):
            return self
        newer = newer.take(np.argsort(newer.key))
        return self.insert(locate(self.key, newer.key)[0], newer)

    def renumbered(self, numbers: Ints) -> "Messages":
        """Return the table with each author `u` replaced by `numbers[u]`."""
        return replace(self, author=numbers[self.author])

    def opinions(self, users: int, measure: Measure, model: OpinionModel) -> Opinions:
        """Return each user's opinion from the mean of their messages, each counted once."""
        starts = self._starts()
        scores = np.maximum.reduceat(self.score, starts)
        authors = self.author[starts]
        counts = np.bincount(authors, minlength=users)
        positive, negative = np.zeros(users), np.zeros(users)
        heard = np.flatnonzero(counts)

        def mean_of(shares: Ints) -> Floats:
            sums = np.bincount(authors, shares & _SHARE_MASK, users)[heard]
            means: Floats = sums / (counts[heard] * WHOLE_SHARE)
            return means

        positive[heard], negative[heard] = opinion_masses(
            mean_of(scores >> _SHARE_BITS), mean_of(scores), counts[heard], measure, model
        )
        return Opinions(positive, negative, counts)

    def stances(self) -> tuple[Ints, Floats, Ints]:
        """Return each message's author, positive less negative share, and first time."""
        starts = self._starts()
        scores = np.maximum.reduceat(self.score, starts)
        stances = (((scores >> _SHARE_BITS) & _SHARE_MASK) - (scores & _SHARE_MASK)) / WHOLE_SHARE
        return self.author[starts], stances, np.minimum.reduceat(self.time, starts)

    def _starts(self) -> Ints:
        return np.flatnonzero(starts_run(self.key) | (self.key == 0))


def _pack(is_copy: Bools, positive: Int32s, negative: Int32s) -> Ints:
    original = (~is_copy).astype(np.int64)
    return (((original << _SHARE_BITS) | positive) << _SHARE_BITS) | negative


def opinion_masses(
    positive: Floats, negative: Floats, messages: Ints, measure: Measure, model: OpinionModel
) -> tuple[Floats, Floats]:
    """Turn users' mean shares into masses on Pos and Neg.

    `belief` is section 4.2 of "Evidential positive opinion influence measures for Viral
    Marketing": one simple mass function for each share, combined by Dempster's rule.
    `attention` then trusts n messages by n / (n + 1).
    """
    if model is OpinionModel.BELIEF:
        nothing = np.zeros_like(positive)
        positive, negative = dempster(positive, nothing, nothing, negative)
    trust = messages / (messages + 1) if measure is Measure.ATTENTION else 1.0
    return positive * trust, negative * trust
