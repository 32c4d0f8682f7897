"""Saving and restoring, forgetting, and damage."""

import random
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from swaywatch.consumers.base.errors import SwaywatchError
from swaywatch.consumers.base.strings import Strings
from swaywatch.consumers.events.batch import Origin
from swaywatch.daemon.config.settings import Settings
from swaywatch.state.resolve.forgotten import Forgotten
from swaywatch.state.store.codec import decode, encode
from swaywatch.state.store.layout import PARTS
from swaywatch.state.store.shapes import LayoutError, check
from swaywatch.state.store.store import Result, opened
from swaywatch.state.stream import Stream
from tests.support.events import (
    columns,
    finish,
    opinions,
    random_events,
    snapshots,
    weights,
    windowing,
)

CAMPAIGNS = Settings(campaign=[{"name": "all"}, {"name": "tea", "terms": "tea"}]).campaign
SHAPE = windowing(post_memory=20)


def through_bytes(tree):
    root, chunks = encode(tree)
    return decode(root, lambda digest: bytes(chunks[digest]))


def seen(snapshot):
    names = snapshot.names_of(np.arange(len(snapshot.ids)))
    facts = snapshot.campaign, snapshot.end, snapshot.events, snapshot.warming_up
    return *facts, weights(snapshot), opinions(snapshot), names


@given(
    hnp.arrays(
        hnp.floating_dtypes() | hnp.boolean_dtypes(), hnp.array_shapes(min_dims=0, min_side=0)
    )
)
def test_an_array_comes_back_with_its_type_shape_and_layout(array):
    for original in (array, array.T):
        back = through_bytes({"x": original})["x"]
        assert (back.dtype, back.shape) == (original.dtype, original.shape)
        assert back.tobytes() == original.tobytes()
        assert np.isfortran(back) == np.isfortran(original)
        assert back.flags.writeable


@settings(max_examples=settings().max_examples // 3)
@given(st.integers(0, 10**6))
def test_a_stream_restored_at_any_points_goes_on_the_same_and_holds_no_forgotten_id(seed):
    rng, forgotten, taken = random.Random(seed), set(), []
    events = [{**each, "text": rng.choice(("tea", None))} for each in random_events(seed)]

    def fresh():
        return Stream(SHAPE, CAMPAIGNS, on_forget=forgotten.update)

    stream, cuts = fresh(), sorted(rng.choices(range(len(events)), k=4))
    for start, end in zip([0, *cuts], [*cuts, len(events)], strict=True):
        stream.watermarks.track([Origin("test")], 0.0)
        stream.accept(Origin("test"), columns(events[start:end], CAMPAIGNS), 0.0)
        taken += stream.close_due()
        stream.forget_early()
        saved = {"stream": stream.saved(), "forgotten": stream.saved_forgets()}
        for name, tree in saved.items():
            check(tree, PARTS[name], name)
        content = b"".join(encode(saved)[1].values())
        assert not [user for user in forgotten if len(user) > 9 and user.encode() in content]
        saved, stream = through_bytes(saved), fresh()
        stream.restore(saved["stream"])
        stream.restore_forgets(saved["forgotten"])
    taken += finish(stream)
    assert list(map(seen, taken)) == list(map(seen, snapshots(events, SHAPE, CAMPAIGNS)))


def test_the_history_is_bounded_and_what_is_erased_leaves_the_file(tmp_path):
    def result(end, user):
        return Result("seeds", "key", end, "", f'{{"end": {end}, "user": "{user}"}}')

    with opened(tmp_path, writing=True) as store:
        for start in range(0, 6000, 500):
            with store.transaction(writing=True):
                users = [f"user-{end % 7}" for end in range(start, start + 500)]
                store.add_results([result(*row) for row in enumerate(users, start)], 1000)
                assert len(store.results("seeds")) == min(start + 500, 1000)
        with store.transaction(writing=True):
            store.rewrite_results(["user-3"], lambda _: None)
    with opened(tmp_path, writing=True) as store:  # A crash came before the sweep.
        store.sweep()
        kept = store.results("seeds")
    assert kept == [result(n, f"user-{n % 7}").message for n in range(5000, 6000) if n % 7 != 3]
    assert b"user-3" not in b"".join(path.read_bytes() for path in tmp_path.iterdir())


def part(size):
    """Any part will do, as long as it has the format's shape."""
    waiting = {"users": Strings.blank(0), "panes": np.arange(size)}
    return {"done": Forgotten().saved() | {"sieve": np.zeros(1, np.uint8)}, "waiting": waiting}


@pytest.mark.parametrize(
    "change",
    [{"pane": np.arange(3)}, {"panes": np.arange(3, dtype=np.int32)}, {"users": ["a"]}],
    ids=["another column", "another type", "another kind"],
)
def test_what_the_format_does_not_describe_is_not_saved(tmp_path, change):
    tree = part(3)
    tree["waiting"] |= change
    with opened(tmp_path, writing=True) as store, store.transaction(writing=True):
        with pytest.raises(LayoutError, match=r"forgotten\.waiting"):
            store.save("forgotten", tree)
        assert store.load("forgotten") is None


def test_a_save_that_fails_halfway_changes_nothing(tmp_path):
    with opened(tmp_path, writing=True) as store:
        with store.transaction(writing=True):
            store.save("forgotten", part(3))
        with suppress(KeyboardInterrupt), store.transaction(writing=True):
            store.save("forgotten", part(5))
            raise KeyboardInterrupt
        assert store.load("forgotten")["waiting"]["panes"].tolist() == [0, 1, 2]


def test_any_damage_is_reported_or_harmless(tmp_path):
    tree, rng = part(20_000), random.Random(0)
    with opened(tmp_path, writing=True) as store, store.transaction(writing=True):
        store.save("forgotten", tree)
        store.add_results([Result("seeds", "key", 0, "", '{"user": "somebody"}')], 1)
    path = tmp_path / "state.db"
    sound, reports = path.read_bytes(), 0
    filled = [at for at, byte in enumerate(sound[:200_000]) if byte]
    for at in [*range(0, 110, 3), *filled[100:900:5], *rng.sample(filled, 30)]:
        for damaged in (sound[: at + 1], sound[:at] + bytes([sound[at] ^ 0xA5]) + sound[at + 1 :]):
            path.write_bytes(damaged)
            try:
                with opened(tmp_path, writing=True) as store, store.transaction():
                    store.check()
                    assert store.require("forgotten")["waiting"]["panes"].tolist() == [
                        *range(20_000)
                    ]
            except SwaywatchError:
                reports += 1
            assert path.read_bytes() == damaged
    assert reports > 300
    path.write_bytes(sound.replace(b"somebody", b"somebudy"))
    with (
        pytest.raises(SwaywatchError, match="checksum of its history"),
        opened(tmp_path, writing=False) as store,
        store.transaction(),
    ):
        store.results("seeds")


def test_reading_needs_a_store(tmp_path):
    with pytest.raises(SwaywatchError, match="There is no state"), opened(tmp_path, writing=False):
        pass
