"""The selectors, by name."""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple, Protocol

from swaywatch.consumers.base.threads import in_threads
from swaywatch.selection.choices import SelectorName
from swaywatch.selection.inputs.scenarios import Network
from swaywatch.selection.inputs.selector_input import Model, Outcome, SelectorInput
from swaywatch.selection.leaderboard import leaderboard
from swaywatch.selection.options import SelectionOptions
from swaywatch.selection.pagerank import pagerank
from swaywatch.selection.reach.spread import Ranking, celf
from swaywatch.selection.ris import ris


class Select(Protocol):
    """The function that every selector provides."""

    def __call__(self, given: SelectorInput, options: SelectionOptions, model: Model) -> Outcome:
        """Rank at most k seeds for each scenario, with their gains in the two-hop spread.

        The same arguments give the same outcome, and are left unchanged.
        """


class Selector(NamedTuple):
    """A selector's function, and what the daemon must know to schedule it."""

    select: Select
    slow: bool = False
    """Runs in a worker process."""
    learns: bool = False
    """Its seeds depend on the windows before."""


def _each_scenario(
    rank: Callable[[Network, SelectorInput, SelectionOptions], Ranking], in_parallel: bool = True
) -> Select:
    def select(given: SelectorInput, options: SelectionOptions, model: Model) -> Outcome:
        rankings = in_threads(
            lambda each: rank(given.network(each), given, options),
            given.scenarios,
            rows=given.graph.links if in_parallel else 0,
        )
        return Outcome(dict(zip(given.scenarios, rankings, strict=True)), model)

    return select


def _on_first_use(name: str) -> Select:
    """Import a selector only when it is called: gensim and scikit-learn each take a second."""

    def select(given: SelectorInput, options: SelectionOptions, model: Model) -> Outcome:
        loaded: Select = getattr(import_module(f"swaywatch.selection.{name}.selector"), name)
        return loaded(given, options, model)

    return select


SELECTORS = {
    SelectorName.CELF: Selector(_each_scenario(lambda network, _, o: celf(network, o.k))),
    SelectorName.RBNEIM: Selector(_on_first_use("rbneim"), slow=True, learns=True),
    SelectorName.LS_CLIQUE: Selector(_on_first_use("ls_clique"), slow=True, learns=True),
    SelectorName.FORECAST: Selector(_on_first_use("forecast"), slow=True, learns=True),
    SelectorName.RIS: Selector(
        _each_scenario(lambda network, _, o: ris(network, o), in_parallel=False), slow=True
    ),
    SelectorName.LEADERBOARD: Selector(
        _each_scenario(lambda network, _, o: leaderboard(network, o.k))
    ),
    SelectorName.PAGERANK: Selector(
        _each_scenario(lambda network, given, o: pagerank(network, given.graph, o.k))
    ),
}
