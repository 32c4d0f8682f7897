"""Seeds of a graph that does not change: what `swaywatch select` and Python callers share."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import ValidationError

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.graphs.links import id_of, links_of
from swaywatch.selection.choices import Cascade, Scenario, SelectorName
from swaywatch.selection.inputs.selector_input import SelectorInput
from swaywatch.selection.options import SelectionOptions, complaint_of
from swaywatch.selection.reach.cascades import Simulation, simulate
from swaywatch.selection.reach.spread import Ranking
from swaywatch.selection.selectors import SELECTORS
from swaywatch.state.measures.opinions import Opinions
from swaywatch.state.static import StaticGraph

_ROUNDED_SUM = 1.001  # Files hold weights such as 0.1667.


@dataclass(frozen=True)
class Selection:
    """The seeds that `select` chose, and how far they reach."""

    seeds: list[Hashable]
    """The graph's own nodes, best first."""
    gains: list[float]
    """What each seed adds to the two-hop spread of those before it."""
    spread: float
    roles: list[str] | None
    """From `rbneim`."""
    communities: list[int] | None
    """From `ls-clique`."""
    guarantee: float | None
    """From `ris`: the share of the best possible cascade that these seeds are certain to reach."""
    simulated: Simulation | None
    """With `evaluate=True`."""


def select(
    graph: Any,
    k: int = 50,
    selector: str = "celf",
    *,
    weighted: bool = False,
    undirected: bool = False,
    **options: Any,
) -> Selection:
    """Choose at most k seeds of a networkx graph, in which an edge u → v means that u sways v.

    A link weighs 1 / the in-degree of v or, if `weighted`, its `weight` attribute. The other
    options are those of `swaywatch select`, such as `model="lt"`, `evaluate=True` and
    `rbneim={"walks": 10}`. A wrong option or weight raises a ValueError.

    >>> import networkx as nx
    >>> select(nx.karate_club_graph(), k=2).seeds
    [33, 0]
    """
    if not hasattr(graph, "adjacency"):
        raise TypeError(f"Expected a networkx graph, not {type(graph).__name__}.")
    if "selectors" in options:
        raise UsageError("Name one selector at a time, with selector=.")
    selector = selector.lower()
    if selector not in SELECTORS:
        raise UsageError(f"The selector {selector!r} is not one of {', '.join(SELECTORS)}.")
    try:
        checked = SelectionOptions(k=k, **options)
    except ValidationError as error:
        location = error.errors()[0]["loc"]
        source = str(location[0]) if location else "The call"
        raise UsageError(complaint_of(error, source)) from None
    static = StaticGraph.of(links_of(graph, weighted), undirected)
    ranking = rank(static, SelectorName(selector), checked)
    nodes = {id_of(node): node for node in graph}
    return Selection(
        seeds=[nodes[each] for each in static.ids.take(ranking.users).decode()],
        gains=ranking.gains.tolist(),
        spread=float(ranking.gains.sum()),
        roles=None if ranking.roles is None else list(ranking.roles),
        communities=None if ranking.communities is None else list(ranking.communities),
        guarantee=ranking.guarantee,
        simulated=evaluate(static, ranking, checked) if checked.evaluate else None,
    )


def input_of(static: StaticGraph, options: SelectionOptions) -> SelectorInput:
    """Return a static graph as a `SelectorInput`: no opinions, and only the scenario `any`."""
    no_opinions = Opinions.unknown(static.graph.users)
    return SelectorInput(static.ids, static.graph, no_opinions, options.measure, [Scenario.ANY])


def rank(static: StaticGraph, name: SelectorName, options: SelectionOptions) -> Ranking:
    """Run one selector on a static graph, with nothing learned before.

    Under the linear threshold model, weights into a user that exceed 1 raise `UsageError`.
    """
    if options.model is Cascade.LINEAR_THRESHOLD:
        _check_thresholds(static)
    outcome = SELECTORS[name].select(input_of(static, options), options, {})
    return outcome.rankings[Scenario.ANY]


def evaluate(static: StaticGraph, ranking: Ranking, options: SelectionOptions) -> Simulation:
    """Simulate `options.runs` cascades from the ranked seeds."""
    # Not the numbers that chose the seeds.
    rng = np.random.default_rng([options.random_seed, 1])
    return simulate(static.graph, ranking.users, options.model, options.runs, rng)


def _check_thresholds(static: StaticGraph) -> None:
    totals = static.graph.incoming(static.graph.weights)
    too_heavy = np.flatnonzero(totals > _ROUNDED_SUM)
    if len(too_heavy):
        user = too_heavy[0]
        raise UsageError(
            f"The weights into {static.ids.cell(user).decode()} add up to {totals[user]:.4g}, and "
            "the linear threshold model allows 1 at most: scale them, or use the model ic."
        )
