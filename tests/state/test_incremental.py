"""After any run of events, the incremental state equals a recomputation from scratch."""

import random
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swaywatch.consumers.events.batch import Origin
from swaywatch.state.methods import Measure, OpinionModel
from swaywatch.state.stream import Stream
from swaywatch.state.window import pairs
from swaywatch.state.window.neighbours import Neighbours
from tests.support import reference
from tests.support.events import (
    EVERYTHING,
    T0,
    USERS,
    columns,
    end_s,
    event,
    finish,
    opinions,
    random_events,
    snapshots,
    weights,
    windowing,
)

seeds = st.integers(0, 2**32)


@given(
    seeds,
    st.sampled_from(Measure),
    st.sampled_from(OpinionModel),
    st.sampled_from([10, 30, 60]),
    st.sampled_from([0, 30]),
)
def test_every_window_equals_a_recomputation(seed, measure, model, window, memory):
    events = random_events(seed)
    shape = windowing(window, hop=10, post_memory=memory)
    taken = {end_s(s): s for s in snapshots(events, shape, measure=measure, opinion=model)}

    had_events = False
    for end in range(10, events[-1]["time"] - T0 + 11, 10):
        acts, scores, count = reference.window_contents(events, T0 + end, window, 10, memory)
        assert (end in taken) == (count > 0 or had_events)
        had_events = count > 0
        if snapshot := taken.get(end):
            expected = reference.link_weights(acts, measure, T0 + end, window, 10)
            linked = {user for link in expected for user in link}
            assert weights(snapshot) == pytest.approx(expected, abs=1e-9)
            assert opinions(snapshot) == {
                user: pytest.approx(reference.opinion(own, measure, model))
                for user, own in scores.items()
            }
            assert (snapshot.events, snapshot.linked_users) == (count, len(linked))
            assert snapshot.ids.decode() == sorted(linked | scores.keys())


def exact(snapshot):
    names = snapshot.names_of(np.arange(len(snapshot.ids)))
    return snapshot.end, snapshot.events, weights(snapshot), opinions(snapshot), names


def deliver(partitions, rng, shape):
    """Hand over the partitions in random stretches, closing windows as they fall due."""
    stream, taken = Stream(shape, EVERYTHING), []
    queues = {Origin("topic", number): list(queue) for number, queue in enumerate(partitions)}
    while unfinished := [origin for origin, queue in queues.items() if queue]:
        stream.watermarks.track(unfinished, 0.0)
        origin, size = rng.choice(unfinished), rng.choice((1, 3, 40))
        stream.accept(origin, columns(queues[origin][:size]), 0.0)
        del queues[origin][:size]
        taken += stream.close_due()
    return [exact(snapshot) for snapshot in (*taken, *finish(stream))]


@given(seeds, st.integers(1, 4))
def test_no_bit_depends_on_partitions_or_on_disorder_within_the_grace(seed, count):
    rng, events = random.Random(seed), random_events(seed, distinct_times=False)
    shape = windowing(grace=5)
    partitions = [[] for _ in range(count)]
    for each in sorted(events, key=lambda each: each["time"] + rng.uniform(0, 5)):
        rng.choice(partitions).append(each)
    assert deliver(partitions, rng, shape) == [exact(s) for s in snapshots(events, shape)]


def test_a_long_history_leaves_no_trace_in_the_last_window():
    rng = random.Random(1)
    events = [
        event(
            time,
            rng.choice(reference.ACTIONS),
            *rng.sample(USERS, 2),
            sentiment=0.1 * (time % 9),
        )
        for time in range(10_000)
    ]
    assert exact(snapshots(events)[-1]) == exact(snapshots(events[-30:])[-1])


@given(seeds)
def test_common_neighbours_match_networkx_as_ties_come_and_go(seed):
    rng, users = random.Random(seed), 12
    neighbours, live = Neighbours(), Counter()

    def packed(links):
        return np.array([pairs.pair(*link) for link in links], np.int64)

    for _ in range(6):
        leaving = rng.sample(list(live.elements()), rng.randint(0, live.total()))
        coming = [tuple(rng.sample(range(users), 2)) for _ in range(rng.randint(0, 60))]
        neighbours.remove(packed(leaving), users)
        neighbours.add(packed(coming), users)
        live = live - Counter(leaving) + Counter(coming)
        graph, links = nx.Graph(list(live)), sorted(live)
        expected = [len(nx.common_neighbors(graph, *link)) for link in links]
        assert neighbours.common(packed(links)).tolist() == expected
