import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swaywatch.consumers.base.strings import Strings
from swaywatch.consumers.events.campaigns import Matcher
from swaywatch.daemon.config.campaigns import Campaign
from swaywatch.selection.choices import Scenario
from swaywatch.selection.inputs.selector_input import SelectorInput
from swaywatch.selection.options import SelectionOptions
from swaywatch.selection.selectors import SELECTORS
from swaywatch.state.window.follows import Follows
from tests.support import reference
from tests.support.events import (
    end_s,
    event,
    opinions,
    random_events,
    snapshots,
    weights,
    windowing,
)

TEA = Campaign(
    name="tea", terms=["tea", "#Earl Grey", "c++", "茶", "राम"], exclude_terms=["tea party"]
)
COFFEE = Campaign(name="coffee", terms="coffee, straße")


@pytest.mark.parametrize(
    ("text", "bits"),
    [
        ("TEA!", 1),
        ("#tea and @coffee", 3),
        ("earl\n#grey", 1),
        ("I like C++.", 1),
        ("我喜欢茶叶", 1),
        ("ＴＥＡを飲む", 1),
        ("STRASSE", 2),
        ("Tea™", 1),
        ("राम", 1),
        ("रामायण", 0),
        ("team steam tea_cup teaé", 0),
        ("tea at the Tea  Party, with coffee", 2),
    ],
)
def test_terms_match_whole_words_in_any_case(text, bits):
    assert Matcher([TEA, COFFEE])(text) == bits


def links_of(events, campaign="tea"):
    taken = snapshots(events, windowing(60, 10), [TEA, COFFEE])
    return sorted(weights([each for each in taken if each.campaign == campaign][-1]))


@pytest.mark.parametrize("gap", [0, 1, 10])
def test_a_whole_thread_belongs_to_the_campaigns_of_its_first_post(gap):
    events = [
        event(0, "post", "u0", id="p0", text="tea"),
        event(0, "post", "x", id="q", text="rain"),
    ]
    events += [event(n * gap, "reply", f"u{n}", id=f"p{n}", ref=f"p{n - 1}") for n in range(1, 5)]
    events += [event(40, "like", "y", ref="q"), event(41, "quote", "z", ref="p4", text="coffee")]
    assert links_of(events) == [*((f"u{n}", f"u{n + 1}") for n in range(4)), ("u4", "z")]
    assert links_of(events, "coffee") == [("u4", "z")]


def test_a_follow_counts_where_its_target_takes_part_in_some_other_way():
    events = [event(0, "post", "star", text="tea"), event(1, "post", "other", text="coffee")]
    events += [event(11, "follow", "a", "star"), event(12, "follow", "b", "other")]
    events += [event(21, "follow", "c", "a"), event(22, "follow", "d", "star")]
    assert links_of(events) == [("star", "a"), ("star", "d")]
    assert links_of([*events, event(30, "unfollow", "a", "star")]) == [("star", "d")]
    assert links_of([*events, event(75, "follow", "e", "star")]) == [("star", "d")]


@settings(max_examples=settings().max_examples // 8)
@given(st.integers(0, 2**32))
def test_campaigns_together_have_the_windows_that_they_have_apart(seed):
    rng, campaigns = random.Random(seed), [TEA, COFFEE, Campaign(name="all")]
    texts = [None, None, "tea", "coffee", "tea coffee", "rain"]
    events = [each | {"text": rng.choice(texts)} for each in random_events(seed)]

    def windows(group, name):
        return [
            (end_s(s), s.events, s.warming_up, s.partial, weights(s), opinions(s))
            for s in snapshots(events, windowing(post_memory=30), group)
            if s.campaign == name
        ]

    for campaign in campaigns:
        assert windows(campaigns, campaign.name) == windows([campaign], campaign.name)


@pytest.mark.parametrize("selector", SELECTORS)
def test_an_excluded_account_is_no_seed_whether_listed_by_id_or_by_name(selector):
    events = [
        event(0, "like", f"{star}{n}", star) for star in ("Brand", "7", "z") for n in range(5)
    ]
    events += [event(1, "like", "Brand", "a"), event(2, "profile", "7", names={"7": "Bot"})]
    [window] = snapshots(events, campaigns=[Campaign(name="c", exclude_accounts=["brand", "@BOT"])])
    ranking = SELECTORS[selector].select(
        SelectorInput.of(window, [Scenario.ANY]), SelectionOptions(), {}
    )[0]["any"]
    gains = dict(zip(window.ids.take(ranking.users).decode(), ranking.gains, strict=True))
    assert gains.keys() == {"a", "z"}
    assert gains["a"] == pytest.approx(1 + 0.2 + 5 * 0.2 * 0.2)


def test_a_standing_follow_supports_a_link_until_it_is_withdrawn():
    followed, followers = Strings.of([b"a", b"a", b"x", b"y"]), Strings.of([b"v"] * 4)
    events = [event(0, "like", "v", "a"), event(0, "like", "w", "a")]
    events += [event(10, "unfollow", "v", "x"), event(20, "unfollow", "v", "a")]
    taken = snapshots(
        events, windowing(60, 10), follows=Follows(followed.hashes(), followers.hashes())
    )
    for window, worth, accounts in zip(taken, 0.5 ** np.arange(3), (3, 2, None), strict=True):
        liked = (worth / (worth + 4), 0)
        follow = [(1 / (accounts + 4), 0)] if accounts else []
        expected = {("a", "v"): reference.fuse([liked, *follow]), ("a", "w"): worth / (worth + 4)}
        assert weights(window) == pytest.approx(expected)
