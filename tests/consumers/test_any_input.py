"""Arbitrary bytes and JSON at each reader, and input past each limit."""

import json
import resource
from typing import get_args

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.base.times import now
from swaywatch.consumers.events.batch import Origin
from swaywatch.consumers.events.tabulation import Tabulator
from swaywatch.consumers.formats.readers.json_records import JsonReader
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.config.values import JsonFormat
from swaywatch.daemon.engine.outcomes import Outcomes
from swaywatch.daemon.offline.inputs import reader_for
from swaywatch.state.stream import Stream
from tests.support.command import swaywatch
from tests.support.events import EVERYTHING, SCORER, T0, event, finish, windowing
from tests.support.hubs import SHAPES, hub_rows

KEYS = """id time kind actor target ref mentions text lang sentiment names platform did time_us
    commit operation collection rkey record subject uri reply parent embed facets features
    account active
    status identity handle $type payload created_utc author parent_id link_id name body title
    created_at acct reblog content in_reply_to_id in_reply_to_account_id event data includes users
    tweets author_id referenced_tweets type entities id_str user screen_name retweeted_status
    quoted_status delete action meta errors""".split()
WORDS = """like post delete forget commit create app.bsky.feed.post app.bsky.feed.like retweeted
    update at://did:plc:a/app.bsky.feed.post/1 t1_a t3_b 2023-11-15T00:00:00Z deleted a b""".split()
scalars = st.sampled_from([*WORDS, T0, T0 * 10**6, "", None]) | (
    st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
)
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=5)
    ),
    max_leaves=8,
)
SOUND = [
    event(0, "reply", "a", "b", id="1", text="good", mentions=["c"]),
    {
        "did": "did:plc:a",
        "time_us": T0 * 10**6,
        "kind": "commit",
        "commit": {
            "operation": "create",
            "collection": "app.bsky.feed.post",
            "rkey": "1",
            "record": {"text": "hi"},
        },
    },
    {"created_utc": T0, "author": "a", "id": "x", "parent_id": "t3_b", "body": "fine"},
    {
        "id": "1",
        "created_at": "2023-11-15T00:00:00Z",
        "account": {"id": "1", "acct": "a"},
        "content": "hi",
    },
    {
        "id_str": "1",
        "created_at": "Wed Nov 15 00:00:00 +0000 2023",
        "user": {"id_str": "2"},
        "text": "hi",
    },
    {"id": "1", "author_id": "2", "created_at": "2023-11-15T00:00:00Z", "text": "hi"},
]


@st.composite
def spoilt(draw):
    """A sound record with any value put under some key, at any depth."""
    record = inner = json.loads(json.dumps(draw(st.sampled_from(SOUND))))
    while (nested := [v for v in inner.values() if isinstance(v, dict)]) and draw(st.booleans()):
        inner = nested[0]
    inner[draw(st.sampled_from(list(inner)) | st.sampled_from(KEYS))] = draw(values)
    return record


records = st.binary(max_size=30) | (values | spoilt() | spoilt()).map(
    lambda v: json.dumps(v).encode()
)


def outcomes_of(batches):
    outcomes, stream = Outcomes(), Stream(windowing(), EVERYTHING)
    for batch in batches:
        outcomes.count_unusable(batch)
        outcomes.count(stream.accept(Origin("test"), batch.events, 0.0))
    for snapshot in finish(stream):
        snapshot.ids.decode()
    return outcomes.counts


@pytest.mark.parametrize("format_", [None, *get_args(JsonFormat)])
@settings(max_examples=settings().max_examples // 3)
@given(batch=st.lists(records, max_size=8))
@example(batch=[b'{"tweets":["",""]}', b"{}"])
def test_each_json_record_has_one_outcome_or_one_for_each_record_inside(format_, batch):
    def count(records):
        reader, written = JsonReader(Tabulator(SCORER), format_), np.full(len(records), now())
        read = reader.read(records, Origin("test"), range(len(records)), written)
        return sum(outcomes_of([read]).values())

    counts = [count([record]) for record in batch]
    for record, outcomes in zip(batch, counts, strict=True):
        assert 1 <= outcomes <= 1 + record.partition(b"[")[2].count(b",")
    assert count(batch) == sum(counts)


def test_the_sound_records_are_sound():
    batch = [json.dumps(each).encode() for each in SOUND]
    read = JsonReader(Tabulator(SCORER)).read(batch, Origin("test"), range(6), np.full(6, now()))
    assert (len(read.events), len(read.formats)) == (6, 5)


cells = st.sampled_from([b"a", b"7", b"%d" % T0, b"RT", b"like", b"1", b"-1", b"", b"1e400"]) | (
    st.binary(max_size=6).map(lambda cell: cell.translate(None, b'\r\n"'))
)
ROWS = {
    "higgs": (b"", b" ", b"1 2 %d RT" % T0),
    "snap": (b"", b" ", b"1 2 %d" % T0),
    "konect": (b"", b" ", b"1 2 1 %d" % T0),
    "csv": (b"actor,target,time,kind\n", b",", b"a,b,%d,like" % T0),
}


def read_file(path, content, format_):
    path.write_bytes(content)
    reader = reader_for(Settings(format=format_), [str(path)], SCORER)
    return outcomes_of(reader.batches(str(path)))


@pytest.mark.parametrize("format_", ROWS)
@settings(max_examples=settings().max_examples // 3)
@given(rows=st.lists(st.lists(cells, min_size=2, max_size=5), max_size=8))
def test_each_row_has_one_outcome(tmp_path, format_, rows):
    header, separator, sound = ROWS[format_]
    lines = [
        *(b"%d" % number + sound for number in range(1, 201)),
        *(separator.join(row) for row in rows),
        sound,
    ]
    content = header + b"\n".join(lines) + b"\n"
    if header:  # A table in another encoding is refused as a whole.
        content = content.decode("latin-1").encode()
    outcomes = read_file(tmp_path / "rows", content, format_)
    assert sum(outcomes.values()) == len(lines)
    assert outcomes["accepted"] + outcomes["late"] > 200


@pytest.mark.parametrize("format_", [None, *ROWS])
@settings(max_examples=settings().max_examples // 3)
@given(content=st.lists(records | cells | st.sampled_from([b"\n", b",", b'"', b" "]), max_size=20))
def test_any_file_is_read_or_refused_in_words(tmp_path, format_, content):
    try:
        outcomes = read_file(tmp_path / "file", b"".join(content), format_)
    except UsageError as refusal:
        outcomes = {"refused": len(str(refusal))}
    assert min(outcomes.values()) >= 0


def test_input_past_each_limit_is_refused_under_a_memory_cap(tmp_path):
    sound, path = event(0, "like", "a", "b"), tmp_path / "events.jsonl"
    past = {
        "nested deeper than 100": json.dumps(sound)[:-1]
        + ', "x": '
        + "[" * 10**6
        + "]" * 10**6
        + "}",
        "longer than 512 bytes": json.dumps({**sound, "actor": "a" * 10**6}),
        "more than 1,000 entries": json.dumps({**sound, "mentions": ["m"] * 10**6}),
        "before 1990": json.dumps({**sound, "time": "1989-12-31T00:00:00Z"}),
        "five minutes ahead": json.dumps({**sound, "time": "2200-01-01T00:00:00Z"}),
    }
    with path.open("w") as file:
        print(json.dumps({**sound, "text": "😡" * 500_000}), *past.values(), sep="\n", file=file)
        file.write(json.dumps(sound)[:-1] + ', "text": "')
        file.truncate(3 * 2**30)  # One line, three times as large as the cap, that takes no disk.
    limits = {resource.RLIMIT_DATA: 2**30, resource.RLIMIT_CPU: 120}
    log = swaywatch("replay", path, limits=limits, OPENBLAS_NUM_THREADS="1").stderr
    assert [cause for cause in [*past, "larger than 8 MiB"] if cause not in log] == []
    assert "1 accepted, 6 rejected" in log


@pytest.mark.parametrize("shape", SHAPES)
def test_an_account_with_half_a_million_ties_needs_no_work_on_their_pairs(tmp_path, shape):
    """The caps leave wide room, but not for 10¹¹ pairs."""
    path = tmp_path / "links.txt"
    path.write_text("".join(hub_rows(shape, 500_000)))
    limits = {resource.RLIMIT_DATA: 4 * 2**30, resource.RLIMIT_CPU: 120}
    done = swaywatch("replay", path, "--window", "3h", "--hop", "1h", "--json", limits=limits)
    assert json.loads(done.stdout.splitlines()[-1])["graph"]["users"] == 500_001
