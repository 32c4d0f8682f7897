"""The sentences here were written for these tests, and their labels are model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.accuracy import airline_tweets, aucs, net_opinion
from tests.support.data import AIRLINE
from tests.support.events import score


@pytest.mark.parametrize(
    "text",
    [
        "I love this phone",
        "This is great",
        "good",
        '"What a wonderful evening"',
        "Not bad at all, really impressive",
        "Can’t wait for the launch",
        "She killed it on stage",
        "No queue. Great staff",
        "Slow start but a fantastic finish",
        "I like it",
        "🔥🔥🔥",
        "👍",
        "❤️",
    ],
)
def test_clear_praise_is_more_than_half_positive(text):
    assert score(text)[0] > 0.5


@pytest.mark.parametrize(
    "text",
    [
        "I hate this phone",
        "Terrible service",
        "😡",
        "Never again",
        "It&#39;s awful",
    ],
)
def test_a_clear_complaint_is_more_than_half_negative(text):
    assert score(text)[1] > 0.5


@pytest.mark.parametrize(
    "text", ["This is not good", "I don’t like it", "Called twice and got no help"]
)
def test_denied_praise_is_a_complaint(text):
    positive, negative = score(text)
    assert positive == 0 < negative


@pytest.mark.parametrize(
    "text",
    [
        "Meeting @love at https://example.org/great",
        "Please help me find the hall",
        "It looks like a duck",
        "Flying United on Monday",
        "A pain au chocolat for breakfast",
        "Call fail_fast before the loop",
        'Her talk is called "Ugly hacks and horrible code"',
        "So sad to miss the conference this year 😢",
        "Jealous of everyone in the room",
    ],
)
def test_words_that_are_not_the_authors_stance_are_neutral(text):
    assert score(text) == (0, 0)


def test_a_grim_subject_alone_makes_no_detractor():
    # One message is discounted by half, and a detractor needs 0.2.
    assert score("Our new model maps the risk of cancer in rural districts of the north")[1] < 0.4


def test_questions_and_wishes_count_for_less_than_statements():
    stated = score("The sound is good")[0]
    assert score("Is the sound good?")[0] < stated > score("Sound would be good")[0]


@pytest.mark.parametrize(
    ("text", "lang"),
    [
        ("I love this", "de"),
        ("Das war die beste Konferenz und ich komme wieder", None),
        ("Das war die beste Konferenz und ich komme wieder", "en"),
        ("今日はとても良い天気ですね", None),
        ("@someone https://example.org", "en"),
    ],
)
def test_text_that_cannot_be_read_is_no_evidence(text, lang):
    assert score(text, lang) is None


@pytest.mark.parametrize("lang", ["en-GB", "EN", "und", "", "en."])
def test_english_and_unmarked_text_is_scored(lang):
    assert score("I love this", lang) == score("I love this")


def test_only_the_first_2000_characters_count():
    assert score("word " * 400 + "terrible " * 100_000) == (0, 0)


@given(
    st.lists(st.sampled_from("no not so good BAD but ! ? , kind of 😡 least".split()) | st.text())
)
def test_shares_are_a_mass_function(words):
    positive, negative = score(" ".join(words)) or (0, 0)
    assert min(positive, negative) >= 0
    assert positive + negative < 1


def test_net_opinion_separates_the_labelled_airline_tweets(needs):
    positive, negative = aucs(airline_tweets(needs(AIRLINE)), net_opinion)
    assert positive >= 0.87
    assert negative >= 0.77
