"""What a selector is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from numpy.typing import NDArray

from swaywatch.consumers.base.arrays import Bools
from swaywatch.consumers.base.strings import Strings
from swaywatch.selection.choices import Scenario
from swaywatch.selection.inputs.scenarios import Network, network_for
from swaywatch.selection.reach.spread import Ranking
from swaywatch.state.measures.opinions import Opinions
from swaywatch.state.methods import Measure
from swaywatch.state.snapshot import Graph, Snapshot
from swaywatch.state.window.activity import Activity

Model = Mapping[str, NDArray[Any]]
"""All that a selector has learned. The caller keeps it, and it is empty at first."""


@dataclass(frozen=True, eq=False)
class SelectorInput:
    """The users, links and opinions of a window or static graph, and the scenarios to rank."""

    ids: Strings
    graph: Graph
    opinions: Opinions
    measure: Measure
    scenarios: Sequence[Scenario]
    activity: Activity | None = None
    """For selectors that look ahead. A static graph has none."""
    barred: Bools | None = None

    @classmethod
    def of(cls, snapshot: Snapshot, scenarios: Sequence[Scenario]) -> Self:
        """Take what selectors need from a snapshot. No array is copied."""
        return cls(
            ids=snapshot.ids,
            graph=snapshot.graph,
            opinions=snapshot.opinions,
            measure=snapshot.measure,
            scenarios=scenarios,
            activity=snapshot.activity,
            barred=snapshot.barred,
        )

    def network(self, scenario: Scenario) -> Network:
        """Return the graph as a scenario weighs it. Each call builds it anew."""
        network = network_for(scenario, self.graph, self.opinions, self.measure)
        return replace(network, barred=self.barred)


class Outcome(NamedTuple):
    """A selector's ranking for each scenario, and the model to pass to its next call."""

    rankings: Mapping[Scenario, Ranking]
    model: Model
