import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swaywatch.consumers.base.arrays import locate


@pytest.mark.parametrize("kind", [np.int64, np.uint64])
@given(seed=st.integers(0, 2**32), held=st.integers(0, 70), asked=st.integers(0, 600))
def test_locate_agrees_with_numpy_on_repeats_extremes_and_any_layout(kind, seed, held, asked):
    rng, limits = np.random.default_rng(seed), np.iinfo(kind)
    near_limits = np.array([limits.min, limits.min + 1, limits.max - 1, limits.max], kind)
    values = np.append(near_limits, rng.integers(limits.min, limits.max, 20, kind))
    ascending = np.sort(rng.choice(values, held))
    wanted = rng.choice(values, 2 * asked)[::2]

    places, found = locate(ascending, wanted)

    assert places.tolist() == np.searchsorted(ascending, wanted).tolist()
    assert found.tolist() == np.isin(wanted, ascending).tolist()
    assert ascending.flags.writeable
