"""RbneIM: roles, then an embedding, once for a window; then seeds for each scenario.

Equation and algorithm numbers in this folder are those of the paper that proposed RbneIM.
"""

from dataclasses import replace

import numpy as np

from swaywatch.consumers.base.errors import UsageError
from swaywatch.selection.inputs.selector_input import Model, Outcome, SelectorInput
from swaywatch.selection.inputs.ties import Ties
from swaywatch.selection.options import SelectionOptions
from swaywatch.selection.rbneim import similarity
from swaywatch.selection.rbneim.embedding import Embedding, embed
from swaywatch.selection.rbneim.roles import divide
from swaywatch.selection.rbneim.structure import structure_of
from swaywatch.selection.reach.spread import NOBODY, celf, rank_by_score, rank_in_order
from swaywatch.state.methods import Measure


def rbneim(given: SelectorInput, options: SelectionOptions, model: Model) -> Outcome:
    """Choose seeds by how alike users are in the embedding, and label each with their role.

    The model is the embedding, so the next window trains only on what has changed.
    """
    graph, settings = given.graph, options.rbneim
    if not graph.links:
        return Outcome(dict.fromkeys(given.scenarios, NOBODY), {})
    ties = Ties.of(graph)
    if settings.rule == "percolation" and len(ties.users) > similarity.MAX_PERCOLATION_USERS:
        raise UsageError(
            f"RbneIM's percolation rule takes {similarity.MAX_PERCOLATION_USERS:,} users at most, "
            f"and this graph has {len(ties.users):,}: use rule=coverage."
        )
    keys = given.ids.hashes()[ties.users]
    rng = np.random.default_rng(options.random_seed)
    roles = divide(structure_of(ties, keys), settings, options.random_seed)
    earlier = Embedding(**model) if model else None
    embedding = embed(ties, keys, roles.of_user, earlier, settings, rng)
    unit = np.zeros((graph.users, settings.dimensions), np.float32)
    unit[ties.users] = similarity.directions(embedding.vector)

    if settings.rule == "percolation":
        scores = np.zeros(graph.users)
        scores[ties.users] = similarity.percolation_scores(unit[ties.users], settings, rng)
        rankings = {
            each: rank_by_score(given.network(each), scores, options.k) for each in given.scenarios
        }
    else:
        alike = replace(given, graph=similarity.similarity_network(graph, unit, settings))
        rankings = {}
        for each in given.scenarios:
            # The spread of `attention` is the paper's objective, eq. 3.18, taken over two hops.
            chosen = celf(replace(alike.network(each), measure=Measure.ATTENTION), options.k)
            rankings[each] = rank_in_order(given.network(each), chosen.users)

    for each, ranking in rankings.items():
        theirs = roles.of_user[np.searchsorted(ties.users, ranking.users)]
        rankings[each] = ranking._replace(roles=[roles.names[role] for role in theirs])
    return Outcome(rankings, vars(embedding))
