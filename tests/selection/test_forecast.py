"""`forecast`, and what it shares with LS-Clique: learning from the past alone."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swaywatch.selection.choices import Scenario
from swaywatch.selection.forecast.regression import Regression
from swaywatch.selection.inputs.history import next_hop_of
from swaywatch.selection.inputs.selector_input import SelectorInput
from swaywatch.selection.options import SelectionOptions
from swaywatch.selection.selectors import SELECTORS
from swaywatch.state.methods import Measure
from tests.support.events import T0, end_s, event, random_events, snapshots, windowing

LEARNERS = [name for name, selector in SELECTORS.items() if selector.learns]


def seeds_by_window(selector, windows, scenarios=(Scenario.ANY,), k=3):
    model, seeds = {}, {}
    for window in windows:
        selector_input = SelectorInput.of(window, scenarios)
        rankings, model = SELECTORS[selector].select(selector_input, SelectionOptions(k=k), model)
        assert all(np.isfinite(array).all() for array in model.values())
        for scenario, ranking in rankings.items():
            assert selector_input.network(scenario).graph.sways_someone()[ranking.users].all()
            assert len(set(ranking.users)) == len(ranking.users) <= k
        seeds[end_s(window)] = [window.ids.take(each.users).decode() for each in rankings.values()]
    return seeds


def test_the_regression_finds_the_true_weights_whatever_the_volume():
    rng, truth = np.random.default_rng(0), np.array([0.8, -0.5, 0])
    regression = Regression.starting_from(np.zeros(3), 0.0)
    for level in rng.normal(-1, 1, 30):
        features = rng.normal(size=(500, 3)).astype(np.float32)
        counts = rng.poisson(np.exp(features @ truth + level))
        regression = regression.after(features, counts)
    assert regression.weights == pytest.approx(truth, abs=0.04)
    assert regression.rates(features).sum() == pytest.approx(counts.sum())


def test_it_learns_that_a_post_draws_a_crowd_in_the_next_hop():
    rng, events = random.Random(0), []
    posters = [f"star{rng.randrange(8)}" for _ in range(40)]
    for hop, poster in enumerate(posters):
        events += [event(10 * hop, "like", f"f{hop}-{n}", f"star{n}") for n in range(8)]
        events += [event(10 * hop, "like", f"g{hop}-{n}", posters[hop - 1]) for n in range(20)]
        events.append(event(10 * hop + 9, "post", poster))
    seeds = seeds_by_window("forecast", snapshots(events), k=1)
    assert [each[0][0] for each in seeds.values()][20:] == posters[20:]


def test_one_event_a_hop_does_not_lead_it_to_chase_noise():
    rng = random.Random(0)
    stars = rng.choices(range(40), [1 / (rank + 1) for rank in range(40)], k=700)
    events = [event(n, "like", f"fan{n}", f"star{star}") for n, star in enumerate(stars)]
    seeds = seeds_by_window("forecast", snapshots(events, windowing(300, 1)), k=3)
    expected = [sum(1 / (int(user[4:]) + 1) for user in seeds[end][0]) for end in range(300, 700)]
    assert np.mean(expected) > 0.95 * (1 + 1 / 2 + 1 / 3)


def test_it_passes_over_an_account_whose_audience_is_already_covered():
    crowds = {"a": range(30), "b": range(29), "c": range(100, 115)}
    events = [
        event(10 * hop, "like", f"fan{fan}", star)
        for hop in range(12)
        for star, fans in crowds.items()
        for fan in fans
    ]
    [last] = seeds_by_window("forecast", snapshots(events), k=2)[120]
    assert last in (["a", "c"], ["b", "c"])


@pytest.mark.parametrize("selector", LEARNERS)
@settings(max_examples=25)
@given(st.integers(0, 2**32), st.sampled_from(Measure), st.sampled_from([10, 30]))
def test_any_stream_with_any_windows_skipped_gives_valid_seeds(selector, seed, measure, window):
    rng = random.Random(seed)
    windows = snapshots(random_events(seed), windowing(window, 10), measure=measure)
    seen = [each for each in windows if rng.random() < 0.8][:12]
    assert len(seeds_by_window(selector, seen, list(Scenario))) == len(seen)


def test_the_sequel_is_the_whole_next_hop_or_nothing():
    acts = [(0, "x", "a"), (10, "x", "a"), (11, "x", "a"), (12, "new", "a"), (13, "x", "other")]
    events = [event(time, "like", *ends) for time, *ends in [*acts, (20, "y", "a"), (45, "y", "a")]]
    first, *later = snapshots(events)
    sequels = [
        next_hop_of(first.ids.hashes(), first.end, w.ids.hashes(), w.activity) for w in later
    ]
    # The windows that end at 20, 30 and 40 hold the hop from 10. Users a and x are 0 and 1.
    assert [each and each.listener.tolist() for each in sequels] == [[-1, 1]] * 3 + [None]
    assert {user for each in sequels[:3] for user in each.influencer} == {0}
    partial = snapshots(events[:3])[-1]
    assert (
        next_hop_of(first.ids.hashes(), first.end, partial.ids.hashes(), partial.activity) is None
    )


@pytest.mark.parametrize("selector", LEARNERS)
def test_a_model_holds_nothing_of_an_account_that_was_forgotten(selector):
    events = [event(time, "reply", "fan", star, text="#tag") for time in (0, 10) for star in "ab"]
    events += [event(11, "post", "a"), event(20, "forget", "a"), event(30, "post", "fan")]
    windows, model, held = snapshots(events), {}, []
    key = windows[0].ids.hashes()[0].tobytes()
    for window in windows:
        model = (
            SELECTORS[selector]
            .select(SelectorInput.of(window, []), SelectionOptions(), model)
            .model
        )
        held.append(any(key in array.tobytes() for array in model.values()))
    assert held == [True, True, False, False]


def test_posts_and_hashtags_leave_with_their_window_a_delete_or_a_forget():
    events = [
        event(0, "post", "a", text="#Tea and #tea, not #1, a#b or &#39;"),
        event(1, "reply", "b", "a", text="#TEA", id="r"),
        event(2, "post", "c"),
        event(3, "reply", "d", "a", text="no tag"),
        event(10, "delete", ref="r"),
        event(20, "forget", "c"),
        event(30, "like", "d", "a"),
    ]
    remarks = [window.activity.remarks for window in snapshots(events)]
    assert [(each.time // 10**6 - T0).tolist() for each in remarks] == [[0, 1, 2], [0, 2], [0], []]
    tea, again, none = remarks[0].topics.tolist()
    assert (tea, tea.bit_count(), none) == (again, 1, 0)
