"""LS-Clique: communities, a predicted graph and its cliques once for a window; then seeds.

Equation numbers in this folder are those of "Context propagation based influence maximization
model for dynamic link prediction".
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_limits

from swaywatch.consumers.base.arrays import Floats, Hashes, Ints
from swaywatch.selection.inputs import models
from swaywatch.selection.inputs.history import History, next_hop_of
from swaywatch.selection.inputs.selector_input import Model, Outcome, SelectorInput
from swaywatch.selection.inputs.ties import Ties
from swaywatch.selection.ls_clique.cliques import largest_cliques
from swaywatch.selection.ls_clique.communities import communities_of
from swaywatch.selection.ls_clique.features import Circles
from swaywatch.selection.ls_clique.lstm import Training
from swaywatch.selection.ls_clique.predictor import PRESENT, Lesson, Outlook, Predictor, Record
from swaywatch.selection.ls_clique.profiles import interests_of, profiles_of
from swaywatch.selection.options import LsCliqueOptions, SelectionOptions
from swaywatch.selection.reach.audiences import cover
from swaywatch.selection.reach.spread import rank_in_order
from swaywatch.state.snapshot import Graph
from swaywatch.state.window.activity import Activity
from swaywatch.state.window.pane import Remarks

_UNLIKELY = 0.25  # Of the mean chance that a present link is repeated.


@dataclass(frozen=True, eq=False)
class _Closing:
    end: Ints


def ls_clique(given: SelectorInput, options: SelectionOptions, model: Model) -> Outcome:
    """Choose seeds that cover the predicted graph, favouring users in large cliques.

    The observed graph stands in until the predictor has beaten chance, and for a static graph.
    """
    with threadpool_limits(1):  # More threads would add up in any order.
        return _ls_clique(given, options, model)


def _ls_clique(given: SelectorInput, options: SelectionOptions, model: Model) -> Outcome:
    settings = options.ls_clique
    activity = given.activity
    keys = given.ids.hashes()
    graph = given.graph
    strangers = np.zeros(given.graph.users)
    circles = circles_of(given, keys, settings, np.random.default_rng(options.random_seed))
    if activity:
        rng = np.random.default_rng([options.random_seed, activity.end])
        predictor = _learn(model, keys, activity, settings, rng)
        model = models.pack(**predictor._asdict())
        if graph.links:
            history = History.of(keys, activity)
            closing = _Closing(np.array(activity.end))
            model = {**model, **models.pack(history=history, circles=circles, closing=closing)}
            if predictor.has_learned:
                outlook = Outlook(history, circles, settings.snapshots, rng)
                graph = predicted_graph(outlook, predictor.chances(outlook, settings))
                strangers = predictor.unforeseen(outlook)

    boost = 1 + clique_scores(graph)
    rankings = {}
    for each in given.scenarios:
        observed = given.network(each)
        ahead = replace(given, graph=graph).network(each)
        relevance = observed.mean_relevance(given.graph)
        # On a static graph the aim is spread, in which seeds count. An audience leaves them out.
        seeds = cover(
            ahead.graph,
            elsewhere=strangers * relevance,
            boost=boost * (relevance > 0),
            k=options.k,
            count_self=not activity,
        )
        ranking = rank_in_order(observed, seeds)
        rankings[each] = ranking._replace(communities=circles.community[seeds].tolist())
    return Outcome(rankings, model)


def _learn(
    model: Model, keys: Hashes, activity: Activity, settings: LsCliqueOptions, rng: Generator
) -> Predictor:
    """Teach the predictor what followed the window that the model holds."""
    predictor = predictor_in(model) or Predictor.untaught(settings, rng)
    history = models.part(model, "history", History)
    circles = models.part(model, "circles", Circles)
    if history is None or circles is None:
        return predictor
    next_hop = next_hop_of(history.key, int(model["closing.end"]), keys, activity)
    if next_hop is None:
        return predictor
    outlook = Outlook(history, circles, settings.snapshots, rng)
    return predictor.taught(outlook, next_hop, settings, rng)


def predictor_in(model: Model) -> Predictor | None:
    """Return the predictor that a model holds, or None if it has none yet."""
    training = models.part(model, "training", Training)
    record = models.part(model, "record", Record)
    examples = models.part(model, "examples", Lesson)
    if training is None or record is None or examples is None:
        return None
    return Predictor(training, record, examples)


def circles_of(
    given: SelectorInput, keys: Hashes, settings: LsCliqueOptions, rng: Generator
) -> Circles:
    """Find each user's interests, and cluster the users on links into communities."""
    remarks = given.activity.remarks if given.activity else Remarks.empty()
    ties = Ties.of(given.graph)
    interests = interests_of(given.graph, keys, remarks)
    community = np.zeros(len(keys), np.int64)
    if len(ties.users):
        profiles = profiles_of(ties, keys, interests)
        community[ties.users] = communities_of(profiles, settings.communities, rng)
    return Circles(community, interests)


def predicted_graph(outlook: Outlook, chances: Floats) -> Graph:
    """Return the candidate pairs as a graph weighted by their chances, without unlikely ones."""
    likely = chances >= _UNLIKELY * chances[outlook.group == PRESENT].mean()
    links = outlook.links[likely]
    return Graph.of_links(links, outlook.users, chances[likely])


def clique_scores(graph: Graph) -> Floats:
    """Scale each user's largest clique from 0 to 1 (eq. 23)."""
    ties = Ties.of(graph)
    scores = np.zeros(graph.users)
    sizes = largest_cliques(ties)
    if len(sizes):
        scores[ties.users] = (sizes - sizes.min()) / max(np.ptp(sizes), 1)
    return scores
