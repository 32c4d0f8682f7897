"""User numbers, the ledger, and memory."""

import gc
import tracemalloc

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from swaywatch.consumers.base.strings import Strings
from swaywatch.consumers.events.batch import Origin
from swaywatch.state.resolve.ledger import Entries, Ledger
from swaywatch.state.stream import Stream
from swaywatch.state.window.users import GONE, renumber
from tests.support.events import EVERYTHING, columns, event, windowing

ids = st.builds(
    str.__add__,
    st.sampled_from(["", "1234567", "did:plc:aaaaaaaaaaaaa"]),
    st.text("a\0é😀", max_size=9),
).filter(bool)


def strings(texts):
    return Strings.of([text.encode() for text in texts])


@given(st.dictionaries(ids, st.booleans()), st.lists(ids))
def test_users_are_numbered_by_the_order_of_their_ids_as_text(stays, arrivals):
    old = sorted(stays)
    users, moved, arrived = renumber(
        strings(old), np.array([stays[user] for user in old], bool), strings(arrivals)
    )
    expected = sorted({*arrivals, *(user for user in old if stays[user])})
    assert users.decode() == expected
    assert moved.tolist() == [expected.index(user) if stays[user] else GONE for user in old]
    assert arrived.tolist() == [expected.index(user) for user in arrivals]


@given(st.lists(st.integers(0, 9000), max_size=12))
def test_the_ledger_is_a_dict_whose_entries_expire(sizes):
    rng, ledger, expected = np.random.default_rng(0), Ledger(), {}
    asked = np.arange(1, 20_000, 7, dtype=np.uint64)
    for pane, size in enumerate(sizes):
        keys = rng.integers(1, 20_000, size, np.uint64)
        ledger.expire(pane - 3)
        ledger.add(Entries(keys, np.full(size, pane)))
        expected |= dict.fromkeys(keys.tolist(), pane)
        positions, rows = ledger.find(asked) or ([], Entries(keys[:0], keys[:0]))
        assert dict(zip(asked[positions].tolist(), rows.pane.tolist(), strict=True)) == {
            key: expected[key] for key in asked.tolist() if expected.get(key, -9) >= pane - 3
        }


def test_memory_is_flat_on_an_endless_stream_of_new_users():
    stream = Stream(windowing(post_memory=30), EVERYTHING)

    def held_after(hops):
        for hop in hops:
            events = [
                event(10 * hop, "reply", user, f"b{user}", id=user, sentiment=1, names={user: "N"})
                for user in (f"{hop:03}-{row}" for row in range(500))
            ]
            stream.accept(Origin("test"), columns(events), 0.0)
            assert all(each.graph.links for each in stream.close_due())
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    held_after(range(5))  # Loads the kernels.
    tracemalloc.start()
    try:
        early, late = held_after(range(5, 30)), held_after(range(30, 130))
    finally:
        tracemalloc.stop()
    assert late < 1.5 * early
