"""Which pairs will be linked in the next hop: candidates, lessons and predictions."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import expit
from scipy.stats import rankdata

from swaywatch.consumers.base.arrays import (
    Bools,
    Floats,
    Ints,
    Vectors,
    locate,
    starts_run,
    sums_by,
)
from swaywatch.consumers.base.table import Table
from swaywatch.selection.inputs.history import IN_A_HOP, History, NextHop, Tallies, decayed
from swaywatch.selection.ls_clique.features import NAMES, Circles, Moment
from swaywatch.selection.ls_clique.lstm import Lstm, Training
from swaywatch.selection.options import LsCliqueOptions
from swaywatch.state.window import pairs

PRESENT, REVERSE, TWO_HOPS = GROUPS = range(3)
"""Why a pair is a candidate."""

_TWO_HOP_DRAWS_PER_LINK = 4
_MOST_TWO_HOP_DRAWS = 250_000
_MOST_POSITIVES = 4000  # Of each group, in one lesson.
_NEGATIVES_PER_POSITIVE = 4
_FEWEST_NEGATIVES = 256
_BATCH = 128
_FEWEST_REVISED = 2048
_KEPT = 16_000
_PAIRS_AT_A_TIME = 4096
_RAREST = 1e-6  # Strangers are never ruled out, so that a set does not end early.
_MEMORY = 0.95
_PROOF = 3.0  # In standard deviations.


class Outlook:
    """The candidate pairs of one window, with its last few snapshots."""

    def __init__(self, history: History, circles: Circles, snapshots: int, rng: Generator) -> None:
        self._circles = circles
        self._moments = []
        for hops in reversed(range(snapshots)):
            then = history.before(hops)
            self.tallies = Tallies.of(then)  # Those of the newest snapshot stay.
            self._moments.append(Moment(then, self.tallies))
        self.users = history.users
        self.links, self.group = _candidates(self._moments[-1], self.tallies, rng)

    def newcomers(self) -> Floats:
        """Count each user's listeners, halving each with every hop since their first act."""
        tallies = self.tallies
        worths = decayed(tallies.oldest)[IN_A_HOP]
        return sums_by(pairs.firsts(tallies.link), worths, self.users)

    def inputs(self, links: Ints) -> Iterator[Vectors]:
        """Yield the network's inputs for these pairs, few enough at a time to stay in the cache."""
        meetings = [moment.meet(links) for moment in self._moments]
        for rows in np.array_split(np.arange(len(links)), 1 + len(links) // _PAIRS_AT_A_TIME):
            part = links[rows]
            circles = self._circles.of_pairs(part)
            inputs = np.empty((len(meetings), len(NAMES), len(part)), np.float32)
            for step, moment, met in zip(inputs, self._moments, meetings, strict=True):
                np.stack(moment.describe(part, met.take(rows), circles), out=step)
            yield inputs

    def linked_in(self, next_hop: NextHop) -> Bools:
        """Mark the candidates whose listener did act on their influencer in the next hop."""
        return locate(np.sort(next_hop.links()), self.links)[1]

    def lesson(self, linked: Bools, rng: Generator) -> Lesson:
        """Keep the pairs that were linked and a sample of the rest, for each group apart."""
        shift = np.zeros(len(self.links), np.float32)
        rows = []
        for each in GROUPS:
            group = self.group == each
            yes, no = np.flatnonzero(group & linked), np.flatnonzero(group & ~linked)
            positives = min(len(yes), _MOST_POSITIVES)
            negatives = min(len(no), max(_NEGATIVES_PER_POSITIVE * positives, _FEWEST_NEGATIVES))
            rows.append(rng.choice(yes, positives, replace=False))
            rows.append(rng.choice(no, negatives, replace=False))
            shift[group] = _log_odds(positives, negatives)
        kept = np.sort(np.concatenate(rows))
        inputs = np.concatenate([part.transpose(2, 0, 1) for part in self.inputs(self.links[kept])])
        return Lesson(inputs, linked[kept].astype(np.float32), shift[kept])


@dataclass(frozen=True, eq=False)
class Lesson(Table):
    """One row for each example. Nothing in it says who they were."""

    inputs: Vectors
    linked: Vectors
    shift: Vectors
    """The log odds of its group in that lesson. The network learns only how a pair differs."""

    def batch(self) -> tuple[Vectors, Vectors, Vectors]:
        """Return the inputs, labels and shifts, laid out as `Lstm.gradient` takes them."""
        return self.inputs.transpose(1, 2, 0), self.linked, self.shift


@dataclass(frozen=True, eq=False)
class Record:
    """How the predictions have fared: sums over recent hops, the older ones fading."""

    caught: Floats
    """How far above the middle the pairs that were then linked had been ranked."""
    linked: Floats
    """Of each group of candidates, those that were linked and those that were not."""
    unlinked: Floats
    unforeseen: Floats
    """Links that were not among the candidates..."""
    newcomers: Floats
    """...and the recent listeners of the users that they could have gone to."""


class Predictor(NamedTuple):
    """All that LS-Clique has learned about which pairs get linked. It is never changed."""

    training: Training
    record: Record
    examples: Lesson
    """A sample of recent lessons, which are gone over again with each new one."""

    @classmethod
    def untaught(cls, options: LsCliqueOptions, rng: Generator) -> Predictor:
        """Return a predictor with random weights, an empty record and no examples."""
        none = np.empty(0, np.float32)
        examples = Lesson(none.reshape(0, options.snapshots, len(NAMES)), none, none)
        record = Record(
            caught=np.zeros(1),
            linked=np.zeros(len(GROUPS)),
            unlinked=np.zeros(len(GROUPS)),
            unforeseen=np.zeros(1),
            newcomers=np.zeros(1),
        )
        return cls(Training.of(_network(options).start(rng)), record, examples)

    @property
    def has_learned(self) -> bool:
        """Whether it has ranked pairs better than chance would, before it was taught them."""
        # A rank by chance is uniform, with a variance of 1 / 12.
        return self.record.caught.item() > _PROOF * math.sqrt(self.record.linked.sum() / 12)

    def taught(
        self, outlook: Outlook, next_hop: NextHop, options: LsCliqueOptions, rng: Generator
    ) -> Predictor:
        """Return the predictor after it is scored, then trained, on what followed a window."""
        linked = outlook.linked_in(next_hop)
        newcomers = outlook.newcomers()
        lesson = outlook.lesson(linked, rng) if linked.any() else None
        caught = self._caught(lesson, options) if lesson and self.training.steps else 0
        news = Record(
            caught=np.array([caught]),
            linked=sums_by(outlook.group, linked, len(GROUPS)),
            unlinked=sums_by(outlook.group, ~linked, len(GROUPS)),
            unforeseen=np.array([np.count_nonzero(newcomers[next_hop.influencer]) - linked.sum()]),
            newcomers=np.array([newcomers.sum()]),
        )
        sums = zip(astuple(self.record), astuple(news), strict=True)
        faded = [_MEMORY * old + new for old, new in sums]
        informed = self._replace(record=Record(*faded))
        # A hop without a link would only push the links out of the examples.
        return informed._trained(lesson, options, rng) if lesson else informed

    def _caught(self, lesson: Lesson, options: LsCliqueOptions) -> float:
        logits = _network(options).logits(self.training.weights, lesson.batch()[0])
        return float(((rankdata(logits) - 0.5) / len(lesson) - 0.5) @ lesson.linked)

    def _trained(self, lesson: Lesson, options: LsCliqueOptions, rng: Generator) -> Predictor:
        network = _network(options)
        training = self.training
        revised = rng.permutation(len(self.examples))[: max(len(lesson), _FEWEST_REVISED)]
        course = Lesson.concat([lesson, self.examples.take(revised)])
        for rows in np.array_split(rng.permutation(len(course)), 1 + len(course) // _BATCH):
            gradient = network.gradient(training.weights, *course.take(rows).batch())
            training = training.after(gradient, options.learning_rate)
        examples = Lesson.concat([self.examples, lesson])
        examples = examples.take(rng.permutation(len(examples))[:_KEPT])
        return self._replace(training=training, examples=examples)

    def chances(self, outlook: Outlook, options: LsCliqueOptions) -> Floats:
        """Return the probability that each of `outlook.links` is acted on in the next hop."""
        network = _network(options)
        weights = self.training.weights
        logits = np.concatenate(
            [network.logits(weights, part) for part in outlook.inputs(outlook.links)]
        )
        chances: Floats = expit(logits + self.usual_log_odds(outlook))
        return chances

    def usual_log_odds(self, outlook: Outlook) -> Floats:
        """Return for each candidate the log odds that its group has had of being linked."""
        return _log_odds(self.record.linked, self.record.unlinked).take(outlook.group)

    def unforeseen(self, outlook: Outlook) -> Floats:
        """Return how many will act on each user without being a candidate, strangers above all."""
        rate = self.record.unforeseen.item() / self.record.newcomers.item()
        return max(rate, _RAREST) * outlook.newcomers()


def _network(options: LsCliqueOptions) -> Lstm:
    slope = None if options.activation == "tanh" else options.slope
    return Lstm(len(NAMES), options.hidden, slope)


def _log_odds(yes: Floats | int, no: Floats | int) -> Floats:
    log_odds: Floats = np.log((yes + 0.5) / (no + 0.5))
    return log_odds


def _candidates(moment: Moment, tallies: Tallies, rng: Generator) -> tuple[Ints, Ints]:
    """Return, with their groups, the links, their reverses and some pairs two ties apart.

    The sample starts from recent listeners. Only those with an audience stand as influencers.
    """
    links = tallies.link
    degrees = np.diff(moment.offsets)
    draws = min(_TWO_HOP_DRAWS_PER_LINK * len(links), _MOST_TWO_HOP_DRAWS)
    recency = 1 / (1 + tallies.newest)
    listeners = np.repeat(pairs.seconds(links), rng.multinomial(draws, recency / recency.sum()))
    reached = listeners
    for _ in range(2):
        reached = moment.others[moment.offsets[reached] + rng.integers(degrees[reached])]
    two_hops = pairs.pair(reached.astype(np.int64), listeners)[reached != listeners]
    heard = np.diff(pairs.row_offsets(links, len(degrees))) > 0
    # A pair that is in several groups counts in the first.
    tagged = np.concatenate(
        [4 * links + PRESENT, 4 * pairs.turned(links) + REVERSE, 4 * two_hops + TWO_HOPS]
    )
    tagged = np.sort(tagged[heard[pairs.firsts(tagged >> 2)]])
    tagged = tagged[starts_run(tagged >> 2)]
    return tagged >> 2, tagged & 3
