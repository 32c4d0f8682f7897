import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swaywatch.consumers.base.times import SECOND, format_time, parse_duration, parse_time
from swaywatch.consumers.events.batch import UNSCORED
from swaywatch.consumers.events.canonical_json import records_of
from swaywatch.consumers.events.event import Event, Kind, parse_event
from tests.support.events import T0, columns, event, passing, read

GOOD = event(0, "like", "a", "b")


@pytest.mark.parametrize(
    "written",
    [
        "2023-11-15T00:00:00Z",
        "2023-11-15t00:00:00z",
        "2023-11-15 00:00:00",
        "2023-11-15T01:30:00.000000000+01:30",
        "2023-11-15",
        *(T0 * 1000**power for power in range(4)),
        float(T0),
        f"{T0}",
        f" {T0}000.0 ",
    ],
)
def test_each_spelling_of_a_time_is_the_same_moment(written):
    assert columns([{**GOOD, "time": written}]).time.tolist() == [T0 * SECOND]


@given(st.integers(0, 4 * 10**15))
def test_a_formatted_time_reads_back_the_same(microseconds):
    assert parse_time(format_time(microseconds)) == microseconds


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("1.5H", 5400), ("1h 30m", 5400), ("0", 0)]
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds * SECOND


def test_ids_are_text_and_an_integer_is_its_digits():
    events = columns([event(0, " Reply ", 2**70, "é\0", extra={"ignored": [1]})])
    assert (events.actor.decode(), events.target.decode()) == ([str(2**70)], ["é\0"])
    assert events.kind.tolist() == [Kind.REPLY]


def test_a_leap_second_is_the_second_before_it():
    assert parse_time("2016-12-31T23:59:60Z") == parse_time("2016-12-31T23:59:59Z")


def test_text_cut_in_the_middle_of_an_emoji_is_still_read():
    cut, whole = (
        {**GOOD, "actor": "😀\\ud83d", "text": text} for text in ("great \ud83d", "great")
    )
    events = columns([cut, whole])
    assert events.actor.decode() == ["😀\\ud83d"] * 2
    assert events.positive[0] == events.positive[1] > 0


def test_a_sentiment_replaces_the_scoring_of_the_text():
    events = columns([{**GOOD, "text": "I love it", "sentiment": -0.25}, GOOD])
    assert (events.positive.tolist(), events.negative.tolist()) == (
        [0, UNSCORED],
        [250_000, UNSCORED],
    )


def test_a_sentiment_may_be_written_as_text():
    assert columns([{**GOOD, "sentiment": " -0.5"}]).negative.tolist() == [500_000]


@pytest.mark.parametrize(
    "odd", [float("nan"), float("inf"), 1.5, 10**400, True, "nan", "7", "so-so", "", [1], {}]
)
def test_an_odd_sentiment_loses_only_the_sentiment(odd):
    events = columns([{**GOOD, "text": "great", "sentiment": odd}, {**GOOD, "text": "great"}])
    assert events.positive[0] == events.positive[1] > 0


def test_bytes_that_are_not_utf8_cost_only_their_characters():
    fields = {**GOOD, "text": "café is great", "mentions": ["zoé", "c"]}
    record = json.dumps(fields, ensure_ascii=False).encode("latin-1")
    [passed_on] = map(json.loads, records_of(passing([record])))
    assert (passed_on["text"], passed_on["mentions"]) == ("caf\ufffd is great", ["c"])
    assert parse_event(record)["text"] == passed_on["text"]


def nested(depth):
    return (
        json.dumps(GOOD)[:-1].encode() + b', "x":' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"
    )


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (b'{"time": 17', "not valid JSON"),
        (b'{"kind": "post", "actor": "\xff", "time": %d}' % T0, "actor is not UTF-8"),
        (b"[1, 2]", "not a JSON object"),
        ({"time": T0, "actor": "a"}, "kind is missing"),
        ({"kind": "post", "actor": "a"}, "time is missing"),
        ({**GOOD, "actor": ""}, "actor is missing"),
        ({"kind": "delete"}, "ref is missing"),
        ({**GOOD, "kind": "poke"}, "kind 'poke' is not one of"),
        ({**GOOD, "time": "yesterday"}, "time 'yesterday' is neither"),
        ({**GOOD, "time": True}, "time True is neither"),
        ({**GOOD, "time": 20260101}, "before 1990"),
        ({**GOOD, "time": -5}, "before 1990"),
        ({**GOOD, "time": "2999-01-01T00:00:00Z"}, "five minutes ahead"),
        ({**GOOD, "time": 10**40}, "five minutes ahead"),
        ({**GOOD, "actor": 1.23e18}, "actor 1.23e+18 is neither a string nor a whole number"),
        ({**GOOD, "target": "é" * 257}, "longer than 512 bytes"),
        ({**GOOD, "mentions": ["x"] * 1001}, "more than 1,000"),
        pytest.param(nested(101), "nested deeper than 100", id="deep"),
        pytest.param(nested(100_000), "nested deeper than 100", id="very deep"),
        pytest.param({**GOOD, "text": "x" * 2**23}, "larger than 8 MiB", id="large"),
    ],
)
def test_a_bad_record_is_rejected_with_its_place_and_cause_and_harms_no_neighbour(record, cause):
    batch = read([{**GOOD, "actor": "before"}, record, {**GOOD, "actor": "after"}])
    assert batch.events.actor.decode() == ["before", "after"]
    [rejection] = batch.rejections
    assert str(rejection).startswith("test, line 2: ")
    assert cause in rejection.cause
    assert len(rejection.head) == min(rejection.length, 65_536)


def test_records_just_within_the_limits_are_accepted():
    batch = read([nested(100), {**GOOD, "target": "é" * 256, "mentions": ["x"] * 1000}])
    assert len(batch.events) == 2


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)
mutants = st.dictionaries(st.sampled_from(list(Event.__annotations__)), values, max_size=2)


@given(st.lists(st.binary() | mutants.map(lambda changes: GOOD | changes), max_size=6))
def test_every_record_is_an_event_a_skip_or_a_rejection(records):
    batch = read(records)
    assert len(batch.events) + batch.skipped.total() + len(batch.rejections) == len(records)
