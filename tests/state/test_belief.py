import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swaywatch.state.measures.belief import dempster, fuse, jousselme, reliability
from tests.support import reference

masses = st.tuples(st.integers(0, 100), st.integers(0, 100)).map(
    lambda cuts: (min(cuts) / 100, (max(cuts) - min(cuts)) / 100)
)


def test_dempster_gives_the_opinion_papers_example():
    assert dempster(0.5, 0.3, 0.4, 0.5)[0] == pytest.approx(0.33 / 0.63)


def test_dempster_gives_the_opinion_papers_table_1():
    # The first source splits the frame into {Pe, Pa} and {Ma}. On that coarser frame the second
    # has 0.3 on {Pe, Pa} and the rest on both, and {Pe, Pa} takes in the table's {Pa}.
    assert dempster(0.5, 0.5, 0.3, 0.0) == pytest.approx((0.1765 + 0.4118, 0.4118), abs=1e-4)

    pe, pa, ma = (frozenset([name]) for name in ("Pe", "Pa", "Ma"))
    combined = reference.dempster(
        {pe | pa: 0.5, ma: 0.5}, {pe | pa: 0.3, ma | pa: 0.3, pe | pa | ma: 0.4}
    )
    assert combined == pytest.approx({pa: 0.1765, pe | pa: 0.4118, ma: 0.4118}, abs=5e-5)


def test_opposed_certainties_are_a_distance_of_one_apart():
    assert jousselme(1.0, 0.0, 0.0, 1.0) == 1.0


def test_reliability_follows_equation_13_to_the_last_digits():
    distances = np.linspace(0, 1, 1001)
    assert reliability(distances) == pytest.approx((1 - distances**5) ** 0.2, abs=1e-14)


@pytest.mark.parametrize(
    ("indicators", "expected"),
    [
        pytest.param([(0.3, 0.2), (0, 0)], 0.3, id="a vacuous indicator discounts nobody"),
        pytest.param([(1, 0), (0, 1)], 0.0, id="opposites are both wholly distrusted"),
        pytest.param([(0.5, 0), (0.5, 0)], 0.75, id="agreement adds up"),
        pytest.param([(1e-10, 0)], 0.0, id="a negligible mass is none"),
        pytest.param([(0, 0)], 0.0, id="no evidence"),
    ],
)
def test_fusion_by_hand(indicators, expected):
    assert fused(indicators) == pytest.approx(expected, abs=1e-12)


@given(st.lists(masses, min_size=1, max_size=7))
def test_fusion_equals_the_general_rule_on_sets(indicators):
    assert fused(indicators) == pytest.approx(reference.fuse(indicators), abs=1e-9)


def fused(indicators):
    yes, no = np.array(indicators, float).T
    return fuse(yes[:, None].copy(), no[:, None].copy())[0]
