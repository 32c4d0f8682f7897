"""`swaywatch select`: the seeds of a static graph."""

import logging
import sys
import time
from collections.abc import Mapping

from swaywatch.consumers.base.errors import SwaywatchError, UsageError
from swaywatch.consumers.formats.lines import name_of
from swaywatch.consumers.graphs.graph_files import read_graph
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.offline.inputs import total_size
from swaywatch.daemon.render.terminal import print_json, progress
from swaywatch.daemon.results.messages import GraphSize
from swaywatch.daemon.results.reports import Seconds, Simulated, StaticSeeds
from swaywatch.daemon.results.seed_sets import DECIMALS, guarantee_of, seeds_of, spread_of
from swaywatch.selection.choices import SelectorName
from swaywatch.selection.inputs.rehearsal import rehearse
from swaywatch.selection.static import evaluate, rank
from swaywatch.state.measures.opinions import Opinions
from swaywatch.state.static import StaticGraph

logger = logging.getLogger(__name__)


def main(settings: Settings, path: str) -> None:
    """Read the graph, and print each selector's seeds."""
    began_s = time.perf_counter()
    with progress("Reading", total_size([path])) as advance:
        links = read_graph(path, settings.weighted, advance)
        static, names = StaticGraph.of(links, settings.undirected), links.names
    del links
    graph = static.graph
    if not graph.links:
        raise UsageError(f"There is no link between two users in {name_of(path)}.")
    if graph.links > settings.max_links:
        raise SwaywatchError(
            f"{name_of(path)} has {graph.links:,} links, more than --max-links "
            f"({settings.max_links:,}): raise that limit if memory allows."
        )
    size = GraphSize(users=int(graph.linked().sum()), links=graph.links, events=0)
    logger.info("Read %s users and %s directed links.", f"{size.users:,}", f"{size.links:,}")
    read_s = time.perf_counter() - began_s

    for name in settings.selectors:
        with progress(f"Running {name}", None):
            result = _select(name, static, names, size, read_s, settings)
        if settings.as_json:
            print_json([result])
        else:
            from swaywatch.daemon.render.tables import print_static

            print_static(result, settings.rows_shown())
        sys.stdout.flush()


def _select(
    name: SelectorName,
    static: StaticGraph,
    names: Mapping[str, str],
    size: GraphSize,
    read_s: float,
    settings: Settings,
) -> StaticSeeds:
    began_s = time.perf_counter()
    rehearse(name, settings)
    ready_s = time.perf_counter()
    ranking = rank(static, name, settings)
    select_s = time.perf_counter() - ready_s

    simulated = None
    if settings.evaluate:
        model, runs, mean, error = evaluate(static, ranking, settings)
        simulated = Simulated(
            model=model, runs=runs, mean=round(mean, DECIMALS), error=round(error, DECIMALS)
        )
    labels = [names.get(user) for user in static.ids.take(ranking.users).decode()]
    no_opinions = Opinions.unknown(static.graph.users)
    return StaticSeeds(
        selector=name,
        graph=size,
        spread=spread_of(ranking),
        guarantee=guarantee_of(ranking),
        simulated=simulated,
        seeds=seeds_of(ranking, static.ids, static.graph, no_opinions, labels),
        seconds=Seconds(
            load=round(read_s + ready_s - began_s, DECIMALS), select=round(select_s, DECIMALS)
        ),
    )
