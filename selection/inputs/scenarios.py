"""Scenarios weigh each link by the opinions at its two ends."""

from dataclasses import dataclass

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Floats, offsets_of
from swaywatch.selection.choices import Scenario
from swaywatch.state.measures.opinions import Opinions
from swaywatch.state.methods import Measure
from swaywatch.state.snapshot import Graph

# Under `attention`, how far one opinion must exceed the other to make an advocate or detractor.
CLEAR_STANCE = 0.2
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Network:
    """The graph as one scenario sees it. Links that it rules out are gone."""

    graph: Graph
    relevance: Floats | None
    """The factor that the scenario put on each link. None where all are 1."""
    measure: Measure
    barred: Bools | None = None
    """They are never seeds, but influence still passes through them."""

    def eligible(self) -> Bools:
        """Mark the users who can be seeds: they have a link with weight, and are not barred."""
        sways = self.graph.sways_someone()
        return sways if self.barred is None else sways & ~self.barred

    def listener_counts(self) -> Floats:
        """Count each user's listeners, each by the factor on their link."""
        counts = self.graph.audiences().astype(np.float64)
        if self.relevance is not None:
            users = np.flatnonzero(counts)
            counts[users] = np.add.reduceat(self.relevance, self.graph.offsets[users])
        return counts

    def mean_relevance(self, whole: Graph) -> Floats:
        """Return the mean factor on each user's links in `whole`, or 0 if they cannot be a seed."""
        totals = self.listener_counts() * self.eligible()
        return totals / np.maximum(whole.audiences(), 1)


def network_for(scenario: Scenario, graph: Graph, opinions: Opinions, measure: Measure) -> Network:
    """Multiply each link's weight by the scenario's factor, and drop those whose factor is 0."""
    if scenario is Scenario.ANY:
        return Network(graph, None, measure)
    speaker, listener = _factors(scenario, opinions, measure)
    speakers = np.flatnonzero(speaker > 0)
    audiences = graph.audiences()[speakers]
    sources = np.repeat(speakers, audiences)
    links = np.arange(len(sources)) + np.repeat(
        graph.offsets[speakers] - offsets_of(audiences)[:-1], audiences
    )
    relevance = speaker[sources]
    if listener is not None:
        relevance *= listener[graph.listeners[links]]
        kept = relevance > 0
        sources, links, relevance = sources[kept], links[kept], relevance[kept]
    offsets = offsets_of(np.bincount(sources, minlength=graph.users))
    weighted = Graph(offsets, graph.listeners[links], graph.weights[links] * relevance)
    return Network(weighted, relevance, measure)


def _factors(
    scenario: Scenario, opinions: Opinions, measure: Measure
) -> tuple[Floats, Floats | None]:
    """Return each user's factor as an influencer and, where it matters, as a listener."""
    positive, negative = opinions.positive, opinions.negative
    own, opposite = (negative, positive) if scenario is Scenario.NEGATIVE else (positive, negative)
    paper = measure is Measure.PAPER
    speaker = own if paper else np.where(own - opposite >= CLEAR_STANCE - _ROUNDING, own, 0.0)
    # The paper counts a silent listener as both friendly and sceptical; `attention` as neither.
    if scenario is Scenario.POSITIVE_POSITIVE:
        return speaker, (1.0 - negative) if paper else positive
    if scenario is Scenario.POSITIVE_NEGATIVE:
        return speaker, (1.0 - positive) if paper else negative
    return speaker, None
