"""Words rankings as seed sets."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from swaywatch.consumers.base.arrays import Bools
from swaywatch.consumers.base.strings import Strings
from swaywatch.consumers.base.times import format_time
from swaywatch.daemon.results.messages import Change, GraphSize, Opinion, Seed, SeedSet, Span
from swaywatch.daemon.shifts.recent_results import RecentResults
from swaywatch.selection.choices import key_of
from swaywatch.selection.reach.overlap import rank_biased_overlap
from swaywatch.selection.reach.spread import Ranking
from swaywatch.state.measures.opinions import Opinions
from swaywatch.state.snapshot import Graph, Snapshot

DECIMALS = 6


def seed_set_of(
    snapshot: Snapshot, selector: str, scenario: str, ranking: Ranking, recent: RecentResults
) -> SeedSet:
    """Return the message for a ranking. Its `shift` compares it with the key's previous set."""
    key, end = key_of(snapshot.campaign, selector, scenario), format_time(snapshot.end)
    seeds = seeds_of(
        ranking,
        snapshot.ids,
        snapshot.graph,
        snapshot.opinions,
        snapshot.names_of(ranking.users),
        snapshot.watched,
    )
    trail = recent.trails.get(key)
    return SeedSet(
        id=f"{key}/{end}{_id_suffix(snapshot)}",
        campaign=snapshot.campaign,
        selector=selector,
        scenario=scenario,
        measure=snapshot.measure,
        window=Span(start=format_time(snapshot.start), end=end),
        warming_up=snapshot.warming_up,
        partial=snapshot.partial,
        whole=snapshot.whole or None,
        graph=GraphSize(
            users=snapshot.linked_users, links=snapshot.graph.links, events=snapshot.events
        ),
        spread=spread_of(ranking),
        guarantee=guarantee_of(ranking),
        seeds=seeds,
        shift=_change(trail[-1].seeds, [seed.user for seed in seeds]) if trail else None,
    )


def seeds_of(
    ranking: Ranking,
    ids: Strings,
    graph: Graph,
    opinions: Opinions,
    names: Sequence[str | None],
    watched: Bools | None = None,
) -> list[Seed]:
    """Return a seed for each user of the ranking. `names` are theirs, in the same order."""
    users, offsets = ranking.users, graph.offsets
    opinions = opinions.take(users)
    nothing = [None] * len(users)
    marks = nothing if watched is None else [each or None for each in watched[users].tolist()]
    columns: dict[str, Iterable[Any]] = {
        "rank": range(1, len(users) + 1),
        "user": ids.take(users).decode(),
        "name": names,
        "gain": ranking.gains.round(DECIMALS).tolist(),
        "audience": (offsets[users + 1] - offsets[users]).tolist(),
        "opinion": map(
            opinion_of, opinions.positive.tolist(), opinions.negative.tolist(), opinions.messages
        ),
        "role": ranking.roles or nothing,
        "community": ranking.communities or nothing,
        "watched": marks,
    }
    return [
        Seed(**dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)
    ]


def spread_of(ranking: Ranking) -> float:
    """Return the sum of the gains, rounded as messages give it."""
    return round(float(ranking.gains.sum()), DECIMALS)


def guarantee_of(ranking: Ranking) -> float | None:
    """Round down, to claim no more than is certified."""
    return None if ranking.guarantee is None else math.floor(ranking.guarantee * 1e4) / 1e4


def opinion_of(positive: float, negative: float, messages: int) -> Opinion | None:
    """Return the rounded masses, or None for an account with no scored message."""
    if not messages:
        return None
    positive, negative = round(positive, DECIMALS), round(negative, DECIMALS)
    unknown = round(max(0.0, 1.0 - positive - negative), DECIMALS)
    return Opinion(positive=positive, negative=negative, unknown=unknown)


def _id_suffix(snapshot: Snapshot) -> str:
    if snapshot.whole:
        return "/whole"
    return "/partial" if snapshot.partial else ""


def _change(before: Sequence[str], after: Sequence[str]) -> Change:
    stayed = set(before) & set(after)
    return Change(
        entered=[user for user in after if user not in stayed],
        exited=[user for user in before if user not in stayed],
        overlap=round(rank_biased_overlap(before, after), DECIMALS),
    )
